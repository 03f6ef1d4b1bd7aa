//! Einstein summation, as a sequence of pairwise products.

mod forecast;
mod order;
mod subscripts;

use std::cmp::Reverse;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor};

use super::contract::{ContractedOperand, contract};
use super::steps::{multiply, sum};
use crate::movement::{converted, copy};
pub use forecast::einsum_overhead;
use subscripts::{AxisLabels, LABEL_COUNT, Label, Subscripts, name, set_of};

/// NumPy's limit. It also bounds the lists here, which are not charged.
const MAX_OPERANDS: usize = 63;

/// `numpy.einsum`. With one operand and nothing to sum, the result is a view.
pub fn einsum(ctx: &Context, subscripts: &str, operands: &[Tensor]) -> Result<Tensor> {
    let count = operands.len();
    ensure!((1..=MAX_OPERANDS).contains(&count), "takes 1 to {MAX_OPERANDS} operands, not {count}");
    let Subscripts { inputs, output } =
        Subscripts::parse(subscripts, operands.iter().map(Tensor::rank))?;
    let lengths = label_lengths(&inputs, operands)?;
    let shape: Dims = output.iter().map(|&label| lengths[usize::from(label)]).collect();
    let (dtype, wanted) = (result_dtype(operands), set_of(&output));

    let terms =
        inputs.iter().zip(operands).map(|(labels, operand)| LabelledTensor::new(operand, labels));
    let mut terms = terms.collect::<Result<Vec<_>>>()?;
    let is_computed = count > 1 || set_of(&inputs[0]) != wanted;
    if is_computed {
        ensure!(dtype != DType::BFloat16, "NumPy defines none for bfloat16; convert to float32");
        if lengths.contains(&0) {
            return ctx.zeros(dtype, &shape);
        }
    }
    for index in 0..count {
        let others = terms.iter().enumerate().filter(|&(other, _)| other != index);
        let kept = others.fold(wanted, |kept, (_, term)| kept | term.set());
        terms[index].sum_all_but(ctx, kept, dtype.widened())?;
    }
    while terms.len() > 1 {
        let sets: Vec<u128> = terms.iter().map(LabelledTensor::set).collect();
        let order::ContractionStep { pair: [first, second], kept } =
            order::next_step(&sets, wanted, &lengths);
        // Half floats are rounded once, by the last product.
        let dtype = if terms.len() == 2 { dtype } else { dtype.widened() };
        let right = terms.remove(second);
        terms[first] = terms[first].times(ctx, &right, kept, dtype)?;
    }
    let LabelledTensor { tensor, labels } = terms.remove(0);
    let result =
        LabelledTensor { tensor: converted(ctx, &tensor, dtype)?, labels }.arranged(&output)?;
    // A sum over axes of length 1 has computed nothing, yet must not share its operand's elements.
    if is_computed && result.may_overlap(&operands[0]) { copy(ctx, &result) } else { Ok(result) }
}

/// The length of each label, which is 1 for those not in use.
fn label_lengths(inputs: &[AxisLabels], operands: &[Tensor]) -> Result<[usize; LABEL_COUNT]> {
    let mut lengths = [1; LABEL_COUNT];
    for (labels, operand) in inputs.iter().zip(operands) {
        let shape = operand.shape();
        for (&label, &len) in labels.iter().zip(shape) {
            let is_square = labels.iter().zip(shape).all(|(&other, &n)| other != label || n == len);
            ensure!(is_square, "{} names axes of different lengths in {shape:?}", name(label));
            let known = &mut lengths[usize::from(label)];
            let fits = *known == len || *known == 1 || len == 1;
            ensure!(fits, "{} has length {len} in {shape:?}, but {known} before", name(label));
            *known = if len == 1 { *known } else { len };
        }
    }
    Ok(lengths)
}

/// Promotion is not associative: as in NumPy, each integer meets the floats on its own.
fn result_dtype(operands: &[Tensor]) -> DType {
    DType::common(operands.iter().map(Tensor::dtype))
}

/// A tensor whose axes have distinct labels. None has length 1, so nothing is left to broadcast.
struct LabelledTensor {
    tensor: Tensor,
    labels: AxisLabels,
}

