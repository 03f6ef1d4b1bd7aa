//! The process's figures and its scopes', for `TensorMemory`. A full budget cannot refuse these.

use tensorscope_base::{ByteSize, ensure};
use tensorscope_core::memory::allocation_failed;
use tensorscope_core::{Account, Dims};
use tensorscope_ownership::{Handle, SCOPES, TENSORS};

use crate::census::{self, Census};
use crate::runtime::Runtime;

bridge! {
    class ReportCalls;

    /// In the order of the components of `Usage`.
    fn usage() -> [u64; 7] {
        let it = Runtime::get().budget.usage();
        Ok([it.used, it.peak, it.cached, it.mapped, it.spilled, it.reserved, it.limit])
    }

    fn limit_bytes() -> i64 {
        Ok(Runtime::get().budget.current_limit() as i64)
    }

    fn limit_origin() -> String {
        Ok(Runtime::get().budget.usage().origin)
    }

    fn set_limit_bytes(limit: i64) -> () {
        ensure!(limit >= 0, "the limit is negative: {limit}");
        Runtime::get().budget.set_limit(limit as u64, "TensorMemory.setLimitBytes".into());
        Ok(())
    }

    fn trim() -> () {
        Runtime::get().budget.trim();
        Ok(())
    }

    /// The handles of the open scopes.
    fn scopes() -> Dims {
        let mut handles = Dims::new();
        for scope in SCOPES.iter() {
            handles.try_reserve(1).map_err(|_| allocation_failed(16 * handles.len() as u64))?;
            handles.push(scope.handle() as usize);
        }
        Ok(handles)
    }

    /// Null if the scope is closed.
    fn scope_name(handle: i64) -> Option<String> {
        Ok(SCOPES.try_pin(handle as Handle).map(|scope| scope.account.name().into()))
    }

    /// In the order of the constants in `Reports`. Null if the scope is closed.
    fn scope_figures(handle: i64) -> Option<[u64; 6]> {
        Ok(SCOPES.try_pin(handle as Handle).map(|scope| {
            let it = &scope.account;
            let (parent, limit) = (it.parent().map_or(0, Account::id), it.limit().unwrap_or(u64::MAX));
            [it.id() as u64, parent as u64, it.used(), it.peak(), limit, it.reserved()]
        }))
    }

    fn unscoped_bytes() -> i64 {
        Ok(Runtime::get().unscoped_bytes() as i64)
    }

    /// The count of a scope's tensors, then the handle, dtype, bytes, rank and shape of each of the
    /// largest. Handle 0 stands for no scope. Null if the scope is closed.
    fn census(handle: i64) -> Option<Dims> {
        let scope = SCOPES.try_pin(handle as Handle);
        Ok((handle == 0 || scope.is_some()).then(|| {
            let census = Census::of(scope.as_deref());
            let largest = census.largest.iter().flat_map(|it| {
                let facts = [it.handle as usize, it.dtype as usize, it.bytes as usize, it.shape.len()];
                facts.into_iter().chain(it.shape.iter().copied())
            });
            [census.count].into_iter().chain(largest).collect()
        }))
    }

    /// The tensors that are open in the whole process.
    fn tensor_count() -> i64 {
        Ok(TENSORS.count() as i64)
    }

    /// Notes the line of the user's that made a tensor.
    fn set_origin(handle: i64, origin: &str) -> () {
        if let Some(owned) = TENSORS.try_pin(handle as Handle) {
            owned.origin.get_or_init(|| Box::new(origin.into()));
        }
        Ok(())
    }

    /// Null if none was noted, or the tensor is closed.
    fn origin(handle: i64) -> Option<String> {
        Ok(census::origin(handle as Handle))
    }

    /// Such as `float32[3, 4]`. Null if the tensor is closed.
    fn describe(handle: i64) -> Option<String> {
        Ok(TENSORS.inspect(handle as Handle, |owned| owned.tensor.to_string()))
    }

    /// So that Java's messages quote names and print sizes as ours do.
    fn quote(name: &str) -> String {
        Ok(format!("{name:?}"))
    }

    fn format_bytes(bytes: i64) -> String {
        Ok(ByteSize(bytes as u64).to_string())
    }
}
