//! `DeformConv`.

use smallvec::SmallVec;
use tensorscope_base::{Element, Result, ensure};
use tensorscope_core::{Context, Dims};

use super::WindowAttributes;
use super::placement::WindowPlacement;
use crate::elements::checked_elements;
use crate::framework::{
    Composed, Composite, Definition, Inputs, Ints, NodeCall, NodePlan, Operator, Steps,
};
use crate::operators::sampling::{Images, MOST_AXES, SampleTaps, channels_last, pixels};
use crate::operators::widening::{widening, with_widened_float};

pub const DEFINITIONS: &[Definition] = &[Definition::new("DeformConv", 19, 3..=5, |spec| {
    widening(Composed(DeformConv {
        window: WindowAttributes::of_convolution(spec, false)?,
        groups: spec.positive("group", Some(1))?,
        offset_groups: spec.positive("offset_group", Some(1))?,
    }))
})];

/// A convolution whose every tap is moved and scaled. The inputs are the images, the weight, the
/// offsets, the bias and the mask.
struct DeformConv {
    window: WindowAttributes,
    groups: usize,
    /// The number of groups of channels that share their offsets and mask.
    offset_groups: usize,
}

impl Composite for DeformConv {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, weight, Self { groups, offset_groups, .. }) =
            (steps.take(0)?, steps.take(1)?, self);
        let (images, filter, groups) = (x.shape(), weight.shape(), *groups);
        let (x, rank) = (channels_last(x)?, images.len() - 2);
        let fits = filter.len() == images.len()
            && filter[0].is_multiple_of(groups)
            && filter[1].checked_mul(groups) == Some(images[1]);
        ensure!(fits, "a weight of {filter:?} in {groups} groups does not suit {images:?}");
        let divides = images[1].is_multiple_of(*offset_groups);
        ensure!(divides, "{} channels do not make {offset_groups} offset groups", images[1]);
        self.window.check_kernel_shape(&filter)?;
        let taps: Ints = filter[2..].iter().map(|&len| len as i64).collect();
        let axes = self.window.place(&images[2..], &taps)?;

        let (batch, area) = (images[0], filter[2..].iter().product::<usize>());
        let shaped = |channels| -> Dims {
            [batch, channels].into_iter().chain(axes.iter().map(|it| it.windows)).collect()
        };
        let (offsets, mask) = (steps.take(2)?, steps.optional(4)?);
        for (name, given, per_tap) in
            [("offsets", Some(&offsets), rank), ("mask", mask.as_ref(), 1)]
        {
            let needed = shaped(offset_groups.saturating_mul(area).saturating_mul(per_tap));
            let given = given.map_or(needed.clone(), |it| it.shape());
            ensure!(given == needed, "its {name} must have shape {needed:?}, not {given:?}");
        }
        let (shape, windows) = (shaped(filter[0]), offsets.shape()[2..].iter().product());
        let sampler = Patches { axes, windows, area, groups: *offset_groups };
        let patches = steps.apply(&sampler, [Some(x), Some(offsets), mask])?;

        let (inputs, outputs) = (filter[1], filter[0] / groups);
        let patches = patches.reshape(&[batch, windows, area, groups, inputs])?;
        let patches = patches.permute(&[0, 3, 2, 4, 1])?;
        let patches = patches.reshape(&[batch, groups, area * inputs, windows])?;
        let weight = weight.reshape(&[groups, outputs, inputs, area])?.permute(&[0, 1, 3, 2])?;
        let mut sums = weight.reshape(&[groups, outputs, area * inputs])?.matmul(patches)?;
        if let Some(bias) = steps.optional(3)? {
            sums = sums.plus(bias.reshape(&[groups, outputs, 1])?)?;
        }
        steps.output(0, sums.reshape(&shape)?)
    }
}

/// The pixel under each tap of each window, given the images, the offsets and the mask.
struct Patches {
    axes: SmallVec<[WindowPlacement; 3]>,
    /// The windows in an image, and the taps in a window.
    windows: usize,
    area: usize,
    groups: usize,
}

impl Patches {
    fn shape(&self, images: &[usize]) -> [usize; 5] {
        [images[0], self.windows, self.area, self.groups, images[images.len() - 1] / self.groups]
    }
}

impl Operator for Patches {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, Self { axes, windows, area, groups }) = (call.input(0)?, self);
        let (shape, rank) = (self.shape(x.shape()), axes.len());
        let patches = with_widened_float!(x.dtype(), T => {
            let (images, offsets) = (Images::<T>::new(x)?, checked_elements::<T>(call.input(1)?)?);
            let mask = call.optional(2)?.map(checked_elements::<T>).transpose()?;
            pixels::<T>(ctx, &shape, 1 << rank, &|number, pixel, progress| {
                let (group, tap) = (number % groups, number / groups % area);
                let (window, image) = (number / groups / area % windows, number / groups / area / windows);
                let channel = (image * groups + group) * area + tap;
                let (mut taps, mut rest) = ([SampleTaps::default(); MOST_AXES], [window, tap]);
                for (axis, it) in axes.iter().enumerate().rev() {
                    let usual = it.position(rest[0] % it.windows, rest[1] % it.taps);
                    let offset: f64 = offsets[(channel * rank + axis) * windows + window].cast();
                    let resolve = |at| SampleTaps::inside(at, it.len);
                    taps[axis] = SampleTaps::linear(usual as f64 + offset, resolve);
                    rest = [rest[0] / it.windows, rest[1] / it.taps];
                }
                let scale = mask.map_or(1.0, |mask| mask[channel * windows + window].cast());
                let start = images.start(image) + group * pixel.len();
                images.add(pixel, start, &taps[..rank], scale, progress)
            })?
        });
        call.output(patches)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.terms(1 << self.axes.len());
        plan.output(plan.dtype(0)?, &self.shape(plan.shape(0)?))
    }
}
