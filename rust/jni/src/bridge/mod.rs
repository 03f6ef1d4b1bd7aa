//! How a Rust function becomes a Java method.
//!
//! [`bridge!`] declares a family of plain Rust functions. From their signatures come the JNI entry
//! points, their registration, and a generated Java class that checks for null, finds the current
//! scope, keeps operands reachable, and turns failures into the public exceptions.

mod arena;
mod argument;
mod arrays;
mod buffer;
mod call;
mod family;
#[cfg(test)]
mod generate;
mod interrupt;
mod jvm;
mod output;
mod unloading;
#[macro_use]
mod attachment;
mod scope;
mod stack;
mod string;

pub use arena::Arena;
pub use argument::{Argument, Interruptible, JavaAxes, OpName, ScopeHandle, TensorHandle};
pub use arrays::{NumberArray, PrimitiveArray};
pub use attachment::{attach, find_attachment};
pub use buffer::DirectBuffer;
pub use call::{JavaCall, quieten_panics};
pub use family::{BridgedFunction, Family, JavaType, Role, Wire};
pub use jvm::Jvm;
pub use output::Output;
pub use scope::{INTERRUPTIBLE, ScopeRef};
#[cfg(test)]
pub use stack::OP_STACK;
pub use unloading::stay_loaded;

/// Declares `FAMILY`: functions that become the static methods of a generated Java class.
///
/// ```ignore
/// bridge! {
///     class ExampleCalls;             // or: class ExampleCalls throws IOException;
///
///     /// Becomes `Tensor cumulativeSum(Tensor x, int axis)`.
///     fn cumulative_sum(ctx: &Context, x: &Tensor, axis: i32) -> Tensor {
///         ops::cumulative_sum(ctx, x, axis)
///     }
/// }
/// ```
///
/// A body returns a `Result` of the declared type. Parameters are [`Argument`]s, with the context
/// first if there is one, and results are [`Output`]s. Errors start with the method's name, or with
/// the value of a parameter called `op`. `class ExampleCalls of reals;` refuses complex operands.
macro_rules! bridge {
    (
        class $class:ident $(throws $throws:ident)? $(of $reals:ident)?;
        $($(#[$meta:meta])* fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $output:ty $body:block)*
    ) => {
        $(
            $(#[$meta])*
            #[inline]
            #[allow(clippy::too_many_arguments, reason = "Java passes options one by one")]
            pub fn $name($($arg: $type),*) -> tensorscope_base::Result<$output> $body
        )*

        const TAKES_ONLY_REALS: bool = !concat!($(stringify!($reals))?).is_empty();

        pub static FAMILY: $crate::bridge::Family = $crate::bridge::Family {
            class: stringify!($class),
            throws: concat!($(stringify!($throws))?),
            functions: &[$($crate::bridge::BridgedFunction {
                name: stringify!($name),
                parameters: &[$((stringify!($arg), <$type as $crate::bridge::Wire>::JAVA)),*],
                output: <$output as $crate::bridge::Output>::JAVA,
                entry: || {
                    unsafe extern "system" fn entry(
                        env: *mut jni::sys::JNIEnv,
                        _: jni::sys::jclass,
                        scalar_kind: i32,
                        $($arg: <$type as $crate::bridge::Wire>::Raw),*
                    ) -> <$output as $crate::bridge::Output>::Raw {
                        let body = |call: &$crate::bridge::JavaCall| {
                            if TAKES_ONLY_REALS {
                                call.refuse_complex_operands();
                            }
                            // SAFETY: the Java declaration is generated from these same types.
                            $(let $arg = unsafe { <$type as $crate::bridge::Argument>::receive(call, $arg) }?;)*
                            let output = $name($(<$type as $crate::bridge::Argument>::lend(&$arg)),*)?;
                            $crate::bridge::Output::deliver(output, call)
                        };
                        // SAFETY: `env` is this thread's, from the JVM.
                        unsafe { $crate::bridge::JavaCall::run(env, scalar_kind, body) }
                    }
                    entry as *mut std::ffi::c_void
                },
            }),*],
        };
    };
}

/// Makes a Rust enum an [`Argument`], and generates a Java enum of the same name from it.
///
/// The type needs `ALL`, a list of its values, and `name(self) -> &'static str` in camel case.
macro_rules! bridge_enum {
    ($type:ident) => {
        impl $crate::bridge::Wire for $type {
            type Raw = i32;
            const JAVA: $crate::bridge::JavaType = $crate::bridge::JavaType {
                role: $crate::bridge::Role::Enum(|| {
                    $type::ALL.iter().map(|it| it.name()).collect()
                }),
                ..$crate::bridge::JavaType::converted(
                    stringify!($type),
                    "I",
                    "Arguments.code(@, $)",
                )
            };
        }

        impl $crate::bridge::Argument<'_> for $type {
            type Held = Self;

            #[inline]
            unsafe fn receive(
                _: &$crate::bridge::JavaCall,
                code: i32,
            ) -> tensorscope_base::Result<Self> {
                Ok($type::ALL[code as usize])
            }

            #[inline]
            fn lend(held: &Self) -> Self {
                *held
            }
        }
    };
}
