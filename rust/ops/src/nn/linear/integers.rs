//! Exact products of 8-bit integers, less their zero points. Sums wrap at 32 bits.

use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::{Context, Dims, Layout, Tensor};
use tensorscope_kernels::gemm::{self, Strided};

use super::{CheckedLayer, LinearEpilogue, linear_shape};
use crate::Operand;
use crate::charges::{count, tensor_charge};
use crate::elementwise::{BinaryOp, binary_in_place};
use crate::linalg::matmul_shape;
use crate::movement::astype;
use crate::operand::check_dtype;
use crate::product::left::{ByteRows, check_bytes};
use crate::product::{ByteWeight, Scaling, WeightShape};
use crate::transfer::only;

/// An 8-bit operand.
#[derive(Clone, Copy)]
pub struct Quantized<'a> {
    /// `int8` or `uint8`.
    pub values: Operand<'a>,
    /// Of the same dtype: one in all, or one for each row on the left or column on the right.
    pub zero_point: Option<Operand<'a>>,
}

impl Quantized<'_> {
    fn check(&self) -> Result<()> {
        check_bytes(self.values)?;
        self.zero_point.map_or(Ok(()), |it| check_dtype("zero point", it, self.values.dtype()))
    }

    /// The layout of the zero points of a left operand, with a last axis of one, unless its rows
    /// share one.
    fn row_zero_points(&self) -> Result<Option<Layout>> {
        let Some(given) = self.zero_point.map(Operand::layout).filter(|it| it.size() != 1) else {
            return Ok(None);
        };
        let mut rows = Dims::from_slice(self.values.shape());
        rows.last_mut().into_iter().for_each(|len| *len = 1);
        let axes = given.axes().chain((given.shape.len() == 1 && rows.len() > 1).then_some((1, 0)));
        Layout::from_axes(axes, given.offset).broadcast_to(&rows).map(Some)
    }
}

/// A linear layer of bytes. Its result is `int32`, unless it is given a [`Scaling`].
#[derive(Clone, Copy)]
pub struct IntegerLinear<'a> {
    /// `[..., inputs]`.
    pub x: Quantized<'a>,
    /// What follows the scaling. Its terms are `float32`.
    pub epilogue: LinearEpilogue<'a>,
}

impl IntegerLinear<'_> {
    /// What [`Self::run`] is charged beyond its result, which is of `dtype`.
    pub fn scratch(&self, ctx: &Context, weight: &WeightShape, dtype: DType) -> Result<u64> {
        let layer = self.layer(weight, dtype)?;
        let rows = self.x.row_zero_points()?.filter(|_| !layer.shape.contains(&0));
        let zero_points = rows.map_or(0, |rows| tensor_charge(DType::Int32, rows.size()));
        Ok(zero_points.saturating_add(layer.packed_scratch(ctx, weight)))
    }

    /// Computes the result.
    pub fn run(
        &self,
        ctx: &Context,
        weight: &ByteWeight,
        scaling: Option<Scaling>,
    ) -> Result<Tensor> {
        let layer = self.layer(weight.shape(), Scaling::result_dtype(scaling))?;
        let mut result = ctx.uninit(layer.dtype, &layer.shape)?;
        if result.size() > 0 {
            self.write(ctx, &layer, weight, scaling, result.fresh_bytes())?;
        }
        Ok(result)
    }

    fn layer(&self, weight: &WeightShape, dtype: DType) -> Result<CheckedLayer<'_>> {
        self.x.check()?;
        let shape = linear_shape(self.x.values.shape(), &weight.sides())?;
        CheckedLayer::new(self.x.values, [dtype, DType::Float32], shape, self.epilogue)
    }

    fn write(
        &self,
        ctx: &Context,
        layer: &CheckedLayer,
        weight: &ByteWeight,
        scaling: Option<Scaling>,
        out: &mut [u8],
    ) -> Result<()> {
        let shift = ByteRows::new(weight.shape().gemm, self.x.values).shift();
        let (each, shared);
        let given = self.x.zero_point.map(Operand::tensor).transpose()?;
        let zero_points = match given.zip(self.x.row_zero_points()?) {
            Some((given, rows)) => {
                each = astype(ctx, &given.with_layout(rows)?, DType::Int32)?;
                binary_in_place(
                    &ctx.for_temporaries(),
                    BinaryOp::Add,
                    &each,
                    Scalar::Int(shift.into()),
                )?;
                Strided::by_column(each.as_ptr(), DType::Int32, 1).transposed()
            }
            None => {
                shared = given.map(only::<i32>).transpose()?.unwrap_or(0) + shift;
                Strided::by_column((&raw const shared).cast(), DType::Int32, 0)
            }
        };
        let steps = gemm::Epilogue {
            integers: Some(Scaling::steps(scaling, zero_points, weight.column_sums())?),
            quantizer: scaling.and_then(|it| it.output),
            ..layer.steps()?
        };
        // SAFETY: the layer is this weight's, and the zero points outlive the product.
        unsafe { layer.write_packed(ctx, weight.shape(), weight.panels(0), &steps, out) }
    }
}

/// `matmul` of two 8-bit operands, of which the right is packed anew, a matrix at a time.
#[derive(Clone, Copy)]
pub struct IntegerMatmul<'a> {
    /// The left operand.
    pub left: Quantized<'a>,
    /// The right operand.
    pub right: Quantized<'a>,
}

