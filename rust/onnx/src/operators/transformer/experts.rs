//! ONNX Runtime's `MoE` and `QMoE`: each token goes through the few experts that score it highest.
//!
//! How many tokens an expert gets depends on the data, so there is no forecast from shapes alone.

use tensorscope_base::{Result, Scalar, ensure};
use tensorscope_ops::elementwise::BinaryOp;
use tensorscope_ops::nn::Activation;

use super::product::WideMatMul;
use super::{lengths, optional_count, refuse, shaped, widened};
use crate::framework::{Composed, Composite, Operator, Spec, Steps, Term, composed};
use crate::operators::dense::Softmax;
use crate::operators::indexing::NonZero;
use crate::operators::quantized::{MatMulNBits, NBits};
use crate::operators::ranking::TopK;
use crate::operators::scattering::Scatter;

const SCORES: usize = 1;

/// Where the inputs of one of an expert's two layers are, in the order of `QMoE`.
struct ExpertLayer {
    weights: usize,
    scales: usize,
    biases: usize,
    zero_points: usize,
}

const LAYERS: [ExpertLayer; 2] = [
    ExpertLayer { weights: 2, scales: 3, biases: 4, zero_points: 11 },
    ExpertLayer { weights: 5, scales: 6, biases: 7, zero_points: 12 },
];
/// The weights of a third layer, and the inputs that go with other ways to route or to quantise.
const UNSUPPORTED: [usize; 8] = [8, 14, 15, 16, 17, 18, 19, 20];

/// What comes between the layers.
#[derive(Clone, Copy)]
enum ExpertActivation {
    Plain(Option<Activation>),
    /// Of each two neighbours, `gate * sigmoid(alpha * gate) * (other + beta)`, both within a
    /// limit.
    SwiGlu {
        alpha: f64,
        beta: f64,
        limit: f64,
    },
}

/// How weights are quantised.
#[derive(Clone, Copy)]
struct ExpertQuantization {
    bits: usize,
    /// By default, a block is all the inputs of an output.
    block_len: Option<usize>,
}

struct Experts {
    chosen: usize,
    /// Whether the shares of a token's experts add up to one.
    normalizes: bool,
    middle: ExpertActivation,
    format: Option<ExpertQuantization>,
}

pub(super) fn of_floats(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let [x, scores, first, first_biases, second, second_biases, third] = std::array::from_fn(Some);
    spec.rearrange_inputs(&[
        x,
        scores,
        first,
        None,
        first_biases,
        second,
        None,
        second_biases,
        third,
    ])?;
    Experts::build(spec, None)
}

pub(super) fn of_blocks(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    spec.choice("quant_type", &[("int", ())])?;
    refuse(spec, &["fc1_expert_weight_bits", "fc2_expert_weight_bits"])?;
    ensure!(spec.int("weights_prepacked")? != Some(1), "its weights have been packed for a GPU");
    let (bits, block_len) = (
        optional_count(spec, "expert_weight_bits")?.unwrap_or(4),
        optional_count(spec, "block_size")?,
    );
    ensure!(matches!(bits, 2 | 4 | 8), "the bits must be 2, 4 or 8, not {bits}");
    let suits = block_len.is_none_or(|len| len >= 16 && len.is_power_of_two());
    ensure!(suits, "attribute block_size must be a power of two from 16 on");
    Experts::build(spec, Some(ExpertQuantization { bits, block_len }))
}

impl ExpertActivation {
    fn new(spec: &Spec) -> Result<Self> {
        let (alpha, beta) =
            (spec.float_or("activation_alpha", 1.0)?, spec.float_or("activation_beta", 0.0)?);
        let limit = spec.float_or("swiglu_limit", f32::INFINITY)?;
        let kinds = [
            ("relu", Self::Plain(Some(Activation::Relu))),
            ("gelu", Self::Plain(Some(Activation::GeluTanh))),
            ("silu", Self::Plain(Some(Activation::Silu))),
            ("identity", Self::Plain(None)),
            ("swiglu", Self::SwiGlu { alpha, beta, limit }),
        ];
        let middle = spec.choice("activation_type", &kinds)?;
        let suits = matches!(middle, Self::Plain(_)) || spec.int("swiglu_fusion")? == Some(1);
        ensure!(suits, "swiglu is supported only with swiglu_fusion 1");
        Ok(middle)
    }

    fn apply<'s, 'a>(self, x: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
        let (alpha, beta, limit) = match self {
            Self::Plain(Some(function)) => return x.activate(function),
            Self::Plain(None) => return Ok(x),
            Self::SwiGlu { alpha, beta, limit } => (alpha, beta, limit),
        };
        let [rows, width] = lengths(&x, "hidden layer")?;
        let pairs = x.binary(BinaryOp::Minimum, limit)?.reshape(&[rows, width / 2, 2])?;
        let side = |index| pairs.clone().narrow(2, index, 1)?.reshape(&[rows, width / 2]);
        let gate = side(0)?.times(alpha)?.activate(Activation::Sigmoid)?.times(side(0)?)?;
        gate.times(side(1)?.binary(BinaryOp::Maximum, -limit)?.plus(beta)?)
    }
}

