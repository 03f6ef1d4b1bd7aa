use tensorscope_core::Layout;
use tensorscope_core::testing::{Fixture, to_vec};

use super::*;
use crate::linalg::*;

/// `int64` values from 1 up.
fn counting(ctx: &Context, shape: &[usize]) -> Tensor {
    let values: Vec<i64> = (1..).take(shape.iter().product()).collect();
    ctx.tensor(&values, shape).unwrap()
}

fn outcome(result: Result<Tensor>) -> (Vec<usize>, Vec<i64>) {
    result.map(|tensor| (tensor.shape().to_vec(), to_vec(&tensor))).unwrap()
}

fn einsum_of(ctx: &Context, subscripts: &str, shapes: &[&[usize]]) -> Result<Tensor> {
    let operands: Vec<Tensor> = shapes.iter().map(|shape| counting(ctx, shape)).collect();
    einsum(ctx, subscripts, &operands)
}

#[test]
fn einsum_gives_numpys_answers() {
    type Case = (&'static str, &'static [&'static [usize]], &'static [usize], &'static [i64]);
    let cases: &[Case] = &[
        ("ii", &[&[3, 3]], &[], &[15]),
        ("ii->i", &[&[3, 3]], &[3], &[1, 5, 9]),
        ("aB", &[&[2, 3]], &[3, 2], &[1, 4, 2, 5, 3, 6]),
        ("ij,jk", &[&[2, 3], &[3, 2]], &[2, 2], &[22, 28, 49, 64]),
        ("i,i", &[&[1], &[3]], &[], &[6]),
        ("i,i", &[&[1], &[0]], &[], &[0]),
        ("i...i", &[&[2, 3, 2]], &[3], &[9, 13, 17]),
        ("i ... -> ... i", &[&[2, 3]], &[3, 2], &[1, 4, 2, 5, 3, 6]),
        ("...,...", &[&[2, 1], &[3]], &[2, 3], &[1, 2, 3, 2, 4, 6]),
        ("...j,j...->...", &[&[2, 1, 2], &[2, 3]], &[2, 3], &[9, 12, 15, 19, 26, 33]),
        ("i->...i", &[&[3]], &[3], &[1, 2, 3]),
        (",i", &[&[], &[2]], &[2], &[1, 2]),
        ("", &[&[]], &[], &[1]),
        ("ii,i", &[&[1, 1], &[3]], &[], &[6]),
        ("iji,j->ji", &[&[2, 3, 2], &[3]], &[3, 2], &[1, 8, 6, 20, 15, 36]),
        ("ij,jk,kl,l", &[&[2, 3], &[3, 4], &[4, 2], &[2]], &[2], &[2812, 6358]),
    ];
    let fixture = Fixture::new();
    for &(subscripts, shapes, shape, values) in cases {
        let actual = outcome(einsum_of(&fixture.ctx(), subscripts, shapes));
        assert_eq!(actual, (shape.to_vec(), values.to_vec()), "{subscripts}");
    }
}

#[test]
fn the_other_contractions_give_numpys_answers() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let x = &counting(ctx, &[2, 3, 4]);
    assert_eq!(outcome(tensordot(ctx, x, &counting(ctx, &[3, 4]), 2)), (vec![2], vec![650, 1586]));
    assert_eq!(
        outcome(tensordot(ctx, &counting(ctx, &[2]), &counting(ctx, &[3]), 0)),
        (vec![2, 3], vec![1, 2, 3, 2, 4, 6])
    );
    assert_eq!(
        outcome(tensordot_axes(ctx, x, x, &[-1, 0], &[2, 0])),
        (vec![3, 3], vec![876, 1148, 1420, 1148, 1548, 1948, 1420, 1948, 2476])
    );
    assert_eq!(
        outcome(outer(
            ctx,
            &matrix_transpose(&counting(ctx, &[2, 2])).unwrap(),
            &counting(ctx, &[2])
        )),
        (vec![4, 2], vec![1, 2, 3, 6, 2, 4, 4, 8])
    );
    assert_eq!(
        outcome(matrix_transpose(&counting(ctx, &[1, 2, 3]))),
        (vec![1, 3, 2], vec![1, 4, 2, 5, 3, 6])
    );
    assert_eq!(outcome(diagonal(x, 0, [1, 2])), (vec![2, 3], vec![1, 6, 11, 13, 18, 23]));
    assert_eq!(outcome(diagonal(x, 2, [1, 2])), (vec![2, 2], vec![3, 8, 15, 20]));
    assert_eq!(outcome(diagonal(x, -1, [1, 2])), (vec![2, 2], vec![5, 10, 17, 22]));
    assert_eq!(outcome(diagonal(x, 1, [2, 0])), (vec![3, 1], vec![13, 17, 21]));
    assert_eq!(outcome(diagonal(x, -1, [2, 0])), (vec![3, 2], vec![2, 15, 6, 19, 10, 23]));
    assert_eq!(outcome(diagonal(x, 9, [0, 1])), (vec![4, 0], vec![]));
    assert_eq!(outcome(trace(ctx, x, 1, [0, 1])), (vec![4], vec![26, 28, 30, 32]));
    assert_eq!(outcome(diagonal(x, i64::MIN, [1, 2])), (vec![2, 0], vec![]));
    assert!(!diagonal(x, 0, [0, 1]).unwrap().is_writable());
}

/// Each case is checked against one loop over every value of every letter.
#[test]
fn einsum_agrees_with_its_definition() {
    let (fixture, mut random) = (Fixture::new(), Seeded(1));
    let ctx = &fixture.ctx();
    for _ in 0..3000 {
        let lengths = [(); 5].map(|()| random.pick(&[1, 2, 2, 3, 3, 5]));
        let dtype =
            random.pick(&[DType::Bool, DType::Int8, DType::UInt64, DType::Float16, DType::Float32]);
        let (mut inputs, mut operands) = (Vec::<Vec<usize>>::new(), Vec::new());
        for _ in 0..1 + random.below(4) {
            let own = lengths.map(|len| if random.below(8) == 0 { 1 } else { len });
            let letters: Vec<usize> = (0..random.below(5)).map(|_| random.below(5)).collect();
            let shape: Vec<usize> = letters.iter().map(|&letter| own[letter]).collect();
            operands.push(any_view(ctx, dtype, &shape, &mut random));
            inputs.push(letters);
        }
        let mut lengths = [1; 5];
        for (letters, operand) in inputs.iter().zip(&operands) {
            letters
                .iter()
                .zip(operand.shape())
                .for_each(|(&at, &len)| lengths[at] = len.max(lengths[at]));
        }
        let mut output: Vec<usize> = (0..5).filter(|at| inputs.concat().contains(at)).collect();
        output.sort_by_cached_key(|_| random.bits());
        output.truncate(random.below(5));

        let position = |letters: &[usize], shape: &[usize], index: &[usize; 5]| {
            letters.iter().zip(shape).fold(0, |at, (&letter, &len)| at * len + index[letter] % len)
        };
        let shape: Vec<usize> = output.iter().map(|&letter| lengths[letter]).collect();
        let values: Vec<Vec<i64>> = operands.iter().map(to_vec).collect();
        let mut sums = vec![0i64; shape.iter().product()];
        let steps = Layout::row_major(&lengths).strides;
        for flat in 0..lengths.iter().product() {
            let index = std::array::from_fn(|at| flat / steps[at] as usize % lengths[at]);
            let factor =
                |at: usize| values[at][position(&inputs[at], operands[at].shape(), &index)];
            let sum = &mut sums[position(&output, &shape, &index)];
            *sum = sum.wrapping_add((0..inputs.len()).map(factor).fold(1, i64::wrapping_mul));
        }

        let spell = |letters: &Vec<usize>| letters.iter().map(|&at| &"ijklm"[at..=at]).collect();
        let terms: Vec<String> = inputs.iter().map(spell).collect();
        let subscripts = format!("{}->{}", terms.join(","), spell(&output));
        let actual = einsum(ctx, &subscripts, &operands).unwrap();
        assert_eq!((actual.dtype(), actual.shape()), (dtype, &shape[..]), "{subscripts}");
        with_element!(dtype, T => {
            let expected: Vec<T> = sums.iter().map(|sum| sum.cast()).collect();
            assert_eq!(to_vec::<T>(&actual), expected, "{subscripts} of {operands:?}");
        });
    }
}

#[test]
fn einsum_avoids_large_intermediates() {
    let fixture = Fixture::with(1, 1 << 20);
    let ctx = &fixture.ctx();
    let one = ctx.tensor(&[1.0f32], &[]).unwrap();
    let (matrix, vector) =
        (one.broadcast_to(&[2000, 2000]).unwrap(), one.broadcast_to(&[2000]).unwrap());
    let result =
        einsum(ctx, "ij,kl,jk,l", &[matrix.clone(), matrix.clone(), matrix, vector]).unwrap();
    assert!(to_vec::<f32>(&result).iter().all(|sum| (sum / 8e9 - 1.0).abs() < 1e-5));
}

#[test]
fn einsum_promotes_all_its_operands_together() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let (bytes, unsigned) =
        (ctx.tensor(&[100i8; 2], &[2]).unwrap(), ctx.tensor(&[1u8], &[]).unwrap());
    let half = ctx.scalar(Scalar::Int(1), DType::Float16).unwrap();
    let result = einsum(ctx, "i,,->", &[bytes, unsigned, half]).unwrap();
    assert_eq!((result.dtype(), to_vec::<i64>(&result)), (DType::Float16, vec![200]));

    // The sum alone would overflow `float16`.
    let halves = |value: f64| ctx.scalar(Scalar::Float(value), DType::Float16).unwrap();
    let result = einsum(ctx, "i,->", &[halves(32768.0).broadcast_to(&[4]).unwrap(), halves(0.25)]);
    assert_eq!(outcome(result), (vec![], vec![32768]));
}

