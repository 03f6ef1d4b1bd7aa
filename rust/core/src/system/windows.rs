//! Readings from Windows: physical memory, the commit limit and the job object of a container.

use std::ptr;

use windows_sys::Win32::System::JobObjects::{
    JOB_OBJECT_LIMIT_JOB_MEMORY, JOB_OBJECT_LIMIT_PROCESS_MEMORY,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JOBOBJECTINFOCLASS, JobObjectExtendedLimitInformation,
    QueryInformationJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::policy::{Counts, LimitSource, PHYSICAL, Snapshot};

const COMMIT_LIMIT: LimitSource =
    LimitSource { counts: Counts::Committed, origin: "the Windows commit limit", memory: None };
const JOB_LIMIT: LimitSource = LimitSource {
    counts: Counts::Committed,
    origin: "the job object's memory limit",
    memory: Some("job memory"),
};

pub(super) struct Probe;

impl Probe {
    pub fn new() -> Self {
        Self
    }

    /// The working set includes mapped files, and the commit charge includes untouched pages.
    pub fn anonymous(&self) -> Option<u64> {
        process_memory().map(|it| it.PagefileUsage.min(it.WorkingSetSize) as u64)
    }

    pub fn read_sizes(&self) -> Snapshot {
        self.read()
    }

    pub fn read(&self) -> Snapshot {
        let committed = process_memory().map_or(0, |it| it.PagefileUsage as u64);
        let mut snapshot = Snapshot { anonymous: self.anonymous(), ..Snapshot::default() };

        if let Some(machine) = machine_memory() {
            let (physical, commit) = (machine.ullTotalPhys, machine.ullTotalPageFile);
            snapshot.add(PHYSICAL, physical, physical.saturating_sub(machine.ullAvailPhys));
            snapshot.add(COMMIT_LIMIT, commit, commit.saturating_sub(machine.ullAvailPageFile));
        }
        if let Some(job) = job_limits() {
            let flags = job.BasicLimitInformation.LimitFlags;
            if flags & JOB_OBJECT_LIMIT_PROCESS_MEMORY != 0 {
                snapshot.add(JOB_LIMIT, job.ProcessMemoryLimit as u64, committed);
            }
            if flags & JOB_OBJECT_LIMIT_JOB_MEMORY != 0 {
                let used = job_usage().unwrap_or(job.PeakJobMemoryUsed as u64).max(committed);
                snapshot.add(JOB_LIMIT, job.JobMemoryLimit as u64, used);
            }
        }
        snapshot
    }
}

pub(super) fn mapping_limit() -> Option<u64> {
    None
}

fn machine_memory() -> Option<MEMORYSTATUSEX> {
    let mut status =
        MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the struct is writable and states its own length.
    (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status)
}

fn process_memory() -> Option<PROCESS_MEMORY_COUNTERS> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the struct is writable for `size` bytes, and the process's own handle is always valid.
    (unsafe { K32GetProcessMemoryInfo(GetCurrentProcess(), &mut counters, size) } != 0)
        .then_some(counters)
}

fn job_limits() -> Option<JOBOBJECT_EXTENDED_LIMIT_INFORMATION> {
    // SAFETY: this class fills this struct.
    unsafe { query_job(JobObjectExtendedLimitInformation) }
}

/// What all the processes of the job have committed. The SDK leaves this class out, but Windows'
/// own container runtime reads it. The documented figure is only the job's peak.
fn job_usage() -> Option<u64> {
    const MEMORY_USAGE_INFORMATION: JOBOBJECTINFOCLASS = 28;
    // SAFETY: this class fills two 64-bit numbers.
    let [now, _peak]: [u64; 2] = unsafe { query_job(MEMORY_USAGE_INFORMATION) }?;
    Some(now)
}

/// Asks about the job of this process, if it has one.
///
/// # Safety
/// `T` must be the struct that `class` fills.
unsafe fn query_job<T: Default>(class: JOBOBJECTINFOCLASS) -> Option<T> {
    let mut answer = T::default();
    let (out, size) = ((&raw mut answer).cast(), size_of::<T>() as u32);
    // SAFETY: `answer` is writable for `size` bytes, and a null handle means the caller's job.
    let found =
        unsafe { QueryInformationJobObject(ptr::null_mut(), class, out, size, ptr::null_mut()) };
    (found != 0).then_some(answer)
}
