//! Faults that the JVM tests can order. Release builds do not have this module.

use std::sync::Barrier;
use std::thread;

use jni::sys::{JNIEnv, jclass, jlong};

use crate::bridge::JavaCall;
use crate::runtime::Runtime;

#[unsafe(no_mangle)]
extern "system" fn Java_io_tensorscope_testing_Faults_failAllocation(
    _: *mut JNIEnv,
    _: jclass,
    nth: jlong,
) -> bool {
    Runtime::get().budget.fail_allocation(nth as u64)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_io_tensorscope_testing_Faults_panicOnWorkers(
    env: *mut JNIEnv,
    _: jclass,
) {
    let (pool, caller) = (&Runtime::get().pool, thread::current().id());
    let all_here = Barrier::new(pool.threads());
    let work = |call: &JavaCall| {
        let _scratch = call.context().scratch::<u8>(1 << 20)?;
        call.context().run(pool.threads(), |_| {
            all_here.wait();
            assert!(thread::current().id() == caller, "an injected panic");
            Ok(())
        })
    };
    // SAFETY: `env` is this thread's, from the JVM.
    unsafe { JavaCall::run(env, 0, work) }
}