#[test]
fn bad_arguments_are_named() {
    let fixture = Fixture::new();
    let ctx = &fixture.ctx();
    let x = &counting(ctx, &[2, 3]);
    let of = |subscripts| einsum(ctx, subscripts, std::slice::from_ref(x));
    for (result, expected) in [
        (of("i"), "operand 0 has rank 2, but subscripts for 1 axes"),
        (of("ij,j"), "the subscripts are for 2 operands, not 1"),
        (of("ii"), "'i' names axes of different lengths in [2, 3]"),
        (of("ié"), "a subscript must be a letter, not 'é'"),
        (of("ij->i->j"), "a subscript must be a letter, not '-'"),
        (of("...i..."), "a '.' is not part of a tensor's one '...'"),
        (of("ij->k"), "the output's 'k' is in no operand"),
        (of("ij->ii"), "the output repeats 'i'"),
        (of("...i->i"), "the output needs a '...' for 1 axes that the operands leave unnamed"),
        (einsum(ctx, "", &[]), "takes 1 to 63 operands, not 0"),
        (einsum_of(ctx, "ij,jk", &[&[2, 3], &[2, 3]]), "'j' has length 2 in [2, 3], but 3 before"),
        (tensordot(ctx, x, x, 1), "[2, 3] by [2, 3]: 3 != 2 on axes 1 and 0"),
        (tensordot(ctx, x, x, 3), "[2, 3] by [2, 3]: cannot sum over 3 axes"),
        (tensordot_axes(ctx, x, x, &[0], &[]), "cannot pair 1 axes with 0"),
        (diagonal(x, 0, [1, -1]), "axis -1 is repeated"),
    ] {
        assert_eq!(message(result), expected);
    }
}
