//! The tables that `bridge!` builds: the one source of native signatures.

use std::ffi::c_void;

use jni::strings::JNIString;
use jni::{AttachGuard, Env, NativeMethod};
use tensorscope_base::{Result, error};

use super::JavaCall;

/// The functions of one generated Java class.
pub struct Family {
    pub class: &'static str,
    /// The checked exception of its methods, or an empty string.
    pub throws: &'static str,
    pub functions: &'static [BridgedFunction],
}

pub struct BridgedFunction {
    pub name: &'static str,
    pub parameters: &'static [(&'static str, JavaType)],
    pub output: JavaType,
    /// The address of the JNI entry point.
    pub entry: fn() -> *mut c_void,
}

/// A parameter type, as JNI passes it and as Java sees it.
pub trait Wire {
    type Raw;
    const JAVA: JavaType;
}

/// The Java side of a parameter or a result.
#[derive(Clone, Copy)]
pub struct JavaType {
    /// Its type in the generated method.
    pub name: &'static str,
    /// The JNI descriptor of its type in the native method.
    pub descriptor: &'static str,
    /// The Java expression that converts between the two. `$` stands for the value. `@` stands for
    /// the op's and the parameter's names, or in a result for the scope and the first operand.
    pub conversion: &'static str,
    pub role: Role,
}

/// What the generated method has to do with a parameter, besides converting it.
#[derive(Clone, Copy)]
pub enum Role {
    Plain,
    /// It is not a parameter in Java, where the method finds the current scope instead.
    Context,
    /// A tensor that is always there. A result may share its shape.
    Operand,
    /// It has handles: keep it reachable during the call, and describe it if one is stale.
    Handles,
    /// Overload the method for `long`, `double` and `boolean`.
    Scalar,
    /// Generate an enum with these names.
    Enum(fn() -> Vec<&'static str>),
}

impl JavaType {
    pub const fn direct(name: &'static str, descriptor: &'static str) -> Self {
        Self::converted(name, descriptor, "$")
    }

    pub const fn converted(
        name: &'static str,
        descriptor: &'static str,
        conversion: &'static str,
    ) -> Self {
        Self { name, descriptor, conversion, role: Role::Plain }
    }

    pub const fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }
}

impl BridgedFunction {
    /// The name of the private native method.
    pub fn native_name(&self) -> String {
        format!("{}_native", self.name)
    }

    /// Its descriptor. The first parameter is the kind of any scalars.
    fn descriptor(&self) -> String {
        let parameters: String = self.parameters.iter().map(|(_, java)| java.descriptor).collect();
        format!("(I{parameters}){}", self.output.descriptor)
    }
}

impl Family {
    /// A hash (FNV-1a) of all that Java and Rust must agree on.
    pub fn fingerprint(&self) -> i64 {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        let mut add = |text: &str| {
            for byte in text.bytes().chain([0]) {
                hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            }
        };
        [env!("CARGO_PKG_VERSION"), self.class, self.throws].into_iter().for_each(&mut add);
        for function in self.functions {
            for (name, java) in
                function.parameters.iter().chain([&(function.name, function.output)])
            {
                [name, java.name, java.descriptor, java.conversion].into_iter().for_each(&mut add);
                if let Role::Enum(names) = java.role {
                    names().into_iter().for_each(&mut add);
                }
            }
        }
        hash as i64
    }

    pub fn register(&self, call: &JavaCall) -> Result<()> {
        // SAFETY: the environment is the current thread's, since a `JavaCall` is not `Send`.
        let mut guard = unsafe { AttachGuard::from_unowned(call.jvm().raw()) };
        let register = |env: &mut Env| -> jni::errors::Result<()> {
            let class =
                env.find_class(JNIString::new(format!("io/tensorscope/internal/{}", self.class)))?;
            for function in self.functions {
                let [name, descriptor] =
                    [function.native_name(), function.descriptor()].map(JNIString::new);
                // SAFETY: the descriptor and the entry point come from the same parameter types.
                unsafe {
                    let method =
                        NativeMethod::from_raw_parts(&name, &descriptor, (function.entry)());
                    env.register_native_methods(&class, &[method])?;
                }
            }
            env.delete_local_ref(class);
            Ok(())
        };
        register(guard.borrow_env_mut())
            .map_err(|error| error!(State, "cannot register {}: {error}", self.class))
    }
}
