//! Exact products of 8-bit integers.
//!
//! Each block of an operand is widened to 16 bits, less its zero points, just before use. Two such
//! products fit 32 bits, so nothing saturates and no sum needs correcting afterwards.

use std::iter::zip;
use std::ops::Range;

use tensorscope_base::{DType, Isa, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor};
use tensorscope_kernels::gemm::{Gemm, Matrix, Panels};
use tensorscope_kernels::nn::{scale_sums, widen_pairs, widen_row};

use super::driver::{Operands, Packing, Stage, Tiling};
use super::{Epilogue, linear_shape};
use crate::linalg::matmul_shape;
use crate::nn::quantize::only;
use crate::nn::source::{Source, repeating};
use crate::nn::{check_dtype, count, scratch_charge, tensor_charge};
use crate::transfer;

/// An 8-bit operand.
#[derive(Clone, Copy)]
pub struct QuantizedInput<'a> {
    /// `int8` or `uint8`.
    pub values: &'a Tensor,
    /// Of the same dtype: one in all, or one for each row on the left or column on the right.
    pub zero_point: Option<&'a Tensor>,
}

impl QuantizedInput<'_> {
    fn check(&self) -> Result<()> {
        let values = self.values;
        ensure!(
            matches!(values.dtype(), DType::Int8 | DType::UInt8),
            "{values} must be int8 or uint8"
        );
        self.zero_point.map_or(Ok(()), |it| check_dtype("zero point", it, values.dtype()))
    }

    /// The zero point of each row of a left operand, with a last axis of one.
    fn row_zero_points(&self) -> Result<Option<Tensor>> {
        let Some(given) = self.zero_point else { return Ok(None) };
        let mut rows = self.values.layout().shape.clone();
        rows.last_mut().into_iter().for_each(|len| *len = 1);
        let axes =
            given.layout().axes().chain((given.rank() == 1 && rows.len() > 1).then_some((1, 0)));
        given.with_layout(Layout::from_axes(axes, given.offset()))?.broadcast_to(&rows).map(Some)
    }
}

/// An 8-bit matrix that is packed once for many products. It takes a byte for each element.
#[derive(Clone, Debug)]
pub struct QuantizedWeights {
    /// Its depth counts pairs.
    packing: Packing,
    inputs: usize,
    signed: bool,
    panels: Tensor,
    /// Each column's, twice.
    zero_points: Tensor,
}

impl QuantizedWeights {
    /// Packs a matrix of `[inputs, outputs]`, which is not needed afterwards.
    pub fn new(ctx: &Context, weight: QuantizedInput) -> Result<Self> {
        weight.check()?;
        let values = weight.values;
        ensure!(values.rank() == 2, "cannot pack {values} as a weight");
        let (isa, inputs, cols) = (ctx.isa(), values.shape()[0], values.shape()[1]);
        let packing = packing(isa, inputs, cols);
        let (width, padded) = (packing.gemm.panel_width(), packing.padded_cols());

        let mut zero_points = ctx.zeros(DType::Int16, &[padded, 2])?;
        zero_points.write_ptr(ctx)?;
        if let Some(given) = weight.zero_point {
            let pairs = bytemuck::cast_slice_mut::<i16, [i16; 2]>(zero_points.fresh());
            Source::<i16>::new(isa, &given.broadcast_to(&[1, cols])?).for_each(
                0..cols,
                |place, run| {
                    zip(&mut pairs[place], run).for_each(|(pair, &it)| *pair = [it; 2]);
                },
            );
        }

        let mut panels = ctx.zeros(DType::UInt8, &[packing.depth, padded, 2])?;
        panels.write_ptr(ctx)?;
        let pairs = bytemuck::cast_slice_mut::<u8, [u8; 2]>(panels.fresh());
        let bytes = values.clone().reinterpret(DType::UInt8);
        let source = Source::<u8>::new(isa, &bytes);
        for depth in packing.blocks().take_while(|_| cols > 0) {
            let block = &mut pairs[packing.elements(&depth, &(0..cols))];
            for row in 2 * depth.start..inputs.min(2 * depth.end) {
                // A piece starts a panel, since the width divides the size of a staged block.
                source.for_each(row * cols..(row + 1) * cols, |place, run| {
                    for (col, run) in zip(place.step_by(width), run.chunks(width)) {
                        let target =
                            &mut block[col * depth.len() + (row / 2 - depth.start) * width..];
                        zip(target, run).for_each(|(pair, &byte)| pair[row % 2] = byte);
                    }
                });
            }
        }
        Ok(Self { packing, inputs, signed: values.dtype() == DType::Int8, panels, zero_points })
    }

