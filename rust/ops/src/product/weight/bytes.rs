//! 8-bit weights, whose products with 8-bit inputs are exact.

use std::iter::zip;

use tensorscope_base::{DType, Isa, Result, ensure};
use tensorscope_core::{Context, Layout, SharedSlice, Tensor};
use tensorscope_kernels::gemm::{Gemm, Integers, Marks, Matrix, Panels, Strided, pieces};
use tensorscope_kernels::nn::Quantizer;

use super::{PackedWeight, WeightShape, as_one_group, sides};
use crate::charges::{PackingCharge, count, tensor_charge};
use crate::operand::check_dtype;
use crate::product::left::check_bytes;
use crate::product::split::{Split, SplitSide, Work};
use crate::run_reader::RunReader;
use crate::transfer::only;

/// The depth that is packed between two chances to stop.
const PACKED_DEPTH: usize = 1024;

/// With a greater share of [marked](Marks) octets, it is quicker to widen all of them.
const MOST_MARKED: f64 = 0.35;

/// How the integer sums of a product become real numbers, and perhaps bytes again.
#[derive(Clone, Copy)]
pub struct Scaling<'a> {
    /// The input's one scale.
    pub input: &'a Tensor,
    /// The weight's one scale, or one for each output.
    pub weight: &'a Tensor,
    /// What requantises the result.
    pub output: Option<Quantizer>,
}

impl Scaling<'_> {
    /// The dtype of a result that is scaled like this, or not at all.
    pub fn result_dtype(scaling: Option<Self>) -> DType {
        match scaling.map(|it| it.output) {
            None => DType::Int32,
            Some(None) => DType::Float32,
            Some(Some(quantizer)) => quantizer.dtype(),
        }
    }

    /// The epilogue's steps for sums of all the outputs, given the zero points of the rows and the
    /// `int32` sums of the weight's columns.
    pub(crate) fn steps(
        scaling: Option<Self>,
        zero_points: Strided,
        column_sums: &Tensor,
    ) -> Result<Integers> {
        let (outputs, column_sums) =
            (column_sums.size(), Strided::by_column(column_sums.as_ptr(), DType::Int32, 1));
        let unscaled = Integers { zero_points, column_sums, scale: None, column_scales: None };
        let Some(Scaling { input, weight, .. }) = scaling else { return Ok(unscaled) };
        let input = only::<f32>(input)?;
        if weight.size() == 1 {
            return Ok(Integers { scale: Some(input * only::<f32>(weight)?), ..unscaled });
        }
        let suits = weight.size() == outputs && weight.shape().last() == Some(&outputs);
        ensure!(suits, "the weight's scale, {weight}, must have one element or {outputs}");
        let each = Strided::by_column(
            weight.as_ptr(),
            weight.dtype(),
            weight.strides()[weight.rank() - 1],
        );
        Ok(Integers { scale: Some(input), column_scales: Some(each), ..unscaled })
    }
}

/// Packed bytes, with what takes the zero points out of their sums. Clones share the memory.
#[derive(Clone, Debug)]
pub struct ByteWeight {
    packed: PackedWeight,
    dtype: DType,
    /// What each byte was lowered by, to be signed.
    shift: u8,
    /// The sum of each column, less its zero points.
    column_sums: Tensor,
    /// Each column's, lowered too, unless all are zero.
    zero_points: Option<Tensor>,
    /// The flags of the panels' marks, if the kernels need them and any is set.
    marks: Option<Tensor>,
}

impl ByteWeight {
    /// The shape of a matrix of `[outputs, inputs]` that is packed for one use.
    pub fn shape_of(isa: Isa, sides: [usize; 2]) -> WeightShape {
        WeightShape::of_matrix(Gemm::of_bytes(isa, false), sides)
    }

    /// What packing and [giving zero points](Self::with_zero_points) are charged.
    pub fn charges(shape: &WeightShape) -> PackingCharge {
        let columns = tensor_charge(DType::Int32, shape.groups.saturating_mul(shape.outputs));
        let with = |vectors| shape.charge().saturating_add(columns.saturating_mul(vectors));
        PackingCharge { peak: with(3), kept: with(2) }
    }