impl LabelledTensor {
    fn new(operand: &Tensor, given: &[Label]) -> Result<Self> {
        let (labels, layout) = Self::diagonal(operand.layout(), given);
        Ok(Self { tensor: operand.with_layout(layout)?, labels })
    }

    /// Takes the diagonal of axes that share a label, and drops those of length 1.
    fn diagonal(operand: &Layout, given: &[Label]) -> (AxisLabels, Layout) {
        let (mut labels, mut layout) = (AxisLabels::new(), Layout::from_axes([], operand.offset));
        for (&label, (len, stride)) in given.iter().zip(operand.axes()) {
            if let Some(axis) = labels.iter().position(|&earlier| earlier == label) {
                layout.strides[axis] = layout.strides[axis].wrapping_add(stride);
            } else if len != 1 {
                labels.push(label);
                layout.shape.push(len);
                layout.strides.push(stride);
            }
        }
        (labels, layout)
    }

    fn set(&self) -> u128 {
        set_of(&self.labels)
    }

    fn axis(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn axes(&self, labels: &[Label]) -> Dims {
        labels.iter().filter_map(|&label| self.axis(label)).collect()
    }

    /// The labels in `set`, outermost in memory first: the order in which their axes may merge.
    fn labels_in(&self, set: u128) -> AxisLabels {
        let mut axes: Dims = (0..self.labels.len()).collect();
        axes.sort_unstable_by_key(|&axis| (Reverse(self.tensor.strides()[axis].abs()), axis));
        axes.iter().map(|&axis| self.labels[axis]).filter(|label| set >> label & 1 == 1).collect()
    }

    /// A view with an axis for each of `labels`, of length 1 where this term has none.
    fn arranged(&self, labels: &[Label]) -> Result<Tensor> {
        let (shape, strides) = (self.tensor.shape(), self.tensor.strides());
        let axis = |&label: &Label| self.axis(label).map_or((1, 0), |at| (shape[at], strides[at]));
        self.tensor.with_layout(Layout::from_axes(labels.iter().map(axis), self.tensor.offset()))
    }

    fn sum_all_but(&mut self, ctx: &Context, kept: u128, dtype: DType) -> Result<()> {
        let axes = self.axes(&self.labels_in(!kept));
        if !axes.is_empty() {
            self.tensor = sum(ctx, &self.tensor, &axes, dtype)?;
            self.labels.retain(|label| kept >> *label & 1 == 1);
        }
        Ok(())
    }

    /// The labels of a product: those of its batch, its sum, its rows and its columns.
    fn groups(&self, other: &Self, kept: u128) -> [AxisLabels; 4] {
        let shared = self.set() & other.set();
        // If only one operand's axes can merge without a copy, let it be the larger.
        let larger = if self.tensor.size() >= other.tensor.size() { self } else { other };
        let (batch, summed) = (larger.labels_in(shared & kept), larger.labels_in(shared & !kept));
        [batch, summed, self.labels_in(!shared), other.labels_in(!shared)]
    }

    /// The labels of the product with these [groups](Self::groups). If nothing is summed, they
    /// follow the memory of an operand that has them all, which is then read in order.
    fn product_labels(
        &self,
        other: &Self,
        [batch, summed, rows, cols]: &[AxisLabels; 4],
    ) -> AxisLabels {
        match [summed, rows, cols].map(|it| it.is_empty()) {
            [true, _, true] => self.labels_in(u128::MAX),
            [true, true, _] => other.labels_in(u128::MAX),
            _ => batch.iter().chain(rows).chain(cols).copied().collect(),
        }
    }

    /// The product, summed over the shared labels that are not `kept`.
    fn times(&self, ctx: &Context, other: &Self, kept: u128, dtype: DType) -> Result<Self> {
        let groups = self.groups(other, kept);
        let (labels, [batch, summed, rows, cols]) = (self.product_labels(other, &groups), groups);
        let tensor = if summed.is_empty() {
            multiply(ctx, &self.arranged(&labels)?, &other.arranged(&labels)?, dtype)?
        } else {
            let [left, right] =
                [(self, &rows), (other, &cols)].map(|(term, free)| ContractedOperand {
                    tensor: &term.tensor,
                    batch: term.axes(&batch),
                    free: term.axes(free),
                    summed: term.axes(&summed),
                });
            contract(ctx, &left, &right, dtype)?
        };
        Ok(Self { tensor, labels })
    }
}
