//! Tokenizers.

pub mod settings;

use jni::sys::jobject;
use tensorscope_base::Result;
use tensorscope_core::{Context, List, Tensor};
use tensorscope_text::{Decoded, Joined, Overflow, Request, Tokenizer, Utf16};

use crate::bridge::{JavaCall, JavaType, OpName, Output};

bridge_enum!(Overflow);
bridge_attachment!(Tokenizer);

bridge! {
    class TextCalls;

    /// `Tokenizer::encode` says what the results hold.
    fn encode(
        ctx: &Context, _op: OpName, tokenizer: &Tokenizer, prefix: &dyn Utf16, text: &dyn Utf16,
        second: Option<&dyn Utf16>, has_specials: bool, max_length: i32, overflow: Overflow,
        has_offsets: bool
    ) -> List<Tensor> {
        let (first, prefix_len, max_len) = (&Joined(prefix, text), prefix.units(), max_length as usize);
        let request = Request { first, prefix_len, second, has_specials, max_len, overflow, has_offsets };
        tokenizer.encode(ctx, &request)
    }

    fn count_tokens(ctx: &Context, _op: OpName, tokenizer: &Tokenizer, text: &dyn Utf16) -> i64 {
        tokenizer.count(ctx, text).map(|count| count as i64)
    }

    fn decode(ctx: &Context, _op: OpName, tokenizer: &Tokenizer, ids: &[i32], keeps_specials: bool) -> Decoded {
        tokenizer.decode(ctx, ids, keeps_specials)
    }

    /// -1 if there is none.
    fn token_id(_op: OpName, tokenizer: &Tokenizer, token: &str) -> i32 {
        Ok(tokenizer.id(token).map_or(-1, |id| id as i32))
    }

    fn token(_op: OpName, tokenizer: &Tokenizer, id: i32) -> Option<String> {
        Ok(id.try_into().ok().and_then(|id| tokenizer.token(id)))
    }

    fn vocabulary_size(tokenizer: &Tokenizer) -> i32 {
        Ok(tokenizer.vocabulary_size() as i32)
    }

    fn padding_id(tokenizer: &Tokenizer) -> i64 {
        Ok(tokenizer.padding_id().into())
    }
}

impl Output for Decoded {
    type Raw = jobject;
    const JAVA: JavaType = String::JAVA;

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        // Its UTF-16 is collected into a list that doubles.
        let _charge = call.context().charge(6 * self.text.len() as u64)?;
        call.jvm().new_string(&self.text)
    }
}
