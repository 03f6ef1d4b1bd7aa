//! NumPy's subscript notation, such as `...ij,...jk->...ik`.

use smallvec::SmallVec;
use tensorscope_base::{Result, bail, ensure};
use tensorscope_core::{MAX_RANK, shape};

/// The name of an axis. Letters are numbered in ASCII order, which is that of an implicit output.
/// Then come the axes of the ellipsis, from its last, so that those that broadcast get one name.
pub type Label = u8;
pub type AxisLabels = SmallVec<[Label; 16]>;

const LETTERS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
pub const LABEL_COUNT: usize = LETTERS.len() + MAX_RANK;

/// A set of labels, a bit for each.
pub fn set_of(labels: &[Label]) -> u128 {
    labels.iter().fold(0, |set, label| set | 1 << label)
}

/// How a message refers to a label.
pub fn name(label: Label) -> String {
    match LETTERS.get(usize::from(label)) {
        Some(&letter) => format!("'{}'", char::from(letter)),
        None => format!("axis -{} of '...'", usize::from(label) - LETTERS.len() + 1),
    }
}

/// A label for each axis of each operand and of the result.
pub struct Subscripts {
    pub inputs: Vec<AxisLabels>,
    pub output: AxisLabels,
}

impl Subscripts {
    /// Reads the subscripts of operands with these ranks.
    pub fn parse(text: &str, ranks: impl ExactSizeIterator<Item = usize>) -> Result<Self> {
        let (terms, output) = text.split_once("->").map_or((text, None), |(a, b)| (a, Some(b)));
        let (named, given) = (terms.split(',').count(), ranks.len());
        ensure!(named == given, "the subscripts are for {named} operands, not {given}");

        let (mut inputs, mut unnamed) = (Vec::new(), 0);
        for (index, (text, rank)) in terms.split(',').zip(ranks).enumerate() {
            let term = TermSubscripts::parse(text)?;
            let named = term.letters.len();
            let fits = named == rank || (named < rank && term.ellipsis.is_some());
            ensure!(fits, "operand {index} has rank {rank}, but subscripts for {named} axes");
            unnamed = unnamed.max(rank - named);
            inputs.push(term.labels(rank - named));
        }

        let uses = |label: Label| inputs.iter().flatten().filter(|&&used| used == label).count();
        let output = match output {
            Some(text) => TermSubscripts::parse(text)?,
            None => {
                let letters = (0..LETTERS.len() as Label).filter(|&label| uses(label) == 1);
                TermSubscripts { letters: letters.collect(), ellipsis: Some(0) }
            }
        };
        for (index, &label) in output.letters.iter().enumerate() {
            ensure!(uses(label) > 0, "the output's {} is in no operand", name(label));
            ensure!(
                !output.letters[..index].contains(&label),
                "the output repeats {}",
                name(label)
            );
        }
        let kept = unnamed == 0 || output.ellipsis.is_some();
        ensure!(
            kept,
            "the output needs a '...' for {unnamed} axes that the operands leave unnamed"
        );
        shape::check_rank(output.letters.len() + unnamed)?;
        Ok(Self { inputs, output: output.labels(unnamed) })
    }
}

/// The subscripts of one tensor: its letters, and where among them its ellipsis stands.
struct TermSubscripts {
    letters: AxisLabels,
    ellipsis: Option<usize>,
}

impl TermSubscripts {
    fn parse(text: &str) -> Result<Self> {
        let mut term = Self { letters: AxisLabels::new(), ellipsis: None };
        for (index, part) in text.splitn(2, "...").enumerate() {
            if index > 0 {
                term.ellipsis = Some(term.letters.len());
            }
            for symbol in part.chars().filter(|&symbol| symbol != ' ') {
                match LETTERS.iter().position(|&letter| char::from(letter) == symbol) {
                    Some(label) => term.letters.push(label as Label),
                    None if symbol == '.' => bail!("a '.' is not part of a tensor's one '...'"),
                    None => bail!("a subscript must be a letter, not {symbol:?}"),
                }
                shape::check_rank(term.letters.len())?;
            }
        }
        Ok(term)
    }

    /// The labels, with the ellipsis standing for `unnamed` axes.
    fn labels(mut self, unnamed: usize) -> AxisLabels {
        let labels = (0..unnamed).rev().map(|axis| (LETTERS.len() + axis) as Label);
        self.letters.insert_many(self.ellipsis.unwrap_or(0), labels);
        self.letters
    }
}
