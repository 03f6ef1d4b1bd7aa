//! Java strings that are read where they lie, so that a long one costs only the part that is used.

use jni::sys::jstring;
use tensorscope_base::Result;
use tensorscope_text::Utf16;

use super::{Argument, JavaCall, JavaType, Jvm, Wire};

pub struct BorrowedString {
    jvm: Jvm,
    string: jstring,
    len: usize,
}

impl Utf16 for BorrowedString {
    fn units(&self) -> usize {
        self.len
    }

    fn read(&self, start: usize, into: &mut [u16]) -> Result<()> {
        // SAFETY: it was received as a string, in a call that has not ended.
        unsafe { self.jvm.read_string(self.string, start, into) }
    }
}

impl Wire for &dyn Utf16 {
    type Raw = jstring;
    const JAVA: JavaType = <&str>::JAVA;
}

impl<'a> Argument<'a> for &'a dyn Utf16 {
    type Held = BorrowedString;

    unsafe fn receive(call: &JavaCall, string: jstring) -> Result<BorrowedString> {
        // SAFETY: Java passes a string.
        let len = unsafe { call.jvm().string_len(string) };
        Ok(BorrowedString { jvm: call.jvm(), string, len })
    }

    fn lend(held: &'a BorrowedString) -> Self {
        held
    }
}

impl Wire for Option<&dyn Utf16> {
    type Raw = jstring;
    const JAVA: JavaType = <Option<&str>>::JAVA;
}

impl<'a> Argument<'a> for Option<&'a dyn Utf16> {
    type Held = Option<BorrowedString>;

    unsafe fn receive(call: &JavaCall, string: jstring) -> Result<Self::Held> {
        // SAFETY: Java passes a string or null.
        (!string.is_null()).then(|| unsafe { <&dyn Utf16>::receive(call, string) }).transpose()
    }

    fn lend(held: &'a Self::Held) -> Self {
        held.as_ref().map(|string| string as _)
    }
}