    /// Packs bytes of `[outputs, inputs]`, which are not needed afterwards. They are given [zero
    /// points](Self::with_zero_points) next.
    ///
    /// A weight that `is_kept` may get quicker kernels for its values. Those of another must be
    /// predicted from its shape.
    pub fn pack(ctx: &Context, weight: &Tensor, is_kept: bool) -> Result<Self> {
        Self::of_groups(
            ctx,
            Self::shape_of(ctx.isa(), sides(weight)?),
            &as_one_group(weight)?,
            is_kept,
        )
    }

    /// [`Self::pack`] for `[groups, outputs, runs..., inputs]`.
    pub(crate) fn of_groups(
        ctx: &Context,
        mut shape: WeightShape,
        weight: &Tensor,
        is_kept: bool,
    ) -> Result<Self> {
        let shift = match check_bytes(weight.into())? {
            true => 0,
            // Quantisers keep to 7 bits on request, for the sake of AVX2.
            false if is_kept && is_at_most(ctx, weight, 128)? => 64,
            false => 128,
        };
        let mut panels = shape.allocate(ctx)?;
        let mut column_sums = ctx.uninit(DType::Int32, &[shape.groups * shape.outputs])?;
        fill_panels(ctx, &shape, (weight, shift), panels.fresh_bytes(), column_sums.fresh())?;
        let mut marks = None;
        if is_kept && Marks::matter_on(ctx.isa()) {
            let (flags, share) = mark(ctx, panels.data())?;
            shape.gemm = Gemm::of_bytes(ctx.isa(), share <= MOST_MARKED);
            marks = (share > 0.0 && share <= MOST_MARKED).then_some(flags);
        }
        let packed = PackedWeight { shape, panels };
        Ok(Self { packed, dtype: weight.dtype(), shift, column_sums, zero_points: None, marks })
    }

    /// A weight that has just been packed, with one zero point, or one for each output, or none.
    /// The two share their panels.
    pub fn with_zero_points(&self, ctx: &Context, given: Option<&Tensor>) -> Result<Self> {
        let (shape, outputs) = (self.shape(), self.column_sums.size());
        given.map(|it| check_dtype("zero point", it, self.dtype)).transpose()?;
        let given = given.map(|it| it.broadcast_to(&[1, outputs])).transpose()?;
        let mut zero_points = ctx.uninit(DType::Int32, &[outputs])?;
        let mut column_sums = ctx.uninit(DType::Int32, &[outputs])?;
        let (depth, mut are_zero) = (shape.runs.wrapping_mul(shape.inputs) as i32, true);
        for step in ctx.progress().steps(outputs) {
            let step = step?;
            let zeros = &mut zero_points.fresh::<i32>()[step.clone()];
            match &given {
                Some(given) => crate::transfer::read(ctx.isa(), given, step.start, zeros),
                None => zeros.fill(0),
            }
            let sums = zip(
                &mut column_sums.fresh::<i32>()[step.clone()],
                &self.column_sums.data::<i32>()[step],
            );
            for (zero, (sum, &whole)) in zip(zeros, sums) {
                *zero -= i32::from(self.shift);
                *sum = whole.wrapping_sub(zero.wrapping_mul(depth));
                are_zero &= *zero == 0;
            }
        }
        let zero_points = Some(zero_points).filter(|_| !are_zero);
        Ok(Self { column_sums, zero_points, ..self.clone() })
    }

    /// What was packed.
    pub fn shape(&self) -> &WeightShape {
        &self.packed.shape
    }

    /// The panels of a group, which need not exist.
    pub(crate) fn panels(&self, group: usize) -> Panels {
        let panels = self.packed.panels(group);
        let first = |it: &Tensor| it.as_ptr().cast::<i32>().wrapping_add(group * panels.cols);
        Panels {
            zero_points: self.zero_points.as_ref().map_or(panels.zero_points, first),
            marks: self
                .marks
                .as_ref()
                .map(|it| Marks::new(it.as_ptr(), self.packed.panels(0).origin)),
            ..panels
        }
    }

    /// The sum of each column, less its zero points.
    pub(crate) fn column_sums(&self) -> &Tensor {
        &self.column_sums
    }
}

