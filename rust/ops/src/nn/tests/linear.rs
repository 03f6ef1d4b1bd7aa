use tensorscope_core::testing::Fixture;

use super::pointwise::naive;
use super::*;
use crate::Operand;
use crate::linalg::{matmul_as, matmul_scratch};
use crate::nn::{Activation, Linear, LinearEpilogue, Weight};
use crate::product::PackedWeight;

/// The input's shape and the number of outputs.
pub const SIZES: [(&[usize], usize); 13] = [
    (&[1, 2600], 131),
    (&[2, 1720], 70),
    (&[8, 96], 256),
    (&[3, 4300], 9),
    (&[200, 64], 64),
    (&[7], 5),
    (&[2, 3, 33], 17),
    (&[31, 801], 150),
    (&[290, 40], 530),
    (&[600, 900], 3),
    (&[4, 0], 3),
    (&[0, 4], 3),
    (&[4, 3], 0),
];

/// A bias and a residual for a result, each of which may be absent or broadcast.
pub fn terms(
    ctx: &Context,
    dtype: DType,
    shape: &[usize],
    seed: &mut Seeded,
) -> [Option<Tensor>; 2] {
    [&shape[shape.len() - 1..], shape].map(|shape| {
        let shape: Vec<usize> = shape.iter().map(|&len| seed.pick(&[len, len, len, 1])).collect();
        (seed.below(4) > 0).then(|| random(ctx, dtype, &shape, 1.0, seed))
    })
}

pub fn finished(mut sums: Vec<f64>, shape: &[usize], epilogue: LinearEpilogue) -> Vec<f64> {
    let add = |sums: &mut [f64], term: Operand| {
        sums.iter_mut().zip(spread(term.tensor().unwrap(), shape)).for_each(|(sum, it)| *sum += it)
    };
    epilogue.bias.inspect(|&bias| add(&mut sums, bias));
    epilogue.activation.inspect(|&function| sums.iter_mut().for_each(|x| *x = naive(function, *x)));
    epilogue.residual.inspect(|&residual| add(&mut sums, residual));
    sums
}

pub fn epilogue(
    [bias, residual]: &[Option<Tensor>; 2],
    activation: Option<Activation>,
) -> LinearEpilogue<'_> {
    LinearEpilogue {
        bias: bias.as_ref().map(Into::into),
        activation,
        residual: residual.as_ref().map(Into::into),
    }
}

/// The rows of `x` times a weight of `[outputs, inputs]`, by the triple loop.
pub fn naive_sums(x: &[f64], weight: &[f64], [rows, inputs, outputs]: [usize; 3]) -> Vec<f64> {
    let dot = |at: usize| {
        (0..inputs).map(|k| x[at / outputs * inputs + k] * weight[at % outputs * inputs + k]).sum()
    };
    (0..rows * outputs).map(dot).collect()
}

/// Runs a layer, which must take just the scratch that it predicts.
#[track_caller]
pub fn run(ctx: &Context, layer: Linear) -> Tensor {
    taking(ctx, layer.scratch(ctx).unwrap(), |ctx| layer.run(ctx))
}

#[test]
fn plain_and_packed_weights() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(7));
    for (ctx, dtype) in fixture.each_isa().flat_map(|ctx| FLOATS.map(|dtype| (ctx, dtype))) {
        for (shape, outputs) in SIZES {
            let (&inputs, leading) = shape.split_last().unwrap();
            let x = random(&ctx, dtype, shape, 1.0, seed);
            let weight = random(&ctx, dtype, &[outputs, inputs], 0.2, seed);
            let shape = [leading, &[outputs]].concat();
            let terms = terms(&ctx, dtype, &shape, seed);
            let epilogue = epilogue(
                &terms,
                seed.pick(&[None, Some(Activation::Gelu), Some(Activation::Relu)]),
            );
            let sides = [leading.iter().product(), inputs, outputs];
            let sums = naive_sums(&to_vec(&x), &to_vec(&weight), sides);
            let expected = finished(sums.clone(), &shape, epilogue);

            let packed = PackedWeight::of_floats(&ctx, &weight).unwrap();
            for (name, weight) in
                [("plain", Weight::Plain((&weight).into())), ("packed", Weight::Packed(&packed))]
            {
                let result = run(&ctx, Linear { x: (&x).into(), weight, epilogue });
                assert_eq!((result.dtype(), result.shape()), (dtype, &shape[..]));
                assert_near(&result, &expected, 128.0, name);
            }
            let wide = &crate::movement::astype(&ctx, &x, dtype.widened()).unwrap();
            let layer = Linear {
                x: wide.into(),
                weight: Weight::Packed(&packed),
                epilogue: LinearEpilogue::default(),
            };
            assert_near(&run(&ctx, layer), &sums, 128.0, "with a wide input");
        }
    }
}

#[test]
fn half_floats_are_decoded_exactly_and_stay_two_bytes() {
    let fixture = Fixture::new();
    for (ctx, dtype) in
        fixture.each_isa().flat_map(|ctx| [(ctx, DType::Float16), (ctx, DType::BFloat16)])
    {
        let every =
            ctx.tensor(&Vec::from_iter(0..=u16::MAX), &[1 << 16, 1]).unwrap().reinterpret(dtype);
        let packed = PackedWeight::of_floats(&ctx, &every).unwrap();
        for rows in [1, 3] {
            let ones = &ctx.tensor(&vec![1f32; rows], &[rows, 1]).unwrap();
            let layer = Linear {
                x: ones.into(),
                weight: Weight::Packed(&packed),
                epilogue: LinearEpilogue::default(),
            };
            assert_near(&run(&ctx, layer), &to_vec::<f64>(&every).repeat(rows), 0.0, "every half");
        }
        assert_eq!(packed.into_tensor().as_bytes().unwrap().len(), 2 << 16);
    }
}

#[test]
fn matmul_states_its_scratch() {
    let (fixture, seed) = (Fixture::new(), &mut Seeded(8));
    let ctx = fixture.ctx();
    for _ in 0..200 {
        let [batch, rows, depth, cols] = [3, 90, 90, 90].map(|most| seed.pick(&[1, 2, most]));
        let dtype = seed.pick(&[DType::Float32, DType::Float16, DType::Int32]);
        let [a, b] = [[batch, rows, depth], [seed.pick(&[1, batch]), depth, cols]]
            .map(|it| random(&ctx, dtype, &it, 1.0, seed));
        let scratch = matmul_scratch(&ctx, [(dtype, a.layout()), (dtype, b.layout())], dtype);
        taking(&ctx, scratch.unwrap(), |ctx| matmul_as(ctx, &a, &b, dtype));
    }
}
