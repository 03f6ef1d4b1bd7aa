//! Convolution of 8-bit inputs with 8-bit weights. The sums are exact, and padding stands for zero.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor};
use tensorscope_kernels::gemm::Strided;

use super::filter::Weights;
use super::{ByteSteps, Convolution, Filter, Fused, channels_last};
use crate::Operand;
use crate::charges::tensor_charge;
use crate::movement::{copy, fill};
use crate::operand::check_dtype;
use crate::product::Scaling;
use crate::product::left::{ByteRows, check_bytes};
use crate::transfer::only;

/// An 8-bit input, and what becomes of its sums.
#[derive(Clone, Copy)]
pub struct ByteInput<'a> {
    /// `int8` or `uint8`.
    pub values: &'a Tensor,
    /// One element of the same dtype.
    pub zero_point: Option<&'a Tensor>,
    /// Without one, the result is `int32`.
    pub scaling: Option<Scaling<'a>>,
}

impl Convolution<'_> {
    /// No less than [`Self::run_bytes`] is charged beyond [`Self::scratch_bytes`], for its input.
    pub fn input_bytes(&self, x: Operand) -> u64 {
        if self.shape.contains(&0) {
            return 0;
        }
        let layout = self.by_pixel(x.layout());
        let rows = ByteRows::new(self.filter.gemm, Operand::described(x.dtype(), &layout));
        let pixel = Layout::row_major(&[self.filter.inputs]);
        let pixel = ByteRows::new(self.filter.gemm, Operand::described(x.dtype(), &pixel));
        let copied = if rows.is_ready() { tensor_charge(x.dtype(), layout.size()) } else { 0 };
        let padding = tensor_charge(x.dtype(), self.filter.inputs);
        [rows.charges()[1], pixel.charges()[1], padding]
            .into_iter()
            .fold(copied, u64::saturating_add)
    }

    /// Convolves bytes of the planned shape, in any layout, with the planned filter of bytes.
    pub fn run_bytes(&self, ctx: &Context, x: ByteInput, filter: &Filter) -> Result<Tensor> {
        let Weights::Bytes(weight) = &filter.weights else { panic!("the filter is of floats") };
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
        let padding = ctx.uninit(dtype, &[self.filter.inputs])?;
        fill(&ctx.for_temporaries(), &padding, Scalar::Int(zero_point.into()))?;
        let padding = ByteRows::new(gemm, (&padding).into());
        let (zero_point, padding) = (zero_point + padding.shift(), padding.prepare(ctx)?);

        let zero_points = Strided::by_column((&raw const zero_point).cast(), DType::Int32, 0);
        let steps = ByteSteps {
            padding: padding.as_bytes(),
            integers: Some(weight.steps(zero_points, x.scaling)?),
            quantizer: x.scaling.and_then(|it| it.output),
        };
        let words = self.words(ctx, x.values)?;
        // SAFETY: the words have the input's pixels, and the steps are those of the filter.
        unsafe { self.write(ctx, (&words, filter), Fused::default(), steps, &out) }?;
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
