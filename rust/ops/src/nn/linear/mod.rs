//! The linear layer, `activation(x weightᵀ + bias) + residual`, as a product of the engine.

mod integers;

use std::ptr;

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, bail, ensure, error};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_kernels::gemm::{self, Encoding, Panels, Strided};

pub use self::integers::{IntegerLinear, IntegerMatmul, Quantized};
use super::{Activation, check_dtype, check_float};
use crate::Operand;
use crate::product::left::ByteRows;
use crate::product::{Origin, PackedWeight, Product, ProductAxis, Right, WeightShape};

/// Steps that follow the product, in this order. Both terms broadcast to the result.
#[derive(Clone, Copy, Default)]
pub struct LinearEpilogue<'a> {
    /// What is added first.
    pub bias: Option<Operand<'a>>,
    /// What is applied to that sum.
    pub activation: Option<Activation>,
    /// What is added last.
    pub residual: Option<Operand<'a>>,
}

/// A weight of `[outputs, inputs]`.
#[derive(Clone, Copy)]
pub enum Weight<'a> {
    /// Floats of the input's dtype, which each product packs again.
    Plain(Operand<'a>),
    /// Floats or blocks. The input is of their dtype, or `float32` if that is no narrower.
    Packed(&'a PackedWeight),
    /// One that is yet to be packed, for a forecast.
    Described(&'a WeightShape),
}

impl<'a> Weight<'a> {
    /// The floats if they are plain, and otherwise the shape of the packed ones.
    fn kind(self) -> WeightKind<'a> {
        match self {
            Self::Plain(weight) => WeightKind::Plain(weight),
            Self::Packed(weight) => WeightKind::Packed(weight.shape()),
            Self::Described(shape) => WeightKind::Packed(shape),
        }
    }
}

enum WeightKind<'a> {
    Plain(Operand<'a>),
    Packed(&'a WeightShape),
}

/// A linear layer of floats, whose result has the input's dtype.
#[derive(Clone, Copy)]
pub struct Linear<'a> {
    /// `[..., inputs]`.
    pub x: Operand<'a>,
    /// What it is multiplied by.
    pub weight: Weight<'a>,
    /// What follows.
    pub epilogue: LinearEpilogue<'a>,
}

/// The shape of the result, for a weight of `[outputs, inputs]`.
pub fn linear_shape(x: &[usize], weight: &[usize]) -> Result<Dims> {
    ensure!(weight.len() == 2, "the weight, {weight:?}, must be [outputs, inputs]");
    ensure!(
        x.last() == weight.last(),
        "the input, {x:?}, must end in the {} inputs of the weight, {weight:?}",
        weight[1]
    );
    Ok(x[..x.len() - 1].iter().chain(&weight[..1]).copied().collect())
}

impl Linear<'_> {
    /// The shape of the result.
    pub fn shape(&self) -> Result<Dims> {
        match self.weight.kind() {
            WeightKind::Plain(weight) => linear_shape(self.x.shape(), weight.shape()),
            WeightKind::Packed(weight) => linear_shape(self.x.shape(), &weight.sides()),
        }
    }

    /// What [`Self::run`] is charged beyond its result.
    pub fn scratch(&self, ctx: &Context) -> Result<u64> {
        let layer = self.layer()?;
        Ok(match self.weight.kind() {
            WeightKind::Plain(weight) => layer.plain_scratch(ctx, weight),
            WeightKind::Packed(weight) => layer.packed_scratch(ctx, weight),
        })
    }

    /// Computes the result.
    pub fn run(&self, ctx: &Context) -> Result<Tensor> {
        let layer = self.layer()?;
        let mut result = ctx.uninit(layer.dtype, &layer.shape)?;
        if result.size() == 0 {
            return Ok(result);
        }
        let (steps, out) = (layer.steps()?, result.fresh_bytes());
        // SAFETY: the layer has checked the shapes of these live operands together.
        unsafe {
            match self.weight {
                Weight::Plain(weight) => {
                    let (x, weight) = (self.x.tensor()?.into(), weight.tensor()?.into());
                    layer.plain(x, weight, &steps).write(ctx, out)
                }
                Weight::Packed(weight) => {
                    layer.write_packed(ctx, weight.shape(), weight.panels(0), &steps, out)
                }
                Weight::Described(_) => bail!(State, "the weight is only described"),
            }
        }?;
        Ok(result)
    }

    fn layer(&self) -> Result<CheckedLayer<'_>> {
        let (x, shape) = (self.x, self.shape()?);
        check_float("input", x)?;
        match self.weight.kind() {
            WeightKind::Plain(weight) => check_dtype("weight", weight, x.dtype())?,
            WeightKind::Packed(weight) => {
                let gemm = weight.gemm;
                let (own, wide) = (weight.stored_dtype(), gemm.accumulator());
                let takes_any_half =
                    !matches!(gemm.encoding(), Encoding::Plain | Encoding::Half(_));
                ensure!(
                    [own, wide].contains(&x.dtype()) || (takes_any_half && x.dtype().size() == 2),
                    "the input, {x}, does not suit this weight; convert it to {wide} with astype"
                );
            }
        }
        CheckedLayer::new(x, [x.dtype(); 2], shape, self.epilogue)
    }
}

/// What every kind of linear layer has, checked.
struct CheckedLayer<'a> {
    x: Operand<'a>,
    /// The result's.
    dtype: DType,
    shape: Dims,
    epilogue: LinearEpilogue<'a>,
    /// The bias and the residual, broadcast to the result.
    terms: [Option<Layout>; 2],
}

