//! Convolution of 8-bit inputs with 8-bit weights. The sums are exact, and padding stands for zero.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Layout, Tensor};
use tensorscope_kernels::gemm::Strided;

use super::filter::FilterWeights;
use super::{ByteSteps, Convolution, ConvolutionEpilogue, Filter, FilterShape, channels_last};
use crate::Operand;
use crate::charges::{count, tensor_charge};
use crate::elementwise::{BinaryOp, binary_in_place};
use crate::movement::{astype, copy, fill};
use crate::operand::check_dtype;
use crate::product::left::{ByteRows, check_bytes};
use crate::product::{ByteWeight, PackedWeight, Scaling, WeightShape};
use crate::reduce::{self, Axes};
use crate::transfer::only;

/// 8-bit weights that have yet to be given their zero points. Clones share the memory.
#[derive(Clone)]
pub struct ByteFilter {
    shape: FilterShape,
    weights: StoredFilter,
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a box would be an allocation to charge")]
enum StoredFilter {
    Packed(ByteWeight),
    /// These are packed less their zero points, so they must wait for those.
    Depthwise(Tensor),
}

impl ByteFilter {
    /// Packs the weights that `shape` was made from, as [`ByteWeight::pack`] does.
    pub fn pack(ctx: &Context, shape: FilterShape, weight: &Tensor, is_kept: bool) -> Result<Self> {
        assert!(shape.is_of_bytes);
        let weight = shape.by_output(weight)?;
        if shape.is_depthwise() {
            check_bytes((&weight).into())?;
            return Ok(Self { shape, weights: StoredFilter::Depthwise(weight) });
        }
        let packed = ByteWeight::of_groups(ctx, shape.packed(), &weight, is_kept)?;
        Ok(Self {
            shape: FilterShape { gemm: packed.shape().gemm, ..shape },
            weights: StoredFilter::Packed(packed),
        })
    }

    /// The filter, given one zero point, or one for each output channel, or none.
    pub fn with_zero_points(self, ctx: &Context, given: Option<&Tensor>) -> Result<Filter> {
        let weights = match self.weights {
            StoredFilter::Packed(weight) => {
                FilterWeights::Bytes(weight.with_zero_points(ctx, given)?)
            }
            StoredFilter::Depthwise(weight) => {
                pack_depthwise(ctx, self.shape.packed(), &weight, given)?
            }
        };
        Ok(Filter { shape: self.shape, weights, bias: None })
    }
}

fn pack_depthwise(
    ctx: &Context,
    shape: WeightShape,
    weight: &Tensor,
    zero_points: Option<&Tensor>,
) -> Result<FilterWeights> {
    let levels = astype(ctx, weight, DType::Int16)?;
    let by_channel = levels.with_layout(Layout::row_major(&[shape.outputs, shape.runs]))?;
    if let Some(given) = zero_points {
        check_dtype("zero point", given, weight.dtype())?;
        let row = given.layout().broadcast_to(&[1, shape.outputs])?;
        let column = given.with_layout(row.permuted(&[1, 0]))?;
        binary_in_place(&ctx.for_temporaries(), BinaryOp::Subtract, &by_channel, &column)?;
    }
    let sums = reduce::sum(ctx, &by_channel, Axes::of(&[1]), Some(DType::Int32))?;
    Ok(FilterWeights::Depthwise(PackedWeight::of_groups(ctx, shape, &levels)?, sums))
}

/// No less than [`pack_depthwise`] is charged.
pub(super) fn depthwise_charge(shape: &WeightShape) -> u64 {
    let (sides, channels) = ([shape.outputs, shape.runs], shape.outputs);
    let summing = footprint(reduce::most_scratch(&sides, &[channels])) as u64;
    let tensors =
        [tensor_charge(DType::Int16, count(&sides)), tensor_charge(DType::Int32, channels)];
    tensors.into_iter().fold(shape.charge().max(summing), u64::saturating_add)
}

impl Filter {
    /// This filter of bytes, for a result of another dtype.
    pub fn giving(&self, dtype: DType) -> Self {
        Self { shape: self.shape.giving(dtype), ..self.clone() }
    }
}

/// An 8-bit input, and what becomes of its sums.
#[derive(Clone, Copy)]
pub struct ByteInput<'a> {
    /// `int8` or `uint8`.
    pub values: &'a Tensor,
    /// One element of the same dtype.
    pub zero_point: Option<&'a Tensor>,
    /// Without one, the result is `int32`.
    pub scaling: Option<Scaling<'a>>,
    /// The lowest and the highest value, once the sums are scaled.
    pub clamp: Option<[f64; 2]>,
}

