//! The arenas of Java's memory segments, which a tensor keeps open while it shares their memory.
//!
//! The JDK holds an arena open in this way while a native function or an asynchronous channel uses
//! a segment. It has no public method for that, but JNI may call the private ones.

use std::ptr::{self, NonNull};

use jni::sys::jobject;
use tensorscope_base::{Result, error};
use tensorscope_core::Foreign;

use super::jvm::{Retained, VoidMethod};
use super::{Argument, JavaCall, JavaType, Wire};

/// A `MemorySegment.Scope`: the lifetime of an arena.
#[derive(Clone, Copy)]
pub struct Arena<'a> {
    call: &'a JavaCall,
    scope: jobject,
}

/// While this lives, the arena can be neither closed nor collected.
struct ArenaGuard {
    scope: Retained,
    release: VoidMethod,
}

impl Arena<'_> {
    /// The memory of one of the arena's segments. Fails if the arena is closed.
    ///
    /// # Safety
    /// The segment must have this address and length, and be writable if so declared.
    pub unsafe fn share(self, address: usize, len: usize, writable: bool) -> Result<Foreign> {
        let jvm = self.call.jvm();
        // SAFETY: the scope is a reference, and both methods were found in its class.
        let hold = unsafe {
            let (acquire, release) = (jvm.void_method(self.scope, c"acquire0"))
                .zip(jvm.void_method(self.scope, c"release0"))
                .ok_or_else(|| error!(State, "this JVM has no way to keep an arena open"))?;
            let scope = Retained::new(jvm, self.scope)?;
            jvm.call_void(self.scope, acquire)?;
            ArenaGuard { scope, release }
        };
        let (start, len) = NonNull::new(ptr::with_exposed_provenance_mut(address))
            .map_or((NonNull::<u128>::dangling().cast(), 0), |start| (start, len));
        // SAFETY: the caller vouches for the range, and the hold keeps it from being freed.
        Ok(unsafe { Foreign::buffer(start, len, writable, hold) })
    }
}

impl Drop for ArenaGuard {
    /// Any thread may release an arena, even a confined one.
    fn drop(&mut self) {
        // SAFETY: the method was found in the class of this scope.
        unsafe { self.scope.clean_up(self.release) }
    }
}

impl Wire for Arena<'_> {
    type Raw = jobject;
    const JAVA: JavaType = JavaType::direct("Object", "Ljava/lang/Object;");
}

impl<'a> Argument<'a> for Arena<'a> {
    type Held = (*const JavaCall, jobject);

    unsafe fn receive(call: &JavaCall, scope: jobject) -> Result<Self::Held> {
        Ok((call, scope))
    }

    fn lend(&(call, scope): &'a Self::Held) -> Self {
        // SAFETY: what is held does not outlive its call.
        Self { call: unsafe { &*call }, scope }
    }
}
