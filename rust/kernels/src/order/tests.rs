use tensorscope_base::Progress;
use tensorscope_base::testing::Seeded;

use super::*;
use crate::Isa;

/// Runs a check on inputs of every shape that troubles a quicksort, at lengths around each
/// threshold, on every instruction set.
fn for_each_input<K: SortKey>(mut check: impl FnMut(Isa, &[K])) {
    let mut random = Seeded(7);
    for len in (1..140).chain([
        191,
        192,
        193,
        257,
        1000,
        4095,
        4096,
        20_011,
        2 * scalar::SHORT as i64 + 77,
    ]) {
        for pattern in 0..7 {
            let keys: Vec<K> = (0..len)
                .map(|index| match pattern {
                    0 => K::truncated(random.bits() as i64),
                    1 => K::truncated(random.below(3) as i64),
                    2 => K::truncated(index),
                    3 => K::truncated(-index),
                    4 => K::truncated(index.min(len - index)),
                    5 => random.pick(&[K::FIRST, K::LAST, K::LAST]),
                    // Far-apart clusters, whose members differ only in their lowest bits.
                    _ => random.pick(&[K::FIRST, K::LAST]) ^ K::truncated(random.below(50) as i64),
                })
                .collect();
            Isa::available().for_each(|isa| check(isa, &keys));
        }
    }
}

fn stable_order<K: SortKey>(keys: &[K]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by_key(|&index| keys[index]);
    order
}

fn check_sort_and_select<K: SortKey>(isa: Isa, keys: &[K]) {
    let mut expected = keys.to_vec();
    expected.sort();
    let mut sorted = keys.to_vec();
    sort(isa, &mut sorted, &Progress::unstoppable()).unwrap();
    assert_eq!(sorted, expected, "{}", isa.name());

    let ranks = [keys.len() / 3, keys.len() / 2, keys.len() - 1];
    let mut selected = keys.to_vec();
    select(isa, &mut selected, &ranks, &Progress::unstoppable()).unwrap();
    assert_eq!(ranks.map(|rank| selected[rank]), ranks.map(|rank| expected[rank]));
    selected.sort();
    assert_eq!(selected, expected, "selection keeps every key");
}

fn check_packing<K: SortKey>(isa: Isa, keys: &[K]) {
    let (mut order, progress) = (vec![0; keys.len()], Progress::unstoppable());
    let packing = Packing::pack(isa, keys, &mut order, &progress).unwrap();
    sort(isa, &mut order, &progress).unwrap();
    packing.unpack(isa, keys, &mut order, &progress).unwrap();
    assert_eq!(order.iter().map(|&index| index as usize).collect::<Vec<_>>(), stable_order(keys));
}

fn check_shortlist<K: SortKey>(isa: Isa, keys: &[K]) {
    let (expected, progress) = (stable_order(keys), Progress::unstoppable());
    for k in [1, 10, 100, keys.len() / 3 + 1].map(|k| keys.len().min(k)) {
        let mut slots = vec![bytemuck::Zeroable::zeroed(); Shortlist::slots_for(k)];
        let mut list = Shortlist::new(&mut slots, k, &progress);
        for (number, block) in keys.chunks(300).enumerate() {
            list.offer(isa, block, number * 300).unwrap();
        }
        list.finish().unwrap();
        assert_eq!(slots[..k].iter().map(|best| best.index()).collect::<Vec<_>>(), expected[..k]);
    }
}

#[test]
fn sort_and_select_match_the_standard_library() {
    for_each_input::<i32>(check_sort_and_select);
    for_each_input::<i64>(check_sort_and_select);
}

#[test]
fn the_sort_of_last_resort_matches_the_standard_library() {
    for_each_input::<i32>(|isa, keys| {
        if matches!(isa, Isa::Portable) {
            let (mut sorted, mut expected) = (keys.to_vec(), keys.to_vec());
            scalar::heapsort(&mut sorted, &Progress::unstoppable()).unwrap();
            expected.sort();
            assert_eq!(sorted, expected);
        }
    });
}

#[test]
fn packed_indices_sort_stably() {
    for_each_input::<i32>(check_packing);
    for_each_input::<i64>(check_packing);
}

#[test]
fn a_shortlist_finds_the_head_of_a_stable_sort() {
    for_each_input::<i32>(check_shortlist);
    for_each_input::<i64>(check_shortlist);
}