impl Convolution<'_> {
    /// No less than [`Self::run_bytes`] is charged beyond [`Self::scratch_bytes`], for its input.
    pub fn input_bytes(&self, x: Operand) -> u64 {
        if self.shape.contains(&0) || self.filter.is_depthwise() {
            return 0;
        }
        let layout = self.by_pixel(x.layout());
        let rows = ByteRows::new(self.filter.gemm, Operand::described(x.dtype(), &layout));
        let pixel = Layout::row_major(&[self.filter.inputs]);
        let pixel = ByteRows::new(self.filter.gemm, Operand::described(x.dtype(), &pixel));
        let copied = if rows.is_ready() { tensor_charge(x.dtype(), layout.size()) } else { 0 };
        let padding = tensor_charge(x.dtype(), self.filter.inputs);
        [rows.charges().peak, pixel.charges().peak, padding]
            .into_iter()
            .fold(copied, u64::saturating_add)
    }

    /// Convolves bytes of the planned shape, in any layout, with the planned filter of bytes.
    pub fn run_bytes(&self, ctx: &Context, x: ByteInput, filter: &Filter) -> Result<Tensor> {
        let column_sums = match &filter.weights {
            FilterWeights::Bytes(weight) => weight.column_sums(),
            FilterWeights::Depthwise(_, sums) => sums,
            FilterWeights::Floats(_) => panic!("the filter is of floats"),
        };
        assert_eq!(self.filter.dtype, Scaling::result_dtype(x.scaling));
        let (gemm, dtype) = (self.filter.gemm, x.values.dtype());
        check_bytes(x.values.into())?;
        if let Some(given) = x.zero_point {
            check_dtype("zero point", given, dtype)?;
            ensure!(given.size() == 1, "the input's zero point, {given}, must have one element");
        }
        let out = self.allocate(ctx, x.values, filter)?;
        if out.size() == 0 {
            return Ok(out);
        }
        let zero_point = x.zero_point.map(only::<i32>).transpose()?.unwrap_or(0);
        let write = |input: &Tensor, zero_point: i32, padding: Option<&[u8]>| {
            let zero_points = Strided::by_column((&raw const zero_point).cast(), DType::Int32, 0);
            let integers = Some(Scaling::steps(x.scaling, zero_points, column_sums)?);
            let steps =
                ByteSteps { padding, integers, quantizer: x.scaling.and_then(|it| it.output) };
            let fused = ConvolutionEpilogue { clamp: x.clamp, ..ConvolutionEpilogue::default() };
            // SAFETY: the input has the planned pixels, and the steps are those of the filter.
            unsafe { self.write(ctx, (input, filter), fused, steps, &out) }
        };
        if self.filter.is_depthwise() {
            write(x.values, zero_point, Some(&(zero_point as f32).to_ne_bytes()))?;
        } else {
            let padding = ctx.uninit(dtype, &[self.filter.inputs])?;
            fill(&ctx.for_temporaries(), &padding, Scalar::Int(zero_point.into()))?;
            let rows = ByteRows::new(gemm, (&padding).into());
            let (zero_point, padding) = (zero_point + rows.shift(), rows.prepare(ctx)?);
            write(&self.words(ctx, x.values)?, zero_point, padding.as_bytes())?;
        }
        Ok(out)
    }

    /// An input's layout as `[batch, spatial..., groups, inputs]`.
    fn by_pixel(&self, x: &Layout) -> Layout {
        let (inputs, step) = (self.filter.inputs, x.strides[1]);
        let channels = [(self.filter.groups, step.wrapping_mul(inputs as isize)), (inputs, step)];
        Layout::from_axes(x.axes().take(1).chain(x.axes().skip(2)).chain(channels), x.offset)
    }

    /// The input as the kernels take it, with words in place of its channels.
    fn words(&self, ctx: &Context, x: &Tensor) -> Result<Tensor> {
        let x = x.with_layout(self.by_pixel(x.layout()))?;
        let rows = ByteRows::new(self.filter.gemm, (&x).into());
        let word = self.filter.stage_dtype();
        let fills_storage =
            x.size() == x.capacity() && x.as_ptr().addr().is_multiple_of(word.size());
        let rows =
            if rows.is_ready() && !fills_storage { copy(ctx, &x)? } else { rows.prepare(ctx)? };
        let mut shape = Dims::from_slice(&self.input);
        shape[1] = self.filter.groups * self.filter.stage_channels();
        rows.retyped(word, &shape)?.with_layout(channels_last(&shape))
    }
}
