//! What an operator implements, and what it is given.

mod call;
mod composite;
mod plan;
mod spec;
mod subgraph;
mod tabulate;
mod term;

use std::any::Any;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

use smallvec::SmallVec;
use tensorscope_base::{DType, Element, Error, ErrorKind, Result, Scalar, ensure, with_element};
use tensorscope_core::{Charge, Context, Layout, MAX_RANK, Tensor};
use tensorscope_ops::{Operand, transfer};

pub use self::call::NodeCall;
pub use self::composite::{Composed, Composite, Steps, composed};
pub use self::plan::NodePlan;
pub use self::spec::Spec;
pub(crate) use self::subgraph::Subgraph;
pub use self::term::{Term, TermOrNumber};
pub use crate::graph::Constants;
use crate::{Text, ValueKind};

/// A short list of integers, such as axes, lengths or margins.
pub type Ints = SmallVec<[i64; 8]>;
/// The most items in [`Ints`]: two for each axis.
pub const MAX_INTS: usize = 2 * MAX_RANK;

/// What a node computes. Its errors need not name the node.
pub trait Operator: Any + Send + Sync {
    /// Computes the outputs, and hands them to `call` in order.
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()>;

    /// States the outputs of [`Self::run`] in order, and no less than all else that it charges.
    fn plan(&self, ctx: &Context, plan: &mut NodePlan) -> Result<()>;

    /// Whether input `index` may have any strides. If not, it arrives contiguous and row-major.
    /// Outputs may have any layout that `plan` forecasts.
    fn takes_view(&self, _index: usize) -> bool {
        false
    }

    /// Takes over constant inputs, to keep them in a better form. It is called once, after the
    /// passes, with the context that pays for the model. The operator must also work without it.
    fn prepare(&mut self, _ctx: &Context, _constants: &mut Constants) -> Result<()> {
        Ok(())
    }
}

/// Makes a node's operator from its attributes. Its `Argument` errors become format errors.
pub type Builder = fn(&mut Spec) -> Result<Box<dyn Operator>>;

/// The domain of ONNX Runtime's own operators.
pub const MICROSOFT: &str = "com.microsoft";
/// The domain of the standard's classical machine learning.
pub const ML: &str = "ai.onnx.ml";

/// What an operator takes beside tensors of numbers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Takes {
    Numbers,
    /// Strings as their ids, of which it gives a selection or an arrangement.
    StringsToMove,
    /// Strings as their ids, about which it gives numbers.
    StringsToInspect,
    /// Any value, whose kind it checks itself.
    Anything,
}

/// An operator, in all its supported versions.
pub struct Definition {
    /// Its `domain`, which is empty for the standard's.
    pub domain: &'static str,
    /// Its `op_type`.
    pub name: &'static str,
    /// The first opset whose definition is implemented: at most that in force at opset 7.
    pub since: i64,
    pub(crate) inputs: RangeInclusive<usize>,
    pub(crate) most_outputs: usize,
    pub(crate) takes: Takes,
    pub(crate) build: Builder,
}

impl Definition {
    /// An operator with one output. `inputs` spans the counts that any of its versions takes, and
    /// those below the least count may not be left out.
    pub const fn new(
        name: &'static str,
        since: i64,
        inputs: RangeInclusive<usize>,
        build: Builder,
    ) -> Self {
        Self { domain: "", name, since, inputs, most_outputs: 1, takes: Takes::Numbers, build }
    }

    /// The same outside the standard.
    pub const fn in_domain(mut self, domain: &'static str) -> Self {
        self.domain = domain;
        self
    }

    /// The same for an operator that checks the [kind](Inputs::kind) of each input itself.
    pub const fn takes_anything(mut self) -> Self {
        self.takes = Takes::Anything;
        self
    }

    /// The same with up to `most` outputs.
    pub const fn outputs(mut self, most: usize) -> Self {
        self.most_outputs = most;
        self
    }
}

/// What a [`Builder`] returns.
pub fn built(operator: impl Operator) -> Result<Box<dyn Operator>> {
    Ok(Box::new(operator))
}

/// A node's inputs as both a [`NodeCall`] and a [`NodePlan`] know them. Asking about an input that
/// is left out is an error.
pub trait Inputs {
    /// How many inputs there are, counting those that are left out.
    fn count(&self) -> usize;

    /// Whether an input is there: not left out, and not taken by [`Operator::prepare`].
    fn has(&self, index: usize) -> bool;

    /// Which sort of value an input is. Strings answer the other questions as their ids do.
    fn kind(&self, index: usize) -> Result<ValueKind>;

    /// An input's dtype.
    fn dtype(&self, index: usize) -> Result<DType>;

