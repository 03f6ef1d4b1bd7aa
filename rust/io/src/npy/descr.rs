//! How NumPy spells the type of an array's elements.

use tensorscope_base::DType::{self, *};

/// Every spelling that `numpy.dtype` takes. The first is the one that `numpy.save` writes. C's
/// `long` and pointers have 64 bits here, as on every platform but Windows.
const SPELLINGS: [(DType, &str); 14] = [
    (Bool, "b1 ? bool bool_"),
    (Int8, "i1 b int8 byte"),
    (Int16, "i2 h int16 short"),
    (Int32, "i4 i int32 intc"),
    (Int64, "i8 l n p q int64 int int_ intp long longlong"),
    (UInt8, "u1 B uint8 ubyte"),
    (UInt16, "u2 H uint16 ushort"),
    (UInt32, "u4 I uint32 uintc"),
    (UInt64, "u8 L N P Q uint64 uint uintp ulong ulonglong"),
    (Float16, "f2 e float16 half"),
    (Float32, "f4 f float32 single"),
    (Float64, "f8 d float64 float double"),
    (Complex64, "c8 F complex64 csingle"),
    (Complex128, "c16 D complex128 complex cdouble"),
];

/// NumPy's letter and width for a dtype, if it has one.
pub(super) fn code(dtype: DType) -> Option<&'static str> {
    SPELLINGS.iter().find(|(own, _)| *own == dtype)?.1.split(' ').next()
}

/// The dtype of a type such as `>f4`, and whether it is big-endian. Or else what it holds.
pub(super) fn parse(descr: &[u8]) -> Result<(DType, bool), &'static str> {
    let (order, code) = match descr {
        [order @ (b'<' | b'>' | b'|' | b'='), code @ ..] => (*order, code),
        code => (b'=', code),
    };
    let spells = |names: &str| names.split(' ').any(|name| name.as_bytes() == code);
    if let Some(&(dtype, _)) = SPELLINGS.iter().find(|(_, names)| spells(names)) {
        return Ok((dtype, order == b'>' && dtype.size() > 1));
    }
    Err(match code {
        [b'O', ..] | b"object" => "pickled Python objects, which are never loaded",
        [b'S' | b'U' | b'a' | b'T', ..] | b"c" | b"str" | b"bytes" => {
            "strings, which have no tensor dtype"
        }
        _ if matches!(code, [b'M' | b'm', ..])
            || code.starts_with(b"datetime64")
            || code.starts_with(b"timedelta64") =>
        {
            "dates or durations, which have no tensor dtype"
        }
        _ if spells("f12 f16 c24 c32 g G longdouble clongdouble float128 complex256") => {
            "long doubles, which have no tensor dtype"
        }
        b"V2" => "untyped bytes, as NumPy saves bfloat16; use safetensors for that dtype",
        [b'V', ..] => "untyped bytes, which have no tensor dtype",
        _ => "elements of an unknown type",
    })
}
