//! Describing and running ONNX models.

mod conversions;

use tensorscope_base::{DType, Result};
use tensorscope_core::memory::footprint;
use tensorscope_core::{Context, Dims, List, Tensor, shape};
use tensorscope_onnx::{Axis, Given, Model, Port};

use crate::bridge::{Interruptible, OpName};

bridge! {
    class ModelCalls;

    fn run_model(ctx: Interruptible, _op: OpName, model: &Model, inputs: &[Tensor]) -> List<Tensor> {
        model.run(&ctx.0, inputs, &|_| Ok(()))
    }

    /// `shapes` has the rank and then the lengths of each input.
    fn required_bytes(ctx: &Context, _op: OpName, model: &Model, shapes: &[i64]) -> i64 {
        let mut rest = shapes;
        let given = |port: &Port| {
            let rank = *rest.split_off_first().expect("each input has a rank") as usize;
            Given::shape(port.dtype, &shape::from_signed(rest.split_off(..rank).expect("and lengths"))?)
        };
        let inputs = List::collect(ctx, model.inputs().iter().map(given))?;
        // The call's own copy of its inputs and of their handles.
        let arguments = inputs.len() * size_of::<Tensor>() + footprint(inputs.len() * size_of::<i64>());
        let bytes = model.required_bytes(ctx, &inputs)?.saturating_add(arguments as u64);
        Ok(bytes.try_into().unwrap_or(i64::MAX))
    }

    fn port_count(model: &Model, is_output: bool) -> i32 {
        Ok(ports(model, is_output).len() as i32)
    }

    fn port_name(model: &Model, is_output: bool, index: i32) -> String {
        Ok(port(model, is_output, index)?.name.as_str().into())
    }

    fn port_dtype(model: &Model, is_output: bool, index: i32) -> DType {
        Ok(port(model, is_output, index)?.dtype)
    }

    /// A length that may vary is -1, and an unknown rank is null.
    fn port_lengths(model: &Model, is_output: bool, index: i32) -> Option<Dims> {
        let len = |axis: &Axis| if let Axis::Fixed(len) = axis { *len } else { usize::MAX };
        Ok(port(model, is_output, index)?.shape.as_ref().map(|axes| axes.iter().map(len).collect()))
    }

    fn axis_name(model: &Model, is_output: bool, index: i32, axis: i32) -> Option<String> {
        Ok(match port(model, is_output, index)?.shape.as_ref().map(|axes| &axes[axis as usize]) {
            Some(Axis::Named(name)) => Some(name.as_str().into()),
            _ => None,
        })
    }
}

fn ports(model: &Model, is_output: bool) -> &[Port] {
    if is_output { model.outputs() } else { model.inputs() }
}

fn port(model: &Model, is_output: bool, index: i32) -> Result<&Port> {
    let ports = ports(model, is_output);
    Ok(&ports[shape::index(index.into(), 0, ports.len())?])
}
