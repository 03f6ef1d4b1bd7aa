//! Turning text into token ids and back, by any `tokenizer.json`.
//!
//! The `tokenizers` crate does the work. It allocates as it likes, so each of its stages runs under
//! an allowance, and never on more than a [window](scan) of a text. Its caches of words are off.
//! `tests/tokenizer/allowances.rs` holds each bound to the worst inputs that are known.

mod allowance;
mod decode;
mod encode;
mod load;
mod model;
mod normalizer;
mod scan;
mod stage;
mod template;
mod window;

use std::sync::Mutex;
use std::sync::atomic::AtomicI64;

use tensorscope_core::Charge;
use tokenizers::{
    AddedVocabulary, DecoderWrapper, Model, ModelWrapper, PostProcessorWrapper, PreTokenizerWrapper,
};

pub use self::decode::Decoded;
pub use self::encode::{Overflow, Request};
pub use self::scan::{Joined, Utf16};
use self::stage::Stage;
use self::template::Templates;

/// A loaded `tokenizer.json`, for any number of threads. Its padding and truncation are ignored.
pub struct Tokenizer {
    added: AddedVocabulary,
    normalizers: Vec<Stage<tokenizers::NormalizerWrapper>>,
    pre_tokenizers: Vec<Stage<PreTokenizerWrapper>>,
    model: ModelWrapper,
    post_processor: Option<PostProcessorWrapper>,
    templates: Templates,
    decoders: Vec<Stage<DecoderWrapper>>,
    padding_id: u32,
    /// How many chars before a window's end its tokens may depend on what follows.
    margin: usize,
    /// The most that the caches of its regular expressions may grow in one call.
    regex_bytes: u64,
    /// What those caches have grown by, and the charge for the most that this has been.
    cache_bytes: AtomicI64,
    cache_charge: Mutex<Charge>,
    _tables: Vec<Charge>,
}

impl Tokenizer {
    /// The id of a token as the file spells it.
    pub fn id(&self, token: &str) -> Option<u32> {
        self.added.token_to_id(token, &self.model)
    }

    /// The token of an id as the file spells it.
    pub fn token(&self, id: u32) -> Option<String> {
        self.added.simple_id_to_token(id).or_else(|| self.model.id_to_token(id))
    }

    /// The number of tokens, with the added ones.
    pub fn vocabulary_size(&self) -> usize {
        let added = self.added.get_vocab().keys();
        self.model.get_vocab_size()
            + added.filter(|it| self.model.token_to_id(it).is_none()).count()
    }

    /// The id that fills the short rows of a batch.
    pub fn padding_id(&self) -> u32 {
        self.padding_id
    }
}
