//! Weights that lie in other files, which may not be outside the model's folder.

use std::path::{self, Component, Path, PathBuf};

use tensorscope_base::{DType, Result, bail, ensure, error};
use tensorscope_core::{Context, Description, Tensor, shape};
use tensorscope_io::parsing::{Input, io_error};
use tensorscope_io::{Stream, at_once};

use super::wire::{Field, Reader};
use crate::Text;

/// A tensor's `external_data`.
#[derive(Default)]
pub struct Location {
    file: Option<Text>,
    offset: u64,
    len: Option<u64>,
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

    pub fn load(
        &self,
        ctx: &Context,
        model: Option<&Path>,
        dtype: DType,
        shape: &[usize],
    ) -> Result<Tensor> {
        let Some(file) = &self.file else { bail!("its external data has no location") };
        let Some(model) = model else {
            bail!("its data is in the file {file}, so the model must be loaded from a path");
        };
        let (needed, what) = (shape::byte_size(dtype, shape)? as u64, Description(dtype, shape));
        let len = self.len.unwrap_or(needed);
        ensure!(len == needed, "{what} needs {needed} bytes, but its external data has {len}");
        Input::with(ctx, &confine(model, file)?, |input| {
            let data: &mut dyn Stream =
                &mut input.section(self.offset..self.offset.saturating_add(len));
            data.require(len, &what)?;
            let mut tensor = ctx.uninit(dtype, shape)?;
            at_once(data.exact(tensor.fresh_bytes(), &what))?;
            Ok(tensor)
        })
    }
}

/// The real path of `file`, if that lies in the model's folder.
fn confine(model: &Path, file: &Text) -> Result<PathBuf> {
    let relative = Path::new(file.as_str());
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let leaves = || error!("its data, {file}, is outside the model's folder");
    if !relative.components().all(descends) {
        return Err(leaves());
    }
    let real = |path: &Path| path.canonicalize().map_err(|error| io_error(path, error));
    let mut folder = path::absolute(model).map_err(|error| io_error(model, error))?;
    folder.pop();
    let data = real(&folder.join(relative))?;
    // A download cache links both the model and its data into one folder elsewhere.
    if data.starts_with(real(&folder)?) || data.parent() == real(model)?.parent() {
        Ok(data)
    } else {
        Err(leaves())
    }
}
