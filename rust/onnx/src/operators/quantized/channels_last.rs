//! Spatial operators on images whose channels may come last.

use smallvec::SmallVec;
use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, Dims};

use crate::framework::{Composite, Constants, Operator, Spec, Steps};

/// The kernels take and give that order of memory, so this only changes views.
pub struct ChannelsLastViews<T> {
    operator: T,
    are_last: bool,
}

impl<T> ChannelsLastViews<T> {
    pub fn always(operator: T) -> Self {
        Self { operator, are_last: true }
    }

    pub fn if_stated(spec: &Spec, operator: T) -> Result<Self> {
        Ok(Self { operator, are_last: spec.flag("channels_last", false)? })
    }
}

impl<T: Operator> Composite for ChannelsLastViews<T> {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let others = (1..steps.count()).map(|index| steps.optional(index));
        let others: SmallVec<[_; 8]> = others.collect::<Result<_>>()?;
        let apply = |x| steps.apply(&self.operator, [Some(x)].into_iter().chain(others));
        let x = steps.take(0)?;
        if !self.are_last {
            return steps.output(0, apply(x)?);
        }
        let rank = x.shape().len();
        ensure!(rank >= 3, "its input must have 3 axes or more, not shape {:?}", x.shape());
        let to_first: Dims = [0, rank - 1].into_iter().chain(1..rank - 1).collect();
        let to_last: Dims = [0].into_iter().chain(2..rank).chain([1]).collect();
        steps.output(0, apply(x.permute(&to_first)?)?.permute(&to_last)?)
    }

    fn prepare(&mut self, ctx: &Context, constants: &mut Constants) -> Result<()> {
        self.operator.prepare(ctx, constants)
    }
}
