//! The inputs, results and error bounds with which NumPy validates its own functions.

use std::fs::File;
use std::io::read_to_string;

use flate2::read::GzDecoder;
use tensorscope_base::testing::public_data;

use super::*;

/// The number of floats from one to the other, or zero if both are NaN.
fn steps_apart<T: Element>(a: T, b: T) -> u128 {
    let rank = |value: T| {
        let (bits, sign) = match size_of::<T>() {
            4 => (value.cast::<f32>().to_bits().into(), 1 << 31),
            _ => (value.cast::<f64>().to_bits(), 1 << 63),
        };
        if bits & sign == 0 { i128::from(bits) } else { -i128::from(bits ^ sign) }
    };
    match (a.cast::<f64>().is_nan(), b.cast::<f64>().is_nan()) {
        (true, true) => 0,
        (false, false) => rank(a).abs_diff(rank(b)),
        _ => u128::MAX,
    }
}

/// Checks the rows of one dtype, and returns how many there were.
fn check<T: Element>(op: UnaryOp, table: &str, from_bits: fn(u64) -> T) -> usize {
    let float = |hex: &str| from_bits(u64::from_str_radix(&hex[2..], 16).unwrap());
    let rows: Vec<Vec<&str>> = table
        .lines()
        .map(|line| line.split(',').collect::<Vec<_>>())
        .filter(|row| row[0].strip_prefix("np.") == Some(T::DTYPE.name()))
        .collect();
    let inputs: Vec<T> = rows.iter().map(|row| float(row[1])).collect();
    for isa in Isa::available() {
        for (row, actual) in rows.iter().zip(run::<T, T>(op.kernel(T::DTYPE), isa, &[&inputs])) {
            let error = steps_apart(actual, float(row[2]));
            assert!(error <= row[3].parse().unwrap(), "{op:?} {row:?} is {error} off on {isa:?}");
        }
    }
    rows.len()
}

#[test]
fn every_row_is_within_its_bound() {
    let Some(path) = public_data("numpy-accuracy.tar.gz") else { return };
    let file = File::open(path).unwrap();

    let mut rows = 0;
    for entry in tar::Archive::new(GzDecoder::new(file)).entries().unwrap() {
        let entry = entry.unwrap();
        let file_name = entry.path().unwrap().file_name().unwrap().to_string_lossy().into_owned();
        if let Some(name) = file_name.strip_suffix(".csv").map(|name| name.replace("arc", "a")) {
            let op = *UnaryOp::ALL.iter().find(|op| op.name() == name).unwrap();
            let table = read_to_string(entry).unwrap();
            rows += check(op, &table, |bits| f32::from_bits(bits as u32));
            rows += check(op, &table, f64::from_bits);
        }
    }
    // A copy may have only every second row.
    assert!(rows >= 11_878, "{rows}");
}
