//! Operators that convert each element, or choose it from among their inputs.

use tensorscope_base::{DType, Element, Result, Scalar, ensure};
use tensorscope_core::{Context, Dims};
use tensorscope_ops::elementwise::{self, BinaryOp, TensorOrScalar};
use tensorscope_ops::random::{self, RandomStream};
use tensorscope_ops::{creation, movement};

use super::elementwise::broadcast_inputs;
use super::string_casts::{self, CastToStrings};
use super::views::Identity;
use crate::ValueKind;
use crate::framework::{Definition, Inputs, NodeCall, NodePlan, Operator, Spec, built};
use crate::proto::STRING;

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Cast", 6, 1..=1, |spec| match spec.int("to")? {
        Some(STRING) => built(CastToStrings),
        _ => built(Cast { to: Some(spec.dtype("to")?.ok_or_else(|| spec.lacks("to"))?) }),
    }),
    Definition::new("CastLike", 15, 2..=2, |_| built(Cast { to: None })),
    Definition::new("Clip", 6, 1..=3, clip),
    Definition::new("Dropout", 7, 1..=3, dropout).outputs(2),
    Definition::new("Where", 9, 3..=3, |_| built(Where)),
];

/// Input 0 in another dtype.
pub struct Cast {
    /// The dtype, unless it is that of input 1.
    pub to: Option<DType>,
}

impl Cast {
    fn target(&self, inputs: &dyn Inputs) -> Result<DType> {
        self.to.map_or_else(|| inputs.dtype(1), Ok)
    }

    fn is_like_strings(&self, inputs: &dyn Inputs) -> Result<bool> {
        Ok(self.to.is_none() && inputs.kind(1)? == ValueKind::Strings)
    }
}

impl Operator for Cast {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        if self.is_like_strings(call)? {
            return CastToStrings.run(ctx, call);
        }
        let (x, dtype) = (call.input(0)?, self.target(call)?);
        let y = match call.kind(0)? {
            ValueKind::Strings => string_casts::parse(ctx, x, &call.vocabulary(), dtype)?,
            _ if x.dtype() == dtype => x.clone(),
            _ => movement::astype(ctx, x, dtype)?,
        };
        call.output(y)
    }

    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()> {
        if self.is_like_strings(plan)? {
            return CastToStrings.plan(ctx, plan);
        }
        let (layout, dtype) = (plan.layout(0)?.clone(), self.target(plan)?);
        if plan.dtype(0)? == dtype && plan.kind(0)?.is_numbers() {
            plan.view(0, layout)
        } else {
            plan.output(dtype, &layout.shape)
        }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Input 0, kept between the optional scalars in inputs 1 and 2.
pub struct Clip;

impl Clip {
    /// What stands for bounds that are left out: the extreme finite floats.
    pub fn default_bounds(dtype: DType) -> Option<[f64; 2]> {
        let most = match dtype {
            DType::Float16 => 65504.0,
            DType::BFloat16 => f32::from_bits(0x7f7f_0000).into(),
            DType::Float32 => f32::MAX.into(),
            DType::Float64 => f64::MAX,
            _ => return None,
        };
        Some([-most, most])
    }
}

fn clip(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    for (name, index, default) in [("min", 1, f32::MIN), ("max", 2, f32::MAX)] {
        spec.attribute_as_input(name, index)?;
        if spec.opset() < 11 && !spec.has_input(index) {
            spec.set_input(index, spec.ctx().tensor(&[default], &[])?)?;
        }
    }
    built(Clip)
}

impl Operator for Clip {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let x = call.input(0)?;
        let bound = |index: usize| -> Result<Option<TensorOrScalar>> {
            let Some(bound) = call.optional(index)? else {
                let limits = Self::default_bounds(x.dtype());
                return Ok(limits.map(|limits| Scalar::Float(limits[index - 1]).into()));
            };
            // The bounds of the oldest version are `float32` whatever the input is.
            let fits = bound.dtype() == x.dtype() || x.dtype().is_float();
            ensure!(fits, "the bound {bound} does not suit {x}");
            Ok(Some(call.scalar(index)?.into()))
        };
        call.output(elementwise::clip(ctx, x, bound(1)?, bound(2)?)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output_like(0)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// Input 1 where input 0 is true, and input 2 elsewhere.
pub struct Where;

impl Operator for Where {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        broadcast_inputs(call, 1)?;
        call.output(elementwise::select(ctx, call.input(0)?, call.input(1)?, call.input(2)?)?)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shape) = broadcast_inputs(plan, 1)?;
        plan.output(dtype, &shape)
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}

/// In training mode, zeroes elements at random. The choice depends on the seed alone, so that
/// every run gives the same result.
struct Dropout {
    seed: u64,
    /// Whether the mask is `bool`. At first it had the dtype of the input.
    has_bool_mask: bool,
}

fn dropout(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    if !spec.has_input(2) && !spec.has_output(1) {
        return built(Identity);
    }
    built(Dropout {
        seed: spec.int("seed")?.unwrap_or(0) as u64,
        has_bool_mask: spec.opset() >= 10,
    })
}

impl Dropout {
    /// The share of the elements to drop.
    fn ratio(inputs: &dyn Inputs) -> Result<f64> {
        if !inputs.has(2) || inputs.scalar(2)? != Scalar::Bool(true) {
            return Ok(0.0);
        }
        let ratio = if inputs.has(1) { f64::from_scalar(inputs.scalar(1)?) } else { 0.5 };
        ensure!((0.0..1.0).contains(&ratio), "the ratio must be from 0 to below 1, not {ratio}");
        ensure!(inputs.dtype(0)?.is_float(), "it needs floats, not {}", inputs.dtype(0)?);
        Ok(ratio)
    }

    fn mask_dtype(&self, input: DType) -> DType {
        if self.has_bool_mask { DType::Bool } else { input }
    }
}

impl Operator for Dropout {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        let (x, ratio) = (call.input(0)?.clone(), Self::ratio(call)?);
        if ratio == 0.0 {
            call.output(x.clone())?;
            if !call.wants(1) {
                return Ok(());
            }
            let dtype = self.mask_dtype(x.dtype());
            return call.output(creation::full(ctx, Scalar::Bool(true), dtype, x.shape())?);
        }
        let stream = RandomStream { seed: self.seed, draw: 0 };
        let draws = random::uniform(ctx, stream, [0.0, 1.0], DType::Float32, x.shape())?;
        let mask = elementwise::binary(ctx, BinaryOp::GreaterEqual, &draws, Scalar::Float(ratio))?;
        let y = elementwise::binary(ctx, BinaryOp::Multiply, &x, &mask)?;
        elementwise::binary_in_place(ctx, BinaryOp::Divide, &y, Scalar::Float(1.0 - ratio))?;
        call.output(y)?;
        call.output(mask)
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let (dtype, shape) = (plan.dtype(0)?, Dims::from_slice(plan.shape(0)?));
        if Self::ratio(plan)? > 0.0 {
            plan.temporary(DType::Float32, &shape)?;
            plan.output(dtype, &shape)?;
            return plan.output(DType::Bool, &shape);
        }
        plan.view(0, plan.layout(0)?.clone())?;
        if plan.wants(1) { plan.output(self.mask_dtype(dtype), &shape) } else { Ok(()) }
    }

    fn takes_view(&self, _: usize) -> bool {
        true
    }
}
