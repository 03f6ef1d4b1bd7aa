//! Calls into the JVM after start-up, straight through JNI's table of functions, as those in
//! `arrays` are.
//!
//! When a call fails, the `jni` crate's wrappers load exception classes to tell why. With the Java
//! stack or heap full that fails too, and they recurse until the process dies. These do nothing
//! after a failure but report it.

use std::ffi::{CStr, c_void};
use std::ptr::{self, NonNull};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use jni::sys::{
    JNI_OK, JNI_VERSION_1_8, JNIEnv, JavaVM, jarray, jclass, jmethodID, jobject, jstring, jvalue,
};
use tensorscope_base::{Error, ErrorKind, LimitKind, Refusal, Result, ensure};

static VM: AtomicPtr<JavaVM> = AtomicPtr::new(ptr::null_mut());

/// Calls a function of the table. The caller answers for its arguments.
macro_rules! jni {
    ($jvm:expr, $function:ident $(, $argument:expr)*) => {
        ((**$jvm.0).v1_4.$function)($jvm.0 $(, $argument)*)
    };
}

/// The JVM, as the current thread sees it. References that it makes last until the native method
/// returns. After an error, an exception may be pending, so nothing more may be asked of it.
#[derive(Clone, Copy)]
pub struct Jvm(*mut JNIEnv);

/// A method's name and descriptor.
pub type JavaMethod = (&'static CStr, &'static CStr);

/// A method of an object that takes and returns nothing.
#[derive(Clone, Copy)]
pub(super) struct VoidMethod(jmethodID);

// SAFETY: a method's identifier is valid on every thread.
unsafe impl Send for VoidMethod {}
// SAFETY: it is only read.
unsafe impl Sync for VoidMethod {}

impl Jvm {
    /// # Safety
    /// `env` must be the current thread's.
    #[inline]
    pub(super) unsafe fn new(env: *mut JNIEnv) -> Self {
        Self(env)
    }

    pub(super) fn raw(self) -> *mut JNIEnv {
        self.0
    }

    /// Makes [`Self::current`] work.
    pub fn remember(self) {
        let mut vm = ptr::null_mut();
        // SAFETY: the output is valid.
        unsafe { jni!(self, GetJavaVM, &mut vm) };
        VM.store(vm, Relaxed);
    }

