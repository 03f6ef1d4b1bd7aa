use tensorscope_core::testing::Fixture;

use super::*;
use crate::nn::attention::plan::{AttentionLengths, AttentionPlan};
use crate::nn::{Attention, Causality, UndefinedRows};

#[test]
fn attention_with_every_option() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(11));
    // Heads of the query and of the key, queries, keys, and the lengths of a key and a value.
    let cases = [
        [4, 4, 5, 7, 3, 2],
        [6, 2, 13, 40, 32, 33],
        [2, 1, 1, 600, 8, 8],
        [1, 1, 301, 290, 5, 4],
        [6, 2, 1, 2100, 24, 17],
        [4, 1, 5, 1300, 16, 16],
        [3, 3, 30, 11, 4, 4],
        [2, 2, 3, 0, 4, 4],
        [2, 2, 3, 4, 0, 4],
    ];
    for (ctx, dtype) in fixture.each_isa().flat_map(|ctx| FLOATS.map(|dtype| (ctx, dtype))) {
        for [heads, shared, queries, keys, depth, width] in [cases; 2].concat() {
            let shapes =
                [[2, heads, queries, depth], [2, shared, keys, depth], [1, shared, keys, width]];
            let operands = shapes.map(|it| random(&ctx, dtype, &it, 2.0, seed));
            let scores = [2, heads, queries, keys];
            let (mask_dtype, mask_shape) =
                (seed.pick(&[DType::Bool, dtype]), scores.map(|len| seed.pick(&[1, len, len])));
            let mask =
                (seed.below(3) > 0).then(|| random(&ctx, mask_dtype, &mask_shape, 3.0, seed));
            let attention = Attention {
                scale: seed.pick(&[None, Some(-0.3)]),
                causality: seed.pick(&Causality::ALL),
                grouped: true,
                interleaves_heads: seed.below(2) == 0,
                undefined: UndefinedRows::ZeroIfMasked,
            };

            let [query, key, value] = operands.each_ref().map(to_vec::<f64>);
            let terms = mask.as_ref().map(|mask| spread(mask, &scores));
            let scale = attention.scale.unwrap_or(1.0 / (depth.max(1) as f64).sqrt());
            let mut expected = Vec::new();
            for row in 0..2 * heads * queries {
                let head = row / queries / (heads / shared);
                let score = |j: usize| {
                    let dot: f64 = (0..depth)
                        .map(|k| query[row * depth + k] * key[(head * keys + j) * depth + k])
                        .sum();
                    let is_hidden = match attention.causality {
                        Causality::None => false,
                        Causality::FromFirstKey => j > row % queries,
                        Causality::ToLastKey => j + queries > row % queries + keys,
                    };
                    match terms.as_ref().map(|terms| terms[row * keys + j]) {
                        _ if is_hidden => f64::NEG_INFINITY,
                        Some(term) => {
                            dot * scale + if mask_dtype == DType::Bool { term.ln() } else { term }
                        }
                        None => dot * scale,
                    }
                };
                let weights = naive_softmax(&(0..keys).map(score).collect::<Vec<_>>());
                let term = |j: usize, k| {
                    weights[j].max(0.0) * value[(head % shared * keys + j) * width + k]
                };
                expected.extend((0..width).map(|k| (0..keys).map(|j| term(j, k)).sum::<f64>()));
            }
            let scratch =
                attention.scratch(&ctx, dtype, shapes.each_ref().map(|it| &it[..])).unwrap();
            let result = taking(&ctx, scratch, |ctx| {
                attention.apply(ctx, operands.each_ref(), mask.as_ref())
            });
            assert_eq!(result.shape(), [2, heads, queries, width]);
            assert_near(&result, &expected, 64.0, &format!("{attention:?} with {mask:?}"));
        }
    }
}

#[test]
fn no_value_depends_on_the_number_of_threads() {
    let (fixtures, seed) =
        ([1, 2, 7].map(|threads| Fixture::with(threads, 1 << 30)), &mut Seeded(12));
    for [heads, shared, queries, keys] in [[8, 2, 1, 5000], [2, 1, 9, 3000], [2, 2, 150, 600]] {
        let shapes = [[heads, queries, 32], [shared, keys, 32], [shared, keys, 32]];
        let operands = shapes.map(|it| random(&fixtures[0].ctx(), DType::Float32, &it, 2.0, seed));
        let attention =
            Attention { causality: Causality::ToLastKey, grouped: true, ..Attention::default() };
        let [one, two, seven] = fixtures.each_ref().map(|it| {
            to_vec::<f32>(&attention.apply(&it.ctx(), operands.each_ref(), None).unwrap())
        });
        assert!(one == two && one == seven, "{shapes:?}");
    }
}

#[test]
fn a_hidden_infinity_reaches_the_same_queries_on_any_number_of_threads() {
    let mut values = vec![1f32; 384 * 64];
    values[150 * 64] = f32::INFINITY;
    let [one, five] = [1, 5].map(|threads| {
        let fixture = Fixture::with(threads, 1 << 30);
        let (ctx, causality) = (fixture.ctx(), Causality::FromFirstKey);
        let (x, values) = (
            ctx.zeros(DType::Float32, &[384, 64]).unwrap(),
            ctx.tensor(&values, &[384, 64]).unwrap(),
        );
        let result =
            Attention { causality, ..Attention::default() }.apply(&ctx, [&x, &x, &values], None);
        to_vec::<f32>(&result.unwrap()).into_iter().filter(|it| it.is_nan()).count()
    });
    assert_eq!(one, five);
}

#[test]
fn decoding_reads_a_long_cache_once_and_on_many_threads() {
    let gemm = tensorscope_kernels::gemm::Gemm::new(tensorscope_base::Isa::best(), DType::Float32);
    let lengths = AttentionLengths {
        heads: 32,
        sharers: 4,
        queries: 1,
        keys: 8192,
        depth: 128,
        width: 128,
        is_causal: true,
    };
    let plans = (1..=128).map(|threads| AttentionPlan::for_threads(gemm, lengths, threads));
    for (plan, threads) in plans.zip(1..) {
        assert_eq!((plan.stacked, plan.chunks, plan.packs), (4, 1, false));
        assert_eq!((plan.split.tasks, plan.split.participants), (128, threads));
    }
}

#[test]
fn undefined_rows_follow_their_rule() {
    let (fixture, nan) = (Fixture::new(), f64::NAN);
    let ctx = fixture.ctx();
    let (x, mask) = (ctx.tensor(&[1f32; 3], &[3, 1]).unwrap(), [0.0, f32::NEG_INFINITY, f32::NAN]);
    let mask = ctx.tensor(&mask, &[3, 1]).unwrap();
    for (undefined, expected) in [
        (UndefinedRows::ZeroIfMasked, [1.0, 0.0, nan]),
        (UndefinedRows::Nan, [1.0, nan, nan]),
        (UndefinedRows::Zero, [1.0, 0.0, 0.0]),
    ] {
        let result =
            Attention { undefined, ..Attention::default() }.apply(&ctx, [&x; 3], Some(&mask));
        assert_near(&result.unwrap(), &expected, 1.0, &format!("{undefined:?}"));
    }
}

#[test]
fn scratch_does_not_grow_with_the_sequences() {
    let fixture = Fixture::with(2, 1 << 30);
    let scratch =
        Attention::default().scratch(&fixture.ctx(), DType::Float32, [&[8, 1 << 20, 64]; 3]);
    assert!(scratch.unwrap() < 512 << 10);
}
