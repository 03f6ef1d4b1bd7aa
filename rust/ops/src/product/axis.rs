//! The axes that a product's operands share.

/// An axis of a product: its length, and its stride in each operand.
#[derive(Clone, Copy, Debug)]
pub struct ProductAxis {
    pub len: usize,
    pub left: isize,
    pub right: isize,
    /// In the bias and in the residual.
    pub terms: [isize; 2],
}

impl ProductAxis {
    /// What stands in for the rows or the columns that a vector lacks.
    pub const UNIT: Self = Self { len: 1, left: 0, right: 0, terms: [0; 2] };

    /// An axis that each operand has, as a length and a stride, or lacks. A length of 1 is
    /// broadcast; otherwise the two must be equal.
    pub fn new(left: Option<(usize, isize)>, right: Option<(usize, isize)>) -> Self {
        let [left, right] = [left, right].map(|axis| axis.filter(|axis| axis.0 != 1));
        let [(left_len, left), (right_len, right)] = [left, right].map(|a| a.unwrap_or((1, 0)));
        assert!(left_len == right_len || left_len == 1 || right_len == 1);
        Self { len: if left_len == 1 { right_len } else { left_len }, left, right, ..Self::UNIT }
    }

    /// Whether this axis and the next are evenly spaced together in every operand.
    pub(super) fn continues(self, inner: Self) -> bool {
        let follows =
            |outer: isize, stride: isize| stride.checked_mul(inner.len as isize) == Some(outer);
        follows(self.left, inner.left)
            && follows(self.right, inner.right)
            && (0..2).all(|term| follows(self.terms[term], inner.terms[term]))
    }

    /// These strides, taken as offsets, and moved `index` steps along another axis.
    pub(super) fn plus(self, axis: &Self, index: usize) -> Self {
        let index = index as isize;
        Self {
            left: self.left + index * axis.left,
            right: self.right + index * axis.right,
            terms: [0, 1].map(|term| self.terms[term] + index * axis.terms[term]),
            ..self
        }
    }
}
