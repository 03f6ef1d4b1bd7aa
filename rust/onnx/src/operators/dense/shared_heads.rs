//! Attention whose keys and values an exporter has repeated for each group of query heads.
//! Repeating them would copy the whole cache for each token.

use tensorscope_base::Result;
use tensorscope_core::{Dims, shape};

use super::{FusedAttention, Softmax};
use crate::framework::{Composite, Steps, Term};
use crate::operators::views::resolve;

/// [`FusedAttention`] of keys and values that have yet to be reshaped to its inputs 4 and 5, and of
/// keys that have then yet to be transposed.
pub struct SharedHeads {
    /// What it stands for.
    pub attention: FusedAttention,
    /// That of each `Reshape`.
    pub allows_zero: [bool; 2],
}

impl Composite for SharedHeads {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (query, mask) = (steps.take(0)?, steps.optional(3)?);
        let (keys, values) = (steps.take(1)?, steps.take(2)?);
        let target = |x: &Term, side: usize| {
            resolve(
                &x.shape(),
                &steps.input(4 + side)?.read(|it| it.ints(0))?,
                self.allows_zero[side],
            )
        };
        let (shapes, own) = ([target(&keys, 0)?, target(&values, 1)?], query.shape());
        let groups =
            [(&keys, &shapes[0]), (&values, &shapes[1])].map(|(x, merged)| groups(x, merged, &own));
        let scores: Dims = own.iter().take(3).chain(shapes[0].get(2)).copied().collect();
        let fits_scores =
            |mask: &Term| shape::broadcast(&scores, &mask.shape()).is_ok_and(|it| it == scores);
        let is_plain = self.attention.softmax.axes(4).is_ok_and(|it| it.start == 3)
            && mask.iter().all(fits_scores);
        let (true, [Some(groups), _]) = (is_plain && groups[0] == groups[1], groups) else {
            let (keys, values) =
                (keys.reshape(&shapes[0])?.permute(&[0, 1, 3, 2])?, values.reshape(&shapes[1])?);
            return steps.output(
                0,
                steps.apply(&self.attention, [Some(query), Some(keys), Some(values), mask])?,
            );
        };
        let grouped = |it: &[usize]| [it[0], groups[0], groups[1], it[2], it[3]];
        let mask =
            mask.map(|it| it.broadcast_to(&scores)?.reshape(&grouped(&scores))).transpose()?;
        let (keys, values) =
            (keys.narrow(2, 0, 1)?.permute(&[0, 1, 2, 4, 3])?, values.narrow(2, 0, 1)?);
        let attention = FusedAttention {
            softmax: Softmax::LAST_AXIS,
            interleaves_heads: false,
            ..self.attention
        };
        let result = steps.apply(
            &attention,
            [Some(query.reshape(&grouped(&own))?), Some(keys), Some(values), mask],
        )?;
        steps.output(0, result.reshape(&[own[0], own[1], own[2], shapes[1][3]])?)
    }
}

/// The number of groups and the heads of each, if `x` repeats each of its heads along its third
/// axis, and `merged` makes of those as many as the query has.
fn groups(x: &Term, merged: &[usize], query: &[usize]) -> Option<[usize; 2]> {
    let layout = x.layout();
    let (&[batch, groups, sharers @ (1..), keys, width], [own_batch, heads, _, _]) =
        (&layout.shape[..], query)
    else {
        return None;
    };
    let repeats = sharers == 1 || layout.strides[2] == 0;
    (repeats
        && merged == [batch, groups * sharers, keys, width]
        && merged[..2] == [*own_batch, *heads])
    .then_some([groups, sharers])
}
