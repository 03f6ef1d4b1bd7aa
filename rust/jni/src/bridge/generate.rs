//! Writes the Java side of the bridge, and checks that the committed copy is current.

use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use super::{BridgedFunction, Family, Role};
use crate::calls::FAMILIES;

const HEADER: &str = "// Generated from rust/jni/src/calls by `./dev generate`. Do not edit.\n\n\
                      package io.tensorscope.internal;\n";
/// The Java type of each scalar kind.
const SCALARS: [&str; 3] = ["long", "double", "boolean"];

fn camel_case(snake: &str) -> String {
    let mut words = snake.split('_').filter(|word| !word.is_empty());
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| name + &word[..1].to_uppercase() + &word[1..])
}

fn constant_case(camel: &str) -> String {
    let split = |c: char| c.is_uppercase().then_some('_').into_iter().chain(c.to_uppercase());
    camel.chars().flat_map(split).collect()
}

fn source_type(descriptor: &str) -> String {
    let (tag, rest) = descriptor.split_at(1);
    match tag {
        "[" => source_type(rest) + "[]",
        "L" => rest.trim_start_matches("java/lang/").trim_end_matches(';').replace('/', "."),
        _ => {
            let names = ["void", "boolean", "byte", "short", "int", "long", "float", "double"];
            names["VZBSIJFD".find(tag).unwrap()].to_owned()
        }
    }
}

fn method(family: &Family, function: &BridgedFunction, scalar_kind: usize) -> String {
    let name = camel_case(function.name);
    let parameters: Vec<_> =
        function.parameters.iter().map(|(name, java)| (camel_case(name), java)).collect();
    let op = if parameters.iter().any(|(name, _)| name == "op") {
        "op".into()
    } else {
        format!("{name:?}")
    };

    let (mut declared, mut passed) = (vec![], vec![scalar_kind.to_string()]);
    let (mut with_handles, mut first_operand, mut scope) = (vec![], None, "null");
    for (name, java) in &parameters {
        passed.push(java.conversion.replace('@', &format!("{op}, {name:?}")).replace('$', name));
        match java.role {
            Role::Context => scope = "scope",
            Role::Scalar => declared.push(format!("{} {name}", SCALARS[scalar_kind])),
            _ => declared.push(format!("{} {name}", java.name)),
        }
        if matches!(java.role, Role::Operand | Role::Handles) {
            with_handles.push(name.as_str());
        }
        if matches!(java.role, Role::Operand) {
            first_operand.get_or_insert(name.as_str());
        }
    }

    let (throws, translate) = match family.throws {
        "" => (String::new(), "translate"),
        checked => (format!(" throws {checked}"), "translateChecked"),
    };
    let output = function.output;
    let call = format!("{}({})", function.native_name(), passed.join(", "));
    let context = format!("{scope}, {}", first_operand.unwrap_or("null"));
    let result = output.conversion.replace('@', &context).replace('$', &call);
    let involved: String = with_handles.iter().map(|name| format!(", (Object) {name}")).collect();

    let mut lines = vec![
        format!("public static {} {name}({}){throws} {{", output.name, declared.join(", ")),
        "  Library.require();".into(),
    ];
    if scope != "null" {
        lines.push(format!("  ScopeState scope = ScopeStack.beginOp({op});"));
    }
    lines.extend([
        "  try {".into(),
        format!("    {}{result};", if output.name == "void" { "" } else { "return " }),
        "  } catch (NativeFailure failure) {".into(),
        format!("    throw failure.{translate}({op}, {scope}{involved});"),
    ]);
    if !with_handles.is_empty() {
        lines.push("  } finally {".into());
        lines.extend(
            with_handles.iter().map(|name| format!("    Reference.reachabilityFence({name});")),
        );
    }
    lines.extend(["  }".into(), "}".into()]);
    lines.iter().fold("\n".into(), |text: String, line| text + "  " + line + "\n")
}

fn class(family: &Family) -> String {
    let mut members = String::new();
    for function in family.functions {
        let has_scalars =
            function.parameters.iter().any(|(_, java)| matches!(java.role, Role::Scalar));
        for scalar_kind in 0..if has_scalars { SCALARS.len() } else { 1 } {
            members += &method(family, function, scalar_kind);
        }
        let parameters = function.parameters.iter();
        let parameters = parameters
            .map(|(name, java)| format!(", {} {}", source_type(java.descriptor), camel_case(name)));
        members += &format!(
            "\n  private static native {} {}(int scalarKind{});\n",
            source_type(function.output.descriptor),
            function.native_name(),
            parameters.collect::<String>(),
        );
    }
    let (name, fingerprint) = (family.class, family.fingerprint());
    format!(
        "{HEADER}\nimport io.tensorscope.*;\nimport java.io.*;\nimport java.lang.ref.Reference;\n\n\
         public final class {name} {{\n  static final long FINGERPRINT = {fingerprint:#x}L;\n\n  \
         private {name}() {{}}\n{members}}}\n"
    )
}

fn enumeration(name: &str, values: &[&str]) -> String {
    let constants: Vec<_> =
        values.iter().map(|it| format!("  {}({it:?})", constant_case(it))).collect();
    format!(
        "{HEADER}\npublic enum {name} {{\n{};\n\n  private final String text;\n\n  \
         {name}(String text) {{\n    this.text = text;\n  }}\n\n  \
         @Override\n  public String toString() {{\n    return text;\n  }}\n}}\n",
        constants.join(",\n")
    )
}

fn sources() -> BTreeMap<String, String> {
    let mut sources = BTreeMap::new();
    for family in FAMILIES {
        sources.insert(family.class, class(family));
        for (_, java) in family.functions.iter().flat_map(|function| function.parameters) {
            if let Role::Enum(values) = java.role {
                sources.insert(java.name, enumeration(java.name, &values()));
            }
        }
    }
    let parts: String =
        FAMILIES.iter().map(|it| format!("\n      ^ {}.FINGERPRINT", it.class)).collect();
    let all = format!(
        "{HEADER}\nfinal class Fingerprint {{\n  static final long EXPECTED = 0{parts};\n\n  \
         private Fingerprint() {{}}\n}}\n"
    );
    sources.insert("Fingerprint", all);
    sources.into_iter().map(|(name, text)| (format!("{name}.java"), text)).collect()
}

#[test]
fn generated_java_is_current() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../java/core/src/generated/java/io/tensorscope/internal");
    let sources = sources();
    if env::var_os("TENSORSCOPE_GENERATE").is_some() {
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir_all(&folder).unwrap();
        sources.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), sources.len(), "run ./dev generate");
    for (name, text) in sources {
        let committed = fs::read_to_string(folder.join(&name)).unwrap_or_default();
        assert!(committed.lines().eq(text.lines()), "{name} is stale: run ./dev generate");
    }
}
