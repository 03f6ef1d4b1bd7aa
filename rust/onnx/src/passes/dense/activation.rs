//! `x` times a gate that depends on `x`: GELU in both forms, SiLU and hard swish.
//!
//! Exporters order and group the arithmetic in many ways, so it is compared as a polynomial.

use std::cell::Cell;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use tensorscope_base::{DType, Result};
use tensorscope_core::Context;
use tensorscope_ops::elementwise::{BinaryOp, UnaryOp};
use tensorscope_ops::nn::Activation;

use crate::graph::{Graph, NodeId, ValueId};
use crate::operators::dense::Activate;

/// The most levels of arithmetic that are looked through.
const DEPTH: usize = 5;

pub fn fuse_activation(ctx: &Context, graph: &mut Graph, node: NodeId) -> Result<()> {
    let Some((function, x)) = graph.output(node, 0).and_then(|value| gated(graph, value)) else {
        return Ok(());
    };
    let kind = match function {
        Activation::Silu => "Silu",
        Activation::HardSwish => "HardSwish",
        _ => "Gelu",
    };
    graph.replace(ctx, node, kind, Activate(function), &[Some(x)])
}

fn gated(graph: &Graph, value: ValueId) -> Option<(Activation, ValueId)> {
    let plain = graph.either(value, BinaryOp::Multiply, |x, gate| {
        let (node, &Activate(function)) = graph.produced_by(gate)?;
        let fused = match function {
            Activation::Sigmoid => Activation::Silu,
            Activation::HardSigmoid { slope, offset: 0.5 } if slope as f32 == 1.0 / 6.0 => {
                Activation::HardSwish
            }
            _ => return None,
        };
        (graph.input(node, 0) == Some(x)).then_some((fused, x))
    });
    plain.or_else(|| {
        // The third factor, a half, is grouped with either of the others or with neither.
        let (product, outer) = without_factor(graph, value);
        let [left, right] = graph.binary(product, BinaryOp::Multiply)?;
        gelu(graph, outer, left, right).or_else(|| gelu(graph, outer, right, left))
    })
}

fn without_factor(graph: &Graph, value: ValueId) -> (ValueId, f64) {
    graph.scaled(value).unwrap_or((value, 1.0))
}

/// Matches `outer * linear * gate` with `x * (1 + curve(polynomial(x))) / 2`.
fn gelu(
    graph: &Graph,
    outer: f64,
    linear: ValueId,
    gate: ValueId,
) -> Option<(Activation, ValueId)> {
    let (gate, gate_factor) = without_factor(graph, gate);
    let (x, factor) =
        if outer * gate_factor == 0.5 { (linear, 1.0) } else { without_factor(graph, linear) };
    let curve = graph
        .either(gate, BinaryOp::Add, |curve, one| (graph.number(one)? == 1.0).then_some(curve))?;
    let (function, argument, expected) = match graph.unary(curve, UnaryOp::Erf) {
        Some(argument) => (Activation::Gelu, argument, [0.0, FRAC_1_SQRT_2, 0.0, 0.0]),
        None => {
            let cubic = [0.0, 1.0, 0.0, 0.044715].map(|it| it * FRAC_2_PI.sqrt());
            (Activation::GeluTanh, graph.unary(curve, UnaryOp::Tanh)?, cubic)
        }
    };
    let reader = Polynomials { graph, x, precision: Cell::new(0.0) };
    let found = reader.read(argument, DEPTH)?;
    let is_near = |(found, expected): (&f64, f64)| {
        (found - expected).abs() <= reader.precision.get() * expected
    };
    (outer * gate_factor * factor == 0.5 && found.iter().zip(expected).all(is_near))
        .then_some((function, x))
}

/// The coefficients of 1, x, x² and x³.
type Cubic = [f64; 4];

/// Reads values as polynomials in `x`.
struct Polynomials<'a> {
    graph: &'a Graph,
    x: ValueId,
    /// The relative error that the dtypes of the constants so far allow.
    precision: Cell<f64>,
}

impl Polynomials<'_> {
    fn read(&self, value: ValueId, depth: usize) -> Option<Cubic> {
        let graph = self.graph;
        if value == self.x {
            return Some([0.0, 1.0, 0.0, 0.0]);
        }
        if let Some(number) = graph.number(value) {
            let bits = match graph.constant(value)?.dtype() {
                DType::BFloat16 => 8,
                DType::Float16 => 11,
                DType::Float32 => 24,
                _ => 52,
            };
            self.precision.set(self.precision.get() + 0.5f64.powi(bits));
            return Some([number, 0.0, 0.0, 0.0]);
        }
        let depth = depth.checked_sub(1)?;
        let operands = |op| {
            let [a, b] = graph.binary(value, op)?;
            Some((self.read(a, depth)?, self.read(b, depth)?))
        };
        if let Some((a, b)) = operands(BinaryOp::Add) {
            Some(std::array::from_fn(|power| a[power] + b[power]))
        } else if let Some((a, b)) = operands(BinaryOp::Multiply) {
            product(a, b)
        } else if let Some((a, [divisor, 0.0, 0.0, 0.0])) = operands(BinaryOp::Divide) {
            Some(a.map(|it| it / divisor))
        } else {
            match graph.power(value).filter(|&(base, _)| base == self.x)?.1 {
                2.0 => Some([0.0, 0.0, 1.0, 0.0]),
                3.0 => Some([0.0, 0.0, 0.0, 1.0]),
                _ => None,
            }
        }
    }
}

fn product(a: Cubic, b: Cubic) -> Option<Cubic> {
    let mut result = [0.0; 4];
    for (i, j) in (0..16).map(|at| (at / 4, at % 4)).filter(|&(i, j)| a[i] != 0.0 && b[j] != 0.0) {
        *result.get_mut(i + j)? += a[i] * b[j];
    }
    Some(result)
}
