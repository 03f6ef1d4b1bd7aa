//! A convolution's weights and bias, packed for the kernels.

use tensorscope_base::{DType, Isa, Result, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Layout, Storage, Tensor};
use tensorscope_kernels::spatial::Convolver;

use crate::movement::assign;

/// What one task sets to zero.
const CLEARED_BYTES: usize = 1 << 20;

/// All that planning needs to know of a filter.
#[derive(Clone, Debug)]
pub struct FilterShape {
    pub(super) isa: Isa,
    pub(super) dtype: DType,
    pub(super) groups: usize,
    /// The input channels of each group.
    pub(super) inputs: usize,
    /// The output channels of each group.
    pub(super) outputs: usize,
    pub(super) window: Dims,
    pub(super) transposed: bool,
}

impl FilterShape {
    /// Checks the shape of weights: `[outputs, inputs / groups, window...]`, or for a transposed
    /// convolution `[inputs, outputs / groups, window...]`. `dtype` is that of the result.
    pub fn new(
        isa: Isa,
        dtype: DType,
        weight: &[usize],
        groups: i64,
        transposed: bool,
    ) -> Result<Self> {
        ensure!(dtype.is_float(), "the dtype must be a float, not {dtype}");
        ensure!(
            (3..=5).contains(&weight.len()),
            "the weight must have two axes of channels and 1 to 3 more, not shape {weight:?}"
        );
        ensure!(groups > 0, "the number of groups must be positive, not {groups}");
        let (groups, all, each) = (groups as usize, weight[0], weight[1]);
        ensure!(
            all.is_multiple_of(groups) && groups <= all.max(1),
            "the first axis of the weight {weight:?} does not divide into {groups} groups"
        );
        let (inputs, outputs) =
            if transposed { (all / groups, each) } else { (each, all / groups) };
        Ok(Self { isa, dtype, groups, inputs, outputs, window: weight[2..].into(), transposed })
    }

    /// The dtype of the result.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of the window along each spatial axis.
    pub fn window(&self) -> &[usize] {
        &self.window
    }

    /// The channels of the result.
    pub fn output_channels(&self) -> usize {
        self.groups.saturating_mul(self.outputs)
    }

    /// What [`Filter::pack`] is charged.
    pub fn packed_bytes(&self) -> u64 {
        let bytes = self.packed_len().saturating_mul(self.convolver().accumulator().size());
        (footprint(bytes) as u64).saturating_add(Storage::OVERHEAD)
    }

    pub(super) fn convolver(&self) -> Convolver {
        Convolver::new(self.isa, self.dtype)
    }

    /// Whether each channel is a group. They are then packed side by side, as one group.
    pub(super) fn is_depthwise(&self) -> bool {
        self.groups > 1 && self.inputs == 1 && self.outputs == 1
    }

    pub(super) fn taps(&self) -> usize {
        self.window.iter().product()
    }

    /// The groups as they are packed, and the output channels of each.
    fn packed_groups(&self) -> [usize; 2] {
        if self.is_depthwise() { [1, self.groups] } else { [self.groups, self.outputs] }
    }

    pub(super) fn panels(&self) -> usize {
        let [groups, outputs] = self.packed_groups();
        groups.saturating_mul(outputs.div_ceil(self.convolver().panel_width()))
    }

    /// The elements of a panel.
    pub(super) fn panel_len(&self) -> usize {
        (self.taps() * self.inputs).saturating_mul(self.convolver().panel_width())
    }

    /// The panels, and after them a panel's width of biases for each.
    fn packed_len(&self) -> usize {
        self.panels()
            .saturating_mul(self.panel_len().saturating_add(self.convolver().panel_width()))
    }
}

/// Weights and a bias that are ready for any number of convolutions.
#[derive(Clone)]
pub struct Filter {
    shape: FilterShape,
    packed: Tensor,
}

