//! Left operands as the kernels for bytes take them: dense rows, each padded to whole units of
//! depth. They are prepared once, before the product, as every band of columns reads them.

use tensorscope_base::{DType, Result, Scalar, ensure};
use tensorscope_core::{Context, Dims, Tensor};
use tensorscope_kernels::gemm::{ByteProduct, Encoding, Gemm};

use crate::Operand;
use crate::charges::{PackingCharge, count, tensor_charge};
use crate::movement::{assign, fill};
use crate::run_reader::RunReader;

/// The elements of a task.
const TASK_ELEMENTS: usize = 1 << 16;

/// Checks that an operand is of bytes, and returns whether they are signed.
pub fn check_bytes(operand: Operand) -> Result<bool> {
    let dtype = operand.dtype();
    ensure!(matches!(dtype, DType::Int8 | DType::UInt8), "{operand} must be int8 or uint8");
    Ok(dtype == DType::Int8)
}

/// The rows of an operand, along its last axis, for kernels that [take bytes](Gemm::takes_bytes).
pub struct ByteRows<'a> {
    gemm: Gemm,
    x: Operand<'a>,
    rows: usize,
    depth: usize,
}

impl<'a> ByteRows<'a> {
    /// `x` must have an axis, and be of bytes unless the kernels quantise it.
    pub fn new(gemm: Gemm, x: Operand<'a>) -> Self {
        let (&depth, leading) = x.shape().split_last().expect("the operand has an axis");
        Self { gemm, x, rows: count(leading), depth }
    }

    /// The bytes from one prepared row to the next.
    pub fn stride(&self) -> usize {
        self.gemm.row_bytes(self.depth)
    }

    /// What preparing adds to each byte, and so to a zero point.
    pub fn shift(&self) -> i32 {
        self.product().map_or(0, |by| by.shift(self.is_signed()))
    }

    /// Whether the operand is in the kernels' form as it is.
    pub fn is_ready(&self) -> bool {
        !self.needs_padding() && !self.needs_converting()
    }

    /// What [`Self::prepare`] is charged.
    pub fn charges(&self) -> PackingCharge {
        let charge = |is_made: bool, row_bytes: usize| match is_made {
            true => tensor_charge(DType::UInt8, self.rows.saturating_mul(row_bytes)),
            false => 0,
        };
        let padded = charge(self.needs_padding(), self.padded_depth());
        let converted = charge(self.needs_converting(), self.stride());
        PackingCharge {
            peak: padded.saturating_add(converted),
            kept: if self.needs_converting() { converted } else { padded },
        }
    }

    /// The prepared rows, in a contiguous tensor. It is the operand itself if that is ready.
    pub fn prepare(&self, ctx: &Context) -> Result<Tensor> {
        let x = self.x.tensor()?;
        let Some(by) = self.product() else { return self.quantize(ctx, x) };
        let x = if self.needs_padding() { self.pad(ctx, x)? } else { x.clone() };
        if !self.needs_converting() {
            return Ok(x);
        }
        let mut result = ctx.uninit(DType::UInt8, &[self.rows, self.stride()])?;
        let bytes = x.as_bytes().expect("it was padded otherwise");
        let widening = if by == ByteProduct::Pairs { 2 } else { 1 };
        ctx.for_each_chunk(result.fresh_bytes(), 4 * TASK_ELEMENTS, |start, chunk| {
            let bytes = &bytes[start / widening..][..chunk.len() / widening];
            by.prepare(ctx.isa(), bytes, self.is_signed(), chunk);
        })?;
        Ok(result)
    }

    fn product(&self) -> Option<ByteProduct> {
        if let Encoding::Bytes(by) = self.gemm.encoding() { Some(by) } else { None }
    }

    fn is_signed(&self) -> bool {
        self.x.dtype() == DType::Int8
    }

    fn padded_depth(&self) -> usize {
        self.depth.next_multiple_of(self.gemm.depth_unit())
    }

    fn needs_padding(&self) -> bool {
        self.product().is_some()
            && (self.padded_depth() > self.depth || !self.x.layout().is_contiguous())
    }

    fn needs_converting(&self) -> bool {
        self.product().is_none_or(|by| !by.takes_as_it_is(self.is_signed()))
    }

    /// A contiguous copy, padded with the byte that becomes zero.
    fn pad(&self, ctx: &Context, x: &Tensor) -> Result<Tensor> {
        let (ctx, last) = (&ctx.for_temporaries(), x.rank() - 1);
        let mut shape = Dims::from_slice(x.shape());
        shape[last] = self.padded_depth();
        let padded = ctx.uninit(x.dtype(), &shape)?;
        if shape[last] > self.depth {
            fill(ctx, &padded, Scalar::Int((-self.shift()).into()))?;
        }
        assign(ctx, &padded.narrow(last, 0, self.depth)?, x)?;
        Ok(padded)
    }

    fn quantize(&self, ctx: &Context, x: &Tensor) -> Result<Tensor> {
        let (gemm, unit) = (self.gemm, self.gemm.depth_unit());
        let mut result = ctx.uninit(DType::UInt8, &[self.rows, self.stride()])?;
        let (source, blocks) = (RunReader::<f32>::new(ctx.isa(), x), self.depth.div_ceil(unit));
        let block_bytes = gemm.row_bytes(unit);
        let chunk_len = TASK_ELEMENTS / 2 / unit * block_bytes;
        ctx.for_each_chunk(result.fresh_bytes(), chunk_len, |start, mut rest| {
            let mut block = start / block_bytes;
            while !rest.is_empty() {
                let (row, first) = (block / blocks * self.depth, block % blocks * unit);
                let len = (self.depth - first).min(rest.len() / block_bytes * unit);
                // A source's pieces are whole blocks, but for the end of the row.
                source.for_each(row + first..row + first + len, |_, values| {
                    let target = rest.split_off_mut(..gemm.row_bytes(values.len()));
                    gemm.quantize_left(values, target.expect("the blocks are in this chunk"));
                });
                block += len.div_ceil(unit);
            }
        })?;
        Ok(result)
    }
}
