//! Scaled dot-product attention.
//!
//! A task takes some queries of one head past the keys and values, a block at a time, and keeps a
//! running softmax for each query. So scratch does not grow with the length of either sequence.

use std::ops::Range;
use std::{fmt, mem};

use tensorscope_base::{DType, Element, Result, ensure, error};
use tensorscope_core::{Context, Dims, Layout, SharedSlice, Tensor, shape};
use tensorscope_kernels::gemm::{Gemm, Matrix, pieces};
use tensorscope_kernels::nn::{Real, RunningSoftmax, scale};

use super::{check_dtype, check_float, count, scratch_charge, with_real};

/// The most queries of a task.
const QUERIES: usize = 192;
/// The keys of a block.
const KEYS: usize = 256;
/// The queries whose scores for a block exist at one time, in the first-level cache.
const STRIP: usize = 2 * Gemm::TILE_ROWS;
/// Multiplications that repay a second thread.
const PARALLEL_COST: usize = 1 << 20;

/// What a query gets when its softmax is not defined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UndefinedRows {
    /// Zeros if every key is masked, and NaN if a score is. So PyTorch does.
    #[default]
    ZeroIfMasked,
    /// NaN, as from a plain softmax.
    Nan,
    /// Zeros, as from a softmax whose NaNs are replaced.
    Zero,
}

/// `softmax(query keyᵀ * scale + mask) value`, over the last two axes. The others broadcast.
#[derive(Clone, Copy, Debug, Default)]
pub struct Attention {
    /// By default, the reciprocal root of a query's length.
    pub scale: Option<f64>,
    /// Whether query `i` sees only the keys up to `i`.
    pub causal: bool,
    /// Whether consecutive query heads may share a key and value head, on the third axis from the
    /// end.
    pub grouped: bool,
    /// What a query gets when its softmax is not defined.
    pub undefined: UndefinedRows,
    /// Whether the result is a view of memory in which each query's heads lie side by side.
    pub interleaves_heads: bool,
}

impl Attention {
    /// The result's shape, from those of the query, key and value.
    pub fn shape(&self, shapes: [&[usize]; 3]) -> Result<Dims> {
        let [query, key, value] = shapes;
        let refuse =
            |why: &dyn fmt::Display| error!("query {query:?}, key {key:?}, value {value:?}: {why}");
        let ([batch @ .., queries, depth], [.., keys, key_depth], [.., values, width]) =
            (query, key, value)
        else {
            return Err(refuse(&"each needs two axes"));
        };
        if depth != key_depth || keys != values {
            let (a, b) = if depth != key_depth { (depth, key_depth) } else { (keys, values) };
            return Err(refuse(&format_args!("{a} != {b}")));
        }
        let mut shape = Dims::from_slice(batch);
        for other in [key, value] {
            let mut other = Dims::from_slice(&other[..other.len() - 2]);
            let sharers = self.sharers(batch, &other);
            other.last_mut().into_iter().for_each(|heads| *heads *= sharers);
            shape = shape::broadcast(&shape, &other).map_err(|error| refuse(&error))?;
        }
        shape.extend([*queries, *width]);
        Ok(shape)
    }

    /// The result's layout.
    pub fn layout(&self, dtype: DType, shapes: [&[usize]; 3]) -> Result<Layout> {
        let shape = self.shape(shapes)?;
        shape::byte_size(dtype, &shape)?;
        let mut order: Dims = (0..shape.len()).collect();
        if let ([.., heads, queries, _], true) = (&mut order[..], self.interleaves_heads) {
            mem::swap(heads, queries);
        }
        let stored: Dims = order.iter().map(|&axis| shape[axis]).collect();
        Ok(Layout::row_major(&stored).permuted(&order))
    }

    /// How many of the heads in `batch` share each of those in `own`.
    fn sharers(&self, batch: &[usize], own: &[usize]) -> usize {
        match (batch.last(), own.last()) {
            (Some(&all), Some(&own))
                if self.grouped && own > 1 && all > 0 && all.is_multiple_of(own) =>
            {
                all / own
            }
            _ => 1,
        }
    }

