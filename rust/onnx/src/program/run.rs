//! What all the nodes of one run share.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use tensorscope_base::{Result, ensure};
use tensorscope_core::Context;

use crate::Vocabulary;
use crate::framework::Action;

/// Is shown each node before it runs. An error stops the run.
pub type Watcher<'a> = &'a dyn Fn(&Action) -> Result<()>;

/// The options and the state of one run.
pub struct ModelRun<'a> {
    /// Which of the model's outputs to compute, if not all. The others are given as nothing.
    pub wanted: Option<&'a [bool]>,
    /// What decides the numbers of the random operators.
    pub seed: Option<u64>,
    /// How often the bodies of all its loops may run in all.
    pub max_loop_passes: u64,
    /// Sees each node, also those in branches and loops.
    pub watch: Watcher<'a>,
    /// The strings of its inputs, its outputs and its model.
    pub vocabulary: RefCell<Vocabulary>,
    draws: Cell<u64>,
    loop_passes: Cell<u64>,
}

impl ModelRun<'_> {
    /// Far more than a real model makes, and few enough that an empty loop ends in seconds.
    pub const MAX_LOOP_PASSES: u64 = 10_000_000;

    pub(crate) fn new(ctx: &Context, vocabulary: Option<Arc<Vocabulary>>) -> Result<Self> {
        Ok(Self {
            wanted: None,
            seed: None,
            max_loop_passes: Self::MAX_LOOP_PASSES,
            watch: &|_| Ok(()),
            vocabulary: Vocabulary::new(ctx, vocabulary)?.into(),
            draws: Cell::new(0),
            loop_passes: Cell::new(0),
        })
    }

    /// A seed for one call of a random operator, whose node may state one of its own.
    pub(crate) fn next_seed(&self, stated: Option<f32>) -> u64 {
        /// An odd number with well-mixed bits, which sets successive seeds far apart.
        const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;
        let draw = self.draws.replace(self.draws.get() + 1);
        match self.seed.or(stated.map(|it| it.to_bits().into())) {
            Some(seed) => seed.wrapping_add(draw.wrapping_mul(STRIDE)),
            None => RandomState::new().hash_one(draw),
        }
    }

    pub(crate) fn count_loop_pass(&self) -> Result<()> {
        let (made, most) = (self.loop_passes.get(), self.max_loop_passes);
        ensure!(
            made < most,
            State,
            "the model's loops have made {most} passes and go on; if that is right, raise \
             RunOptions.maxLoopPasses"
        );
        self.loop_passes.set(made + 1);
        Ok(())
    }
}
