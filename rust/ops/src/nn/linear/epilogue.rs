//! What follows a product while its sums are still in the cache.

use tensorscope_base::{DType, Isa, Result, error};
use tensorscope_core::Tensor;
use tensorscope_core::shape::byte_size;
use tensorscope_kernels::nn::{Activation, Real, Run, add};

use crate::nn::check_dtype;
use crate::nn::source::{Repeated, repeating};

/// Steps that are applied in this order. Both terms broadcast to the result.
#[derive(Clone, Copy, Default)]
pub struct Epilogue<'a> {
    /// What is added first.
    pub bias: Option<&'a Tensor>,
    /// What is applied to that sum.
    pub activation: Option<Activation>,
    /// What is added last.
    pub residual: Option<&'a Tensor>,
}

impl Epilogue<'_> {
    pub(super) fn is_empty(&self) -> bool {
        self.bias.is_none() && self.activation.is_none() && self.residual.is_none()
    }

    /// Checks the terms against a result that has an axis, and broadcasts them to its rows.
    pub(super) fn spread(&self, dtype: DType, shape: &[usize]) -> Result<Spread> {
        let spread = |name, term: &Tensor| {
            check_dtype(name, term, dtype)?;
            byte_size(dtype, shape)?;
            repeating(term, shape, 1).map_err(|_| {
                error!("the {name}, {term}, does not broadcast to the result, {shape:?}")
            })
        };
        let bias = self.bias.map(|term| spread("bias", term)).transpose()?;
        let residual = self.residual.map(|term| spread("residual", term)).transpose()?;
        Ok(Spread { terms: [bias, residual], activation: self.activation })
    }
}

/// An [`Epilogue`] that suits its result.
pub(super) struct Spread {
    terms: [Option<Tensor>; 2],
    activation: Option<Activation>,
}

impl Spread {
    /// A function that finishes a part of one row, given the number of its first element.
    pub fn finisher<T: Real>(&self, isa: Isa) -> impl Fn(usize, &mut [T]) + Sync {
        let terms = self.terms.each_ref().map(|term| Repeated::new(isa, term.as_ref()));
        move |start, sums| {
            let range = start..start + sums.len();
            let Some(activation) = self.activation else {
                return Repeated::for_each_pair(&terms, range, |place, bias, residual| {
                    add(isa, &mut sums[place], bias, residual);
                });
            };
            terms[0].for_each(range.clone(), |place, bias| add(isa, &mut sums[place], bias, None));
            activation.apply(isa, Run::in_place(sums));
            terms[1].for_each(range, |place, residual| add(isa, &mut sums[place], residual, None));
        }
    }
}
