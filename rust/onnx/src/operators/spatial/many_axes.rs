//! Convolution over more spatial axes than the kernels take, one output at a time.

use smallvec::SmallVec;
use tensorscope_base::{DType, Isa, Progress, Result, ensure};
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_ops::movement;
use tensorscope_ops::spatial::{Convolution, FilterShape, Padding, Sliding, Surplus};

use super::Conv;
use crate::elements::float_at;
use crate::framework::NodePlan;

/// The most axes that the kernels' weights have.
pub const KERNEL_RANK: usize = 5;
const OUTPUTS_PER_TASK: usize = 256;

/// Such a convolution, whose shapes have been checked.
pub struct ManyAxes {
    dtype: DType,
    transposed: bool,
    /// The input and the output channels of each group.
    inputs: usize,
    outputs: usize,
    axes: SmallVec<[SpatialAxis; 4]>,
    pub shape: Dims,
}

/// Window `i` has its tap `t` at `i * stride + t * dilation - before`. It lies on the input, or for
/// a transposed convolution on the output.
struct SpatialAxis {
    input: usize,
    taps: usize,
    stride: i128,
    dilation: i128,
    before: i128,
}

impl ManyAxes {
    pub fn new(
        isa: Isa,
        conv: &Conv,
        dtype: DType,
        [x, weight]: [&[usize]; 2],
        sliding: &[Sliding],
    ) -> Result<Self> {
        ensure!(x.len() == weight.len(), "the weight {weight:?} does not suit an input of {x:?}");
        let (mut shape, mut axes) = (Dims::from_slice(x), SmallVec::new());
        for (axis, &sliding) in (2..).zip(sliding) {
            // Along each axis, it has the rules of a convolution over that axis alone.
            let (input, taps) = (x[axis], weight[axis]);
            let filter = [weight[0], weight[1], taps];
            let filter = FilterShape::new(isa, dtype, &filter, conv.groups, conv.transposed)?;
            let line = Convolution::new(&filter, &[x[0], x[1], input], &[sliding])?;
            (shape[1], shape[axis]) = (line.shape()[1], line.shape()[2]);
            let (windows, covered) =
                if conv.transposed { (input, shape[axis]) } else { (shape[axis], input) };
            let [stride, dilation] = [sliding.stride, sliding.dilation].map(i128::from);
            let extra = if conv.transposed { sliding.output_padding.into() } else { 0 };
            let spanned = (windows as i128 - 1) * stride + (taps as i128 - 1) * dilation + 1;
            let before = match sliding.padding {
                Padding::Explicit([before, _]) => before.into(),
                Padding::Same(surplus) | Padding::ToLength(_, surplus) => {
                    let total = (spanned + extra - covered as i128).max(0);
                    (total + i128::from(surplus == Surplus::Before)) / 2
                }
            };
            axes.push(SpatialAxis { input, taps, stride, dilation, before });
        }
        shape::byte_size(DType::Float64, &shape)?;
        let [inputs, outputs] = [x[1], shape[1]].map(|channels| channels / conv.groups as usize);
        Ok(Self { dtype, transposed: conv.transposed, inputs, outputs, axes, shape })
    }

    /// The products in each sum.
    fn terms(&self) -> usize {
        self.axes.iter().map(|axis| axis.taps).fold(self.inputs, usize::saturating_mul)
    }

    /// States all that [`Self::run`] takes beside its result.
    pub fn plan(&self, plan: &mut NodePlan) -> Result<()> {
        plan.terms(self.terms());
        if self.dtype == DType::Float64 {
            Ok(())
        } else {
            plan.temporary(DType::Float64, &self.shape)
        }
    }

    pub fn run(
        &self,
        ctx: &Context,
        x: &Tensor,
        weight: &Tensor,
        bias: Option<&Tensor>,
    ) -> Result<Tensor> {
        if let Some(bias) = bias {
            ensure!(
                *bias.shape() == self.shape[1..2],
                "the bias {bias} does not suit {} channels",
                self.shape[1]
            );
        }
        let mut sums = ctx.uninit(DType::Float64, &self.shape)?;
        ctx.try_for_each_chunk(sums.fresh::<f64>(), OUTPUTS_PER_TASK, |start, chunk| {
            let progress = ctx.progress();
            for (mut number, sum) in (start..).zip(chunk) {
                let mut index = self.shape.clone();
                for place in index.iter_mut().rev() {
                    (number, *place) = (number / *place, number % *place);
                }
                let bias = bias.map_or(0.0, |bias| float_at_index(bias, &index[1..2]));
                *sum = bias + self.sum(x, weight, &index, &progress)?;
            }
            Ok(())
        })?;
        movement::contiguous(ctx, &sums, self.dtype)
    }

    fn sum(
        &self,
        x: &Tensor,
        weight: &Tensor,
        output: &[usize],
        progress: &Progress,
    ) -> Result<f64> {
        let (group, own) = (output[1] / self.outputs, output[1] % self.outputs);
        let (mut source, mut tap, mut sum) = (Dims::from(output), Dims::from(output), 0.0);
        'terms: for mut number in 0..self.terms() {
            progress.advance(self.axes.len())?;
            for (at, axis) in (2..).zip(&self.axes) {
                (number, tap[at]) = (number / axis.taps, number % axis.taps);
                match axis.source(output[at], tap[at], self.transposed) {
                    Some(place) => source[at] = place,
                    None => continue 'terms,
                }
            }
            source[1] = group * self.inputs + number;
            (tap[0], tap[1]) = if self.transposed { (source[1], own) } else { (output[1], number) };
            sum += float_at_index(x, &source) * float_at_index(weight, &tap);
        }
        Ok(sum)
    }
}

impl SpatialAxis {
    /// The input that a tap joins to an output, if there is one.
    fn source(&self, output: usize, tap: usize, transposed: bool) -> Option<usize> {
        let (output, reach) = (output as i128, tap as i128 * self.dilation - self.before);
        let place = match transposed {
            false => output * self.stride + reach,
            true => Some(output - reach).filter(|it| it % self.stride == 0)? / self.stride,
        };
        usize::try_from(place).ok().filter(|&place| place < self.input)
    }
}

fn float_at_index(tensor: &Tensor, index: &[usize]) -> f64 {
    let distance =
        index.iter().zip(tensor.strides()).map(|(&at, stride)| at as isize * stride).sum();
    float_at(tensor, tensor.offset().wrapping_add_signed(distance))
}
