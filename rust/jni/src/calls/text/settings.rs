//! The small JSON files beside a model, for a Java side that has no parser.

use tensorscope_io::json;
use tensorscope_io::parsing::{Cursor, at};

use crate::bridge::OpName;

/// Longer than any prompt, and short enough to need no charge.
const MAX_SETTING_BYTES: usize = 8 << 10;

bridge! {
    class SettingCalls throws IOException;

    /// The value at a path such as `prompts/query`, or null. A string comes without its quotes and
    /// escapes, and an array or an object as its first character.
    fn setting(_op: OpName, file: &str, document: &str, path: &str) -> Option<String> {
        let value = json::find(document.as_bytes(), path.split('/'));
        let text = |value: &str| {
            if value.starts_with(['[', '{']) {
                return Ok(value[..1].into());
            }
            tensorscope_base::ensure!(value.len() <= MAX_SETTING_BYTES, Format, "{path} is over 8 KiB long");
            let string = json::string(&mut Cursor::new(value.as_bytes()));
            Ok(string.map_or_else(|_| value.into(), |string| string.to_string()))
        };
        value.and_then(|value| value.map(text).transpose()).map_err(|error| at(file, error))
    }
}
