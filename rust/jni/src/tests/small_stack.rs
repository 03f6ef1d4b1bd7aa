//! Every op runs on the stack that the bridge makes sure of. One that takes more aborts this test.

use std::thread;

use tensorscope_core::testing::Fixture;

use super::{SAMPLES, SampleInputs};
use crate::bridge::OP_STACK;

#[test]
fn no_op_takes_more_stack_than_is_promised() {
    let fixture = Fixture::with(1, 8 << 30);
    // The rest is for the frames of the bridge, and for a release build's inlining.
    let stack = OP_STACK * 3 / 4;
    for (name, sample) in SAMPLES.iter().copied().flatten() {
        let run = || {
            for (ctx, contiguous) in fixture.each_isa().zip([true, false].into_iter().cycle()) {
                sample(&ctx, &SampleInputs { ctx, contiguous, rows: 130, columns: 150 }).unwrap();
            }
        };
        let thread = thread::Builder::new().name(name.to_string()).stack_size(stack);
        thread::scope(|scope| drop(thread.spawn_scoped(scope, run).unwrap()));
    }
}
