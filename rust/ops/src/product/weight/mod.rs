//! Right operands that are packed once for many products. Each stays at its stored width.

mod blocks;
mod bytes;

use tensorscope_base::{DType, Isa, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor};
use tensorscope_kernels::gemm::{BlockFormat, Encoding, Gemm, Panels};

pub use self::blocks::StoredBlocks;
pub use self::bytes::{ByteWeight, Scaling};
use crate::charges::{count, tensor_charge};
use crate::movement::assign;

/// What one task sets to zero.
const CLEARED_BYTES: usize = 1 << 20;

/// All that planning needs to know of a packed weight.
#[derive(Clone, Copy, Debug)]
pub struct WeightShape {
    pub(crate) gemm: Gemm,
    /// Matrices that each start a panel: a convolution's groups.
    pub(crate) groups: usize,
    /// The columns of each.
    pub(crate) outputs: usize,
    /// The runs that make up the depth: a convolution's taps. Each is padded to whole units.
    pub(crate) runs: usize,
    /// The depth of each run.
    pub(crate) inputs: usize,
}

impl WeightShape {
    /// Of a matrix of `[outputs, inputs]` that keeps its float dtype.
    pub fn of_floats(isa: Isa, dtype: DType, sides: [usize; 2]) -> Result<Self> {
        ensure!(dtype.is_float(), "the weight must be floats, not {dtype}; convert with astype");
        Ok(Self::of_matrix(Gemm::of_floats(isa, dtype), sides))
    }

    /// Of a matrix in blocks. If `quantizes_inputs`, so are the rows that it multiplies.
    pub fn of_blocks(
        isa: Isa,
        format: BlockFormat,
        quantizes_inputs: bool,
        sides: [usize; 2],
    ) -> Self {
        Self::of_matrix(Gemm::of_blocks(isa, format, quantizes_inputs), sides)
    }

    pub(crate) fn of_matrix(gemm: Gemm, [outputs, inputs]: [usize; 2]) -> Self {
        Self { gemm, groups: 1, outputs, runs: 1, inputs }
    }

    /// `[outputs, inputs]`.
    pub fn sides(&self) -> [usize; 2] {
        [self.outputs, self.inputs]
    }

    /// Whether padding the outputs to whole panels adds a quarter at most.
    pub fn is_compact(&self) -> bool {
        self.outputs.next_multiple_of(self.gemm.panel_width()) - self.outputs <= self.outputs / 4
    }

    /// What the panels are charged.
    pub fn charge(&self) -> u64 {
        tensor_charge(DType::UInt8, self.bytes())
    }

    /// The dtype of the elements of the panels' tensor.
    pub(crate) fn stored_dtype(&self) -> DType {
        match self.gemm.encoding() {
            Encoding::Plain => self.gemm.accumulator(),
            Encoding::Half(dtype) => dtype,
            _ => DType::UInt8,
        }
    }

    /// The bytes of one run in a panel.
    pub(crate) fn run_bytes(&self) -> usize {
        self.gemm.panel_bytes(self.inputs)
    }

    pub(crate) fn panel_bytes(&self) -> usize {
        self.run_bytes().saturating_mul(self.runs)
    }

    /// The panels of each group.
    pub(crate) fn panels(&self) -> usize {
        self.outputs.div_ceil(self.gemm.panel_width())
    }

    fn bytes(&self) -> usize {
        count(&[self.groups, self.panels(), self.panel_bytes()])
    }

    fn allocate(&self, ctx: &Context) -> Result<Tensor> {
        let dtype = self.stored_dtype();
        let panels =
            ctx.uninit(dtype, &[self.groups, self.panels(), self.panel_bytes() / dtype.size()]);
        panels.map_err(|error| error.allocating("a packed weight"))
    }
}

/// A weight in the order that the kernels read it. Clones share the memory.
#[derive(Clone, Debug)]
pub struct PackedWeight {
    shape: WeightShape,
    panels: Tensor,
}

impl PackedWeight {
    /// Packs floats of `[outputs, inputs]`, which are not needed afterwards.
    pub fn of_floats(ctx: &Context, weight: &Tensor) -> Result<Self> {
        let shape = WeightShape::of_floats(ctx.isa(), weight.dtype(), sides(weight)?)?;
        Self::of_groups(ctx, shape, &as_one_group(weight)?)
    }

    /// Packs floats of `[groups, outputs, runs..., inputs]`, converting them if need be.
    pub(crate) fn of_groups(ctx: &Context, shape: WeightShape, weight: &Tensor) -> Result<Self> {
        let mut panels = shape.allocate(ctx)?;
        let width = shape.gemm.panel_width();
        if !shape.outputs.is_multiple_of(width) {
            ctx.for_each_chunk(panels.fresh_bytes(), CLEARED_BYTES, |_, chunk| chunk.fill(0))?;
        }
        if weight.size() > 0 {
            interleave(ctx, weight, &panels, width)?;
        }
        Ok(Self { shape, panels })
    }

    /// A weight whose [memory](Self::into_tensor) was kept elsewhere. Any bytes are safe to read.
    pub fn over(shape: WeightShape, panels: &Tensor) -> Result<Self> {
        let suits = panels.as_bytes().is_some_and(|bytes| bytes.len() == shape.bytes())
            && panels.as_ptr().addr().is_multiple_of(shape.gemm.accumulator().size());
        ensure!(suits, "{panels} is not the memory of a weight of {:?}", shape.sides());
        Ok(Self { shape, panels: panels.clone() })
    }

    /// Its memory, whose order only this process knows.
    pub fn into_tensor(self) -> Tensor {
        self.panels
    }

    /// What was packed.
    pub fn shape(&self) -> &WeightShape {
        &self.shape
    }

    /// The panels of a group, which need not exist.
    pub(crate) fn panels(&self, group: usize) -> Panels {
        let (shape, stride) = (&self.shape, self.shape.panel_bytes());
        Panels::at(
            self.panels.as_ptr().wrapping_add(group * shape.panels() * stride),
            stride,
            shape.outputs,
        )
    }
}

fn sides(weight: &Tensor) -> Result<[usize; 2]> {
    ensure!(weight.rank() == 2, "the weight, {weight}, must be [outputs, inputs]");
    Ok([weight.shape()[0], weight.shape()[1]])
}

fn as_one_group(weight: &Tensor) -> Result<Tensor> {
    weight.with_layout(Layout::from_axes(
        [(1, 0)].into_iter().chain(weight.layout().axes()),
        weight.offset(),
    ))
}

/// Copies `[group, output, depth...]` to `[group, panel, depth..., output within the panel]`.
fn interleave(ctx: &Context, source: &Tensor, panels: &Tensor, width: usize) -> Result<()> {
    let (outputs, whole) = (source.shape()[1], source.shape()[1] / width);
    let lengths: Dims =
        panels.shape()[..2].iter().chain(&source.shape()[2..]).copied().chain([width]).collect();
    for (first, count, columns) in [(0, whole, width), (whole, 1, outputs % width)] {
        if count * columns > 0 {
            let to = Layout::row_major(&lengths).stepped(1, first, count, 1).stepped(
                source.rank(),
                0,
                columns,
                1,
            );
            let from = source.layout().clone().stepped(1, first * width, count, width as isize);
            let from =
                Layout::from_axes(from.axes().chain([(columns, source.strides()[1])]), from.offset);
            assign(&ctx.for_temporaries(), &panels.with_layout(to)?, &source.with_layout(from)?)?;
        }
    }
    Ok(())
}
