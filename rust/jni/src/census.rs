//! What a scope holds, for messages and reports.

use std::sync::Arc;

use smallvec::SmallVec;

use tensorscope_base::DType;
use tensorscope_core::Dims;
use tensorscope_ownership::{Handle, Owned, Scope, TENSORS};

use crate::runtime::Runtime;

/// How many of the largest tensors are kept.
const LARGEST: usize = 3;

/// A scope's own tensors, give or take those that come and go while they are counted. It keeps
/// none of them from being freed.
#[derive(Default)]
pub struct Census {
    pub count: usize,
    /// How many of them came from another scope, as the result of `compute` does.
    pub moved: usize,
    /// Largest first.
    pub largest: SmallVec<[CensusEntry; LARGEST + 1]>,
}

/// The facts of one tensor.
pub struct CensusEntry {
    pub handle: Handle,
    pub dtype: DType,
    pub shape: Dims,
    /// What its scope pays for its storage.
    pub bytes: u64,
    storage: usize,
    was_moved: bool,
}

impl Census {
    /// Counts a scope's tensors, or with `None` the unscoped ones.
    pub fn of(scope: Option<&Arc<Scope>>) -> Self {
        let mut census = Self::default();
        match scope {
            Some(scope) => census.add(scope),
            None => Runtime::get().unscoped.iter().for_each(|scope| census.add(scope)),
        }
        census
    }

    fn add(&mut self, scope: &Scope) {
        for handle in scope.tensors() {
            let describe = |Owned { tensor, .. }: &Owned| CensusEntry {
                handle,
                dtype: tensor.dtype(),
                shape: tensor.shape().into(),
                bytes: tensor.storage().bytes_paid_by(&scope.account),
                storage: Arc::as_ptr(tensor.storage()).addr(),
                was_moved: tensor.storage().was_moved(),
            };
            let Some(entry) = TENSORS.inspect(handle, describe) else { continue };
            self.count += 1;
            self.moved += usize::from(entry.was_moved);
            // A view would repeat the bytes of the tensor that it shows.
            if self.largest.iter().all(|it| it.storage != entry.storage) {
                let place = self.largest.partition_point(|it| it.bytes >= entry.bytes);
                self.largest.insert(place, entry);
                self.largest.truncate(LARGEST);
            }
        }
    }
}

/// The line that made a tensor, if it was noted and the tensor is open.
pub fn origin(handle: Handle) -> Option<String> {
    TENSORS.inspect(handle, |owned| owned.origin.get().cloned())?
}
