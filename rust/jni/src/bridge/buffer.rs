//! Java's direct buffers, which a tensor can share.

use std::ptr::NonNull;

use jni::sys::jobject;
use tensorscope_base::Result;
use tensorscope_core::Foreign;

use super::jvm::Retained;
use super::{Argument, JavaCall, JavaType, Wire};

/// A direct `ByteBuffer`, from its first byte to its capacity.
#[derive(Clone, Copy)]
pub struct DirectBuffer<'a> {
    call: &'a JavaCall,
    buffer: jobject,
}

impl DirectBuffer<'_> {
    /// The buffer's memory, with a reference that keeps the collector from freeing it.
    pub fn share(self, writable: bool) -> Result<Foreign> {
        let jvm = self.call.jvm();
        // SAFETY: Java passes a direct buffer, and says whether it is writable. The memory lives as
        // long as the buffer, unless its owner frees it by hand, which `Tensor.wrap` forbids.
        unsafe {
            let (start, len) = jvm.buffer_memory(self.buffer);
            let (start, len) = NonNull::new(start)
                .map_or((NonNull::<u128>::dangling().cast(), 0), |start| (start, len));
            Ok(Foreign::buffer(start, len, writable, Retained::new(jvm, self.buffer)?))
        }
    }
}

impl Wire for DirectBuffer<'_> {
    type Raw = jobject;
    const JAVA: JavaType = JavaType::direct("java.nio.ByteBuffer", "Ljava/nio/ByteBuffer;");
}

impl<'a> Argument<'a> for DirectBuffer<'a> {
    type Held = (*const JavaCall, jobject);

    unsafe fn receive(call: &JavaCall, buffer: jobject) -> Result<Self::Held> {
        Ok((call, buffer))
    }

    fn lend(&(call, buffer): &'a Self::Held) -> Self {
        // SAFETY: what is held does not outlive its call.
        Self { call: unsafe { &*call }, buffer }
    }
}
