//! The long lists in which these operators keep their parameters.

use std::marker::PhantomData;
use std::ops::Deref;

use tensorscope_base::{Element, Result, ensure};
use tensorscope_core::Tensor;
use tensorscope_ops::{movement, views};

use super::tensor_of;
use crate::Value;
use crate::elements::elements;
use crate::framework::Spec;

/// The first of some alternative attributes that is not empty, as a vector of numbers or strings.
pub fn optional_items(spec: &Spec, names: &[&str]) -> Result<Option<Value>> {
    for name in names {
        let items = match spec.has_strings(name) {
            true => spec.string_ids(name)?.map(Value::Strings),
            false => spec.tensor(name)?.map(Value::Tensor),
        };
        if let Some(items) = items.filter(|it| tensor_of(it).size() > 0) {
            return Ok(Some(items.with_tensor(views::flatten(&spec.ctx(), tensor_of(&items))?)));
        }
    }
    Ok(None)
}

/// [`optional_items`], of which one must be there.
pub fn items(spec: &Spec, names: &[&str]) -> Result<Value> {
    optional_items(spec, names)?.ok_or_else(|| spec.lacks(&names.join(" or ")))
}

/// A list of numbers as `T`. One that is not there is empty.
pub struct NumberList<T>(Tensor, PhantomData<T>);

impl<T: Element> NumberList<T> {
    /// Reads an attribute, or the one that holds it in any precision from version 3 on.
    pub fn read(spec: &Spec, name: &str) -> Result<Self> {
        let vector = match optional_items(spec, &[&format!("{name}_as_tensor"), name])? {
            Some(items) => {
                ensure!(items.kind().is_numbers(), "attribute {name} must hold numbers");
                movement::contiguous(&spec.ctx(), tensor_of(&items), T::DTYPE)?
            }
            None => spec.ctx().uninit(T::DTYPE, &[0])?,
        };
        Ok(Self(vector, PhantomData))
    }

    /// A list that must be this long.
    pub fn exactly(spec: &Spec, name: &str, len: usize) -> Result<Self> {
        let list = Self::read(spec, name)?;
        ensure!(list.len() == len, "attribute {name} has {} items, not {len}", list.len());
        Ok(list)
    }

    /// A list that must be there.
    pub fn required(spec: &Spec, name: &str) -> Result<Self> {
        Some(Self::read(spec, name)?).filter(|it| !it.is_empty()).ok_or_else(|| spec.lacks(name))
    }

    /// The list as a vector.
    pub fn tensor(&self) -> &Tensor {
        &self.0
    }
}

impl<T: Element> Deref for NumberList<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        elements(&self.0)
    }
}

/// A list of floats as a matrix of so many rows.
pub fn matrix(spec: &Spec, name: &str, rows: usize) -> Result<Tensor> {
    let list = NumberList::<f32>::required(spec, name)?;
    let len = list.len();
    ensure!(len.is_multiple_of(rows), "the {len} items of {name} do not make {rows} rows");
    views::reshape_to(&spec.ctx(), list.tensor(), &[rows, len / rows])
}
