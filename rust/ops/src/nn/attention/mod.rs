//! Scaled dot-product attention.
//!
//! It is two products of the engine with a running softmax between them, a block of keys at a time.
//! So scratch does not grow with the length of either sequence.

pub(super) mod plan;
mod task;

use std::{fmt, mem};

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::{Context, Dims, Layout, SharedSlice, Tensor, shape};
use tensorscope_kernels::gemm::Matrix;

use self::plan::{AttentionLengths, AttentionPlan};
use self::task::AttentionCall;
use super::{check_dtype, check_float, count, scratch_charge, with_real};

/// Which keys a query's position hides from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Causality {
    /// None.
    #[default]
    None,
    /// The first query sees the first key, and each later one a key more.
    FromFirstKey,
    /// The last query sees every key, and each earlier one a key fewer. So it is when the queries
    /// follow cached keys.
    ToLastKey,
}

impl Causality {
    /// Every kind.
    pub const ALL: [Self; 3] = [Self::None, Self::FromFirstKey, Self::ToLastKey];

    /// Its name in Java.
    pub fn name(self) -> &'static str {
        ["none", "fromFirstKey", "toLastKey"][self as usize]
    }
}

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
    /// Which keys each query sees.
    pub causality: Causality,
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
        Ok(self.lengths(&self.shape(shapes)?, shapes).map_or(0, |lengths| {
            let [own, partials] = AttentionPlan::new(ctx, dtype, lengths).scratch_lens();
            scratch_charge(dtype.widened(), own.saturating_add(partials))
        }))
    }

    /// There are none if the result is empty or there are no keys.
    fn lengths(
        &self,
        result: &[usize],
        [_, key, value]: [&[usize]; 3],
    ) -> Option<AttentionLengths> {
        let (&[ref batch @ .., queries, width], &[.., keys, depth]) = (result, key) else {
            return None;
        };
        let [by_key, by_value] = [key, value].map(|it| match &it[..it.len() - 2] {
            [] | [.., 1] => batch.last().copied().unwrap_or(1),
            own => self.sharers(batch, own),
        });
        let (fewer, more) = (by_key.min(by_value), by_key.max(by_value));
        let sharers = if more.is_multiple_of(fewer) { fewer } else { 1 };
        (!result.contains(&0) && keys > 0).then(|| AttentionLengths {
            heads: count(batch),
            sharers,
            queries,
            keys,
            depth,
            width,
            is_causal: self.causality != Causality::None,
        })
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
        let Some(lengths) = self.lengths(shape, operands.map(Tensor::shape)) else {
            return ctx.zeros(dtype, shape)?.with_layout(layout);
        };
        let mut result = ctx.uninit(dtype, shape)?;
        let output = SharedSlice::new(result.fresh_bytes());
        let heads =
            |it: &Tensor| Heads::new(self, it.as_ptr().cast_mut(), it.dtype(), it.layout(), batch);
        let operands = [heads(query)?, heads(key)?, heads(value)?];
        let mask = mask.as_ref().map(heads).transpose()?;
        let out = Heads::new(self, output.as_mut_ptr(), dtype, &layout, batch)?;
        let call = AttentionCall {
            options: self,
            plan: AttentionPlan::new(ctx, dtype, lengths),
            operands,
            mask,
            out,
        };
        // SAFETY: the heads are those of live tensors, whose shapes were checked together and
        // planned for. The result is new.
        unsafe { with_real!(dtype, T => call.run::<T>(ctx)) }?;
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
