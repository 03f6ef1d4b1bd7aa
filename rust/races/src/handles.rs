use tensorscope_base::{DType, Isa};
use tensorscope_core::{Context, Pool};
use tensorscope_ownership::{Handle, Scope, TENSORS, move_tensor};

use super::*;

fn make(scope: &Arc<Scope>, value: u8) -> Option<Handle> {
    let pool = Pool::default();
    let tensor = Context::new(&scope.account, &pool, Isa::Portable).tensor(&[value], &[1]);
    scope.adopt(tensor.ok()?).ok()
}

/// A handle gives its own tensor or none, though its slot may have been reused.
fn check(handle: Handle, value: u8) {
    if let Some(owned) = TENSORS.try_pin(handle) {
        thread::yield_now();
        assert_eq!((owned.tensor.dtype(), owned.tensor.data::<u8>()), (DType::UInt8, &[value][..]));
    }
}

#[test]
fn a_stale_handle_never_reaches_the_next_tensor_in_its_slot() {
    explore(|| {
        let top = root(1 << 20);
        let scope = Scope::new(child(&top, None));
        let first = make(&scope, 1).unwrap();
        let replace = |value| {
            TENSORS.close(first);
            assert!(TENSORS.try_pin(first).is_none());
            make(&scope, value).into_iter().for_each(|handle| check(handle, value));
        };
        race(&[&|| replace(2), &|| replace(3), &|| check(first, 1), &|| scope.close()]);
        assert_eq!(TENSORS.iter().count(), 0);
        assert_all_free(&top);
    });
}

#[test]
fn moves_and_views_that_race_with_closing_leave_nothing() {
    explore(|| {
        let top = root(1 << 20);
        let [from, to, viewer] = [(); 3].map(|()| Scope::new(child(&top, None)));
        let tensor = make(&from, 1).unwrap();
        let view = || {
            let view = TENSORS.try_pin(tensor).map(|owned| viewer.adopt(owned.tensor.clone()));
            view.into_iter().for_each(|view| check(view.unwrap(), 1));
        };
        race(&[&|| drop(move_tensor(tensor, &to)), &view, &|| from.close(), &|| to.close()]);
        // The tensor is closed wherever it ended up, and a surviving view pays for the storage.
        assert!(TENSORS.try_pin(tensor).is_none());
        assert_eq!([from.account.used(), to.account.used()], [0, 0]);
        viewer.close();
        assert_all_free(&top);
    });
}