    /// The scratch of [`Self::apply`].
    pub fn scratch(&self, ctx: &Context, dtype: DType, shapes: [&[usize]; 3]) -> Result<u64> {
        let plan = Plan::new(ctx, dtype, &self.shape(shapes)?, shapes[1]);
        Ok(plan.map_or(0, |plan| {
            scratch_charge(dtype.widened(), plan.lane_len().saturating_mul(plan.lanes))
        }))
    }

    /// Attends. A boolean `mask` is true where a key counts, and a float one is added to the
    /// scores. It broadcasts to their shape.
    pub fn apply(
        &self,
        ctx: &Context,
        operands: [&Tensor; 3],
        mask: Option<&Tensor>,
    ) -> Result<Tensor> {
        let ([query, key, value], dtype) = (operands, operands[0].dtype());
        check_float("query", query)?;
        check_dtype("key", key, dtype)?;
        check_dtype("value", value, dtype)?;
        let layout = self.layout(dtype, operands.map(Tensor::shape))?;
        let (shape, batch) = (&layout.shape, &layout.shape[..layout.shape.len() - 2]);
        let mask = mask.map(|mask| spread_mask(mask, dtype, shape, key)).transpose()?;
        let Some(plan) = Plan::new(ctx, dtype, shape, key.shape()) else {
            return ctx.zeros(dtype, shape)?.with_layout(layout);
        };
        let mut result = ctx.uninit(dtype, shape)?;
        let output = SharedSlice::new(result.fresh_bytes());
        let heads =
            |it: &Tensor| Heads::new(self, it.as_ptr().cast_mut(), it.dtype(), it.layout(), batch);
        let operands = [heads(query)?, heads(key)?, heads(value)?];
        let mask = mask.as_ref().map(heads).transpose()?;
        let out = Heads::new(self, output.as_mut_ptr(), dtype, &layout, batch)?;
        let work = Work { options: self, ctx, plan, operands, mask, out };
        // SAFETY: the heads are those of live tensors, whose shapes were checked together and
        // planned for. The result is new.
        unsafe { with_real!(dtype, T => work.run::<T>()) }?;
        result.with_layout(layout)
    }
}

fn spread_mask(mask: &Tensor, dtype: DType, result: &[usize], key: &Tensor) -> Result<Tensor> {
    let suits = [DType::Bool, DType::Float32, dtype].contains(&mask.dtype());
    ensure!(suits, "the mask, {mask}, must be bool or {dtype}; convert with astype");
    let mut scores = Dims::from_slice(result);
    scores[result.len() - 1] = key.shape()[key.rank() - 2];
    mask.broadcast_to(&scores)
        .map_err(|_| error!("the mask, {mask}, does not broadcast to the scores, {scores:?}"))
}

/// The matrices of an operand, one for each head of the result.
struct Heads {
    first: Matrix,
    starts: Layout,
}

impl Heads {
    fn new(
        options: &Attention,
        origin: *mut u8,
        dtype: DType,
        layout: &Layout,
        batch: &[usize],
    ) -> Result<Self> {
        let split = layout.shape.len() - 2;
        let [(rows, row_stride), (cols, col_stride)] =
            [split, split + 1].map(|axis| (layout.shape[axis], layout.strides[axis]));
        let own = Layout::from_axes(layout.axes().take(split), layout.offset);
        let sharers = options.sharers(batch, &own.shape);
        let mut distinct = Dims::from_slice(batch);
        distinct.last_mut().into_iter().for_each(|heads| *heads /= sharers);
        let starts = Layout::from_axes(
            own.broadcast_to(&distinct)?.axes().chain([(sharers, 0)]),
            own.offset,
        );
        let first = Matrix { origin, dtype, rows, cols, row_stride, col_stride };
        Ok(Self { first: first.shifted(-(layout.offset as isize)), starts })
    }

    fn get(&self, head: usize) -> Matrix {
        self.first.shifted(self.starts.offsets_from(head).next().expect("the head exists") as isize)
    }
}

