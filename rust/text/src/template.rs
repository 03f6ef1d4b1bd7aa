//! Where the special tokens go. The post-processor is asked once, so that a long text need not be
//! in the crate's hands all at once.

use tensorscope_base::Result;
use tensorscope_core::{Charge, Context};
use tokenizers::{Encoding, PostProcessor, PostProcessorWrapper, Token};

use crate::allowance::{JsonSize, under_allowance};
use crate::stage;

/// No vocabulary has these ids, so they stand for the first and the second text.
const STAND_INS: [u32; 2] = [u32::MAX, u32::MAX - 1];

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Special(u32),
    /// The tokens of the first or the second text.
    Text(usize),
}

pub struct Slot {
    pub content: Content,
    pub type_id: u32,
}

/// For one text and for two, without and with special tokens. A file may have none for two.
pub struct Templates([[Option<Vec<Slot>>; 2]; 2]);

impl Templates {
    pub fn read(
        ctx: &Context,
        json: Option<&str>,
        tables: &mut Vec<Charge>,
    ) -> Result<(Option<PostProcessorWrapper>, Self)> {
        let (tree, tree_charge) = stage::tree(ctx, json.unwrap_or("null"))?;
        let (processor, charge) = stage::build::<Option<_>>(ctx, (&tree, &tree_charge), 0)?;
        // Each slot of a template may be a special token with a long list of ids.
        let JsonSize { bytes, values } = JsonSize::of(json.unwrap_or_default());
        let bound = values.saturating_mul(bytes).saturating_mul(16) + 64 * bytes;
        let (templates, templates_charge) = under_allowance(ctx, bound, || {
            let both =
                |texts| [false, true].map(|specials| probe(processor.as_ref(), texts, specials));
            match [both(1), both(2)] {
                templates @ [[Some(_), Some(_)], _] => Ok(Self(templates)),
                _ => Err("its template must have the text exactly once".into()),
            }
        })?;
        tables.extend([charge, templates_charge]);
        Ok((processor, templates))
    }

    pub fn get(&self, is_pair: bool, has_specials: bool) -> Option<&[Slot]> {
        self.0[usize::from(is_pair)][usize::from(has_specials)].as_deref()
    }
}

fn probe(
    processor: Option<&PostProcessorWrapper>,
    texts: usize,
    specials: bool,
) -> Option<Vec<Slot>> {
    let stand_in = |text: usize| {
        Encoding::from_tokens(vec![Token::new(STAND_INS[text], "x".into(), (0, 1))], text as u32)
    };
    let result = match processor {
        Some(it) => it.process(stand_in(0), (texts > 1).then(|| stand_in(1)), specials).ok()?,
        None => Encoding::merge((0..texts).map(stand_in), false),
    };
    let slot = |(&id, &type_id): (&u32, &u32)| {
        let text = STAND_INS.iter().position(|&it| it == id);
        Slot { content: text.map_or(Content::Special(id), Content::Text), type_id }
    };
    let slots: Vec<Slot> = result.get_ids().iter().zip(result.get_type_ids()).map(slot).collect();
    let uses = |text| slots.iter().filter(|slot| slot.content == Content::Text(text)).count();
    (uses(0) == 1 && uses(1) == texts - 1).then_some(slots)
}
