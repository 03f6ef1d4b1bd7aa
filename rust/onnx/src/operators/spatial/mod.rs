//! Convolution, pooling, resizing, batch norm and the suppression of overlapping boxes.

mod batch_norm;
mod convolution;
pub(super) mod deformed;
mod integer_convolution;
pub(super) mod local_norms;
mod many_axes;
mod placement;
mod pooling;
mod resize;
pub(super) mod spreading;
mod suppression;

use smallvec::SmallVec;
use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, Layout};
use tensorscope_ops::spatial::{Padding, Resampling, Sliding, Surplus, result_layout};

pub use self::batch_norm::BatchNorm;
pub use self::convolution::Conv;
pub(crate) use self::integer_convolution::ConvInteger;
pub(super) use self::pooling::{PoolOperator, PoolReduction};
use crate::framework::{Definition, Inputs, Ints, NodePlan, Spec, built};
use crate::operators::dense::ByteInputs;

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Conv", 1, 2..=3, |spec| built(Conv::new(spec, false)?)),
    Definition::new("ConvTranspose", 1, 2..=3, |spec| built(Conv::new(spec, true)?)),
    Definition::new("ConvInteger", 10, 2..=4, |spec| {
        built(ConvInteger::new(spec, ByteInputs::Integer)?)
    }),
    Definition::new("QLinearConv", 10, 8..=9, |spec| {
        built(ConvInteger::new(spec, ByteInputs::QLinear)?)
    }),
    Definition::new("AveragePool", 7, 1..=1, |spec| {
        let counts_padding = spec.flag("count_include_pad", false)?;
        built(PoolOperator::new(spec, PoolReduction::Average { counts_padding })?)
    }),
    Definition::new("MaxPool", 1, 1..=1, |spec| {
        built(PoolOperator::new(spec, PoolReduction::Max)?)
    })
    .outputs(2),
    Definition::new("GlobalAveragePool", 1, 1..=1, |_| {
        built(PoolOperator::global(PoolReduction::Average { counts_padding: false }))
    }),
    Definition::new("GlobalMaxPool", 1, 1..=1, |_| built(PoolOperator::global(PoolReduction::Max))),
    Definition::new("BatchNormalization", 7, 5..=5, |spec| built(BatchNorm::new(spec)?)).outputs(5),
    Definition::new("Resize", 10, 1..=4, |spec| built(resize::Resize::new(spec)?)),
    Definition::new("Upsample", 7, 1..=2, |spec| built(resize::Resize::upsample(spec)?)),
    Definition::new("NonMaxSuppression", 10, 2..=5, |spec| {
        built(suppression::Suppression { is_centred: spec.flag("center_point_box", false)? })
    }),
];

#[derive(Clone, Copy, Default, PartialEq)]
enum AutoPad {
    #[default]
    NotSet,
    Valid,
    Same(Surplus),
}

/// The attributes that say how a window slides. A list that is not given is empty.
#[derive(Clone, Default)]
struct WindowAttributes {
    kernel_shape: Ints,
    strides: Ints,
    dilations: Ints,
    pads: Ints,
    /// What a convolution's negative pads take off its input.
    cuts: Ints,
    output_padding: Ints,
    output_shape: Ints,
    auto_pad: AutoPad,
    ceil: bool,
}

impl WindowAttributes {
    fn read(spec: &mut Spec) -> Result<Self> {
        let auto_pads = [
            ("NOTSET", AutoPad::NotSet),
            ("VALID", AutoPad::Valid),
            ("SAME_UPPER", AutoPad::Same(Surplus::After)),
            ("SAME_LOWER", AutoPad::Same(Surplus::Before)),
            // Some exporters write an empty string for the default.
            ("", AutoPad::NotSet),
        ];
        let (auto_pad, ceil) =
            (spec.choice("auto_pad", &auto_pads)?, spec.flag("ceil_mode", false)?);
        let mut list = |name| spec.ints(name).map(Option::unwrap_or_default);
        Ok(Self {
            kernel_shape: list("kernel_shape")?,
            strides: list("strides")?,
            dilations: list("dilations")?,
            pads: list("pads")?,
            cuts: Ints::new(),
            output_padding: list("output_padding")?,
            output_shape: list("output_shape")?,
            auto_pad,
            ceil,
        })
    }

    fn of_convolution(spec: &mut Spec, transposed: bool) -> Result<Self> {
        let mut window = Self { ceil: false, ..Self::read(spec)? };
        if !transposed {
            window.output_shape.clear();
        }
        Ok(window)
    }

