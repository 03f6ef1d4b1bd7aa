//! The element types and how they promote.

use std::fmt;

/// The type of a tensor's elements. The discriminant is the ordinal of the Java enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
#[expect(missing_docs, reason = "the names are NumPy's")]
pub enum DType {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float16,
    BFloat16,
    Float32,
    Float64,
    Complex64,
    Complex128,
}

/// A family of dtypes that differ only in width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names are NumPy's")]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

impl DType {
    /// Every dtype, in the order of the discriminants.
    pub const ALL: [Self; 15] = {
        use DType::*;
        [
            Bool, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, BFloat16,
            Float32, Float64, Complex64, Complex128,
        ]
    };

    /// A number as this dtype would hold it.
    #[inline]
    pub fn round(self, value: f64) -> f64 {
        use crate::Element;
        crate::with_element!(self, T => value.cast::<T>().cast())
    }

    #[inline]
    const fn row(self) -> (&'static str, Kind, usize) {
        match self {
            Self::Bool => ("bool", Kind::Bool, 1),
            Self::Int8 => ("int8", Kind::Signed, 1),
            Self::Int16 => ("int16", Kind::Signed, 2),
            Self::Int32 => ("int32", Kind::Signed, 4),
            Self::Int64 => ("int64", Kind::Signed, 8),
            Self::UInt8 => ("uint8", Kind::Unsigned, 1),
            Self::UInt16 => ("uint16", Kind::Unsigned, 2),
            Self::UInt32 => ("uint32", Kind::Unsigned, 4),
            Self::UInt64 => ("uint64", Kind::Unsigned, 8),
            Self::Float16 => ("float16", Kind::Float, 2),
            Self::BFloat16 => ("bfloat16", Kind::Float, 2),
            Self::Float32 => ("float32", Kind::Float, 4),
            Self::Float64 => ("float64", Kind::Float, 8),
            Self::Complex64 => ("complex64", Kind::Complex, 8),
            Self::Complex128 => ("complex128", Kind::Complex, 16),
        }
    }

    /// NumPy's name, such as `float32`.
    pub const fn name(self) -> &'static str {
        self.row().0
    }

    /// The dtype's family.
    #[inline]
    pub const fn kind(self) -> Kind {
        self.row().1
    }

    /// Bytes per element, which is also the alignment.
    #[inline]
    pub const fn size(self) -> usize {
        self.row().2
    }

    /// Whether this is one of the four floating-point types.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), Kind::Float)
    }

    /// Whether this is one of the two complex types.
    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self.kind(), Kind::Complex)
    }

    /// Whether this is a float or a complex type.
    #[inline]
    pub const fn is_inexact(self) -> bool {
        self.is_float() || self.is_complex()
    }

    /// The dtype of each part of a complex number. A real dtype is its own.
    #[inline]
    pub const fn part(self) -> Self {
        match self {
            Self::Complex64 => Self::Float32,
            Self::Complex128 => Self::Float64,
            real => real,
        }
    }

    /// The narrowest complex dtype that holds this float or complex one, and else `complex128`.
    #[inline]
    pub const fn to_complex(self) -> Self {
        match self.part().widened() {
            Self::Float32 => Self::Complex64,
            _ => Self::Complex128,
        }
    }

    /// Whether this is a signed or unsigned integer. `bool` is neither.
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Unsigned)
    }

    /// The dtype in which arithmetic is done: `float32` for the half floats, otherwise this one.
    #[inline]
    pub const fn widened(self) -> Self {
        match self {
            Self::Float16 | Self::BFloat16 => Self::Float32,
            other => other,
        }
    }

    /// The dtype of a function such as `sqrt`: the narrowest float that NumPy deems to hold this.
    #[inline]
    pub const fn to_float(self) -> Self {
        match self.size() {
            _ if self.is_inexact() => self,
            1 => Self::Float16,
            2 => Self::Float32,
            _ => Self::Float64,
        }
    }

    /// The least and greatest value of an integer dtype or `bool`.
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self.kind() {
            Kind::Bool => Some((0, 1)),
            Kind::Signed => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Kind::Unsigned => Some((0, (1 << bits) - 1)),
            Kind::Float | Kind::Complex => None,
        }
    }

    /// The common dtype of two tensors, as `numpy.result_type` gives it.
    #[inline]
    pub fn promote(self, other: Self) -> Self {
        if self == other {
            return self;
        }
        let (narrow, wide) =
            if self.size() <= other.size() { (self, other) } else { (other, self) };
        match (self.kind(), other.kind()) {
            (Kind::Bool, _) => other,
            (_, Kind::Bool) => self,
            (Kind::Complex, _) | (_, Kind::Complex) => {
                self.part().promote(other.part()).to_complex()
            }
            // Neither half float holds the other.
            (Kind::Float, Kind::Float) => wide.widened(),
            (left, right) if left == right => wide,
            (Kind::Float, _) => self.promote_with_integer(other),
            (_, Kind::Float) => other.promote_with_integer(self),
            _ if wide.kind() == Kind::Signed && wide.size() > narrow.size() => wide,
            _ => match wide.size() {
                1 => Self::Int16,
                2 => Self::Int32,
                4 => Self::Int64,
                _ => Self::Float64,
            },
        }
    }

    /// The common dtype of any number of tensors. Floats go first, so that two narrow integers do
    /// not widen each other beyond a float that holds both.
    pub fn common(dtypes: impl Iterator<Item = Self> + Clone) -> Self {
        dtypes
            .clone()
            .filter(|dtype| dtype.is_inexact())
            .chain(dtypes)
            .fold(Self::Bool, Self::promote)
    }

    fn promote_with_integer(self, integer: Self) -> Self {
        let needed = integer.to_float();
        if needed.size() > self.size() { needed } else { self }
    }

    /// Whether a cast between the two leaves every bit pattern as it is.
    #[inline]
    pub fn has_bits_of(self, other: Self) -> bool {
        self == other || (self.is_integer() && other.is_integer() && self.size() == other.size())
    }

    /// Whether NumPy's `same_kind` rule, which governs in-place results, allows the cast.
    pub fn casts_same_kind(self, target: Self) -> bool {
        let order = |dtype: Self| match dtype.kind() {
            Kind::Bool => 0,
            Kind::Unsigned => 1,
            Kind::Signed => 2,
            Kind::Float => 3,
            Kind::Complex => 4,
        };
        order(self) <= order(target)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The dtype of `a + b` in NumPy 2 with ml_dtypes, rows and columns in `DType::ALL` order.
    const NUMPY: [&str; 15] = [
        "?bhilBHILeEfdFD",
        "bbhilhildeEfdFD",
        "hhhilhildfffdFD",
        "iiiiliildddddDD",
        "lllllllldddddDD",
        "BhhilBHILeEfdFD",
        "HiiilHHILfffdFD",
        "IllllIIILddddDD",
        "LddddLLLLddddDD",
        "eefddefddeffdFD",
        "EEfddEfddfEfdFD",
        "fffddffddfffdFD",
        "dddddddddddddDD",
        "FFFDDFFDDFFFDFD",
        "DDDDDDDDDDDDDDD",
    ];

    #[test]
    fn promotion_matches_numpy() {
        let codes = "?bhilBHILeEfdFD";
        for (left, row) in DType::ALL.into_iter().zip(NUMPY) {
            for (right, code) in DType::ALL.into_iter().zip(row.chars()) {
                let expected = DType::ALL[codes.find(code).unwrap()];
                assert_eq!(left.promote(right), expected, "{left} with {right}");
            }
        }
    }
}
