//! A typed, strided window on shared storage.

use std::ops::Range;
use std::sync::Arc;
use std::{fmt, ptr, slice};

use bytemuck::Pod;
use ndarray::{ArrayView, ArrayViewD, Axis, Dimension, IxDyn, ShapeBuilder};
use tensorscope_base::{DType, Error, Result, ensure, error};

use crate::memory::InitialContents;
use crate::{Account, Context, Foreign, Layout, ReadOnly, Storage, shape};

/// A tensor. Cloning one makes a view of all of it.
///
/// Its layout always lies inside its storage. Like a Java array, it may be written by one thread
/// while another reads: a value read twice may differ, so read an index once and then check it.
///
/// The typed accessors take any `T` of the dtype's width, so data movement can dispatch on width.
#[derive(Clone)]
pub struct Tensor {
    storage: Arc<Storage>,
    layout: Layout,
    traits: Traits,
}

/// The dtype, and why writes are refused, if they are. As two bytes they would make the compiler
/// copy a `Result<Tensor>` at odd offsets, and the stalls of that are a tenth of a tiny op.
#[derive(Clone, Copy)]
struct Traits(u64);

impl Traits {
    #[inline]
    fn writable(dtype: DType) -> Self {
        Self(dtype as u64)
    }

    fn with_dtype(self, dtype: DType) -> Self {
        Self(self.0 & !0xff | dtype as u64)
    }

    /// An earlier cause stays, since curing the later one would not help.
    fn read_only(self, cause: ReadOnly) -> Self {
        if self.0 >> 8 == 0 { Self(self.0 | (cause as u64 + 1) << 8) } else { self }
    }
}

/// Prints a dtype and a shape as messages give them: `float32[3, 4]`.
pub struct Description<'a>(pub DType, pub &'a [usize]);

impl fmt::Display for Description<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?}", self.0, self.1)
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Description(self.dtype(), self.shape()).fmt(f)
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} with strides {:?} at {}", self.strides(), self.offset())
    }
}

impl Tensor {
    #[inline]
    pub(crate) fn allocate(
        ctx: &Context,
        dtype: DType,
        shape: &[usize],
        contents: InitialContents,
    ) -> Result<Self> {
        // The layout comes first, so that its writes have landed by the time that it is copied.
        let (bytes, layout) = (shape::byte_size(dtype, shape)?, Layout::row_major(shape));
        let storage = match Storage::allocate_tiny(ctx, bytes, contents) {
            Some(storage) => storage,
            None => Storage::allocate(ctx, bytes, contents)
                .map_err(|error| error.allocating(Description(dtype, shape)))?,
        };
        Ok(Self { storage, layout, traits: Traits::writable(dtype) })
    }

    /// The short way to [`Self::allocate`], if it applies. Copying a layout beats building one.
    #[inline(always)]
    pub(crate) fn tiny_like(ctx: &Context, dtype: DType, model: &Self) -> Option<Self> {
        let size = model.layout.plain_size()?;
        let storage =
            Storage::allocate_tiny(ctx, size.checked_mul(dtype.size())?, InitialContents::Stale)?;
        // SAFETY: the layout is inline, so it owns nothing and its bits are a copy of it.
        let layout = Layout { offset: 0, ..unsafe { ptr::read(&model.layout) } };
        Some(Self { storage, layout, traits: Traits::writable(dtype) })
    }

    /// A row-major tensor over memory that is not ours. Only its bookkeeping is charged.
    pub fn over(ctx: &Context, memory: Foreign, dtype: DType, shape: &[usize]) -> Result<Self> {
        let (bytes, traits) = (shape::byte_size(dtype, shape)?, Traits::writable(dtype));
        let traits = memory.read_only().map_or(traits, |cause| traits.read_only(cause));
        let description = Description(dtype, shape);
        let storage =
            Storage::adopt(ctx, memory).map_err(|error| error.allocating(&description))?;
        ensure!(bytes <= storage.len(), "{description} needs {bytes} bytes, not {}", storage.len());
        let aligned = storage.start().addr().is_multiple_of(dtype.size());
        ensure!(aligned, "{description} must start at a multiple of {} bytes", dtype.size());
        Ok(Self { storage, layout: Layout::row_major(shape), traits })
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        // SAFETY: the low byte was a `DType`.
        unsafe { std::mem::transmute::<u8, DType>(self.traits.0 as u8) }
    }

