//! The memory cgroups that contain this process.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::kernel_file::{KernelFile, field, read_number, size};
use crate::system::policy::{Counts, LimitSource, Reading};

pub(super) const CGROUP: LimitSource = LimitSource {
    counts: Counts::Resident,
    origin: "the cgroup memory limit",
    memory: Some("cgroup memory"),
};

/// Version 1 writes "no limit" as a number near 2^63.
const UNLIMITED: u64 = 1 << 62;

/// The names that one version of the interface uses.
struct Version {
    file_system: &'static str,
    /// The controller that names the hierarchy. Version 2 has one hierarchy, with no name.
    controller: &'static str,
    limits: &'static [&'static str],
    usage: &'static str,
    /// The fields of `memory.stat` that the kernel frees before it kills. Unlike `cache` and
    /// `file`, these leave out tmpfs and shared memory.
    reclaimable: &'static [&'static str],
    /// The file with the group's kernel memory, if `memory.stat` does not say what of it can go.
    kernel_usage: Option<&'static str>,
    /// The field of `memory.stat` with the lowest limit among all ancestors, even hidden ones.
    inherited_limit: Option<&'static str>,
}

const V1: Version = Version {
    file_system: "cgroup",
    controller: "memory",
    limits: &["memory.limit_in_bytes"],
    usage: "memory.usage_in_bytes",
    reclaimable: &["total_active_file", "total_inactive_file"],
    kernel_usage: Some("memory.kmem.usage_in_bytes"),
    inherited_limit: Some("hierarchical_memory_limit"),
};

const V2: Version = Version {
    file_system: "cgroup2",
    controller: "",
    // Above `memory.high` a process that cannot swap is throttled to a standstill.
    limits: &["memory.max", "memory.high"],
    usage: "memory.current",
    reclaimable: &["active_file", "inactive_file", "slab_reclaimable"],
    kernel_usage: None,
    inherited_limit: None,
};

/// One cgroup. Its limits are read each time, since a running container can be resized.
pub(super) struct Group {
    version: &'static Version,
    limits: Vec<KernelFile>,
    usage: KernelFile,
    stat: KernelFile,
    kernel_usage: Option<KernelFile>,
    /// Whether it is the highest that can be seen, and so answers for the limits above it.
    is_top: bool,
}

impl Group {
    fn open(folder: &Path, version: &'static Version) -> Option<Self> {
        let open = |name: &str| KernelFile::open(&folder.join(name));
        let limits: Vec<_> = version.limits.iter().map(|name| open(name)).collect();
        limits.iter().any(KernelFile::exists).then(|| Self {
            version,
            limits,
            usage: open(version.usage),
            stat: open("memory.stat"),
            kernel_usage: version.kernel_usage.map(open),
            is_top: false,
        })
    }

    pub fn limit(&self) -> Option<u64> {
        let inherited = self.version.inherited_limit.filter(|_| self.is_top);
        let inherited = inherited.and_then(|name| field(&self.stat.text(), name));
        let limits = self.limits.iter().filter_map(KernelFile::number).chain(inherited);
        limits.min().filter(|&limit| limit < UNLIMITED)
    }

    pub fn read(&self, meminfo: &str) -> Option<Reading> {
        let (limit, stat) = (self.limit()?, self.stat.text());
        let usage = self.usage.number().unwrap_or(0);
        let reclaimable = self.version.reclaimable.iter().filter_map(|name| field(&stat, name));
        let reclaimable = reclaimable.chain(self.reclaimable_kernel_memory(meminfo));
        Some(Reading { source: CGROUP, limit, used: reclaimable.fold(usage, u64::saturating_sub) })
    }

    /// What is sure to be caches of names and inodes: the part of the group's kernel memory that
    /// exceeds all that the whole machine cannot reclaim.
    fn reclaimable_kernel_memory(&self, meminfo: &str) -> Option<u64> {
        let usage = self.kernel_usage.as_ref()?.number()?;
        let others = ["PageTables:", "KernelStack:", "VmallocUsed:", "Percpu:"];
        let others = others.into_iter().filter_map(|name| size(meminfo, name));
        let pinned = others.fold(size(meminfo, "SUnreclaim:")?, u64::saturating_add);
        Some(usage.saturating_sub(pinned).min(size(meminfo, "SReclaimable:")?))
    }
}

/// The process's group and its ancestors, as far up as they are mounted under `root`.
pub(super) fn find(root: &Path) -> Vec<Group> {
    let text =
        |path| String::from_utf8_lossy(&fs::read(root.join(path)).unwrap_or_default()).into_owned();
    let (membership, mounts) = (text("proc/self/cgroup"), text("proc/self/mountinfo"));
    // Where both versions are mounted, a controller that version 1 lists is absent from version 2.
    let found = [&V1, &V2].into_iter().find_map(|version| {
        Some((version, locate(&mounts, version, own_group(&membership, version)?)?))
    });
    let Some((version, (mount_point, below))) = found else { return Vec::new() };
    let top = root.join(mount_point.strip_prefix("/").unwrap_or(&mount_point));

    let mut groups: Vec<_> = (below.ancestors().map(|path| top.join(path)).enumerate())
        // Old kernels let a version 1 group ignore its descendants.
        .take_while(|(height, folder)| {
            *height == 0 || read_number(&folder.join("memory.use_hierarchy")) != Some(0)
        })
        .filter_map(|(_, folder)| Group::open(&folder, version))
        .collect();
    if let Some(highest) = groups.last_mut() {
        highest.is_top = true;
    }
    groups
}

/// The process's path in a hierarchy, from lines such as `4:cpu,memory:/docker/1f3a`.
fn own_group<'a>(membership: &'a str, version: &Version) -> Option<&'a Path> {
    membership.lines().find_map(|line| {
        let (controllers, path) = line.split_once(':')?.1.split_once(':')?;
        controllers.split(',').any(|it| it == version.controller).then(|| Path::new(path))
    })
}

/// The mount point that shows the most of `group`'s ancestors, and the group's path below it.
fn locate(mounts: &str, version: &Version, group: &Path) -> Option<(PathBuf, PathBuf)> {
    let candidates = mounts.lines().filter_map(|line| {
        let (mount, file_system) = line.split_once(" - ")?;
        let mut file_system = file_system.split(' ');
        let (kind, options) = (file_system.next()?, file_system.nth(1)?);
        let has_memory =
            version.controller.is_empty() || options.split(',').any(|it| it == version.controller);
        if kind != version.file_system || !has_memory {
            return None;
        }
        let mut paths = mount.split(' ').skip(3).map(unescape);
        let (subtree, mount_point) = (paths.next()?, paths.next()?);
        let below = group.strip_prefix(subtree).ok();
        Some((
            mount_point,
            below.filter(|it| !it.components().any(|it| it == Component::ParentDir)),
        ))
    });
    // A cgroup namespace can leave the group's path unrelated to the mount's. The mount is then
    // the container's own group.
    let (mount_point, below) =
        candidates.max_by_key(|(_, below)| below.map(|it| it.iter().count()))?;
    Some((mount_point, below.map(Path::to_path_buf).unwrap_or_default()))
}

/// Undoes the octal escapes of `mountinfo`.
fn unescape(path: &str) -> PathBuf {
    let escapes = [(r"\040", " "), (r"\011", "\t"), (r"\012", "\n"), (r"\134", r"\")];
    escapes.into_iter().fold(path.to_owned(), |path, (from, to)| path.replace(from, to)).into()
}
