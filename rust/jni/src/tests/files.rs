use std::fs::File;
use std::path::Path;

use tempfile::TempDir;
use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, List, Tensor};

use super::{Sample, SampleInputs};
use crate::bridge::OpName;
use crate::calls::files::*;
use crate::calls::streams::*;

/// Enough entries that an uncharged table of them would show.
const ENTRIES: usize = 2000;

pub const SAMPLES: &[Sample] = &[
    ("write_npy", |ctx, x| npy(ctx, x, |_| Ok(()))),
    ("read_npy", |ctx, x| npy(ctx, x, |path| read_npy(ctx, OpName, path, false))),
    ("read_npy", |ctx, x| npy(ctx, x, |path| read_npy(ctx, OpName, path, true))),
    ("take_tensor", |ctx, x| {
        npy(ctx, x, |path| take_tensor(ctx, OpName, &fed(ctx, StreamFormat::Npy, path)?))
    }),
    ("describe_npy", |ctx, x| npy(ctx, x, |path| describe_npy(ctx, OpName, path))),
    ("create_npy", |ctx, x| {
        with_path(|path| {
            create_npy(ctx, OpName, path, DType::Int16, &[x.rows as i64, x.columns as i64])
        })
    }),
    ("write_npz", |ctx, x| npz(ctx, x, false, |_| Ok(()))),
    ("read_npz", |ctx, x| npz(ctx, x, true, |path| read_npz(ctx, OpName, path, false, None))),
    ("read_npz", |ctx, x| npz(ctx, x, false, |path| read_npz(ctx, OpName, path, true, None))),
    ("take_tensors", |ctx, x| {
        npz(ctx, x, true, |path| take_tensors(ctx, OpName, &fed(ctx, StreamFormat::Npz, path)?))
    }),
    ("list_npz", |ctx, x| npz(ctx, x, false, |path| list_npz(ctx, OpName, path))),
    ("npz_names", |ctx, x| npz(ctx, x, false, |path| npz_names(ctx, OpName, path))),
    ("write_safe_tensors", |ctx, x| weights(ctx, x, |_| Ok(()))),
    ("read_safe_tensors", |ctx, x| {
        weights(ctx, x, |path| read_safe_tensors(ctx, OpName, path, false, None))
    }),
    ("read_safe_tensors", |ctx, x| {
        weights(ctx, x, |path| read_safe_tensors(ctx, OpName, path, true, Some("1")))
    }),
    ("take_tensors", |ctx, x| {
        weights(ctx, x, |path| {
            take_tensors(ctx, OpName, &fed(ctx, StreamFormat::SafeTensors, path)?)
        })
    }),
    ("list_safe_tensors", |ctx, x| weights(ctx, x, |path| list_safe_tensors(ctx, OpName, path))),
    ("safe_tensors_names", |ctx, x| weights(ctx, x, |path| safe_tensors_names(ctx, OpName, path))),
    ("safe_tensors_metadata", |ctx, x| {
        weights(ctx, x, |path| safe_tensors_metadata(ctx, OpName, path))
    }),
];

/// Feeds a whole file to a new reading.
fn fed<'a>(ctx: &Context<'a>, format: StreamFormat, path: &Path) -> Result<StreamReading<'a>> {
    super::fed(ctx, StreamResult::Arrays(format), File::open(path).unwrap())
}

fn with_path<T>(work: impl FnOnce(&Path) -> Result<T>) -> Result<()> {
    work(&TempDir::new().unwrap().path().join("file")).map(drop)
}

/// Writes a file with `write`, and passes it to `read`.
fn with_entries<T>(
    ctx: &Context,
    inputs: &SampleInputs,
    write: impl FnOnce(&Path, TerminatedStrings, &[Tensor]) -> Result<()>,
    read: impl FnOnce(&Path) -> Result<T>,
) -> Result<()> {
    let count = if inputs.rows > ENTRIES && inputs.contiguous { ENTRIES } else { 2 };
    let small = inputs.tensor(DType::Int16, &[1, 1, 1, 1, 1, 2, 2]);
    let _layouts = ctx.charge(count as u64 * small.layout_overhead())?;
    let tensor = |index| Ok(if index == 0 { inputs.matrix(DType::Float32) } else { small.clone() });
    let tensors = List::collect(ctx, (0..count).map(tensor))?;
    let names =
        (0..count).flat_map(|index| index.to_string().into_bytes().into_iter().chain([0xff]));
    let names = List::collect(ctx, names.map(Ok))?;
    with_path(|path| write(path, TerminatedStrings(&names), &tensors).and_then(|()| read(path)))
}

fn npy<T>(
    ctx: &Context,
    inputs: &SampleInputs,
    read: impl FnOnce(&Path) -> Result<T>,
) -> Result<()> {
    with_path(|path| {
        write_npy(ctx, OpName, path, &inputs.matrix(DType::Float32)).and_then(|()| read(path))
    })
}

fn npz<T>(
    ctx: &Context,
    inputs: &SampleInputs,
    compress: bool,
    read: impl FnOnce(&Path) -> Result<T>,
) -> Result<()> {
    with_entries(
        ctx,
        inputs,
        |path, names, tensors| write_npz(ctx, OpName, path, names, tensors, compress),
        read,
    )
}

fn weights<T>(
    ctx: &Context,
    inputs: &SampleInputs,
    read: impl FnOnce(&Path) -> Result<T>,
) -> Result<()> {
    with_entries(
        ctx,
        inputs,
        |path, names, tensors| write_safe_tensors(ctx, OpName, path, names, tensors, names),
        read,
    )
}
