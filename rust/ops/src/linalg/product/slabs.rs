//! A vector times a large matrix whose memory runs across the depth.
//!
//! Cutting such a result among threads would give each a short piece of every row, which memory
//! serves slowly. So the depth is cut instead, into a batch of slabs whose results are added up.

use std::ops::AddAssign;

use bytemuck::Pod;
use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Tensor};

use super::{Axis, Product};

const MOST_SLABS: usize = 8;
/// A slab has this depth or more, so that adding up costs little.
const LEAST_DEPTH: usize = 128;
/// A smaller matrix is read from the caches, or by one thread.
const LEAST_SIZE: usize = 1 << 20;
/// A longer result has pieces that are long enough.
const LONGEST: usize = 8192;

impl<Operand> Product<'_, Operand> {
    /// Makes such a product a batch, and returns the shape of its partial results. The cut does
    /// not depend on the number of threads.
    pub(super) fn cut_into_slabs(&mut self, dtypes: [DType; 3]) -> Option<[usize; 2]> {
        let (len, stride) = match (self.rows, self.cols) {
            (Axis { len: 1, .. }, cols) => (cols.len, cols.right),
            (rows, Axis { len: 1, .. }) => (rows.len, rows.left),
            _ => return None,
        };
        let Axis { len: depth, left, right } = self.depth;
        let suits = (stride == 1 && len <= LONGEST && len.saturating_mul(depth) >= LEAST_SIZE)
            && [[DType::Float32; 3], [DType::Float64; 3]].contains(&dtypes)
            && self.batch.iter().all(|axis| axis.len == 1);
        let mut counts = (2..=MOST_SLABS.min(depth / LEAST_DEPTH)).rev();
        let slabs = counts.find(|&count| suits && depth.is_multiple_of(count))?;
        self.depth.len = depth / slabs;
        let step = self.depth.len as isize;
        self.batch.push(Axis { len: slabs, left: left * step, right: right * step });
        Some([slabs, len])
    }
}

/// The sum of the rows of `partials`, under any `shape` of a row's size.
pub(super) fn add_up(ctx: &Context, partials: &Tensor, shape: &[usize]) -> Result<Tensor> {
    fn add_rows<T: Pod + AddAssign>(partials: &[T], sums: &mut [T]) {
        let (first, rest) = partials.split_at(sums.len());
        sums.copy_from_slice(first);
        for row in rest.chunks_exact(sums.len()) {
            sums.iter_mut().zip(row).for_each(|(sum, &partial)| *sum += partial);
        }
    }
    let mut result = ctx.uninit(partials.dtype(), shape)?;
    match partials.dtype() {
        DType::Float32 => add_rows::<f32>(partials.data(), result.fresh()),
        _ => add_rows::<f64>(partials.data(), result.fresh()),
    }
    Ok(result)
}
