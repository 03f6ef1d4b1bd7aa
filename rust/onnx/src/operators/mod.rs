//! The operators of the standard, a file for each family.

pub mod choosing;
pub mod constants;
mod control;
pub mod copying;
pub mod dense;
pub mod elementwise;
pub mod indexing;
mod output;
pub mod reductions;
pub mod spatial;
pub mod views;

use crate::operator::Definition;
pub(crate) use constants::Constant;
pub(crate) use output::Output;

#[rustfmt::skip]
const FAMILIES: &[&[Definition]] = &[
    choosing::DEFINITIONS,
    constants::DEFINITIONS,
    control::DEFINITIONS,
    copying::DEFINITIONS,
    dense::DEFINITIONS,
    elementwise::DEFINITIONS,
    indexing::DEFINITIONS,
    reductions::DEFINITIONS,
    spatial::DEFINITIONS,
    views::DEFINITIONS,
];

/// Every supported operator.
pub fn all() -> impl Iterator<Item = &'static Definition> {
    FAMILIES.iter().copied().flatten()
}

/// The operator with this `op_type`.
pub fn find(name: &str) -> Option<&'static Definition> {
    all().find(|definition| definition.name == name)
}
