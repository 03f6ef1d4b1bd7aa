//! `NonMaxSuppression`.

use ndarray::{Axis, Ix3};
use tensorscope_base::{DType, Element, Result, bail, ensure};
use tensorscope_core::{Context, Scratch, SharedSlice};
use tensorscope_ops::order::sort_scalars;

use crate::framework::{Inputs, NodeCall, NodePlan, Operator};

/// Keeps, for each class of each image, the best boxes that overlap no better one too much.
pub struct Suppression {
    /// Whether a box is a centre and a size. Otherwise it is two opposite corners.
    pub is_centred: bool,
}

/// The boxes that are kept.
struct KeptBoxes {
    /// For each class of each image, how many there are, and then room for the most indices.
    lists: Scratch<usize>,
    list_len: usize,
    classes: usize,
    /// Where each thread sorted its candidates.
    ranks: Scratch<[usize; 2]>,
}

impl KeptBoxes {
    /// How many there are in all.
    fn count(&self) -> usize {
        self.lists.iter().step_by(self.list_len).sum()
    }

    /// The image, the class and the box of each.
    fn rows(&self) -> impl Iterator<Item = [usize; 3]> {
        self.lists.chunks_exact(self.list_len).enumerate().flat_map(move |(number, list)| {
            list[1..=list[0]]
                .iter()
                .map(move |&index| [number / self.classes, number % self.classes, index])
        })
    }
}

impl Suppression {
    /// The lowest and the highest coordinate along each axis.
    fn bounds(&self, [a, b, c, d]: [f32; 4]) -> [[f32; 2]; 2] {
        [[a, c], [b, d]].map(|[first, second]| match self.is_centred {
            true => [first - second / 2.0, first + second / 2.0],
            false => [first.min(second), first.max(second)],
        })
    }

    fn select(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<KeptBoxes> {
        let (boxes, scores) = (inputs.input(0)?, inputs.input(1)?);
        let (images, classes, count) = match *scores.shape() {
            [images, classes, count] if boxes.shape() == [images, count, 4] => {
                (images, classes, count)
            }
            _ => bail!(
                "it needs boxes [images, n, 4] and scores [images, classes, n], not {boxes} and {scores}"
            ),
        };
        let are_singles = boxes.dtype() == DType::Float32 && scores.dtype() == DType::Float32;
        ensure!(are_singles, "its boxes and scores must be float32, not {boxes} and {scores}");
        let most = if inputs.has(2) { inputs.int(2)?.clamp(0, count as i64) as usize } else { 0 };
        let threshold = |index| {
            inputs.has(index).then(|| inputs.scalar(index).map(f32::from_scalar)).transpose()
        };
        let (most_overlap, least_score) = (threshold(3)?.unwrap_or(0.0), threshold(4)?);
        ensure!(
            (0.0..=1.0).contains(&most_overlap),
            "its iou_threshold must be from 0 to 1, not {most_overlap}"
        );

        let (tasks, list_len) = (if most == 0 { 0 } else { images * classes }, most + 1);
        let mut lists = ctx.scratch::<usize>(tasks.saturating_mul(list_len))?;
        let mut ranks =
            ctx.scratch::<[usize; 2]>(count.saturating_mul(ctx.pool().participants(tasks)))?;
        let [boxes, scores] = [boxes, scores].map(|it| it.fixed_rank_view::<f32, Ix3>());
        let shared = SharedSlice::new(&mut lists);
        ctx.run_with(tasks, &mut ranks, count, |task, ranks| {
            // SAFETY: each task has a list of its own.
            let list = unsafe { shared.slice(task * list_len..(task + 1) * list_len) };
            let [boxes, scores] =
                [boxes, scores].map(|it| it.index_axis_move(Axis(0), task / classes));
            let (mut candidates, progress) = (0, ctx.progress());
            for (index, &score) in scores.row(task % classes).iter().enumerate() {
                progress.advance(1)?;
                if least_score.map_or(!score.is_nan(), |least| score > least) {
                    ranks[candidates] = [descending(score), index];
                    candidates += 1;
                }
            }
            sort_scalars(&mut ranks[..candidates], &progress)?;
            let bounds = |index| {
                let row = boxes.row(index);
                self.bounds([row[0], row[1], row[2], row[3]])
            };
            let mut kept = 0;
            for &[_, index] in &ranks[..candidates] {
                if kept == most {
                    break;
                }
                progress.advance(1 + kept)?;
                let own = bounds(index);
                if !list[1..=kept].iter().any(|&other| overlap(own, bounds(other)) > most_overlap) {
                    kept += 1;
                    list[kept] = index;
                }
            }
            list[0] = kept;
            Ok(())
        })?;
        Ok(KeptBoxes { lists, list_len, classes, ranks })
    }
}

/// A key that ascends as a score descends, and is the same for both zeros.
fn descending(score: f32) -> usize {
    let bits = (score + 0.0).to_bits();
    (if score < 0.0 { bits } else { i32::MAX as u32 - bits }) as usize
}

/// The area of the intersection of two boxes, over that of their union.
fn overlap(a: [[f32; 2]; 2], b: [[f32; 2]; 2]) -> f32 {
    let area = |[rows, columns]: [[f32; 2]; 2]| {
        (rows[1] - rows[0]).max(0.0) * (columns[1] - columns[0]).max(0.0)
    };
    let shared = area([0, 1].map(|axis| [a[axis][0].max(b[axis][0]), a[axis][1].min(b[axis][1])]));
    if shared > 0.0 { shared / (area(a) + area(b) - shared) } else { 0.0 }
}

impl Operator for Suppression {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let selection = self.select(ctx, call)?;
        let mut output = ctx.uninit(DType::Int64, &[selection.count(), 3])?;
        let progress = ctx.progress();
        for (slot, index) in output.fresh::<i64>().iter_mut().zip(selection.rows().flatten()) {
            progress.advance(1)?;
            *slot = index as i64;
        }
        call.output(output)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        let selection = self.select(ctx, plan)?;
        plan.scratch(size_of_val(&*selection.lists));
        plan.scratch(size_of_val(&*selection.ranks));
        plan.output(DType::Int64, &[selection.count(), 3])
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}
