//! Exact products of 8-bit integers. The kernels multiply a *group* of neighbours in depth at a
//! time: two, or four where the processor can.

mod pairs;
mod quads;

use std::iter::zip;
use std::ops::Range;

use tensorscope_base::{DType, Isa, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor};
use tensorscope_kernels::gemm::Gemm;
use tensorscope_kernels::nn::scale_sums;

use self::pairs::Pairs;
use self::quads::Quads;
use super::driver::{Packing, Tiling};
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
    /// Its depth counts groups.
    packing: Packing,
    inputs: usize,
    /// Signed bytes. Unsigned weights and their zero points are lowered by 128.
    panels: Tensor,
    /// Each column's, twice.
    zero_points: Tensor,
    has_zero_points: bool,
    /// The sum of each column, less its zero points.
    column_sums: Tensor,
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
        let (group, shift) = (group(&packing), if values.dtype() == DType::Int8 { 0 } else { 128 });

        let mut zero_points = ctx.zeros(DType::Int16, &[padded, 2])?;
        zero_points.write_ptr(ctx)?;
        let pairs = &mut bytemuck::cast_slice_mut::<i16, [i16; 2]>(zero_points.fresh())[..cols];
        let given = weight.zero_point.map(|it| it.broadcast_to(&[1, cols])).transpose()?;
        let mut column_sums = ctx.uninit(DType::Int32, &[cols])?;
        let (sums, progress) = (column_sums.fresh::<i32>(), ctx.progress());
        let mut has_zero_points = false;
        for step in progress.steps(cols) {
            let step = step?;
            let pairs = &mut pairs[step.clone()];
            pairs.fill([-shift; 2]);
            if let Some(given) = &given {
                Source::<i16>::new(isa, given).for_each(step.clone(), |place, run| {
                    zip(&mut pairs[place], run).for_each(|(pair, &it)| *pair = [it - shift; 2]);
                });
            }
            has_zero_points |= pairs.iter().any(|&pair| pair != [0; 2]);
            zip(&mut sums[step], pairs)
                .for_each(|(sum, pair)| *sum = i32::from(-pair[0]).wrapping_mul(inputs as i32));
        }

        let mut panels = ctx.zeros(DType::Int8, &[packing.depth, padded, group])?;
        panels.write_ptr(ctx)?;
        let (packed, bytes) = (panels.fresh::<i8>(), values.clone().reinterpret(DType::UInt8));
        let source = Source::<u8>::new(isa, &bytes);
        for depth in packing.blocks().take_while(|_| cols > 0) {
            let block = &mut packed[group * packing.elements(&depth, &(0..cols)).start..];
            for row in group * depth.start..inputs.min(group * depth.end) {
                for step in progress.steps(cols) {
                    let Range { start, end } = step?;
                    // A piece starts a panel, since the width divides a step and a staged block.
                    source.for_each(row * cols + start..row * cols + end, |place, run| {
                        for (col, run) in
                            zip((start + place.start..).step_by(width), run.chunks(width))
                        {
                            let first = col * depth.len() + (row / group - depth.start) * width;
                            let target =
                                block[first * group + row % group..].iter_mut().step_by(group);
                            for ((slot, sum), &byte) in zip(zip(target, &mut sums[col..]), run) {
                                *slot = byte.wrapping_sub(shift as u8) as i8;
                                *sum = sum.wrapping_add((*slot).into());
                            }
                        }
                    });
                }
            }
        }
        Ok(Self { packing, inputs, panels, zero_points, has_zero_points, column_sums })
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
        let factors = Factors { isa, weights: self, x, signed, zero_points, finish };
        let tiling = tiling(ctx, self.packing, rows);
        // SAFETY: the tiling has the weights' packing, and a workspace for pairs. The rows of `x`
        // are read through checked ranges.
        unsafe {
            match group(&self.packing) {
                2 => tiling.run(ctx, &Pairs(factors), out),
                _ => tiling.run(ctx, &Quads(factors), out),
            }
        }
    }

    /// The packed bytes of a block.
    fn block(&self, depth: &Range<usize>, cols: &Range<usize>) -> &[u8] {
        let (groups, group) = (self.packing.elements(depth, cols), group(&self.packing));
        &self.panels.data()[group * groups.start..group * groups.end]
    }
}

fn packing(isa: Isa, inputs: usize, cols: usize) -> Packing {
    let gemm = Gemm::of_groups(isa);
    Packing { gemm, depth: inputs.div_ceil(gemm.group_len()), cols }
}

fn group(packing: &Packing) -> usize {
    packing.gemm.group_len()
}

fn tiling(ctx: &Context, packing: Packing, rows: usize) -> Tiling {
    Tiling::new(ctx, packing, rows, group(&packing) == 2)
}

fn workspace_charge(ctx: &Context, packing: Packing, rows: usize) -> u64 {
    scratch_charge(DType::UInt32, tiling(ctx, packing, rows).workspace_len())
}

/// Turns the `int32` sums of part of a row, whose bits the slice holds, into results.
type Finish<'a> = dyn Fn(usize, &Range<usize>, &mut [f32]) + Sync + 'a;

enum ZeroPoints {
    Shared(i16),
    EachRow(Tensor),
}

/// The operands of one product.
struct Factors<'a> {
    isa: Isa,
    weights: &'a QuantizedWeights,
    x: Source<'a, u8>,
    signed: bool,
    zero_points: ZeroPoints,
    finish: &'a Finish<'a>,
}

impl Factors<'_> {
    /// The elements of `x` in some groups of one row.
    fn elements(&self, row: usize, depth: &Range<usize>) -> Range<usize> {
        let (inputs, group) = (self.weights.inputs, group(&self.weights.packing));
        row * inputs + group * depth.start..row * inputs + inputs.min(group * depth.end)
    }

    fn zero_point(&self, row: usize) -> i16 {
        let mut zero_point = [0];
        match &self.zero_points {
            ZeroPoints::Shared(shared) => zero_point[0] = *shared,
            ZeroPoints::EachRow(each) => transfer::read(self.isa, each, row, &mut zero_point),
        }
        zero_point[0]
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
    let padded = packing.padded_cols();
    Ok(tensor_charge(DType::Int8, count(&[packing.depth, padded, group(&packing)]))
        .saturating_add(tensor_charge(DType::Int32, padded))
        .saturating_add(tensor_charge(DType::Int32, packing.cols))
        .saturating_add(workspace_charge(ctx, packing, rows)))
}

/// The leading axes of the result along which the right operand may change.
fn batch_rank(left: &[usize], right: &[usize]) -> usize {
    if right.len() > 2 { left.len().max(right.len()) - 2 } else { 0 }
}

/// Matrix number `index` of an operand that broadcasts to `batch`, or all of it if that has no
/// axes.
fn item(operand: &Tensor, batch: &[usize], index: usize) -> Result<Tensor> {
    let split = if batch.is_empty() { 0 } else { operand.rank().saturating_sub(2) };
    let starts = Layout::from_axes(operand.layout().axes().take(split), operand.offset())
        .broadcast_to(batch)?;
    let start = starts.offsets_from(index).next().expect("the item exists");
    operand.with_layout(Layout::from_axes(operand.layout().axes().skip(split), start))
}
