//! `RoiAlign` and `MaxRoiPool`, which cut regions of images into bins and give a pixel for each.

use std::ops::Range;

use tensorscope_base::{Element, Result, bail, ensure};
use tensorscope_core::{Context, Tensor};

use super::images::SAMPLE_WORK;
use super::{Images, SampleTaps, pixels};
use crate::elements::{checked_elements, checked_elements_as};
use crate::framework::{Inputs, NodeCall, NodePlan, Operator, Spec};
use crate::operators::widening::{WidenedFloat, with_widened_float};

/// What both operators have: images in input 0, and a row for each region in input 1.
struct Bins {
    /// How many there are down a region, and across it.
    counts: [usize; 2],
    /// Turns a region's coordinates into those of the image.
    scale: f64,
}

impl Bins {
    fn new(spec: &Spec, counts: [usize; 2]) -> Result<Self> {
        Ok(Self { counts, scale: spec.float_or("spatial_scale", 1.0)? })
    }

    /// The shape of the output, if a region is `row_len` numbers.
    fn shape(&self, inputs: &dyn Inputs, row_len: usize) -> Result<[usize; 4]> {
        match (inputs.shape(0)?, inputs.shape(1)?) {
            (&[_, _, _, channels], &[regions, len]) if len == row_len => {
                Ok([regions, self.counts[0], self.counts[1], channels])
            }
            (images, regions) => bail!(
                "it needs an input of 4 axes and regions [n, {row_len}], not {} and {regions:?}",
                images.len()
            ),
        }
    }

    /// The region of a pixel of the output, and its bin along each axis.
    fn locate(&self, number: usize) -> (usize, [usize; 2]) {
        let [rows, columns] = self.counts;
        (number / columns / rows, [number / columns % rows, number % columns])
    }
}

fn image_number(index: i64, images: &Tensor) -> Result<usize> {
    let count = images.shape()[0];
    ensure!((index as usize) < count, "a region is in image {index}, but there are {count}");
    Ok(index as usize)
}

/// Keeps the larger of each element of `pixel` and of `weight` times `source`.
fn raise<T: WidenedFloat>(pixel: &mut [T], source: &[T], weight: T) {
    for (largest, &element) in pixel.iter_mut().zip(source) {
        *largest = if weight * element > *largest { weight * element } else { *largest };
    }
}

/// Pools evenly spaced bilinear samples in each bin. Input 2 has the image of each region.
pub struct RoiAlign {
    bins: Bins,
    /// Whether a bin has the largest weighted neighbour of any sample, and not the samples' mean.
    takes_largest: bool,
    /// The samples along each side of a bin. With none, they are at most a pixel apart.
    samples: Option<usize>,
    /// Whether the centre of the first pixel is at 0.5, and not at 0.
    is_half_pixel: bool,
}

/// The samples of a bin along one axis.
struct Samples<T> {
    start: T,
    extent: T,
    count: usize,
    /// No others are near the image.
    candidates: Range<usize>,
    len: usize,
}

impl<T: WidenedFloat> Samples<T> {
    /// A sample that is over a pixel outside the image has no taps, and so counts as zero.
    fn taps_of(&self, index: usize) -> SampleTaps {
        let [middle, count] = [index as f64 + 0.5, self.count as f64].map(f64::cast::<T>);
        let position: f64 = (self.start + middle * self.extent / count).cast();
        if self.len == 0 || !(-1.0..=self.len as f64).contains(&position) {
            return SampleTaps::default();
        }
        let last = self.len - 1;
        SampleTaps::linear(position.clamp(0.0, last as f64), |at| Some(last.min(at as usize)))
    }

    fn taps(&self) -> impl Iterator<Item = SampleTaps> {
        self.candidates.clone().map(|index| self.taps_of(index))
    }

    /// Whether there are some, and none counts as zero.
    fn are_inside(&self) -> bool {
        self.count > 0 && [0, self.count - 1].iter().all(|&it| !self.taps_of(it).items().is_empty())
    }
}

impl RoiAlign {
    pub fn new(spec: &Spec) -> Result<Self> {
        let counts =
            [spec.positive("output_height", Some(1))?, spec.positive("output_width", Some(1))?];
        let samples = spec.int("sampling_ratio")?.unwrap_or(0);
        ensure!(samples >= 0, "attribute sampling_ratio cannot be negative, but is {samples}");
        // ONNX Runtime takes capitals too.
        let poolings = [("avg", false), ("max", true), ("AVG", false), ("MAX", true)];
        let mut modes = [("half_pixel", true), ("output_half_pixel", false)];
        modes.rotate_left(usize::from(spec.opset() < 16));
        Ok(Self {
            bins: Bins::new(spec, counts)?,
            takes_largest: spec.choice("mode", &poolings)?,
            samples: Some(samples as usize).filter(|&count| count > 0),
            is_half_pixel: spec.choice("coordinate_transformation_mode", &modes)?,
        })
    }

    fn shape(&self, inputs: &dyn Inputs) -> Result<[usize; 4]> {
        let (shape, numbers) = (self.bins.shape(inputs, 4)?, inputs.shape(2)?);
        ensure!(numbers == &shape[..1], "{} regions have batch indices {numbers:?}", shape[0]);
        Ok(shape)
    }

    /// The most samples that are taken along an axis, however large the region.
    fn most_samples(&self, len: usize) -> usize {
        self.samples.unwrap_or(2 * len + 8)
    }

