//! How many threads a piece of work gets, and how it is cut into tasks.
//!
//! The work is a batch of equal rectangles. It is laid out as one line of *cells*: by item, then by
//! band of columns, then by strip of rows. Each task is an even share of that line, so any number
//! of threads gets even work, whatever the sides divide by.
//!
//! A cut across the rows makes two tasks prepare the same columns. So rows are cut only where the
//! columns alone would not come out even.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tensorscope_base::Result;
use tensorscope_core::{Context, SharedSlice};

/// The cost that repays a thread: some 10 µs. A unit is one multiplication of the `float32` tile.
pub const THREAD_COST: usize = 1 << 20;

/// The most tasks for each thread. With several, one that starts late or runs slowly delays little.
const TASKS_PER_THREAD: usize = 4;

/// A share may be this part over the even one.
const SLACK: usize = 8;

/// One side of the rectangles.
#[derive(Clone, Copy, Debug)]
pub struct SplitSide {
    pub len: usize,
    /// It is cut only at multiples of this.
    pub unit: usize,
}

impl SplitSide {
    /// A side that is never cut.
    pub fn whole(len: usize) -> Self {
        Self { len, unit: len }
    }

    pub fn units(self) -> usize {
        self.len.div_ceil(self.unit)
    }
}

/// Work to be split. Nothing is empty.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    /// Of all of it.
    pub cost: usize,
    pub items: usize,
    pub rows: SplitSide,
    pub cols: SplitSide,
    /// The units of columns that repay reading the rows again. A task has fewer only if the
    /// threads need that.
    pub preferred_cols: usize,
}

/// The same rectangle of some consecutive items.
#[derive(Clone, Debug)]
pub struct TaskPart {
    pub items: Range<usize>,
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

/// Work, cut into tasks. More threads never give fewer.
#[derive(Clone, Copy, Debug)]
pub struct Split {
    /// The threads that it uses.
    pub participants: usize,
    pub tasks: usize,
    items: usize,
    /// Their units are a cell's sides.
    rows: SplitSide,
    cols: SplitSide,
}

/// The threads that work of this cost gets. The caller's own costs nothing to start, so a second
/// pays sooner than a third.
pub fn participants_for(cost: usize, threads: usize) -> usize {
    threads.min((cost / THREAD_COST).max(1 + usize::from(cost >= THREAD_COST / 4 * 5)))
}

/// The tasks that work of this cost gets, if it has the cells.
pub fn tasks_for(cost: usize, threads: usize) -> usize {
    match participants_for(cost, threads) {
        1 => 1,
        participants => participants * (cost / (4 * THREAD_COST)).clamp(1, TASKS_PER_THREAD),
    }
}

impl Split {
    #[inline]
    pub fn new(work: &Work, threads: usize) -> Self {
        let Work { items, rows, cols, .. } = *work;
        match participants_for(work.cost, threads) {
            1 => Self::of_items(items, 1, 1, [rows.len, cols.len]),
            participants => Self::among(work, participants),
        }
    }

    /// A task for each item, for items whose costs differ.
    pub fn one_by_one(cost: usize, items: usize, threads: usize) -> Self {
        Self::of_items(items, participants_for(cost, threads).min(items), items, [1, 1])
    }

    fn of_items(items: usize, participants: usize, tasks: usize, [rows, cols]: [usize; 2]) -> Self {
        Self {
            participants,
            tasks,
            items,
            rows: SplitSide::whole(rows),
            cols: SplitSide::whole(cols),
        }
    }

    fn among(work: &Work, participants: usize) -> Self {
        let Work { cost, items, rows, cols, preferred_cols } = *work;
        let (columns, strips) = (items.saturating_mul(cols.units()), rows.units());
        let split = |tasks: usize, rows, cols| Self {
            participants: participants.min(tasks),
            tasks,
            items,
            rows,
            cols,
        };

        // The wide tasks must suit every smaller number of threads too, or one of those would have
        // fallen back on more tasks than these.
        let wide = items.saturating_mul((cols.units() / preferred_cols).max(1));
        let wide_tasks = |participants: usize| wide.min(tasks_for(cost, participants));
        let is_even = |participants: usize| {
            let tasks = wide_tasks(participants);
            let busiest = (tasks.div_ceil(participants) as u128 * columns as u128)
                .div_ceil(tasks as u128) as usize;
            is_near([busiest, cols.unit.min(cols.len), participants], [items, cols.len])
        };
        if (2..=participants).all(is_even) {
            return split(wide_tasks(participants), SplitSide::whole(rows.len), cols);
        }
        let tasks = tasks_for(cost, participants);
        if strips == 1 || columns >= SLACK * participants {
            return split(tasks.min(columns), SplitSide::whole(rows.len), cols);
        }

        // The widest even band that gives ample cells, or else the even one that gives the most.
        let cells = |band: &SplitSide| (items * band.units()).saturating_mul(strips);
        let widths = (1..=preferred_cols.min(cols.units())).rev().chain([cols.units()]);
        let even = widths
            .map(|units| SplitSide { unit: units * cols.unit, ..cols })
            .filter(|band| is_near([band.units(), band.unit.min(band.len), 1], [1, band.len]));
        let band = (even.clone().find(|band| cells(band) >= 2 * SLACK * participants))
            .or_else(|| even.max_by_key(cells).filter(|band| cells(band) >= SLACK * participants))
            .unwrap_or(cols);
        split(tasks.min(cells(&band)), rows, band)
    }