impl Filter {
    /// Packs the weights that `shape` was made from, and a bias for each output channel.
    pub fn pack(
        ctx: &Context,
        shape: FilterShape,
        weight: &Tensor,
        bias: Option<&Tensor>,
    ) -> Result<Self> {
        assert_eq!(weight.shape()[2..], shape.window[..]);
        let (ctx, channels) = (&ctx.for_temporaries(), shape.output_channels());
        if let Some(bias) = bias {
            ensure!(
                bias.shape() == [channels],
                "the bias must have shape [{channels}], not {:?}",
                bias.shape()
            );
        }
        let (convolver, [groups, outputs]) = (shape.convolver(), shape.packed_groups());
        let mut packed = ctx.uninit(convolver.accumulator(), &[shape.packed_len()])?;
        let biases_start = shape.panels() * shape.panel_len();
        let is_padded = !outputs.is_multiple_of(convolver.panel_width());
        let zeros_start = if is_padded { 0 } else { biases_start * convolver.accumulator().size() };
        ctx.for_each_chunk(&mut packed.fresh_bytes()[zeros_start..], CLEARED_BYTES, |_, it| {
            it.fill(0)
        })?;

        let (first, second) = (weight.strides()[0], weight.strides()[1]);
        let [group, output, input] = match (shape.is_depthwise(), shape.transposed) {
            (true, _) => [0, first, 0],
            (false, true) => [first * shape.inputs as isize, second, first],
            (false, false) => [first * outputs as isize, first, second],
        };
        let axes = [(groups, group), (outputs, output)].into_iter();
        let axes = axes.chain(weight.layout().axes().skip(2)).chain([(shape.inputs, input)]);
        let weight = weight.with_layout(Layout::from_axes(axes, weight.offset()))?;
        interleave(ctx, &weight, &packed, 0, convolver.panel_width())?;
        if let Some(bias) = bias {
            let stride = bias.strides()[0];
            let axes = [(groups, stride * outputs as isize), (outputs, stride)];
            let bias = bias.with_layout(Layout::from_axes(axes, bias.offset()))?;
            interleave(ctx, &bias, &packed, biases_start, convolver.panel_width())?;
        }
        Ok(Self { shape, packed })
    }

    /// What was packed.
    pub fn shape(&self) -> &FilterShape {
        &self.shape
    }

    /// The address of a panel, which need not exist.
    pub(super) fn panel(&self, index: usize) -> *const u8 {
        self.packed.as_ptr().wrapping_add(index * self.panel_bytes())
    }

    pub(super) fn panel_bytes(&self) -> usize {
        self.shape.panel_len() * self.packed.dtype().size()
    }

    pub(super) fn biases(&self) -> *const u8 {
        self.panel(self.shape.panels())
    }
}

/// Copies `[group, output, rest...]` to `[group, panel, rest..., output within the panel]`, from
/// `start` in `packed`.
fn interleave(
    ctx: &Context,
    source: &Tensor,
    packed: &Tensor,
    start: usize,
    width: usize,
) -> Result<()> {
    if source.size() == 0 {
        return Ok(());
    }
    let (shape, strides) = (source.shape(), source.strides());
    let (outputs, whole) = (shape[1], shape[1] / width);
    let lengths = [shape[0], outputs.div_ceil(width)].into_iter();
    let lengths: Dims = lengths.chain(shape[2..].iter().copied()).chain([width]).collect();
    let panels = Layout { offset: start, ..Layout::row_major(&lengths) };
    for (first, count, lanes) in [(0, whole, width), (whole, 1, outputs % width)] {
        if count * lanes > 0 {
            let target =
                panels.clone().stepped(1, first, count, 1).stepped(source.rank(), 0, lanes, 1);
            let from = source.layout().clone().stepped(1, first * width, count, width as isize);
            let from = Layout::from_axes(from.axes().chain([(lanes, strides[1])]), from.offset);
            assign(ctx, &packed.with_layout(target)?, &source.with_layout(from)?)?;
        }
    }
    Ok(())
}
