//! The one wrapper around every native method. No error or panic gets past it.

use std::any::Any;
use std::cell::{Cell, OnceCell};
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Mutex};

use jni::sys::{self, jvalue};
use tensorscope_base::{Error, ErrorKind, LimitKind, Refusal, Result, error};
use tensorscope_core::memory::lock;
use tensorscope_core::{Context, Tensor};
use tensorscope_ops::complex::check_real;
use tensorscope_ownership::{Handle, Scope};

use super::interrupt::{self, InterruptCheck};
use super::{Jvm, ScopeRef, stack};
use crate::explain::explain;
use crate::runtime::Runtime;

/// Where the latest panic happened.
static PANIC_SITE: Mutex<String> = Mutex::new(String::new());

/// Keeps panics off standard error, since they reach the user as exceptions.
pub fn quieten_panics() {
    panic::set_hook(Box::new(|info| {
        *lock(&PANIC_SITE) = info.location().map(ToString::to_string).unwrap_or_default();
    }));
}

/// One call from Java.
pub struct JavaCall {
    jvm: Jvm,
    /// Which overload was called, if the function has scalars.
    pub(super) scalar_kind: i32,
    scope: OnceCell<ScopeRef>,
    interrupt: OnceCell<InterruptCheck>,
    /// The first operand, which stays pinned until the result has been delivered.
    pub(super) first_operand: Cell<Option<*const Tensor>>,
    /// Whether a complex operand is an error.
    pub(super) takes_only_reals: Cell<bool>,
}

impl JavaCall {
    /// Runs `body`. If it fails or panics, throws `NativeFailure` and returns zero.
    ///
    /// # Safety
    /// `env` must be the current thread's.
    #[inline]
    pub unsafe fn run<T: Default>(
        env: *mut sys::JNIEnv,
        scalar_kind: i32,
        body: impl FnOnce(&Self) -> Result<T>,
    ) -> T {
        // SAFETY: as the caller vouches.
        let jvm = unsafe { Jvm::new(env) };
        let call = Self {
            jvm,
            scalar_kind,
            scope: OnceCell::new(),
            interrupt: OnceCell::new(),
            first_operand: Cell::new(None),
            takes_only_reals: Cell::new(false),
        };
        match panic::catch_unwind(AssertUnwindSafe(|| body(&call))) {
            Ok(Ok(output)) => return output,
            Ok(Err(error)) => call.throw(Ok(error)),
            Err(payload) => call.throw(Err(payload)),
        }
        T::default()
    }

    /// Makes a scope the one that pays for this call and owns its results.
    #[inline(always)]
    pub(super) fn enter(&self, scope: Handle, is_interruptible: bool) -> Result<Context<'_>> {
        self.require_stack()?;
        let scope = ScopeRef::new(scope)?;
        let account = &self.scope.get_or_init(|| scope).get().account;
        // A short op never asks whether to stop, and a loop of them must end too.
        account.check_time()?;
        let runtime = Runtime::get();
        let ctx = Context::new(account, &runtime.pool, runtime.isa);
        Ok(if is_interruptible { ctx.interruptible(self.interrupt_check()) } else { ctx })
    }

    /// Makes a complex tensor among the arguments that follow an error.
    #[inline(always)]
    pub fn refuse_complex_operands(&self) {
        self.takes_only_reals.set(true);
    }

    #[inline(always)]
    pub(super) fn check_operand(&self, tensor: &Tensor) -> Result<()> {
        if self.takes_only_reals.get() { check_real(tensor) } else { Ok(()) }
    }

    #[cold]
    fn interrupt_check(&self) -> &(dyn Fn() -> bool + Sync) {
        &**self.interrupt.get_or_init(interrupt::check_for_this_thread)
    }

    /// Throws `StackOverflowError` unless an op has room. Calls that only close or count skip
    /// this, so that they work as a stack unwinds.
    #[inline]
    pub(super) fn require_stack(&self) -> Result<()> {
        let message = c"too little of this thread's stack is left for a tensor op";
        match stack::has_room_for_op() {
            true => Ok(()),
            false => Err(self.jvm.throw_plain(c"java/lang/StackOverflowError", message)),
        }
    }

    /// The scope that pays for this call, if the function takes a context.
    #[inline]
    pub fn scope(&self) -> Option<&Arc<Scope>> {
        self.scope.get().map(ScopeRef::get)
    }

    /// The context, for converting arguments and results whose size depends on the input.
    pub fn context(&self) -> Context<'_> {
        let runtime = Runtime::get();
        let scope = self.scope().unwrap_or_else(|| runtime.unscoped.local());
        Context::new(&scope.account, &runtime.pool, runtime.isa)
    }

    /// Calls that pass only handles never use it, which saves them most of their time.
    #[inline]
    pub fn jvm(&self) -> Jvm {
        self.jvm
    }

    #[cold]
    fn throw(&self, failure: Result<Error, Box<dyn Any + Send>>) {
        if self.jvm.is_throwing() {
            return;
        }
        let thrown = panic::catch_unwind(AssertUnwindSafe(|| {
            Failure::new(failure.unwrap_or_else(|payload| bug(&*payload))).throw(self.jvm)
        }));
        drop(thrown);
        // Java must never take the zero for a result, even with no stack or heap left to say more.
        if !self.jvm.is_throwing() {
            let message = c"a tensor op failed, and the Java stack or heap is too full to say why";
            self.jvm.throw_plain(c"java/lang/IllegalStateException", message);
        }
    }
}

