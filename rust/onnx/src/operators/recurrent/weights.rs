//! The packed weights of a recurrent layer, and the products with them.

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, SharedSlice, Tensor};
use tensorscope_kernels::gemm::{self, Gemm, Left, Panels, Strided};
use tensorscope_ops::Operand;
use tensorscope_ops::PackingCharge;
use tensorscope_ops::nn::{self, LinearEpilogue, Weight};
use tensorscope_ops::product::{ByteWeight, PackedWeight, WeightShape};
use tensorscope_ops::views::{pick, transpose};

use super::function::CellFloat;
use crate::framework::{Constants, Inputs, NodeCall};
use crate::operators::dense::DynamicLinear;

/// `W` or `R`. Floats are `[directions, gates * width, inputs]`, and bytes have the last two axes
/// the other way round.
pub struct GateWeights {
    index: usize,
    /// If it is bytes, the index of its scales. Its zero points follow them.
    scales: Option<usize>,
    /// How many gates each of a direction's matrices has.
    groups: &'static [usize],
    packed: Option<(StoredInput, Matrices)>,
}

/// What a node's input was.
#[derive(Clone, Copy)]
struct StoredInput {
    dtype: DType,
    shape: [usize; 3],
}

/// By direction, and then by group of gates.
pub type Matrices = SmallVec<[PackedMatrix; 4]>;

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a box would be an allocation to charge")]
pub enum PackedMatrix {
    Floats { packed: PackedWeight, panels: Tensor },
    Bytes(ByteWeight),
}

/// `x * matrix + bias`.
pub struct Projection<'a> {
    matrix: &'a PackedMatrix,
    scales: Option<Tensor>,
    bias: Option<Tensor>,
}

impl StoredInput {
    fn new(operand: Operand) -> Result<Self> {
        let shape = operand.shape().try_into();
        ensure!(shape.is_ok(), "its weight, {operand}, must have 3 axes");
        Ok(Self { dtype: operand.dtype(), shape: shape.unwrap_or_default() })
    }
}

impl GateWeights {
    pub fn new(index: usize, scales: Option<usize>, groups: &'static [usize]) -> Self {
        Self { index, scales, groups, packed: None }
    }

    pub fn are_bytes(&self) -> bool {
        self.scales.is_some()
    }

    /// `[directions, gates * width, inputs]`.
    pub fn shape(&self, inputs: &dyn Inputs) -> Result<[usize; 3]> {
        let [directions, rows, cols] = self.stored(inputs)?.shape;
        Ok(if self.are_bytes() { [directions, cols, rows] } else { [directions, rows, cols] })
    }

    /// Checks that it has this [shape](Self::shape), and suits sums of `dtype`.
    pub fn check(&self, inputs: &dyn Inputs, dtype: DType, shape: [usize; 3]) -> Result<()> {
        let (index, stored) = (self.index, self.stored(inputs)?);
        let fits = self.shape(inputs)? == shape;
        let [directions, outputs, depth] = shape;
        ensure!(
            fits,
            "input {index} must be for {directions} directions, {outputs} outputs and {depth} \
             inputs, but has shape {:?}",
            stored.shape
        );
        let sums = if self.are_bytes() { DType::Float32 } else { stored.dtype.widened() };
        ensure!(sums == dtype, "input {index}, of {}, does not suit {dtype}", stored.dtype);
        let given = self.scales.map(|index| inputs.shape(index)).transpose()?;
        given.map_or(Ok(()), |it| check_parameters(it, directions, outputs))
    }

    fn stored(&self, inputs: &dyn Inputs) -> Result<StoredInput> {
        match &self.packed {
            Some((stored, _)) => Ok(*stored),
            None => StoredInput::new(inputs.operand(self.index)?),
        }
    }