    /// An input's layout.
    fn layout(&self, index: usize) -> Result<&Layout>;

    /// An input with its elements. In a plan, only constants and the small values that follow from
    /// them and from shapes have those, and the error says that sizes depend on the data.
    fn input(&self, index: usize) -> Result<&Tensor>;

    /// Whether anything uses output `index`.
    fn wants(&self, index: usize) -> bool;

    /// An input's shape.
    fn shape(&self, index: usize) -> Result<&[usize]> {
        Ok(&self.layout(index)?.shape)
    }

    /// [`Self::input`], unless it is left out.
    fn optional(&self, index: usize) -> Result<Option<&Tensor>> {
        self.has(index).then(|| self.input(index)).transpose()
    }

    /// An input as an op takes it, for a run or for a forecast.
    fn operand(&self, index: usize) -> Result<Operand<'_>> {
        Ok(Operand::described(self.dtype(index)?, self.layout(index)?))
    }

    /// [`Self::operand`], unless the input is left out.
    fn optional_operand(&self, index: usize) -> Result<Option<Operand<'_>>> {
        self.has(index).then(|| self.operand(index)).transpose()
    }

    /// The elements of a short integer input.
    fn ints(&self, index: usize) -> Result<Ints> {
        read_ints(self.input(index)?)
    }

    /// [`Self::ints`], unless the input is left out.
    fn optional_ints(&self, index: usize) -> Result<Option<Ints>> {
        self.optional(index)?.map(read_ints).transpose()
    }

    /// The only element of an input.
    fn scalar(&self, index: usize) -> Result<Scalar> {
        let input = self.input(index)?;
        ensure!(input.size() == 1, "input {index} must have one element, but is {input}");
        transfer::get(input, &[])
    }

    /// The only element of an integer input.
    fn int(&self, index: usize) -> Result<i64> {
        let dtype = self.dtype(index)?;
        ensure!(dtype.is_integer(), "input {index} must be an integer, not {dtype}");
        self.scalar(index).map(i64::from_scalar)
    }
}

/// The elements of a short integer tensor.
pub fn read_ints(tensor: &Tensor) -> Result<Ints> {
    let fits = tensor.dtype().is_integer() && tensor.size() <= MAX_INTS;
    ensure!(fits, "{tensor} is not a list of up to {MAX_INTS} integers");
    Ok(with_element!(tensor.dtype(), T => {
        let data = tensor.data::<T>();
        tensor.layout().offsets().map(|at| data[at].cast::<i64>()).collect()
    }))
}

/// A node's operator, with what names it in messages.
pub struct Action {
    /// The `op_type`, or the name of a fusion.
    pub kind: &'static str,
    /// The node's name, or else that of its first output.
    pub name: Arc<Text>,
    /// Its place among [all the model's nodes](crate::Model::node_count).
    pub number: usize,
    pub(crate) takes: Takes,
    pub(crate) operator: Box<dyn Operator>,
    _charge: Charge,
}

impl Action {
    pub(crate) fn new(
        ctx: &Context,
        kind: &'static str,
        name: &str,
        operator: Box<dyn Operator>,
    ) -> Result<Self> {
        let shared_name = size_of::<Text>() + 2 * size_of::<usize>();
        let _charge = ctx.charge((size_of_val(&*operator) + shared_name) as u64)?;
        let name = Arc::new(Text::new(ctx, name)?);
        Ok(Self { kind, name, number: 0, takes: Takes::Numbers, operator, _charge })
    }

    /// Names this node in an error.
    #[cold]
    pub(crate) fn blame(&self, error: Error) -> Error {
        let mut kind = error.into_kind();
        match &mut kind {
            ErrorKind::OutOfMemory(refusal) => refusal.purpose += &format!(" in {self}"),
            ErrorKind::Argument(cause) | ErrorKind::Index(cause) | ErrorKind::State(cause) => {
                *cause = format!("{self}: {cause}");
            }
            _ => {}
        }
        kind.into()
    }

    /// Names this node in an error that arose while loading.
    pub(crate) fn blame_file(&self, error: Error) -> Error {
        blame_file(self, error)
    }
}

/// While a model loads, a bad argument is the fault of its file.
#[cold]
pub(crate) fn blame_file(node: impl fmt::Display, error: Error) -> Error {
    match error.kind() {
        ErrorKind::Argument(cause) | ErrorKind::Index(cause) | ErrorKind::Format(cause) => {
            ErrorKind::Format(format!("{node}: {cause}")).into()
        }
        _ => error,
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "node {} ({})", self.name, self.kind)
    }
}

#[cold]
fn missing(index: usize) -> Error {
    ErrorKind::Argument(format!("input {index} is missing")).into()
}