    /// The same for an operator that reads only what is [covered](Self::covered). As in ONNX
    /// Runtime, its pads may then be negative.
    fn with_cuts(mut self) -> Self {
        self.cuts = self.pads.iter().map(|pad| pad.saturating_neg().max(0)).collect();
        self.pads.iter_mut().for_each(|pad| *pad = (*pad).max(0));
        self
    }

    /// Checks against the shape of a convolution's weight, which has two axes or more.
    fn check_kernel_shape(&self, weight: &[usize]) -> Result<()> {
        let given = &self.kernel_shape;
        let agrees = given.is_empty()
            || given.iter().map(|&len| len as usize).eq(weight[2..].iter().copied());
        ensure!(agrees, "attribute kernel_shape is {given:?}, but the weight has shape {weight:?}");
        Ok(())
    }

    /// The part of a convolution's input that its windows slide over.
    fn covered(&self, input: &Layout, window: &[usize]) -> Result<Layout> {
        let (mut part, rank) = (input.clone(), window.len());
        let axes = input.shape.iter().enumerate().skip(2).zip(window);
        for (((axis, &len), &taps), sliding) in axes.zip(self.sliding(rank)?) {
            let cut = |at: usize| self.cuts.get(at).map_or(0, |&cut| cut as usize);
            let [before, after] = match self.auto_pad {
                AutoPad::NotSet => [cut(axis - 2), cut(rank + axis - 2)],
                AutoPad::Same(surplus) => [skipped(len, taps, sliding, surplus), 0],
                AutoPad::Valid => continue,
            };
            ensure!(
                before + after <= len,
                "its pads take more than the {len} elements of axis {axis}"
            );
            part = part.stepped(axis, before, len - before - after, 1);
        }
        Ok(part)
    }

    /// The sliding along each of `rank` spatial axes.
    fn sliding(&self, rank: usize) -> Result<SmallVec<[Sliding; 3]>> {
        // Some exporters put the batch and the channels in it too.
        let output_shape =
            &self.output_shape[if self.output_shape.len() == rank + 2 { 2 } else { 0 }..];
        for (name, list, len) in [
            ("strides", &self.strides[..], rank),
            ("dilations", &self.dilations, rank),
            ("pads", &self.pads, 2 * rank),
            ("output_padding", &self.output_padding, rank),
            ("output_shape", output_shape, rank),
        ] {
            ensure!(
                list.is_empty() || list.len() == len,
                "attribute {name} must have {len} items, not {list:?}"
            );
        }
        let item = |list: &Ints, index: usize, default| list.get(index).copied().unwrap_or(default);
        let slide = |axis| Sliding {
            stride: item(&self.strides, axis, 1),
            dilation: item(&self.dilations, axis, 1),
            padding: match (output_shape.get(axis), self.auto_pad) {
                (Some(&length), AutoPad::Same(surplus)) => Padding::ToLength(length, surplus),
                (Some(&length), _) => Padding::ToLength(length, Surplus::Before),
                (None, AutoPad::Same(surplus)) => Padding::Same(surplus),
                (None, AutoPad::Valid) => Padding::Explicit([0, 0]),
                (None, AutoPad::NotSet) => {
                    Padding::Explicit([axis, rank + axis].map(|at| item(&self.pads, at, 0)))
                }
            },
            output_padding: item(&self.output_padding, axis, 0),
            ceil: self.ceil && !matches!(self.auto_pad, AutoPad::Same(_)),
        };
        Ok((0..rank).map(slide).collect())
    }
}

/// With `SAME_UPPER` or `SAME_LOWER`, a long stride may leave the end of an axis unread. ONNX
/// Runtime's convolutions then skip a little under half as many elements at the start.
fn skipped(len: usize, taps: usize, sliding: Sliding, surplus: Surplus) -> usize {
    let (1.., 1.., 1) = (len, sliding.stride, sliding.dilation) else { return 0 };
    let unread = ((len - 1) % sliding.stride as usize + 1).saturating_sub(taps);
    unread.saturating_sub(if surplus == Surplus::After { 1 } else { 2 }) / 2
}

/// States what a resampling of input 0 gives and takes.
fn plan_resampling(ctx: &Context, plan: &mut NodePlan, resampling: &Resampling) -> Result<()> {
    plan.terms(resampling.terms());
    plan.charge(resampling.scratch_bytes(ctx.pool().threads()));
    plan.output_laid_out(plan.dtype(0)?, result_layout(plan.layout(0)?, resampling.shape()))
}