    /// The shape of the result for an input of this shape.
    pub fn result_shape(&self, x: &[usize]) -> Result<Dims> {
        linear_shape(x, &[self.packing.cols, self.inputs])
    }

    /// The scratch of a product with an input of this shape.
    pub fn scratch(&self, ctx: &Context, x: &[usize]) -> u64 {
        workspace_charge(ctx, self.packing, count(&x[..x.len().saturating_sub(1)]))
    }

    /// The product as `int32`, which wraps.
    pub fn matmul(&self, ctx: &Context, x: QuantizedInput) -> Result<Tensor> {
        let mut result = ctx.uninit(DType::Int32, &self.result_shape(x.values.shape())?)?;
        self.multiply(ctx, x, result.fresh_bytes(), &|_, _, _| ())?;
        Ok(result)
    }

    /// The product as `float32`, times the input's one scale and the weight's one or one for each
    /// column, and then the epilogue.
    pub fn linear(
        &self,
        ctx: &Context,
        x: QuantizedInput,
        [x_scale, scales]: [&Tensor; 2],
        epilogue: Epilogue,
    ) -> Result<Tensor> {
        let (isa, shape) = (ctx.isa(), self.result_shape(x.values.shape())?);
        let (x_scale, scales) = (only(x_scale)?, repeating(scales, &[self.packing.cols], 1)?);
        let (terms, mut result) =
            (epilogue.spread(DType::Float32, &shape)?, ctx.uninit(DType::Float32, &shape)?);
        let (scales, finish) = (Source::new(isa, &scales), terms.finisher(isa));
        self.multiply(ctx, x, result.fresh_bytes(), &|row, cols, sums| {
            scales.for_each(cols.clone(), |place, own| {
                scale_sums(isa, &mut sums[place], x_scale, own)
            });
            finish(row * self.packing.cols + cols.start, sums);
        })?;
        Ok(result)
    }

    fn multiply(
        &self,
        ctx: &Context,
        x: QuantizedInput,
        out: &mut [u8],
        finish: &Finish,
    ) -> Result<()> {
        x.check()?;
        let (isa, zero_points) = (ctx.isa(), x.row_zero_points()?);
        let Some(rows) = (out.len() / 4).checked_div(self.packing.cols) else { return Ok(()) };
        let zero_points = match x.zero_point {
            Some(it) if it.size() == 1 => ZeroPoints::Shared(only(it)?),
            _ => zero_points.map_or(ZeroPoints::Shared(0), ZeroPoints::EachRow),
        };
        let bytes = x.values.clone().reinterpret(DType::UInt8);
        let (signed, x) = (x.values.dtype() == DType::Int8, Source::new(isa, &bytes));
        let product = Bytes { isa, weights: self, x, signed, zero_points, finish };
        Tiling::new(ctx, self.packing, rows, true).run(ctx, &product, out)
    }
}

fn packing(isa: Isa, inputs: usize, cols: usize) -> Packing {
    Packing { gemm: Gemm::of_pairs(isa), depth: inputs.div_ceil(2), cols }
}

fn workspace_charge(ctx: &Context, packing: Packing, rows: usize) -> u64 {
    scratch_charge(DType::UInt32, Tiling::new(ctx, packing, rows, true).workspace_len())
}

/// Turns the `int32` sums of part of a row, whose bits the slice holds, into results.
type Finish<'a> = dyn Fn(usize, &Range<usize>, &mut [f32]) + Sync + 'a;

enum ZeroPoints {
    Shared(i16),
    EachRow(Tensor),
}

struct Bytes<'a> {
    isa: Isa,
    weights: &'a QuantizedWeights,
    x: Source<'a, u8>,
    signed: bool,
    zero_points: ZeroPoints,
    finish: &'a Finish<'a>,
}

