//! What a bridged function can return.

use jni::sys::jobject;
use tensorscope_base::{DType, Result};
use tensorscope_core::{Dims, List, Tensor};
use tensorscope_ownership::{HANDLE_BITS, Handle, TENSORS};

use super::{JavaCall, JavaType};

/// A result type.
pub trait Output {
    type Raw: Default;
    const JAVA: JavaType;

    /// Hands the value to Java. On failure, nothing of it is left.
    fn deliver(self, call: &JavaCall) -> Result<Self::Raw>;
}

macro_rules! direct_outputs {
    ($($type:ty as $name:literal $descriptor:literal),*) => {$(
        impl Output for $type {
            type Raw = Self;
            const JAVA: JavaType = JavaType::direct($name, $descriptor);

            #[inline]
            fn deliver(self, _: &JavaCall) -> Result<Self> {
                Ok(self)
            }
        }
    )*};
}

direct_outputs!(() as "void" "V", bool as "boolean" "Z", i32 as "int" "I", i64 as "long" "J", f64 as "double" "D");

impl Output for DType {
    type Raw = i32;
    const JAVA: JavaType = JavaType::converted("DType", "I", "Results.dtype($)");

    fn deliver(self, _: &JavaCall) -> Result<i32> {
        Ok(self as i32)
    }
}

impl Output for String {
    type Raw = jobject;
    const JAVA: JavaType = JavaType::direct("String", "Ljava/lang/String;");

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        call.jvm().new_string(&self)
    }
}

impl Output for Dims {
    type Raw = jobject;
    const JAVA: JavaType = JavaType::direct("long[]", "[J");

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        call.jvm().new_longs(bytemuck::cast_slice(&self))
    }
}

/// An object or null.
impl<T: Output<Raw = jobject>> Output for Option<T> {
    type Raw = jobject;
    const JAVA: JavaType = T::JAVA;

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        self.map_or(Ok(std::ptr::null_mut()), |value| value.deliver(call))
    }
}

impl<const N: usize> Output for [u64; N] {
    type Raw = jobject;
    const JAVA: JavaType = Dims::JAVA;

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        call.jvm().new_longs(&self)
    }
}

/// Above the handle go the dtype, and then a flag that the shape is the first operand's. With
/// those, Java builds most results without a second call.
impl Output for Tensor {
    type Raw = i64;
    const JAVA: JavaType = JavaType::converted("Tensor", "J", "Results.tensor(@, $)");

    #[inline]
    fn deliver(self, call: &JavaCall) -> Result<i64> {
        // SAFETY: arguments are held until the result has been delivered.
        let first = call.first_operand.get().map(|first| unsafe { &*first });
        let same_shape = first.is_some_and(|first| first.shape().iter().eq(self.shape()));
        const { assert!(tensorscope_base::DType::ALL.len() <= 1 << 4) };
        let facts = self.dtype() as u64 | u64::from(same_shape) << 4;
        let scope = call.scope().expect("a function that makes tensors takes a context");
        Ok((scope.adopt(self)? | facts << HANDLE_BITS) as i64)
    }
}

impl Output for List<Tensor> {
    type Raw = jobject;
    const JAVA: JavaType = JavaType::converted("Tensor[]", "[J", "Results.tensors(@, $)");

    fn deliver(mut self, call: &JavaCall) -> Result<jobject> {
        deliver_all(call, self.drain())
    }
}

impl<const N: usize> Output for [Tensor; N] {
    type Raw = jobject;
    const JAVA: JavaType = List::<Tensor>::JAVA;

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        deliver_all(call, self.into_iter())
    }
}

fn deliver_all(
    call: &JavaCall,
    mut tensors: impl ExactSizeIterator<Item = Tensor>,
) -> Result<jobject> {
    let mut handles = List::with_capacity(&call.context(), tensors.len())?;
    let adopted = tensors.try_for_each(|tensor| handles.push(tensor.deliver(call)? as Handle));
    adopted.and_then(|()| call.jvm().new_longs(&handles)).inspect_err(|_| {
        handles.iter().for_each(|&handle| TENSORS.close(handle));
    })
}
