//! The operators, with a module for each family and a few for what families share.

mod activations;
pub(crate) mod chain;
pub(crate) mod choosing;
pub(crate) mod constants;
mod control;
pub(crate) mod copying;
mod cumulative;
pub(crate) mod dense;
mod determinant;
mod einsum;
pub(crate) mod elementwise;
mod experimental;
pub(crate) mod indexing;
mod joining;
pub(crate) mod lengths;
mod masks;
mod ml;
mod nibbles;
mod normalizing;
mod output;
mod power;
pub(crate) mod quantized;
mod random;
mod ranking;
mod rearranging;
mod recurrent;
pub(crate) mod reductions;
mod sampling;
mod scattering;
mod signal;
pub(crate) mod spatial;
mod string_casts;
mod strings;
pub(crate) mod transformer;
mod unique;
pub(crate) mod views;
mod widening;

use crate::framework::Definition;
use crate::proto::{NodeProto, domain_of};
pub(crate) use constants::ConstantOperator;
pub(crate) use nibbles::Nibbles;
pub(crate) use output::{GraphOutput, unshared};
pub(crate) use strings::{StringConstant, takes};

#[rustfmt::skip]
const FAMILIES: &[&[Definition]] = &[
    activations::DEFINITIONS,
    choosing::DEFINITIONS,
    constants::DEFINITIONS,
    control::DEFINITIONS,
    copying::DEFINITIONS,
    cumulative::DEFINITIONS,
    dense::DEFINITIONS,
    determinant::DEFINITIONS,
    einsum::DEFINITIONS,
    elementwise::DEFINITIONS,
    experimental::DEFINITIONS,
    indexing::DEFINITIONS,
    masks::DEFINITIONS,
    ml::DEFINITIONS,
    normalizing::DEFINITIONS,
    quantized::DEFINITIONS,
    random::DEFINITIONS,
    ranking::DEFINITIONS,
    rearranging::DEFINITIONS,
    recurrent::DEFINITIONS,
    reductions::DEFINITIONS,
    sampling::DEFINITIONS,
    signal::DEFINITIONS,
    scattering::DEFINITIONS,
    spatial::DEFINITIONS,
    spatial::deformed::DEFINITIONS,
    spatial::local_norms::DEFINITIONS,
    spatial::spreading::DEFINITIONS,
    transformer::DEFINITIONS,
    unique::DEFINITIONS,
    views::DEFINITIONS,
];

/// Every supported operator.
pub fn all() -> impl Iterator<Item = &'static Definition> {
    FAMILIES.iter().copied().flatten()
}

/// The operator of a node.
pub(crate) fn find(node: &NodeProto) -> Option<&'static Definition> {
    let domain = domain_of(&node.domain);
    all().find(|definition| definition.name == node.op_type.as_str() && definition.domain == domain)
}
