//! Paths, lists of strings and input streams, as `FileArguments` passes them.

use std::cell::RefCell;
use std::ops::DerefMut;
use std::path::{Path, PathBuf};

use jni::sys::{jarray, jobject, jvalue};
use tensorscope_base::{DType, Result, error};
use tensorscope_core::Scratch;
use tensorscope_io::Stream;

use crate::bridge::{Argument, Call, JavaType, PrimitiveArray, Wire};

/// Ends each string of a list. UTF-8 never has this byte.
pub(super) const TERMINATOR: u8 = 0xff;
/// The most that is asked of an `InputStream` at a time.
const STREAM_BUFFER: usize = 64 << 10;

/// Copies a `byte[]` into a buffer that `allocate` makes for its length.
///
/// # Safety
/// `array` must be a reference to a `byte[]`.
unsafe fn copy<B: DerefMut<Target = [u8]>>(
    call: &Call,
    array: jarray,
    allocate: impl FnOnce(usize) -> Result<B>,
) -> Result<B> {
    // SAFETY: as the caller vouches.
    let len = unsafe { call.jvm().array_len(array) };
    let mut buffer = allocate(len)?;
    // SAFETY: as the caller vouches.
    unsafe { copy_into(call, array, &mut buffer) }.map(|()| buffer)
}

/// # Safety
/// `array` must be a reference to a `byte[]`.
unsafe fn copy_into(call: &Call, array: jarray, bytes: &mut [u8]) -> Result<()> {
    // SAFETY: as the caller vouches.
    unsafe { PrimitiveArray::receive(call, array)?.read(DType::Int8, 0, bytes) }
}

impl Wire for &Path {
    type Raw = jarray;
    const JAVA: JavaType =
        JavaType::converted("java.nio.file.Path", "[B", "FileArguments.path(@, $)");
}

impl<'a> Argument<'a> for &'a Path {
    type Held = PathBuf;

    unsafe fn receive(call: &Call, array: jarray) -> Result<PathBuf> {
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

    unsafe fn receive(call: &Call, array: jarray) -> Result<Self::Held> {
        // SAFETY: Java passes a `byte[]` or null.
        (!array.is_null()).then(|| unsafe { <&Path>::receive(call, array) }).transpose()
    }

    fn lend(held: &'a Self::Held) -> Self {
        held.as_deref()
    }
}

/// Strings in UTF-8, each followed by [`TERMINATOR`].
#[derive(Clone, Copy)]
pub struct Texts<'a>(pub &'a [u8]);

impl<'a> Texts<'a> {
    pub(super) fn iter(self) -> impl Iterator<Item = &'a str> {
        let texts = self.0.split_inclusive(|&byte| byte == TERMINATOR);
        texts.map(|text| str::from_utf8(&text[..text.len() - 1]).expect("Java passes UTF-8"))
    }
}

impl Wire for Texts<'_> {
    type Raw = jarray;
    const JAVA: JavaType =
        JavaType::converted("java.util.List<String>", "[B", "FileArguments.texts(@, $)");
}

impl<'a> Argument<'a> for Texts<'a> {
    type Held = Scratch<u8>;

    unsafe fn receive(call: &Call, array: jarray) -> Result<Scratch<u8>> {
        // SAFETY: Java passes a `byte[]`.
        unsafe { copy(call, array, |len| call.context().scratch(len)) }
    }

    fn lend(held: &'a Scratch<u8>) -> Self {
        Self(held)
    }
}

/// An `InputStream`, and the array through which it is read. It lasts no longer than its call.
pub struct JavaStream {
    call: *const Call,
    stream: jobject,
    buffer: jarray,
}

impl Stream for JavaStream {
    fn read(&mut self, into: &mut [u8]) -> Result<usize> {
        // SAFETY: an argument does not outlive its call.
        let call = unsafe { &*self.call };
        let wanted = into.len().min(STREAM_BUFFER);
        let arguments = [jvalue { l: self.buffer }, jvalue { i: wanted as i32 }];
        // SAFETY: both references are this call's, and the arguments are those of the descriptor.
        let count = unsafe { call.jvm().call(self.stream, (c"read", c"([BI)I"), &arguments) }?;
        let filled = into[..wanted].get_mut(..count as usize);
        let filled =
            filled.ok_or_else(|| error!(State, "the stream claims {count} bytes of {wanted}"))?;
        // SAFETY: the buffer is a `byte[]`.
        unsafe { copy_into(call, self.buffer, filled) }.map(|()| filled.len())
    }
}

impl Wire for &RefCell<dyn Stream> {
    type Raw = jobject;
    const JAVA: JavaType = JavaType::converted(
        "InputStream",
        "Lio/tensorscope/internal/StreamReader;",
        "new StreamReader(Arguments.present(@, $))",
    );
}

impl<'a> Argument<'a> for &'a RefCell<dyn Stream> {
    type Held = RefCell<JavaStream>;

    unsafe fn receive(call: &Call, stream: jobject) -> Result<Self::Held> {
        let buffer = call.jvm().new_bytes(STREAM_BUFFER)?;
        Ok(RefCell::new(JavaStream { call, stream, buffer }))
    }

    fn lend(held: &'a Self::Held) -> Self {
        held
    }
}
