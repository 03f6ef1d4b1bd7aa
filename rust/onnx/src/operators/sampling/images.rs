//! Interpolation in images whose channels are last.

use tensorscope_base::{Element, Progress, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor};

use crate::elements::checked_elements;
use crate::framework::Term;
use crate::operators::elementwise::CHUNK;
use crate::operators::widening::WidenedFloat;

/// The most axes that an image has beside its batch and its channels.
pub const MOST_AXES: usize = 4;

/// Finding the taps of a sample takes about as long as a pass over so many elements.
pub const SAMPLE_WORK: usize = 32;

/// A view of a batch of images with axis 1 last.
pub fn channels_last<'s, 'a>(images: Term<'s, 'a>) -> Result<Term<'s, 'a>> {
    let (shape, most) = (images.shape(), MOST_AXES + 2);
    let fits = (3..=most).contains(&shape.len());
    ensure!(fits, "its input must have 3 to {most} axes, not shape {shape:?}");
    images.permute(&[0].into_iter().chain(2..shape.len()).chain([1]).collect::<Dims>())
}

/// Fills in a pixel that starts as zeros, given its row-major number.
type PixelFn<'a, T> = dyn Fn(usize, &mut [T], &Progress) -> Result<()> + Sync + 'a;

/// A new tensor whose last axis runs through a pixel, each element of which has about `terms`.
pub fn pixels<T: WidenedFloat>(
    ctx: &Context,
    shape: &[usize],
    terms: usize,
    fill_pixel: &PixelFn<T>,
) -> Result<Tensor> {
    let (mut result, channels) = (ctx.uninit(T::DTYPE, shape)?, shape[shape.len() - 1].max(1));
    let per_task = (4 * CHUNK).div_ceil((channels + SAMPLE_WORK).saturating_mul(terms));
    ctx.try_for_each_chunk(result.fresh::<T>(), per_task * channels, |start, chunk| {
        let progress = ctx.progress();
        chunk.fill(T::default());
        let mut numbered = (start / channels..).zip(chunk.chunks_exact_mut(channels));
        numbered.try_for_each(|(number, pixel)| fill_pixel(number, pixel, &progress))
    })?;
    Ok(result)
}

/// The indices along one axis that a sample draws on, each with its weight.
#[derive(Clone, Copy, Default)]
pub struct SampleTaps {
    items: [(usize, f64); 4],
    len: usize,
}

impl SampleTaps {
    /// Weights for the positions from `first` on. `resolve` gives the index of one, unless it
    /// stands for a zero.
    #[inline]
    pub fn new(first: f64, weights: &[f64], resolve: impl Fn(i64) -> Option<usize>) -> Self {
        let mut taps = Self::default();
        for (step, &weight) in (0..).zip(weights) {
            if let Some(index) = resolve((first as i64).saturating_add(step)) {
                taps.items[taps.len] = (index, weight);
                taps.len += 1;
            }
        }
        taps
    }

    /// The two neighbours of a position.
    #[inline]
    pub fn linear(position: f64, resolve: impl Fn(i64) -> Option<usize>) -> Self {
        let below = position.floor();
        Self::new(below, &[1.0 - (position - below), position - below], resolve)
    }

    /// Resolves a position along an axis that has zeros beyond its ends.
    pub fn inside(position: i64, len: usize) -> Option<usize> {
        Some(position as usize).filter(|&index| index < len)
    }

    pub fn items(&self) -> &[(usize, f64)] {
        &self.items[..self.len]
    }
}

/// The elements of a row-major batch of images.
pub struct Images<'a, T> {
    elements: &'a [T],
    /// The distance between neighbours along each axis but the last.
    strides: Dims,
}

impl<'a, T: WidenedFloat> Images<'a, T> {
    pub fn new(x: &'a Tensor) -> Result<Self> {
        let strides = Layout::row_major(x.shape()).strides;
        let strides = strides[..x.rank() - 1].iter().map(|&it| it as usize).collect();
        Ok(Self { elements: checked_elements(x)?, strides })
    }

    /// Where an image begins.
    pub fn start(&self, image: usize) -> usize {
        image * self.strides[0]
    }

    /// The elements from a pixel of a flat image on.
    pub fn at(&self, image: usize, row: usize, column: usize) -> &[T] {
        &self.elements[self.start(image) + row * self.strides[1] + column * self.strides[2]..]
    }

    /// Adds `scale` times a sample to `pixel`. There are taps for the last spatial axes, along
    /// which index 0 is at `start`.
    pub fn add(
        &self,
        pixel: &mut [T],
        start: usize,
        taps: &[SampleTaps],
        scale: f64,
        progress: &Progress,
    ) -> Result<()> {
        let stride = self.strides[self.strides.len() - taps.len()];
        for &(index, weight) in taps[0].items() {
            let start = start + index * stride;
            if taps.len() > 1 {
                self.add(pixel, start, &taps[1..], scale * weight, progress)?;
                continue;
            }
            let weight: T = (scale * weight).cast();
            for (sum, &element) in pixel.iter_mut().zip(&self.elements[start..]) {
                *sum = *sum + weight * element;
            }
        }
        progress.advance(SAMPLE_WORK + pixel.len())
    }
}
