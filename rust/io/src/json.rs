//! A JSON reader and writer that never allocate.
//!
//! A header can be 100 MB of one string or of nested brackets, which general parsers copy or track
//! in buffers that the budget cannot see.

use std::fmt::{self, Write};

use tensorscope_base::{Result, ensure};

use crate::cursor::Cursor;

/// Values that are skipped may nest this deep, one bit of a word for each level.
const MAX_DEPTH: u32 = 128;

/// A string as it stands between its quotes. Its escapes are known to be valid.
#[derive(Clone, Copy)]
pub struct Escaped<'a>(&'a str);

impl Escaped<'_> {
    fn chars(self) -> impl Iterator<Item = char> {
        let mut rest = self.0.chars();
        std::iter::from_fn(move || next_char(&mut rest))
    }

    /// Whether it stands for `text`.
    pub fn is(self, text: &str) -> bool {
        self.chars().eq(text.chars())
    }

    pub(crate) fn raw(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.contains('\\') {
            self.chars().try_for_each(|character| f.write_char(character))
        } else {
            f.write_str(self.0)
        }
    }
}

/// The next character of a string, or nothing at its end or at a bad escape.
fn next_char(rest: &mut std::str::Chars) -> Option<char> {
    let code_unit = |rest: &mut std::str::Chars| {
        (0..4).try_fold(0, |unit, _| Some(unit << 4 | rest.next()?.to_digit(16)? as u16))
    };
    Some(match rest.next()? {
        '\0'..' ' => return None,
        '\\' => match rest.next()? {
            same @ ('"' | '\\' | '/') => same,
            'b' => '\u{8}',
            'f' => '\u{c}',
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            'u' => match code_unit(rest)? {
                high @ 0xd800..0xdc00 => {
                    *rest = rest.as_str().strip_prefix("\\u")?.chars();
                    char::decode_utf16([high, code_unit(rest)?]).next()?.ok()?
                }
                unit => char::from_u32(unit.into())?,
            },
            _ => return None,
        },
        plain => plain,
    })
}

/// Reads a string.
pub fn string<'a>(cursor: &mut Cursor<'a>) -> Result<Escaped<'a>> {
    let text = leading_string(cursor.rest()).ok_or_else(|| cursor.expected("a valid string"))?;
    cursor.advance(text.len() + 2);
    Ok(Escaped(text))
}

fn leading_string(bytes: &[u8]) -> Option<&str> {
    let inside = bytes.strip_prefix(b"\"")?;
    let mut end = 0;
    while *inside.get(end)? != b'"' {
        end += if inside[end] == b'\\' { 2 } else { 1 };
    }
    let text = str::from_utf8(&inside[..end]).ok()?;
    let mut rest = text.chars();
    while !rest.as_str().is_empty() {
        next_char(&mut rest)?;
    }
    Some(text)
}

/// Reads an array. `item` reads each value.
pub fn array<'a>(
    cursor: &mut Cursor<'a>,
    item: impl FnMut(&mut Cursor<'a>) -> Result<()>,
) -> Result<()> {
    sequence(cursor, ["[", "]"], item)
}

/// Reads an object. `member` is given each key, and reads its value.
pub fn object<'a>(
    cursor: &mut Cursor<'a>,
    mut member: impl FnMut(Escaped<'a>, &mut Cursor<'a>) -> Result<()>,
) -> Result<()> {
    sequence(cursor, ["{", "}"], |cursor| member(key(cursor)?, cursor))
}

fn key<'a>(cursor: &mut Cursor<'a>) -> Result<Escaped<'a>> {
    let key = string(cursor)?;
    cursor.expect(":")?;
    Ok(key)
}

fn sequence<'a>(
    cursor: &mut Cursor<'a>,
    [open, close]: [&str; 2],
    mut item: impl FnMut(&mut Cursor<'a>) -> Result<()>,
) -> Result<()> {
    cursor.expect(open)?;
    if cursor.eat(close) {
        return Ok(());
    }
    loop {
        item(cursor)?;
        if !cursor.eat(",") {
            return cursor.expect(close);
        }
    }
}

/// Reads any value and ignores it.
pub fn skip(cursor: &mut Cursor) -> Result<()> {
    // The lowest bit says whether the innermost open bracket is an object's.
    let (mut open, mut depth) = (0u128, 0);
    let closer = |open: u128| if open & 1 == 1 { "}" } else { "]" };
    loop {
        if open & 1 == 1 {
            key(cursor)?;
        }
        let is_object = cursor.eat("{");
        if is_object || cursor.eat("[") {
            if !cursor.eat(closer(is_object.into())) {
                ensure!(depth < MAX_DEPTH, Format, "the JSON nests more than {MAX_DEPTH} deep");
                (open, depth) = (open << 1 | u128::from(is_object), depth + 1);
                continue;
            }
        } else {
            skip_scalar(cursor)?;
        }
        while depth > 0 && !cursor.eat(",") {
            cursor.expect(closer(open))?;
            (open, depth) = (open >> 1, depth - 1);
        }
        if depth == 0 {
            return Ok(());
        }
    }
}

