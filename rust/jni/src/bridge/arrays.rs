//! Java's primitive arrays. They are copied by region, so the collector is never held up.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::Deref;

use jni::sys::{JNIEnv, jarray};
use tensorscope_base::{DType, Element, ErrorKind, Result};
use tensorscope_core::Scratch;
use tensorscope_core::memory::footprint;

use super::{Argument, JavaCall, JavaType, Wire};

/// The JVM cannot reach a safepoint during one copy, so each is short.
const REGION_BYTES: usize = 1 << 20;
/// The length up to which an argument array is copied to the stack.
const INLINE: usize = 16;
/// The size up to which an argument array is not charged.
const FREE_BYTES: usize = 4096;

/// A primitive array of any type, which Java passes together with its element type.
#[derive(Clone, Copy)]
pub struct PrimitiveArray<'a> {
    env: *mut JNIEnv,
    array: jarray,
    call: PhantomData<&'a JavaCall>,
}

/// Calls `Get…ArrayRegion` or `Set…ArrayRegion` for an element type.
macro_rules! by_element {
    ($jni:expr, $element:expr, $arguments:tt, $($dtype:ident $function:ident),*) => {
        match $element {
            $(DType::$dtype => ($jni.$function)$arguments,)*
            other => unreachable!("Java has no array of {other}"),
        }
    };
}

impl PrimitiveArray<'_> {
    fn new(call: &JavaCall, array: jarray) -> Self {
        Self { env: call.jvm().raw(), array, call: PhantomData }
    }

    /// Fills `bytes` from element `start` on.
    ///
    /// # Safety
    /// `element` must be the array's element type, and `bytes` must be aligned for it.
    pub unsafe fn read(&self, element: DType, start: usize, bytes: &mut [u8]) -> Result<()> {
        self.for_each_region(element, start, bytes.as_mut_ptr(), bytes.len(), |start, len, at| {
            // SAFETY: the type is as the caller vouches, and the JVM checks the bounds.
            unsafe {
                by_element!((**self.env).v1_1, element, (self.env, self.array, start, len, at.cast()),
                    Bool GetBooleanArrayRegion, Int8 GetByteArrayRegion, Int16 GetShortArrayRegion,
                    Int32 GetIntArrayRegion, Int64 GetLongArrayRegion,
                    Float32 GetFloatArrayRegion, Float64 GetDoubleArrayRegion);
            }
        })
    }

    /// Stores `bytes` from element `start` on.
    ///
    /// # Safety
    /// As for [`Self::read`]. Booleans must be 0 or 1.
    pub unsafe fn write(&self, element: DType, start: usize, bytes: &[u8]) -> Result<()> {
        self.for_each_region(element, start, bytes.as_ptr().cast_mut(), bytes.len(), |start, len, at| {
            // SAFETY: the type is as the caller vouches, and the JVM checks the bounds.
            unsafe {
                by_element!((**self.env).v1_1, element, (self.env, self.array, start, len, at.cast()),
                    Bool SetBooleanArrayRegion, Int8 SetByteArrayRegion, Int16 SetShortArrayRegion,
                    Int32 SetIntArrayRegion, Int64 SetLongArrayRegion,
                    Float32 SetFloatArrayRegion, Float64 SetDoubleArrayRegion);
            }
        })
    }

    fn for_each_region(
        &self,
        element: DType,
        start: usize,
        memory: *mut u8,
        bytes: usize,
        copy: impl Fn(i32, i32, *mut c_void),
    ) -> Result<()> {
        for done in (0..bytes).step_by(REGION_BYTES) {
            let first = i32::try_from(start + done / element.size()).unwrap_or(-1);
            let len = REGION_BYTES.min(bytes - done) / element.size();
            copy(first, len as i32, memory.wrapping_add(done).cast());
            // SAFETY: `env` is the current thread's.
            if unsafe { ((**self.env).v1_2.ExceptionCheck)(self.env) } {
                return Err(ErrorKind::Thrown.into());
            }
        }
        Ok(())
    }
}

impl Wire for PrimitiveArray<'_> {
    type Raw = jarray;
    const JAVA: JavaType =
        JavaType::converted("Object", "Ljava/lang/Object;", "Arguments.present(@, $)");
}

impl<'a> Argument<'a> for PrimitiveArray<'a> {
    type Held = PrimitiveArray<'static>;

    unsafe fn receive(call: &JavaCall, array: jarray) -> Result<Self::Held> {
        Ok(PrimitiveArray::new(call, array))
    }

    fn lend(held: &'a Self::Held) -> Self {
        *held
    }
}

/// A copy of an array of arguments, such as a shape.
pub enum NumberArray<T> {
    Inline([T; INLINE], usize),
    Small(Vec<T>),
    Charged(Scratch<T>),
}

impl<T: Element> NumberArray<T> {
    /// What a copy of `len` numbers is charged.
    pub fn charge_for(len: usize) -> usize {
        Some(len * size_of::<T>()).filter(|&bytes| bytes > FREE_BYTES).map_or(0, footprint)
    }

    /// # Safety
    /// `array` must be a reference to a Java array of `T`.
    #[inline]
    pub unsafe fn read(call: &JavaCall, array: jarray) -> Result<Self> {
        // SAFETY: as the caller vouches.
        let len = unsafe { call.jvm().array_len(array) };
        let mut numbers = match len {
            ..=INLINE => Self::Inline([T::default(); INLINE], len),
            _ if len * size_of::<T>() <= FREE_BYTES => Self::Small(vec![T::default(); len]),
            _ => Self::Charged(call.context().scratch(len)?),
        };
        let values = match &mut numbers {
            Self::Inline(values, _) => &mut values[..len],
            Self::Small(values) => values,
            Self::Charged(values) => &mut values[..],
        };
        // SAFETY: as the caller vouches.
        unsafe {
            PrimitiveArray::new(call, array).read(T::DTYPE, 0, bytemuck::cast_slice_mut(values))
        }?;
        Ok(numbers)
    }
}

impl<T: Element> Deref for NumberArray<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Inline(values, len) => &values[..*len],
            Self::Small(values) => values,
            Self::Charged(values) => values,
        }
    }
}
