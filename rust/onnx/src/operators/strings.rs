//! Strings among the operators for numbers.

use tensorscope_base::Result;
use tensorscope_core::{Context, Tensor};

use crate::Value;
use crate::framework::{Definition, NodeCall, NodePlan, Operator, Takes};

/// What an operator takes. Those that only move or compare elements work on ids unawares.
pub fn takes(definition: &Definition) -> Takes {
    match (definition.domain, definition.name) {
        ("", "Cast" | "CastLike" | "Equal" | "Shape" | "Size") => Takes::StringsToInspect,
        (
            "",
            "Compress" | "Concat" | "DepthToSpace" | "Expand" | "Flatten" | "Gather"
            | "GatherElements" | "GatherND" | "OneHot" | "Reshape" | "ReverseSequence" | "Scatter"
            | "ScatterElements" | "ScatterND" | "Slice" | "SpaceToDepth" | "Split" | "Squeeze"
            | "Tile" | "Transpose" | "Unsqueeze" | "Where",
        ) => Takes::StringsToMove,
        _ => definition.takes,
    }
}

/// A constant of strings, by their ids.
pub struct StringConstant(pub Tensor);

impl Operator for StringConstant {
    fn run(&self, _: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(Value::Strings(self.0.clone()))
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        plan.output_held(&self.0)?;
        plan.mark_strings()
    }
}
