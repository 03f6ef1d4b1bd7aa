//! Why a tensor refuses writes.

/// The cause that is named to a caller who writes. A view has the cause of what it shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadOnly {
    /// Several positions may be one element.
    Broadcast,
    /// As in NumPy, though each element is there once.
    Diagonal,
    /// The windows share elements.
    Windows,
    /// It came from `map`, whether or not its bytes could be used in place.
    Mapped,
    /// The caller's own memory is read-only.
    Foreign,
    /// A model was given it, but other tensors see its storage.
    Shared,
}

impl ReadOnly {
    /// Every one, in the order of the discriminants.
    pub(crate) const ALL: [Self; 6] =
        [Self::Broadcast, Self::Diagonal, Self::Windows, Self::Mapped, Self::Foreign, Self::Shared];

    /// The cause and the remedy, to follow "is read-only, because".
    pub(crate) fn explanation(self) -> &'static str {
        match self {
            Self::Broadcast => "it is a broadcast view, which repeats elements; write to a copy()",
            Self::Diagonal => {
                "it comes from diagonal(), as in NumPy; Tensor.einsum(\"ii->i\", x) is a view of a \
                 square matrix's diagonal that takes writes"
            }
            Self::Windows => "its sliding windows overlap; write to a copy()",
            Self::Mapped => "it comes from a mapped file; write to a copy(), or read the file",
            Self::Foreign => "the buffer or segment that it wraps is; write to a copy()",
            Self::Shared => "other tensors share its memory; write to a copy()",
        }
    }
}
