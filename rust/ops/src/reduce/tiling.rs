//! Cuts a reduction into two-dimensional rectangles: a tile of results by a tile of their elements.

use std::cmp::Reverse;

use smallvec::SmallVec;
use tensorscope_core::Layout;
use tensorscope_kernels::reduce::{ROW_GROUP, Traversal};

use super::axes::Reduced;

/// A run shorter than this wastes the vector units, so a longer, strided one is gathered instead.
const SHORT: usize = 16;
/// About how many elements a rectangle has.
const RECTANGLE_ELEMENTS: usize = 1 << 16;
/// The longest strided run. What lies between its elements is often wanted next, and must still
/// be in the cache then.
const STRIDED_RUN: usize = 1024;

/// An axis of the input.
#[derive(Clone, Copy)]
pub(super) struct ReductionAxis {
    pub len: usize,
    pub stride: isize,
    /// The stride in the result, if the axis is kept. Otherwise, that in the row-major numbering
    /// of one result's elements.
    pub step: isize,
}

impl ReductionAxis {
    const UNIT: Self = Self { len: 1, stride: 0, step: 0 };

    /// How far apart neighbours lie. A broadcast axis has no run to offer, so it counts as far.
    fn spacing(&self) -> usize {
        self.stride.unsigned_abs().wrapping_sub(1)
    }

    /// Greater for the axis along which a kernel runs faster.
    fn merit(&self) -> (bool, Reverse<usize>) {
        (self.len >= SHORT, Reverse(self.spacing()))
    }
}

/// Part of the run, with every other axis fixed.
#[derive(Clone, Copy)]
pub(super) struct ReductionTile {
    /// The sum of index times stride.
    pub offset: isize,
    /// The sum of index times step.
    pub position: isize,
    pub len: usize,
}

/// The kept axes or the reduced ones. One of them, the run, is cut into tiles.
pub(super) struct Tiling {
    /// Innermost first, and never empty.
    axes: SmallVec<[ReductionAxis; 4]>,
    run: usize,
    origin: ReductionTile,
}

impl Tiling {
    /// Takes axes innermost first.
    fn new(given: impl Iterator<Item = (usize, isize)>, traversal: Traversal, kept: bool) -> Self {
        let mut axes = SmallVec::<[ReductionAxis; 4]>::new();
        let (mut origin, mut size) = (ReductionTile { offset: 0, position: 0, len: 1 }, 1);
        for (len, stride) in given.filter(|&(len, _)| len != 1) {
            let step = if kept || traversal != Traversal::Free { size } else { 0 };
            size *= len as isize;
            if stride < 0 && traversal == Traversal::Free {
                origin.offset += (len as isize - 1) * stride;
                origin.position += (len as isize - 1) * step;
                axes.push(ReductionAxis { len, stride: -stride, step: -step });
            } else {
                axes.push(ReductionAxis { len, stride, step });
            }
        }
        if traversal != Traversal::Sequential {
            axes.sort_unstable_by_key(ReductionAxis::spacing);
        }
        axes.dedup_by(|outer, inner| {
            let continues = |outer, inner_step: isize| {
                inner_step.checked_mul(inner.len as isize) == Some(outer)
            };
            let merges = continues(outer.stride, inner.stride) && continues(outer.step, inner.step);
            inner.len *= if merges { outer.len } else { 1 };
            merges
        });
        if axes.is_empty() {
            axes.push(ReductionAxis::UNIT);
        }
        let run = match traversal {
            Traversal::Sequential => 0,
            _ => axes.iter().position(|axis| axis.len >= SHORT).unwrap_or(0),
        };
        Self { axes, run, origin }
    }

    pub fn run(&self) -> ReductionAxis {
        self.axes[self.run]
    }

    /// The length of every tile but the last of a run.
    pub fn tile_len(&self) -> usize {
        self.origin.len
    }

    pub fn tile_count(&self) -> usize {
        (0..self.axes.len()).map(|axis| self.tiles_along(axis)).product()
    }

    /// Tiles are numbered so that neighbours lie close in memory.
    pub fn tile(&self, mut number: usize) -> ReductionTile {
        let mut tile = self.origin;
        for (place, axis) in self.axes.iter().enumerate() {
            if number == 0 {
                break;
            }
            let tiles = self.tiles_along(place);
            let mut index = number % tiles;
            number /= tiles;
            if place == self.run {
                index *= tile.len;
                tile.len = tile.len.min(axis.len - index);
            }
            tile.offset += index as isize * axis.stride;
            tile.position += index as isize * axis.step;
        }
        tile
    }

    fn tiles_along(&self, place: usize) -> usize {
        let len = self.axes[place].len;
        if place == self.run { len.div_ceil(self.tile_len()) } else { len }
    }

    fn limit_tiles(&mut self, most: usize) {
        self.origin.len = self.run().len.min(most).max(1);
    }
}

/// How a reduction walks its input. It depends on the layout alone, never on the thread count.
pub(super) struct ReductionPlan {
    pub kept: Tiling,
    pub reduced: Tiling,
    /// Whether a rectangle's rows run across results, and not along the elements of one.
    pub across: bool,
}

impl ReductionPlan {
    /// A tile has at most `most_results` results.
    pub fn new(input: &Layout, axes: &Reduced, traversal: Traversal, most_results: usize) -> Self {
        let those = |reduced: bool| {
            let numbered = input.axes().enumerate().rev();
            numbered.filter(move |&(axis, _)| axes.contains(axis) == reduced).map(|(_, axis)| axis)
        };
        let mut kept = Tiling::new(those(false), Traversal::Free, true);
        let mut reduced = Tiling::new(those(true), traversal, false);
        let across = kept.run().merit() > reduced.run().merit();
        if across {
            kept.limit_tiles(most_results);
            reduced.limit_tiles((RECTANGLE_ELEMENTS / kept.tile_len()).next_multiple_of(ROW_GROUP));
        } else {
            reduced.limit_tiles(if reduced.run().stride == 1 {
                RECTANGLE_ELEMENTS
            } else {
                STRIDED_RUN
            });
            kept.limit_tiles(most_results.min(RECTANGLE_ELEMENTS / reduced.tile_len()));
        }
        Self { kept, reduced, across }
    }
}
