//! Getting elements in and out, and copying them between tensors.

use tensorscope_base::{Bool, DType, Element, Result, Scalar, with_element};
use tensorscope_core::{Context, Tensor, shape};
use tensorscope_ops::{complex, display, movement, transfer};

use crate::bridge::{Arena, DirectBuffer, OpName, PrimitiveArray};
use crate::runtime::Runtime;

/// The stack block through which converted and strided elements pass.
const BLOCK_BYTES: usize = 8 << 10;

bridge! {
    class DataCalls;

    /// Its contents are leftovers: the caller overwrites them all, or closes it.
    fn allocate(ctx: &Context, _op: OpName, dtype: DType, shape: &[i64]) -> Tensor {
        ctx.uninit(dtype, &shape::from_signed(shape)?)
    }

    /// Java has checked that the buffer is direct, aligned, long enough and in our byte order.
    fn wrap(ctx: &Context, buffer: DirectBuffer, writable: bool, dtype: DType, shape: &[i64]) -> Tensor {
        Tensor::over(ctx, buffer.share(writable)?, dtype, &shape::from_signed(shape)?)
    }

    /// Java has read the address, the length and the access from a native segment of this arena.
    fn wrap_segment(
        ctx: &Context, _op: OpName, arena: Arena, address: i64, len: i64, writable: bool,
        dtype: DType, shape: &[i64],
    ) -> Tensor {
        // SAFETY: `Segments` in Java is the only caller, and a segment's bounds never change.
        let memory = unsafe { arena.share(address as usize, len as usize, writable) }?;
        Tensor::over(ctx, memory, dtype, &shape::from_signed(shape)?)
    }

    fn check_range(_op: OpName, x: &Tensor, start: i64, count: i32) -> () {
        transfer::check_range(x, start, count as usize).map(drop)
    }

    /// Copies `count` elements of `x`, from number `start`, to an array that [`Transfer`]
    /// describes.
    fn read(
        _op: OpName, x: &Tensor, start: i64, count: i32,
        array: PrimitiveArray, array_type: DType, offset: i32, element: DType, swap: bool,
    ) -> () {
        let (start, count) = (transfer::check_range(x, start, count as usize)?, count as usize);
        let transfer = Transfer { array, array_type, offset: offset as usize, element, swap };
        complex::check_cast(x.dtype(), element)?;
        with_element!(element, T => transfer.read::<T>(x, start, count))
    }

    /// The reverse of `read`.
    fn write(
        ctx: &Context, _op: OpName, x: &Tensor, start: i64, count: i32,
        array: PrimitiveArray, array_type: DType, offset: i32, element: DType, swap: bool,
    ) -> () {
        let (start, count) = (transfer::check_range(x, start, count as usize)?, count as usize);
        let transfer = Transfer { array, array_type, offset: offset as usize, element, swap };
        with_element!(element, T => transfer.write::<T>(ctx, x, start, count))
    }

    fn get_double(x: &Tensor, index: &[i64]) -> f64 {
        transfer::get_as(x, index)
    }

    fn get_float(x: &Tensor, index: &[i64]) -> f64 {
        transfer::get_as::<f32>(x, index).map(f64::from)
    }

    fn get_long(x: &Tensor, index: &[i64]) -> i64 {
        transfer::get_as(x, index)
    }

    fn get_boolean(x: &Tensor, index: &[i64]) -> bool {
        transfer::get_as(x, index).map(Bool::get)
    }

    fn set(ctx: &Context, _op: OpName, x: &Tensor, value: Scalar, index: &[i64]) -> () {
        transfer::set(ctx, x, index, value)
    }

    fn fill(ctx: &Context, x: &Tensor, value: Scalar) -> () {
        movement::fill(ctx, x, value)
    }

    fn assign(ctx: &Context, x: &Tensor, source: &Tensor) -> () {
        movement::assign(ctx, x, source)
    }

    fn copy(ctx: &Context, x: &Tensor) -> Tensor {
        movement::copy(ctx, x)
    }

    fn astype(ctx: &Context, x: &Tensor, dtype: DType) -> Tensor {
        movement::astype(ctx, x, dtype)
    }

    fn is_read_only(x: &Tensor) -> bool {
        Ok(!x.is_writable())
    }

    fn display(x: &Tensor) -> String {
        Ok(display::repr(x))
    }
}

/// A Java array of `array_type` that, from index `offset`, holds values of type `element`. The two
/// types differ for interleaved parts, and for a `byte[]` of raw elements, whose bytes may have to
/// be swapped.
struct Transfer<'a> {
    array: PrimitiveArray<'a>,
    array_type: DType,
    offset: usize,
    element: DType,
    swap: bool,
}

impl Transfer<'_> {
    fn read<T: Element>(&self, x: &Tensor, start: usize, count: usize) -> Result<()> {
        // SAFETY: `Transfers` in Java derives `array_type` from the array's class.
        let store = |done, values: &[T]| unsafe {
            self.array.write(self.array_type, self.index(done), bytemuck::cast_slice(values))
        };
        if self.is_verbatim(x)
            && let Some(values) = x.as_slice()
        {
            return store(0, &values[start..][..count]);
        }
        for_each_block(count, |done, block: &mut [T]| {
            transfer::read(Runtime::get().isa, x, start + done, block);
            self.fix_bytes(bytemuck::cast_slice_mut(block));
            store(done, block)
        })
    }

    fn write<T: Element>(
        &self,
        ctx: &Context,
        x: &Tensor,
        start: usize,
        count: usize,
    ) -> Result<()> {
        // SAFETY: `Transfers` in Java derives `array_type` from the array's class.
        let load = |done, values: &mut [T]| unsafe {
            self.array.read(self.array_type, self.index(done), bytemuck::cast_slice_mut(values))
        };
        let first = x.write_ptr(ctx)?.cast::<T>();
        if self.is_verbatim(x) && x.is_contiguous() {
            // SAFETY: the range has been checked, and the tensor is writable and contiguous.
            return load(0, unsafe { std::slice::from_raw_parts_mut(first.add(start), count) });
        }
        for_each_block(count, |done, block: &mut [T]| {
            load(done, block)?;
            self.fix_bytes(bytemuck::cast_slice_mut(block));
            transfer::write(ctx, x, start + done, block)
        })
    }

    fn index(&self, elements: usize) -> usize {
        self.offset + elements * self.element.size() / self.array_type.size()
    }

    fn is_verbatim(&self, x: &Tensor) -> bool {
        self.element == x.dtype() && self.element != DType::Bool && !self.swap
    }

    /// Swaps the byte order if it differs, and makes each boolean 0 or 1, as the JVM requires.
    fn fix_bytes(&self, bytes: &mut [u8]) {
        if self.element == DType::Bool {
            bytes.iter_mut().for_each(|byte| *byte = Bool(*byte).get().into());
        } else if self.swap {
            bytes.chunks_exact_mut(self.element.part().size()).for_each(<[u8]>::reverse);
        }
    }
}

/// Calls `work(done, block)` until blocks of `count` elements in all have passed.
fn for_each_block<T: Element>(
    count: usize,
    mut work: impl FnMut(usize, &mut [T]) -> Result<()>,
) -> Result<()> {
    let mut words = [0u64; BLOCK_BYTES / 8];
    let block: &mut [T] = bytemuck::cast_slice_mut(&mut words);
    let len = block.len();
    (0..count).step_by(len).try_for_each(|done| work(done, &mut block[..len.min(count - done)]))
}
