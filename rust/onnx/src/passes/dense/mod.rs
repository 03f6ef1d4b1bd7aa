//! Fusions of what exporters spell out: activations, norms, attention and linear layers.

mod activation;
mod attention;
mod linear;
mod norm;

use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};

pub use self::activation::fuse_activation;
pub use self::attention::fuse_attention;
pub use self::linear::fuse_linear;
pub use self::norm::fuse_norm;
use crate::framework::Operator;
use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::elementwise::{Binary, Pow, Unary};

/// The questions that patterns ask about how a value is computed.
impl Graph {
    /// The inputs of a node that has just two.
    fn pair(&self, node: NodeId) -> Option<[ValueId; 2]> {
        (self.inputs(node).len() == 2).then_some([self.input(node, 0)?, self.input(node, 1)?])
    }

    fn binary(&self, value: ValueId, op: BinaryOp) -> Option<[ValueId; 2]> {
        self.pair(self.produced_by::<Binary>(value).filter(|(_, it)| it.0 == op)?.0)
    }

    /// What `matches` finds in the operands of an op that commutes, in either order.
    fn either<T>(
        &self,
        value: ValueId,
        op: BinaryOp,
        matches: impl Fn(ValueId, ValueId) -> Option<T>,
    ) -> Option<T> {
        let [a, b] = self.binary(value, op)?;
        matches(a, b).or_else(|| matches(b, a))
    }

    fn unary(&self, value: ValueId, op: UnaryOp) -> Option<ValueId> {
        self.input(self.produced_by::<Unary>(value).filter(|(_, it)| it.0 == op)?.0, 0)
    }

    /// The base of a power, and its exponent, which is a constant that has no axes.
    fn power(&self, value: ValueId) -> Option<(ValueId, f64)> {
        let [base, exponent] = self.pair(self.produced_by::<Pow>(value)?.0)?;
        self.constant(exponent).filter(|it| it.rank() == 0)?;
        Some((base, self.scalar(exponent)?))
    }

    /// A finite float constant that has no axes, and so changes no shape.
    fn number(&self, value: ValueId) -> Option<f64> {
        self.constant(value).filter(|it| it.rank() == 0 && it.dtype().is_float())?;
        self.scalar(value).filter(|number| number.is_finite())
    }

    /// A value as another one times a [number](Self::number).
    fn scaled(&self, value: ValueId) -> Option<(ValueId, f64)> {
        match self.binary(value, BinaryOp::Divide) {
            Some([rest, divisor]) => Some((rest, self.number(divisor)?.recip())),
            None => self.either(value, BinaryOp::Multiply, |rest, factor| {
                Some((rest, self.number(factor)?))
            }),
        }
    }

    /// The node that computes a value which is read just once, if its operator is a `T`.
    fn private<T: Operator>(&self, value: ValueId) -> Option<(NodeId, &T)> {
        self.sole_consumer(value).and(self.produced_by(value))
    }

    /// The first `N` inputs of a node, with `None` beyond those that it has.
    fn first_inputs<const N: usize>(&self, node: NodeId) -> [Option<ValueId>; N] {
        std::array::from_fn(|index| self.input(node, index))
    }
}
