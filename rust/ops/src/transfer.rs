//! Moving elements between a tensor and memory that is not a tensor's. Nothing here allocates, so
//! results can be read even when the budget is full.

use std::ops::Range;

use tensorscope_base::{Element, Isa, Result, Scalar, ensure, with_element};
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_kernels::movement::{read_run, write_run};

use crate::complex::check_cast;

/// Checks that elements `start..start + len`, counted in row-major order, exist.
pub fn check_range(x: &Tensor, start: i64, len: usize) -> Result<usize> {
    let fits = start >= 0 && start as usize + len <= x.size();
    ensure!(
        fits,
        Index,
        "{len} elements from {start} are out of bounds for {x}, which has {}",
        x.size()
    );
    Ok(start as usize)
}

/// Fills `block` with the elements from number `start` on, converted as by `astype`.
pub fn read<T: Element>(isa: Isa, x: &Tensor, start: usize, block: &mut [T]) {
    for_each_run(x, start, block.len(), &mut |offset, stride, part| {
        // SAFETY: the run lies inside the layout, and `block` is borrowed exclusively.
        unsafe {
            read_run(isa, x.dtype(), x.as_ptr().wrapping_offset(offset), stride, &mut block[part])
        }
    });
}

/// Stores `block` in the elements from number `start` on, converted as by `astype`.
pub fn write<T: Element>(ctx: &Context, x: &Tensor, start: usize, block: &[T]) -> Result<()> {
    let first = x.write_ptr(ctx)?;
    for_each_run(x, start, block.len(), &mut |offset, stride, part| {
        // SAFETY: the run lies inside the layout, which is writable, and `block` is not a tensor's.
        unsafe {
            write_run(ctx.isa(), &block[part], x.dtype(), first.wrapping_offset(offset), stride)
        }
    });
    Ok(())
}

/// Splits a range of elements into evenly spaced runs. `visit` gets each run's distance in bytes
/// from the first element, its stride in elements, and its part of the range.
fn for_each_run(
    x: &Tensor,
    start: usize,
    len: usize,
    visit: &mut dyn FnMut(isize, isize, Range<usize>),
) {
    assert!(start + len <= x.size());
    if len == 0 {
        return;
    }
    let (runs, (run_len, stride)) = x.layout().split_last_run();
    let (mut done, mut skipped) = (0, start % run_len);
    for position in runs.offsets_from(start / run_len) {
        let count = (run_len - skipped).min(len - done);
        let offset = position as isize - x.offset() as isize + skipped as isize * stride;
        visit(offset * x.dtype().size() as isize, stride, done..done + count);
        (done, skipped) = (done + count, 0);
        if done == len {
            break;
        }
    }
}

/// The element at `index`. With no indices, the only element of a tensor that has just one.
pub fn get(x: &Tensor, index: &[i64]) -> Result<Scalar> {
    let position = position(x, index)?;
    Ok(with_element!(x.dtype(), T => x.data::<T>()[position].to_scalar()))
}

/// The element at `index`, converted as by `astype`.
pub fn get_as<T: Element>(x: &Tensor, index: &[i64]) -> Result<T> {
    check_cast(x.dtype(), T::DTYPE)?;
    get(x, index).map(T::from_scalar)
}

/// The value of a tensor that has one element, converted as by `astype`.
pub fn only<T: Element>(x: &Tensor) -> Result<T> {
    get_as(x, &[])
}

/// Sets the element at `index`.
pub fn set(ctx: &Context, x: &Tensor, index: &[i64], value: Scalar) -> Result<()> {
    let distance = position(x, index)? as isize - x.offset() as isize;
    value.check_fits(x.dtype())?;
    let first = x.write_ptr(ctx)?;
    // SAFETY: the position is that of one of the tensor's elements, and the tensor is writable.
    with_element!(x.dtype(), T => unsafe { first.cast::<T>().offset(distance).write(T::from_scalar(value)) });
    Ok(())
}

fn position(x: &Tensor, index: &[i64]) -> Result<usize> {
    let complete = index.len() == x.rank() || (index.is_empty() && x.size() == 1);
    ensure!(complete, "{x} takes {} indices, not {}", x.rank(), index.len());
    let mut position = x.offset();
    for (axis, (&index, (len, stride))) in index.iter().zip(x.layout().axes()).enumerate() {
        position = position.wrapping_add_signed(shape::index(index, axis, len)? as isize * stride);
    }
    Ok(position)
}

#[cfg(test)]
mod tests {
    use tensorscope_base::DType;
    use tensorscope_base::testing::Seeded;
    use tensorscope_core::testing::{Fixture, scattered, to_vec};

    use super::*;

    #[test]
    fn any_range_of_any_view_is_read_and_written_in_row_major_order() {
        let (fixture, mut random) = (Fixture::new(), Seeded(3));
        let ctx = fixture.ctx();
        for _ in 0..500 {
            let shape: Vec<_> = (0..random.below(5)).map(|_| 1 + random.below(4)).collect();
            let x = scattered(&ctx, &ctx.zeros(DType::Int16, &shape).unwrap(), &mut random);
            let start = random.below(x.size());
            let values: Vec<f32> =
                (0..random.below(x.size() - start + 1)).map(|i| i as f32 + 1.0).collect();
            write(&ctx, &x, start, &values).unwrap();

            let mut expected = vec![0.0; x.size()];
            expected[start..][..values.len()].copy_from_slice(&values);
            assert_eq!(to_vec::<f32>(&x), expected, "{x:?}");
            let mut block = vec![-1.0; values.len()];
            read(ctx.isa(), &x, start, &mut block);
            assert_eq!(block, values, "{x:?}");
        }
    }
}
