//! The budget's view of the system and of the JVM.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use tensorscope_core::memory::Host;
use tensorscope_core::system::{Demand, Heap, Shortage, System};

use crate::bridge::Jvm;
use crate::{garbage, hotspot, spills};

/// The process that this copy of the library lives in.
pub struct JavaProcess {
    pub system: System,
    /// What the heap may grow to.
    pub max_heap: u64,
    // A worker cannot ask the JVM, and goes by what was last seen.
    committed_heap: AtomicU64,
    used_heap: AtomicU64,
}

impl JavaProcess {
    /// `max_memory` is `Runtime.maxMemory()`, from which some collectors leave a survivor space out.
    pub fn detect(max_memory: u64) -> Self {
        let plausible = max_memory..max_memory.saturating_mul(2);
        let addresses =
            hotspot::heap_addresses().filter(|it| plausible.contains(&(it.len() as u64)));
        let max_heap = addresses.as_ref().map_or(max_memory, |it| it.len() as u64);
        let (committed_heap, used_heap) = Default::default();
        Self { system: System::detect(addresses), max_heap, committed_heap, used_heap }
    }

    /// Where its pages cannot be measured, only the part that holds objects is taken for resident.
    fn heap(&self) -> Heap {
        // SAFETY: none of the methods has arguments.
        Jvm::attempt(|jvm| unsafe {
            let getter = (c"getRuntime", c"()Ljava/lang/Runtime;");
            let runtime = jvm.call_static(c"java/lang/Runtime", getter, &[])?;
            let committed = jvm.call(runtime, (c"totalMemory", c"()J"), &[])? as u64;
            self.committed_heap.store(committed, Relaxed);
            if !self.system.measures_heap() {
                let free = jvm.call(runtime, (c"freeMemory", c"()J"), &[])? as u64;
                self.used_heap.store(committed.saturating_sub(free), Relaxed);
            }
            Ok(())
        });
        let (committed, resident) =
            (self.committed_heap.load(Relaxed), self.used_heap.load(Relaxed));
        Heap { max: self.max_heap, committed, resident }
    }
}

impl Host for &'static JavaProcess {
    fn admit(&self, demand: Demand) -> Result<u64, Shortage> {
        self.system.admit(&Demand { heap: self.heap(), ..demand })
    }

    fn reclaim(&self, shortfall: u64) -> Option<u64> {
        garbage::reclaim(shortfall)
    }

    fn spilled(&self, scope: &str, folder: &Path, bytes: u64) {
        spills::report(scope, folder, bytes);
    }

    fn default_limit(&self) -> Option<(u64, String)> {
        Some(self.system.default_limit(self.max_heap))
    }

    fn anonymous(&self) -> Option<u64> {
        self.system.anonymous()
    }
}