    /// Where the elements lie in [`Self::data`].
    #[inline]
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The stride of each axis, in elements.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// The position of the first element in [`Self::data`].
    #[inline]
    pub fn offset(&self) -> usize {
        self.layout.offset
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.layout.shape.len()
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// Whether the elements are adjacent and in row-major order.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.layout.is_contiguous()
    }

    /// Whether writes are allowed. [`ReadOnly`] has the reasons why they may not be.
    #[inline]
    pub fn is_writable(&self) -> bool {
        self.traits.0 >> 8 == 0
    }

    /// Records this as a tensor of `account`. Returns whether its bookkeeping is paid for already.
    #[inline]
    pub fn claim(&mut self, account: &Arc<Account>) -> bool {
        Storage::claim_own(&mut self.storage, account)
    }

    /// What this tensor shares with its views.
    #[inline]
    pub fn storage(&self) -> &Arc<Storage> {
        &self.storage
    }

    /// What a layout of high rank allocates beyond [`Storage::TENSOR_OVERHEAD`].
    #[inline]
    pub fn layout_overhead(&self) -> u64 {
        self.layout.overhead()
    }

    /// A view with another layout, which must lie inside the storage.
    pub fn with_layout(&self, mut layout: Layout) -> Result<Self> {
        if shape::byte_size(self.dtype(), &layout.shape)? == 0 {
            layout = Layout::row_major(&layout.shape);
        }
        let (span, capacity) = (layout.span(), self.capacity());
        assert!(span.start >= 0 && span.end as usize <= capacity, "{layout:?} leaves its storage");
        let repeats = layout.axes().any(|(len, stride)| len > 1 && stride == 0);
        let traits = if repeats { self.traits.read_only(ReadOnly::Broadcast) } else { self.traits };
        Ok(Self { storage: self.storage.clone(), layout, traits })
    }