#[derive(Clone, Copy)]
struct Plan {
    gemm: Gemm,
    /// The queries of a task, and the tasks of a head.
    rows: usize,
    cuts: usize,
    tasks: usize,
    lanes: usize,
    /// The elements for a task's queries, keys, values, scores, mask and sums.
    regions: [usize; 6],
}

impl Plan {
    /// There is none if the result is empty or there are no keys.
    fn new(ctx: &Context, dtype: DType, result: &[usize], key: &[usize]) -> Option<Self> {
        let ([batch @ .., queries, width], [.., keys, depth]) = (result, key) else { return None };
        if result.contains(&0) || *keys == 0 {
            return None;
        }
        let (gemm, heads) = (Gemm::new(ctx.isa(), dtype), count(batch));
        let cost = count(&[heads, *queries.max(&8), *keys, depth.saturating_add(*width)]);
        let threads = if cost < PARALLEL_COST { 1 } else { ctx.pool().threads() };
        let cuts = queries.div_ceil(QUERIES).max(threads.div_ceil(heads));
        let rows = queries.div_ceil(cuts).next_multiple_of(Gemm::TILE_ROWS).min(*queries);
        let (cuts, block) = (queries.div_ceil(rows), KEYS.min(*keys));
        let padded = |len: usize| len.next_multiple_of(gemm.panel_width());
        let regions = [
            [rows, *depth],
            [*depth, padded(block)],
            [block, padded(*width)],
            [STRIP.min(rows), block],
            [1, block],
            [rows, *width],
        ];
        let regions = regions.map(|sides| count(&sides).saturating_add(15) & !15);
        let tasks = heads.saturating_mul(cuts);
        Some(Self { gemm, rows, cuts, tasks, lanes: threads.min(tasks), regions })
    }

    fn lane_len(&self) -> usize {
        self.regions.iter().fold(0, |sum, &len| sum.saturating_add(len))
    }
}

/// What the tasks of one call share.
struct Work<'a> {
    options: &'a Attention,
    ctx: &'a Context<'a>,
    plan: Plan,
    operands: [Heads; 3],
    mask: Option<Heads>,
    out: Heads,
}

