//! Normalizing within an allowance. A text may become many times longer and seldom does, so the
//! allowance suits the usual case, and the work starts again under a larger one if it must.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tensorscope_base::Result;
use tensorscope_core::{Charge, Context};
use tokenizers::{NormalizedString, Normalizer, NormalizerWrapper};

use crate::allowance::under_allowance;
use crate::stage::Stage;

/// What a stage takes while it runs, for each byte that it gives.
const WORKING_BYTES: u64 = 100;

/// The cost of some work that normalizes text.
#[derive(Clone, Copy)]
pub struct Cost {
    pub fixed: u64,
    /// For each byte of normalized text.
    pub per_byte: u64,
}

/// Normalizers that give up before the work passes its allowance.
pub struct Bounded<'a> {
    stages: &'a [Stage<NormalizerWrapper>],
    per_byte: u64,
    room: u64,
    /// The bytes of text that it has given so far.
    given: AtomicU64,
    /// The most room that it has needed.
    needed: AtomicU64,
}

/// Runs `work`, which normalizes `len` bytes in all.
pub fn with_normalizer<T>(
    ctx: &Context,
    stages: &[Stage<NormalizerWrapper>],
    len: u64,
    Cost { fixed, per_byte }: Cost,
    work: impl Fn(&Bounded) -> tokenizers::Result<T>,
) -> Result<(T, Charge)> {
    let growth = stages.iter().map(|stage| stage.growth).max().unwrap_or(0);
    let mut room = (len + len / 8 + 8).saturating_mul(per_byte.max(growth * WORKING_BYTES));
    loop {
        let bounded = Bounded { stages, per_byte, room, given: 0.into(), needed: 0.into() };
        let attempt = || {
            let result = work(&bounded);
            (!bounded.gave_up()).then_some(result).transpose()
        };
        match under_allowance(ctx, fixed.saturating_add(room), attempt)? {
            (Some(result), charge) => return Ok((result, charge)),
            (None, _) => room = bounded.needed.into_inner().max(room.saturating_mul(2)),
        }
    }
}

impl Bounded<'_> {
    /// Whether its results are void.
    pub fn gave_up(&self) -> bool {
        self.needed.load(Relaxed) > self.room
    }

    fn has_room(&self, len: u64, next_len: u64) -> bool {
        // A stage's own memory is free again before the rest of the work takes its share.
        let more = len.saturating_mul(self.per_byte).max(next_len.saturating_mul(WORKING_BYTES));
        self.needed
            .fetch_max(more.saturating_add(self.given.load(Relaxed) * self.per_byte), Relaxed);
        !self.gave_up()
    }
}

impl Normalizer for Bounded<'_> {
    fn normalize(&self, text: &mut NormalizedString) -> tokenizers::Result<()> {
        for stage in self.stages {
            let len = text.len() as u64;
            if self.has_room(len, len.saturating_mul(stage.growth).saturating_add(stage.extra)) {
                stage.step.normalize(text)?;
            }
        }
        if !self.has_room(text.len() as u64, 0) {
            // The crate goes on with the text, whatever this returns.
            *text = "".into();
            return Err("there is no room".into());
        }
        self.given.fetch_add(text.len() as u64, Relaxed);
        Ok(())
    }
}