/// The flags of the panels' [`Marks`], and the share of them that are set.
fn mark(ctx: &Context, panels: &[u8]) -> Result<(Tensor, f64)> {
    let (mut flags, mut count) =
        (ctx.uninit(DType::UInt8, &[panels.len() / Marks::PANEL_BYTES])?, 0);
    ctx.for_each_chunk(flags.fresh_bytes(), 1 << 12, |start, flags| {
        Marks::find(ctx.isa(), &panels[start * Marks::PANEL_BYTES..], flags);
    })?;
    for step in ctx.progress().steps(flags.size()) {
        count += flags.data::<u8>()[step?].iter().map(|&flag| usize::from(flag)).sum::<usize>();
    }
    let share = count as f64 / flags.size().max(1) as f64;
    Ok((flags, share))
}

fn is_at_most(ctx: &Context, bytes: &Tensor, most: u8) -> Result<bool> {
    // In the order of its memory.
    let mut axes: smallvec::SmallVec<[_; 6]> = bytes.layout().axes().collect();
    axes.sort_unstable_by_key(|&(_, stride)| std::cmp::Reverse(stride));
    let bytes = bytes.with_layout(Layout::from_axes(axes, bytes.offset()))?;
    let (source, mut greatest) = (RunReader::<u8>::new(ctx.isa(), &bytes), 0);
    for step in ctx.progress().steps(bytes.size()) {
        source.for_each(step?, |_, run| greatest = run.iter().copied().fold(greatest, u8::max));
        if greatest > most {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Fills the panels, lowering each byte by `shift`, and sums each column.
fn fill_panels(
    ctx: &Context,
    shape: &WeightShape,
    (weight, shift): (&Tensor, u8),
    panels: &mut [u8],
    sums: &mut [i32],
) -> Result<()> {
    if panels.is_empty() {
        return ctx.for_each_chunk(sums, 1 << 16, |_, chunk| chunk.fill(0));
    }
    let (gemm, strides, last) = (shape.gemm, weight.strides(), weight.rank() - 1);
    let (width, panel_bytes) = (gemm.panel_width(), shape.panel_bytes());
    let runs = Layout::from_axes(weight.layout().axes().take(last).skip(2), weight.offset());
    let whole =
        Matrix::row_major(weight.as_ptr().cast_mut(), DType::UInt8, shape.inputs, shape.outputs);
    let whole = Matrix { row_stride: strides[last], col_stride: strides[1], ..whole }
        .shifted(-(weight.offset() as isize));

    let (cost, items) = (count(&[panels.len(), 8]), shape.groups * shape.panels());
    let work = Work {
        cost,
        items,
        rows: SplitSide::whole(1),
        cols: SplitSide::whole(1),
        preferred_cols: 1,
    };
    let (panels, sums) = (SharedSlice::new(panels), SharedSlice::new(sums));
    Split::new(&work, ctx.pool().threads()).run(ctx, &mut [(); 0], |part, _| {
        let progress = ctx.progress();
        for item in part.items {
            let (group, first) = (item / shape.panels(), item % shape.panels() * width);
            let (cols, totals) = (first..shape.outputs.min(first + width), &mut [0; 32][..width]);
            // SAFETY: no other task has this panel.
            let mut rest = unsafe { panels.slice(item * panel_bytes..(item + 1) * panel_bytes) };
            for start in runs.offsets() {
                let run = whole.shifted(start as isize + group as isize * strides[0]);
                for depth in pieces(shape.inputs, PACKED_DEPTH) {
                    let target = rest
                        .split_off_mut(..gemm.panel_bytes(depth.len()))
                        .expect("the panel has the run");
                    progress.advance(target.len())?;
                    // SAFETY: the block lies within the weight.
                    unsafe {
                        gemm.pack_bytes(&run.block(depth, cols.clone()), shift, target, totals)
                    };
                }
            }
            let first = group * shape.outputs + first;
            // SAFETY: no other task has this panel's columns.
            unsafe { sums.slice(first..first + cols.len()) }.copy_from_slice(&totals[..cols.len()]);
        }
        Ok(())
    })
}
