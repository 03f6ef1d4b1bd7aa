//! Readings from Linux: physical memory, cgroups, resource limits and strict overcommit.

mod cgroup;
mod kernel_file;
#[cfg(test)]
mod tests;

use std::path::Path;

use super::policy::{Counts, PHYSICAL, Snapshot, Source};
use cgroup::Group;
use kernel_file::{KernelFile, field, read_number};

const ADDRESS_LIMIT: Source =
    Source { counts: Counts::Addresses, origin: "ulimit -v", memory: None };
const DATA_LIMIT: Source = Source { counts: Counts::Committed, origin: "ulimit -d", memory: None };
const COMMIT_LIMIT: Source =
    Source { counts: Counts::Committed, origin: "the strict overcommit limit", memory: None };

/// The kernel's files, kept open so that a reading is quick and needs no free descriptor.
pub(super) struct Probe {
    meminfo: KernelFile,
    status: KernelFile,
    limits: KernelFile,
    groups: Vec<Group>,
    strict_overcommit: Option<Reserves>,
}

/// What the kernel holds back from its commit limit, in bytes.
struct Reserves {
    admin: u64,
    user: u64,
}

impl Probe {
    pub fn new() -> Self {
        Self::under(Path::new("/"))
    }

    fn under(root: &Path) -> Self {
        let setting = |name: &str| read_number(&root.join("proc/sys/vm").join(name));
        let reserve = |name| setting(name).unwrap_or(0).saturating_mul(1024);
        Self {
            meminfo: KernelFile::open(&root.join("proc/meminfo")),
            status: KernelFile::open(&root.join("proc/self/status")),
            limits: KernelFile::open(&root.join("proc/self/limits")),
            groups: cgroup::find(root),
            strict_overcommit: (setting("overcommit_memory") == Some(2)).then(|| Reserves {
                admin: reserve("admin_reserve_kbytes"),
                user: reserve("user_reserve_kbytes"),
            }),
        }
    }

    pub fn read(&mut self) -> Snapshot {
        let (meminfo, status, limits) =
            (self.meminfo.text(), self.status.text(), self.limits.text());
        let machine = |name| Some(field(&meminfo, name)?.saturating_mul(1024));
        let process = |name| Some(field(&status, name)?.saturating_mul(1024));
        let anonymous = process("RssAnon:").or_else(|| process("VmRSS:"));
        let mut snapshot = Snapshot { anonymous, ..Snapshot::default() };

        let total = machine("MemTotal:");
        // Kernels before 3.14 do not estimate what is available.
        let available = machine("MemAvailable:").or_else(|| {
            ["MemFree:", "Active(file):", "Inactive(file):"].into_iter().map(machine).sum()
        });
        if let (Some(total), Some(available)) = (total, available) {
            snapshot.add(PHYSICAL, total, total.saturating_sub(available));
        }
        snapshot.readings.extend(self.groups.iter_mut().filter_map(Group::read));

        let addresses = process("VmSize:").unwrap_or(0);
        if let Some(limit) = field(&limits, "Max address space") {
            snapshot.add(ADDRESS_LIMIT, limit, addresses);
        }
        // The kernel reads a data limit of zero as none.
        if let Some(limit @ 1..) = field(&limits, "Max data size") {
            snapshot.add(DATA_LIMIT, limit, process("VmData:").unwrap_or(0));
        }
        if let Some(reserves) = &self.strict_overcommit
            && let (Some(limit), Some(used)) = (machine("CommitLimit:"), machine("Committed_AS:"))
        {
            // A process is held back by 1/32 of its size, which grows by what it takes.
            let largest = addresses.saturating_add(limit.saturating_sub(used));
            let held_back = reserves.admin.saturating_add(reserves.user.min(largest / 32));
            snapshot.add(COMMIT_LIMIT, limit, used.saturating_add(held_back));
        }
        snapshot
    }
}
