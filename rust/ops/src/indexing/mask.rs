//! From a mask to the positions where it is true.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Layout, List, Scratch, SharedSlice, Tensor};

use crate::movement;

/// The elements that one task scans.
const CHUNK: usize = 1 << 16;

/// For each axis, the index along it of each element that is not zero, in row-major order.
pub fn nonzero(ctx: &Context, x: &Tensor) -> Result<List<Tensor>> {
    ensure!(x.rank() > 0, "{x} has no axes to give positions along");
    let mask = Mask::new(ctx, x)?;
    let along = |axis| {
        let axes = x.shape().iter().enumerate().map(|(it, &len)| (len, isize::from(it == axis)));
        mask.offsets(ctx, &Layout::from_axes(axes, 0))
    };
    List::collect(ctx, (0..x.rank()).map(along))
}

/// A private copy of a mask, so that a racing write cannot change the count once it is taken.
pub(super) struct Mask {
    flags: Tensor,
    /// How many are true before each chunk, and then in all.
    before: Scratch<usize>,
}

impl Mask {
    pub fn new(ctx: &Context, x: &Tensor) -> Result<Self> {
        let flags = movement::astype(ctx, x, DType::Bool)?;
        let mut before = ctx.zeroed_scratch(flags.size().div_ceil(CHUNK) + 1)?;
        let bytes = flags.data::<u8>();
        ctx.for_each_chunk(&mut before[1..], 1, |task, count| {
            let chunk = &bytes[task * CHUNK..bytes.len().min((task + 1) * CHUNK)];
            count[0] = chunk.iter().map(|&flag| u32::from(flag != 0)).sum::<u32>() as usize;
        })?;
        (1..before.len()).for_each(|task| before[task] += before[task - 1]);
        Ok(Self { flags, before })
    }

    /// Where `layout`, which has the mask's shape, puts each true element, as an `int64` vector.
    pub fn offsets(&self, ctx: &Context, layout: &Layout) -> Result<Tensor> {
        let (flags, tasks) = (self.flags.data::<u8>(), self.before.len() - 1);
        let mut offsets = ctx.uninit(DType::Int64, &[self.before[tasks]])?;
        let output = SharedSlice::new(offsets.fresh::<i64>());
        let (rows, (row_len, stride)) = layout.split_last_run();
        ctx.run(tasks, |task| {
            // SAFETY: each task has the range that its count was given.
            let output = unsafe { output.slice(self.before[task]..self.before[task + 1]) };
            let (mut next, mut found) = (task * CHUNK, 0);
            for row in rows.offsets_from(next / row_len) {
                let columns = next % row_len..row_len.min(next % row_len + CHUNK - next % CHUNK);
                for (column, &flag) in columns.clone().zip(&flags[next..]) {
                    // Storing before testing avoids a branch that a random mask would mispredict.
                    let Some(slot) = output.get_mut(found) else { return Ok(()) };
                    *slot = (row as isize + column as isize * stride) as i64;
                    found += usize::from(flag != 0);
                }
                next += columns.len();
                if found == output.len() {
                    break;
                }
            }
            Ok(())
        })?;
        Ok(offsets)
    }
}
