//! Strings as numbers, so that the operators that move or compare integers serve strings too.

use std::hash::BuildHasher;
use std::sync::Arc;

use tensorscope_base::{DType, Result, ensure, error};
use tensorscope_core::{Context, Tensor, shape};

use crate::Texts;
use crate::table::ChargedMap;

/// Numbers each distinct string. A model has one for the strings in its file, and each run has one
/// that continues it.
pub struct Vocabulary {
    base: Option<Arc<Vocabulary>>,
    texts: Texts,
    /// Places in `texts` by hash. A string whose hash is taken has the next that is free.
    places: ChargedMap<u64, usize>,
}

impl Vocabulary {
    pub(crate) fn new(ctx: &Context, base: Option<Arc<Self>>) -> Result<Self> {
        Ok(Self { base, texts: Texts::new(ctx)?, places: ChargedMap::new(ctx)? })
    }

    /// The id of a string, which is added if it is new. Ids count up from zero.
    pub fn id(&mut self, text: &[u8]) -> Result<i64> {
        if let Some(Ok(place)) = self.base.as_ref().map(|base| base.search(text)) {
            return Ok(place as i64);
        }
        let place = match self.search(text) {
            Ok(place) => place,
            Err(free_hash) => {
                let place = self.texts.iter().len();
                self.texts.push(text)?;
                self.places.insert(free_hash, place)?;
                place
            }
        };
        Ok((self.first_id() + place) as i64)
    }

    /// A tensor of the ids of `texts`, which are in row-major order.
    pub fn ids<'t>(
        &mut self,
        ctx: &Context,
        texts: impl ExactSizeIterator<Item = &'t [u8]>,
        shape: &[usize],
    ) -> Result<Tensor> {
        let (needed, found) = (shape::byte_size(DType::UInt8, shape)?, texts.len());
        ensure!(found == needed, "string{shape:?} needs {needed} strings, but has {found}");
        let (mut ids, progress) = (ctx.uninit(DType::Int64, shape)?, ctx.progress());
        for (id, text) in ids.fresh::<i64>().iter_mut().zip(texts) {
            progress.advance(16 + text.len())?;
            *id = self.id(text)?;
        }
        Ok(ids)
    }

    /// The string with this id.
    pub fn text(&self, id: i64) -> Result<&[u8]> {
        match (&self.base, (id as usize).checked_sub(self.first_id())) {
            (Some(base), None) => base.text(id),
            (_, Some(place)) if place < self.texts.iter().len() => Ok(&self.texts[place]),
            _ => Err(error!("the model mixes strings with numbers")),
        }
    }

    fn first_id(&self) -> usize {
        self.base.as_ref().map_or(0, |base| base.texts.iter().len())
    }

    /// The place of a string, or else the hash that it would get.
    fn search(&self, text: &[u8]) -> Result<usize, u64> {
        let mut hash = self.places.hasher().hash_one(text);
        while let Some(&place) = self.places.get(&hash) {
            if self.texts[place] == *text {
                return Ok(place);
            }
            hash = hash.wrapping_add(1);
        }
        Err(hash)
    }
}
