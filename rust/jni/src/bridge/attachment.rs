//! Values that Java knows by the scopes that hold them, such as models and tokenizers.

use std::any::Any;
use std::sync::Arc;

use tensorscope_base::Result;
use tensorscope_core::memory::lock;
use tensorscope_ownership::{Handle, SCOPES};

use super::JavaCall;

/// Leaves a value with the current scope, until that closes.
pub fn attach(call: &JavaCall, value: impl Any + Send + Sync) {
    let scope = call.scope().expect("a function that loads something takes a context");
    *lock(&scope.attachment) = Some(Arc::new(value));
}

/// The value that a scope holds.
pub fn find_attachment<T: Any + Send + Sync>(scope: i64) -> Result<Arc<T>> {
    let scope = SCOPES.pin(scope as Handle)?;
    let value = lock(&scope.attachment).clone().and_then(|it| it.downcast().ok());
    value.ok_or_else(|| scope.account.closed_error())
}

/// Makes a type an [`Output`](super::Output) that the current scope keeps, and a reference to it an
/// [`Argument`](super::Argument) that Java passes as that scope.
macro_rules! bridge_attachment {
    ($type:ident) => {
        impl $crate::bridge::Output for $type {
            type Raw = ();
            const JAVA: $crate::bridge::JavaType = <() as $crate::bridge::Output>::JAVA;

            fn deliver(self, call: &$crate::bridge::JavaCall) -> tensorscope_base::Result<()> {
                $crate::bridge::attach(call, self);
                Ok(())
            }
        }

        impl $crate::bridge::Wire for &$type {
            type Raw = i64;
            const JAVA: $crate::bridge::JavaType =
                <$crate::bridge::ScopeHandle as $crate::bridge::Wire>::JAVA;
        }

        impl<'a> $crate::bridge::Argument<'a> for &'a $type {
            type Held = std::sync::Arc<$type>;

            unsafe fn receive(
                _: &$crate::bridge::JavaCall,
                scope: i64,
            ) -> tensorscope_base::Result<Self::Held> {
                $crate::bridge::find_attachment(scope)
            }

            fn lend(held: &'a Self::Held) -> Self {
                held
            }
        }
    };
}
