//! Models, which Java knows by the scopes that hold them.

use std::sync::Arc;

use tensorscope_base::Result;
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
