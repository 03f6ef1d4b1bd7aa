//! Every native method, in families. Each file becomes one generated Java class.

pub mod complex;
pub mod creation;
pub mod data;
pub mod decomposition;
pub mod elementwise;
pub mod fft;
pub mod files;
pub mod indexing;
pub mod jvm;
pub mod lifetime;
pub mod linalg;
pub mod manipulation;
pub mod model_files;
pub mod models;
pub mod nn;
pub mod ordering;
pub mod packed;
pub mod random;
pub mod reduction;
pub mod report;
pub mod signal;
pub mod spatial;
pub mod statistics;
pub mod streams;
pub mod text;

use crate::bridge::Family;

pub static FAMILIES: &[&Family] = &[
    &complex::FAMILY,
    &creation::FAMILY,
    &data::FAMILY,
    &decomposition::FAMILY,
    &elementwise::FAMILY,
    &fft::FAMILY,
    &files::FAMILY,
    &indexing::FAMILY,
    &jvm::FAMILY,
    &lifetime::FAMILY,
    &linalg::FAMILY,
    &manipulation::FAMILY,
    &nn::FAMILY,
    &model_files::FAMILY,
    &models::FAMILY,
    &ordering::FAMILY,
    &packed::FAMILY,
    &random::FAMILY,
    &reduction::FAMILY,
    &report::FAMILY,
    &signal::FAMILY,
    &spatial::FAMILY,
    &statistics::FAMILY,
    &streams::FAMILY,
    &text::FAMILY,
    &text::settings::FAMILY,
];
