//! Operators that read images at places which their other inputs give. They work with the channels
//! last, as convolutions leave them, so that one place serves a run of elements.

mod affine_grid;
mod grid;
mod images;
mod regions;

use tensorscope_base::Result;
use tensorscope_core::Dims;

use self::affine_grid::AffineGrid;
use self::grid::GridSample;
pub(super) use self::images::{Images, MOST_AXES, SampleTaps, channels_last, pixels};
use self::regions::{MaxRoiPool, RoiAlign};
use super::widening::{widening, widening_from_any};
use crate::framework::{Composed, Composite, Definition, MICROSOFT, Operator, Spec, Steps};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("AffineGrid", 20, 2..=2, |spec| {
        widening(Composed(AffineGrid { aligns_corners: spec.flag("align_corners", false)? }))
    }),
    Definition::new("GridSample", 16, 2..=2, grid_sample),
    Definition::new("GridSample", 1, 2..=2, grid_sample).in_domain(MICROSOFT),
    Definition::new("MaxRoiPool", 1, 2..=2, |spec| sampler(MaxRoiPool::new(spec)?)),
    Definition::new("RoiAlign", 10, 3..=3, |spec| sampler(RoiAlign::new(spec)?)),
];

fn grid_sample(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    widening_from_any(Composed(WithChannelsLast(GridSample::new(spec)?)))
}

fn sampler(kernel: impl Operator) -> Result<Box<dyn Operator>> {
    widening(Composed(WithChannelsLast(kernel)))
}

/// Gives a kernel input 0 with its channels last, and moves those of the result back.
struct WithChannelsLast<T>(T);

impl<T: Operator> Composite for WithChannelsLast<T> {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let inputs = [Some(channels_last(steps.take(0)?)?), steps.optional(1)?, steps.optional(2)?];
        let result = steps.apply(&self.0, inputs)?;
        let last = result.shape().len() - 1;
        let order: Dims = [0, last].into_iter().chain(1..last).collect();
        steps.output(0, result.permute(&order)?)
    }
}
