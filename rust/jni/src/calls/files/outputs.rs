//! The contents of files, as `FileResults` takes them: strings in one `byte[]`, and numbers in one
//! `long[]`.

use jni::sys::{jarray, jobject};
use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Dims, List, Tensor};
use tensorscope_io::safetensors::Metadata;
use tensorscope_io::{ArrayInfo, Named};

use super::arguments::TERMINATOR;
use crate::bridge::{Argument, JavaCall, JavaType, Output, PrimitiveArray};

const PAIR: &str = "[Ljava/lang/Object;";

impl Output for ArrayInfo {
    type Raw = jobject;
    const JAVA: JavaType =
        JavaType::converted("io.tensorscope.io.TensorInfo", "[J", "FileResults.info($)");

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        numbers(&self).collect::<Dims>().deliver(call)
    }
}

impl Output for Named<ArrayInfo> {
    type Raw = jobject;
    const JAVA: JavaType = JavaType::converted(
        "java.util.Map<String, io.tensorscope.io.TensorInfo>",
        PAIR,
        "FileResults.infos($)",
    );

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        let all =
            List::collect(&call.context(), self.iter().flat_map(|(_, it)| numbers(it)).map(Ok))?;
        let names = texts(call, || self.iter().map(|(name, _)| name))?;
        call.jvm().new_pair(names, || call.jvm().new_longs(bytemuck::cast_slice(&all)))
    }
}

impl Output for Named<()> {
    type Raw = jobject;
    const JAVA: JavaType =
        JavaType::converted("java.util.List<String>", "[B", "FileResults.names($)");

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        texts(call, || self.iter().map(|(name, ())| name))
    }
}

impl Output for Named<Tensor> {
    type Raw = jobject;
    const JAVA: JavaType =
        JavaType::converted("java.util.Map<String, Tensor>", PAIR, "FileResults.tensors(@, $)");

    fn deliver(mut self, call: &JavaCall) -> Result<jobject> {
        let names = texts(call, || self.iter().map(|(name, _)| name))?;
        call.jvm()
            .new_pair(names, || List::collect(&call.context(), self.drain().map(Ok))?.deliver(call))
    }
}

impl Output for Metadata {
    type Raw = jobject;
    const JAVA: JavaType =
        JavaType::converted("java.util.Map<String, String>", "[B", "FileResults.pairs($)");

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        texts(call, || self.iter().flat_map(<[&str; 2]>::from))
    }
}

/// The dtype, the rank and then the shape.
fn numbers(info: &ArrayInfo) -> impl Iterator<Item = usize> {
    [info.dtype() as usize, info.shape().len()].into_iter().chain(info.shape().iter().copied())
}

/// A `byte[]` of strings, each followed by [`TERMINATOR`].
fn texts<'a, I: Iterator<Item = &'a str>>(
    call: &JavaCall,
    texts: impl Fn() -> I,
) -> Result<jarray> {
    let len = texts().map(|text| text.len() + 1).sum();
    ensure!(len < i32::MAX as usize, Format, "{len} bytes of names do not fit a Java array");
    let array = call.jvm().new_bytes(len)?;
    let mut start = 0;
    for bytes in texts().flat_map(|text| [text.as_bytes(), &[TERMINATOR]]) {
        // SAFETY: the array is a `byte[]`.
        unsafe { PrimitiveArray::receive(call, array)?.write(DType::Int8, start, bytes) }?;
        start += bytes.len();
    }
    Ok(array)
}