    /// `None` on a worker, which the JVM does not know.
    fn current() -> Option<Self> {
        let (vm, mut env) = (NonNull::new(VM.load(Relaxed))?.as_ptr(), ptr::null_mut());
        // SAFETY: the JVM outlives its native libraries.
        let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &mut env, JNI_VERSION_1_8) };
        (status == JNI_OK).then_some(Self(env.cast()))
    }

    /// Makes calls that we can do without, and frees their references. It yields nothing on a
    /// worker, or when the Java stack or heap is too full for them.
    pub fn attempt<T>(calls: impl FnOnce(Self) -> Result<T>) -> Option<T> {
        let jvm = Self::current().filter(|jvm| !jvm.is_throwing())?;
        // SAFETY: the frame is popped only if it was pushed. Both work with an exception pending.
        unsafe {
            let has_frame = jni!(jvm, PushLocalFrame, 8) == JNI_OK;
            let outcome = if has_frame { calls(jvm).ok() } else { None };
            jni!(jvm, ExceptionClear);
            if has_frame {
                jni!(jvm, PopLocalFrame, ptr::null_mut());
            }
            outcome
        }
    }

    /// Collects garbage through the JVM's tool interface, if it has one. From JDK 21, the first use
    /// of that interface makes virtual threads slower to switch, so this is a last resort.
    pub fn force_collection() {
        type Function = unsafe extern "system" fn(*mut *const c_void) -> i32;
        // From the JVM TI specification, which numbers the functions from 1.
        const VERSION_1_0: i32 = 0x3001_0000;
        const FORCE_GARBAGE_COLLECTION: usize = 108;
        const DISPOSE_ENVIRONMENT: usize = 127;
        let (vm, mut tools) = (VM.load(Relaxed), ptr::null_mut());
        // SAFETY: the JVM outlives its native libraries. An environment points to its table of
        // functions, and these two take nothing but the environment.
        unsafe {
            if !vm.is_null() && ((**vm).v1_2.GetEnv)(vm, &mut tools, VERSION_1_0) == JNI_OK {
                let table = *tools.cast::<*const Function>();
                for number in [FORCE_GARBAGE_COLLECTION, DISPOSE_ENVIRONMENT] {
                    (*table.add(number - 1))(tools.cast());
                }
            }
        }
    }

    #[inline]
    pub fn is_throwing(self) -> bool {
        // SAFETY: it has no arguments.
        unsafe { jni!(self, ExceptionCheck) }
    }

    #[inline]
    pub(super) fn checked<T>(self, value: T) -> Result<T> {
        if self.is_throwing() { Err(ErrorKind::Thrown.into()) } else { Ok(value) }
    }

    /// Makes a full heap a refusal, and not an `Error`.
    fn allocated(self, object: jobject) -> Result<jobject> {
        if object.is_null() {
            // SAFETY: it has no arguments.
            unsafe { jni!(self, ExceptionClear) };
            return Err(heap_refusal());
        }
        Ok(object)
    }

    pub fn new_string(self, text: &str) -> Result<jstring> {
        let chars: Vec<u16> = text.encode_utf16().collect();
        // SAFETY: the length is that of the chars.
        self.allocated(unsafe { jni!(self, NewString, chars.as_ptr(), length(chars.len())?) })
    }

    pub fn new_bytes(self, len: usize) -> Result<jarray> {
        // SAFETY: any length is valid.
        self.allocated(unsafe { jni!(self, NewByteArray, length(len)?) })
    }

    pub fn new_longs(self, values: &[u64]) -> Result<jarray> {
        let len = length(values.len())?;
        // SAFETY: the region is the whole of the new array.
        unsafe {
            let array = self.allocated(jni!(self, NewLongArray, len))?;
            jni!(self, SetLongArrayRegion, array, 0, len, values.as_ptr().cast());
            self.checked(array)
        }
    }

    /// An `Object[]` of `first` and then `second`. That is made last, since nothing can fail
    /// afterwards, so it may hand over tensors.
    pub fn new_pair(
        self,
        first: jobject,
        second: impl FnOnce() -> Result<jobject>,
    ) -> Result<jarray> {
        let class = self.class(c"java/lang/Object")?;
        // SAFETY: an `Object[]` takes any reference.
        unsafe {
            let pair = self.allocated(jni!(self, NewObjectArray, 2, class, first))?;
            jni!(self, SetObjectArrayElement, pair, 1, second()?);
            self.checked(pair)
        }
    }

    /// # Safety
    /// `array` must be a reference to an array.
    #[inline]
    pub unsafe fn array_len(self, array: jarray) -> usize {
        // SAFETY: as the caller vouches.
        unsafe { jni!(self, GetArrayLength, array) as usize }
    }

    /// # Safety
    /// `string` must be a reference to a `String`.
    pub(super) unsafe fn string_len(self, string: jstring) -> usize {
        // SAFETY: as the caller vouches.
        unsafe { jni!(self, GetStringLength, string) as usize }
    }

    /// Fills `chars` from index `start` of a string.
    ///
    /// # Safety
    /// As for [`Self::string_len`].
    pub(super) unsafe fn read_string(
        self,
        string: jstring,
        start: usize,
        chars: &mut [u16],
    ) -> Result<()> {
        let (start, len) = (length(start)?, length(chars.len())?);
        // SAFETY: as the caller vouches, and the JVM checks the bounds.
        unsafe { jni!(self, GetStringRegion, string, start, len, chars.as_mut_ptr()) };
        self.checked(())
    }

    /// The memory of a direct buffer. An empty one may have no address.
    ///
    /// # Safety
    /// `buffer` must be a reference to a direct `ByteBuffer`.
    pub(super) unsafe fn buffer_memory(self, buffer: jobject) -> (*mut u8, usize) {
        // SAFETY: as the caller vouches.
        unsafe {
            let len = jni!(self, GetDirectBufferCapacity, buffer).max(0) as usize;
            (jni!(self, GetDirectBufferAddress, buffer).cast(), len)
        }
    }

    /// Looks a class up in the loader of the running native method, which is ours.
    fn class(self, name: &CStr) -> Result<jclass> {
        // SAFETY: the name is terminated.
        self.checked(unsafe { jni!(self, FindClass, name.as_ptr()) })
    }

    /// Calls a static method that returns an object or, if its descriptor says so, nothing.
    ///
    /// # Safety
    /// The arguments must be those of the descriptor.
    pub unsafe fn call_static(
        self,
        class: &CStr,
        method: JavaMethod,
        arguments: &[jvalue],
    ) -> Result<jobject> {
        let (class, (name, descriptor)) = (self.class(class)?, method);
        // SAFETY: as the caller vouches.
        unsafe {
            let id = jni!(self, GetStaticMethodID, class, name.as_ptr(), descriptor.as_ptr());
            let (id, arguments) = (self.checked(id)?, arguments.as_ptr());
            if descriptor.to_bytes().ends_with(b")V") {
                jni!(self, CallStaticVoidMethodA, class, id, arguments);
                return self.checked(ptr::null_mut());
            }
            self.checked(jni!(self, CallStaticObjectMethodA, class, id, arguments))
        }
    }

    /// Calls a static method that returns a `boolean`.
    ///
    /// # Safety
    /// The arguments must be those of the descriptor.
    pub unsafe fn ask(
        self,
        class: &CStr,
        method: JavaMethod,
        arguments: &[jvalue],
    ) -> Result<bool> {
        let (class, (name, descriptor)) = (self.class(class)?, method);
        // SAFETY: the names are terminated, and the caller vouches for the arguments.
        unsafe {
            let id = jni!(self, GetStaticMethodID, class, name.as_ptr(), descriptor.as_ptr());
            let (id, arguments) = (self.checked(id)?, arguments.as_ptr());
            self.checked(jni!(self, CallStaticBooleanMethodA, class, id, arguments))
        }
    }

    /// The interrupt flag of the current thread, platform or virtual. It is read by `Thread`'s own
    /// method, since a subclass's would be the caller's code.
    pub(super) fn is_interrupted(self) -> Result<bool> {
        const THREAD: &CStr = c"java/lang/Thread";
        let class = self.class(THREAD)?;
        // SAFETY: neither method has arguments, and the second is one of the first's result.
        unsafe {
            let thread =
                self.call_static(THREAD, (c"currentThread", c"()Ljava/lang/Thread;"), &[])?;
            let id = jni!(self, GetMethodID, class, c"isInterrupted".as_ptr(), c"()Z".as_ptr());
            let id = self.checked(id)?;
            self.checked(jni!(self, CallNonvirtualBooleanMethodA, thread, class, id, [].as_ptr()))
        }
    }

    /// Calls a method that returns a `long`, an `int` or a `boolean`.
    ///
    /// # Safety
    /// `object` must be a reference, and the arguments must be those of the descriptor.
    pub unsafe fn call(
        self,
        object: jobject,
        method: JavaMethod,
        arguments: &[jvalue],
    ) -> Result<i64> {
        let (name, descriptor) = method;
        // SAFETY: as the caller vouches.
        unsafe {
            let class = jni!(self, GetObjectClass, object);
            let id = jni!(self, GetMethodID, class, name.as_ptr(), descriptor.as_ptr());
            jni!(self, DeleteLocalRef, class);
            let (id, arguments) = (self.checked(id)?, arguments.as_ptr());
            self.checked(match descriptor.to_bytes().last() {
                Some(b'J') => jni!(self, CallLongMethodA, object, id, arguments),
                Some(b'I') => jni!(self, CallIntMethodA, object, id, arguments).into(),
                _ => jni!(self, CallBooleanMethodA, object, id, arguments).into(),
            })
        }
    }

    /// Looks a method up, whatever its access, in the class of an object.
    ///
    /// # Safety
    /// `object` must be a reference.
    pub(super) unsafe fn void_method(self, object: jobject, name: &CStr) -> Option<VoidMethod> {
        // SAFETY: as the caller vouches, and both strings are terminated.
        unsafe {
            let class = jni!(self, GetObjectClass, object);
            let id = jni!(self, GetMethodID, class, name.as_ptr(), c"()V".as_ptr());
            jni!(self, ExceptionClear);
            (!id.is_null()).then_some(VoidMethod(id))
        }
    }

    /// # Safety
    /// `object` must be a reference, in whose class the method was found.
    pub(super) unsafe fn call_void(self, object: jobject, method: VoidMethod) -> Result<()> {
        // SAFETY: as the caller vouches, and the method has no arguments.
        unsafe { jni!(self, CallVoidMethodA, object, method.0, [].as_ptr()) };
        self.checked(())
    }

    /// Throws a new object of a class.
    ///
    /// # Safety
    /// The class must be a `Throwable`, and the arguments must be those of the descriptor.
    pub(super) unsafe fn throw(
        self,
        class: &CStr,
        descriptor: &CStr,
        arguments: &[jvalue],
    ) -> Result<()> {
        let class = self.class(class)?;
        // SAFETY: as the caller vouches.
        unsafe {
            let id = jni!(self, GetMethodID, class, c"<init>".as_ptr(), descriptor.as_ptr());
            let thrown = jni!(self, NewObjectA, class, self.checked(id)?, arguments.as_ptr());
            jni!(self, Throw, self.checked(thrown)?);
        }
        Ok(())
    }

    /// Leaves an exception pending: one of this class, or the JVM's own for failing to make it.
    pub(super) fn throw_plain(self, class: &CStr, message: &CStr) -> Error {
        if let Ok(class) = self.class(class) {
            // SAFETY: the message is terminated, and the JVM checks the class.
            unsafe { jni!(self, ThrowNew, class, message.as_ptr()) };
        }
        ErrorKind::Thrown.into()
    }
}

