use tensorscope_base::testing::Seeded;

use super::*;

fn reserving(parent: &Arc<Account>, bytes: u64) -> Arc<Account> {
    let terms = Terms { name: "request".into(), reservation: Some(bytes), ..Terms::default() };
    Account::open(parent.budget(), Some(parent), terms).unwrap()
}

#[test]
fn reserved_memory_cannot_be_taken_by_another() {
    let top = root(8 * MIB, Boundless);
    let request = reserving(&top, 6 * MIB);
    request.reserve().unwrap();
    assert_eq!([request.used(), request.peak(), top.used()], [0, 0, 6 * MIB]);
    let _rest = top.charge(2 * MIB).unwrap();
    assert_eq!(refusal(top.charge(1)).kind, LimitKind::Process);

    let inner = request.child("inner".into(), None).unwrap();
    for _ in 0..3 {
        let _all = bytes(&inner, 6 * MIB - 4096).unwrap();
        assert_eq!(refusal(inner.charge(4096)).kind, LimitKind::Process);
    }
    top.budget().set_limit(MIB, "a lower limit".into());
    let kept = bytes(&inner, 5 * MIB).unwrap();
    request.close();
    assert_eq!(top.used(), 7 * MIB + Storage::OVERHEAD);
    drop(kept);
    assert_eq!((top.used(), top.budget().usage().reserved), (2 * MIB, 0));
}

#[test]
fn a_reservation_waits_for_room_unless_it_can_never_fit() {
    let top = root(8 * MIB, Boundless).child("tenant".into(), Some(4 * MIB)).unwrap();
    let (busy, request) = (top.charge(2 * MIB).unwrap(), reserving(&top, 3 * MIB));
    request.check_reservation().unwrap();
    assert!(!request.try_reserve());
    assert_eq!(refusal(request.reserve()).purpose, "the reservation of scope \"request\"");
    drop(busy);
    assert!(request.try_reserve());
    assert_eq!(refusal(reserving(&top, 5 * MIB).check_reservation()).account, top.id());
}

#[test]
fn a_result_leaves_a_reservation_even_when_all_else_is_full() {
    let top = root(4 * MIB, Boundless);
    let request = reserving(&top, 4 * MIB);
    request.reserve().unwrap();
    let mut result = request.charge(MIB).unwrap();
    result.move_to(&top).unwrap();
    assert_eq!([request.reserved(), top.used()], [3 * MIB, 4 * MIB]);
}

#[test]
fn the_books_balance_after_any_sequence_of_steps() {
    for seed in 0..200 {
        let (mut random, mut charges) = (Seeded(seed), Vec::new());
        let mut accounts = vec![root(MIB, Boundless)];
        for _ in 0..100 {
            let account = accounts[random.below(accounts.len())].clone();
            let (size, pick) = (random.below(200_000) as u64, random.below(charges.len().max(1)));
            match random.below(8) {
                0 => accounts.push(account.child(String::new(), Some(2 * size)).unwrap()),
                1 => accounts.extend(Some(reserving(&account, size)).filter(Account::try_reserve)),
                2 if account.parent().is_some() => account.close(),
                3 if pick < charges.len() => drop(charges.swap_remove(pick)),
                4 if pick < charges.len() => Charge::force_to(&mut charges[pick], &account),
                _ => charges.extend(account.charge(size / 2)),
            }
            for account in &accounts {
                let own = charges.iter().filter(|it| it.account().id() == account.id());
                let is_child =
                    |it: &&Arc<Account>| it.parent().map(Account::id) == Some(account.id());
                let children =
                    accounts.iter().filter(is_child).map(|it| it.used().max(it.reserved()));
                assert_eq!(account.used(), own.map(Charge::bytes).chain(children).sum(), "{seed}");
            }
            let usage = account.budget().usage();
            assert_eq!(usage.used, accounts[0].used(), "{seed}");
            assert_eq!(usage.reserved, accounts.iter().map(|it| it.unspent()).sum(), "{seed}");
            assert!(usage.used <= MIB, "{seed}");
        }
    }
}

#[test]
fn a_waiters_shortfall_is_that_of_the_fullest_limit_or_the_system() {
    let top = root(100 * MIB, Boundless);
    let server = top.child("server".into(), Some(50 * MIB)).unwrap();
    let waiter = reserving(&server, 40 * MIB);
    assert_eq!(waiter.reservation_shortfall(), 0);
    let _inside = server.charge(15 * MIB).unwrap();
    assert_eq!(waiter.reservation_shortfall(), 5 * MIB);
    let _outside = top.charge(60 * MIB).unwrap();
    assert_eq!(waiter.reservation_shortfall(), 15 * MIB);

    let top = root(1 << 40, SmallHost::default());
    let _held = top.charge(20 * MIB).unwrap();
    let waiter = reserving(&top, 20 * MIB);
    assert!(!waiter.try_reserve());
    assert_eq!(waiter.reservation_shortfall() / MIB, 8);
}