impl IntegerMatmul<'_> {
    /// The shape of the result.
    pub fn shape(&self) -> Result<Dims> {
        self.left.check()?;
        self.right.check()?;
        matmul_shape(self.left.values.shape(), self.right.values.shape())
    }

    /// No less than [`Self::run`] is charged beyond its result, which is of `dtype`.
    pub fn scratch(&self, ctx: &Context, dtype: DType) -> Result<u64> {
        let shape = self.shape()?;
        if shape.contains(&0) {
            return Ok(0);
        }
        let (batch, left) = (&shape[..self.batch_rank()], self.left);
        let weight = item(&self.right_by_output(), batch, 0)?;
        let weight = ByteWeight::shape_of(ctx.isa(), [weight.shape[0], weight.shape[1]]);
        let values = item(left.values.layout(), batch, 0)?;
        let rows = left.row_zero_points()?.map(|rows| item(&rows, batch, 0)).transpose()?;
        let zero_point = rows.as_ref().map(|rows| Operand::described(left.values.dtype(), rows));
        let x = Quantized { values: Operand::described(left.values.dtype(), &values), zero_point };
        let product = IntegerLinear { x, epilogue: LinearEpilogue::default() }
            .scratch(ctx, &weight, dtype)?;
        let packing = ByteWeight::charges(&weight);
        Ok(packing.peak.max(packing.kept.saturating_add(product)))
    }

    /// Computes the result, which is `int32` unless it is scaled.
    pub fn run(&self, ctx: &Context, scaling: Option<Scaling>) -> Result<Tensor> {
        let (dtype, shape) = (Scaling::result_dtype(scaling), self.shape()?);
        let mut result = ctx.uninit(dtype, &shape)?;
        if result.size() == 0 {
            return Ok(result);
        }
        let (batch, weights) = (&shape[..self.batch_rank()], self.right_by_output());
        let (left, right) = (self.left.values.tensor()?, self.right.values.tensor()?);
        let left_zero = self.left.zero_point.map(Operand::tensor).transpose()?;
        let right_zero = self.right.zero_point.map(Operand::tensor).transpose()?;
        let rows = self.left.row_zero_points()?;
        let (mut columns, rank) = (weights.shape.clone(), weights.shape.len());
        (columns[rank - 2], columns[rank - 1]) = (1, columns[rank - 2]);
        let right_zero = right_zero.map(|it| it.broadcast_to(&columns)).transpose()?;
        let right_scale = scaling.filter(|it| it.weight.size() != 1);
        let right_scale = right_scale.map(|it| it.weight.broadcast_to(&columns)).transpose()?;

        let matrix_bytes = dtype.size() * result.size() / count(batch);
        for (index, out) in result.fresh_bytes().chunks_mut(matrix_bytes).enumerate() {
            let view =
                |tensor: &Tensor, layout: &Layout| tensor.with_layout(item(layout, batch, index)?);
            let right_zero = right_zero.as_ref().map(|it| view(it, it.layout())).transpose()?;
            let weight = ByteWeight::pack(ctx, &view(right, &weights)?, false)?
                .with_zero_points(ctx, right_zero.as_ref())?;
            let right_scale = right_scale.as_ref().map(|it| view(it, it.layout())).transpose()?;
            let scaling = scaling
                .map(|it| Scaling { weight: right_scale.as_ref().unwrap_or(it.weight), ..it });
            let each_row =
                left_zero.zip(rows.as_ref()).map(|(it, rows)| view(it, rows)).transpose()?;
            let zero_point = each_row.as_ref().or(left_zero).map(Operand::from);
            let values = view(left, left.layout())?;
            let linear = IntegerLinear {
                x: Quantized { values: (&values).into(), zero_point },
                epilogue: LinearEpilogue::default(),
            };
            linear.write(ctx, &linear.layer(weight.shape(), dtype)?, &weight, scaling, out)?;
        }
        Ok(result)
    }

    /// The leading axes of the result along which the right operand may change.
    fn batch_rank(&self) -> usize {
        let [left, right] = [self.left, self.right].map(|it| it.values.shape().len());
        if right > 2 { left.max(right) - 2 } else { 0 }
    }

    /// The layout of the right operand as `[..., outputs, inputs]`.
    fn right_by_output(&self) -> Layout {
        let given = self.right.values.layout();
        let axes = given.axes().chain((given.shape.len() == 1).then_some((1, 0)));
        let mut layout = Layout::from_axes(axes, given.offset);
        let rank = layout.shape.len();
        layout.shape.swap(rank - 2, rank - 1);
        layout.strides.swap(rank - 2, rank - 1);
        layout
    }
}

/// Matrix number `index` of an operand that broadcasts to `batch`, or all of it if that has no
/// axes.
fn item(operand: &Layout, batch: &[usize], index: usize) -> Result<Layout> {
    let split = if batch.is_empty() { 0 } else { operand.shape.len().saturating_sub(2) };
    let starts =
        Layout::from_axes(operand.axes().take(split), operand.offset).broadcast_to(batch)?;
    let start = starts.offsets_from(index).next().expect("the item exists");
    Ok(Layout::from_axes(operand.axes().skip(split), start))
}
