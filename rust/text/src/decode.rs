//! From ids back to text.

use tensorscope_base::{Result, error};
use tensorscope_core::memory::measure;
use tensorscope_core::{Charge, Context};
use tokenizers::Decoder;

use crate::Tokenizer;
use crate::allowance::under_allowance;
use crate::window::blame_file;

/// A text, and what pays for it.
pub struct Decoded {
    /// The text.
    pub text: String,
    _charge: Charge,
}

impl Tokenizer {
    /// The text of some ids.
    pub fn decode(&self, ctx: &Context, ids: &[i32], keeps_specials: bool) -> Result<Decoded> {
        let token = |id: i32| self.token(id.try_into().ok()?);
        let mut len = 0;
        for step in ctx.progress().steps(ids.len()) {
            for index in step? {
                let unknown =
                    || error!(Argument, "ids[{index}] is {}, which is no token's id", ids[index]);
                len += token(ids[index]).ok_or_else(unknown)?.len() as u64 + 1;
            }
        }
        let count = ids.len() as u64;
        let len = self.decoders.iter().fold(len, |len, stage| {
            len.saturating_mul(stage.growth).saturating_add(count.saturating_mul(stage.extra))
        });
        let regex_bytes: u64 = self.decoders.iter().map(|stage| stage.regex_bytes).sum();
        let bound = len.saturating_mul(32).saturating_add(160 * count + regex_bytes);

        let decode = || {
            let is_kept = |token: &String| keeps_specials || !self.added.is_special_token(token);
            let tokens: Vec<String> =
                ids.iter().filter_map(|&id| token(id)).filter(is_kept).collect();
            let separator = if self.decoders.is_empty() { " " } else { "" };
            let tokens =
                self.decoders.iter().try_fold(tokens, |all, stage| stage.step.decode_chain(all));
            tokens.map(|tokens| tokens.join(separator))
        };
        let work = || {
            let (text, heap) = measure(decode);
            text.map(|text| (heap.live - text.capacity() as i64, text))
        };
        let ((cached, text), _charge) = under_allowance(ctx, bound, work).map_err(blame_file)?;
        self.pay_for_caches(cached);
        Ok(Decoded { text, _charge })
    }
}
