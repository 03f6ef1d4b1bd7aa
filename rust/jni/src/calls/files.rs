//! Reading and writing files.

mod arguments;
mod outputs;

use std::path::Path;

use tensorscope_base::{DType, Result, ensure};
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_io::npz::Compression;
use tensorscope_io::safetensors::Metadata;
use tensorscope_io::{Access, ArrayInfo, MAX_ENTRIES, Named, npy, npz, safetensors};

pub use self::arguments::TerminatedStrings;
use crate::bridge::OpName;

bridge! {
    class FileCalls throws IOException;

    fn read_npy(ctx: &Context, _op: OpName, path: &Path, map: bool) -> Tensor {
        npy::read(ctx, path, access(map))
    }

    fn describe_npy(ctx: &Context, _op: OpName, path: &Path) -> ArrayInfo {
        npy::describe(ctx, path)
    }

    fn write_npy(ctx: &Context, _op: OpName, path: &Path, tensor: &Tensor) -> () {
        npy::write(ctx, path, tensor)
    }

    fn create_npy(ctx: &Context, _op: OpName, path: &Path, dtype: DType, shape: &[i64]) -> Tensor {
        npy::create(ctx, path, dtype, &shape::from_signed(shape)?)
    }

    fn read_npz(
        ctx: &Context,
        _op: OpName,
        path: &Path,
        map: bool,
        only: Option<&str>,
    ) -> Named<Tensor> {
        npz::read(ctx, path, access(map), only)
    }

    fn list_npz(ctx: &Context, _op: OpName, path: &Path) -> Named<ArrayInfo> {
        npz::list(ctx, path)
    }

    fn npz_names(ctx: &Context, _op: OpName, path: &Path) -> Named<()> {
        npz::names(ctx, path)
    }

    fn write_npz(
        ctx: &Context,
        _op: OpName,
        path: &Path,
        names: TerminatedStrings,
        tensors: &[Tensor],
        compress: bool,
    ) -> () {
        let compression = if compress { Compression::Deflated } else { Compression::Stored };
        npz::write(ctx, path, &named(ctx, names, tensors)?, compression)
    }

    fn read_safe_tensors(
        ctx: &Context,
        _op: OpName,
        path: &Path,
        map: bool,
        only: Option<&str>,
    ) -> Named<Tensor> {
        safetensors::read(ctx, path, access(map), only)
    }

    fn list_safe_tensors(ctx: &Context, _op: OpName, path: &Path) -> Named<ArrayInfo> {
        safetensors::list(ctx, path)
    }

    fn safe_tensors_names(ctx: &Context, _op: OpName, path: &Path) -> Named<()> {
        safetensors::names(ctx, path)
    }

    fn safe_tensors_metadata(ctx: &Context, _op: OpName, path: &Path) -> Metadata {
        safetensors::metadata(ctx, path)
    }

    /// `metadata` has keys and values in turn.
    fn write_safe_tensors(
        ctx: &Context,
        _op: OpName,
        path: &Path,
        names: TerminatedStrings,
        tensors: &[Tensor],
        metadata: TerminatedStrings,
    ) -> () {
        let (mut pairs, mut texts) = (Metadata::new(ctx)?, metadata.iter());
        check_count(metadata.iter().count() / 2)?;
        while let (Some(key), Some(value)) = (texts.next(), texts.next()) {
            pairs.push(key, value)?;
        }
        safetensors::write(ctx, path, &named(ctx, names, tensors)?, &pairs)
    }
}

fn access(map: bool) -> Access {
    if map { Access::Map } else { Access::Copy }
}

fn check_count(entries: usize) -> Result<()> {
    ensure!(entries <= MAX_ENTRIES, "{entries} entries are over the limit of {MAX_ENTRIES}");
    Ok(())
}

fn named(ctx: &Context, names: TerminatedStrings, tensors: &[Tensor]) -> Result<Named<Tensor>> {
    check_count(tensors.len())?;
    let mut named = Named::new(ctx)?;
    for (name, tensor) in names.iter().zip(tensors) {
        named.pay_for_shape(tensor.rank())?;
        named.push(name, tensor.clone())?;
    }
    Ok(named)
}
