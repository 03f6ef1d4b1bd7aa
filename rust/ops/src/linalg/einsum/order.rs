//! The order in which operands are contracted.

use super::subscripts::LABEL_COUNT;

/// Two operands, the first before the second, and the labels that their product must keep.
#[derive(Debug, PartialEq)]
pub struct ContractionStep {
    pub pair: [usize; 2],
    pub kept: u128,
}

/// Greedily picks, from two or more sets of labels, the pair that shrinks the total size most, and
/// among equals the cheapest. Outer products come last. The best order of all is NP-hard to find.
pub fn next_step(
    operands: &[u128],
    output: u128,
    lengths: &[usize; LABEL_COUNT],
) -> ContractionStep {
    let size = |set: u128| -> f64 {
        let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
        let labels = rests.take_while(|&rest| rest != 0).map(u128::trailing_zeros);
        labels.map(|label| lengths[label as usize] as f64).product()
    };
    let (mut once, mut twice, mut thrice) = (0, 0, 0);
    for &set in operands {
        (once, twice, thrice) = (once | set, twice | (once & set), thrice | (twice & set));
    }
    let mut best = (ContractionStep { pair: [0, 1], kept: 0 }, None);
    for (second, &b) in operands.iter().enumerate() {
        for (first, &a) in operands[..second].iter().enumerate() {
            let kept = (a | b) & (output | thrice | (twice & (a ^ b)));
            let is_outer = a & b == 0 && a != 0 && b != 0;
            let cost = Some((is_outer, size(kept) - size(a) - size(b), size(a | b)));
            if best.1.is_none() || cost < best.1 {
                best = (ContractionStep { pair: [first, second], kept }, cost);
            }
        }
    }
    best.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_starts_at_its_vector() {
        let lengths = [1000; LABEL_COUNT];
        let step = next_step(&[0b011, 0b110, 0b100], 0b001, &lengths);
        assert_eq!(step, ContractionStep { pair: [1, 2], kept: 0b010 });
    }
}
