//! A stream that is partly read. Java knows it, as it does a model, by the scope that holds it.

use std::mem;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use tensorscope_base::{Isa, Result};
use tensorscope_core::memory::lock;
use tensorscope_core::{Account, Context, Pool, Tensor};
use tensorscope_io::{Named, Resumable, Supplied, npy, npz, safetensors};
use tensorscope_onnx::{LoadOptions, Model, Reopen};
use tensorscope_ownership::SCOPES;
use tensorscope_text::Tokenizer;

use crate::bridge::{Argument, JavaCall, JavaType, ScopeHandle, Wire, find_attachment};

/// What a stream holds.
#[derive(Clone, Copy)]
pub enum StreamFormat {
    Npy,
    Npz,
    SafeTensors,
}

/// What a reading makes.
#[derive(Clone, Copy)]
pub enum StreamResult {
    Arrays(StreamFormat),
    Model {
        options: LoadOptions,
        /// Whether Java can open the files beside it.
        has_folder: bool,
    },
    Tokenizer {
        /// The stream's length, if that is known.
        len: Option<u64>,
        lowers_case: bool,
    },
}

impl StreamFormat {
    pub const ALL: [Self; 3] = [Self::Npy, Self::Npz, Self::SafeTensors];

    pub fn name(self) -> &'static str {
        ["npy", "npz", "safeTensors"][self as usize]
    }
}

#[allow(clippy::large_enum_variant, reason = "a reading has one, which it has paid for")]
pub(super) enum Loaded {
    Tensor(Tensor),
    Tensors(Named<Tensor>),
    Model(Model),
    Tokenizer(Tokenizer),
}

/// The lock is never contended: one Java thread feeds it, though perhaps on several carriers.
pub struct StreamReading<'pool> {
    state: Mutex<ReadingState<'pool>>,
    /// The file that it wants to be fed from now on, until Java has asked.
    next_file: Arc<Mutex<Option<String>>>,
}

#[allow(clippy::large_enum_variant, reason = "a reading has one, which it has paid for")]
enum ReadingState<'pool> {
    Unfinished(Resumable<'pool, Loaded>),
    Finished(Loaded),
    /// It failed, or its result was taken.
    Over,
}

impl<'pool> StreamReading<'pool> {
    /// A reading that charges `account`, and whose errors call the stream `name`.
    pub fn new(
        account: Arc<Account>,
        pool: &'pool Pool,
        isa: Isa,
        product: StreamResult,
        name: &str,
    ) -> Result<Self> {
        let payer = account.clone();
        let ctx = Context::new(&payer, pool, isa);
        let charge = ctx.charge((size_of::<Self>() + name.len()) as u64)?;
        let (name, next_file) = (name.to_owned(), Arc::<Mutex<_>>::default());
        let wanted_file = next_file.clone();
        let reader = Resumable::new(&ctx, move || async move {
            let (ctx, stream, _charge) =
                (&Context::new(&account, pool, isa), &mut Supplied, charge);
            Ok(match product {
                StreamResult::Arrays(StreamFormat::Npy) => {
                    Loaded::Tensor(npy::read_stream(ctx, &name, stream).await?)
                }
                StreamResult::Arrays(StreamFormat::Npz) => {
                    Loaded::Tensors(npz::read_stream(ctx, &name, stream).await?)
                }
                StreamResult::Arrays(StreamFormat::SafeTensors) => {
                    Loaded::Tensors(safetensors::read_stream(ctx, &name, stream).await?)
                }
                StreamResult::Model { options, has_folder } => {
                    let reopen: Reopen = &|file| *lock(&wanted_file) = Some(file.to_owned());
                    let reopen = has_folder.then_some(reopen);
                    Loaded::Model(Model::read_stream(ctx, &name, stream, reopen, options).await?)
                }
                StreamResult::Tokenizer { len, lowers_case } => Loaded::Tokenizer(
                    Tokenizer::read_stream(ctx, &name, stream, len, lowers_case).await?,
                ),
            })
        })?;
        Ok(Self { state: Mutex::new(ReadingState::Unfinished(reader)), next_file })
    }

    /// Answers the read that is pending with `piece`, and goes on to the next. Returns the length
    /// of that, or 0 once the result is ready.
    pub fn feed(
        &self,
        mut piece: Option<impl FnOnce(&mut [u8]) -> Result<usize>>,
    ) -> Result<usize> {
        // Taken out, so that no lock is held as it runs, and a failure frees it at once.
        let ReadingState::Unfinished(mut reader) = self.replace(ReadingState::Over) else {
            unreachable!("it asked for no more")
        };
        let mut wanted = 0;
        let progress = reader.resume(&mut |into| match piece.take() {
            Some(piece) => piece(into).map(Poll::Ready),
            None => {
                wanted = into.len();
                Ok(Poll::Pending)
            }
        })?;
        self.replace(match progress {
            Poll::Ready(loaded) => ReadingState::Finished(loaded),
            Poll::Pending => ReadingState::Unfinished(reader),
        });
        Ok(wanted)
    }

    pub(super) fn next_file(&self) -> Option<String> {
        lock(&self.next_file).take()
    }

    pub(super) fn take(&self) -> Loaded {
        let ReadingState::Finished(loaded) = self.replace(ReadingState::Over) else {
            unreachable!("it has no result")
        };
        loaded
    }

    fn replace(&self, state: ReadingState<'pool>) -> ReadingState<'pool> {
        mem::replace(&mut lock(&self.state), state)
    }
}

impl StreamReading<'static> {
    pub(super) fn keep_in(self, holder: ScopeHandle) -> Result<()> {
        *lock(&SCOPES.pin(holder.0)?.attachment) = Some(Arc::new(self));
        Ok(())
    }
}

impl Wire for &StreamReading<'_> {
    type Raw = i64;
    const JAVA: JavaType = ScopeHandle::JAVA;
}

impl<'a> Argument<'a> for &'a StreamReading<'static> {
    type Held = Arc<StreamReading<'static>>;

    unsafe fn receive(_: &JavaCall, handle: i64) -> Result<Self::Held> {
        find_attachment(handle)
    }

    fn lend(held: &'a Self::Held) -> Self {
        held
    }
}
