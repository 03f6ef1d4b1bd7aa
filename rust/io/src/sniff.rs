//! Says what a file is when it is not what was asked for.

use tensorscope_base::{Error, error};

/// How many leading bytes [`mistaken_for`] needs to do its best.
pub const PREFIX: usize = 64;

const SIGNATURES: [(&[u8], &str); 10] = [
    (b"version https://git-lfs", "a Git LFS pointer; fetch the real file with `git lfs pull`"),
    (b"/annex/objects/", "a git-annex pointer; fetch the real file with `git annex get`"),
    (b"\x93NUMPY", "a .npy file; read it with Npy"),
    (b"PK\x03\x04", "a zip archive, such as a .npz file or a PyTorch checkpoint"),
    (b"PK\x05\x06", "an empty zip archive"),
    (b"\x1f\x8b\x08", "a gzip file; read it through a GZIPInputStream"),
    (b"\x89HDF", "an HDF5 file"),
    (b"GGUF", "a GGUF file"),
    (b"<?xml", "an XML document, perhaps the error page of a failed download"),
    (b"\xef\xbf\xbdNUMPY", "a .npy file that was damaged by being copied as text"),
];

/// The error for a file that starts with `prefix` and so is not `expected`.
pub fn mistaken_for(expected: &str, prefix: &[u8]) -> Error {
    if prefix.is_empty() {
        return error!(Format, "it is empty, not {expected}");
    }
    match identify(prefix) {
        Some(actual) => error!(Format, "it is not {expected} but {actual}"),
        None => error!(Format, "it is not {expected}: it starts with {}", Quoted(prefix)),
    }
}

fn identify(prefix: &[u8]) -> Option<&'static str> {
    let text = prefix.strip_prefix(b"\xef\xbb\xbf").unwrap_or(prefix).trim_ascii_start();
    if let Some((_, what)) = SIGNATURES.iter().find(|(signature, _)| text.starts_with(signature)) {
        return Some(what);
    }
    match (prefix, text) {
        ([_, _, _, _, 0, 0, 0, 0, b'{', ..], _) => {
            Some("a safetensors file; read it with SafeTensors")
        }
        ([0x80, 2..=5, ..], _) => Some("a Python pickle, which is never loaded"),
        (_, [b'<', b'!' | b'h' | b'H', ..]) => {
            Some("an HTML page, perhaps the error page of a failed download")
        }
        (_, [b'{', b'"' | b' ' | b'\r' | b'\n', ..]) => Some("a JSON document"),
        _ => None,
    }
}

/// Text from a file, made short and printable for a message.
pub struct Quoted<'a>(pub &'a [u8]);

impl std::fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        const LONGEST: usize = 200;
        let shown = &self.0[..self.0.len().min(LONGEST)];
        let more = if shown.len() < self.0.len() { "..." } else { "" };
        match str::from_utf8(shown) {
            Ok(text) => write!(f, "{text:?}{more}"),
            Err(_) => write!(f, "\"{}\"{more}", shown.escape_ascii()),
        }
    }
}
