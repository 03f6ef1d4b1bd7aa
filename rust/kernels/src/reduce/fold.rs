//! The loops shared by every reduction that combines values and ignores their positions.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fearless_simd::Simd;
use tensorscope_base::{DType, Element};

use super::{ROW_GROUP, Reducer, SpacedRows, Traversal};
use crate::{Isa, with_simd};

/// What a reduction remembers for one result.
pub(super) trait FoldState: Pod {
    type Value: Element;

    fn value(self) -> Self::Value;
}

macro_rules! plain_states {
    ($($type:ty),*) => {$(
        impl FoldState for $type {
            type Value = Self;

            #[inline(always)]
            fn value(self) -> Self {
                self
            }
        }
    )*};
}

plain_states!(i8, i16, i32, i64, u8, u16, u32, u64, f32, f64);

/// A reduction in two levels: a few elements combine into a narrow partial, which is fast, and
/// partials enter a wide state, which is accurate.
pub(super) trait Fold {
    type Input: Pod;
    type Partial: Copy;
    type State: FoldState;

    /// The partial of no elements.
    const NEUTRAL: Self::Partial;
    /// The most elements that one partial may cover.
    const BLOCK: usize = 1 << 14;
    const TRAVERSAL: Traversal = Traversal::Free;
    /// Whether the fold selects an element, so that seeing one twice changes nothing.
    const SELECTS: bool = false;

    fn start(mean: impl FnOnce() -> f64) -> Self::State;
    fn lift(element: Self::Input, state: &Self::State) -> Self::Partial;
    fn combine(left: Self::Partial, right: Self::Partial) -> Self::Partial;
    fn absorb(state: &mut Self::State, partial: Self::Partial);
    fn merge(state: &mut Self::State, other: Self::State);

    /// Whether no further element could change the result.
    #[inline(always)]
    fn is_settled(_: &Self::State) -> bool {
        false
    }

    /// The partial of a block. The compiler vectorises this loop for integers, but may not
    /// reorder floats, whose folds therefore replace it.
    #[inline(always)]
    fn block<S: Simd>(_: S, block: &[Self::Input], state: &Self::State) -> Self::Partial {
        Self::one_by_one(Self::NEUTRAL, block, state)
    }

    #[inline(always)]
    fn one_by_one(
        mut partial: Self::Partial,
        elements: &[Self::Input],
        state: &Self::State,
    ) -> Self::Partial {
        for &element in elements {
            partial = Self::combine(partial, Self::lift(element, state));
        }
        partial
    }
}

/// The reducer that reads `input` as the fold's input type, which has the same width.
pub(super) fn reducer<F: Fold>(input: DType) -> Reducer {
    debug_assert_eq!(input.size(), size_of::<F::Input>());
    Reducer {
        input,
        output: <F::State as FoldState>::Value::DTYPE,
        state_size: size_of::<F::State>(),
        traversal: F::TRAVERSAL,
        start: |states, mean| {
            for (index, state) in cast_slice_mut(states).iter_mut().enumerate() {
                *state = F::start(|| mean(index));
            }
        },
        settled: |states| cast_slice(states).iter().all(F::is_settled),
        along: along::<F>,
        across: across::<F>,
        merge: |states, others| {
            for (state, &other) in cast_slice_mut(states).iter_mut().zip(cast_slice(others)) {
                F::merge(state, other);
            }
        },
        finish: |states, _, results| finish(states, results, <F::State as FoldState>::value),
    }
}

#[inline(always)]
pub(super) fn finish<S: Pod, R: Pod>(states: &[u8], results: &mut [u8], result: impl Fn(S) -> R) {
    for (slot, &state) in cast_slice_mut(results).iter_mut().zip(cast_slice(states)) {
        *slot = result(state);
    }
}

fn along<F: Fold>(isa: Isa, rows: &SpacedRows, states: &mut [u8]) {
    let states: &mut [F::State] = &mut cast_slice_mut(states)[..rows.count];
    with_simd!(isa, simd => {
        for (index, slot) in states.iter_mut().enumerate() {
            let mut state = *slot;
            if F::TRAVERSAL == Traversal::Sequential {
                for &element in rows.row(index) {
                    let partial = F::lift(element, &state);
                    F::absorb(&mut state, partial);
                }
            } else {
                for block in rows.row(index).chunks(F::BLOCK) {
                    if F::is_settled(&state) {
                        break;
                    }
                    let partial = F::block(simd, block, &state);
                    F::absorb(&mut state, partial);
                }
            }
            *slot = state;
        }
    });
}

fn across<F: Fold>(isa: Isa, rows: &SpacedRows, states: &mut [u8]) {
    let states: &mut [F::State] = cast_slice_mut(states);
    with_simd!(isa, _ => {
        let grouped = match F::TRAVERSAL {
            Traversal::Sequential => 0,
            _ if F::SELECTS => rows.count,
            _ => rows.count - rows.count % ROW_GROUP,
        };
        for first in (0..grouped).step_by(ROW_GROUP) {
            absorb_group::<F>(rows.group(first), states);
        }
        for index in grouped..rows.count {
            for (state, &element) in states.iter_mut().zip(rows.row(index)) {
                F::absorb(state, F::lift(element, state));
            }
        }
    });
}

#[inline(always)]
fn absorb_group<F: Fold>(group: [&[F::Input]; ROW_GROUP], states: &mut [F::State]) {
    // Equal lengths, stated here, free the loop of bounds checks.
    let len = group[0].len();
    let [a, b, c, d, e, f, g, h] = group;
    let (b, c, d, e) = (&b[..len], &c[..len], &d[..len], &e[..len]);
    let (f, g, h, states) = (&f[..len], &g[..len], &h[..len], &mut states[..len]);
    for column in 0..len {
        let state = &mut states[column];
        let pair = |left, right| F::combine(F::lift(left, state), F::lift(right, state));
        let upper = F::combine(pair(a[column], b[column]), pair(c[column], d[column]));
        let lower = F::combine(pair(e[column], f[column]), pair(g[column], h[column]));
        if F::SELECTS {
            // A single selection would compile to a masked store, which is slow on AMD processors.
            let mut selected = *state;
            F::absorb(&mut selected, upper);
            F::absorb(&mut selected, lower);
            *state = selected;
        } else {
            F::absorb(state, F::combine(upper, lower));
        }
    }
}
