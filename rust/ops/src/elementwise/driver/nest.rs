//! The order in which elements are visited.

use std::iter::zip;
use std::ops::Range;

use smallvec::SmallVec;
use tensorscope_core::{Dims, Tensor};

use super::{JobInput, OPERANDS};

/// The most axes that one tile spans. Several short axes together make a run worth a kernel call.
pub(super) const TILE_RANK: usize = 4;

#[derive(Clone, Copy)]
struct NestAxis {
    len: usize,
    /// How much of the axis one tile covers.
    extent: usize,
    strides: [isize; OPERANDS],
}

/// A loop nest over the operands, with the innermost axis first.
pub(super) struct Nest {
    axes: SmallVec<[NestAxis; TILE_RANK]>,
    starts: [*mut u8; OPERANDS],
    widths: [usize; OPERANDS],
}

/// A box of elements, and where it starts in each operand.
pub(super) struct NestTile {
    pub extents: [usize; TILE_RANK],
    pub starts: [*mut u8; OPERANDS],
}

impl Nest {
    /// Plans tiles of at most `capacity` elements, a power of two. The target must not be empty.
    pub(super) fn new(
        target: &Tensor,
        start: *mut u8,
        inputs: &[JobInput],
        capacity: usize,
    ) -> Self {
        let mut nest =
            Self { axes: SmallVec::new(), starts: [start; OPERANDS], widths: [0; OPERANDS] };
        nest.widths[0] = target.dtype().size();
        for (operand, input) in zip(1.., inputs) {
            nest.starts[operand] = input.start.cast_mut();
            nest.widths[operand] = input.dtype.size();
        }
        for (depth, (len, stride)) in target.layout().axes().rev().enumerate() {
            if len > 1 {
                let mut strides = [0; OPERANDS];
                strides[0] = stride;
                for (operand, input) in zip(1.., inputs) {
                    strides[operand] = input.stride_from_end(depth);
                }
                nest.axes.push(NestAxis { len, extent: 1, strides });
            }
        }
        nest.follow_target();
        nest.merge();
        nest.cut(capacity);
        nest
    }

    /// Orders and turns the axes so that the target is written from low addresses to high.
    fn follow_target(&mut self) {
        for axis in self.axes.iter_mut().filter(|axis| axis.strides[0] < 0) {
            for operand in 0..OPERANDS {
                let reach =
                    ((axis.len - 1) * self.widths[operand]) as isize * axis.strides[operand];
                self.starts[operand] = self.starts[operand].wrapping_offset(reach);
                axis.strides[operand] *= -1;
            }
        }
        self.axes.sort_unstable_by_key(|axis| axis.strides[0]);
    }

    /// Joins neighbouring axes that are evenly spaced in every operand.
    fn merge(&mut self) {
        self.axes.dedup_by(|outer, inner| {
            let joins = inner.strides.map(|stride| stride * inner.len as isize) == outer.strides;
            if joins {
                inner.len *= outer.len;
            }
            joins
        });
    }

    /// The axis along which an input's elements are closest, if that is not the innermost.
    fn crossing_axis(&self) -> Option<usize> {
        let inner = self.axes.first()?;
        (1..OPERANDS).filter(|&input| inner.strides[input].abs() > 1).find_map(|input| {
            let distances = self.axes.iter().map(|axis| axis.strides[input].abs()).enumerate();
            let (closest, _) = distances.filter(|&(_, gap)| gap > 0).min_by_key(|&(_, gap)| gap)?;
            (closest > 0).then_some(closest)
        })
    }

    /// Chooses the tile. It takes the inner axes, but keeps one side for a crossing axis, so that a
    /// transposed input is read in whole cache lines too.
    fn cut(&mut self, capacity: usize) {
        let mut crossing = self.crossing_axis();
        let side = 1 << (capacity.ilog2() / 2);
        let mut room = crossing.map_or(capacity, |axis| capacity / self.axes[axis].len.min(side));
        let mut size = 1;
        for place in 0..self.axes.len().min(TILE_RANK) {
            let is_due = |axis: &mut usize| *axis == place || room < 2 || place == TILE_RANK - 1;
            if let Some(axis) = crossing.take_if(is_due) {
                self.axes[place..=axis].rotate_right(1);
                room = capacity / size;
            }
            let axis = &mut self.axes[place];
            // A cut at a round number keeps later tiles aligned.
            axis.extent = if axis.len <= room { axis.len } else { 1 << room.ilog2() };
            room = if axis.len <= room { room / axis.len } else { 1 };
            size *= axis.extent;
        }
    }

    pub(super) fn tile_count(&self) -> usize {
        self.axes.iter().map(|axis| axis.len.div_ceil(axis.extent)).product()
    }

    /// An operand's strides along the axes of a tile.
    pub(super) fn strides(&self, operand: usize) -> [isize; TILE_RANK] {
        std::array::from_fn(|place| self.axes.get(place).map_or(0, |axis| axis.strides[operand]))
    }

    /// The tiles with these numbers.
    pub(super) fn tiles(&self, numbers: Range<usize>) -> impl Iterator<Item = NestTile> {
        let mut corner = Dims::new();
        let mut rest = numbers.start;
        for axis in &self.axes {
            let count = axis.len.div_ceil(axis.extent);
            corner.push(rest % count * axis.extent);
            rest /= count;
        }
        numbers.map(move |_| {
            let tile = self.tile_at(&corner);
            for (index, axis) in zip(&mut corner, &self.axes) {
                *index += axis.extent;
                if *index < axis.len {
                    break;
                }
                *index = 0;
            }
            tile
        })
    }

    fn tile_at(&self, corner: &[usize]) -> NestTile {
        let mut tile = NestTile { extents: [1; TILE_RANK], starts: self.starts };
        for (extent, (&index, axis)) in zip(&mut tile.extents, zip(corner, &self.axes)) {
            *extent = axis.extent.min(axis.len - index);
        }
        for (&index, axis) in zip(corner, &self.axes) {
            for operand in 0..OPERANDS {
                let bytes = (index * self.widths[operand]) as isize * axis.strides[operand];
                tile.starts[operand] = tile.starts[operand].wrapping_offset(bytes);
            }
        }
        tile
    }
}
