//! Integers that share bytes.

/// Unsigned integers of 2, 4 or 8 bits, the earlier ones in the lower bits of a byte.
#[derive(Clone, Copy)]
pub struct BitFields<'a> {
    bytes: &'a [u8],
    bits: usize,
    flip: u8,
}

impl<'a> BitFields<'a> {
    /// Signed ones are read as raised by half their range, which no difference of two shows.
    pub fn new(bytes: &'a [u8], bits: usize, are_signed: bool) -> Self {
        Self { bytes, bits, flip: u8::from(are_signed) << (bits - 1) }
    }

    /// The one with this number.
    #[inline(always)]
    pub fn get(self, index: usize) -> u8 {
        let bit = index * self.bits;
        (self.bytes[bit / 8] >> (bit % 8) & u8::MAX >> (8 - self.bits)) ^ self.flip
    }
}
