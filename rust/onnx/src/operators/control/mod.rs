//! Operators that run graphs of their own, and those of sequences and optionals.

mod branch;
mod looping;
mod optionals;
mod scan;
mod sequences;
mod stack;

use self::optionals::Optional;
use self::sequences::SequenceOperator;
use crate::framework::{Definition, built};

const MANY: usize = usize::MAX;

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("If", 1, 1..=1, branch::build).outputs(MANY).takes_anything(),
    Definition::new("Loop", 1, 0..=MANY, looping::build).outputs(MANY).takes_anything(),
    Definition::new("Scan", 8, 0..=MANY, scan::build).outputs(MANY).takes_anything(),
    Definition::new("Optional", 15, 0..=1, |_| built(Optional::Wrap)).takes_anything(),
    Definition::new("OptionalGetElement", 15, 1..=1, |_| built(Optional::Get)).takes_anything(),
    Definition::new("OptionalHasElement", 15, 0..=1, |_| built(Optional::Has)).takes_anything(),
    Definition::new("SequenceEmpty", 11, 0..=0, |_| built(SequenceOperator::Construct)),
    Definition::new("SequenceConstruct", 11, 1..=MANY, |_| built(SequenceOperator::Construct))
        .takes_anything(),
    Definition::new("SequenceAt", 11, 2..=2, |_| built(SequenceOperator::At)).takes_anything(),
    Definition::new("SequenceInsert", 11, 2..=3, |_| built(SequenceOperator::Insert))
        .takes_anything(),
    Definition::new("SequenceErase", 11, 1..=2, |_| built(SequenceOperator::Erase))
        .takes_anything(),
    Definition::new("SequenceLength", 11, 1..=1, |_| built(SequenceOperator::Length))
        .takes_anything(),
    Definition::new("SplitToSequence", 11, 1..=2, sequences::split).takes_anything(),
    Definition::new("ConcatFromSequence", 11, 1..=1, sequences::join).takes_anything(),
    Definition::new("SequenceMap", 17, 1..=MANY, sequences::map).outputs(MANY).takes_anything(),
];
