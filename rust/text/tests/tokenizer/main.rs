//! Tokenizers of every kind, against the crate's own answers for whole texts.

mod allowances;
mod bad_files;
mod files;
mod windows;

use std::alloc::System;

use serde_json::Value;
use tensorscope_base::Result;
use tensorscope_core::Context;
use tensorscope_core::memory::Metered;
use tensorscope_core::testing::to_vec;
use tensorscope_text::{Overflow, Request, Tokenizer, Utf16};

/// With it, a debug build fails any call that passes its allowance.
#[global_allocator]
static ALLOCATOR: Metered<System> = Metered(System);

fn load_bytes(ctx: &Context, mut file: &[u8]) -> Result<Tokenizer> {
    let len = Some(file.len() as u64);
    tensorscope_io::at_once(Tokenizer::read_stream(ctx, "it", &mut file, len, false))
}

fn load(ctx: &Context, file: &Value) -> Result<Tokenizer> {
    load_bytes(ctx, file.to_string().as_bytes())
}

fn utf16(text: &str) -> Vec<u16> {
    text.encode_utf16().collect()
}

fn request(first: &dyn Utf16) -> Request<'_> {
    Request {
        first,
        prefix_len: 0,
        second: None,
        has_specials: true,
        max_len: usize::MAX,
        overflow: Overflow::Truncate,
        has_offsets: true,
    }
}

/// The five rows of each part.
fn encode(ctx: &Context, tokenizer: &Tokenizer, request: &Request) -> Result<Vec<Vec<Vec<i32>>>> {
    let rows = |part: &tensorscope_core::Tensor| {
        let (cells, len) = (to_vec::<i32>(part), part.shape()[1]);
        (0..5).map(|row| cells[row * len..][..len].to_vec()).collect()
    };
    Ok(tokenizer.encode(ctx, request)?.iter().map(rows).collect())
}
