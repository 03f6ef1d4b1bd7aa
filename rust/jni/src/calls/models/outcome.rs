//! What a model gives, as `ModelResults` reads it: tensors, and all else in one `byte[]`. That is
//! written straight to the Java heap, so strings and maps add nothing to a run's native memory.

use std::sync::Arc;

use jni::sys::{jarray, jobject};
use tensorscope_base::{DType, Element, Result, ensure, with_element};
use tensorscope_core::{List, Tensor};
use tensorscope_onnx::{NodeProfile, Texts, Value, Vocabulary};

use crate::bridge::{Argument, JavaCall, JavaType, Output, PrimitiveArray};

// What starts a value, and what follows that.
const NOTHING: i64 = 0;
const TENSOR: i64 = 1;
/// A rank, lengths and the elements.
const STRINGS: i64 = 2;
/// A count and the items.
const SEQUENCE: i64 = 3;
/// The keys and the values, each of which is strings or one of the next three.
const MAP: i64 = 4;
/// As strings, with eight bytes for each.
const LONGS: i64 = 5;
const FLOATS: i64 = 6;
const DOUBLES: i64 = 7;

/// A value for each output, and then any profile.
pub struct Outcome {
    pub values: List<Value>,
    pub vocabulary: Vocabulary,
    pub profile: Option<List<Option<NodeProfile>>>,
}

impl Output for Outcome {
    type Raw = jobject;
    const JAVA: JavaType =
        JavaType::converted("ModelResults", "[Ljava/lang/Object;", "ModelResults.of(@, $)");

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        let bytes = written(call, |writer| self.write(writer))?;
        let items = self.values.iter().flat_map(|value| match value {
            Value::Sequence(items) => items,
            single => std::slice::from_ref(single),
        });
        let numbers = items.filter(|it| it.kind().is_numbers()).filter_map(Value::tensor);
        let mut tensors = List::with_capacity(&call.context(), numbers.clone().count())?;
        numbers.into_iter().try_for_each(|tensor| tensors.push(tensor.clone()))?;
        drop(self);
        call.jvm().new_pair(bytes, || tensors.deliver(call))
    }
}

impl Outcome {
    fn write(&self, writer: &mut OutcomeWriter) -> Result<()> {
        writer.long(self.values.len() as i64)?;
        self.values.iter().try_for_each(|value| self.value(writer, value))?;
        for node in self.profile.iter().flat_map(|nodes| nodes.iter().flatten()) {
            writer.text(node.name.as_str().as_bytes())?;
            writer.text(node.kind.as_bytes())?;
            [node.calls, node.time.as_nanos() as u64, node.peak]
                .iter()
                .try_for_each(|&it| writer.long(it as i64))?;
        }
        Ok(())
    }

    fn value(&self, writer: &mut OutcomeWriter, value: &Value) -> Result<()> {
        match value {
            Value::Nothing => writer.long(NOTHING),
            Value::Tensor(_) | Value::Growable(_) => writer.long(TENSOR),
            Value::Strings(_) => self.elements(writer, value),
            Value::Sequence(items) => {
                writer.long(SEQUENCE)?;
                writer.long(items.len() as i64)?;
                items.iter().try_for_each(|item| self.value(writer, item))
            }
            Value::Map(map) => {
                writer.long(MAP)?;
                self.elements(writer, &map.keys)?;
                self.elements(writer, &map.values)
            }
        }
    }

    fn elements(&self, writer: &mut OutcomeWriter, value: &Value) -> Result<()> {
        let tensor: &Tensor = value.tensor().expect("a map holds tensors");
        let tag = match (value, tensor.dtype()) {
            (Value::Strings(_), _) => STRINGS,
            (_, DType::Float64) => DOUBLES,
            (_, dtype) if dtype.is_float() => FLOATS,
            _ => LONGS,
        };
        let shape = tensor.shape().iter().map(|&len| len as i64);
        [tag, tensor.rank() as i64].into_iter().chain(shape).try_for_each(|it| writer.long(it))?;
        tensor.layout().offsets().try_for_each(|at| {
            let element = with_element!(tensor.dtype(), T => tensor.data::<T>()[at].to_scalar());
            match tag {
                STRINGS => writer.text(self.vocabulary.text(i64::from_scalar(element))?),
                LONGS => writer.long(i64::from_scalar(element)),
                _ => writer.long(f64::from_scalar(element).to_bits() as i64),
            }
        })
    }
}

/// A model's keys and values.
pub struct ModelMetadata(pub Arc<Texts>);

impl Output for ModelMetadata {
    type Raw = jobject;
    const JAVA: JavaType =
        JavaType::converted("java.util.Map<String, String>", "[B", "ModelResults.metadata($)");

    fn deliver(self, call: &JavaCall) -> Result<jobject> {
        written(call, |writer| self.0.iter().try_for_each(|text| writer.text(text)))
    }
}

/// A `byte[]` of what `write` gives, which is called once to measure that and once to fill it.
fn written(call: &JavaCall, write: impl Fn(&mut OutcomeWriter) -> Result<()>) -> Result<jarray> {
    let mut writer =
        OutcomeWriter { array: None, len: 0, pending: [0; OutcomeWriter::PENDING], pending_len: 0 };
    write(&mut writer)?;
    let bytes = call.jvm().new_bytes(std::mem::take(&mut writer.len))?;
    // SAFETY: it is an array, and outlives the writer.
    writer.array = Some(unsafe { PrimitiveArray::receive(call, bytes) }?);
    write(&mut writer)?;
    writer.flush().map(|()| bytes)
}

/// Gathers small pieces, as each call into the JVM is dear.
struct OutcomeWriter {
    array: Option<PrimitiveArray<'static>>,
    len: usize,
    pending: [u8; Self::PENDING],
    pending_len: usize,
}

impl OutcomeWriter {
    const PENDING: usize = 1024;

    fn long(&mut self, value: i64) -> Result<()> {
        self.bytes(&value.to_be_bytes())
    }

    fn text(&mut self, text: &[u8]) -> Result<()> {
        self.long(text.len() as i64)?;
        self.bytes(text)
    }

    fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        if self.array.is_none() {
            self.len += bytes.len();
            ensure!(
                self.len < i32::MAX as usize,
                "its strings and maps take over 2 GiB, which no Java array holds"
            );
            return Ok(());
        }
        for piece in bytes.chunks(Self::PENDING) {
            if self.pending_len + piece.len() > Self::PENDING {
                self.flush()?;
            }
            self.pending[self.pending_len..][..piece.len()].copy_from_slice(piece);
            self.pending_len += piece.len();
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let (start, count) = (self.len, std::mem::take(&mut self.pending_len));
        self.len += count;
        // SAFETY: the array is a `byte[]`.
        self.array
            .map_or(Ok(()), |it| unsafe { it.write(DType::Int8, start, &self.pending[..count]) })
    }
}
