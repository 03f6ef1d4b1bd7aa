//! The header of a `.npy` file: a Python dict such as
//! `{'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }`.

use tensorscope_base::{DType, Result, bail, ensure, error};
use tensorscope_core::Dims;

use super::descr;
use crate::array::{ArrayInfo, push_axis};
use crate::cursor::Cursor;
use crate::sniff::Quoted;

pub(crate) const MAGIC: &[u8; 6] = b"\x93NUMPY";
/// NumPy pads the header so that the data starts at a multiple of this.
pub(crate) const ALIGNMENT: usize = 64;
/// NumPy leaves room for this many digits in the outermost axis, so that a file can grow in place.
const GROWTH_DIGITS: usize = 21;

/// `way_out` ends the message for elements that no tensor holds.
pub(super) fn parse(text: &[u8], way_out: &str) -> Result<ArrayInfo> {
    let mut cursor = Cursor::new(text);
    let (mut element, mut column_major, mut shape) = (None, None, None);
    cursor.expect("{")?;
    items(&mut cursor, "}", |cursor| {
        let key = string(cursor)?;
        cursor.expect(":")?;
        let repeated = match key {
            b"descr" => element.replace(element_type(cursor, way_out)?).is_some(),
            b"fortran_order" => column_major.replace(boolean(cursor)?).is_some(),
            b"shape" => shape.replace(tuple(cursor)?).is_some(),
            _ => bail!(Format, "the header has the unknown key {}", Quoted(key)),
        };
        ensure!(!repeated, Format, "the header has the key {} twice", Quoted(key));
        Ok(())
    })?;
    cursor.expect_end()?;

    let (Some((dtype, big_endian)), Some(column_major), Some(shape)) =
        (element, column_major, shape)
    else {
        bail!(Format, "the header lacks one of 'descr', 'fortran_order' and 'shape'");
    };
    let mut info = ArrayInfo::new(dtype, &shape)?;
    (info.big_endian, info.column_major) = (big_endian, column_major);
    Ok(info)
}

/// Reads items up to `close`. Python allows a comma after the last.
fn items<'a>(
    cursor: &mut Cursor<'a>,
    close: &str,
    mut item: impl FnMut(&mut Cursor<'a>) -> Result<()>,
) -> Result<()> {
    while !cursor.eat(close) {
        item(cursor)?;
        if !cursor.eat(",") {
            return cursor.expect(close);
        }
    }
    Ok(())
}

fn string<'a>(cursor: &mut Cursor<'a>) -> Result<&'a [u8]> {
    // Python 2 marks its Unicode strings.
    cursor.eat("u");
    if let [quote @ (b'\'' | b'"'), rest @ ..] = cursor.rest()
        && let Some(length) = rest.iter().position(|byte| byte == quote)
    {
        return Ok(&cursor.advance(length + 2)[1..=length]);
    }
    Err(cursor.expected("a string"))
}

fn boolean(cursor: &mut Cursor) -> Result<bool> {
    let value = cursor.eat("True");
    if value || cursor.eat("False") { Ok(value) } else { Err(cursor.expected("True or False")) }
}

fn tuple(cursor: &mut Cursor) -> Result<Dims> {
    let mut shape = Dims::new();
    cursor.expect("(")?;
    items(cursor, ")", |cursor| {
        push_axis(&mut shape, cursor.size()?)?;
        // Python 2 marks its long integers.
        cursor.eat("L");
        Ok(())
    })?;
    Ok(shape)
}

/// Reads a type such as `'>f4'`, and says whether it is big-endian.
fn element_type(cursor: &mut Cursor, way_out: &str) -> Result<(DType, bool)> {
    ensure!(
        !cursor.eat("[") && !cursor.eat("("),
        Format,
        "it holds a structured array, which has no tensor dtype; save each field by itself{way_out}"
    );
    let text = string(cursor)?;
    descr::parse(text)
        .map_err(|held| error!(Format, "with dtype {}, it holds {held}{way_out}", Quoted(text)))
}

