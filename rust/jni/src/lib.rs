//! The bridge to Java, and the only crate that knows of it.
//!
//! [`calls`] declares every native method. This file has the few that the JVM finds by name.
//! Nothing runs at process exit: freeing memory under busy threads is how libraries crash there.

#[macro_use]
mod bridge;
mod calls;
mod census;
mod explain;
#[cfg(debug_assertions)]
mod faults;
mod garbage;
mod host;
mod hotspot;
mod runtime;
mod spills;
#[cfg(test)]
mod tests;

use std::ffi::c_void;

use jni::sys::{JNIEnv, JavaVM, jclass, jint, jlong, jstring};

use bridge::{Argument, JavaCall};
use runtime::{Runtime, Settings};

/// It tells what a dependency keeps of its allowance.
#[cfg(not(test))]
#[global_allocator]
static ALLOCATOR: tensorscope_core::memory::Metered<std::alloc::System> =
    tensorscope_core::memory::Metered(std::alloc::System);

/// Identifies the tables that this library was built from, so that Java can refuse a stale one.
#[unsafe(no_mangle)]
extern "system" fn Java_io_tensorscope_internal_Library_fingerprint(
    _: *mut JNIEnv,
    _: jclass,
) -> jlong {
    calls::FAMILIES.iter().fold(0, |all, family| all ^ family.fingerprint())
}

/// Applies the system properties and registers the native methods. A negative `limit` is unset.
#[unsafe(no_mangle)]
unsafe extern "system" fn Java_io_tensorscope_internal_Library_start(
    env: *mut JNIEnv,
    _: jclass,
    limit: jlong,
    max_heap: jlong,
    threads: jint,
    isa: jstring,
) {
    let start = |call: &JavaCall| {
        bridge::stay_loaded();
        bridge::quieten_panics();
        call.jvm().remember();
        // SAFETY: the Java declaration makes `isa` a string or null.
        let isa = unsafe { <Option<&str>>::receive(call, isa) }?;
        let (limit, max_heap, threads) = (limit.try_into().ok(), max_heap as u64, threads as usize);
        let isa = <Option<&str>>::lend(&isa);
        Runtime::start(&Settings { limit, max_heap, threads, isa })?;
        calls::FAMILIES.iter().try_for_each(|family| family.register(call))
    };
    // SAFETY: `env` is this thread's, from the JVM.
    unsafe { JavaCall::run(env, 0, start) }
}

/// Runs once our class loader has been collected, so no call is in progress and no handle is held.
#[unsafe(no_mangle)]
extern "system" fn JNI_OnUnload(_: *mut JavaVM, _: *mut c_void) {
    let _ = std::panic::catch_unwind(|| {
        tensorscope_ownership::close_everything();
        Runtime::stop();
    });
}
