//! The facts of a refused allocation.

use std::fmt;

/// Which limit refused. The discriminant is the ordinal of the Java enum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LimitKind {
    /// The limit of a scope or one of its ancestors.
    Scope,
    /// The limit on all tensor memory in the process.
    Process,
    /// What the operating system or the container has left.
    System,
    /// The Java heap.
    Heap,
    /// The disk that a scope spills to.
    Disk,
}

/// How [`Refusal::purpose`] starts when a mapping was refused for the sake of its page tables.
pub const PAGE_TABLES: &str = "the page tables of ";

/// A refused allocation, with the figures as they stood at that moment.
#[derive(Clone, Debug)]
pub struct Refusal {
    /// Which limit refused.
    pub kind: LimitKind,
    /// The bytes asked for.
    pub requested: u64,
    /// The bytes already in use under that limit.
    pub used: u64,
    /// The limit.
    pub limit: u64,
    /// What the bytes were for, such as `float32[3, 4]`.
    pub purpose: String,
    /// Where the limit comes from, such as `the cgroup limit`. Empty for a scope's.
    pub origin: String,
    /// The id of the account whose limit refused, when the kind is `Scope`.
    pub account: usize,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot allocate {} for {}", ByteSize(self.requested), self.purpose)
    }
}

/// A byte count that prints in binary units, such as `381.5 MiB`.
#[derive(Clone, Copy, Debug)]
pub struct ByteSize(pub u64);

impl fmt::Display for ByteSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < 1024 {
            return write!(f, "{} B", self.0);
        }
        let (mut value, mut unit) = (self.0 as f64, "B");
        for larger in ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"] {
            // From here up, one decimal would print as 1024.0.
            if value < 1023.95 {
                break;
            }
            (value, unit) = (value / 1024.0, larger);
        }
        write!(f, "{value:.1} {unit}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_print_in_the_largest_unit_that_fits() {
        let printed =
            [1023, 1024, 400_000_000, (1 << 30) - 1, u64::MAX].map(|n| ByteSize(n).to_string());
        assert_eq!(printed, ["1023 B", "1.0 KiB", "381.5 MiB", "1.0 GiB", "16.0 EiB"]);
    }
}