/// All that precedes the data, byte for byte as `numpy.save` writes it. The rank limit keeps this
/// under 2 KiB, so version 1 always serves.
pub(crate) fn encode(info: &ArrayInfo) -> Result<Vec<u8>> {
    let dtype = info.dtype();
    let Some(code) = descr::code(dtype) else {
        bail!("NumPy's formats have no {dtype}: use safetensors, or convert to float32");
    };
    let order = if dtype.size() == 1 { '|' } else { '<' };
    let extents: Vec<_> = info.shape().iter().map(usize::to_string).collect();
    let shape = extents.join(", ") + if extents.len() == 1 { "," } else { "" };
    let (fortran, outermost) =
        if info.column_major { ("True", extents.last()) } else { ("False", extents.first()) };
    let dict =
        format!("{{'descr': '{order}{code}', 'fortran_order': {fortran}, 'shape': ({shape}), }}");

    let mut header = [MAGIC, &[1, 0, 0, 0][..], dict.as_bytes()].concat();
    let unpadded = header.len() + outermost.map_or(0, |digits| GROWTH_DIGITS - digits.len()) + 1;
    header.resize((unpadded + 1).next_multiple_of(ALIGNMENT) - 1, b' ');
    header.push(b'\n');
    let length = (header.len() - 10) as u16;
    header[8..10].copy_from_slice(&length.to_le_bytes());
    Ok(header)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dict(descr: &str, shape: &str) -> Result<ArrayInfo> {
        parse(
            format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}, }} \n")
                .as_bytes(),
            "",
        )
    }

    #[test]
    fn spellings_of_other_writers_are_read() {
        let expected = ArrayInfo::new(DType::Float32, &[3, 4]).unwrap();
        for text in [
            "{'descr': '<f4', 'fortran_order': False, 'shape': (3L, 4L), }  \n",
            "{u'descr': u'=f4', u'fortran_order': False, u'shape': (3, 4)}",
            "{\"shape\":(3,4,),\"fortran_order\":False,\"descr\":\"f4\"}",
        ] {
            assert_eq!(parse(text.as_bytes(), "").unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn foreign_dtypes_are_named() {
        for (descr, cause) in [
            ("'|O'", "pickled"),
            ("'<c32'", "long doubles"),
            ("'<U12'", "strings"),
            ("'|S3'", "strings"),
            ("'<M8[ns]'", "dates"),
            ("'<f16'", "long doubles"),
            ("'g'", "long doubles"),
            ("'datetime64[s]'", "dates"),
            ("'<V2'", "bfloat16"),
            ("[('x', '<f4')]", "structured"),
            ("'<i3'", "unknown type"),
        ] {
            let message = dict(descr, "(1,)").unwrap_err().to_string();
            assert!(message.contains(cause), "{descr}: {message}");
        }
    }

    #[test]
    fn impossible_shapes_are_refused() {
        let axes = |count| format!("({})", "1, ".repeat(count));
        assert_eq!(dict("'<f4'", &axes(64)).unwrap().shape(), [1; 64]);
        for (shape, cause) in [
            (axes(65).as_str(), "more than 64 axes"),
            ("(-1,)", "an integer from 0"),
            ("(18446744073709551616,)", "an integer from 0"),
            ("(4294967296, 4294967296)", "overflows"),
            ("(0, 4294967296, 4294967296)", "overflows"),
            ("(2.5,)", "')'"),
        ] {
            let message = dict("'<f4'", shape).unwrap_err().to_string();
            assert!(message.contains(cause), "{shape}: {message}");
        }
    }

    #[test]
    fn the_header_is_numpys() {
        let header = encode(&ArrayInfo::new(DType::Int16, &[7]).unwrap()).unwrap();
        let dict = "{'descr': '<i2', 'fortran_order': False, 'shape': (7,), }";
        assert_eq!(
            header,
            [&b"\x93NUMPY\x01\0v\0"[..], format!("{dict:117}\n").as_bytes()].concat()
        );
    }
}
