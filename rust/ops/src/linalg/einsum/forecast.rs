//! The memory of an `einsum`, found by taking its steps on shapes alone.

use std::iter::zip;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, Layout, Storage, Tensor, shape};

use super::subscripts::{AxisLabels, Label, Subscripts, set_of};
use super::{LabelledTensor, MAX_OPERANDS, label_lengths, order};
use crate::linalg::columns;
use crate::linalg::contract::product_of;
use crate::product::Origin;

/// The shape of an [`einsum`](super::einsum) of row-major operands of one dtype, and no less than
/// what it and a row-major copy of its result charge at once beyond that. Only the operands' shapes
/// count: each must be one element, broadcast.
pub fn einsum_overhead(ctx: &Context, text: &str, operands: &[Tensor]) -> Result<(Dims, u64)> {
    let count = operands.len();
    ensure!((1..=MAX_OPERANDS).contains(&count), "takes 1 to {MAX_OPERANDS} operands, not {count}");
    let Subscripts { inputs, output } = Subscripts::parse(text, operands.iter().map(Tensor::rank))?;
    let (lengths, dtype) = (label_lengths(&inputs, operands)?, operands[0].dtype());
    let shape_of = |labels: &[Label]| labels.iter().map(|&it| lengths[usize::from(it)]).collect();
    let (shape, wanted): (Dims, _) = (shape_of(&output), set_of(&output));
    if lengths.contains(&0) {
        return Ok((shape, 0));
    }
    let mut tally = MemoryTally { used: 0, peak: 0 };
    let new = |tally: &mut MemoryTally, labels: AxisLabels, dtype| -> Result<SimulatedTerm> {
        let tensor = ctx.zeros(dtype, &[])?.broadcast_to(&shape_of(&labels))?;
        let (layout, bytes) =
            (Layout::row_major(tensor.shape()), tally.take(dtype, tensor.shape())?);
        Ok(SimulatedTerm { term: LabelledTensor { tensor, labels }, layout, bytes })
    };

    let simulated_terms =
        zip(&inputs, operands).map(|(labels, operand)| SimulatedTerm::new(operand, labels));
    let mut simulated_terms = simulated_terms.collect::<Result<Vec<_>>>()?;
    for index in 0..count {
        let others = simulated_terms.iter().enumerate().filter(|&(other, _)| other != index);
        let kept = others.fold(wanted, |kept, (_, simulated)| kept | simulated.term.set());
        let term = &simulated_terms[index].term;
        if term.set() & !kept != 0 {
            let summed = new(&mut tally, term.labels_in(kept), dtype.widened())?;
            tally.touch(footprint(crate::reduce::most_scratch(
                term.tensor.shape(),
                &summed.layout.shape,
            )));
            simulated_terms[index] = summed;
        }
    }
    while simulated_terms.len() > 1 {
        let sets: Vec<u128> = simulated_terms.iter().map(|it| it.term.set()).collect();
        let order::ContractionStep { pair: [first, second], kept } =
            order::next_step(&sets, wanted, &lengths);
        let dtype = if simulated_terms.len() == 2 { dtype } else { dtype.widened() };
        let (right, left, before) =
            (simulated_terms.remove(second), &simulated_terms[first], tally.used);
        let groups = left.term.groups(&right.term, kept);
        let (labels, [batch, summed, rows, cols]) =
            (left.term.product_labels(&right.term, &groups), groups);
        let (a, b) = (left.term.tensor.dtype(), right.term.tensor.dtype());
        let product = if !summed.is_empty() {
            let product = new(&mut tally, labels, dtype)?;
            let left_layout = left.matrices([&batch, &rows, &summed], &mut tally)?;
            let right_layout = right.matrices([&batch, &cols, &summed], &mut tally)?;
            let origins = [left, &right].map(|it| Origin::unknown(it.term.tensor.dtype()));
            let work = product_of(origins, dtype, &left_layout, &right_layout);
            let scratch = if columns::suits(&work) {
                columns::scratch_bytes(&work)
            } else {
                work.scratch_bytes(ctx)
            };
            tally.touch(scratch as usize);
            product
        } else if a.promote(b) == dtype {
            new(&mut tally, labels, dtype)?
        } else {
            tally.take(dtype.widened(), &[left.layout.size().min(right.layout.size())])?;
            new(&mut tally, labels, dtype.widened())?
        };
        tally.used = before + product.bytes - left.bytes - right.bytes;
        simulated_terms[first] = product;
    }

    let last = &simulated_terms[0];
    let is_converted = last.term.tensor.dtype() != dtype;
    let is_in_order = last.term.axes(&output).is_sorted();
    for _ in 0..usize::from(is_converted) + usize::from(!is_in_order || last.bytes == 0) {
        tally.take(dtype, &shape)?;
    }
    let result = u128::from(Storage::charge_for(shape::byte_size(dtype, &shape)?));
    Ok((shape, tally.peak.saturating_sub(result).try_into().unwrap_or(u64::MAX)))
}

struct MemoryTally {
    used: u128,
    peak: u128,
}

impl MemoryTally {
    /// Counts a new tensor, and returns its bytes.
    fn take(&mut self, dtype: DType, shape: &[usize]) -> Result<u128> {
        let bytes = Storage::charge_for(shape::byte_size(dtype, shape)?).into();
        self.used += bytes;
        self.touch(0);
        Ok(bytes)
    }

    /// Counts scratch that is freed at once.
    fn touch(&mut self, bytes: usize) {
        self.peak = self.peak.max(self.used + bytes as u128);
    }
}

/// A term with no elements, the layout that it would have, and the bytes that it would own.
struct SimulatedTerm {
    term: LabelledTensor,
    layout: Layout,
    bytes: u128,
}

impl SimulatedTerm {
    fn new(operand: &Tensor, labels: &[Label]) -> Result<Self> {
        let (_, layout) = LabelledTensor::diagonal(&Layout::row_major(operand.shape()), labels);
        Ok(Self { term: LabelledTensor::new(operand, labels)?, layout, bytes: 0 })
    }

    /// The layout by batch, free and summed axes that a product sees, counting a copy if it needs
    /// one.
    fn matrices(&self, groups: [&AxisLabels; 3], tally: &mut MemoryTally) -> Result<Layout> {
        let [batch, free, summed] = groups.map(|labels| self.term.axes(labels));
        let order: Dims = batch.iter().chain(&free).chain(&summed).copied().collect();
        let len = |axis: &usize| self.layout.shape[*axis];
        let merged = [free, summed].map(|axes| axes.iter().map(len).product());
        let shape: Dims = batch.iter().map(len).chain(merged).collect();
        match self.layout.permuted(&order).reshaped(&shape) {
            Some(layout) => Ok(layout),
            None => tally.take(self.term.tensor.dtype(), &shape).map(|_| Layout::row_major(&shape)),
        }
    }
}