/// Keeps an object from being collected.
pub(super) struct Retained(jobject);

// SAFETY: a global reference is valid on every thread.
unsafe impl Send for Retained {}
// SAFETY: several threads may use a global reference at once, each with its own environment.
unsafe impl Sync for Retained {}

impl Retained {
    /// # Safety
    /// `object` must be a reference.
    pub unsafe fn new(jvm: Jvm, object: jobject) -> Result<Self> {
        // SAFETY: as the caller vouches.
        jvm.allocated(unsafe { jni!(jvm, NewGlobalRef, object) }).map(Self)
    }

    /// Calls a method as a `finally` block would: an exception that is pending stays so. The
    /// method's own is dropped.
    ///
    /// # Safety
    /// The method must have been found in the object's class.
    pub unsafe fn clean_up(&self, method: VoidMethod) {
        let Some(jvm) = Jvm::current() else { return };
        // SAFETY: as the caller vouches, and no exception is pending during the call.
        unsafe {
            let pending = jni!(jvm, ExceptionOccurred);
            jni!(jvm, ExceptionClear);
            if jvm.call_void(self.0, method).is_err() {
                jni!(jvm, ExceptionClear);
            }
            if !pending.is_null() {
                jni!(jvm, Throw, pending);
                jni!(jvm, DeleteLocalRef, pending);
            }
        }
    }
}

impl Drop for Retained {
    /// Workers only borrow tensors, so the last owner is always a thread of the JVM's.
    fn drop(&mut self) {
        if let Some(jvm) = Jvm::current() {
            // SAFETY: the reference is ours, and may be deleted with an exception pending.
            unsafe { jni!(jvm, DeleteGlobalRef, self.0) }
        }
    }
}

fn length(len: usize) -> Result<i32> {
    ensure!(len <= i32::MAX as usize, "{len} elements do not fit a Java array");
    Ok(len as i32)
}

fn heap_refusal() -> Error {
    let (kind, purpose, origin) = (LimitKind::Heap, "the result".into(), String::new());
    let refusal = Refusal { kind, requested: 0, used: 0, limit: 0, purpose, origin, account: 0 };
    ErrorKind::OutOfMemory(refusal).into()
}
