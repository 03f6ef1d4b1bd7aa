//! The operators of transformers: the standard's, and those that ONNX Runtime's tools fuse.

mod activation;
mod attention;
mod cache;
mod causal_conv;
mod embedding;
mod experts;
mod linear_attention;
mod norm;
mod product;
mod rotary;

use tensorscope_base::{Result, ensure, error};
use tensorscope_ops::nn::Activation;

pub use self::activation::BiasedActivation;
use super::dense::Activate;
use crate::framework::{Builder, Definition, MICROSOFT, Spec, Term, built};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Attention", 23, 3..=7, attention::standard).outputs(4),
    Definition::new("CausalConvWithState", 27, 2..=4, causal_conv::build).outputs(2),
    Definition::new("LinearAttention", 27, 3..=6, linear_attention::build).outputs(3),
    Definition::new("RMSNormalization", 23, 2..=2, norm::rms),
    Definition::new("RotaryEmbedding", 23, 3..=4, rotary::standard),
    Definition::new("TensorScatter", 24, 2..=3, cache::tensor_scatter),
    // ONNX Runtime writes this one in the standard's domain, at any opset.
    Definition::new("SimplifiedLayerNormalization", 1, 2..=2, norm::rms).outputs(2),
    fused("Attention", [2, 7], attention::projected).outputs(2),
    fused("BiasGelu", [2, 2], |spec| activation::biased(spec, Activation::Gelu)),
    fused("CausalConvWithState", [2, 4], causal_conv::build).outputs(2),
    fused("EmbedLayerNormalization", [1, 9], embedding::of_floats).outputs(3),
    fused("FastGelu", [1, 2], |spec| activation::biased(spec, Activation::GeluTanh)),
    fused("FusedConv", [2, 4], product::fused_conv),
    fused("FusedGemm", [2, 3], product::fused_gemm),
    fused("FusedMatMul", [2, 2], product::fused_matmul),
    fused("GatedRMSNorm", [3, 3], norm::gated_rms),
    fused("Gelu", [1, 1], |_| built(Activate(Activation::Gelu))),
    fused("GroupQueryAttention", [1, 17], attention::grouped).outputs(4),
    fused("LinearAttention", [3, 6], linear_attention::build).outputs(2),
    fused("MoE", [3, 8], experts::of_floats),
    fused("MultiHeadAttention", [3, 10], attention::multi_head).outputs(4),
    fused("QAttention", [5, 9], attention::projected_bytes).outputs(2),
    fused("QEmbedLayerNormalization", [1, 18], embedding::of_bytes).outputs(2),
    fused("QMoE", [3, 21], experts::of_blocks),
    fused("QuickGelu", [1, 1], activation::quick_gelu),
    fused("RotaryEmbedding", [4, 4], rotary::fused),
    fused("SkipLayerNormalization", [3, 5], norm::skip_centred).outputs(4),
    fused("SkipSimplifiedLayerNormalization", [3, 4], norm::skip_rms).outputs(4),
    fused("TransposeMatMul", [2, 2], product::fused_matmul),
];

/// One of ONNX Runtime's operators, with the least and the most inputs.
const fn fused(name: &'static str, [least, most]: [usize; 2], build: Builder) -> Definition {
    Definition::new(name, 1, least..=most, build).in_domain(MICROSOFT)
}

/// An attribute that counts something. Zero counts as not there.
fn optional_count(spec: &Spec, name: &str) -> Result<Option<usize>> {
    let count = spec.int(name)?.unwrap_or(0);
    ensure!(count >= 0, "attribute {name} is {count}, which is negative");
    Ok((count > 0).then_some(count as usize))
}

fn required_count(spec: &Spec, name: &str) -> Result<usize> {
    optional_count(spec, name)?.ok_or_else(|| spec.lacks(name))
}

/// Refuses a node that turns on one of these attributes.
fn refuse(spec: &Spec, names: &[&str]) -> Result<()> {
    for name in names {
        ensure!(!spec.flag(name, false)?, "attribute {name} is not supported");
    }
    Ok(())
}

/// The shape of a term that must have `N` axes.
fn lengths<const N: usize>(term: &Term, name: &str) -> Result<[usize; N]> {
    let shape = term.shape();
    shape[..].try_into().map_err(|_| error!("its {name} must have {N} axes, not {shape:?}"))
}

/// A term that must have just this shape.
fn shaped<'s, 'a>(term: Term<'s, 'a>, name: &str, shape: &[usize]) -> Result<Term<'s, 'a>> {
    let found = term.shape();
    ensure!(*found == *shape, "its {name} must have the shape {shape:?}, not {found:?}");
    Ok(term)
}

/// Floats in the dtype that they are worked on in, so that half floats are rounded only once.
fn widened<'s, 'a>(term: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
    let dtype = term.dtype();
    ensure!(dtype.is_float(), "it takes floats, not {dtype}");
    term.cast(dtype.widened())
}

/// `[batch, tokens, heads * size]` as `[batch, heads, tokens, size]`.
fn split_heads<'s, 'a>(term: Term<'s, 'a>, name: &str, heads: usize) -> Result<Term<'s, 'a>> {
    let [batch, tokens, width] = lengths(&term, name)?;
    let divides = heads > 0 && width.is_multiple_of(heads);
    ensure!(divides, "its {name} is {width} wide, which does not split into {heads} heads");
    term.reshape(&[batch, tokens, heads, width / heads])?.permute(&[0, 2, 1, 3])
}

/// The reverse of [`split_heads`].
fn join_heads<'s, 'a>(term: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
    let [batch, heads, tokens, size] = lengths(&term, "result")?;
    term.permute(&[0, 2, 1, 3])?.reshape(&[batch, tokens, heads * size])
}
