use tensorscope_core::testing::Fixture;

use super::linear::{SIZES, epilogue, finished, naive_sums, run, terms};
use super::*;
use crate::nn::{Activation, Linear, LinearEpilogue, Weight};
use crate::product::{BlockFormat, PackedWeight, StoredBlocks};

fn apply(ctx: &Context, x: &Tensor, weight: &PackedWeight) -> Tensor {
    run(
        ctx,
        Linear { x: x.into(), weight: Weight::Packed(weight), epilogue: LinearEpilogue::default() },
    )
}

/// The weights of stored blocks, by their definition.
fn decode(stored: StoredBlocks, format: BlockFormat, [outputs, inputs]: [usize; 2]) -> Vec<f64> {
    let (bits, blocks) = (format.bits(), inputs.div_ceil(format.len()));
    let field = |bytes: &[u8], index: usize| {
        f64::from(bytes[index * bits / 8] >> (index * bits % 8) & (255 >> (8 - bits)))
    };
    let (values, scales) = (to_vec::<u8>(stored.values), to_vec::<f64>(stored.scales));
    let zero_points = stored.zero_points.map(to_vec::<u8>);
    let weight = |at: usize| {
        let (output, input) = (at / inputs, at % inputs);
        let (block, row_bytes) = (input / format.len(), (blocks * bits).div_ceil(8));
        let zero = zero_points
            .as_ref()
            .map_or(format.middle().into(), |it| field(&it[output * row_bytes..], block));
        (field(&values, output * blocks * format.len() + input) - zero)
            * scales[output * blocks + block]
    };
    (0..outputs * inputs).map(weight).collect()
}

/// Rows whose blocks are each rounded to 127 steps on either side of zero.
fn rounded_to_bytes(x: &[f64], inputs: usize, len: usize) -> Vec<f64> {
    let round = |block: &[f64]| {
        let largest = block.iter().fold(0f32, |largest, &it| largest.max(it.abs() as f32));
        let step = |it: &f64| {
            f64::from((*it as f32 * (127.0 / largest)).round_ties_even()) * f64::from(largest)
                / 127.0
        };
        block.iter().map(step).collect::<Vec<_>>()
    };
    x.chunks(inputs.max(1)).flat_map(|row| row.chunks(len).flat_map(round)).collect()
}

#[test]
fn stored_blocks_agree_with_their_definition() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(20));
    let forms = [(4, false), (4, true), (8, false), (8, true)];
    for (ctx, (bits, quantizes)) in
        fixture.each_extended_isa().flat_map(|ctx| forms.map(|it| (ctx, it)))
    {
        for (shape, outputs) in SIZES {
            let (&inputs, leading) = shape.split_last().unwrap();
            let format =
                BlockFormat::new(bits, seed.pick(&[16, 32, 32, 64, 128, 256]), seed.below(2) == 0)
                    .unwrap();
            let blocks = inputs.div_ceil(format.len());
            let values =
                random(&ctx, DType::UInt8, &[outputs, blocks, format.value_bytes()], 0.0, seed);
            let scales = random(
                &ctx,
                DType::Float32,
                &[outputs * blocks],
                0.25 / f64::from(1 << bits),
                seed,
            );
            let zero_points = random(
                &ctx,
                DType::UInt8,
                &[outputs, (blocks * format.bits()).div_ceil(8)],
                0.0,
                seed,
            );
            let zero_points = format.has_zero_points().then_some(&zero_points);
            let stored = StoredBlocks { values: &values, scales: &scales, zero_points };
            let weight =
                PackedWeight::of_blocks(&ctx, stored, format, quantizes, [outputs, inputs])
                    .unwrap();

            let dtype = seed.pick(&[DType::Float32, DType::Float32, DType::Float16]);
            let (x, shape) =
                (random(&ctx, dtype, shape, 1.0, seed), [leading, &[outputs]].concat());
            let terms = terms(&ctx, dtype, &shape, seed);
            let epilogue = epilogue(&terms, seed.pick(&[None, Some(Activation::Silu)]));
            let left = if quantizes {
                rounded_to_bytes(&to_vec(&x), inputs, format.len())
            } else {
                to_vec(&x)
            };
            let sums = naive_sums(
                &left,
                &decode(stored, format, [outputs, inputs]),
                [leading.iter().product(), inputs, outputs],
            );
            let result =
                run(&ctx, Linear { x: (&x).into(), weight: Weight::Packed(&weight), epilogue });
            let case = format!("{format:?}, {quantizes}, {x:?} with {}", ctx.isa().name());
            assert_near(&result, &finished(sums, &shape, epilogue), 128.0, &case);
        }
    }
}

