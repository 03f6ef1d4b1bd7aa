//! Work that is cut into steps, so that it can stop, gives the same values across the cuts.

use std::iter::zip;

use tensorscope_base::DType::*;
use tensorscope_base::testing::Seeded;
use tensorscope_base::{Progress, Result};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::nn::{
    self, IntegerMatmul, Linear, LinearEpilogue, Normalization, Quantized, SoftmaxKind, Weight,
};
use tensorscope_ops::reduce::{self, Cumulative};
use tensorscope_ops::spatial::{Pooling, Sliding};
use tensorscope_ops::{creation, indexing, linalg, movement, order, views};

const LEN: usize = 2 * Progress::STEP + 1234;

/// Small whole numbers, whose sums are exact.
fn values(len: usize, seed: u64) -> Vec<f64> {
    let mut random = Seeded(seed);
    (0..len).map(|_| random.below(9) as f64 - 4.0).collect()
}

/// Compares with a reference, and compares the bits on one thread with those on three.
#[track_caller]
fn check(expected: impl IntoIterator<Item = f64>, op: impl Fn(&Context) -> Result<Tensor>) {
    let [one, three] =
        [1, 3].map(|threads| to_vec::<f64>(&op(&Fixture::with(threads, 8 << 30).ctx()).unwrap()));
    let expected: Vec<f64> = expected.into_iter().collect();
    assert_eq!(one.len(), expected.len());
    for (place, ((one, three), expected)) in zip(zip(one, three), expected).enumerate() {
        assert!((one - expected).abs() <= 1e-9 * expected.abs(), "{one} != {expected} at {place}");
        assert_eq!(one.to_bits(), three.to_bits());
    }
}

#[test]
fn softmax_and_norms() {
    let (mut x, weight) = (values(2 * LEN, 1), values(2 * LEN, 2));
    x[LEN] = 20.0;
    let total: f64 = x.iter().map(|it| it.exp()).sum();
    let softmax = |ctx: &Context, kind| nn::softmax(ctx, kind, &ctx.tensor(&x, &[2 * LEN])?, 0..1);
    check(x.iter().map(|it| it.exp() / total), |ctx| softmax(ctx, SoftmaxKind::Plain));
    check(x.iter().map(|it| it - total.ln()), |ctx| softmax(ctx, SoftmaxKind::Log));
    let totals = [0, 1].map(|first| x[first..].iter().step_by(2).map(|it| it.exp()).sum::<f64>());
    check(zip(&x, totals.iter().cycle()).map(|(it, total)| it.exp() / total), |ctx| {
        nn::softmax(ctx, SoftmaxKind::Plain, &ctx.tensor(&x, &[LEN, 2])?, 0..1)
    });

    let mean = x.iter().sum::<f64>() / x.len() as f64;
    let variance = x.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / x.len() as f64;
    let standard = || x.iter().map(|it| (it - mean) / variance.sqrt());
    check(zip(standard(), &weight).map(|(it, weight)| it * weight), |ctx| {
        let (x, weight) = (ctx.tensor(&x, &[2 * LEN])?, ctx.tensor(&weight, &[2 * LEN])?);
        Normalization::spanning(&x, true, [Some(&weight), None], 0.0)?.apply(ctx, &x)
    });
    for [channels, area] in [[2, LEN], [LEN, 2]] {
        check(standard().enumerate().map(|(at, it)| it * weight[at / area]), |ctx| {
            let weight = ctx.tensor(&weight[..channels], &[channels])?;
            nn::group_norm(
                ctx,
                &ctx.tensor(&x, &[1, channels, area])?,
                1,
                [Some(&weight), None],
                0.0,
            )
        });
    }
}

