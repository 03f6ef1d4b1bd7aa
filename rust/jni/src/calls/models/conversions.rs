//! Models, which Java knows by the scopes that hold them, and the thread that runs one.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jni::sys::jobject;
use tensorscope_base::{ErrorKind, Result};
use tensorscope_core::memory::lock;
use tensorscope_onnx::Model;
use tensorscope_ownership::{Handle, SCOPES};

use crate::bridge::{Argument, Call, JavaType, Output, ScopeHandle, Wire};

impl Output for Model {
    type Raw = ();
    const JAVA: JavaType = <()>::JAVA;

    fn deliver(self, call: &Call) -> Result<()> {
        let scope = call.scope().expect("a function that loads a model takes a context");
        *lock(&scope.resident) = Some(Arc::new(self));
        Ok(())
    }
}

impl Wire for &Model {
    type Raw = i64;
    const JAVA: JavaType = ScopeHandle::JAVA;
}

impl<'a> Argument<'a> for &'a Model {
    type Held = Arc<Model>;

    unsafe fn receive(_: &Call, handle: i64) -> Result<Arc<Model>> {
        let scope = SCOPES.pin(handle as Handle)?;
        let model = lock(&scope.resident).clone().and_then(|it| it.downcast().ok());
        model.ok_or_else(|| scope.account.closed_error())
    }

    fn lend(held: &'a Arc<Model>) -> Self {
        held
    }
}

/// The thread that waits for a long op.
pub trait Caller {
    /// Fails if the thread has been interrupted.
    fn check_interrupt(&self) -> Result<()>;
}

/// A `Thread`. It lasts no longer than its call.
pub struct JavaThread {
    call: *const Call,
    thread: jobject,
    last_asked: Cell<Option<Instant>>,
}

impl Caller for JavaThread {
    fn check_interrupt(&self) -> Result<()> {
        /// Asking the JVM takes longer than a small node does.
        const INTERVAL: Duration = Duration::from_micros(200);
        let now = Instant::now();
        if self.last_asked.get().is_some_and(|then| now - then < INTERVAL) {
            return Ok(());
        }
        self.last_asked.set(Some(now));
        // SAFETY: an argument does not outlive its call, and the method has no arguments.
        let is_interrupted =
            unsafe { (*self.call).jvm().call(self.thread, (c"isInterrupted", c"()Z"), &[]) }? != 0;
        if is_interrupted { Err(ErrorKind::Interrupted.into()) } else { Ok(()) }
    }
}

impl Wire for &dyn Caller {
    type Raw = jobject;
    const JAVA: JavaType = JavaType::direct("Thread", "Ljava/lang/Thread;");
}

impl<'a> Argument<'a> for &'a dyn Caller {
    type Held = JavaThread;

    unsafe fn receive(call: &Call, thread: jobject) -> Result<JavaThread> {
        Ok(JavaThread { call, thread, last_asked: Cell::new(None) })
    }

    fn lend(held: &'a JavaThread) -> Self {
        held
    }
}
