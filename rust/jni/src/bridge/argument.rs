//! What a bridged function can take.

use std::mem;

use jni::sys::{jarray, jstring};
use tensorscope_base::{DType, Result, Scalar};
use tensorscope_core::memory::allocation_failed;
use tensorscope_core::{Charge, Context, List, Tensor};
use tensorscope_ownership::{Handle, Owned, Pinned, TENSORS};

use super::arrays::NumberArray;
use super::{INTERRUPTIBLE, JavaCall, JavaType, Role, Wire};

/// A parameter type. It arrives in two steps, so that a function can borrow from what a call holds.
pub trait Argument<'a>: Wire {
    /// What the call keeps until the function has returned.
    type Held;

    /// # Safety
    /// `raw` must be what Java passes for [`Wire::JAVA`], and the result must not outlive `call`.
    unsafe fn receive(call: &JavaCall, raw: Self::Raw) -> Result<Self::Held>;

    fn lend(held: &'a Self::Held) -> Self;
}

/// Implements [`Wire`] and [`Argument`], one type to a row.
macro_rules! arguments {
    ($(
        $type:ty: $raw:ty as $java:expr,
        |$call:pat_param, $value:pat_param| -> $held:ty $receive:block,
        |$kept:pat_param| $lend:expr;
    )*) => {$(
        #[allow(clippy::extra_unused_lifetimes, clippy::needless_lifetimes, reason = "some rows borrow")]
        impl<'a, 'b> Wire for $type {
            type Raw = $raw;
            const JAVA: JavaType = $java;
        }

        impl<'a, 'b> Argument<'a> for $type {
            type Held = $held;

            #[inline]
            unsafe fn receive($call: &JavaCall, $value: $raw) -> Result<$held> $receive

            #[inline]
            fn lend($kept: &'a $held) -> Self {
                $lend
            }
        }
    )*};
}

/// The name for a function's errors, when several public methods share it. Call the parameter
/// `_op`.
#[derive(Clone, Copy)]
pub struct OpName;

/// The context of a function that stops at an interrupt, whether or not its scope asks for that.
#[derive(Clone, Copy)]
pub struct Interruptible<'a>(pub Context<'a>);

/// A tensor that the function looks up itself.
#[derive(Clone, Copy)]
pub struct TensorHandle(pub Handle);

/// A scope other than the current one, or 0 for none.
#[derive(Clone, Copy)]
pub struct ScopeHandle(pub Handle);

/// Java's `Axes`.
#[derive(Clone, Copy)]
pub struct JavaAxes<'a> {
    /// The axes as given, or `None` for all.
    pub list: Option<&'a [i32]>,
    pub keep_dims: bool,
}

const fn required(name: &'static str, descriptor: &'static str) -> JavaType {
    JavaType::converted(name, descriptor, "Arguments.present(@, $)")
}

const STRING: &str = "Ljava/lang/String;";
const CONTEXT: JavaType =
    JavaType::converted("", "J", "Arguments.scope(scope)").with_role(Role::Context);
const TENSOR: JavaType = JavaType::converted("Tensor", "J", "Arguments.tensor(@, $)");

