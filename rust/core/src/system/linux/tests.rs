//! The probe against trees of files laid out as the kernel lays them out.

use std::fs;

use tempfile::TempDir;

use super::Probe;
use crate::system::{Demand, Heap, System};

const MIB: u64 = 1 << 20;
const CGROUP: &str = "the cgroup memory limit";
const V1_UNLIMITED: u64 = 9_223_372_036_854_771_712;
const V1_MOUNTS: &str = "\
37 36 0:33 / /cg/cpu rw,relatime - cgroup cgroup rw,cpu
40 36 0:36 / /cg/memory rw,relatime shared:9 - cgroup cgroup rw,memory
46 36 0:42 / /cg/unified rw,relatime - cgroup2 cgroup2 rw
";
const V2_MOUNTS: &str = "\
22 1 8:1 / / rw - ext4 /dev/sda1 rw
30 22 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate
";

/// A machine of 8 GiB, with 6 GiB available.
struct Machine(TempDir);

impl Machine {
    fn new(membership: &str, mounts: &str) -> Self {
        let machine = Self(TempDir::new().unwrap());
        machine.write("proc/self/cgroup", membership);
        machine.write("proc/self/mountinfo", mounts);
        machine.write(
            "proc/meminfo",
            "MemTotal:  8388608 kB\nMemFree:  1024 kB\nMemAvailable:  6291456 kB\n\
             CommitLimit:  4194304 kB\nCommitted_AS:  1048576 kB\n",
        );
        machine.write(
            "proc/self/status",
            "Name:\tjava\nVmSize:\t 2097152 kB\nVmRSS:\t 61440 kB\nRssAnon:\t 40960 kB\n\
             VmData:\t 307200 kB\n",
        );
        machine
    }

    fn write(&self, path: &str, contents: impl ToString) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents.to_string()).unwrap();
    }

    fn v1_group(&self, folder: &str, limit: u64, usage: u64) {
        self.write(&format!("{folder}/memory.limit_in_bytes"), limit);
        self.write(&format!("{folder}/memory.usage_in_bytes"), usage);
    }

    fn v2_group(&self, folder: &str, limit: impl ToString, usage: u64) {
        self.write(&format!("{folder}/memory.max"), limit);
        self.write(&format!("{folder}/memory.high"), "max\n");
        self.write(&format!("{folder}/memory.current"), usage);
    }

    fn probe(&self) -> Probe {
        Probe::under(self.0.path())
    }

    fn system(&self) -> System {
        System { probe: self.probe(), heap: None }
    }

    /// The origin, limit and use in MiB of each limit besides physical memory.
    fn limits(&self) -> Vec<(&'static str, u64, u64)> {
        let readings = self.probe().read().readings.into_iter().skip(1);
        readings.map(|it| (it.source.origin, it.limit / MIB, it.used / MIB)).collect()
    }
}

#[test]
fn physical_memory_credits_what_is_available() {
    let machine = Machine::new("", "");
    let snapshot = machine.probe().read();
    assert_eq!((snapshot.memory(), snapshot.readings[0].used), (8192 * MIB, 2048 * MIB));
    assert_eq!(snapshot.anonymous, Some(40 * MIB));

    let old = "MemTotal: 900 kB\nMemFree: 100 kB\nActive(file): 20 kB\nInactive(file): 3 kB\n";
    machine.write("proc/meminfo", old);
    assert_eq!(machine.probe().read().readings[0].used, 777 * 1024);
}

#[test]
fn a_system_with_no_files_still_has_a_default_limit() {
    let system = Machine(TempDir::new().unwrap()).system();
    assert_eq!(system.default_limit(0).0, 1920 * MIB);
    system.admit(&Demand { requested: MIB, ..Demand::default() }).unwrap();
}

#[test]
fn each_limited_v2_ancestor_counts_with_its_own_usage() {
    let machine = Machine::new("0::/pods/pod:1/app\n", V2_MOUNTS);
    machine.v2_group("cg/pods/pod:1/app", 1024 * MIB, 100 * MIB);
    machine.v2_group("cg/pods/pod:1", "max\n", 200 * MIB);
    machine.v2_group("cg/pods", 512 * MIB, 300 * MIB);
    assert_eq!(machine.limits(), [(CGROUP, 1024, 100), (CGROUP, 512, 300)]);
    assert_eq!(machine.system().memory(), 512 * MIB);
}