#[test]
fn orders_and_running_sums() {
    let mut x = values(LEN, 3);
    x.iter_mut().step_by(3).for_each(|it| *it = -*it);
    let mut sorted = x.clone();
    sorted.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let fixture = Fixture::new();
    for ctx in fixture.each_isa() {
        let found = order::sort(&ctx, &ctx.tensor(&x, &[LEN]).unwrap(), 0, false).unwrap();
        assert!(zip(found.data::<f64>(), &sorted).all(|(a, b)| a.to_bits() == b.to_bits()));
    }

    let thirds = |ctx: &Context| {
        let values: Vec<i64> = (0..3 * LEN as i64).rev().map(|it| it / 3).collect();
        order::unique_all(ctx, &ctx.tensor(&values, &[3 * LEN])?)
    };
    check((0..LEN).rev().map(|it| 3.0 * it as f64), |ctx| Ok(thirds(ctx)?[1].clone()));
    check((0..3 * LEN).rev().map(|it| (it / 3) as f64), |ctx| Ok(thirds(ctx)?[2].clone()));
    check(vec![3.0; LEN], |ctx| Ok(thirds(ctx)?[3].clone()));

    let k = Progress::STEP + 9;
    check((0..k).map(|it| (96 * k - 1 - it) as f64), |ctx| {
        Ok(order::top_k(ctx, &creation::positions(ctx, 96 * k)?, k as i64, 0, true)?[1].clone())
    });

    for columns in [1, 3, 5] {
        let (rows, mut sums) = (LEN / columns, x[..LEN / columns * columns].to_vec());
        (columns..sums.len()).for_each(|at| sums[at] += sums[at - columns]);
        check(sums, |ctx| {
            let x = ctx.tensor(&x[..rows * columns], &[rows, columns])?;
            reduce::cumulative_sum(ctx, &x, Cumulative { axis: Some(0), ..Default::default() })
        });
    }
}

#[test]
fn copies_of_rows() {
    const WIDTH: usize = 8 * LEN;
    let x = values(2 * WIDTH, 4);
    let backwards = || x.iter().rev().copied();
    let table = |ctx: &Context| views::flip(&ctx.tensor(&x, &[2, WIDTH])?, Some(&[1]));
    let rows = |ctx: &Context| ctx.tensor(&[1i64, 0], &[2]);
    check(backwards(), |ctx| indexing::take(ctx, &table(ctx)?, &rows(ctx)?, 0));
    check(backwards(), |ctx| nn::embedding(ctx, &rows(ctx)?, &table(ctx)?));
    for columns in [WIDTH, 4] {
        let kept = |(at, &it): (usize, &f64)| f64::from(at % columns <= at / columns % 2 + 1) * it;
        check(x.iter().enumerate().map(kept), |ctx| {
            creation::triangle(ctx, &ctx.tensor(&x, &[WIDTH / columns, 2, columns])?, 1, false)
        });
    }
}

#[test]
fn products_and_windows() {
    let (weight, bias) = (values(LEN, 5), values(LEN, 6));
    let products = || [2.0, -3.0].into_iter().flat_map(|x| weight.iter().map(move |it| x * it));
    check(zip(products(), bias.iter().cycle()).map(|(it, bias)| it + bias), |ctx| {
        let (x, bias) = (ctx.tensor(&[2.0, -3.0], &[2, 1])?, ctx.tensor(&bias, &[LEN])?);
        let epilogue = LinearEpilogue { bias: Some((&bias).into()), ..LinearEpilogue::default() };
        let weight = &ctx.tensor(&weight, &[LEN, 1])?;
        Linear { x: (&x).into(), weight: Weight::Plain(weight.into()), epilogue }.run(ctx)
    });
    let shifted = |x: f64| zip(&weight, &bias).map(move |(it, zero)| x * (it - zero));
    check(shifted(2.0).chain(shifted(-3.0)), |ctx| {
        let bytes = |it: &[f64], shape| movement::astype(ctx, &ctx.tensor(it, shape)?, Int8);
        let x = &bytes(&[2.0, -3.0], &[2, 1])?;
        let left = Quantized { values: x.into(), zero_point: None };
        let (values, zero) = (&bytes(&weight, &[1, LEN])?, &bytes(&bias, &[LEN])?);
        let right = Quantized { values: values.into(), zero_point: Some(zero.into()) };
        IntegerMatmul { left, right }.run(ctx, None)
    });

    // One small product that is longer than a task may be.
    let tall = values(32 * LEN, 7);
    check(tall.chunks(2).map(|row| 2.0 * row[0] - row[1]), |ctx| {
        linalg::matmul(ctx, &ctx.tensor(&tall, &[16 * LEN, 2])?, &ctx.tensor(&[2.0, -1.0], &[2])?)
    });

    let (x, taps) = (values(2 * LEN, 8), LEN - 9);
    let sum = |first| x.chunks(LEN).flat_map(|row| &row[first..][..taps]).sum::<f64>();
    check((0..10).rev().map(|first| sum(first) / (2 * taps) as f64), |ctx| {
        let pooling = Pooling::new(&[2, LEN], &[2, taps as i64], &[Sliding::default(); 2])?;
        pooling.average(Float64, false)?.run(ctx, &views::flip(&ctx.tensor(&x, &[2, LEN])?, None)?)
    });
}
