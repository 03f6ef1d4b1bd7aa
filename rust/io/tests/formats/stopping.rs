//! A load or a save that is told to stop does so between pieces, and changes nothing.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tensorscope_base::DType;
use tensorscope_core::testing::Fixture;
use tensorscope_io::npz::Compression;
use tensorscope_io::safetensors::Metadata;
use tensorscope_io::{Access, npy, npz, safetensors};

use super::*;

const MEBIBYTES: usize = 4;

/// Interrupts `op` at each point where it asks, and then lets it finish.
fn stop_at_each_point(ctx: &Context, op: impl Fn(&Context) -> Result<()>, check: impl Fn()) {
    let used = ctx.account().used();
    for point in 0.. {
        let asked = AtomicUsize::new(0);
        let is_interrupted = || asked.fetch_add(1, Relaxed) >= point;
        let outcome = op(&ctx.interruptible(&is_interrupted));
        assert_eq!(ctx.account().used(), used);
        if asked.load(Relaxed) <= point {
            assert!(point >= MEBIBYTES, "it asked only {point} times");
            return outcome.unwrap();
        }
        assert!(matches!(failure(outcome), ErrorKind::Interrupted));
        check();
    }
}

#[test]
fn loads_and_saves_stop_and_leave_the_old_file() {
    let fixture = Fixture::new();
    let (ctx, mut tensors) = (&fixture.ctx(), Named::new(&fixture.ctx()).unwrap());
    tensors.push("a", ctx.zeros(DType::UInt8, &[MEBIBYTES << 20]).unwrap()).unwrap();
    type Op<'a> = &'a dyn Fn(&Context, &Path) -> Result<()>;
    let formats: [(Op, Op); 3] = [
        (&|ctx, path| npy::write(ctx, path, tensors.value(0)), &|ctx, path| {
            npy::read(ctx, path, Access::Copy).map(drop)
        }),
        (&|ctx, path| npz::write(ctx, path, &tensors, Compression::Stored), &|ctx, path| {
            npz::read(ctx, path, Access::Copy, None).map(drop)
        }),
        (
            &|ctx, path| safetensors::write(ctx, path, &tensors, &Metadata::new(ctx)?),
            &|ctx, path| safetensors::read(ctx, path, Access::Copy, None).map(drop),
        ),
    ];
    for (write, read) in formats {
        let folder = Folder::new();
        let path = &folder.file("it", "old");
        let is_whole = || assert_eq!((fs::read(path).unwrap(), folder.count()), ("old".into(), 1));
        stop_at_each_point(ctx, |ctx| write(ctx, path), is_whole);
        stop_at_each_point(ctx, |ctx| read(ctx, path), || {});
    }
}
