//! ONNX Runtime's `GroupQueryAttention`.
//!
//! Each item of a batch has its own number of tokens, which only the data tell. They decide where
//! tokens are written and what a mask holds, but no size. So a forecast needs only the total.

mod bytes;
mod placement;
mod window;

use tensorscope_base::{DType, Result, Scalar, bail, ensure};

use self::bytes::CacheEncoding;
use self::placement::QueryPlacement;
use self::window::CacheWindow;
use super::super::rotary::Rotate;
use super::super::{join_heads, optional_count, required_count, split_heads};
use super::scores::{SCORES, ScoreOutput};
use super::visibility::KeyReach;
use super::{AttentionInputs, AttentionRule, check_past, part, softcap, unless_zero};
use crate::framework::{Composite, Operator, Spec, Steps, Term, composed};

/// The past of the values follows it.
const PAST_KEY: usize = 3;
const LAST_POSITIONS: usize = 5;
const TOTAL: usize = 6;
const COSINES: usize = 7;
const SINES: usize = 8;
const POSITIONS: usize = 9;
const BIAS: usize = 10;
const SINKS: usize = 11;
/// Those of a quantised cache's keys, and of its values.
const SCALES: [usize; 2] = [12, 13];
const NORM_WEIGHTS: [usize; 2] = [14, 15];
const QUERY_COUNTS: usize = 16;

struct Grouped {
    heads: usize,
    key_heads: usize,
    scale: Option<f64>,
    softcap: Option<f64>,
    reach: KeyReach,
    rotate: Option<Rotate>,
    /// Whether each head has a sink of zero, if no input has them.
    is_smooth: bool,
    score_output: Option<ScoreOutput>,
    /// How the cache is quantised, if it is.
    bytes: Option<CacheEncoding>,
    /// The size of the window, if the cache holds little more than that.
    sliding: Option<usize>,
}

pub fn grouped(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    check_past(spec, PAST_KEY)?;
    let has_norms = NORM_WEIGHTS.into_iter().any(|index| spec.has_input(index));
    ensure!(!has_norms, "q_norm_weight and k_norm_weight are not supported");
    let window = spec.int("local_window_size")?.filter(|&size| size >= 0);
    let rotate = Rotate { is_interleaved: spec.flag("rotary_interleaved", false)? };
    let slides = spec.flag("sliding_window_cache", false)?;
    let sliding = slides.then(|| required_count(spec, "local_window_size")).transpose()?;
    let has_scores = optional_count(spec, "qk_output")?.is_some();
    ensure!(!(slides && has_scores), "it cannot have both sliding_window_cache and qk_output");
    composed(Grouped {
        bytes: CacheEncoding::new(spec)?,
        sliding,
        heads: required_count(spec, "num_heads")?,
        key_heads: required_count(spec, "kv_num_heads")?,
        scale: unless_zero(spec, "scale")?,
        softcap: softcap(spec)?,
        // The window counts the query's own position.
        reach: KeyReach {
            back: window.map(|it| it - 1),
            ..KeyReach::causal_if(spec.flag("causal", true)?)
        },
        rotate: spec.flag("do_rotary", false)?.then_some(rotate),
        is_smooth: spec.int("smooth_softmax")? == Some(1),
        score_output: match spec.int("qk_output")?.unwrap_or(0) {
            0 => None,
            1 => Some(ScoreOutput::Biased { hidden: 0.0 }),
            2 => Some(ScoreOutput::Weights),
            other => bail!("attribute qk_output is {other}, not 0, 1 or 2"),
        },
    })
}

impl Grouped {
    fn new_tokens<'s, 'a>(&self, steps: &'s Steps<'a>) -> Result<AttentionInputs<'s, 'a>> {
        let (heads, key_heads) = (self.heads, self.key_heads);
        if steps.has(1) {
            return Ok(AttentionInputs {
                query: split_heads(steps.take(0)?, "query", heads)?,
                key: split_heads(steps.take(1)?, "key", key_heads)?,
                value: split_heads(steps.take(2)?, "value", key_heads)?,
            });
        }
        let all = split_heads(steps.take(0)?, "query", heads.saturating_add(2 * key_heads))?;
        Ok(AttentionInputs {
            query: all.clone().narrow(1, 0, heads)?,
            key: all.clone().narrow(1, heads, key_heads)?,
            value: all.narrow(1, heads + key_heads, key_heads)?,
        })
    }

    fn sinks<'s, 'a>(&self, steps: &'s Steps<'a>) -> Result<Option<Term<'s, 'a>>> {
        match steps.optional(SINKS)? {
            None if self.is_smooth => {
                steps.full(Scalar::Int(0), DType::Float32, &[self.heads]).map(Some)
            }
            sinks => Ok(sinks),
        }
    }
}

impl Composite for Grouped {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let new = self.new_tokens(steps)?;
        let [batch, _, queries, tokens] = new.scores_shape()?;
        // A layer that shares the cache of another has no new tokens.
        ensure!([0, queries].contains(&tokens), "it has {queries} queries but {tokens} new keys");
        let AttentionInputs { mut query, mut key, value } = new;
        let placement = QueryPlacement::new(steps, batch, queries)?;
        if let Some(rotate) = self.rotate {
            let positions = placement.positions(steps)?;
            let turn = |heads| {
                let tables = [steps.input(COSINES)?, steps.input(SINES)?];
                rotate.heads(steps, heads, tables, Some(positions.clone()))
            };
            query = turn(query)?;
            if tokens > 0 {
                key = turn(key)?;
            }
        }
        let window =
            self.sliding.map(|size| CacheWindow::new(steps, &placement, size)).transpose()?;
        // Gives all the tokens that are attended to, and sets the output that keeps them.
        let cached = |side: usize, mut new| {
            let (past, scales) = (PAST_KEY + side, SCALES[side]);
            if let Some(bytes) = self.bytes {
                new = bytes.encode(new, steps.input(scales)?)?;
            }
            let [present, seen] = match &window {
                Some(window) => window.advance(steps, past, new)?,
                None => {
                    let present = placement.present(steps, past, new)?;
                    [present.clone(), part(present, 2, &(0..placement.total))?]
                }
            };
            steps.output(1 + side, present)?;
            match self.bytes {
                Some(bytes) => bytes.decode(seen, steps.input(scales)?)?.cast(query.dtype()),
                None => Ok(seen),
            }
        };
        let (key, value) = (cached(0, key)?, cached(1, value)?);
        let bias = steps.optional(BIAS)?;
        let (bias, visibility) = match window {
            Some(window) => (
                bias.map(|it| window.columns(steps, it)).transpose()?,
                window.visibility(self.reach),
            ),
            None => (bias, placement.visibility(self.reach)),
        };
        let attention = AttentionRule {
            scale: self.scale,
            softcap: self.softcap,
            bias,
            sinks: self.sinks(steps)?,
            visibility,
            score_output: self.score_output.filter(|_| steps.wants(SCORES)),
        };
        let result = attention.apply(steps, AttentionInputs { query, key, value })?;
        steps.output(0, join_heads(result)?)
    }
}
