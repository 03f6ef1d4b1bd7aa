//! What every plan must satisfy, over a grid of shapes and at 1 to 128 threads.

use std::ptr;

use tensorscope_base::DType::{self, Float16, Float32, Float64};
use tensorscope_base::Isa;
use tensorscope_kernels::gemm::{BlockFormat, Gemm, Matrix};

use crate::product::plan::{Problem, ProductMethod, ProductPlan};
use crate::product::split::{TaskPart, TaskQueue};

const MOST_THREADS: usize = 128;

#[derive(Clone, Copy, Debug)]
pub enum OperandKind {
    Strided(DType),
    TransposedRight,
    Packed(DType),
    Bytes,
    Blocks { quantizes: bool },
}

pub fn problem(isa: Isa, kind: OperandKind, [count, rows, depth, cols]: [usize; 4]) -> Problem {
    let (gemm, dtype, is_packed) = match kind {
        OperandKind::Strided(dtype) => (Gemm::new(isa, dtype), dtype, false),
        OperandKind::TransposedRight => (Gemm::new(isa, Float32), Float32, false),
        OperandKind::Packed(dtype) => (Gemm::of_floats(isa, dtype), dtype.widened(), true),
        OperandKind::Bytes => (Gemm::of_bytes(isa, false), Float32, true),
        OperandKind::Blocks { quantizes } => (
            Gemm::of_blocks(isa, BlockFormat::new(4, 32, false).unwrap(), quantizes),
            Float32,
            true,
        ),
    };
    let matrix = |rows, cols| Matrix::row_major(ptr::null_mut(), dtype, rows, cols);
    let right = if let OperandKind::TransposedRight = kind {
        matrix(cols, depth).transposed()
    } else {
        matrix(depth, cols)
    };
    Problem {
        gemm,
        matrices: [matrix(rows, depth), right, matrix(rows, cols)],
        count,
        is_packed,
        has_steps: is_packed,
    }
}

/// Calls `check` with each problem's plans for 1 to 128 threads.
fn for_each_problem(check: impl Fn(&Problem, &[ProductPlan], &str)) {
    let kinds = [
        OperandKind::Strided(Float32),
        OperandKind::Strided(Float16),
        OperandKind::Strided(Float64),
        OperandKind::TransposedRight,
        OperandKind::Packed(Float32),
        OperandKind::Packed(Float16),
        OperandKind::Bytes,
        OperandKind::Blocks { quantizes: false },
        OperandKind::Blocks { quantizes: true },
    ];
    let isas: Vec<_> = Isa::available().collect();
    let mut turn = 0;
    for rows in [1, 8, 49, 128, 1009, 2048, 100_000] {
        for depth in [3, 64, 384, 2048, 50_000] {
            for cols in [1, 10, 65, 384, 1009, 2048, 32_000] {
                for kind in kinds {
                    turn += 1;
                    let (isa, count) = (isas[turn % isas.len()], [1, 1, 1, 3, 12][turn % 5]);
                    let problem = problem(isa, kind, [count, rows, depth, cols]);
                    let plans: Vec<_> = (1..=MOST_THREADS)
                        .map(|threads| ProductPlan::new(&problem, threads))
                        .collect();
                    check(
                        &problem,
                        &plans,
                        &format!("{count} of {rows}x{depth}x{cols}, {kind:?}, {}", isa.name()),
                    );
                }
            }
        }
    }
}

fn area(part: &TaskPart) -> usize {
    part.items.len() * part.rows.len() * part.cols.len()
}

fn parts(plan: &ProductPlan) -> impl Iterator<Item = TaskPart> {
    (0..plan.split.tasks).flat_map(|task| plan.split.parts(task))
}

#[test]
fn more_threads_never_give_fewer_tasks_or_another_cut_of_the_depth() {
    for_each_problem(|_, plans, case| {
        assert!(plans.iter().map(|plan| plan.split.tasks).is_sorted(), "{case}");
        assert!(
            plans.iter().zip(1..).all(|(plan, threads)| plan.split.participants <= threads),
            "{case}"
        );
        let depths = |plan: &ProductPlan| {
            (plan.slab_depth, if let ProductMethod::Tiled(it) = plan.method { it.depth } else { 0 })
        };
        assert!(plans.iter().all(|plan| depths(plan) == depths(&plans[0])), "{case}");
    });
}

