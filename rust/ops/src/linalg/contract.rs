//! Products that sum over any number of axes: `tensordot`, `outer`, and each step of `einsum`.

use std::iter::zip;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};

use super::columns;
use super::steps::multiply;
use crate::movement::copy;
use crate::product::{Origin, Product, ProductAxis};
use crate::views::reshape_to;

/// Sums over the last `count` axes of `left` and the first `count` of `right`.
pub fn tensordot(ctx: &Context, left: &Tensor, right: &Tensor, count: i64) -> Result<Tensor> {
    let (a, b) = (left.shape(), right.shape());
    let fits = (0..=a.len().min(b.len()) as i64).contains(&count);
    ensure!(fits, "{a:?} by {b:?}: cannot sum over {count} axes");
    let count = count as usize;
    sum_products(ctx, [left, right], [(a.len() - count..a.len()).collect(), (0..count).collect()])
}

/// Sums over each axis of `left_axes` together with its counterpart in `right_axes`.
pub fn tensordot_axes<A: Copy + Into<i64>>(
    ctx: &Context,
    left: &Tensor,
    right: &Tensor,
    left_axes: &[A],
    right_axes: &[A],
) -> Result<Tensor> {
    let (a, b) = (left_axes.len(), right_axes.len());
    ensure!(a == b, "cannot pair {a} axes with {b}");
    let axes = [shape::axes(left_axes, left.rank())?, shape::axes(right_axes, right.rank())?];
    sum_products(ctx, [left, right], axes)
}

fn sum_products(ctx: &Context, tensors: [&Tensor; 2], summed: [Dims; 2]) -> Result<Tensor> {
    let [a, b] = tensors.map(Tensor::shape);
    for (&i, &j) in zip(&summed[0], &summed[1]) {
        ensure!(a[i] == b[j], "{a:?} by {b:?}: {} != {} on axes {i} and {j}", a[i], b[j]);
    }
    let [left, right] = [0, 1].map(|side| ContractedOperand {
        tensor: tensors[side],
        batch: Dims::new(),
        free: (0..tensors[side].rank()).filter(|axis| !summed[side].contains(axis)).collect(),
        summed: summed[side].clone(),
    });
    contract(ctx, &left, &right, left.tensor.dtype().promote(right.tensor.dtype()))
}

/// The product of each element of `left` with each of `right`, as `numpy.outer`, which flattens.
pub fn outer(ctx: &Context, left: &Tensor, right: &Tensor) -> Result<Tensor> {
    let (column, row) =
        (reshape_to(ctx, left, &[left.size(), 1])?, reshape_to(ctx, right, &[right.size()])?);
    multiply(ctx, &column, &row, left.dtype().promote(right.dtype()))
}

/// An operand, with each of its axes in one of three lists.
pub struct ContractedOperand<'a> {
    pub tensor: &'a Tensor,
    /// Axes that match the other side's and stay in the result.
    pub batch: Dims,
    /// Axes of this side alone.
    pub free: Dims,
    /// Axes that match the other side's and are summed over.
    pub summed: Dims,
}

impl ContractedOperand<'_> {
    fn lengths<'a>(&'a self, axes: &'a [usize]) -> impl Iterator<Item = usize> {
        axes.iter().map(|&axis| self.tensor.shape()[axis])
    }

    /// The elements, and their layout by batch, free and summed axes with the last two groups each
    /// merged into one. They are copied only if strides cannot express that.
    fn matrices(&self, ctx: &Context) -> Result<(Tensor, Layout)> {
        let order: Dims =
            self.batch.iter().chain(&self.free).chain(&self.summed).copied().collect();
        let merged = [&self.free, &self.summed].map(|axes| self.lengths(axes).product());
        let shape: Dims = self.lengths(&self.batch).chain(merged).collect();
        let permuted = self.tensor.layout().permuted(&order);
        Ok(match permuted.reshaped(&shape) {
            Some(layout) => (self.tensor.clone(), layout),
            None => (copy(ctx, &self.tensor.with_layout(permuted)?)?, Layout::row_major(&shape)),
        })
    }
}

/// The row-major product, with the batch axes first, then the free ones of each side.
pub fn contract(
    ctx: &Context,
    left: &ContractedOperand,
    right: &ContractedOperand,
    dtype: DType,
) -> Result<Tensor> {
    let free = left.lengths(&left.free).chain(right.lengths(&right.free));
    let shape: Dims = left.lengths(&left.batch).chain(free).collect();
    if shape::byte_size(dtype, &shape)? == 0 {
        return ctx.zeros(dtype, &shape);
    }
    let ((left, left_layout), (right, right_layout)) = (left.matrices(ctx)?, right.matrices(ctx)?);
    let product = product_of([(&left).into(), (&right).into()], dtype, &left_layout, &right_layout);
    if columns::suits(&product) {
        return columns::compute(ctx, &product, [&left, &right], &shape);
    }
    // SAFETY: the axes are those of layouts that rearrange each tensor's own elements.
    unsafe { product.compute(ctx, &shape) }
}

/// The product of two stacks of matrices, each of which has the depth as its last axis.
pub(super) fn product_of<'a>(
    origins: [Origin; 2],
    dtype: DType,
    left: &Layout,
    right: &Layout,
) -> Product<'a> {
    let (mut a, mut b) = (left.axes(), right.axes());
    let depth = ProductAxis::new(a.next_back(), b.next_back());
    let (rows, cols) =
        (ProductAxis::new(a.next_back(), None), ProductAxis::new(None, b.next_back()));
    let batch = zip(a, b).map(|(a, b)| ProductAxis::new(Some(a), Some(b))).collect();
    Product::strided(origins, dtype, batch, [rows, depth, cols])
}