#[test]
fn a_v2_group_without_the_controller_is_bound_by_its_parent() {
    let machine = Machine::new("0::/slice/leaf\n", V2_MOUNTS);
    machine.v2_group("cg/slice", "max\n", 30 * MIB);
    machine.write("cg/slice/memory.high", 256 * MIB);
    assert_eq!(machine.limits(), [(CGROUP, 256, 30)]);
}

#[test]
fn a_namespace_shows_the_container_at_the_mount_point() {
    for membership in ["0::/\n", "0::/../sibling\n", "0::/not/mounted/here\n"] {
        let machine = Machine::new(membership, V2_MOUNTS);
        machine.v2_group("cg", 512 * MIB, 30 * MIB);
        machine.v2_group("sibling", MIB, 0);
        assert_eq!(machine.limits(), [(CGROUP, 512, 30)], "{membership}");
    }
}

#[test]
fn file_cache_is_credited_but_shared_memory_is_not() {
    let [cache, shared, active, inactive] = [400, 100, 120, 180].map(|mib| mib * MIB);
    let v2 = Machine::new("0::/\n", V2_MOUNTS);
    v2.v2_group("cg", 512 * MIB, 500 * MIB);
    v2.write(
        "cg/memory.stat",
        format!("file {cache}\nshmem {shared}\ninactive_file {inactive}\nactive_file {active}\n"),
    );
    let v1 = Machine::new("4:memory:/\n", V1_MOUNTS);
    v1.v1_group("cg/memory", 512 * MIB, 500 * MIB);
    v1.write(
        "cg/memory/memory.stat",
        format!(
            "active_file 0\ntotal_cache {cache}\ntotal_shmem {shared}\n\
             total_inactive_file {inactive}\ntotal_active_file {active}\n"
        ),
    );
    assert_eq!(v2.limits(), [(CGROUP, 512, 200)]);
    assert_eq!(v1.limits(), [(CGROUP, 512, 200)]);
}

#[test]
fn a_hybrid_system_uses_the_version_that_has_the_controller() {
    let machine = Machine::new("4:memory:/a/b\n1:cpu:/\n0::/c\n", V1_MOUNTS);
    machine.v1_group("cg/memory/a/b", V1_UNLIMITED, 10 * MIB);
    machine.v1_group("cg/memory/a", 512 * MIB, 20 * MIB);
    machine.v1_group("cg/memory", V1_UNLIMITED, 30 * MIB);
    machine.v2_group("cg/unified/c", 256 * MIB, 40 * MIB);
    assert_eq!(machine.limits(), [(CGROUP, 512, 20)]);

    machine.write("cg/memory/a/memory.use_hierarchy", "0\n");
    assert_eq!(machine.limits(), []);

    machine.write("proc/self/cgroup", "1:cpu:/\n0::/c\n");
    assert_eq!(machine.limits(), [(CGROUP, 256, 40)]);
}

#[test]
fn a_mounted_v1_subtree_inherits_the_limit_above_it() {
    let mounts = r"40 36 0:36 /docker/1f /c\040g ro - cgroup cgroup rw,cpu,memory";
    let machine = Machine::new("4:cpu,memory:/docker/1f/job\n", mounts);
    machine.v1_group("c g/job", 1024 * MIB, 10 * MIB);
    machine.v1_group("c g", V1_UNLIMITED, 20 * MIB);
    machine.write("c g/memory.stat", format!("hierarchical_memory_limit {}\n", 512 * MIB));
    assert_eq!(machine.limits(), [(CGROUP, 1024, 10), (CGROUP, 512, 20)]);
}

#[test]
fn the_live_check_follows_usage_and_resizing() {
    let machine = Machine::new("0::/\n", V2_MOUNTS);
    machine.v2_group("cg", 512 * MIB, 40 * MIB);
    let system = machine.system();
    let demand = Demand { requested: 200 * MIB, ..Demand::default() };
    system.admit(&demand).unwrap();

    machine.write("cg/memory.current", 300 * MIB);
    let shortage = system.admit(&demand).unwrap_err();
    assert_eq!((shortage.origin.as_str(), shortage.limit), (CGROUP, 512 * MIB));

    machine.write("cg/memory.max", "max\n");
    system.admit(&demand).unwrap();
}