/// The thread that is free first takes the next task, as in the pool.
#[test]
fn the_largest_share_is_within_a_quarter_of_even() {
    let checked = std::cell::Cell::new(0);
    for_each_problem(|problem, plans, case| {
        let whole = parts(&plans[0]).next().unwrap();
        for (plan, threads) in plans
            .iter()
            .zip(1..)
            .filter(|(_, threads)| [2, 3, 5, 8, 16, 24, 48, 61, 64, 128].contains(threads))
        {
            let mut shares = vec![0; plan.split.participants];
            let queue = TaskQueue::new(&plan.split);
            for _ in 0..plan.split.tasks {
                let participant =
                    (0..shares.len()).min_by_key(|&participant| shares[participant]).unwrap();
                let task = queue.next(participant).unwrap();
                let work: usize = plan.split.parts(task).map(|it| area(&it)).sum();
                assert!(work > 0, "{case} has an empty task on {threads} threads");
                shares[participant] += work;
            }
            assert_eq!(shares.iter().sum::<usize>(), area(&whole), "{case} on {threads} threads");

            // The work allows it if each thread can have eight whole tiles of six rows by 64
            // columns, and four million multiplications.
            let [left, _, out] = problem.matrices;
            let cells =
                whole.items.len() * (whole.rows.len() / 6).max(1) * (whole.cols.len() / 64).max(1);
            let multiplications = problem.count * out.rows * out.cols * left.cols;
            let is_small =
                matches!(plan.method, ProductMethod::Small(_)) && whole.rows.len() < 32 * threads;
            if cells >= 8 * threads && multiplications >= threads << 22 && !is_small {
                let (largest, even) =
                    (*shares.iter().max().unwrap(), area(&whole) as f64 / threads as f64);
                assert!(
                    largest as f64 <= 1.25 * even,
                    "{case} on {threads} threads: {largest} for {even}"
                );
                checked.set(checked.get() + 1);
            }
        }
    });
    assert!(checked.get() > 8000, "only {} plans allowed it", checked.get());
}

/// The elements of both operands that a plan packs, widens or converts, for each step of depth.
fn packed(plan: &ProductPlan) -> usize {
    let ProductMethod::Tiled(method) = plan.method else { return 0 };
    let sides = |part: TaskPart| {
        let (rows, cols) = (part.rows.len(), part.cols.len());
        let together = if plan.rounds.is_some() && part.rows.start == 0 { cols } else { 0 };
        part.items.len() * (method.packed_lines(rows, cols) + together)
    };
    parts(plan).map(sides).sum()
}

#[test]
fn packing_stays_within_twice_that_of_one_thread() {
    for_each_problem(|_, plans, case| {
        let alone = packed(&plans[0]);
        for (plan, threads) in
            plans.iter().zip(1..).filter(|(_, threads)| threads % 8 == 0 || *threads < 8)
        {
            assert!(
                packed(plan) <= 2 * alone,
                "{case} on {threads} threads: {} for {alone}",
                packed(plan)
            );
        }
    });
}

#[test]
fn scratch_is_about_a_mebibyte_a_thread() {
    for_each_problem(|_, plans, case| {
        for plan in plans {
            assert!(plan.scratch_len() <= plan.split.participants * (3 << 19), "{case}: {plan:?}");
        }
    });
}

#[test]
fn small_products_use_few_threads() {
    let participants = |kind, shape| {
        ProductPlan::new(&problem(Isa::best(), kind, shape), MOST_THREADS).split.participants
    };
    for kind in [OperandKind::Strided(Float32), OperandKind::Packed(Float32), OperandKind::Bytes] {
        for shape in [[1, 4, 4, 4], [1, 64, 64, 64], [1, 1, 256, 256], [100, 8, 8, 8]] {
            assert_eq!(participants(kind, shape), 1, "{kind:?} {shape:?}");
        }
        assert!(
            participants(kind, [1, 128, 128, 128]) <= 2
                && participants(kind, [1, 8, 384, 384]) <= 4,
            "{kind:?}"
        );
    }
}

#[test]
fn large_products_use_a_whole_server() {
    let plan = |kind, shape, threads| ProductPlan::new(&problem(Isa::best(), kind, shape), threads);
    for kind in
        [OperandKind::Strided(Float32), OperandKind::TransposedRight, OperandKind::Packed(Float32)]
    {
        for threads in [16, 32, 64] {
            for shape in [
                [1, 2048, 2048, 2048],
                [1, 1, 2048, 8192],
                [1, 48, 1 << 20, 48],
                [1, 1, 1 << 26, 1],
            ] {
                assert_eq!(
                    plan(kind, shape, threads).split.participants,
                    threads,
                    "{kind:?} {shape:?}"
                );
            }
        }
        assert_eq!(plan(kind, [1, 1, 2048, 2048], 32).split.participants, 32, "{kind:?}");
    }
    assert_eq!(packed(&plan(OperandKind::Strided(Float32), [1, 2048, 2048, 2048], 64)), 2048);
}
