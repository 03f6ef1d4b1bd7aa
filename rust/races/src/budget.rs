use tensorscope_core::memory::Terms;

use super::*;

fn reserving(parent: &Arc<Account>, bytes: u64) -> Arc<Account> {
    let terms = Terms { reservation: Some(bytes), ..Terms::default() };
    Account::open(parent.budget(), Some(parent), terms).unwrap()
}

#[test]
fn no_limit_is_crossed_and_a_refusal_fails_nobody_else() {
    explore(|| {
        let top = root(1000);
        let shared = child(&top, Some(100));
        let (left, right) = (child(&shared, None), child(&shared, Some(80)));
        race(&[
            &|| drop(left.charge(60).unwrap()),
            &|| drop(right.charge(40).unwrap()),
            &|| assert!(right.charge(81).is_err()),
            &|| assert!(top.charge(1001).is_err()),
        ]);
        race(&[&|| drop(left.charge(60)), &|| drop(right.charge(60))]);
        assert!(shared.peak() <= 100);
        assert_all_free(&top);
    });
}

#[test]
fn credit_that_threads_hold_never_passes_the_process_limit() {
    explore(|| {
        let top = root(100_000);
        let spend = || drop([top.charge(40_000), top.charge(10)]);
        race(&[&spend, &spend, &spend]);
        assert!(top.budget().usage().peak <= 100_000);
        assert_all_free(&top);
    });
}

#[test]
fn a_reservation_holds_against_greedy_neighbours() {
    explore(|| {
        let top = root(100);
        let request = reserving(&top, 60);
        request.reserve().unwrap();
        let spend = || (0..2).for_each(|_| drop(request.charge(30).unwrap()));
        race(&[&spend, &spend, &|| drop([top.charge(40).unwrap()]), &|| {
            assert!(top.charge(41).is_err());
        }]);
        request.close();
        assert_all_free(&top);
    });
}

#[test]
fn a_reservation_balances_whatever_races_with_its_grant_and_its_end() {
    explore(|| {
        let top = root(1000);
        let request = reserving(&top, 60);
        race(&[&|| _ = request.try_reserve(), &|| request.close()]);
        assert_all_free(&top);

        let request = reserving(&top, 60);
        request.reserve().unwrap();
        race(&[
            &|| drop([request.charge(50), request.charge(50)]),
            &|| request.charge(20).iter_mut().for_each(|charge| charge.force_to(&top)),
            &|| top.charge(30).unwrap().force_to(&request),
            &|| request.close(),
        ]);
        assert_all_free(&top);
    });
}