fn skip_scalar(cursor: &mut Cursor) -> Result<()> {
    let rest = cursor.rest();
    if rest.starts_with(b"\"") {
        return string(cursor).map(drop);
    }
    let length =
        rest.iter().take_while(|it| it.is_ascii_alphanumeric() || b"+-.".contains(it)).count();
    let word = str::from_utf8(&rest[..length]).unwrap_or_default();
    // Rust's numbers include the NaN and Infinity that Python's JSON writes.
    if !matches!(word, "true" | "false" | "null") && word.parse::<f64>().is_err() {
        return Err(cursor.expected("a JSON value"));
    }
    cursor.advance(length);
    Ok(())
}

/// Reads any value, and returns it as it is written.
pub fn verbatim<'a>(cursor: &mut Cursor<'a>) -> Result<&'a str> {
    let start = cursor.rest();
    skip(cursor)?;
    let text = start[..start.len() - cursor.rest().len()].trim_ascii_end();
    Ok(str::from_utf8(text).expect("valid JSON is UTF-8"))
}

/// The value that `path` leads to in a whole document, as it is written. A step is a key, or a
/// position in an array.
pub fn find<'a, 'b>(
    document: &'a [u8],
    path: impl IntoIterator<Item = &'b str>,
) -> Result<Option<&'a str>> {
    let mut cursor = Cursor::of("the JSON", document);
    cursor.eat("\u{feff}");
    let mut value = Some(verbatim(&mut cursor)?);
    cursor.expect_end()?;
    for step in path {
        let Some(parent) = value.take() else { break };
        let mut keep_if = |is_wanted: bool, cursor: &mut Cursor<'a>| {
            verbatim(cursor).map(|found| value = is_wanted.then_some(found).or(value))
        };
        let cursor = &mut Cursor::new(parent.as_bytes());
        if parent.starts_with('{') {
            object(cursor, |key, cursor| keep_if(key.is(step), cursor))?;
        } else if parent.starts_with('[') {
            let (wanted, mut positions) = (step.parse::<usize>().ok(), 0..);
            array(cursor, |cursor| keep_if(positions.next() == wanted, cursor))?;
        }
    }
    Ok(value.filter(|value| *value != "null"))
}

/// Prints text as a JSON string.
pub(crate) struct JsonString<'a>(pub &'a str);

impl fmt::Display for JsonString<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                '\0'..' ' => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unescaped(json: &str) -> Option<String> {
        Some(string(&mut Cursor::new(json.as_bytes())).ok()?.to_string())
    }

    fn is_value(json: &str) -> bool {
        let mut cursor = Cursor::new(json.as_bytes());
        skip(&mut cursor).and_then(|()| cursor.expect_end()).is_ok()
    }

    #[test]
    fn escapes_are_undone() {
        let json = r#""a\"\\\/\b\f\n\r\t\u00e9é\ud83d\uDE00""#;
        assert_eq!(unescaped(json).unwrap(), "a\"\\/\u{8}\u{c}\n\r\téé😀");
    }

    #[test]
    fn bad_strings_are_refused() {
        let bad = [r#""\x""#, r#""\u12""#, r#""\ud83d""#, r#""\ude00""#, r#""\ud83d\u0041""#];
        for json in bad.into_iter().chain(["\"\n\"", "\"open", "\"\\", "\"\\\"", "bare"]) {
            assert_eq!(unescaped(json), None, "{json}");
        }
    }

    #[test]
    fn a_path_leads_to_a_value() {
        let document = "\u{feff} {\"a\": [1, {\"b\": \"x\", \"c\": null}], \"b\": NaN}\r\n";
        let at = |path: &str| find(document.as_bytes(), path.split('/')).unwrap();
        assert_eq!([at("a/0"), at("a/1/b"), at("b")], [Some("1"), Some("\"x\""), Some("NaN")]);
        assert_eq!([at("a/2"), at("a/b"), at("a/1/c"), at("b/0"), at("c/d")], [None; 5]);
        assert!(find(b"{} {}", []).is_err());
    }

    #[test]
    fn text_is_escaped() {
        assert_eq!(JsonString("é\"\\\n\0").to_string(), r#""é\"\\\u000a\u0000""#);
    }

    #[test]
    fn only_well_formed_values_are_skipped() {
        let nested = |depth| format!("{}1{}", "[".repeat(depth), "]".repeat(depth));
        for json in
            ["-1.5e+3", "null", "{}", r#"{"a": [1, {"b": []}, "]"], "c": {}}"#, &nested(128)]
        {
            assert!(is_value(json), "{json}");
        }
        for json in ["", "nul", "[1,]", "[1}", r#"{"a"}"#, r#"{"a": 1, 2}"#, "[[]", &nested(129)] {
            assert!(!is_value(json), "{json}");
        }
    }
}
