//! From a scope's handle to the scope.

use std::sync::Arc;

use tensorscope_base::Result;
use tensorscope_ownership::{Handle, Pinned, SCOPES, Scope};

use crate::runtime::Runtime;

/// Set in the handle of a scope whose ops stop at an interrupt. Lookups ignore it.
pub const INTERRUPTIBLE: Handle = 1 << 62;

/// A scope that stays allocated for the length of a call.
pub enum ScopeRef {
    Unscoped(&'static Arc<Scope>),
    Pinned(Pinned<Arc<Scope>>),
}

impl ScopeRef {
    /// Looks up a scope. Handle 0 stands for no scope.
    #[inline]
    pub fn new(handle: Handle) -> Result<Self> {
        Ok(match handle {
            0 => Self::Unscoped(Runtime::get().unscoped.local()),
            _ => Self::Pinned(SCOPES.pin(handle)?),
        })
    }

    #[inline]
    pub fn get(&self) -> &Arc<Scope> {
        match self {
            Self::Unscoped(scope) => scope,
            Self::Pinned(scope) => scope,
        }
    }
}
