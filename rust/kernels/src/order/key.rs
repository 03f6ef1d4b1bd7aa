//! Integer keys that order as the elements of any dtype do.

use fearless_simd::prelude::*;
use fearless_simd::{SimdIntElement, i32x8, i32x16, i64x4, i64x8};
use tensorscope_base::{DType, Element, Progress, Result};

use crate::{Isa, with_simd};

/// `i32` or `i64`.
pub trait SortKey: Element + SimdIntElement + Into<i64> {
    /// 256 bits of keys.
    type Vector<S: Simd>: SimdInt<S, Element = Self>;
    /// 512 bits of keys.
    type Wide<S: Simd>: SimdInt<S, Element = Self>;

    /// The least key.
    const FIRST: Self;
    /// The greatest key.
    const LAST: Self;

    /// The low bits of a value.
    fn truncated(value: i64) -> Self;
}

macro_rules! keys {
    ($($type:ident => $vector:ident $wide:ident),*) => {$(
        impl SortKey for $type {
            type Vector<S: Simd> = $vector<S>;
            type Wide<S: Simd> = $wide<S>;

            const FIRST: Self = Self::MIN;
            const LAST: Self = Self::MAX;

            #[inline(always)]
            fn truncated(value: i64) -> Self {
                value as Self
            }
        }
    )*};
}

keys!(i32 => i32x8 i32x16, i64 => i64x4 i64x8);

/// An order of elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Least first, NaN last.
    Ascending,
    /// Greatest first, NaN last.
    Descending,
    /// NaN first, then the greatest: the reverse of `Ascending`.
    NanThenDescending,
}

/// Turns elements into keys and back, in place. Before encoding and after decoding, a key holds
/// its element read as [`Self::bits_dtype`] and cast to [`Self::key_dtype`].
#[derive(Clone, Copy, Debug)]
pub struct KeyCodec {
    dtype: DType,
    order: Order,
    signed_zeros: bool,
}

impl KeyCodec {
    /// A codec that gives equal elements equal keys. All NaNs are equal, and decode to one NaN.
    pub fn new(dtype: DType, order: Order) -> Self {
        assert!(!dtype.is_complex(), "it is ordered by its parts");
        Self { dtype, order, signed_zeros: false }
    }

    /// Keeps the sign of float zeros, whose keys are then -1 and 0.
    pub fn with_signed_zeros(self) -> Self {
        Self { signed_zeros: true, ..self }
    }

    /// The dtype, as wide as the elements, as which their bits are read.
    pub fn bits_dtype(self) -> DType {
        match self.dtype {
            DType::Float16 | DType::BFloat16 => DType::Int16,
            narrow if narrow.size() < 4 => narrow,
            _ => self.key_dtype(),
        }
    }

    /// `int32` or `int64`.
    pub fn key_dtype(self) -> DType {
        if self.dtype.size() == 8 { DType::Int64 } else { DType::Int32 }
    }

    /// Replaces bits by keys.
    pub fn encode<K: SortKey>(self, isa: Isa, keys: &mut [K]) {
        let flip = self.flip::<K>();
        let Some((magnitude_mask, infinity)) = self.float_masks::<K>() else {
            return flip_all(isa, keys, flip);
        };
        let nan = self.nan_key();
        let zero_gap = K::from(!self.signed_zeros);
        map(isa, keys, move |bits| {
            let magnitude = bits & magnitude_mask;
            let ordered = if bits < K::default() { !magnitude + zero_gap } else { magnitude };
            if magnitude > infinity { nan } else { ordered ^ flip }
        });
    }

    /// Replaces keys by bits. Floats need [`Self::with_signed_zeros`].
    pub fn decode<K: SortKey>(self, isa: Isa, keys: &mut [K]) {
        let flip = self.flip::<K>();
        let Some((magnitude_mask, infinity)) = self.float_masks::<K>() else {
            return flip_all(isa, keys, flip);
        };
        debug_assert!(self.signed_zeros);
        let (nan, quiet_nan) = (self.nan_key(), infinity | (infinity >> 1));
        map(isa, keys, move |key| {
            let ordered = key ^ flip;
            let bits = if ordered < K::default() { ordered ^ magnitude_mask } else { ordered };
            if key == nan { quiet_nan } else { bits }
        });
    }

    fn flip<K: SortKey>(self) -> K {
        let unsigned = matches!(self.dtype, DType::UInt32 | DType::UInt64);
        let sign = if unsigned { K::FIRST } else { K::default() };
        if self.order == Order::Ascending { sign } else { !sign }
    }

    fn nan_key<K: SortKey>(self) -> K {
        if self.order == Order::NanThenDescending { K::FIRST } else { K::LAST }
    }

    /// The bits of a float's magnitude, and those of infinity.
    fn float_masks<K: SortKey>(self) -> Option<(K, K)> {
        let infinity = match self.dtype {
            DType::Float16 => 0x7c00,
            DType::BFloat16 => 0x7f80,
            DType::Float32 => 0x7f80 << 16,
            DType::Float64 => 0x7ff0 << 48,
            _ => return None,
        };
        Some((K::truncated(i64::MAX >> (64 - 8 * self.dtype.size())), K::truncated(infinity)))
    }
}

fn flip_all<K: SortKey>(isa: Isa, keys: &mut [K], flip: K) {
    if flip != K::default() {
        map(isa, keys, move |key| key ^ flip);
    }
}

fn map<K: SortKey>(isa: Isa, keys: &mut [K], function: impl Fn(K) -> K + Copy) {
    with_simd!(isa, _ => {
        // The loop vectorises only with a local copy, which the stores cannot alias.
        let local = function;
        for key in keys {
            *key = local(*key);
        }
    });
}

/// Whether the keys of both signed zeros occur. The two are equal, so a stable sort must not tell
/// them apart.
pub fn has_both_zeros<K: SortKey>(isa: Isa, keys: &[K], progress: &Progress) -> Result<bool> {
    let (zero, other_zero) = (K::default(), !K::default());
    with_simd!(isa, _ => {
        let (mut has_zero, mut has_other) = (zero, zero);
        for step in progress.steps(keys.len()) {
            for &key in &keys[step?] {
                has_zero |= K::from(key == zero);
                has_other |= K::from(key == other_zero);
            }
        }
        Ok(has_zero & has_other != zero)
    })
}

/// Moves the keys of signed zeros to the end, in their order, and counts them.
pub fn set_aside_zeros<K: SortKey>(keys: &mut [K], progress: &Progress) -> Result<usize> {
    let (len, mut end) = (keys.len(), keys.len());
    for step in progress.steps(len) {
        for index in step?.map(|from_end| len - 1 - from_end) {
            if keys[index] == K::default() || keys[index] == !K::default() {
                end -= 1;
                keys.swap(index, end);
            }
        }
    }
    Ok(len - end)
}

/// Puts back the zeros that were set aside, once the other keys are sorted.
pub fn restore_zeros<K: SortKey>(keys: &mut [K], zeros: usize, progress: &Progress) -> Result<()> {
    if zeros > 0 {
        let (len, end) = (keys.len(), keys.len() - zeros);
        let negatives = keys[..end].partition_point(|&key| key < K::default());
        // Three reversals make a rotation that can be stopped.
        for part in [negatives..end, end..len, negatives..len] {
            for step in progress.steps(part.len() / 2) {
                step?.for_each(|index| keys.swap(part.start + index, part.end - 1 - index));
            }
        }
    }
    Ok(())
}