#[test]
fn extreme_blocks_do_not_saturate() {
    let fixture = Fixture::new();
    for (ctx, bits) in fixture.each_extended_isa().flat_map(|ctx| [(ctx, 4), (ctx, 8)]) {
        let top = f32::from(255u8 >> (8 - bits));
        let (x, weight) = (
            ctx.tensor(&[-127f32; 512], &[512]).unwrap(),
            ctx.tensor(&[top; 512], &[1, 512]).unwrap(),
        );
        let weight =
            PackedWeight::quantize(&ctx, &weight, BlockFormat::new(bits, 256, true).unwrap(), true)
                .unwrap();
        assert_eq!(to_vec::<f32>(&apply(&ctx, &x, &weight)), [-127.0 * top * 512.0]);
    }
}

#[test]
fn quantising_moves_a_weight_by_half_a_step_at_most() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(21));
    let (ctx, [outputs, inputs]) = (fixture.ctx(), [37, 100]);
    let identity: Vec<f32> =
        (0..inputs * inputs).map(|at| f32::from(at / inputs == at % inputs)).collect();
    let identity = ctx.tensor(&identity, &[inputs, inputs]).unwrap();
    for (bits, spread) in
        [4, 8].into_iter().flat_map(|bits| [0.0, 1e-30, 1.0, 1e38].map(|it| (bits, it)))
    {
        let mut weights =
            to_vec::<f32>(&random(&ctx, DType::Float32, &[outputs, inputs], spread, seed));
        weights[..inputs].iter_mut().for_each(|it| *it = it.abs());
        weights[inputs..].iter_mut().step_by(7).for_each(|it| *it = 0.0);
        let weight = ctx.tensor(&weights, &[outputs, inputs]).unwrap();
        let packed =
            PackedWeight::quantize(&ctx, &weight, BlockFormat::new(bits, 32, true).unwrap(), false)
                .unwrap();
        let found =
            to_vec::<f64>(&crate::views::transpose(&apply(&ctx, &identity, &packed)).unwrap());
        let wanted = to_vec::<f64>(&weight);
        let blocks = |all: &[f64]| {
            all.chunks(inputs).flat_map(|row| row.chunks(32).map(<[_]>::to_vec)).collect::<Vec<_>>()
        };
        for (found, wanted) in blocks(&found).into_iter().zip(blocks(&wanted)) {
            let range = wanted.iter().copied().fold(0.0, f64::max)
                - wanted.iter().copied().fold(0.0, f64::min);
            let half_step = range / f64::from((1 << bits) - 1) * 0.5001;
            let is_near = |(got, want): (&f64, &f64)| {
                (got - want).abs() <= if *want == 0.0 { 0.0 } else { half_step }
            };
            assert!(found.iter().zip(&wanted).all(is_near), "{found:?} for {wanted:?}");
        }
    }
}

#[test]
fn four_bits_stay_four_bits() {
    let fixture = Fixture::new();
    let ctx = fixture.ctx();
    let weight = ctx.zeros(DType::Float32, &[256, 1024]).unwrap();
    let packed =
        PackedWeight::quantize(&ctx, &weight, BlockFormat::new(4, 128, true).unwrap(), false)
            .unwrap();
    assert_eq!(packed.into_tensor().as_bytes().unwrap().len(), 256 * 8 * (64 + 6));
}

#[test]
fn what_is_not_finite_is_refused_in_a_weight_and_spreads_from_an_input() {
    let fixture = Fixture::new();
    for (ctx, bad) in
        fixture.each_extended_isa().flat_map(|ctx| [(ctx, f32::NAN), (ctx, f32::NEG_INFINITY)])
    {
        let (mut values, format) = ([1f32; 80], BlockFormat::new(4, 16, true).unwrap());
        let ones = ctx.tensor(&values, &[2, 40]).unwrap();
        values[75] = bad;
        let spoilt = ctx.tensor(&values, &[2, 40]).unwrap();
        let refusal = PackedWeight::quantize(&ctx, &spoilt, format, false).unwrap_err().to_string();
        assert!(refusal.contains("at [1, 35] it is not finite"), "{refusal}");
        let weight = PackedWeight::quantize(&ctx, &ones, format, true).unwrap();
        assert_near(
            &apply(&ctx, &spoilt, &weight),
            &[40.0, 40.0, f64::NAN, f64::NAN],
            4.0,
            "spoilt",
        );
    }
}
