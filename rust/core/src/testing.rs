//! What the tests of the crates above this one share.

use std::sync::{Arc, Mutex};

use tensorscope_base::testing::Seeded;
use tensorscope_base::{Element, Isa, with_element, with_width};

use crate::memory::Host;
use crate::system::{Demand, Shortage};
use crate::{Account, Budget, Context, Layout, Pool, Tensor};

/// A system that has memory for anything, and no garbage collector.
pub struct Boundless;

impl Host for Boundless {
    fn admit(&self, _: Demand) -> Result<u64, Shortage> {
        Ok(u64::MAX)
    }

    fn reclaim(&self, _: u64) -> Option<u64> {
        None
    }
}

/// A budget, an account and a pool for one test. Dropping it asserts that nothing is left charged.
pub struct Fixture {
    account: Arc<Account>,
    pool: Pool,
}

impl Fixture {
    /// A fixture with three threads and 8 GiB.
    pub fn new() -> Self {
        Self::with(3, 8 << 30)
    }

    /// A fixture whose account has a limit.
    pub fn with(threads: usize, limit: u64) -> Self {
        let budget = Budget::new(1 << 62, "the test".into(), Box::new(Boundless));
        // A budget lives for good. This shows a leak checker that it is meant to.
        static BUDGETS: Mutex<Vec<&Budget>> = Mutex::new(Vec::new());
        BUDGETS.lock().expect("a push does not panic").push(budget);
        let pool = Pool::default();
        pool.resize(threads);
        Self { account: Account::root(budget, "test".into(), Some(limit)), pool }
    }

    /// A context with the best instruction set.
    pub fn ctx(&self) -> Context<'_> {
        Context::new(&self.account, &self.pool, Isa::best())
    }

    /// A context for each instruction set that this processor has.
    pub fn each_isa(&self) -> impl Iterator<Item = Context<'_>> {
        Isa::available().map(|isa| Context::new(&self.account, &self.pool, isa))
    }

    /// The same, and one for each extension that products of bytes can use.
    pub fn each_extended_isa(&self) -> impl Iterator<Item = Context<'_>> {
        Isa::available_with_extensions().map(|isa| Context::new(&self.account, &self.pool, isa))
    }
}

impl Default for Fixture {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Fixture {
    fn drop(&mut self) {
        assert!(std::thread::panicking() || self.account.used() == 0, "memory is still charged");
    }
}

/// A layout of `shape` whose axes are at random permuted, stepped, reversed and offset.
pub fn random_layout(shape: &[usize], random: &mut Seeded) -> Layout {
    let mut order: Vec<usize> = (0..shape.len()).rev().collect();
    if random.below(2) == 0 {
        (1..order.len()).for_each(|last| order.swap(last, random.below(last + 1)));
    }
    let mut layout = Layout { offset: random.below(3), ..Layout::row_major(shape) };
    let mut extent = 1;
    for axis in order {
        let (len, stride) = (shape[axis].max(1), extent * random.pick(&[1, 1, 1, 2]));
        layout.strides[axis] = stride as isize;
        if random.below(4) == 0 {
            layout.offset += (len - 1) * stride;
            layout.strides[axis] *= -1;
        }
        extent = len * stride + random.pick(&[0, 0, 0, 1]);
    }
    layout
}

/// A writable copy of `tensor` in a [`random_layout`].
pub fn scattered(ctx: &Context, tensor: &Tensor, random: &mut Seeded) -> Tensor {
    let layout = random_layout(tensor.shape(), random);
    let mut backing = ctx.uninit(tensor.dtype(), &[layout.span().end as usize]).expect("no room");
    backing.fresh_bytes().fill(0x55);
    with_width!(tensor.dtype(), T => {
        let (source, target) = (tensor.data::<T>(), backing.fresh::<T>());
        layout.offsets().zip(tensor.layout().offsets()).for_each(|(to, from)| target[to] = source[from]);
    });
    backing.with_layout(layout).expect("the shape is a tensor's")
}

/// The elements in row-major order, converted as by `astype`, one at a time.
pub fn to_vec<T: Element>(tensor: &Tensor) -> Vec<T> {
    with_element!(tensor.dtype(), S => tensor.view::<S>().iter().map(|value| value.cast()).collect())
}