fn bug(payload: &(dyn Any + Send)) -> Error {
    let text = payload.downcast_ref::<String>().map(String::as_str);
    let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    error!(State, "a bug in TensorScope, please report it: {text} (at {})", lock(&PANIC_SITE))
}

/// The arguments of `NativeFailure`'s constructor, which switches on `kind`.
struct Failure {
    kind: &'static str,
    message: String,
    /// The name of a scope or a file.
    subject: Option<String>,
    figures: Vec<u64>,
}

impl Failure {
    fn new(error: Error) -> Self {
        let (mut message, mut subject, mut figures) = (error.to_string(), None, Vec::new());
        let kind = match error.into_kind() {
            ErrorKind::Argument(_) => "argument",
            ErrorKind::Linalg { reason, place, .. } => {
                figures.extend([reason as usize].into_iter().chain(place).map(|it| it as u64));
                "linalg"
            }
            ErrorKind::Index(_) => "index",
            ErrorKind::ReadOnly(_) => "readOnly",
            ErrorKind::State(_) | ErrorKind::Thrown => "state",
            ErrorKind::Closed(_) => "closed",
            ErrorKind::Format(_) => "format",
            ErrorKind::Timeout(_) => "timeout",
            ErrorKind::Interrupted => "interrupted",
            ErrorKind::StaleHandle(handle) => {
                figures.push(handle);
                "staleHandle"
            }
            ErrorKind::OutOfMemory(refusal) if refusal.kind == LimitKind::Heap => "heap",
            ErrorKind::OutOfMemory(refusal) => {
                let explanation = explain(&refusal);
                (message, subject) = (explanation.message, explanation.scope);
                let Refusal { kind, requested, used, limit, .. } = refusal;
                figures.extend(
                    [kind as u64, requested, used, limit].map(|it| it.min(i64::MAX as u64)),
                );
                "outOfMemory"
            }
            ErrorKind::Io { file, source } => {
                (message, subject) = (source.to_string(), Some(file));
                match source.kind() {
                    io::ErrorKind::NotFound => "noSuchFile",
                    io::ErrorKind::PermissionDenied => "accessDenied",
                    _ => "io",
                }
            }
        };
        Self { kind, message, subject, figures }
    }

    fn throw(&self, jvm: Jvm) -> Result<()> {
        let subject = self.subject.as_ref().map(|it| jvm.new_string(it)).transpose()?;
        let (kind, message) = (jvm.new_string(self.kind)?, jvm.new_string(&self.message)?);
        let arguments = [kind, message, subject.unwrap_or_default(), jvm.new_longs(&self.figures)?];
        let class = c"io/tensorscope/internal/NativeFailure";
        let descriptor = c"(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;[J)V";
        // SAFETY: the arguments are those of the descriptor.
        unsafe { jvm.throw(class, descriptor, &arguments.map(|l| jvalue { l })) }
    }
}