arguments! {
    bool: bool as JavaType::direct("boolean", "Z"), |_, raw| -> bool { Ok(raw) }, |held| *held;
    i32: i32 as JavaType::direct("int", "I"), |_, raw| -> i32 { Ok(raw) }, |held| *held;
    i64: i64 as JavaType::direct("long", "J"), |_, raw| -> i64 { Ok(raw) }, |held| *held;
    f64: f64 as JavaType::direct("double", "D"), |_, raw| -> f64 { Ok(raw) }, |held| *held;

    OpName: i32 as JavaType::converted("String", "I", "0"), |_, _| -> () { Ok(()) }, |_| OpName;

    Scalar: i64 as JavaType::converted("", "J", "Arguments.bits($)").with_role(Role::Scalar),
    |call, bits| -> Scalar { Ok(scalar(call.scalar_kind, bits)) },
    |held| *held;

    DType: i32 as JavaType::converted("DType", "I", "Arguments.code(@, $)"),
    |_, code| -> DType { Ok(DType::ALL[code as usize]) },
    |held| *held;

    Option<DType>: i32 as JavaType::converted("DType", "I", "$ == null ? -1 : $.ordinal()"),
    |_, code| -> Option<DType> { Ok(DType::ALL.get(code as usize).copied()) },
    |held| *held;

    &'a Context<'b>: i64 as CONTEXT,
    |call, scope| -> Context<'static> {
        let ctx = call.enter(scope as Handle, scope as Handle & INTERRUPTIBLE != 0)?;
        // SAFETY: the context borrows from the call, which the caller vouches outlives it.
        Ok(unsafe { mem::transmute::<Context<'_>, Context<'static>>(ctx) })
    },
    |held| held;

    Interruptible<'a>: i64 as CONTEXT,
    |call, scope| -> Context<'static> {
        let ctx = call.enter(scope as Handle, true)?;
        // SAFETY: the context borrows from the call, which the caller vouches outlives it.
        Ok(unsafe { mem::transmute::<Context<'_>, Context<'static>>(ctx) })
    },
    |held| Interruptible(*held);

    ScopeHandle: i64 as JavaType::converted("ScopeState", "J", "Arguments.scope($)").with_role(Role::Handles),
    |_, raw| -> Handle { Ok(raw as Handle) },
    |held| ScopeHandle(*held);

    TensorHandle: i64 as TENSOR.with_role(Role::Handles),
    |_, raw| -> Handle { Ok(raw as Handle) },
    |held| TensorHandle(*held);

    &'a Tensor: i64 as TENSOR.with_role(Role::Operand),
    |call, handle| -> Pinned<Owned> {
        if call.scope().is_none() {
            call.require_stack()?;
        }
        let owned = TENSORS.pin(handle as Handle)?;
        call.check_operand(&owned.tensor)?;
        call.first_operand.set(call.first_operand.get().or(Some(&raw const owned.tensor)));
        Ok(owned)
    },
    |held| &held.tensor;

    Option<&'a Tensor>: i64 as JavaType::converted("Tensor", "J", "Arguments.tensorOrNull($)").with_role(Role::Handles),
    |call, handle| -> Option<Pinned<Owned>> {
        let owned = (handle != 0).then(|| TENSORS.pin(handle as Handle)).transpose()?;
        owned.iter().try_for_each(|it| call.check_operand(&it.tensor))?;
        Ok(owned)
    },
    |held| held.as_ref().map(|owned| &owned.tensor);

    &'a [Tensor]: jarray as JavaType::converted("Tensor[]", "[J", "Arguments.tensors(@, $)").with_role(Role::Handles),
    |call, array| -> List<Tensor> {
        // SAFETY: Java passes a `long[]`.
        let handles = unsafe { NumberArray::<i64>::read(call, array) }?;
        let tensor = |&handle| {
            let tensor = TENSORS.pin(handle as Handle)?.tensor.clone();
            call.check_operand(&tensor).map(|()| tensor)
        };
        List::collect(&call.context(), handles.iter().map(tensor))
    },
    |held| held;

    &'a [i32]: jarray as required("int[]", "[I"),
    // SAFETY: Java passes an `int[]`.
    |call, array| -> NumberArray<i32> { unsafe { NumberArray::read(call, array) } },
    |held| held;

    &'a [i64]: jarray as required("long[]", "[J"),
    // SAFETY: Java passes a `long[]`.
    |call, array| -> NumberArray<i64> { unsafe { NumberArray::read(call, array) } },
    |held| held;

    &'a [f64]: jarray as required("double[]", "[D"),
    // SAFETY: Java passes a `double[]`.
    |call, array| -> NumberArray<f64> { unsafe { NumberArray::read(call, array) } },
    |held| held;

    Option<&'a [i32]>: jarray as JavaType::direct("int[]", "[I"),
    |call, array| -> Option<NumberArray<i32>> {
        // SAFETY: Java passes an `int[]` or null.
        (!array.is_null()).then(|| unsafe { NumberArray::read(call, array) }).transpose()
    },
    |held| held.as_deref();

    JavaAxes<'a>: jarray as JavaType::converted("Axes", "[I", "Arguments.axes(@, $)"),
    // SAFETY: Java passes an `int[]`: whether it means all axes, whether to keep them, the axes.
    |call, array| -> NumberArray<i32> { unsafe { NumberArray::read(call, array) } },
    |held| JavaAxes { list: (held[0] == 0).then(|| &held[2..]), keep_dims: held[1] != 0 };

    &'a str: jstring as required("String", STRING),
    // SAFETY: Java passes a string.
    |call, string| -> CopiedString { unsafe { CopiedString::read(call, string) } },
    |held| &held.text;

    Option<&'a str>: jstring as JavaType::direct("String", STRING),
    |call, string| -> Option<CopiedString> {
        // SAFETY: Java passes a string or null.
        (!string.is_null()).then(|| unsafe { CopiedString::read(call, string) }).transpose()
    },
    |held| held.as_ref().map(|held| &*held.text);
}

/// Kinds are numbered as the generator orders its overloads.
#[inline]
fn scalar(kind: i32, bits: i64) -> Scalar {
    match kind {
        0 => Scalar::Int(bits),
        1 => Scalar::Float(f64::from_bits(bits as u64)),
        _ => Scalar::Bool(bits != 0),
    }
}

/// A copy of a Java string.
pub struct CopiedString {
    text: String,
    _charge: Option<Charge>,
}

impl CopiedString {
    /// A string up to this length is not charged, so that a full budget can still open a scope.
    const FREE_CHARS: usize = 4096;

    /// # Safety
    /// `string` must be a reference to a `String`.
    unsafe fn read(call: &JavaCall, string: jstring) -> Result<Self> {
        // SAFETY: as the caller vouches.
        let len = unsafe { call.jvm().string_len(string) };
        // A char takes two bytes as it comes, and up to three as UTF-8.
        let bytes = 5 * len as u64;
        let _charge = (len > Self::FREE_CHARS).then(|| call.context().charge(bytes)).transpose()?;
        let (mut chars, mut text) = (Vec::new(), String::new());
        (chars.try_reserve_exact(len).and_then(|()| text.try_reserve_exact(3 * len)))
            .map_err(|_| allocation_failed(bytes))?;
        chars.resize(len, 0);
        // SAFETY: as the caller vouches.
        unsafe { call.jvm().read_string(string, 0, &mut chars) }?;
        text.extend(char::decode_utf16(chars).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)));
        Ok(Self { text, _charge })
    }
}