impl Operands for Bytes<'_> {
    fn packed(&self, depth: &Range<usize>, cols: &Range<usize>) -> &[u8] {
        let pairs = self.weights.packing.elements(depth, cols);
        &self.weights.panels.data()[2 * pairs.start..2 * pairs.end]
    }

    fn panels(&self, depth: &Range<usize>, cols: &Range<usize>, workspace: &mut [u32]) -> Panels {
        let QuantizedWeights { packing, signed, zero_points, .. } = self.weights;
        let row_len = 2 * packing.gemm.panel_width();
        let panel_len = row_len * depth.len().max(1);
        let panels = zip(
            self.packed(depth, cols).chunks(panel_len),
            bytemuck::cast_slice_mut(workspace).chunks_mut(panel_len),
        );
        for ((panel, wide), zero_points) in
            zip(panels, zero_points.data()[2 * cols.start..].chunks(row_len))
        {
            widen_pairs(self.isa, panel, *signed, zero_points, wide);
        }
        Panels::at(workspace.as_ptr().cast(), depth.len(), cols.len())
    }

    fn strip(&self, rows: Range<usize>, depth: &Range<usize>, stage: &mut Stage) -> Matrix {
        let (inputs, len) = (self.weights.inputs, 2 * depth.len());
        let stage = bytemuck::cast_slice_mut::<u64, i16>(stage);
        for (row, wide) in zip(rows.clone(), stage.chunks_mut(len.max(1))) {
            let mut zero_point = [0];
            match &self.zero_points {
                ZeroPoints::Shared(shared) => zero_point[0] = *shared,
                ZeroPoints::EachRow(each) => transfer::read(self.isa, each, row, &mut zero_point),
            }
            let range = row * inputs + 2 * depth.start..row * inputs + inputs.min(2 * depth.end);
            // The partner of an odd last element is zero.
            wide[range.len()..].fill(0);
            self.x.for_each(range, |place, bytes| {
                widen_row(self.isa, bytes, self.signed, zero_point[0], &mut wide[place])
            });
        }
        Matrix::row_major(stage.as_mut_ptr().cast(), DType::Int32, rows.len(), depth.len())
    }

    fn finish(&self, row: usize, cols: &Range<usize>, sums: &mut [u8]) {
        (self.finish)(row, cols, bytemuck::cast_slice_mut(sums));
    }
}

/// `matmul(left - left zero point, right - right zero point)` as `int32`, which wraps.
pub fn integer_matmul(
    ctx: &Context,
    left: QuantizedInput,
    right: QuantizedInput,
) -> Result<Tensor> {
    left.check()?;
    right.check()?;
    let (a, b) = (left.values, right.values);
    let mut result = ctx.uninit(DType::Int32, &matmul_shape(a.shape(), b.shape())?)?;
    if result.size() == 0 {
        return Ok(result);
    }
    let batch = Dims::from_slice(&result.shape()[..batch_rank(a.shape(), b.shape())]);
    let column = &b.with_layout(Layout::from_axes(
        b.layout().axes().chain((b.rank() == 1).then_some((1, 0))),
        b.offset(),
    ))?;
    let mut columns = column.layout().shape.clone();
    columns[column.rank() - 2] = 1;
    let right_zero = right.zero_point.map(|it| it.broadcast_to(&columns)).transpose()?;
    let left_zero = left.row_zero_points()?;

    let matrix_bytes = 4 * result.size() / count(&batch);
    for (index, out) in result.fresh_bytes().chunks_mut(matrix_bytes).enumerate() {
        let item = |it: &Tensor| item(it, &batch, index);
        let (left_zero, right_zero) =
            (left_zero.as_ref().map(item).transpose()?, right_zero.as_ref().map(item).transpose()?);
        let weights = QuantizedWeights::new(
            ctx,
            QuantizedInput { values: &item(column)?, zero_point: right_zero.as_ref() },
        )?;
        weights.multiply(
            ctx,
            QuantizedInput { values: &item(a)?, zero_point: left_zero.as_ref() },
            out,
            &|_, _, _| (),
        )?;
    }
    Ok(result)
}

/// The scratch of [`integer_matmul`].
pub fn integer_matmul_scratch(ctx: &Context, left: &[usize], right: &[usize]) -> Result<u64> {
    let shape = matmul_shape(left, right)?;
    if shape.contains(&0) {
        return Ok(0);
    }
    let packing = packing(
        ctx.isa(),
        left[left.len() - 1],
        if right.len() > 1 { right[right.len() - 1] } else { 1 },
    );
    let rows = count(&shape[batch_rank(left, right)..]) / packing.cols;
    let panels = tensor_charge(DType::Int16, count(&[packing.depth, packing.padded_cols()]));
    Ok(panels
        .saturating_add(tensor_charge(DType::Int32, packing.padded_cols()))
        .saturating_add(workspace_charge(ctx, packing, rows)))
}

/// The leading axes of the result along which the right operand may change.
fn batch_rank(left: &[usize], right: &[usize]) -> usize {
    if right.len() > 2 { left.len().max(right.len()) - 2 } else { 0 }
}

/// Matrix number `index` of an operand that broadcasts to `batch`, or all of it if that has no axes.
fn item(operand: &Tensor, batch: &[usize], index: usize) -> Result<Tensor> {
    let split = if batch.is_empty() { 0 } else { operand.rank().saturating_sub(2) };
    let starts = Layout::from_axes(operand.layout().axes().take(split), operand.offset())
        .broadcast_to(batch)?;
    let start = starts.offsets_from(index).next().expect("the item exists");
    operand.with_layout(Layout::from_axes(operand.layout().axes().skip(split), start))
}
