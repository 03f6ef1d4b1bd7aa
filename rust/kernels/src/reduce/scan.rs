//! Running sums, products and extremes, in place.

use bytemuck::cast_slice_mut;
use tensorscope_base::{Bool, Complex, DType, Element, Progress, Result, bf16, f16, with_element};

/// What a scan accumulates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accumulation {
    /// Addition, which for booleans is `or`.
    Sum,
    /// Multiplication, which for booleans is `and`.
    Product,
    /// The greatest, or NaN from the first on.
    Greatest,
    /// The least, likewise.
    Least,
}

/// A scan down the columns of consecutive row-major matrices.
#[derive(Clone, Copy, Debug)]
pub struct ColumnScan {
    /// What is accumulated.
    pub accumulation: Accumulation,
    /// The elements' dtype. Half floats accumulate in `float32`, and integers wrap.
    pub dtype: DType,
    /// The rows in each matrix, at least one more than `skipped_rows`.
    pub rows: usize,
    /// The columns in each matrix, at least one.
    pub columns: usize,
    /// How many leading rows of each matrix are left alone.
    pub skipped_rows: usize,
}

/// How many columns carry their totals on the stack at once.
const COLUMNS: usize = 1024;
/// Up to this width, a column at a time keeps its total in a register and is the faster way.
const NARROW: usize = 4;
/// The rows between two counts of progress.
const ROWS_AT_ONCE: usize = 1024;

/// Replaces each element by the total of its column so far.
pub fn scan(plan: &ColumnScan, data: &mut [u8], progress: &Progress) -> Result<()> {
    macro_rules! run {
        ($stored:ty, $total:ty, $add:expr, $multiply:expr) => {
            match plan.accumulation {
                Accumulation::Sum => scan_as::<$stored, $total>(plan, data, progress, $add),
                _ => scan_as::<$stored, $total>(plan, data, progress, $multiply),
            }
        };
    }
    if let Accumulation::Greatest | Accumulation::Least = plan.accumulation {
        let is_greatest = plan.accumulation == Accumulation::Greatest;
        return with_element!(plan.dtype, T => scan_as::<T, T>(plan, data, progress, |a, b| {
            let stays = if is_greatest { a > b } else { a < b };
            if stays || a.partial_cmp(&a).is_none() { a } else { b }
        }));
    }
    match plan.dtype {
        DType::Bool => run!(Bool, u8, |a, b| a | b, |a, b| a & b),
        DType::Int8 | DType::UInt8 => run!(u8, u8, u8::wrapping_add, u8::wrapping_mul),
        DType::Int16 | DType::UInt16 => run!(u16, u16, u16::wrapping_add, u16::wrapping_mul),
        DType::Int32 | DType::UInt32 => run!(u32, u32, u32::wrapping_add, u32::wrapping_mul),
        DType::Int64 | DType::UInt64 => run!(u64, u64, u64::wrapping_add, u64::wrapping_mul),
        DType::Float16 => run!(f16, f32, |a, b| a + b, |a, b| a * b),
        DType::BFloat16 => run!(bf16, f32, |a, b| a + b, |a, b| a * b),
        DType::Float32 => run!(f32, f32, |a, b| a + b, |a, b| a * b),
        DType::Float64 => run!(f64, f64, |a, b| a + b, |a, b| a * b),
        DType::Complex64 => run!(Complex<f32>, Complex<f32>, |a, b| a + b, |a, b| a * b),
        DType::Complex128 => run!(Complex<f64>, Complex<f64>, |a, b| a + b, |a, b| a * b),
    }
}

fn scan_as<T: Element, A: Element>(
    plan: &ColumnScan,
    data: &mut [u8],
    progress: &Progress,
    combine: impl Fn(A, A) -> A,
) -> Result<()> {
    let ColumnScan { rows, columns, skipped_rows, .. } = *plan;
    let step = |total: &mut A, element: &mut T| {
        *total = combine(*total, element.cast());
        *element = total.cast();
    };
    let matrices = cast_slice_mut::<u8, T>(data)
        .chunks_exact_mut(rows * columns)
        .map(|matrix| matrix[skipped_rows * columns..].split_at_mut(columns));
    if columns <= NARROW {
        for (first_row, rest) in matrices {
            for (column, first) in first_row.iter().enumerate() {
                let mut total = first.cast();
                for part in rest.chunks_mut(ROWS_AT_ONCE * columns) {
                    progress.advance(part.len())?;
                    if columns == 1 {
                        part.iter_mut().for_each(|element| step(&mut total, element));
                    } else {
                        let elements = part.iter_mut().skip(column).step_by(columns);
                        elements.for_each(|element| step(&mut total, element));
                    }
                }
            }
        }
        return Ok(());
    }
    let mut totals = [A::default(); COLUMNS];
    for (first_row, rest) in matrices {
        for (number, firsts) in first_row.chunks(COLUMNS).enumerate() {
            for (total, first) in totals.iter_mut().zip(firsts) {
                *total = first.cast();
            }
            progress.advance(firsts.len())?;
            for part in rest.chunks_mut(ROWS_AT_ONCE * columns) {
                progress.advance(part.len())?;
                for row in part.chunks_exact_mut(columns) {
                    for (total, element) in totals.iter_mut().zip(&mut row[number * COLUMNS..]) {
                        step(total, element);
                    }
                }
            }
        }
    }
    Ok(())
}
