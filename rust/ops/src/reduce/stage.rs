//! Stack blocks through which strided and mixed-dtype data reaches a kernel.

use std::mem::{self, MaybeUninit};
use std::slice;

use tensorscope_base::{DType, Isa};
use tensorscope_core::Tensor;
use tensorscope_kernels::movement::{Plane, convert, copy_plane, copy_run};

/// The size of a block.
pub(crate) const BLOCK_BYTES: usize = 8192;

/// Bytes on the stack, aligned for vectors. They are zeroed only as far as they are used, which
/// spares a small op the cost of the whole block.
#[repr(C, align(64))]
pub(crate) struct StackBlock {
    bytes: [MaybeUninit<u8>; BLOCK_BYTES],
    initialized: usize,
}

impl StackBlock {
    #[inline(always)]
    pub fn new() -> Self {
        Self { bytes: [const { MaybeUninit::uninit() }; BLOCK_BYTES], initialized: 0 }
    }

    /// The first `len` bytes, as they were last left.
    pub fn first(&mut self, len: usize) -> &mut [u8] {
        if len > self.initialized {
            self.bytes[self.initialized..len].fill(MaybeUninit::new(0));
            self.initialized = len;
        }
        // SAFETY: at least `len` bytes are initialised.
        unsafe { slice::from_raw_parts_mut(self.bytes.as_mut_ptr().cast(), len) }
    }
}

/// Rows and columns of a tensor's storage.
#[derive(Clone, Copy)]
pub(crate) struct Rectangle {
    pub offset: usize,
    pub shape: [usize; 2],
    pub strides: [isize; 2],
}

impl Rectangle {
    /// `len` elements, `stride` apart.
    pub fn run(offset: usize, len: usize, stride: isize) -> Self {
        Self { offset, shape: [1, len], strides: [0, stride] }
    }

    /// The address of the first element. Panics unless the rectangle lies inside the storage.
    fn start_in(&self, tensor: &Tensor) -> *mut u8 {
        let (mut low, mut high) = (self.offset as isize, self.offset as isize);
        for (len, stride) in self.shape.into_iter().zip(self.strides) {
            *(if stride < 0 { &mut low } else { &mut high }) += (len as isize - 1) * stride;
        }
        let inside = low >= 0 && high < tensor.capacity() as isize;
        assert!(inside && !self.shape.contains(&0), "a rectangle is empty or leaves its storage");
        let distance = self.offset as isize - tensor.offset() as isize;
        tensor.as_ptr().wrapping_offset(distance * tensor.dtype().size() as isize).cast_mut()
    }
}

/// Two blocks, between which each step of a conversion moves the data.
pub(crate) struct ConversionStage {
    isa: Isa,
    blocks: [StackBlock; 2],
}

impl ConversionStage {
    #[inline(always)]
    pub fn new(isa: Isa) -> Self {
        Self { isa, blocks: [StackBlock::new(), StackBlock::new()] }
    }

    /// A row-major copy of a rectangle, cast to each of `dtypes` in turn. It must fit a block in the
    /// tensor's dtype and in all of those.
    pub fn read(
        &mut self,
        tensor: &Tensor,
        rectangle: Rectangle,
        mut dtypes: &[DType],
    ) -> &mut [u8] {
        let Rectangle { shape: shape @ [rows, columns], strides, .. } = rectangle;
        let (source, len, width) =
            (rectangle.start_in(tensor), rows * columns, tensor.dtype().size());
        let [mut full, mut spare] = self.blocks.each_mut();
        let mut dtype = tensor.dtype();
        while let [next, rest @ ..] = dtypes
            && *next == dtype
        {
            dtypes = rest;
        }
        if let ([next, ..], 1) = (dtypes, strides[1]) {
            let targets = full.first(len * next.size()).chunks_exact_mut(columns * next.size());
            for (row, target) in (0..).zip(targets) {
                // SAFETY: the row lies in the storage, and its target in a block.
                unsafe {
                    let source = source.offset(row * strides[0] * width as isize);
                    convert(self.isa, dtype, source, *next, target.as_mut_ptr(), columns);
                }
            }
            dtype = *next;
        } else {
            let plane = Plane { shape, source: strides, target: [columns as isize, 1] };
            // SAFETY: the rectangle lies in the storage, and its copy in a block.
            unsafe {
                copy_plane(self.isa, width, source, full.first(len * width).as_mut_ptr(), plane)
            }
        }
        for &next in dtypes {
            if !dtype.has_bits_of(next) {
                let (from, to) = (full.first(len * dtype.size()), spare.first(len * next.size()));
                // SAFETY: these are `len` elements each, in different blocks.
                unsafe { convert(self.isa, dtype, from.as_ptr(), next, to.as_mut_ptr(), len) }
                mem::swap(&mut full, &mut spare);
            }
            dtype = next;
        }
        full.first(len * dtype.size())
    }

    /// Has `produce` make a run of `dtype`, and stores that in `tensor`, cast to its dtype.
    ///
    /// # Safety
    /// The tensor must be a new result, and no other thread may use that run of it.
    pub unsafe fn write(
        &mut self,
        tensor: &Tensor,
        run: Rectangle,
        dtype: DType,
        produce: impl FnOnce(&mut [u8]),
    ) {
        let (target, len, stride) = (run.start_in(tensor), run.shape[1], run.strides[1]);
        let ([produced, spare], to) = (&mut self.blocks, tensor.dtype());
        let produced = produced.first(len * dtype.size());
        produce(produced);
        // SAFETY: the run lies in the storage and is this thread's, and each block holds `len`.
        unsafe {
            if stride == 1 || len == 1 {
                return convert(self.isa, dtype, produced.as_ptr(), to, target, len);
            }
            let converted = spare.first(len * to.size()).as_mut_ptr();
            convert(self.isa, dtype, produced.as_ptr(), to, converted, len);
            copy_run(self.isa, to.size(), converted, 1, target, stride, len);
        }
    }
}
