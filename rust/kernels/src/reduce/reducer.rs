//! The kernels of one reduction on one dtype, with their types erased.

use bytemuck::{Pod, cast_slice};
use tensorscope_base::DType;

use crate::Isa;

/// How many rows [`Reducer::across`] combines before it touches a state. It is fastest on a
/// multiple of this.
pub const ROW_GROUP: usize = 8;

/// Evenly spaced rows of adjacent elements. Offsets and lengths count elements.
#[derive(Clone, Copy)]
pub struct SpacedRows<'a> {
    /// Memory that holds every row, aligned for the element type.
    pub data: &'a [u8],
    /// Where the first row starts.
    pub first: usize,
    /// The distance from one row to the next.
    pub stride: isize,
    /// The number of rows.
    pub count: usize,
    /// The length of each row.
    pub len: usize,
    /// The position of the first element among all that share its state.
    pub position: usize,
    /// How far the position advances with each element that a state takes in.
    pub position_step: usize,
}

impl<'a> SpacedRows<'a> {
    #[inline(always)]
    pub(super) fn row<T: Pod>(&self, index: usize) -> &'a [T] {
        let start = self.first.wrapping_add_signed(self.stride * index as isize);
        &cast_slice(self.data)[start..][..self.len]
    }

    /// `N` rows from `first` on. The last row stands in for those past the end.
    #[inline(always)]
    pub(super) fn group<T: Pod, const N: usize>(&self, first: usize) -> [&'a [T]; N] {
        let mut group = [&[][..]; N];
        for (index, row) in (first..).zip(&mut group) {
            *row = self.row(index.min(self.count - 1));
        }
        group
    }

    #[inline(always)]
    pub(super) fn position_of(&self, index: usize) -> u64 {
        (self.position + index * self.position_step) as u64
    }
}

/// Which end of the order is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extremum {
    /// The minimum.
    Least,
    /// The maximum.
    Greatest,
}

/// What a reducer asks of the order in which it is fed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traversal {
    /// Nothing.
    Free,
    /// Any order, but with true positions, which rise within one call.
    Positioned,
    /// Row-major order, with no merging.
    Sequential,
}

/// A reduction of one dtype. States and results travel as bytes, aligned to 8.
#[derive(Clone, Copy)]
pub struct Reducer {
    /// The dtype that rows must have.
    pub input: DType,
    /// The dtype that `finish` writes.
    pub output: DType,
    /// The bytes in one state, which are no fewer than those in one result.
    pub state_size: usize,
    /// The order in which it may be fed.
    pub traversal: Traversal,
    /// Empties the states. Those of [`Reducer::variance`] each take the mean that the function
    /// gives for their index.
    pub start: fn(states: &mut [u8], mean: &dyn Fn(usize) -> f64),
    /// Whether no further element could change any of the results.
    pub settled: fn(states: &[u8]) -> bool,
    /// Feeds each row to a state of its own.
    pub along: fn(Isa, &SpacedRows, states: &mut [u8]),
    /// Feeds each column to a state of its own.
    pub across: fn(Isa, &SpacedRows, states: &mut [u8]),
    /// Adds what other states have seen.
    pub merge: fn(states: &mut [u8], others: &[u8]),
    /// Writes the results. `count` is the number of elements behind each, less any correction.
    pub finish: fn(states: &[u8], count: f64, results: &mut [u8]),
}
