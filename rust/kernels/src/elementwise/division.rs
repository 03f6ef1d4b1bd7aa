//! Integer division by one divisor, as a multiplication by its reciprocal.
//!
//! The method is that of Granlund and Montgomery, "Division by invariant integers using
//! multiplication" (1994), for unsigned operands. Signs are taken out before it and put back after.

use tensorscope_base::DType;

use super::loops::each_element;
use super::{BinaryOp, Kernel};
use crate::with_simd;

macro_rules! kernel {
    ($op:expr, $type:ty, $unsigned:ty, $double:ty) => {{
        #[allow(unused_comparisons, reason = "the type may be unsigned")]
        unsafe fn divide<const GIVES_REST: bool>(isa: crate::Isa, inputs: &super::InputPointers, output: *mut u8, len: usize) {
            const BITS: u32 = <$type>::BITS;
            // SAFETY: the caller gives `len` elements in each run, and at least one.
            unsafe {
                let divisor = inputs[1].cast::<$type>().read();
                let size: $unsigned = divisor.abs_diff(0);
                if size == 0 {
                    return output.write_bytes(0, len * size_of::<$type>());
                }
                let log = BITS - (size - 1).leading_zeros();
                let excess = ((1 as $double) << log) - <$double>::from(size);
                let factor = ((excess << BITS) / <$double>::from(size) + 1) as $unsigned;
                let (first_shift, second_shift) = (log.min(1), log.saturating_sub(1));
                let negation = <$type>::from(divisor < 0).wrapping_neg();
                with_simd!(isa, _ => each_element(inputs, output, len, #[inline(always)] move |[n]: [$type; 1]| {
                    // A negative quotient rounds down if it is the complement of the complement's.
                    let sign = <$type>::from(if divisor < 0 { n > 0 } else { n < 0 }).wrapping_neg();
                    let n_size = ((n ^ negation).wrapping_sub(negation) ^ sign) as $unsigned;
                    let high = ((<$double>::from(n_size) * <$double>::from(factor)) >> BITS) as $unsigned;
                    let quotient = ((high + ((n_size - high) >> first_shift)) >> second_shift) as $type ^ sign;
                    if GIVES_REST { n.wrapping_sub(quotient.wrapping_mul(divisor)) } else { quotient }
                }))
            }
        }
        match $op {
            BinaryOp::FloorDivide => Some(divide::<false> as Kernel),
            BinaryOp::Remainder => Some(divide::<true> as Kernel),
            _ => None,
        }
    }};
}

impl BinaryOp {
    /// A quicker kernel, if there is one, for runs that are not empty and whose second operand is
    /// one value repeated.
    pub fn kernel_by_constant(self, dtype: DType) -> Option<Kernel> {
        match dtype {
            DType::Int8 => kernel!(self, i8, u8, u16),
            DType::Int16 => kernel!(self, i16, u16, u32),
            DType::Int32 => kernel!(self, i32, u32, u64),
            DType::Int64 => kernel!(self, i64, u64, u128),
            DType::UInt8 => kernel!(self, u8, u8, u16),
            DType::UInt16 => kernel!(self, u16, u16, u32),
            DType::UInt32 => kernel!(self, u32, u32, u64),
            DType::UInt64 => kernel!(self, u64, u64, u128),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use tensorscope_base::{Element, with_element};

    use super::*;
    use crate::Isa;

    #[test]
    fn a_constant_divides_as_wide_integers_do() {
        let near = |bit: u32| [-1, 0, 1].map(|step| (1i64 << bit).wrapping_add(step));
        let edges = (0..64).flat_map(near).chain([3, 7, 10, 641, 0x1234_5678_9abc_def1]);
        let values: Vec<i64> = edges.flat_map(|it| [it, it.wrapping_neg()]).collect();
        for dtype in DType::ALL.iter().copied().filter(|it| it.is_integer()) {
            with_element!(dtype, T => check::<T>(&values.iter().map(|it| it.cast()).collect::<Vec<_>>()));
        }
    }

    fn check<T: Element>(values: &[T]) {
        let wide = |value: T| value.to_scalar().as_integer().unwrap();
        for (isa, &divisor) in
            Isa::available().flat_map(|isa| values.iter().map(move |it| (isa, it)))
        {
            let [quotients, rests] = [BinaryOp::FloorDivide, BinaryOp::Remainder].map(|op| {
                let (mut results, divisors) = (values.to_vec(), vec![divisor; values.len()]);
                let inputs = [values, &divisors, &[]].map(|it| it.as_ptr().cast());
                let kernel = op.kernel_by_constant(T::DTYPE).unwrap();
                // SAFETY: each run has that many elements of the kernel's dtype.
                unsafe { kernel(isa, &inputs, results.as_mut_ptr().cast(), values.len()) };
                results
            });
            for (index, (n, d)) in values.iter().map(|&it| (wide(it), wide(divisor))).enumerate() {
                let floor = if d == 0 { 0 } else { (n * d.signum()).div_euclid(d.abs()) };
                let expected = [floor, if d == 0 { 0 } else { n - floor * d }]
                    .map(|it| wide((it as i64).cast()));
                assert_eq!(
                    [quotients[index], rests[index]].map(wide),
                    expected,
                    "{n} by {d} in {}",
                    T::DTYPE
                );
            }
        }
    }
}
