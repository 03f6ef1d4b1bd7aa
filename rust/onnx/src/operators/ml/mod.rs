//! `ai.onnx.ml`: the classical models and their preprocessing.
//!
//! The standard says little about two classes, repeated keys and single scores. Exporters are
//! tested against ONNX Runtime, so its conventions are followed.

mod attributes;
mod distances;
mod encoders;
mod features;
mod keys;
mod labels;
mod linear;
mod maps;
mod svm;
mod transform;
mod trees;

use tensorscope_base::{Result, bail};
use tensorscope_core::Tensor;
use tensorscope_ops::elementwise::UnaryOp;

use crate::Value;
use crate::framework::{Builder, Definition, MICROSOFT, ML, Steps, Term, composed};

pub(super) const DEFINITIONS: &[Definition] = &[
    unary("TreeEnsembleClassifier", trees::classifier).outputs(2),
    unary("TreeEnsembleRegressor", trees::regressor),
    Definition::new("TreeEnsemble", 5, 1..=1, trees::ensemble).in_domain(ML),
    unary("LinearClassifier", linear::classifier).outputs(2),
    unary("LinearRegressor", linear::regressor),
    unary("SVMClassifier", svm::classifier).outputs(2),
    unary("SVMRegressor", svm::regressor),
    unary("Binarizer", features::binarizer),
    unary("Imputer", features::imputer),
    unary("Normalizer", features::normalizer),
    unary("Scaler", features::scaler),
    Definition::new("ArrayFeatureExtractor", 1, 2..=2, |_| composed(features::Extractor))
        .in_domain(ML)
        .takes_anything(),
    Definition::new("FeatureVectorizer", 1, 1..=usize::MAX, features::vectorizer).in_domain(ML),
    unary("CategoryMapper", encoders::category_mapper).takes_anything(),
    unary("LabelEncoder", encoders::label_encoder).takes_anything(),
    unary("OneHotEncoder", encoders::one_hot_encoder).takes_anything(),
    unary("CastMap", maps::cast_map).takes_anything(),
    unary("DictVectorizer", maps::dict_vectorizer).takes_anything(),
    unary("ZipMap", maps::zip_map),
    Definition::new("CDist", 1, 2..=2, distances::cdist).in_domain(MICROSOFT),
];

const fn unary(name: &'static str, build: Builder) -> Definition {
    Definition::new(name, 1, 1..=1, build).in_domain(ML)
}

/// The rows and the columns of a batch. A vector is one row.
fn sides(shape: &[usize]) -> Result<[usize; 2]> {
    match *shape {
        [columns] => Ok([1, columns]),
        [rows, columns] => Ok([rows, columns]),
        _ => bail!("it needs a row or a matrix of rows, not the shape {shape:?}"),
    }
}

/// Input 0 as a matrix with a row for each sample.
fn samples<'s, 'a>(steps: &'s Steps<'a>) -> Result<Term<'s, 'a>> {
    let x = steps.take(0)?;
    let shape = x.shape();
    if shape.len() == 2 { Ok(x) } else { x.reshape(&sides(&shape)?) }
}

/// The numbers or strings of a vector at some places.
fn items_at<'s, 'a>(
    steps: &'s Steps<'a>,
    items: &Value,
    places: Term<'s, 'a>,
) -> Result<Term<'s, 'a>> {
    let chosen = steps.constant(tensor_of(items))?.gather(0, places)?;
    if is_strings(items) { chosen.marked_as_strings() } else { Ok(chosen) }
}

/// Floats with minus infinity in place of NaN.
fn with_nan_lowest<'s, 'a>(x: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
    x.clone().unary(UnaryOp::IsNan)?.unary(UnaryOp::LogicalNot)?.select(x, f64::NEG_INFINITY)
}

fn is_strings(items: &Value) -> bool {
    matches!(items, Value::Strings(_))
}

fn tensor_of(items: &Value) -> &Tensor {
    items.tensor().expect("items are numbers or strings")
}
