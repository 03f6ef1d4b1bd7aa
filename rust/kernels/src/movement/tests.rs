use tensorscope_base::testing::Seeded;
use tensorscope_base::{Scalar, bf16, f16, with_element, with_width};

use super::*;

/// Values at the edge of every dtype, then random ones of every size.
fn interesting_scalars() -> Vec<Scalar> {
    let mut random = Seeded(1);
    let mut values = vec![0.0, 0.5, 65519.9, 65520.0, 1e300, 1e-300, f64::INFINITY, f64::NAN];
    for power in -26..=65 {
        let base = 2f64.powi(power);
        let midpoint = base * (1.0 + 2f64.powi(-11));
        values.extend([base, base - 1.0, base - 0.5, base + 1.0, base.next_down(), base * 1.5]);
        values.extend([midpoint, midpoint.next_up(), base * (1.0 + 2f64.powi(-8))]);
        values.push(base * random.signed_unit());
    }
    let floats = values.into_iter().flat_map(|value| [value, -value]).map(Scalar::Float);
    floats.chain((0..256).map(|shift| Scalar::Int(random.bits() as i64 >> (shift % 64)))).collect()
}

fn same(actual: Scalar, expected: Scalar) -> bool {
    match (actual, expected) {
        (Scalar::Float(a), Scalar::Float(b)) => {
            a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan()
        }
        (Scalar::Complex(a), Scalar::Complex(b)) => [(a.re, b.re), (a.im, b.im)]
            .iter()
            .all(|it| same(Scalar::Float(it.0), Scalar::Float(it.1))),
        _ => actual == expected,
    }
}

fn check_cast<S: Element, T: Element>(source: &[S]) {
    for isa in Isa::available() {
        let mut target = vec![T::default(); source.len()];
        cast(isa, source, &mut target);
        for (value, actual) in source.iter().zip(target) {
            let agrees = same(actual.to_scalar(), value.cast::<T>().to_scalar());
            assert!(agrees, "{} {value:?} to {} {actual:?} on {isa:?}", S::DTYPE, T::DTYPE);
        }
    }
}

#[test]
fn every_pair_of_dtypes_casts_as_one_element_does() {
    let scalars = interesting_scalars();
    for from in DType::ALL {
        with_element!(from, S => {
            let source: Vec<S> = scalars.iter().map(|&value| S::from_scalar(value)).collect();
            for to in DType::ALL {
                with_element!(to, T => check_cast::<S, T>(&source));
            }
        });
    }
}

#[test]
fn half_floats_convert_exactly() {
    check_cast::<f16, f32>(&(0..=u16::MAX).map(f16::from_bits).collect::<Vec<_>>());
    check_cast::<bf16, f32>(&(0..=u16::MAX).map(bf16::from_bits).collect::<Vec<_>>());
    let near_ties = (0..1u32 << 20).flat_map(|high| [high << 12, (high << 12) + 1]);
    let floats: Vec<f32> = near_ties.map(f32::from_bits).collect();
    check_cast::<f32, f16>(&floats);
    check_cast::<f32, bf16>(&floats);
}

/// Strides for a plane of `shape` whose elements are distinct, its first offset, and its span.
fn random_strides(random: &mut Seeded, shape: [usize; 2]) -> ([isize; 2], isize, usize) {
    let fast = random.below(2);
    let mut strides = [0; 2];
    strides[fast] = random.pick(&[1, 1, 1, 1, -1, 2, 3, -5]);
    strides[1 - fast] = (strides[fast] * shape[fast] as isize).abs() * random.pick(&[1, 1, 2, -1]);
    let reach = [0, 1].map(|axis| strides[axis] * (shape[axis] as isize - 1));
    let span = 1 + reach[0].unsigned_abs() + reach[1].unsigned_abs();
    (strides, -reach[0].min(0) - reach[1].min(0), span)
}

#[test]
fn planes_copy_their_elements_and_no_others() {
    let mut random = Seeded(2);
    for _ in 0..1500 {
        let shape = [0; 2].map(|_| random.pick(&[1, 2, 3, 4, 7, 8, 16, 17, 33, 130, 261]));
        let (mut from, first, source_len) = random_strides(&mut random, shape);
        let (to, start, target_len) = random_strides(&mut random, shape);
        if random.below(6) == 0 {
            from[random.below(2)] = 0;
        }
        let plane = Plane { shape, source: from, target: to };
        with_width!(random.pick(&DType::ALL), T => {
            let source: Vec<T> = (0..source_len).map(|_| random.bits().cast()).collect();
            let mut expected: Vec<T> = vec![T::default(); target_len];
            for row in 0..shape[0] as isize {
                for column in 0..shape[1] as isize {
                    expected[(start + row * to[0] + column * to[1]) as usize] =
                        source[(first + row * from[0] + column * from[1]) as usize];
                }
            }
            for isa in Isa::available() {
                let mut actual: Vec<T> = vec![T::default(); target_len];
                // SAFETY: the reference loop has indexed the same elements with bounds checks.
                unsafe {
                    let source = source.as_ptr().offset(first).cast();
                    let target = actual.as_mut_ptr().offset(start).cast();
                    copy_plane(isa, size_of::<T>(), source, target, plane);
                }
                assert!(actual == expected, "{plane:?} of {} on {isa:?}", T::DTYPE);
            }
        });
    }
}

#[test]
fn runs_are_read_and_written_with_conversion() {
    let stored: Vec<i16> = (0..900).collect();
    let mut block = [0f64; 300];
    // SAFETY: 300 elements, three apart, lead back from the last of 900.
    unsafe { read_run(Isa::best(), DType::Int16, stored.as_ptr().add(899).cast(), -3, &mut block) };
    assert!(block.iter().zip(0..).all(|(&value, index)| value == f64::from(899 - 3 * index)));

    let mut written = [0i32; 600];
    // SAFETY: 300 elements, two apart, fit in 600.
    unsafe { write_run(Isa::best(), &block, DType::Int32, written.as_mut_ptr().cast(), 2) };
    assert!(written.chunks(2).zip(block).all(|(pair, value)| pair == [value as i32, 0]));
}

#[test]
fn streaming_copies_at_any_alignment() {
    let source: Vec<u8> = (1..=255).collect();
    for (offset, bytes) in (0..64).flat_map(|offset| [0, 5, 64, 255].map(|bytes| (offset, bytes))) {
        let (mut actual, mut expected) = ([0; 320], [0; 320]);
        // SAFETY: the range fits both arrays, and the fence follows.
        unsafe { stream(source.as_ptr(), actual.as_mut_ptr().add(offset), bytes) };
        finish_streaming();
        expected[offset..][..bytes].copy_from_slice(&source[..bytes]);
        assert_eq!(actual, expected);
    }
}
