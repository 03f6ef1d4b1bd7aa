//! What happens to a convolution's sums on their way to memory.

use std::slice;

use fearless_simd::prelude::*;
use tensorscope_base::{DType, Element};

use super::VECTORS;
use crate::Isa;
use crate::dispatch::unrolled;
use crate::elementwise::math::Lanes;
use crate::movement::convert;
use crate::nn::{Activation, Run};
use crate::raw::{load, store};

/// Writes `activation(clamp(sum + bias + residual))`. Each address is that of the first channel.
#[derive(Clone, Copy, Debug)]
pub struct Epilogue {
    /// The result.
    pub out: *mut u8,
    /// The type of the result and the residual.
    pub dtype: DType,
    /// In the accumulator dtype, and padded to whole panels.
    pub bias: Option<*const u8>,
    /// Laid out as the result is. It may be the result itself.
    pub residual: Option<*const u8>,
    /// The lowest and the highest value. NaN passes.
    pub clamp: Option<[f64; 2]>,
    /// The last step. It costs a call for each tile, which a clamp does not.
    pub activation: Option<Activation>,
}

// SAFETY: this is only a description. Every access through it is `unsafe`, and must rule out races.
unsafe impl Sync for Epilogue {}

/// The sums of one pixel and one panel.
pub(super) type Sums<V> = [V; VECTORS];

impl Epilogue {
    /// The same for the channels from `first` on, whose biases start `bias_bytes` further on.
    #[inline(always)]
    pub fn skip(self, first: usize, bias_bytes: usize) -> Self {
        let bytes = first * self.dtype.size();
        Self {
            out: self.out.wrapping_add(bytes),
            bias: self.bias.map(|bias| bias.wrapping_add(bias_bytes)),
            residual: self.residual.map(|residual| residual.wrapping_add(bytes)),
            ..self
        }
    }

    /// The biases of the first panel.
    ///
    /// # Safety
    /// They must be readable.
    #[inline(always)]
    pub(super) unsafe fn biases<S: Simd, V: Lanes<S>>(&self, simd: S) -> Sums<V> {
        let mut biases = [V::splat(simd, V::Element::default()); VECTORS];
        if let Some(bias) = self.bias {
            let bias = bias.cast::<V::Element>();
            // SAFETY: the caller's promise.
            unrolled!(vector in VECTORS => biases[vector] = unsafe { load(simd, bias.add(vector * V::LEN)) });
        }
        biases
    }

    /// Finishes the first `channels` of sums that include the bias, for the pixels at `offsets`.
    ///
    /// # Safety
    /// Those elements must be readable in the residual, and this thread's to write in the result.
    #[inline(always)]
    pub(super) unsafe fn write<S: Simd, V: Lanes<S>, const ROWS: usize>(
        &self,
        (isa, simd): (Isa, S),
        mut sums: [Sums<V>; ROWS],
        offsets: &[isize],
        channels: usize,
    ) {
        let is_whole = offsets.len() == ROWS && channels == VECTORS * V::LEN;
        if !is_whole || self.dtype != V::Element::DTYPE {
            // Were the address of `sums` itself taken, they could not stay in registers.
            let mut spilled = sums;
            // SAFETY: the caller's promise.
            return unsafe { self.write_slowly((isa, simd), &mut spilled, offsets, channels) };
        }
        // SAFETY: the caller's promise, for whole vectors of the result's own type.
        unsafe {
            if let Some(residual) = self.residual {
                unrolled!(row in ROWS => unrolled!(vector in VECTORS => {
                    let pixel = residual.cast::<V::Element>().offset(offsets[row]);
                    sums[row][vector] += load::<S, V>(simd, pixel.add(vector * V::LEN));
                }));
            }
            self.clamp(&mut sums);
            if self.activation.is_some() {
                let mut spilled = sums;
                self.activate(isa, spilled.as_flattened_mut());
                sums = spilled;
            }
            let out = self.out.cast::<V::Element>();
            unrolled!(row in ROWS => {
                let pixel = out.offset(offsets[row]);
                unrolled!(vector in VECTORS => store(sums[row][vector], pixel.add(vector * V::LEN)));
            });
        }
    }

    /// [`Self::write`] for part of a tile, or for a result of another dtype.
    #[inline(never)]
    unsafe fn write_slowly<S: Simd, V: Lanes<S>>(
        &self,
        (isa, simd): (Isa, S),
        sums: &mut [Sums<V>],
        offsets: &[isize],
        channels: usize,
    ) {
        let (wide, size) = (V::Element::DTYPE, self.dtype.size() as isize);
        simd.vectorize(
            #[inline(always)]
            || {
                for (sums, offset) in sums.iter_mut().zip(offsets) {
                    if let Some(residual) = self.residual {
                        let mut addends = *sums;
                        let target = addends.as_mut_ptr().cast();
                        // SAFETY: the caller's promise, and a panel has room for the channels.
                        unsafe {
                            let source = residual.offset(offset * size);
                            convert(isa, self.dtype, source, wide, target, channels);
                        }
                        unrolled!(vector in VECTORS => sums[vector] += addends[vector]);
                    }
                    self.clamp(std::array::from_mut(sums));
                    self.activate(isa, sums);
                    // SAFETY: these channels of the pixel are this thread's, and the sums hold
                    // them.
                    unsafe {
                        let target = self.out.offset(offset * size);
                        convert(isa, wide, sums.as_ptr().cast(), self.dtype, target, channels);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn activate<S: Simd, V: Lanes<S>>(&self, isa: Isa, values: &mut [V]) {
        let Some(function) = self.activation else { return };
        let (start, len) = (values.as_mut_ptr(), values.len() * V::LEN);
        // SAFETY: a vector is laid out as an array of its lanes, which are of this type.
        unsafe {
            match V::SINGLE {
                true => function
                    .apply::<f32>(isa, Run::in_place(slice::from_raw_parts_mut(start.cast(), len))),
                false => function
                    .apply::<f64>(isa, Run::in_place(slice::from_raw_parts_mut(start.cast(), len))),
            }
        }
    }

    #[inline(always)]
    fn clamp<S: Simd, V: Lanes<S>, const ROWS: usize>(&self, sums: &mut [Sums<V>; ROWS]) {
        let Some([lowest, highest]) = self.clamp else { return };
        let bound = sums[0][0].constant(lowest);
        unrolled!(row in ROWS => unrolled!(vector in VECTORS => {
            sums[row][vector] = sums[row][vector].simd_lt(bound).select(bound, sums[row][vector]);
        }));
        if highest < f64::INFINITY {
            let bound = bound.constant(highest);
            unrolled!(row in ROWS => unrolled!(vector in VECTORS => {
                sums[row][vector] = sums[row][vector].simd_gt(bound).select(bound, sums[row][vector]);
            }));
        }
    }
}