impl Work<'_> {
    /// # Safety
    /// The heads must be readable and of the planned shapes, and those of `out` this call's alone.
    unsafe fn run<T: Real>(&self) -> Result<()> {
        let Plan { rows, cuts, tasks, lanes, .. } = self.plan;
        let lane_len = self.plan.lane_len();
        let scratch = self.ctx.scratch::<T>(lane_len.saturating_mul(lanes));
        let mut scratch =
            scratch.map_err(|error| error.allocating("blocks of attention scores"))?;
        self.ctx.run_with(tasks, &mut scratch, lane_len, |task, scratch| {
            // Late queries come first, since under a causal mask they take longest.
            let first = (cuts - 1 - task % cuts) * rows;
            let rows = first..self.out.first.rows.min(first + rows);
            // SAFETY: the caller vouches for the heads, and each task has other rows or another
            // head.
            unsafe { self.attend(task / cuts, rows, scratch) }
        })
    }

    /// # Safety
    /// As for [`Self::run`], and no other thread may have these rows of this head.
    unsafe fn attend<T: Real>(
        &self,
        head: usize,
        rows: Range<usize>,
        mut scratch: &mut [T],
    ) -> Result<()> {
        let (gemm, isa, causal) = (self.plan.gemm, self.ctx.isa(), self.options.causal);
        let [queries, packed_keys, packed_values, scores, mask_row, sums] =
            self.plan.regions.map(|len| scratch.split_off_mut(..len).expect("the lane is planned"));
        let [query, key, value] = self.operands.each_ref().map(|heads| heads.get(head));
        let mask = self.mask.as_ref().map(|heads| heads.get(head));
        let (depth, width) = (query.cols, value.cols);
        let factor: T = self.options.scale.unwrap_or((depth.max(1) as f64).sqrt().recip()).cast();
        let mut states = [RunningSoftmax::<T>::start(); QUERIES];
        let progress = self.ctx.progress();

        let queries = dense(queries, rows.len(), depth);
        // SAFETY: the rows lie within the query, and `dense` has checked that the region holds
        // them.
        unsafe { gemm.copy_in_steps(&query.block(rows.clone(), 0..depth), &queries, &progress) }?;
        for block in pieces(if causal { key.rows.min(rows.end) } else { key.rows }, KEYS) {
            let (keys, values) =
                (key.block(block.clone(), 0..depth), value.block(block.clone(), 0..width));
            // SAFETY: the blocks lie within their operands, and the plan gave each whole panels.
            let (keys, values) = unsafe {
                let keys = gemm.pack(&keys.transposed(), packed_keys.as_mut_ptr().cast());
                (keys, gemm.pack(&values, packed_values.as_mut_ptr().cast()))
            };
            let (len, is_first) = (block.len(), block.start == 0);
            for strip in pieces(rows.len(), STRIP) {
                if causal && rows.start + strip.end <= block.start {
                    continue;
                }
                progress.multiplied(strip.len() * len * (depth + width + 16))?;
                let left = queries.block(strip.clone(), 0..depth);
                // SAFETY: the queries, the packed keys and the scores are separate regions of the
                // lane.
                unsafe { gemm.multiply(&left, &keys, &dense(scores, strip.len(), len), false) };
                for (row, scores) in strip.clone().zip(scores.chunks_mut(len)) {
                    let position = rows.start + row;
                    if let Some(mask) =
                        mask.filter(|mask| row == strip.start || mask.row_stride != 0)
                    {
                        let row = mask.block(position..position + 1, block.clone());
                        // SAFETY: the mask was broadcast to the scores, of which this is a part.
                        unsafe { read_mask(gemm, &row, &mut mask_row[..len]) };
                    }
                    let seen = if causal {
                        (position + 1).saturating_sub(block.start).min(len)
                    } else {
                        len
                    };
                    let (seen, unseen) = scores.split_at_mut(seen);
                    unseen.fill(T::default());
                    let decay = states[row].absorb(isa, seen, factor, mask.map(|_| &*mask_row));
                    if !is_first {
                        scale(isa, &mut sums[row * width..][..width], decay);
                    }
                }
                let out = dense(&mut sums[strip.start * width..], strip.len(), width);
                // SAFETY: the scores, the packed values and the sums are separate regions of the
                // lane.
                unsafe {
                    gemm.multiply(&dense(scores, strip.len(), len), &values, &out, !is_first)
                };
            }
        }

        for (state, sums) in states[..rows.len()].iter().zip(sums.chunks_mut(width)) {
            progress.advance(width)?;
            let total: f64 = state.total.cast();
            match self.options.undefined {
                UndefinedRows::ZeroIfMasked if total == 0.0 => {}
                UndefinedRows::Zero if total == 0.0 || total.is_nan() => sums.fill(T::default()),
                _ => scale(isa, sums, total.recip().cast()),
            }
        }
        let out = self.out.get(head).block(rows.clone(), 0..width);
        // SAFETY: the rows lie within the new result, and no other task has them.
        unsafe { gemm.copy_in_steps(&dense(sums, rows.len(), width), &out, &progress) }
    }
}

fn dense<T: Real>(region: &mut [T], rows: usize, cols: usize) -> Matrix {
    Matrix::row_major(region[..rows * cols].as_mut_ptr().cast(), T::DTYPE, rows, cols)
}

/// Reads one row of a mask as the terms to add.
///
/// # Safety
/// The row must be readable.
unsafe fn read_mask<T: Real>(gemm: Gemm, row: &Matrix, terms: &mut [T]) {
    // SAFETY: the row is readable, and `dense` checks that `terms` is as long.
    unsafe { gemm.copy(row, &dense(terms, 1, row.cols)) };
    if row.dtype == DType::Bool {
        let (kept, hidden) = (T::default(), f64::NEG_INFINITY.cast());
        terms.iter_mut().for_each(|term| *term = if *term == T::default() { hidden } else { kept });
    }
}
