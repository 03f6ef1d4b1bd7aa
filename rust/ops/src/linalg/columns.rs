//! Dot products whose terms lie far apart in memory, while like terms of neighbouring products lie
//! together: those of the columns of two matrices, say. They are summed a band of terms at a time.

use std::iter::once;

use tensorscope_base::{DType, Result};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Layout, MAX_RANK, Tensor};
use tensorscope_kernels::gemm::pieces;

use crate::charges::{count, tensor_charge};
use crate::elementwise::{BinaryOp, binary, binary_in_place};
use crate::product::{Product, ProductAxis, Right};
use crate::reduce::{self, Axes};

/// The bytes of the products of one band, which stay in the second-level cache.
const BAND_BYTES: usize = 256 << 10;
/// With fewer neighbours, the engine's strided reads waste little.
const LEAST_NEIGHBOURS: usize = 16;

/// Whether a product is of this kind.
pub fn suits(product: &Product) -> bool {
    let Product { left, right, dtype, batch, rows, depth, cols, .. } = product;
    let is_plain = matches!(right, Right::Strided(right) if [left.1, right.1] == [*dtype; 2]);
    let is_nearer = |axis: &ProductAxis| {
        axis.len >= LEAST_NEIGHBOURS
            && axis.left.abs() < depth.left.abs()
            && axis.right.abs() < depth.right.abs()
    };
    is_plain
        && (*dtype == dtype.widened() && *dtype != DType::Bool)
        && (rows.len, cols.len) == (1, 1)
        && depth.len > 1
        && batch.len() < MAX_RANK
        && batch.iter().all(|axis| axis.len > 0)
        && batch.iter().rfind(|axis| axis.len > 1).is_some_and(is_nearer)
}

/// The shape of the products of one band: its terms, and then the batch.
fn band_shape(product: &Product) -> Dims {
    let batch: Dims = product.batch.iter().map(|axis| axis.len).collect();
    let terms = BAND_BYTES / product.dtype.size() / count(&batch).max(1);
    once(terms.clamp(1, product.depth.len)).chain(batch).collect()
}

/// No less than [`compute`] is charged beyond its result.
pub fn scratch_bytes(product: &Product) -> u64 {
    let band = band_shape(product);
    let summing = footprint(reduce::most_scratch(&band, &band[1..])) as u64;
    [&band[..], &band[1..]]
        .map(|it| tensor_charge(product.dtype, count(it)))
        .into_iter()
        .fold(summing, u64::saturating_add)
}

/// The result, under any `shape` of its size, of a product that [suits] and is of these operands.
pub fn compute(
    ctx: &Context,
    product: &Product,
    operands: [&Tensor; 2],
    shape: &[usize],
) -> Result<Tensor> {
    let (ctx, mut total) = (&ctx.for_temporaries(), None);
    for terms in pieces(product.depth.len, band_shape(product)[0]) {
        let [left, right] = [0, 1].map(|side| {
            let axes = once(&product.depth)
                .chain(&product.batch)
                .map(|it| (it.len, [it.left, it.right][side]));
            let all = Layout::from_axes(axes, operands[side].offset());
            operands[side].with_layout(all.stepped(0, terms.start, terms.len(), 1))
        });
        let products = binary(ctx, BinaryOp::Multiply, &left?, &right?)?;
        let sums = reduce::sum(ctx, &products, Axes::of(&[0]), Some(product.dtype))?;
        match &total {
            Some(total) => binary_in_place(ctx, BinaryOp::Add, total, &sums)?,
            None => total = Some(sums),
        }
    }
    total.expect("there are terms").with_layout(Layout::row_major(shape))
}