impl<'a> CheckedLayer<'a> {
    fn new(
        x: Operand<'a>,
        [dtype, term_dtype]: [DType; 2],
        shape: Dims,
        epilogue: LinearEpilogue<'a>,
    ) -> Result<Self> {
        shape::byte_size(dtype, &shape)?;
        let spread = |name, term: Operand| {
            check_dtype(name, term, term_dtype)?;
            let spread = term.layout().broadcast_to(&shape);
            spread.map_err(|_| {
                error!("the {name}, {term}, does not broadcast to the result, {shape:?}")
            })
        };
        let bias = epilogue.bias.map(|term| spread("bias", term)).transpose()?;
        let residual = epilogue.residual.map(|term| spread("residual", term)).transpose()?;
        Ok(Self { x, dtype, shape, epilogue, terms: [bias, residual] })
    }

    /// The epilogue as the kernels take it, but for the strides and the result.
    fn steps(&self) -> Result<gemm::Epilogue> {
        let term =
            |term: Operand| term.tensor().map(|it| Strided::by_column(it.as_ptr(), it.dtype(), 0));
        Ok(gemm::Epilogue {
            bias: self.epilogue.bias.map(term).transpose()?,
            activation: self.epilogue.activation,
            residual: self.epilogue.residual.map(term).transpose()?,
            adds_residual_last: true,
            ..self.no_steps()
        })
    }

    fn no_steps(&self) -> gemm::Epilogue {
        gemm::Epilogue::plain(Strided::by_column(ptr::null(), self.dtype, 1))
    }

    /// The product of rows that are laid out as `x` is, and a weight with these strides.
    fn product<'s>(
        &self,
        (left, x): (Origin, &Layout),
        (right, [by_output, by_input]): (Right, [isize; 2]),
        steps: &'s gemm::Epilogue,
    ) -> Product<'s> {
        let last = self.shape.len() - 1;
        let axis = |axis: usize, left, right| {
            let terms =
                self.terms.each_ref().map(|term| term.as_ref().map_or(0, |it| it.strides[axis]));
            ProductAxis { len: self.shape[axis], left, right, terms }
        };
        let batch: SmallVec<_> = (0..last).map(|index| axis(index, x.strides[index], 0)).collect();
        let depth = ProductAxis {
            len: self.x.shape()[last],
            left: x.strides[last],
            right: by_input,
            ..ProductAxis::UNIT
        };
        let LinearEpilogue { bias, activation, residual } = self.epilogue;
        let is_plain = bias.or(residual).is_none()
            && activation.is_none()
            && matches!(right, Right::Strided(_));
        let steps = (!is_plain || depth.len == 0).then_some(steps);
        Product {
            left,
            right,
            dtype: self.dtype,
            batch,
            rows: ProductAxis::UNIT,
            depth,
            cols: axis(last, 0, by_output),
            steps,
        }
    }

    fn plain<'s>(&self, x: Operand, weight: Operand, steps: &'s gemm::Epilogue) -> Product<'s> {
        let strides = [0, 1].map(|axis| weight.layout().strides[axis]);
        self.product((x.origin(), x.layout()), (Right::Strided(weight.origin()), strides), steps)
    }

    fn plain_scratch(&self, ctx: &Context, weight: Operand) -> u64 {
        if self.shape.contains(&0) {
            0
        } else {
            self.plain(self.x, weight, &self.no_steps()).scratch_bytes(ctx)
        }
    }

    /// `left` is `x`, or its [prepared rows](ByteRows) if the weight's kernels take bytes.
    fn packed<'s>(
        &self,
        left: Origin,
        weight: &WeightShape,
        panels: Panels,
        steps: &'s gemm::Epilogue,
    ) -> Product<'s> {
        let right = (Right::Packed(weight.gemm, panels), [0; 2]);
        if !weight.gemm.takes_bytes() {
            return self.product((left, self.x.layout()), right, steps);
        }
        let (last, stride) = (self.shape.len() - 1, ByteRows::new(weight.gemm, self.x).stride());
        let rows = Layout::row_major(&self.shape[..last]);
        let axes = rows.axes().map(|(len, rows)| (len, rows.wrapping_mul(stride as isize)));
        self.product(
            (Origin(left.0, DType::UInt8), &Layout::from_axes(axes.chain([(stride, 1)]), 0)),
            right,
            steps,
        )
    }

    fn packed_scratch(&self, ctx: &Context, weight: &WeightShape) -> u64 {
        if self.shape.contains(&0) {
            return 0;
        }
        let rows = match weight.gemm.takes_bytes() {
            true => ByteRows::new(weight.gemm, self.x).charges(),
            false => Default::default(),
        };
        let (panels, steps) = (Panels::at(ptr::null(), 0, weight.outputs), self.no_steps());
        let product = self.packed(self.x.origin(), weight, panels, &steps);
        rows.peak.max(rows.kept.saturating_add(product.scratch_bytes(ctx)))
    }

    /// Fills a result that is not empty.
    ///
    /// # Safety
    /// The panels and the steps must be live, and those of this layer's weight and epilogue.
    unsafe fn write_packed(
        &self,
        ctx: &Context,
        weight: &WeightShape,
        panels: Panels,
        steps: &gemm::Epilogue,
        out: &mut [u8],
    ) -> Result<()> {
        let left = match weight.gemm.takes_bytes() {
            true => &ByteRows::new(weight.gemm, self.x).prepare(ctx)?,
            false => self.x.tensor()?,
        };
        // SAFETY: the caller's promise, and the left operand is laid out as `packed` supposes.
        unsafe { self.packed(left.into(), weight, panels, steps).write(ctx, out) }
    }
}