    /// Packs a constant. An empty one is left, since a file could claim any shape for it.
    pub fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        let zero_points = self.scales.map(|scales| scales + 1);
        let Some(weight) = constants.get(self.index) else { return Ok(()) };
        let stored = StoredInput::new(weight.into())?;
        if weight.size() == 0 || !constants.are_known(zero_points.as_slice()) {
            return Ok(());
        }
        let key = (self.groups, self.are_bytes());
        let packed = constants.pack(ctx, self.index, key, |it| self.pack(ctx, it, true))?;
        let zero_points = zero_points.and_then(|index| constants.take(index));
        let matrices = with_zero_points(ctx, packed.expect("it is a constant"), zero_points)?;
        self.packed = Some((stored, matrices));
        Ok(())
    }

    /// The matrices, which are packed for this run if they were not at load.
    pub fn matrices(&self, ctx: &Context, call: &NodeCall) -> Result<Matrices> {
        if let Some((_, matrices)) = &self.packed {
            return Ok(matrices.clone());
        }
        let zero_points = self.scales.map(|scales| call.input(scales + 1).cloned()).transpose()?;
        with_zero_points(ctx, self.pack(ctx, call.input(self.index)?, false)?, zero_points)
    }

    fn pack(&self, ctx: &Context, weight: &Tensor, is_kept: bool) -> Result<Matrices> {
        let (directions, mut matrices) = (weight.shape()[0], Matrices::new());
        ensure!(matches!(directions, 1 | 2), "its weight, {weight}, must have 1 or 2 directions");
        for direction in 0..directions {
            let whole = pick(weight, 0, direction)?;
            if self.are_bytes() {
                matrices.push(PackedMatrix::Bytes(ByteWeight::pack(
                    ctx,
                    &transpose(&whole)?,
                    is_kept,
                )?));
                continue;
            }
            for (first, len) in self.spans(whole.shape()[0]) {
                let packed = PackedWeight::of_floats(ctx, &whole.narrow(0, first, len)?)?;
                matrices
                    .push(PackedMatrix::Floats { panels: packed.clone().into_tensor(), packed });
            }
        }
        Ok(matrices)
    }

    /// The first output of each of a direction's matrices, and the number of its outputs.
    fn spans(&self, outputs: usize) -> impl Iterator<Item = (usize, usize)> {
        let (width, mut end) = (outputs / self.groups.iter().sum::<usize>(), 0);
        self.groups.iter().map(move |gates| {
            end += gates * width;
            (end - gates * width, gates * width)
        })
    }

    /// Each matrix with its scales, and its part of `biases`, which are `[directions, outputs]`.
    pub fn affines<'a>(
        &self,
        call: &NodeCall,
        matrices: &'a Matrices,
        biases: Option<&Tensor>,
    ) -> Result<SmallVec<[Projection<'a>; 4]>> {
        let [directions, outputs, _] = self.shape(call)?;
        let scales = self.scales.map(|index| call.input(index)).transpose()?;
        let spans = (0..directions).flat_map(|it| self.spans(outputs).map(move |span| (it, span)));
        let affine = |(matrix, (direction, (first, len)))| {
            let bias =
                biases.map(|it| pick(it, 0, direction)?.narrow(0, first, len)).transpose()?;
            Ok(Projection {
                matrix,
                scales: scales.map(|it| pick(it, 0, direction)).transpose()?,
                bias,
            })
        };
        matrices.iter().zip(spans).map(affine).collect()
    }

    /// What [`Self::matrices`] is charged.
    pub fn charges(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<PackingCharge> {
        let ([directions, outputs, _], mut kept, mut passing) = (self.shape(inputs)?, 0u64, 0);
        for (_, len) in self.spans(outputs).filter(|_| self.packed.is_none()) {
            let shape = self.matrix_shape(ctx, inputs, len)?;
            let one = match self.are_bytes() {
                true => ByteWeight::charges(&shape),
                false => PackingCharge { peak: shape.charge(), kept: shape.charge() },
            };
            (kept, passing) = (kept.saturating_add(one.kept), one.peak - one.kept);
        }
        let kept = kept.saturating_mul(directions as u64);
        Ok(PackingCharge { peak: kept.saturating_add(passing), kept })
    }

    /// What [`Projection::apply`] is charged beyond its result, where a direction has one matrix.
    pub fn scratch(&self, ctx: &Context, inputs: &dyn Inputs, x: Operand) -> Result<u64> {
        let outputs = self.shape(inputs)?[1];
        let epilogue = LinearEpilogue::default();
        let scratch = |weight: &WeightShape| match self.are_bytes() {
            true => DynamicLinear { x, epilogue }.scratch(ctx, weight),
            false => nn::Linear { x, weight: Weight::Described(weight), epilogue }.scratch(ctx),
        };
        match &self.packed {
            Some((_, matrices)) => {
                matrices.iter().try_fold(0, |most, it| Ok(scratch(it.shape())?.max(most)))
            }
            None => scratch(&self.matrix_shape(ctx, inputs, outputs)?),
        }
    }

    fn matrix_shape(
        &self,
        ctx: &Context,
        inputs: &dyn Inputs,
        outputs: usize,
    ) -> Result<WeightShape> {
        let sides = [outputs, self.shape(inputs)?[2]];
        match self.are_bytes() {
            true => Ok(ByteWeight::shape_of(ctx.isa(), sides)),
            false => WeightShape::of_floats(ctx.isa(), self.stored(inputs)?.dtype, sides),
        }
    }
}