    /// Whether some task has only some of the rows.
    pub fn cuts_rows(&self) -> bool {
        self.rows.unit < self.rows.len
    }

    /// The rectangles of a task.
    pub fn parts(&self, task: usize) -> impl Iterator<Item = TaskPart> + use<> {
        let Self { items, rows, cols, tasks, .. } = *self;
        let (bands, strips) = (cols.units(), rows.units());
        let mut cells = share(items * bands * strips, task, tasks);
        std::iter::from_fn(move || {
            let (first, left) = (cells.start, cells.len());
            if left == 0 {
                return None;
            }
            let (item, band, strip) =
                (first / strips / bands, first / strips % bands, first % strips);
            let counts = if strip > 0 || left < strips {
                [1, 1, left.min(strips - strip)]
            } else if band > 0 || left < bands * strips {
                [1, (left / strips).min(bands - band), strips]
            } else {
                [left / (bands * strips), bands, strips]
            };
            cells.start += counts.iter().product::<usize>();
            let range = |side: SplitSide, first: usize, count: usize| {
                first * side.unit..side.len.min((first + count) * side.unit)
            };
            let (rows, cols) = (range(rows, strip, counts[2]), range(cols, band, counts[1]));
            Some(TaskPart { items: item..item + counts[0], rows, cols })
        })
    }

    /// Calls `work(part, workspace)` for every part. Each thread has an equal share of `scratch`.
    #[inline]
    pub fn run<T: Send>(
        &self,
        ctx: &Context,
        scratch: &mut [T],
        work: impl Fn(TaskPart, &mut [T]) -> Result<()> + Sync,
    ) -> Result<()> {
        if self.tasks == 1 {
            ctx.check_stop()?;
            return work(
                TaskPart { items: 0..self.items, rows: 0..self.rows.len, cols: 0..self.cols.len },
                scratch,
            );
        }
        let (len, scratch) = (scratch.len() / self.participants, SharedSlice::new(scratch));
        let queue = TaskQueue::new(self);
        ctx.run_among(self.tasks, self.participants, &|_, participant| {
            let task = queue.next(participant).expect("the pool calls once for each task");
            // SAFETY: one thread at a time has a participant's number, and runs one task at a time.
            let workspace = unsafe { scratch.slice(participant * len..(participant + 1) * len) };
            self.parts(task).try_for_each(|part| work(part, workspace))
        })
    }
}

/// Hands out a split's tasks. Each thread starts on a run of its own, and then helps with the
/// others'. So it reads on where it stopped, and gets the weights that its caches kept last time.
pub struct TaskQueue {
    tasks: usize,
    runs: usize,
    /// How many tasks have been asked of each run.
    taken: [AtomicUsize; Self::MOST_RUNS],
}

impl TaskQueue {
    /// More threads share runs.
    const MOST_RUNS: usize = 64;

    pub fn new(split: &Split) -> Self {
        let runs = split.participants.min(Self::MOST_RUNS);
        Self { tasks: split.tasks, runs, taken: [const { AtomicUsize::new(0) }; _] }
    }

    /// A task that nobody has, unless all are taken.
    pub fn next(&self, participant: usize) -> Option<usize> {
        (participant..participant + self.runs).map(|run| run % self.runs).find_map(|run| {
            share(self.tasks, run, self.runs).nth(self.taken[run].fetch_add(1, Relaxed))
        })
    }
}

/// Share number `part` of `0..total`. The longer shares are spread evenly, so that any run of
/// shares is even too.
fn share(total: usize, part: usize, parts: usize) -> Range<usize> {
    let start = |part: usize| {
        part * (total / parts) + (part as u128 * (total % parts) as u128 / parts as u128) as usize
    };
    start(part)..start(part + 1)
}

/// Whether the product of `lengths` is within the slack of that of `even`.
fn is_near(lengths: [usize; 3], even: [usize; 2]) -> bool {
    let product = |lengths: &[usize]| lengths.iter().map(|&len| len as f64).product::<f64>();
    product(&lengths) <= product(&even) * (1.0 + 1.0 / SLACK as f64)
}

/// The least multiple of `unit` that cuts `len` into at most `count` pieces, and is not zero.
pub fn even_step(len: usize, count: usize, unit: usize) -> usize {
    len.div_ceil(count.max(1)).max(1).next_multiple_of(unit)
}
