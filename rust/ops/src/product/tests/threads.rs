//! Plans that only many threads or odd shapes get, run for real.

use tensorscope_base::DType::{Float16, Float32};
use tensorscope_base::Isa;
use tensorscope_base::testing::Seeded;
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};

use super::planner::{OperandKind, problem};
use crate::movement::astype;
use crate::nn::{Activation, Linear, LinearEpilogue, Weight};
use crate::product::plan::ProductPlan;
use crate::product::{BlockFormat, PackedWeight};

const THREADS: [usize; 4] = [1, 2, 5, 32];

/// Whether a plan has slabs, shared packing, and several rounds of that.
fn features(plan: &ProductPlan) -> [bool; 3] {
    [
        plan.slabs > 1,
        plan.rounds.is_some(),
        plan.rounds.is_some_and(|it| it.depth < plan.slab_depth.min(3000)),
    ]
}

/// A product with a plan that has these features. Which has one depends on the tile's shape.
fn product_with(wanted: [bool; 3], isa: Isa, kinds: &[OperandKind]) -> (OperandKind, [usize; 3]) {
    let mut products = Vec::new();
    for rows in [3, 40, 70, 130, 250, 400, 700, 1600] {
        for depth in [90, 1000, 3100, 9001, 20_000] {
            for cols in [9, 16, 33, 65, 150, 321] {
                products.extend(kinds.iter().map(|&kind| (kind, [rows, depth, cols])));
            }
        }
    }
    products.retain(|&(kind, [rows, depth, cols])| {
        let problem = problem(isa, kind, [1, rows, depth, cols]);
        THREADS[1..].iter().any(|&threads| features(&ProductPlan::new(&problem, threads)) == wanted)
    });
    let cheapest = products.into_iter().min_by_key(|(_, shape)| shape.iter().product::<usize>());
    cheapest.unwrap_or_else(|| panic!("no plan has {wanted:?} on {}", isa.name()))
}

#[test]
fn every_kind_of_plan_gives_the_bits_of_one_thread() {
    let fixtures = THREADS.map(|threads| Fixture::with(threads, 1 << 30));
    for isa in Isa::available() {
        compare_thread_counts(fixtures.each_ref().map(|it| {
            let ctx = it.ctx();
            Context::new(ctx.account(), ctx.pool(), isa)
        }));
    }
}

fn compare_thread_counts([ctx, others @ ..]: [Context; THREADS.len()]) {
    let seed = &mut Seeded(1);
    let kinds = [
        OperandKind::Strided(Float32),
        OperandKind::Strided(Float16),
        OperandKind::Packed(Float16),
        OperandKind::Blocks { quantizes: false },
    ];
    let shapes = [
        [700, 90, 70],
        [400, 3100, 150],
        [1600, 7000, 65],
        [70, 9001, 33],
        [3, 5000, 200],
        [66, 1000, 321],
    ];
    let rare =
        [[true, false, false], [true, true, false], [false, true, false], [false, true, true]]
            .map(|wanted| product_with(wanted, ctx.isa(), &kinds));
    for (kind, [rows, depth, cols]) in
        kinds.into_iter().flat_map(|kind| shapes.map(|it| (kind, it))).chain(rare)
    {
        let (dtype, weight_dtype) = match kind {
            OperandKind::Strided(dtype) => (dtype, dtype),
            _ => (Float32, Float16),
        };
        let mut noise = |dtype, shape: &[usize]| {
            let values: Vec<f32> =
                (0..shape.iter().product()).map(|_| seed.signed_unit() as f32).collect();
            astype(&ctx, &ctx.tensor(&values, shape).unwrap(), dtype).unwrap()
        };
        let (x, weight, bias) = (
            noise(dtype, &[rows, depth]),
            noise(weight_dtype, &[depth, cols]),
            noise(dtype, &[cols]),
        );
        let weight = crate::views::transpose(&weight).unwrap();
        let packed = match kind {
            OperandKind::Blocks { .. } => {
                PackedWeight::quantize(&ctx, &weight, BlockFormat::new(4, 32, true).unwrap(), false)
            }
            _ => PackedWeight::of_floats(&ctx, &weight),
        };
        let packed = packed.unwrap();
        let weight = if let OperandKind::Strided(_) = kind {
            Weight::Plain((&weight).into())
        } else {
            Weight::Packed(&packed)
        };
        let epilogue = LinearEpilogue {
            bias: Some((&bias).into()),
            activation: Some(Activation::Relu),
            residual: None,
        };
        let run = |ctx: &Context| -> Tensor {
            Linear { x: (&x).into(), weight, epilogue }.run(ctx).unwrap()
        };
        let alone = to_vec::<f32>(&run(&ctx));
        for ctx in others {
            let (threads, isa) = (ctx.pool().threads(), ctx.isa().name());
            assert!(
                to_vec::<f32>(&run(&ctx)) == alone,
                "{kind:?} {rows}x{depth}x{cols} on {threads} threads with {isa}"
            );
        }
    }
}