fn check_parameters(shape: &[usize], directions: usize, outputs: usize) -> Result<()> {
    ensure!(
        shape == [directions] || shape == [directions, outputs],
        "scales and zero points must be [{directions}] or [{directions}, {outputs}], not {shape:?}"
    );
    Ok(())
}

fn with_zero_points(
    ctx: &Context,
    mut matrices: Matrices,
    given: Option<Tensor>,
) -> Result<Matrices> {
    let directions = matrices.len();
    for (direction, matrix) in matrices.iter_mut().enumerate() {
        if let (PackedMatrix::Bytes(weight), Some(given)) = (matrix, &given) {
            check_parameters(given.shape(), directions, weight.shape().sides()[0])?;
            *weight = weight.with_zero_points(ctx, Some(&pick(given, 0, direction)?))?;
        }
    }
    Ok(matrices)
}

impl PackedMatrix {
    fn shape(&self) -> &WeightShape {
        match self {
            Self::Floats { packed, .. } => packed.shape(),
            Self::Bytes(weight) => weight.shape(),
        }
    }
}

impl Projection<'_> {
    /// The most rows for [`Self::write`]. The kernels widen half floats for so many in registers.
    pub const MOST_ROWS: usize = 4 * Gemm::TILE_ROWS;

    /// The product with any number of rows, on any number of threads.
    pub fn apply(&self, ctx: &Context, x: &Tensor) -> Result<Tensor> {
        let epilogue = LinearEpilogue {
            bias: self.bias.as_ref().map(Into::into),
            ..LinearEpilogue::default()
        };
        match self.matrix {
            PackedMatrix::Floats { packed, .. } => {
                nn::Linear { x: x.into(), weight: Weight::Packed(packed), epilogue }.run(ctx)
            }
            PackedMatrix::Bytes(weight) => {
                let scales = self.scales.as_ref().expect("bytes have scales");
                DynamicLinear { x: x.into(), epilogue }.run(ctx, weight, scales)
            }
        }
    }

    /// The product for one step, on up to so many threads. With floats it allocates nothing.
    pub fn write<T: CellFloat>(
        &self,
        ctx: &Context,
        threads: usize,
        x: &[T],
        sums: &mut [T],
    ) -> Result<()> {
        /// The multiplications that repay a thread, whose weights come from a far cache.
        const THREAD_WORK: usize = 1 << 17;
        let [outputs, depth] = self.matrix.shape().sides();
        let rows = x.len() / depth;
        let PackedMatrix::Floats { panels, .. } = self.matrix else {
            sums.copy_from_slice(self.apply(ctx, &ctx.tensor(x, &[rows, depth])?)?.data());
            return Ok(());
        };
        let gemm = Gemm::of_floats(ctx.isa(), panels.dtype());
        assert!(gemm.accumulator() == T::DTYPE && sums.len() == rows * outputs);
        let right = Panels::at(panels.as_ptr(), gemm.panel_bytes(depth), outputs);
        let (sums, bands) =
            (SharedSlice::new(sums), threads.min(outputs * depth * rows / THREAD_WORK).max(1));
        let width = outputs.div_ceil(bands).next_multiple_of(2 * gemm.tile_width());
        ctx.run(outputs.div_ceil(width), |band| {
            let left =
                Left::even(x.as_ptr().cast(), rows, (depth * size_of::<T>()) as isize, depth);
            let bias = self.bias.as_ref();
            let bias = bias.map(|it| Strided::by_column(it.as_ptr(), it.dtype(), it.strides()[0]));
            let out = gemm::Matrix::row_major(sums.as_mut_ptr().cast(), T::DTYPE, rows, outputs);
            let epilogue =
                gemm::Epilogue { bias, ..gemm::Epilogue::plain(out) }.starting_at(0, band * width);
            let right =
                right.columns(band * width..outputs.min((band + 1) * width), gemm.panel_width());
            // SAFETY: the panels were packed for these kernels and sides, the bias was cut to these
            // outputs, both slices hold their rows in the accumulator's dtype, and no other task
            // has these columns.
            unsafe { gemm.multiply(&left, &right, &epilogue, &ctx.progress()) }
        })
    }
}
