//! Weights that lie in other files, which may not be outside the model's folder.

use std::path::{self, Component, Path, PathBuf};

use tensorscope_base::{DType, Result, bail, ensure, error};
use tensorscope_core::{Context, Description, Dims, List, Tensor, shape};
use tensorscope_io::parsing::{InputFile, at, io_error};
use tensorscope_io::{Access, Stream, at_once};

use super::ModelProto;
use super::tensor::{TensorProto, blame};
use super::wire::{Field, Reader};
use crate::Text;

/// Makes a stream give the file at a relative path from its start, in place of what it gave.
pub type Reopen<'a> = &'a (dyn Fn(&str) + Sync);

/// A tensor's `external_data`.
#[derive(Default)]
pub struct Location {
    file: Option<Text>,
    offset: u64,
    len: Option<u64>,
}

/// Elements that have yet to be read.
pub struct External {
    file: Text,
    offset: u64,
    len: usize,
    dtype: DType,
    shape: Dims,
}

impl Location {
    pub async fn read_entry(&mut self, reader: &mut Reader<'_>, field: Field) -> Result<()> {
        let (mut key, mut value) = (None, None);
        let mut fields = reader.message(field)?;
        while let Some(field) = reader.next(&mut fields).await? {
            match field.number {
                1 => key = Some(reader.text(field).await?),
                2 => value = Some(reader.text(field).await?),
                _ => {}
            }
        }
        let (Some(key), Some(value)) = (key, value) else { return Ok(()) };
        let number = || {
            let invalid = |_| error!(Format, "the {key} of external data is {value}, not a number");
            value.as_str().parse().map_err(invalid)
        };
        match key.as_str() {
            "offset" => self.offset = number()?,
            "length" => self.len = Some(number()?),
            "location" => self.file = Some(value),
            _ => {}
        }
        Ok(())
    }

    /// The elements of a tensor that lies here.
    pub fn holding(self, dtype: DType, shape: &[usize]) -> Result<External> {
        let Some(file) = self.file else { bail!("its external data has no location") };
        let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        ensure!(Path::new(file.as_str()).components().all(descends), "{}", leaves(&file));
        let (len, what) = (shape::byte_size(dtype, shape)?, Description(dtype, shape));
        let stated = self.len.unwrap_or(len as u64);
        ensure!(
            stated == len as u64,
            "{what} needs {len} bytes, but its external data has {stated}"
        );
        Ok(External { file, offset: self.offset, len, dtype, shape: shape.into() })
    }
}

impl External {
    /// The elements, which are next in `data`.
    async fn read(
        &self,
        ctx: &Context<'_>,
        data: &mut dyn Stream,
        access: Access,
    ) -> Result<Tensor> {
        let what = Description(self.dtype, &self.shape);
        data.require(self.len as u64, &what)?;
        if access == Access::Map
            && let Some(memory) = data.map(self.len, self.dtype.size())?
        {
            return Tensor::over(ctx, memory, self.dtype, &self.shape);
        }
        let mut tensor = match ctx.uninit(self.dtype, &self.shape) {
            Ok(tensor) => tensor,
            Err(refusal) => {
                return data.require_by_reading(self.len, &what).await.and(Err(refusal));
            }
        };
        data.exact(tensor.fresh_bytes(), &what).await.map(|()| tensor)
    }
}

impl ModelProto {
    /// Reads or maps the external data, which lies beside the file at `path`.
    pub fn load_external(&mut self, ctx: &Context, path: &Path, access: Access) -> Result<()> {
        let mut tensors = self.external_tensors(ctx)?;
        // A file is opened, and so mapped, once for all its tensors.
        for group in tensors.chunk_by_mut(|a, b| place(a).0 == place(b).0) {
            let file =
                confine(path, &external(group[0]).file).map_err(|it| blame(&group[0].name, it))?;
            InputFile::with(ctx, &file, |input| {
                group.iter_mut().try_for_each(|tensor| {
                    let it @ &External { offset, len, .. } = external(tensor);
                    let data = &mut input.section(offset..offset.saturating_add(len as u64));
                    let elements = at_once(it.read(ctx, data, access));
                    tensor.resolve(elements)
                })
            })?;
        }
        Ok(())
    }

    /// Reads the external data through a stream that can be turned to other files, if it can.
    pub async fn read_external(
        &mut self,
        ctx: &Context<'_>,
        stream: &mut dyn Stream,
        reopen: Option<Reopen<'_>>,
    ) -> Result<()> {
        let mut tensors = self.external_tensors(ctx)?;
        let mut skipped = ctx.scratch::<u8>(if tensors.is_empty() { 0 } else { 16 << 10 })?;
        for group in tensors.chunk_by_mut(|a, b| place(a).0 == place(b).0) {
            let mut position = u64::MAX;
            for tensor in group {
                let TensorProto { name, elements, .. } = &mut **tensor;
                let it = elements.external().expect("it is external");
                let Some(reopen) = reopen else {
                    let file = &it.file;
                    let cause = error!(
                        "its data is in the file {file}, so the model must be loaded from a path"
                    );
                    return Err(blame(name, cause));
                };
                // Tensors may share bytes, and a stream cannot go back.
                if it.offset < position {
                    reopen(it.file.as_str());
                    position = 0;
                }
                let read = async {
                    while position < it.offset {
                        let len = (it.offset - position).min(skipped.len() as u64);
                        stream.exact(&mut skipped[..len as usize], "the bytes before it").await?;
                        position += len;
                    }
                    it.read(ctx, stream, Access::Copy).await
                };
                let elements = read.await.map_err(|error| at(&it.file, error));
                position = position.saturating_add(it.len as u64);
                tensor.resolve(elements)?;
            }
        }
        Ok(())
    }

    /// In the order of their files and offsets.
    fn external_tensors(&mut self, ctx: &Context) -> Result<List<&mut TensorProto>> {
        let mut tensors = List::with_capacity(ctx, 0)?;
        self.visit_tensors(&mut |tensor| match tensor.elements.external() {
            Some(_) => tensors.push(tensor),
            None => Ok(()),
        })?;
        tensors.sort_unstable_by(|a, b| place(a).cmp(&place(b)));
        Ok(tensors)
    }
}

fn external(tensor: &TensorProto) -> &External {
    tensor.elements.external().expect("it is external")
}

fn place(tensor: &TensorProto) -> (&str, u64) {
    (external(tensor).file.as_str(), external(tensor).offset)
}

fn leaves(file: &Text) -> String {
    format!("its data, {file}, is outside the model's folder")
}

/// The real path of `file`, if that lies in the model's folder.
fn confine(model: &Path, file: &Text) -> Result<PathBuf> {
    let real = |path: &Path| path.canonicalize().map_err(|error| io_error(path, error));
    let mut folder = path::absolute(model).map_err(|error| io_error(model, error))?;
    folder.pop();
    let data = real(&folder.join(file.as_str()))?;
    // A download cache links both the model and its data into one folder elsewhere.
    let is_inside = data.starts_with(real(&folder)?) || data.parent() == real(model)?.parent();
    ensure!(is_inside, "{}", leaves(file));
    Ok(data)
}