    /// A read-only view that repeats the elements to fill `shape`.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        Ok(self.with_layout(self.layout.broadcast_to(shape)?)?.read_only(ReadOnly::Broadcast))
    }

    /// A view of `len` elements of an axis from `start`. They must all exist.
    pub fn narrow(&self, axis: usize, start: usize, len: usize) -> Result<Self> {
        self.with_layout(self.layout.clone().stepped(axis, start, len, 1))
    }

    /// This view, refusing writes.
    pub fn read_only(self, cause: ReadOnly) -> Self {
        Self { traits: self.traits.read_only(cause), ..self }
    }

    /// The same bits as another dtype of the same width.
    pub fn reinterpret(self, dtype: DType) -> Self {
        assert_eq!(dtype.size(), self.dtype().size());
        Self { traits: self.traits.with_dtype(dtype), ..self }
    }

    /// The real parts of a complex tensor and its imaginary parts, as views.
    pub fn parts(&self) -> Result<[Self; 2]> {
        assert!(self.dtype().is_complex());
        let traits = self.traits.with_dtype(self.dtype().part());
        let floats = Self { traits, ..self.clone() };
        let part = |which: usize| {
            let axes = self.layout.axes().map(|(len, stride)| (len, stride.wrapping_mul(2)));
            floats.with_layout(Layout::from_axes(axes, 2 * self.offset() + which))
        };
        Ok([part(0)?, part(1)?])
    }

    /// The bytes of the whole storage as a row-major tensor, which they must fill exactly.
    pub fn retyped(self, dtype: DType, shape: &[usize]) -> Result<Self> {
        let (needed, len) = (shape::byte_size(dtype, shape)?, self.storage.len());
        let description = Description(dtype, shape);
        ensure!(needed == len, "{description} needs {needed} bytes, not {len}");
        let aligned = self.storage.start().addr().is_multiple_of(dtype.size());
        ensure!(aligned, "{description} must start at a multiple of {} bytes", dtype.size());
        Ok(Self { layout: Layout::row_major(shape), traits: self.traits.with_dtype(dtype), ..self })
    }

    /// Whether this tensor may be overwritten unseen: it is writable, it covers its whole storage,
    /// and no other tensor shares that.
    #[inline]
    pub fn is_exclusive(&self) -> bool {
        self.is_writable()
            && Arc::strong_count(&self.storage) == 1
            && self.size() * self.dtype().size() == self.storage.len()
    }

    /// Whether a write to one tensor could change the other. It may err towards true.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (mine, theirs) = (self.addresses(), other.addresses());
        mine.start.max(theirs.start) < mine.end.min(theirs.end)
    }

    fn addresses(&self) -> Range<usize> {
        let address =
            |position: isize| self.storage.start().addr() + position as usize * self.dtype().size();
        let span = self.layout.span();
        address(span.start)..address(span.end)
    }

    /// The address of the first element.
    #[inline]
    pub fn as_ptr(&self) -> *const u8 {
        self.storage.start().wrapping_add(self.layout.offset * self.dtype().size())
    }

    /// The address of the first element, for a write. Fails if the tensor is read-only, or if it
    /// has no pages yet and the system has since run short.
    #[inline]
    pub fn write_ptr(&self, ctx: &Context) -> Result<*mut u8> {
        if !self.is_writable() {
            return Err(self.write_refusal());
        }
        self.storage.prepare_write(ctx).map_err(|error| error.allocating(self))?;
        Ok(self.as_ptr().cast_mut())
    }

    #[cold]
    fn write_refusal(&self) -> Error {
        let cause = ReadOnly::ALL[(self.traits.0 >> 8) as usize - 1];
        error!(ReadOnly, "{self} is read-only, because {}", cause.explanation())
    }

    /// How many elements the whole storage holds. Unlike [`Self::data`], this borrows none of
    /// them, so it may be asked while other threads write.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.storage.len() >> self.dtype().size().trailing_zeros()
    }

    /// The whole storage, to be indexed by the layout.
    #[inline]
    pub fn data<T: Pod>(&self) -> &[T] {
        assert_eq!(size_of::<T>(), self.dtype().size());
        // SAFETY: the storage is aligned to the element size, and any bits are a valid `T`.
        unsafe {
            slice::from_raw_parts(self.storage.start().cast(), self.storage.len() / size_of::<T>())
        }
    }

    /// The elements, if they are contiguous.
    #[inline]
    pub fn as_slice<T: Pod>(&self) -> Option<&[T]> {
        self.is_contiguous().then(|| &self.data()[self.offset()..][..self.size()])
    }

    /// The bytes of the elements, if they are contiguous.
    #[inline]
    pub fn as_bytes(&self) -> Option<&[u8]> {
        let len = self.size() * self.dtype().size();
        // SAFETY: contiguous elements are exactly these bytes of the storage.
        self.is_contiguous().then(|| unsafe { slice::from_raw_parts(self.as_ptr(), len) })
    }

    /// The bytes of a tensor from [`Context::uninit`] that has no views yet, to be filled in.
    #[inline]
    pub fn fresh_bytes(&mut self) -> &mut [u8] {
        assert!(
            Arc::strong_count(&self.storage) == 1 && self.is_writable(),
            "the tensor is shared"
        );
        // SAFETY: this is the only tensor over the storage, and it is borrowed exclusively.
        unsafe { slice::from_raw_parts_mut(self.storage.start(), self.storage.len()) }
    }

    /// [`Self::fresh_bytes`] as elements.
    #[inline]
    pub fn fresh<T: Pod>(&mut self) -> &mut [T] {
        assert_eq!(size_of::<T>(), self.dtype().size());
        bytemuck::cast_slice_mut(self.fresh_bytes())
    }

    /// A borrowed `ndarray` view, for irregular ops. Beyond four axes its shape is on the heap,
    /// uncharged, so make one for each op and not for each element.
    pub fn view<T: Pod>(&self) -> ArrayViewD<'_, T> {
        let shape = IxDyn(self.shape());
        if self.size() == 0 {
            return ArrayViewD::from_shape(shape, &[]).expect("the shape is empty");
        }
        // ndarray is given forward strides from the lowest element, and then reverses axes.
        let forward: shape::Dims =
            self.strides().iter().map(|stride| stride.unsigned_abs()).collect();
        let elements = &self.data()[self.layout.span().start as usize..];
        let mut view = ArrayViewD::from_shape(shape.strides(IxDyn(&forward)), elements)
            .expect("a layout lies inside its storage");
        for axis in (0..self.rank()).filter(|&axis| self.strides()[axis] < 0) {
            view.invert_axis(Axis(axis));
        }
        view
    }

    /// [`Self::view`] of a tensor whose rank has been checked. Indexing this one is quicker.
    pub fn fixed_rank_view<T: Pod, D: Dimension>(&self) -> ArrayView<'_, T, D> {
        self.view().into_dimensionality().expect("the rank was checked")
    }
}
