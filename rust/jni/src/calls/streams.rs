//! Reading an `InputStream`. Java waits for the bytes and feeds them in, so a virtual thread never
//! waits under a native frame, where it would hold its carrier.

mod reading;

use tensorscope_base::{DType, Result};
use tensorscope_core::{Context, Tensor};
use tensorscope_io::Named;
use tensorscope_onnx::{LoadOptions, Model};
use tensorscope_text::Tokenizer;

use self::reading::Loaded;
pub use self::reading::{StreamFormat, StreamReading, StreamResult};
use crate::bridge::{OpName, PrimitiveArray, ScopeHandle, ScopeRef};
use crate::runtime::Runtime;

bridge_enum!(StreamFormat);

bridge! {
    class StreamCalls throws IOException;

    /// Starts a reading that `payer` pays for, and that lasts until `holder` closes.
    fn start_reading(
        _op: OpName,
        payer: ScopeHandle,
        holder: ScopeHandle,
        format: StreamFormat,
        name: &str,
    ) -> () {
        start(payer, holder, StreamResult::Arrays(format), name)
    }

    /// The same for a model. If it `hasFolder`, ask for `nextFile` after each piece.
    fn start_reading_model(
        _op: OpName,
        payer: ScopeHandle,
        holder: ScopeHandle,
        name: &str,
        has_folder: bool,
        freezes_initializers: bool,
    ) -> () {
        let options = LoadOptions { freezes_initializers, ..LoadOptions::default() };
        start(payer, holder, StreamResult::Model { options, has_folder }, name)
    }

    /// The same for a tokenizer. A negative `length` is unknown.
    fn start_reading_tokenizer(
        _op: OpName,
        payer: ScopeHandle,
        holder: ScopeHandle,
        name: &str,
        length: i64,
        lowers_case: bool,
    ) -> () {
        let result = StreamResult::Tokenizer { len: length.try_into().ok(), lowers_case };
        start(payer, holder, result, name)
    }

    /// The file to feed from its start in place of the present stream, or null to go on with that.
    fn next_file(_op: OpName, reading: &StreamReading) -> Option<String> {
        Ok(reading.next_file())
    }

    /// Takes `count` bytes of a `byte[]`, where 0 is the stream's end and -1 is nothing yet.
    /// Returns the most that the next call may bring, or 0 once the result is ready.
    fn feed(ctx: &Context, _op: OpName, reading: &StreamReading, bytes: PrimitiveArray, count: i32) -> i32 {
        ctx.check_stop()?;
        let piece = usize::try_from(count).ok().map(|count| {
            // SAFETY: `StreamReader` passes a `byte[]`.
            move |into: &mut [u8]| unsafe { bytes.read(DType::Int8, 0, &mut into[..count]) }.map(|()| count)
        });
        Ok(reading.feed(piece)?.try_into().unwrap_or(i32::MAX))
    }

    fn take_tensor(_ctx: &Context, _op: OpName, reading: &StreamReading) -> Tensor {
        let Loaded::Tensor(tensor) = reading.take() else { unreachable!("it read no tensor") };
        Ok(tensor)
    }

    fn take_tensors(_ctx: &Context, _op: OpName, reading: &StreamReading) -> Named<Tensor> {
        let Loaded::Tensors(tensors) = reading.take() else { unreachable!("it read no entries") };
        Ok(tensors)
    }

    fn take_model(_ctx: &Context, _op: OpName, reading: &StreamReading) -> Model {
        let Loaded::Model(model) = reading.take() else { unreachable!("it read no model") };
        Ok(model)
    }

    fn take_tokenizer(_ctx: &Context, _op: OpName, reading: &StreamReading) -> Tokenizer {
        let Loaded::Tokenizer(it) = reading.take() else { unreachable!("it read no tokenizer") };
        Ok(it)
    }
}

fn start(payer: ScopeHandle, holder: ScopeHandle, result: StreamResult, name: &str) -> Result<()> {
    let (payer, runtime) = (ScopeRef::new(payer.0)?, Runtime::get());
    let (account, pool) = (payer.get().account.clone(), &runtime.pool);
    StreamReading::new(account, pool, runtime.isa, result, name)?.keep_in(holder)
}
