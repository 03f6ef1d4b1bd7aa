//! The one budget and thread pool of this copy of the library, and their view of the JVM.

use std::path::Path;
use std::sync::{Arc, Mutex};

use once_cell::sync::OnceCell;
use tensorscope_base::{Isa, Result, error};
use tensorscope_core::memory::{Host, Striped, lock};
use tensorscope_core::system::{Demand, Heap, Shortage, System};
use tensorscope_core::{Account, Budget, Pool};
use tensorscope_ownership::Scope;

use crate::bridge::Jvm;
use crate::{garbage, spills};

static RUNTIME: OnceCell<Runtime> = OnceCell::new();

/// The system properties, as read by the Java side.
pub struct Settings<'a> {
    pub limit: Option<u64>,
    pub max_heap: u64,
    pub threads: usize,
    /// The instruction set that a test forces.
    pub isa: Option<&'a str>,
}

pub struct Runtime {
    pub budget: &'static Budget,
    pub pool: Pool,
    pub isa: Isa,
    /// The owners of tensors that have no scope. There are several so that threads do not contend.
    pub unscoped: Striped<Arc<Scope>>,
    pub max_heap: u64,
    /// The memory of the machine or the container.
    pub memory: u64,
    /// The limit when none is set, and where it comes from.
    pub default_limit: (u64, String),
}

impl Runtime {
    /// Starts the runtime, or restarts it for a new class loader: the library is never unmapped.
    pub fn start(settings: &Settings) -> Result<()> {
        let runtime = RUNTIME.get_or_try_init(|| Self::new(settings))?;
        let (limit, origin) = match settings.limit {
            Some(limit) => (limit, "-Dtensorscope.memory.limit".into()),
            None => runtime.default_limit.clone(),
        };
        runtime.budget.set_limit(limit, origin);
        // Threads start now, so that the live check has seen their stacks before memory runs short.
        runtime.budget.start_caching();
        runtime.pool.resize(settings.threads);
        Ok(())
    }

    fn new(settings: &Settings) -> Result<Self> {
        let isa = match settings.isa {
            None => Isa::best(),
            Some(name) => Isa::available().find(|isa| isa.name() == name).ok_or_else(|| {
                let available: Vec<_> = Isa::available().map(Isa::name).collect();
                error!("tensorscope.isa is {name:?}, but this processor has only {available:?}")
            })?,
        };
        let (system, max_heap) = (System::detect(), settings.max_heap);
        let (memory, default_limit) = (system.memory(), system.default_limit(max_heap));
        let host = JavaProcess(Mutex::new((system, Heap { max: max_heap, committed: 0 })));
        let budget = Budget::new(0, String::new(), Box::new(host));
        let unscoped = Striped::new(|| Scope::new(Account::root(budget, String::new(), None)));
        let pool = Pool::default();
        Ok(Self { budget, pool, isa, unscoped, max_heap, memory, default_limit })
    }

    /// Ends our threads and empties the cache.
    pub fn stop() {
        if let Some(runtime) = RUNTIME.get() {
            runtime.pool.resize(1);
            runtime.budget.stop_caching();
        }
    }

    #[inline]
    pub fn get() -> &'static Self {
        RUNTIME.get().expect("native methods are registered after the runtime starts")
    }

    pub fn unscoped_bytes(&self) -> u64 {
        self.unscoped.iter().map(|scope| scope.account.used()).sum()
    }
}

/// The system, and the Java heap as it was last seen.
struct JavaProcess(Mutex<(System, Heap)>);

impl Host for JavaProcess {
    fn admit(&self, demand: Demand) -> Result<(), Shortage> {
        // SAFETY: neither method has arguments.
        let committed = Jvm::attempt(|jvm| unsafe {
            let getter = (c"getRuntime", c"()Ljava/lang/Runtime;");
            let runtime = jvm.call_static(c"java/lang/Runtime", getter, &[])?;
            jvm.call(runtime, (c"totalMemory", c"()J"), &[])
        });
        let (system, heap) = &mut *lock(&self.0);
        heap.committed = committed.map_or(heap.committed, |bytes| bytes as u64);
        system.admit(&Demand { heap: *heap, ..demand })
    }

    fn reclaim(&self, shortfall: u64) -> Option<u64> {
        garbage::reclaim(shortfall)
    }

    fn spilled(&self, scope: &str, folder: &Path, bytes: u64) {
        spills::report(scope, folder, bytes);
    }
}
