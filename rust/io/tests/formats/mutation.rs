//! Damaged copies of the samples are refused or read consistently, and never panic or leak.

use tensorscope_base::testing::Seeded;
use tensorscope_io::testing::{ParsedFormat, ReaderHarness};

use super::*;

const TOKENS: [&[u8]; 12] = [
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\xff\xff\xff\xff\x7f",
    b"\0\0\0\0",
    b"18446744073709551615",
    b"0",
    b"9",
    b",",
    b"\"",
    b"\\u",
    b"[",
    b"(",
    b"PK\x05\x06",
];

fn mutate(bytes: &mut Vec<u8>, random: &mut Seeded) {
    let at = random.below(bytes.len());
    let (token, end) = (random.pick(&TOKENS), bytes.len().min(at + random.below(12)));
    match random.below(6) {
        0 => bytes[at] ^= 1 << random.below(8),
        1 => bytes[at] = random.bits() as u8,
        2 => drop(bytes.splice(at..end, token.iter().copied())),
        3 => bytes.truncate(at + 1),
        4 => {
            let target = random.below(bytes.len() - (end - at) + 1);
            bytes.copy_within(at..end, target);
        }
        _ => bytes[at..].iter_mut().zip(token).for_each(|(byte, new)| *byte = *new),
    }
}

#[test]
fn mutants_do_no_harm() {
    const MUTANTS: usize = 3000;
    for (parser, folder) in [
        (ParsedFormat::Npy, "npy"),
        (ParsedFormat::Npz, "npz"),
        (ParsedFormat::SafeTensors, "safetensors"),
        (ParsedFormat::Index, "index"),
    ] {
        let (harness, mut random) = (ReaderHarness::new(parser), Seeded(7));
        let originals: Vec<_> = samples(folder).iter().map(|it| fs::read(it).unwrap()).collect();
        assert!(originals.iter().all(|it| harness.accepts(it)), "{parser:?}");
        let accepted = (0..MUTANTS).filter(|round| {
            let mut bytes = originals[round % originals.len()].clone();
            (0..=random.below(3)).for_each(|_| mutate(&mut bytes, &mut random));
            harness.accepts(&bytes)
        });
        // Both outcomes must be common, or the mutants do not reach the whole of the reader.
        let accepted = accepted.count();
        assert!((MUTANTS / 100..MUTANTS / 2).contains(&accepted), "{parser:?} accepted {accepted}");
    }
}
