//! Values as the ONNX project's test cases hold them.

use tensorscope_base::{Result, bail, error};
use tensorscope_core::{Context, List, Tensor};
use tensorscope_io::at_once;
use tensorscope_ops::{joining, views};

use crate::proto::{self, Payload, Reader, TensorContents};
use crate::{Port, PortKind, Sequence, Value, Vocabulary};

/// Reads a serialised `TensorProto` of numbers.
pub fn read_tensor(ctx: &Context, mut bytes: &[u8]) -> Result<Tensor> {
    at_once(proto::read_tensor(ctx, &mut bytes))?.numbers(ctx, false)
}

/// Reads the `TensorProto`, `SequenceProto`, `MapProto` or `OptionalProto` that `port` declares. A
/// sequence of maps becomes one map with a matrix of values, as `ZipMap` gives it.
pub fn read_value(
    ctx: &Context,
    port: &Port,
    bytes: &[u8],
    vocabulary: &mut Vocabulary,
) -> Result<Value> {
    let kind = port.kind;
    if !port.is_optional {
        return read_kind(ctx, kind, bytes, vocabulary);
    }
    let is_element = |field: &&ParsedField| (3..=6).contains(&field.number);
    match fields(ctx, bytes)?.iter().find(is_element) {
        Some(element) => read_kind(ctx, kind, &element.bytes, vocabulary),
        None => Ok(Value::Nothing),
    }
}

fn read_kind(
    ctx: &Context,
    kind: PortKind,
    mut bytes: &[u8],
    vocabulary: &mut Vocabulary,
) -> Result<Value> {
    match kind {
        PortKind::Sequence => read_sequence(ctx, bytes, vocabulary),
        PortKind::Map => read_map(ctx, bytes, vocabulary),
        _ => {
            let tensor = at_once(proto::read_tensor(ctx, &mut bytes))?;
            match tensor.contents(ctx, false)? {
                TensorContents::Numbers(numbers) => Ok(numbers.into()),
                TensorContents::Strings(it) => {
                    vocabulary.ids(ctx, it.iter(), &tensor.shape).map(Value::Strings)
                }
                TensorContents::Nibbles { .. } => bail!("4-bit integers can only be constants"),
            }
        }
    }
}

fn read_sequence(ctx: &Context, bytes: &[u8], vocabulary: &mut Vocabulary) -> Result<Value> {
    let fields = fields(ctx, bytes)?;
    let maps = numbered(&fields, 6).map(|it| read_map(ctx, &it.bytes, vocabulary));
    let maps: Vec<_> = maps.collect::<Result<_>>()?;
    let maps: Vec<_> = maps
        .iter()
        .filter_map(|it| if let Value::Map(it) = it { Some(it) } else { None })
        .collect();
    if let Some(first) = maps.first() {
        let rows: Vec<_> = maps.iter().map(|it| it.values.clone()).collect();
        return Value::map(ctx, first.keys.clone(), stacked(ctx, &rows)?);
    }
    let items =
        numbered(&fields, 3).map(|it| read_kind(ctx, PortKind::Tensor, &it.bytes, vocabulary));
    Sequence::collect(ctx, items).map(Value::Sequence)
}

fn read_map(ctx: &Context, bytes: &[u8], vocabulary: &mut Vocabulary) -> Result<Value> {
    let fields = fields(ctx, bytes)?;
    let ints: Vec<_> = numbered(&fields, 3).map(|it| it.int).collect();
    let strings: Vec<_> = numbered(&fields, 4).map(|it| &*it.bytes).collect();
    let keys = match strings.len() {
        0 => ctx.tensor(&ints, &[ints.len()])?.into(),
        len => Value::Strings(vocabulary.ids(ctx, strings.into_iter(), &[len])?),
    };
    let values = numbered(&fields, 5).next().ok_or_else(|| error!("a map has no values"))?;
    let Value::Sequence(values) = read_sequence(ctx, &values.bytes, vocabulary)? else {
        bail!("a map holds maps")
    };
    let values = stacked(ctx, &values)?;
    let vector = views::flatten(ctx, values.tensor().expect("it was stacked"))?;
    Value::map(ctx, keys, values.with_tensor(vector))
}

fn stacked(ctx: &Context, parts: &[Value]) -> Result<Value> {
    let tensors: Vec<_> = parts.iter().filter_map(Value::tensor).cloned().collect();
    let stack = joining::stack(ctx, &tensors, 0)?;
    Ok(parts[0].with_tensor(stack))
}

struct ParsedField {
    number: u64,
    int: i64,
    bytes: List<u8>,
}

fn numbered(fields: &[ParsedField], number: u64) -> impl Iterator<Item = &ParsedField> {
    fields.iter().filter(move |field| field.number == number)
}

fn fields(ctx: &Context, mut bytes: &[u8]) -> Result<Vec<ParsedField>> {
    at_once(async {
        let (mut reader, mut all) = (Reader::new(ctx, &mut bytes).await?, Vec::new());
        let mut fields = reader.file();
        while let Some(field) = reader.next(&mut fields).await? {
            let mut bytes = List::with_capacity(ctx, 0)?;
            if let Payload::Bytes(_) = field.payload {
                reader.append(field, &mut bytes).await?;
            }
            all.push(ParsedField { number: field.number, int: field.int().unwrap_or(0), bytes });
        }
        Ok(all)
    })
}
