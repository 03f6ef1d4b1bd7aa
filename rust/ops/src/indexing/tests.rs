use ndarray::{Axis, Dimension, Slice};
use tensorscope_base::testing::Seeded;
use tensorscope_base::{Bool, ErrorKind};
use tensorscope_core::testing::{Fixture, scattered, to_vec};

use super::*;

/// The numbers from 0 up, in a random layout.
fn numbered(ctx: &Context, shape: &[usize], random: &mut Seeded) -> Tensor {
    let numbers = creation::positions(ctx, shape.iter().product()).unwrap();
    scattered(ctx, &views::reshape_to(ctx, &numbers, shape).unwrap(), random)
}

/// What Python's `range(len)[start:stop:step]` holds, by its definition.
fn python_range(start: Option<i64>, stop: Option<i64>, step: i64, len: i64) -> Vec<i64> {
    let resolve = |bound: i64| if bound < 0 { bound + len } else { bound };
    let candidates: Vec<_> = if step > 0 { (0..len).collect() } else { (0..len).rev().collect() };
    let before = |position: i64, bound: i64| (resolve(bound) - position) * step.signum() > 0;
    let inside = |&it: &i64| {
        start.is_none_or(|start| !before(it, start)) && stop.is_none_or(|stop| before(it, stop))
    };
    candidates.into_iter().filter(inside).step_by(step.unsigned_abs() as usize).collect()
}

#[test]
fn ranges_are_pythons() {
    let bounds = || (-7..=7).map(Some).chain([None]);
    for (start, stop) in bounds().flat_map(|start| bounds().map(move |stop| (start, stop))) {
        for (step, len) in
            [-6, -2, -1, 1, 3].into_iter().flat_map(|step| [(step, 0), (step, 1), (step, 5)])
        {
            let (first, count) = resolve_range(start, stop, step, len).unwrap();
            let positions: Vec<_> = (0..count as i64).map(|i| first as i64 + i * step).collect();
            assert_eq!(
                positions,
                python_range(start, stop, step, len as i64),
                "{start:?}:{stop:?}:{step}"
            );
        }
    }
    assert_eq!(resolve_range(Some(i64::MAX), Some(i64::MIN), i64::MIN, 5).unwrap(), (4, 1));
}

#[test]
fn slices_of_any_view_agree_with_ndarray() {
    let (fixture, mut random) = (Fixture::new(), Seeded(5));
    for _ in 0..1000 {
        let shape: Vec<_> = (0..random.below(5)).map(|_| 1 + random.below(5)).collect();
        let x = numbered(&fixture.ctx(), &shape, &mut random);
        let (mut expected, mut axis, mut terms) = (x.view::<i64>(), 0, vec![]);
        for &len in &shape {
            let (start, step) = (random.below(len), 1 + random.below(3));
            match random.below(3) {
                0 => {
                    terms.push(IndexTerm::At(start as i64 - len as i64));
                    expected = expected.index_axis_move(Axis(axis), start);
                }
                kind => {
                    let step = if kind == 1 { step as isize } else { -(step as isize) };
                    terms.push(IndexTerm::Range {
                        start: Some(start as i64),
                        stop: None,
                        step: step as i64,
                    });
                    let slice = if step > 0 { Slice::from(start..) } else { Slice::from(..=start) };
                    expected.slice_axis_inplace(Axis(axis), slice.step_by(step));
                    axis += 1;
                }
            }
        }
        assert_eq!(slice(&x, &terms).unwrap().view::<i64>(), expected, "{x:?} by {terms:?}");
    }
}