#[test]
fn the_default_limit_follows_a_container_of_either_version() {
    let v2 = Machine::new("0::/\n", V2_MOUNTS);
    v2.v2_group("cg", 512 * MIB, 0);
    let v1 = Machine::new("4:memory:/\n", V1_MOUNTS);
    v1.v1_group("cg/memory", V1_UNLIMITED, 0);
    v1.write("cg/memory/memory.stat", "");
    let (in_v2, in_v1) = (v2.system(), v1.system());
    for size in [512, 2048, 384] {
        v2.write("cg/memory.max", size * MIB);
        v1.write("cg/memory/memory.stat", format!("hierarchical_memory_limit {}\n", size * MIB));
        assert_eq!([&in_v2, &in_v1].map(|it| it.default_limit(0).0), [(size - 128) * MIB; 2]);
    }
}

#[test]
fn v1_credits_the_kernel_memory_that_is_sure_to_be_reclaimable() {
    let machine = Machine::new("4:memory:/\n", V1_MOUNTS);
    machine.v1_group("cg/memory", 1024 * MIB, 900 * MIB);
    machine.write("cg/memory/memory.kmem.usage_in_bytes", 800 * MIB);
    let used_with = |reclaimable: u64, pinned: u64| {
        let (reclaimable, pinned) = (reclaimable << 10, pinned << 10);
        let meminfo = format!(
            "MemTotal: 8388608 kB\nMemAvailable: 6291456 kB\nSReclaimable: {reclaimable} kB\n\
             SUnreclaim: {pinned} kB\nPageTables: 10240 kB\n"
        );
        machine.write("proc/meminfo", meminfo);
        machine.limits()[0].2
    };
    assert_eq!([used_with(2000, 90), used_with(300, 90), used_with(2000, 900)], [200, 600, 900]);
}

#[test]
fn under_gvisor_all_use_counts_and_the_heap_keeps_all_its_room() {
    let machine = Machine::new("4:memory:/\n", V1_MOUNTS);
    machine.v1_group("cg/memory", 768 * MIB, 260 * MIB);
    machine.write("proc/self/status", "VmSize:\t2097152 kB\nVmRSS:\t266240 kB\n");
    let (system, heap) =
        (machine.system(), Heap { max: 320 * MIB, committed: 320 * MIB, resident: 0 });
    let ask = |mib: u64| system.admit(&Demand { requested: mib * MIB, heap, ..Demand::default() });
    assert_eq!(system.anonymous(), Some(260 * MIB));
    assert!(ask(95).is_ok() && ask(96).is_err());
}

#[test]
fn a_long_file_is_read_whole() {
    let machine = Machine::new("", "");
    machine
        .write("proc/self/status", format!("Groups:\t{}\nRssAnon:\t1 kB\n", "1000 ".repeat(5000)));
    assert_eq!(machine.probe().anonymous(), Some(1024));
}

#[test]
fn soft_resource_limits_count_but_are_not_memory() {
    let machine = Machine::new("", "");
    let limits = |data: &str, addresses: &str| {
        let text = format!(
            "Limit   Soft Limit   Hard Limit   Units\n\
             Max data size   {data}   unlimited   bytes\n\
             Max address space   {addresses}   8589934592   bytes\n"
        );
        machine.write("proc/self/limits", text);
        machine.limits()
    };
    assert_eq!(limits("unlimited", "unlimited"), []);
    assert_eq!(
        limits("536870912", "3221225472"),
        [("ulimit -v", 3072, 2048), ("ulimit -d", 512, 300)]
    );
    assert_eq!(machine.probe().read().memory(), 8192 * MIB);
}

#[test]
fn strict_overcommit_counts_the_kernels_reserves() {
    let machine = Machine::new("", "");
    machine.write("proc/sys/vm/admin_reserve_kbytes", "8192\n");
    machine.write("proc/sys/vm/user_reserve_kbytes", "131072\n");
    machine.write("proc/sys/vm/overcommit_memory", "0\n");
    assert_eq!(machine.limits(), []);
    machine.write("proc/sys/vm/overcommit_memory", "2\n");
    assert_eq!(machine.limits(), [("the strict overcommit limit", 4096, 1024 + 8 + 128)]);
}