    /// The samples of bin number `bin` of those between two edges.
    fn samples<T: WidenedFloat>(
        &self,
        edges: [T; 2],
        axis: usize,
        bin: usize,
        len: usize,
    ) -> Samples<T> {
        let shift: T = if self.is_half_pixel { 0.5 } else { 0.0 }.cast();
        let [low, high] = edges.map(|edge| edge * self.bins.scale.cast() - shift);
        let is_widened = !self.is_half_pixel && high - low < 1.0.cast();
        let side = if is_widened { 1.0.cast() } else { high - low };
        let extent = side / (self.bins.counts[axis] as f64).cast();
        let start = low + (bin as f64).cast::<T>() * extent;
        let count = self.samples.unwrap_or(extent.cast::<f64>().ceil() as usize);
        let first = match self.samples {
            Some(_) => 0,
            None => {
                ((-1.0 - start.cast::<f64>()) / extent.cast::<f64>() * count as f64 - 2.0) as usize
            }
        };
        let candidates = first.min(count)..first.saturating_add(self.most_samples(len)).min(count);
        Samples { start, extent, count, candidates, len }
    }

    fn pool<T: WidenedFloat>(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<Tensor> {
        let (x, shape) = (inputs.input(0)?, self.shape(inputs)?);
        let images = Images::<T>::new(x)?;
        // Each region is two corners, and each corner is across and then down.
        let corners = checked_elements_as::<T, _>(inputs.input(1)?, [shape[0], 2, 2])?;
        let numbers = checked_elements::<i64>(inputs.input(2)?)?;
        pixels::<T>(ctx, &shape, 16, &|number, pixel, progress| {
            let (region, bin) = self.bins.locate(number);
            let image = image_number(numbers[region], x)?;
            let [rows, columns] = [0, 1].map(|axis| {
                let edges = [0, 1].map(|corner| corners[[region, corner, 1 - axis]]);
                self.samples(edges, axis, bin[axis], x.shape()[1 + axis])
            });
            let share = 1.0 / (rows.count as f64 * columns.count as f64);
            if self.takes_largest && rows.are_inside() && columns.are_inside() {
                pixel.fill(f64::NEG_INFINITY.cast());
            }
            for row in rows.taps() {
                progress.advance(SAMPLE_WORK)?;
                for column in columns.taps() {
                    if !self.takes_largest {
                        images.add(pixel, images.start(image), &[row, column], share, progress)?;
                        continue;
                    }
                    progress.advance(SAMPLE_WORK + pixel.len())?;
                    for &(y, down) in row.items() {
                        for &(x, across) in column.items() {
                            raise(pixel, images.at(image, y, x), (down * across).cast());
                        }
                    }
                }
            }
            Ok(())
        })
    }
}

impl Operator for RoiAlign {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(with_widened_float!(call.dtype(0)?, T => self.pool::<T>(ctx, call)?))
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let shape = self.shape(plan)?;
        let samples = plan.shape(0)?[1..3].iter().map(|&len| self.most_samples(len));
        plan.terms(samples.fold(4, usize::saturating_mul));
        plan.output(plan.dtype(0)?, &shape)
    }
}

/// The largest of the whole pixels that each bin touches. A region's row begins with its image.
pub struct MaxRoiPool(Bins);

impl MaxRoiPool {
    pub fn new(spec: &mut Spec) -> Result<Self> {
        match spec.ints("pooled_shape")?.ok_or_else(|| spec.lacks("pooled_shape"))?[..] {
            [rows @ 1..=i64::MAX, columns @ 1..=i64::MAX] => {
                Bins::new(spec, [rows as usize, columns as usize]).map(Self)
            }
            ref other => {
                bail!("attribute pooled_shape must be two positive lengths, not {other:?}")
            }
        }
    }

    /// The pixels of bin number `bin` of those between two edges.
    fn reach<T: WidenedFloat>(
        &self,
        edges: [T; 2],
        axis: usize,
        bin: usize,
        len: usize,
    ) -> Range<usize> {
        let [low, high] = edges.map(|edge| (edge * self.0.scale.cast()).cast::<f64>().round());
        let extent = (high - low + 1.0).max(1.0).cast::<T>() / (self.0.counts[axis] as f64).cast();
        let [start, end] =
            [bin, bin + 1].map(|it| ((it as f64).cast::<T>() * extent).cast::<f64>());
        len.min((low + start.floor()) as usize)..len.min((low + end.ceil()) as usize)
    }

    fn pool<T: WidenedFloat>(&self, ctx: &Context, inputs: &dyn Inputs) -> Result<Tensor> {
        let (x, shape) = (inputs.input(0)?, self.0.shape(inputs, 5)?);
        let images = Images::<T>::new(x)?;
        let regions = checked_elements_as::<T, _>(inputs.input(1)?, [shape[0], 5])?;
        pixels::<T>(ctx, &shape, 16, &|number, pixel, progress| {
            let (region, bin) = self.0.locate(number);
            let row = regions.row(region);
            let image = image_number(row[0].cast(), x)?;
            let [rows, columns] = [0, 1].map(|axis| {
                self.reach([row[2 - axis], row[4 - axis]], axis, bin[axis], x.shape()[1 + axis])
            });
            if rows.is_empty() || columns.is_empty() {
                return Ok(());
            }
            pixel.fill(f64::NEG_INFINITY.cast());
            for (y, x) in rows.flat_map(|y| columns.clone().map(move |x| (y, x))) {
                progress.advance(pixel.len())?;
                raise(pixel, images.at(image, y, x), 1.0.cast());
            }
            Ok(())
        })
    }
}

impl Operator for MaxRoiPool {
    fn run(&self, ctx: &Context, call: &mut NodeCall) -> Result<()> {
        call.output(with_widened_float!(call.dtype(0)?, T => self.pool::<T>(ctx, call)?))
    }

    fn plan(&self, _: &Context, plan: &mut NodePlan) -> Result<()> {
        let shape = self.0.shape(plan, 5)?;
        plan.terms(plan.shape(0)?[1..3].iter().product());
        plan.output(plan.dtype(0)?, &shape)
    }
}
