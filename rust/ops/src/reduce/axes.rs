//! Which axes a reduction removes.

use tensorscope_base::Result;
use tensorscope_core::{Context, Dims, Tensor, shape};

use crate::views::reshape_to;

/// The axes to reduce, as a caller gives them.
#[derive(Clone, Copy, Debug)]
pub struct Axes<'a> {
    /// Distinct axes, which may count from the end. `None` is all of them; an empty list is none.
    pub axes: Option<&'a [i64]>,
    /// Whether reduced axes stay in the result, with length 1.
    pub keep_dims: bool,
}

impl<'a> Axes<'a> {
    /// Every axis.
    pub const ALL: Self = Self { axes: None, keep_dims: false };

    /// The given axes.
    pub fn of(axes: &'a [i64]) -> Self {
        Self { axes: Some(axes), keep_dims: false }
    }

    /// The same axes, kept in the result with length 1.
    pub fn keep_dims(self) -> Self {
        Self { keep_dims: true, ..self }
    }

    pub(crate) fn resolve(self, input: &[usize]) -> Result<Reduced> {
        let mask = match self.axes {
            Some(axes) => shape::axes(axes, input.len())?.iter().map(|axis| 1 << axis).sum(),
            None => u64::MAX,
        };
        let mut reduced = Reduced { mask, count: 1, shape: Dims::new() };
        for (axis, &len) in input.iter().enumerate() {
            if !reduced.contains(axis) {
                reduced.shape.push(len);
                continue;
            }
            reduced.count *= len;
            if self.keep_dims {
                reduced.shape.push(1);
            }
        }
        Ok(reduced)
    }
}

/// Axes that have been checked against a shape.
pub(crate) struct Reduced {
    mask: u64,
    /// How many elements make one result.
    pub count: usize,
    /// The shape of the result.
    pub shape: Dims,
}

impl Reduced {
    pub fn contains(&self, axis: usize) -> bool {
        self.mask >> axis & 1 == 1
    }

    /// A matrix with a row for each result, of the elements that make it.
    pub fn rows(&self, ctx: &Context, x: &Tensor) -> Result<Tensor> {
        let mut order: Dims = (0..x.rank()).collect();
        order.sort_unstable_by_key(|&axis| (self.contains(axis), axis));
        let moved = x.with_layout(x.layout().permuted(&order))?;
        reshape_to(ctx, &moved, &[self.shape.iter().product(), self.count])
    }
}
