//! The position of a minimum or maximum.

use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};
use tensorscope_base::DType;

use super::extreme::{Extreme, HasExtremes, beats, is_nan};
use super::fold::{Fold, finish};
use super::{Reducer, SpacedRows, Traversal};
use crate::movement::zero_bits;
use crate::{Isa, with_simd};

/// A row is scanned for values alone, and only its best block is then searched for the position.
const BLOCK_BYTES: usize = 2048;
/// How many columns keep their best elements on the stack at once.
const COLUMNS: usize = 256;

/// The best element so far.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct BestSoFar {
    /// The element, in the first bytes.
    value: [u8; 8],
    position: u64,
}

impl BestSoFar {
    #[inline(always)]
    fn new<T: Pod>(element: T, position: u64) -> Self {
        let mut value = [0; 8];
        value[..size_of::<T>()].copy_from_slice(bytes_of(&element));
        Self { value, position }
    }

    #[inline(always)]
    fn element<T: Pod>(&self) -> T {
        pod_read_unaligned(&self.value[..size_of::<T>()])
    }

    #[inline(always)]
    fn yields_to<T: HasExtremes, const GREATEST: bool>(&self, element: T, position: u64) -> bool {
        let held = self.element();
        beats::<T, GREATEST>(element, held)
            | (!beats::<T, GREATEST>(held, element) & (position < self.position))
    }

    #[inline(always)]
    fn consider<T: HasExtremes, const GREATEST: bool>(&mut self, element: T, position: u64) {
        if self.yields_to::<T, GREATEST>(element, position) {
            *self = Self::new(element, position);
        }
    }
}

pub(super) fn reducer<T: HasExtremes, const GREATEST: bool>() -> Reducer {
    Reducer {
        input: T::DTYPE,
        output: DType::Int64,
        state_size: size_of::<BestSoFar>(),
        traversal: Traversal::Positioned,
        start: |states, _| {
            cast_slice_mut(states).fill(BestSoFar::new(Extreme::<T, GREATEST>::NEUTRAL, u64::MAX));
        },
        settled: |_| false,
        along: along::<T, GREATEST>,
        across: across::<T, GREATEST>,
        merge: |states, others| {
            let records: &mut [BestSoFar] = cast_slice_mut(states);
            for (record, other) in records.iter_mut().zip(cast_slice::<_, BestSoFar>(others)) {
                record.consider::<T, GREATEST>(other.element(), other.position);
            }
        },
        finish: finish_positions,
    }
}

/// The reducer for booleans, whose rows are read only up to the first that is `WANTED`.
pub(super) fn first_flag<const WANTED: bool>() -> Reducer {
    let (along, across) = (along_flags::<WANTED>, across_flags::<WANTED>);
    Reducer { input: DType::Bool, along, across, ..reducer::<u8, WANTED>() }
}

fn across_flags<const WANTED: bool>(isa: Isa, rows: &SpacedRows, states: &mut [u8]) {
    const NONE: u32 = u32::MAX;
    let records: &mut [BestSoFar] = &mut cast_slice_mut(states)[..rows.len];
    let count = u32::try_from(rows.count).expect("rows come in tiles");
    with_simd!(isa, _ => for (number, records) in records.chunks_mut(COLUMNS).enumerate() {
        let firsts = &mut [NONE; COLUMNS][..records.len()];
        for row in 0..count {
            for (first, &flag) in firsts.iter_mut().zip(&rows.row::<u8>(row as usize)[number * COLUMNS..]) {
                *first = (*first).min(if (flag != 0) == WANTED { row } else { NONE });
            }
        }
        for (record, &first) in records.iter_mut().zip(&*firsts) {
            let (flag, row) = if first == NONE { (!WANTED, 0) } else { (WANTED, first) };
            record.consider::<u8, WANTED>(flag.into(), rows.position_of(row as usize));
        }
    });
}

fn along_flags<const WANTED: bool>(isa: Isa, rows: &SpacedRows, states: &mut [u8]) {
    let records: &mut [BestSoFar] = &mut cast_slice_mut(states)[..rows.count];
    with_simd!(isa, simd => for (index, record) in records.iter_mut().enumerate() {
        if !record.yields_to::<u8, WANTED>(WANTED.into(), rows.position_of(0)) {
            continue;
        }
        let (whole, rest) = rows.row::<u8>(index).as_chunks::<64>();
        let mut found = None;
        for (number, flags) in whole.iter().enumerate() {
            let bits = if WANTED { !zero_bits(simd, flags) } else { zero_bits(simd, flags) };
            if bits != 0 {
                found = Some(64 * number + bits.trailing_zeros() as usize);
                break;
            }
        }
        let in_rest = || Some(64 * whole.len() + rest.iter().position(|&it| (it != 0) == WANTED)?);
        let found = found.or_else(in_rest);
        let flag = u8::from(found.is_some() == WANTED);
        record.consider::<u8, WANTED>(flag, rows.position_of(found.unwrap_or(0)));
    });
}

