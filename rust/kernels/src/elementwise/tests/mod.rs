mod accuracy;
mod exact;
mod numpy_data;

use tensorscope_base::Element;

use super::*;

/// Runs a kernel on inputs of equal length.
fn run<T: Element, R: Element>(kernel: Option<Kernel>, isa: Isa, inputs: &[&[T]]) -> Vec<R> {
    let mut output = vec![R::default(); inputs[0].len()];
    assert!(inputs.iter().all(|input| input.len() == output.len()));
    let inputs = std::array::from_fn(|index| inputs[index % inputs.len()].as_ptr().cast());
    // SAFETY: the operands have one length, and the caller has named the kernel's dtypes.
    unsafe { kernel.unwrap()(isa, &inputs, output.as_mut_ptr().cast(), output.len()) };
    output
}

/// Every pair of `values`, as two columns.
fn pairs<T: Copy>(values: &[T]) -> (Vec<T>, Vec<T>) {
    values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))).unzip()
}
