//! Runs a model on the arrays of a `.npz` file, and prints its memory and the time of its nodes.
//!
//! `run_model MODEL.onnx ARRAYS.npz [--runs N] [--threads N] [--nodes]`
//!
//! The arrays are named as the model's inputs. Any that is named as an output is compared with it.
//! Times are the least of the runs. With one thread, the default, they are processor time.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::time::Instant;

use tensorscope_base::{ByteSize, Result, bail, error};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_io::{Access, npz};
use tensorscope_onnx::{Given, LoadOptions, Model, Port};

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [model, arrays, options @ ..] = &arguments[..] else {
        bail!("usage: run_model MODEL.onnx ARRAYS.npz [--runs N] [--threads N] [--nodes]");
    };
    let number = |name: &str| {
        let value = options.iter().skip_while(|option| *option != name).nth(1);
        value.map_or(Ok(1), |it| it.parse().map_err(|_| error!("{name} takes a number")))
    };
    let fixture = Fixture::with(number("--threads")?, 1 << 40);
    let ctx = fixture.ctx();
    ctx.account().budget().start_cleanup();

    let model = Model::load(&ctx, Path::new(model), LoadOptions::default())?;
    let (held, peak) = (ByteSize(ctx.account().used()), ByteSize(ctx.account().peak()));
    println!("the model holds {held}, and took {peak} to load");

    let arrays = npz::read(&ctx, Path::new(arrays), Access::Copy, None)?;
    let array = |port: &Port| arrays.iter().find(|(name, _)| *name == port.name.as_str());
    let input = |port| array(port).map(|it| it.1.clone()).ok_or_else(|| error!("no {}", port.name));
    let inputs = model.inputs().iter().map(input).collect::<Result<Vec<_>>>()?;

    let account = ctx.account().child("run".into(), None)?;
    let outputs =
        model.run(&Context::new(&account, ctx.pool(), ctx.isa()), &inputs, &|_| Ok(()))?;
    let shapes = inputs.iter().map(|it| Given::shape(it.dtype(), it.shape()));
    match model.required_bytes(&ctx, &shapes.collect::<Result<Vec<_>>>()?, None) {
        Ok(required) => println!("a run took {} bytes, of {required} forecast", account.peak()),
        Err(error) => println!("a run took {} bytes; no forecast: {error}", account.peak()),
    }
    for (port, output) in model.outputs().iter().zip(outputs.iter()) {
        let verdict = array(port).map_or(String::new(), |(_, it)| compare(output, it));
        println!("{} is {output}{verdict}", port.name);
    }
    profile(&ctx, &model, &inputs, number("--runs")?, options.iter().any(|it| it == "--nodes"))
}

fn compare(found: &Tensor, expected: &Tensor) -> String {
    if found.shape() != expected.shape() {
        return format!(", not {expected}");
    }
    let (a, b) = (to_vec::<f64>(found), to_vec::<f64>(expected));
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(x, y)| x * y).sum::<f64>();
    let worst = a.iter().zip(&b).map(|(x, y)| (x - y).abs()).max_by(f64::total_cmp);
    let cosine = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
    format!(": off by at most {:e}, cosine {cosine:.6}", worst.unwrap_or(0.0))
}

fn profile(ctx: &Context, model: &Model, inputs: &[Tensor], runs: usize, all: bool) -> Result<()> {
    let start = Instant::now();
    let now = || match processor_time().filter(|_| ctx.pool().threads() == 1) {
        Some(milliseconds) => milliseconds,
        None => start.elapsed().as_secs_f64() * 1e3,
    };
    let names = RefCell::new(Vec::new());
    model.run(ctx, inputs, &|node| {
        names.borrow_mut().push((node.kind, node.name.to_string()));
        Ok(())
    })?;
    let names = names.into_inner();
    let mut least = vec![f64::INFINITY; names.len()];
    for _ in 0..runs {
        let starts = RefCell::new(Vec::with_capacity(names.len() + 1));
        model.run(ctx, inputs, &|_| {
            starts.borrow_mut().push(now());
            Ok(())
        })?;
        starts.borrow_mut().push(now());
        for (least, pair) in least.iter_mut().zip(starts.borrow().windows(2)) {
            *least = least.min(pair[1] - pair[0]);
        }
    }
    let mut kinds = BTreeMap::<_, (usize, f64)>::new();
    for ((kind, name), time) in names.iter().zip(&least) {
        let (count, total) = kinds.entry(kind).or_default();
        (*count, *total) = (*count + 1, *total + time);
        if all {
            println!("{time:10.3} ms  {kind} {name}");
        }
    }
    let mut kinds = Vec::from_iter(kinds);
    kinds.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
    kinds.iter().for_each(|(kind, (count, time))| println!("{time:10.3} ms  {count:4} {kind}"));
    println!("{:10.3} ms  {:4} nodes", least.iter().sum::<f64>(), names.len());
    Ok(())
}

/// The milliseconds that this thread has run, where the system tells.
fn processor_time() -> Option<f64> {
    #[cfg(unix)]
    {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a live `timespec`.
        let status = unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        (status == 0).then_some(time.tv_sec as f64 * 1e3 + time.tv_nsec as f64 / 1e6)
    }
    #[cfg(not(unix))]
    None
}