impl Experts {
    fn build(spec: &Spec, format: Option<ExpertQuantization>) -> Result<Box<dyn Operator>> {
        refuse(spec, &["use_sparse_mixer", "swiglu_limit_after_activation"])?;
        let has_others = UNSUPPORTED.into_iter().any(|index| spec.has_input(index));
        ensure!(
            !has_others,
            "fc3, router_weights, and global and activation scales are not supported"
        );
        composed(Self {
            chosen: optional_count(spec, "k")?.unwrap_or(1),
            // ONNX Runtime's quantised form does so whatever the attribute says.
            normalizes: format.is_some() || spec.flag("normalize_routing_weights", false)?,
            middle: ExpertActivation::new(spec)?,
            format,
        })
    }

    /// The shares of each token's experts, and their numbers.
    fn route<'s, 'a>(&self, steps: &'s Steps<'a>) -> Result<[Term<'s, 'a>; 2]> {
        let softmax_if =
            |is_due, it: Term<'s, 'a>| if is_due { it.then(&Softmax::LAST_AXIS) } else { Ok(it) };
        let scores = softmax_if(!self.normalizes, widened(steps.input(SCORES)?)?)?;
        let (top, inputs) =
            (TopK { axis: -1, largest: true }, [scores, steps.ints(&[self.chosen as i64])?]);
        let [best, numbers] =
            steps.apply_for([true; 2], &top, inputs)?.map(|it| it.expect("it is wanted"));
        Ok([softmax_if(self.normalizes, best)?, numbers])
    }

    fn layer<'s, 'a>(
        &self,
        steps: &'s Steps<'a>,
        layer: &ExpertLayer,
        expert: usize,
        x: Term<'s, 'a>,
    ) -> Result<Term<'s, 'a>> {
        let own = |index| {
            let all = steps.input(index)?;
            all.clone().narrow(0, expert, 1)?.reshape(&all.shape()[1..])
        };
        let weights = own(layer.weights)?;
        let ([outputs, _], [_, depth]) = (lengths(&weights, "expert")?, lengths(&x, "input")?);
        let product = match self.format {
            None => steps.apply(&WideMatMul, [x, weights.permute(&[1, 0])?])?,
            Some(ExpertQuantization { bits, block_len: stated }) => {
                // One scale for an output is the same scale for each of its blocks.
                let block_len = stated.unwrap_or(1 << (depth | 256).trailing_zeros());
                let divides = depth.is_multiple_of(block_len.max(8 / bits));
                ensure!(divides, "{depth} inputs do not split into blocks of whole bytes");
                let (mut scales, mut zero_points) = (own(layer.scales)?, None);
                if stated.is_none() {
                    ensure!(!steps.has(layer.zero_points), "zero points need a block_size");
                    scales = scales
                        .reshape(&[outputs, 1])?
                        .broadcast_to(&[outputs, depth / block_len])?;
                } else if steps.has(layer.zero_points) {
                    zero_points = Some(own(layer.zero_points)?);
                }
                let sides = [outputs, depth];
                let blocks = MatMulNBits(NBits { sides, bits, block_len, quantizes_inputs: false });
                steps
                    .apply(&Composed(blocks), [Some(x), Some(weights), Some(scales), zero_points])?
            }
        };
        match steps.has(layer.biases) {
            true => product.plus(widened(shaped(own(layer.biases)?, "bias", &[outputs])?)?),
            false => Ok(product),
        }
    }
}

impl Composite for Experts {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, [tokens, experts]) =
            (steps.take(0)?, lengths(&steps.input(SCORES)?, "router_probs")?);
        let (dtype, shape) = (x.dtype(), x.shape());
        let rows = [tokens, shape.last().copied().unwrap_or(1)];
        let x = widened(x)?.reshape(&rows)?;
        let mut sum = steps.full(Scalar::Int(0), x.dtype(), &rows)?;
        let [shares, numbers] = self.route(steps)?;
        let flat = [numbers.layout().size()];
        for expert in 0..if tokens == 0 { 0 } else { experts } {
            let is_chosen = numbers.clone().binary(BinaryOp::Equal, expert as f64)?;
            let places = is_chosen.reshape(&flat)?.then(&NonZero)?;
            let own @ 1.. = places.layout().size() else { continue };
            let places = places.reshape(&[own, 1])?;
            let owners = places.clone().over(steps.ints(&[self.chosen as i64])?)?;
            let given = x.clone().gather(0, owners.clone().reshape(&[own])?)?;
            let hidden = self.middle.apply(self.layer(steps, &LAYERS[0], expert, given)?)?;
            let share = shares.clone().reshape(&flat)?.gather(0, places)?;
            let part = self.layer(steps, &LAYERS[1], expert, hidden)?.times(share)?;
            sum = steps.apply(&Scatter::ADD_BLOCKS, [sum, owners, part])?;
        }
        steps.output(0, sum.cast(dtype)?.reshape(&shape)?)
    }
}