#[test]
fn take_and_scatter_add_agree_with_plain_loops() {
    let (fixture, mut random) = (Fixture::new(), Seeded(6));
    let ctx = fixture.ctx();
    for round in 0..300 {
        let longest = if round % 50 == 0 { 60 } else { 5 };
        let shape: Vec<_> = (0..1 + random.below(3)).map(|_| 1 + random.below(longest)).collect();
        let (x, axis) = (numbered(&ctx, &shape, &mut random), random.below(shape.len()));
        let picks: Vec<_> =
            (0..random.below(2 * longest)).map(|_| random.below(shape[axis]) as i32).collect();
        let indices = ctx.tensor(&picks, &[picks.len()]).unwrap();
        let taken = take(&ctx, &x, &indices, axis as i64).unwrap();

        let mut sums = to_vec::<i64>(&x);
        for (mut index, &value) in taken.view::<i64>().indexed_iter() {
            index[axis] = picks[index[axis]] as usize;
            assert_eq!(value, x.view::<i64>()[index.slice()]);
            sums[value as usize] += value;
        }
        let terms = [vec![IndexTerm::ALL; axis], vec![IndexTerm::Tensor(&indices)]].concat();
        scatter(&ctx, &x, &terms, &taken, ScatterMode::Add).unwrap();
        assert_eq!(to_vec::<i64>(&x), sums);
    }
}

#[test]
fn a_mask_selects_in_row_major_order_across_chunks() {
    let (fixture, mut random) = (Fixture::new(), Seeded(7));
    let ctx = fixture.ctx();
    for shape in [[3, 4], [50_000, 3], [3, 70_000], [0, 4], [400, 400]] {
        let x = numbered(&ctx, &shape, &mut random);
        let flags: Vec<_> = (0..x.size()).map(|_| Bool(random.pick(&[0, 0, 1, 9]))).collect();
        let mask = scattered(&ctx, &ctx.tensor(&flags, &shape).unwrap(), &mut random);
        let expected: Vec<_> = (0..x.size() as i64).filter(|&i| flags[i as usize].get()).collect();
        assert_eq!(
            to_vec::<i64>(&select(&ctx, &x, &[IndexTerm::Tensor(&mask)]).unwrap()),
            expected
        );
        let columns: Vec<_> = expected.iter().map(|i| i % shape[1] as i64).collect();
        assert_eq!(to_vec::<i64>(&nonzero(&ctx, &mask).unwrap()[1]), columns);
    }
}

#[test]
fn a_mask_of_any_density_selects_and_fills() {
    let (fixture, mut random) = (Fixture::new(), Seeded(8));
    for (ctx, rarity) in fixture.each_isa().flat_map(|ctx| [1, 2, 500].map(|it| (ctx, it))) {
        for (len, wanted) in [(63, true), (64, false), (70_001, true), (70_001, false)] {
            let flags: Vec<_> =
                (0..len).map(|_| Bool::from((random.below(rarity) == 0) == wanted)).collect();
            let (x, mask) =
                (creation::positions(&ctx, len).unwrap(), ctx.tensor(&flags, &[len]).unwrap());
            let (terms, is_set) =
                ([IndexTerm::Tensor(&mask)], |at: &i64| flags[*at as usize].get());
            let selected = to_vec::<i64>(&select(&ctx, &x, &terms).unwrap());
            assert!(selected.into_iter().eq((0..len as i64).filter(is_set)));
            scatter_scalar(&ctx, &x, &terms, Scalar::Int(-1), ScatterMode::Replace).unwrap();
            let filled = (0..len as i64).map(|at| if is_set(&at) { -1 } else { at });
            assert!(to_vec::<i64>(&x).into_iter().eq(filled));
        }
    }
}

#[test]
fn a_bad_index_writes_nothing_and_overlapping_operands_are_read_first() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let x = ctx.tensor(&[2i64, 0, 1], &[3]).unwrap();
    let bad = ctx.tensor(&[0, 3], &[2]).unwrap();
    let error =
        scatter_scalar(&ctx, &x, &[IndexTerm::Tensor(&bad)], Scalar::Int(9), ScatterMode::Replace)
            .unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Index(_)));
    scatter(&ctx, &x, &[IndexTerm::Tensor(&x)], &x, ScatterMode::Replace).unwrap();
    assert_eq!(to_vec::<i64>(&x), [0, 1, 2]);
}
