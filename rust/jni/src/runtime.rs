//! The one budget and thread pool of this copy of the library.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use tensorscope_base::{Isa, Result, error};
use tensorscope_core::memory::Striped;
use tensorscope_core::{Account, Budget, Pool};
use tensorscope_ownership::Scope;

use crate::host::JavaProcess;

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
    pub process: &'static JavaProcess,
}

impl Runtime {
    /// Starts the runtime, or restarts it for a new class loader: the library is never unmapped.
    pub fn start(settings: &Settings) -> Result<()> {
        let runtime = RUNTIME.get_or_try_init(|| Self::new(settings))?;
        match settings.limit {
            Some(limit) => runtime.budget.set_limit(limit, "-Dtensorscope.memory.limit".into()),
            None => runtime.budget.use_default_limit(),
        }
        // Threads start now, so that the live check has seen their stacks before memory runs short.
        runtime.budget.start_cleanup();
        runtime.pool.resize(settings.threads);
        Ok(())
    }

    fn new(settings: &Settings) -> Result<Self> {
        let isa = match settings.isa {
            None => Isa::best(),
            Some(name) => Isa::available_with_extensions()
                .find(|isa| isa.name() == name)
                .ok_or_else(|| {
                    let available: Vec<_> =
                        Isa::available_with_extensions().map(Isa::name).collect();
                    error!("tensorscope.isa is {name:?}, but this processor has only {available:?}")
                })?,
        };
        let process = &*Box::leak(Box::new(JavaProcess::detect(settings.max_heap)));
        let budget = Budget::new(0, String::new(), Box::new(process));
        let unscoped = Striped::new(|| Scope::new(Account::root(budget, String::new(), None)));
        let pool = Pool::default();
        Ok(Self { budget, pool, isa, unscoped, process })
    }

    /// Ends our threads and empties the cache.
    pub fn stop() {
        if let Some(runtime) = RUNTIME.get() {
            runtime.pool.resize(1);
            runtime.budget.stop_cleanup();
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
