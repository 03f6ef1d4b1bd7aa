//! Readings from Linux: physical memory, cgroups, resource limits and strict overcommit.

mod cgroup;
mod kernel_file;
#[cfg(test)]
mod tests;

use std::path::Path;

use super::policy::{Counts, LimitSource, PAGE_TABLE_SHARE, PHYSICAL, Snapshot};
use cgroup::{CGROUP, Group};
use kernel_file::{KernelFile, field, read_number, size};

const ADDRESS_LIMIT: LimitSource =
    LimitSource { counts: Counts::Addresses, origin: "ulimit -v", memory: None };
const DATA_LIMIT: LimitSource =
    LimitSource { counts: Counts::Committed, origin: "ulimit -d", memory: None };
const COMMIT_LIMIT: LimitSource =
    LimitSource { counts: Counts::Committed, origin: "the strict overcommit limit", memory: None };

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

    /// The process's resident memory that no file backs.
    pub fn anonymous(&self) -> Option<u64> {
        anonymous(&self.status.text())
    }

    /// The limits that say how much memory there is, without their use, which is slower to read.
    pub fn read_sizes(&self) -> Snapshot {
        let mut snapshot = Snapshot::default();
        let total = size(&self.meminfo.text(), "MemTotal:");
        total.into_iter().for_each(|total| snapshot.add(PHYSICAL, total, 0));
        self.groups.iter().filter_map(Group::limit).for_each(|it| snapshot.add(CGROUP, it, 0));
        snapshot
    }

    pub fn read(&self) -> Snapshot {
        let (meminfo, status, limits) =
            (self.meminfo.text(), self.status.text(), self.limits.text());
        let (machine, process) = (|name| size(&meminfo, name), |name| size(&status, name));
        let anonymous = anonymous(&status);
        let file_page_tables = (process("VmPTE:").unwrap_or(0))
            .saturating_sub(anonymous.unwrap_or(0) / PAGE_TABLE_SHARE);
        let mut snapshot = Snapshot { anonymous, file_page_tables, ..Snapshot::default() };

        let total = machine("MemTotal:");
        // Kernels before 3.14 do not estimate what is available.
        let available = machine("MemAvailable:").or_else(|| {
            ["MemFree:", "Active(file):", "Inactive(file):"].into_iter().map(machine).sum()
        });
        if let (Some(total), Some(available)) = (total, available) {
            snapshot.add(PHYSICAL, total, total.saturating_sub(available));
        }
        snapshot.readings.extend(self.groups.iter().filter_map(|group| group.read(&meminfo)));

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

/// gVisor and old kernels give only the whole of resident memory.
fn anonymous(status: &str) -> Option<u64> {
    size(status, "RssAnon:").or_else(|| size(status, "VmRSS:"))
}

/// The most mappings that a process may have.
pub(super) fn mapping_limit() -> Option<u64> {
    const DEFAULT: u64 = 65_530;
    Some(read_number(Path::new("/proc/sys/vm/max_map_count")).unwrap_or(DEFAULT))
}
