//! A tensor as text, laid out as NumPy's `repr` lays out an array.

mod floats;

use std::iter::zip;

use tensorscope_base::{Complex, Element, Kind, Scalar, with_element};
use tensorscope_core::Tensor;

const PREFIX: &str = "tensor(";
const LINE_WIDTH: usize = 76;
/// Above this many elements, only the edges of each axis are shown.
const SUMMARY_THRESHOLD: usize = 1000;
const EDGE: usize = 3;
/// With many axes even the edges are too many, and only the dtype and shape are given.
const MAX_SHOWN: usize = 2000;

/// The elements, then the shape unless they make it plain, then the dtype.
pub fn repr(x: &Tensor) -> String {
    let summarised = x.size() > SUMMARY_THRESHOLD;
    let shown = |len: usize| if summarised { len.min(2 * EDGE) } else { len };
    let mut text = String::from(PREFIX);
    if x.size() == 0 {
        text += "[]";
    } else if x.shape().iter().map(|&len| shown(len)).product::<usize>() > MAX_SHOWN {
        text += "...";
    } else {
        let mut values = Vec::new();
        collect(x, 0, x.offset(), summarised, &mut values);
        let mut words = words(x, &values).into_iter();
        ReprWriter { text: &mut text, words: &mut words, summarised }.nest(x.shape(), 0);
    }
    if summarised || (x.size() == 0 && x.rank() != 1) {
        text += &format!(", shape={:?}", x.shape());
    }
    text + &format!(", dtype={})", x.dtype())
}

/// The positions to show along an axis, with `None` for the gap.
fn positions(len: usize, summarised: bool) -> impl Iterator<Item = Option<usize>> {
    let gap = summarised && len > 2 * EDGE;
    let (head, tail) = if gap { (EDGE, len - EDGE) } else { (len, len) };
    (0..head).map(Some).chain(gap.then_some(None)).chain((tail..len).map(Some))
}

fn collect(x: &Tensor, axis: usize, position: usize, summarised: bool, values: &mut Vec<Scalar>) {
    if axis == x.rank() {
        return values.push(with_element!(x.dtype(), T => x.data::<T>()[position].to_scalar()));
    }
    for index in positions(x.shape()[axis], summarised).flatten() {
        let position = position.wrapping_add_signed(index as isize * x.strides()[axis]);
        collect(x, axis + 1, position, summarised, values);
    }
}

/// The values as words of one width.
fn words(x: &Tensor, values: &[Scalar]) -> Vec<String> {
    let part = |of: fn(Complex<f64>) -> f64, has_plus| {
        let values: Vec<_> = values.iter().map(|&it| of(Complex::from_scalar(it))).collect();
        aligned(floats::words(x.dtype().part(), &values, has_plus))
    };
    match x.dtype().kind() {
        Kind::Float => part(|it| it.re, false),
        Kind::Complex => {
            let joined = |(re, mut im): (String, String)| {
                im.insert(im.trim_end().len(), 'j');
                re + &im
            };
            zip(part(|it| it.re, false), part(|it| it.im, true)).map(joined).collect()
        }
        _ => aligned(values.iter().map(Scalar::to_string).collect()),
    }
}

fn aligned(words: Vec<String>) -> Vec<String> {
    let width = words.iter().map(String::len).max().unwrap_or(0);
    words.into_iter().map(|word| format!("{word:>width$}")).collect()
}

struct ReprWriter<'a> {
    text: &'a mut String,
    words: &'a mut dyn Iterator<Item = String>,
    summarised: bool,
}

impl ReprWriter<'_> {
    fn nest(&mut self, shape: &[usize], depth: usize) {
        let Some((&len, inner)) = shape.split_first() else {
            return self.text.extend(self.words.next());
        };
        let indent = " ".repeat(PREFIX.len() + depth + 1);
        self.text.push('[');
        for (count, position) in positions(len, self.summarised).enumerate() {
            let word = match position {
                None => Some("...".into()),
                Some(_) if inner.is_empty() => self.words.next(),
                Some(_) => None,
            };
            if count > 0 {
                let column = self.text.len() - self.text.rfind('\n').map_or(0, |at| at + 1);
                // The line keeps room for a bracket for each axis, and for the final parenthesis.
                let overflows = |word: &String| column + 2 + word.len() > LINE_WIDTH - depth - 2;
                let breaks = inner.len().max(word.as_ref().is_some_and(overflows).into());
                self.text.push(',');
                self.text.push_str(&if breaks > 0 {
                    "\n".repeat(breaks) + &indent
                } else {
                    " ".into()
                });
            }
            match word {
                Some(word) => self.text.push_str(&word),
                None => self.nest(inner, depth + 1),
            }
        }
        self.text.push(']');
    }
}