fn finish_positions(states: &[u8], _: f64, results: &mut [u8]) {
    finish(states, results, |record: BestSoFar| record.position);
}

fn along<T: HasExtremes, const GREATEST: bool>(isa: Isa, rows: &SpacedRows, states: &mut [u8]) {
    let records: &mut [BestSoFar] = &mut cast_slice_mut(states)[..rows.count];
    let block_len = BLOCK_BYTES / size_of::<T>();
    with_simd!(isa, simd => {
        for (index, record) in records.iter_mut().enumerate() {
            let row: &[T] = rows.row(index);
            let (mut best, mut start) = (Extreme::<T, GREATEST>::NEUTRAL, 0);
            for (number, block) in row.chunks(block_len).enumerate() {
                let extreme = Extreme::<T, GREATEST>::block(simd, block, &best);
                if beats::<T, GREATEST>(extreme, best) {
                    (best, start) = (extreme, number * block_len);
                }
            }
            if record.yields_to::<T, GREATEST>(best, rows.position_of(start)) {
                let found = start + find(&row[start..row.len().min(start + block_len)], best);
                record.consider::<T, GREATEST>(best, rows.position_of(found));
            }
        }
    });
}

/// The index of the first element that is `extreme` or NaN. If a racing write has removed it, the
/// last index.
#[inline(always)]
fn find<T: HasExtremes>(block: &[T], extreme: T) -> usize {
    // A minimum over indices vectorises, and an early exit would not.
    let mut first = block.len() as u32 - 1;
    for (index, &element) in block.iter().enumerate() {
        let matches = (element == extreme) | is_nan(element);
        first = first.min(index as u32 | u32::from(matches).wrapping_sub(1));
    }
    first as usize
}

fn across<T: HasExtremes, const GREATEST: bool>(isa: Isa, rows: &SpacedRows, states: &mut [u8]) {
    let records: &mut [BestSoFar] = &mut cast_slice_mut(states)[..rows.len];
    let count = u32::try_from(rows.count).expect("rows come in tiles");
    let (mut bests, mut best_rows) = ([T::default(); COLUMNS], [0; COLUMNS]);
    with_simd!(isa, _ => {
        for (number, records) in records.chunks_mut(COLUMNS).enumerate() {
            let column = number * COLUMNS;
            let (bests, best_rows) = (&mut bests[..records.len()], &mut best_rows[..records.len()]);
            bests.copy_from_slice(&rows.row(0)[column..][..records.len()]);
            best_rows.fill(0);
            for first in (1..count).step_by(4) {
                let group = rows.group::<T, 4>(first as usize);
                advance::<T, GREATEST>(group, column, first, bests, best_rows);
            }
            for ((record, &best), &row) in records.iter_mut().zip(&*bests).zip(&*best_rows) {
                record.consider::<T, GREATEST>(best, rows.position_of(row as usize));
            }
        }
    });
}

/// Lets rows `first..first + 4` consider the best elements of the columns from `column` on.
#[inline(always)]
fn advance<T: HasExtremes, const GREATEST: bool>(
    [a, b, c, d]: [&[T]; 4],
    column: usize,
    first: u32,
    bests: &mut [T],
    best_rows: &mut [u32],
) {
    let (len, best_rows) = (bests.len(), &mut best_rows[..bests.len()]);
    let (a, b) = (&a[column..][..len], &b[column..][..len]);
    let (c, d) = (&c[column..][..len], &d[column..][..len]);
    for index in 0..len {
        let (mut best, mut best_row) = (bests[index], best_rows[index]);
        for (step, element) in [(0, a[index]), (1, b[index]), (2, c[index]), (3, d[index])] {
            let wins = beats::<T, GREATEST>(element, best);
            best = select_unpredictable(wins, element, best);
            best_row = select_unpredictable(wins, first + step, best_row);
        }
        (bests[index], best_rows[index]) = (best, best_row);
    }
}
