//! NumPy's basic indexing, which makes views.

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Layout, Tensor, shape};

/// One term of an index expression.
#[derive(Clone, Copy, Debug)]
pub enum IndexTerm<'a> {
    /// One element, without its axis.
    At(i64),
    /// Python's `start:stop:step`.
    Range {
        /// The first element, or the end that the step starts from.
        start: Option<i64>,
        /// The element to stop before, or none to run to the end.
        stop: Option<i64>,
        /// Not zero.
        step: i64,
    },
    /// A new axis of length 1.
    NewAxis,
    /// All the axes that no other term takes.
    Ellipsis,
    /// Integer positions along one axis, or a mask over as many axes as it has.
    Tensor(&'a Tensor),
}

impl IndexTerm<'_> {
    /// The whole axis.
    pub const ALL: Self = Self::Range { start: None, stop: None, step: 1 };

    pub(super) fn is_tensor(&self) -> bool {
        matches!(self, Self::Tensor(_))
    }

    /// How many of the operand's axes the term takes, if it is not an ellipsis.
    pub(super) fn axes_taken(&self) -> usize {
        match self {
            Self::NewAxis | Self::Ellipsis => 0,
            Self::Tensor(mask) if mask.dtype() == DType::Bool => mask.rank(),
            _ => 1,
        }
    }
}

/// The view that `terms` select. None may be a tensor.
pub fn slice(x: &Tensor, terms: &[IndexTerm]) -> Result<Tensor> {
    ensure!(
        !terms.iter().any(IndexTerm::is_tensor),
        "a tensor index cannot make a view; use select"
    );
    slice_around_tensors(x, terms, |_, _, _| {})
}

/// Applies the terms that are not tensors, and leaves the axes of those that are. `on_term` gets
/// each term with its first axis in `x` and in the view.
pub(super) fn slice_around_tensors<'a>(
    x: &Tensor,
    terms: &[IndexTerm<'a>],
    mut on_term: impl FnMut(IndexTerm<'a>, usize, usize),
) -> Result<Tensor> {
    let taken: usize = terms.iter().map(IndexTerm::axes_taken).sum();
    ensure!(taken <= x.rank(), Index, "{taken} indices are too many for {:?}", x.shape());
    let ellipses = terms.iter().filter(|term| matches!(term, IndexTerm::Ellipsis)).count();
    ensure!(ellipses <= 1, "an index may have one ellipsis, not {ellipses}");

    let (mut source, mut axis) = (x.layout().clone(), 0);
    let mut view = Layout::row_major(&[]);
    for &term in terms {
        on_term(term, axis, view.shape.len());
        let mut kept = 0;
        match term {
            IndexTerm::At(index) => {
                source = source.stepped(axis, shape::index(index, axis, x.shape()[axis])?, 1, 1);
                axis += 1;
            }
            IndexTerm::Range { start, stop, step } => {
                let (first, len) = resolve_range(start, stop, step, x.shape()[axis])?;
                (source, kept) = (source.stepped(axis, first, len, step as isize), 1);
            }
            IndexTerm::NewAxis => {
                view.shape.push(1);
                view.strides.push(0);
                shape::check_rank(view.shape.len())?;
            }
            IndexTerm::Ellipsis => kept = x.rank() - taken,
            IndexTerm::Tensor(_) => kept = term.axes_taken(),
        }
        view.shape.extend_from_slice(&source.shape[axis..][..kept]);
        view.strides.extend_from_slice(&source.strides[axis..][..kept]);
        axis += kept;
    }
    view.shape.extend_from_slice(&source.shape[axis..]);
    view.strides.extend_from_slice(&source.strides[axis..]);
    x.with_layout(Layout { offset: source.offset, ..view })
}

/// The first position and the count of a Python slice, whose bounds are clamped to the axis.
pub fn resolve_range(
    start: Option<i64>,
    stop: Option<i64>,
    step: i64,
    len: usize,
) -> Result<(usize, usize)> {
    ensure!(step != 0, "a slice's step cannot be zero");
    let len = len as i64;
    let (lowest, highest) = if step > 0 { (0, len) } else { (-1, len - 1) };
    let clamp = |bound: i64| if bound < 0 { bound + len } else { bound }.clamp(lowest, highest);
    let (from, to) = if step > 0 { (lowest, highest) } else { (highest, lowest) };
    let (first, end) = (start.map_or(from, clamp), stop.map_or(to, clamp));
    let distance = ((end - first) * step.signum()).max(0) as u64;
    Ok((first.max(0) as usize, distance.div_ceil(step.unsigned_abs()) as usize))
}
