//! Moves elements between tensors and streams of bytes, whatever the format around them.

use bytemuck::Pod;
use tensorscope_base::{Result, with_width};
use tensorscope_core::{Context, Layout, ReadOnly, Tensor};

use crate::array::transposed;
use crate::{ArrayInfo, Stream, at_once};

/// The bytes that are swapped or gathered at a time: few enough to stay in the cache.
const CHUNK: usize = 256 << 10;

/// Takes the bytes of a file, in order.
pub(crate) type Sink<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

/// Makes something, such as a tensor, of an array whose elements are next in a stream.
pub(crate) type Take<'a, T> = dyn Fn(&ArrayInfo, &mut dyn Stream) -> Result<T> + 'a;

/// How a file's elements become a tensor's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// They are copied to charged memory.
    Copy,
    /// They are used in place where they can be, and copied otherwise. The tensor is read-only.
    Map,
}

impl Access {
    /// [`Self::load`] for the streams of a file.
    pub(crate) fn loader(
        self,
        ctx: &Context,
    ) -> impl Fn(&ArrayInfo, &mut dyn Stream) -> Result<Tensor> {
        move |info, stream| at_once(self.load(ctx, info, stream))
    }

    /// The array whose elements are next in `stream`.
    pub(crate) async fn load(
        self,
        ctx: &Context<'_>,
        info: &ArrayInfo,
        stream: &mut dyn Stream,
    ) -> Result<Tensor> {
        ctx.check_stop()?;
        let (dtype, shape) = (info.dtype(), info.stored_shape());
        let in_place = self == Self::Map && !info.big_endian;
        let mapped = if in_place { stream.map(info.bytes(), dtype.size())? } else { None };
        let stored = match mapped {
            Some(memory) => Tensor::over(ctx, memory, dtype, &shape),
            None => match ctx.uninit(dtype, &shape) {
                Ok(tensor) => fill(ctx, tensor, info, stream).await,
                // More memory would not help if the header lies, so say that if it does.
                Err(refusal) => {
                    stream.require_by_reading(info.bytes(), info).await.and(Err(refusal))
                }
            },
        };
        let stored = stored.map_err(|error| error.allocating(info))?;
        let tensor = if info.column_major { transposed(&stored)? } else { stored };
        Ok(if self == Self::Map { tensor.read_only(ReadOnly::Mapped) } else { tensor })
    }
}

async fn fill(
    ctx: &Context<'_>,
    mut tensor: Tensor,
    info: &ArrayInfo,
    stream: &mut dyn Stream,
) -> Result<Tensor> {
    let bytes = tensor.fresh_bytes();
    stream.exact(bytes, info).await?;
    if info.big_endian {
        ctx.for_each_chunk(bytes, CHUNK, |_, chunk| match info.dtype().part().size() {
            2 => swap_bytes(chunk, u16::swap_bytes),
            4 => swap_bytes(chunk, u32::swap_bytes),
            8 => swap_bytes(chunk, u64::swap_bytes),
            width => unreachable!("no number of {width} bytes has an order"),
        })?;
    }
    Ok(tensor)
}

fn swap_bytes<T: Pod>(bytes: &mut [u8], swap: impl Fn(T) -> T) {
    bytemuck::cast_slice_mut(bytes).iter_mut().for_each(|element| *element = swap(*element));
}

/// Passes a tensor's elements to `sink` in row-major order, without a copy of the whole.
pub(crate) fn store(ctx: &Context, tensor: &Tensor, sink: &mut Sink) -> Result<()> {
    match tensor.as_bytes() {
        Some(bytes) => bytes.chunks(CHUNK).try_for_each(sink),
        None => with_width!(tensor.dtype(), T => gather::<T>(ctx, tensor, sink)),
    }
}

fn gather<T: Pod>(ctx: &Context, tensor: &Tensor, sink: &mut Sink) -> Result<()> {
    let mut outer = tensor.layout().axes();
    let (len, step) = outer.next_back().expect("rank 0 is contiguous");
    let rows = Layout::from_axes(outer, tensor.offset());
    let mut buffer = ctx.scratch::<T>(tensor.size().min(CHUNK / size_of::<T>()))?;
    let (elements, mut filled) = (tensor.data::<T>(), 0);
    for mut position in rows.offsets() {
        let mut left = len;
        while left > 0 {
            let count = left.min(buffer.len() - filled);
            for slot in &mut buffer[filled..filled + count] {
                *slot = elements[position];
                position = position.wrapping_add_signed(step);
            }
            (left, filled) = (left - count, filled + count);
            if filled == buffer.len() {
                sink(bytemuck::cast_slice(&buffer))?;
                filled = 0;
            }
        }
    }
    sink(bytemuck::cast_slice(&buffer[..filled]))
}
