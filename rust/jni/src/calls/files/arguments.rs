//! Paths and lists of strings, as `FileArguments` passes them.

use std::ops::DerefMut;
use std::path::{Path, PathBuf};

use jni::sys::jarray;
use tensorscope_base::{DType, Result};
use tensorscope_core::Scratch;

use crate::bridge::{Argument, JavaCall, JavaType, PrimitiveArray, Wire};

/// Ends each string of a list. UTF-8 never has this byte.
pub(super) const TERMINATOR: u8 = 0xff;

/// Copies a `byte[]` into a buffer that `allocate` makes for its length.
///
/// # Safety
/// `array` must be a reference to a `byte[]`.
unsafe fn copy<B: DerefMut<Target = [u8]>>(
    call: &JavaCall,
    array: jarray,
    allocate: impl FnOnce(usize) -> Result<B>,
) -> Result<B> {
    // SAFETY: as the caller vouches.
    let len = unsafe { call.jvm().array_len(array) };
    let mut buffer = allocate(len)?;
    // SAFETY: as the caller vouches.
    unsafe { PrimitiveArray::receive(call, array)?.read(DType::Int8, 0, &mut buffer) }?;
    Ok(buffer)
}

impl Wire for &Path {
    type Raw = jarray;
    const JAVA: JavaType =
        JavaType::converted("java.nio.file.Path", "[B", "FileArguments.path(@, $)");
}

impl<'a> Argument<'a> for &'a Path {
    type Held = PathBuf;

    unsafe fn receive(call: &JavaCall, array: jarray) -> Result<PathBuf> {
        // Java bounds the length. It is not charged, so that a full budget can still save its work.
        // SAFETY: Java passes a `byte[]`.
        let bytes = unsafe { copy(call, array, |len| Ok(vec![0; len])) }?;
        #[cfg(unix)]
        let path = <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes);
        #[cfg(not(unix))]
        let path = String::from_utf8(bytes).expect("Java passes UTF-8");
        Ok(path.into())
    }

    fn lend(held: &'a PathBuf) -> Self {
        held
    }
}

impl Wire for Option<&Path> {
    type Raw = jarray;
    const JAVA: JavaType =
        JavaType { conversion: "$ == null ? null : FileArguments.path(@, $)", ..<&Path>::JAVA };
}

impl<'a> Argument<'a> for Option<&'a Path> {
    type Held = Option<PathBuf>;

    unsafe fn receive(call: &JavaCall, array: jarray) -> Result<Self::Held> {
        // SAFETY: Java passes a `byte[]` or null.
        (!array.is_null()).then(|| unsafe { <&Path>::receive(call, array) }).transpose()
    }

    fn lend(held: &'a Self::Held) -> Self {
        held.as_deref()
    }
}

/// Strings in UTF-8, each followed by [`TERMINATOR`].
#[derive(Clone, Copy)]
pub struct TerminatedStrings<'a>(pub &'a [u8]);

impl<'a> TerminatedStrings<'a> {
    pub(crate) fn iter(self) -> impl Iterator<Item = &'a str> {
        let texts = self.0.split_inclusive(|&byte| byte == TERMINATOR);
        texts.map(|text| str::from_utf8(&text[..text.len() - 1]).expect("Java passes UTF-8"))
    }
}

impl Wire for TerminatedStrings<'_> {
    type Raw = jarray;
    const JAVA: JavaType =
        JavaType::converted("java.util.List<String>", "[B", "FileArguments.texts(@, $)");
}

impl<'a> Argument<'a> for TerminatedStrings<'a> {
    type Held = Scratch<u8>;

    unsafe fn receive(call: &JavaCall, array: jarray) -> Result<Scratch<u8>> {
        // SAFETY: Java passes a `byte[]`.
        unsafe { copy(call, array, |len| call.context().scratch(len)) }
    }

    fn lend(held: &'a Scratch<u8>) -> Self {
        Self(held)
    }
}
