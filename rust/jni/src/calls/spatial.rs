//! Convolution, pooling, resizing and batch norm, with PyTorch's conventions.

use smallvec::SmallVec;
use tensorscope_base::{Result, ensure};
use tensorscope_core::{Context, Dims, Tensor, shape};
use tensorscope_ops::spatial::{
    self, Convolution, ConvolutionEpilogue, Filter, FilterShape, Padding, Pooling, ResizeMode,
    Sliding, Statistics, Surplus,
};
use tensorscope_ops::{reduce, views};

use crate::bridge::OpName;

bridge_enum!(ResizeMode);

bridge! {
    class SpatialCalls of reals;

    /// For each spatial axis, `settings` holds the stride, the dilation, the padding before and
    /// after, and the output padding.
    fn convolve(
        ctx: &Context, _op: OpName, x: &Tensor, weight: &Tensor, bias: Option<&Tensor>,
        settings: &[i32], same_padding: bool, groups: i32, transposed: bool
    ) -> Tensor {
        let mut sliding = read_settings(settings, false);
        let is_extended = sliding.iter().any(|axis| axis.output_padding != 0);
        ensure!(transposed || !is_extended, "only a transposed convolution takes output padding");
        if same_padding {
            sliding.iter_mut().for_each(|axis| axis.padding = Padding::Same(Surplus::After));
        }
        let (rank, dtype) = (sliding.len(), x.dtype());
        let is_batch = check_rank(x, rank)?;
        ensure!(weight.rank() == rank + 2, "the weight must have {} axes, not shape {:?}", rank + 2, weight.shape());
        let shape = FilterShape::new(ctx.isa(), dtype, weight.shape(), groups.into(), transposed)?;
        for (name, tensor) in [("weight", weight), ("bias", bias.unwrap_or(x))] {
            ensure!(tensor.dtype() == dtype, "the {name}, {tensor}, must be {dtype}; convert with astype");
        }
        let batch = if is_batch { x } else { &views::expand_dims(x, &[0])? };
        let filter = Filter::pack(ctx, shape, weight)?.with_bias(bias)?;
        let convolution = Convolution::new(filter.shape(), batch.shape(), &sliding)?;
        let result = convolution.run(ctx, batch, &filter, ConvolutionEpilogue::default())?;
        if is_batch { Ok(result) } else { views::pick(&result, 0, 0) }
    }

    /// `settings` are as for `convolve`.
    fn max_pool(ctx: &Context, _op: OpName, x: &Tensor, window: &[i32], settings: &[i32], ceil: bool) -> Tensor {
        pooling(x, window, settings, ceil)?.max(x.dtype())?.run(ctx, x)
    }

    fn avg_pool(
        ctx: &Context, _op: OpName, x: &Tensor, window: &[i32], settings: &[i32], ceil: bool,
        counts_padding: bool
    ) -> Tensor {
        pooling(x, window, settings, ceil)?.average(x.dtype(), counts_padding)?.run(ctx, x)
    }

    fn adaptive_avg_pool(ctx: &Context, x: &Tensor, lengths: &[i32]) -> Tensor {
        spatial::adaptive_average_pool(x.dtype(), x.shape(), &read_lengths(lengths)?)?.run(ctx, x)
    }

    fn global_avg_pool(ctx: &Context, x: &Tensor) -> Tensor {
        ensure!(x.dtype().is_float(), "the dtype must be a float, not {}", x.dtype());
        reduce::mean(ctx, x, reduce::Axes::of(&spatial_axes(x)?).keep_dims())
    }

    fn global_max_pool(ctx: &Context, x: &Tensor) -> Tensor {
        reduce::max(ctx, x, reduce::Axes::of(&spatial_axes(x)?).keep_dims())
    }

    fn batch_norm(
        ctx: &Context, x: &Tensor, mean: &Tensor, variance: &Tensor, weight: Option<&Tensor>,
        bias: Option<&Tensor>, epsilon: f64
    ) -> Tensor {
        spatial::batch_norm(ctx, x, Statistics { mean, variance, weight, bias, epsilon })
    }

    fn resize(
        ctx: &Context, x: &Tensor, lengths: &[i32], mode: ResizeMode, align_corners: bool, antialias: bool
    ) -> Tensor {
        mode.plan(x.dtype(), x.shape(), &read_lengths(lengths)?, align_corners, antialias)?.run(ctx, x)
    }
}

fn read_settings(settings: &[i32], ceil: bool) -> SmallVec<[Sliding; 3]> {
    let slide = |axis: &[i32; 5]| {
        let [stride, dilation, before, after, output_padding] = axis.map(i64::from);
        Sliding {
            stride,
            dilation,
            padding: Padding::Explicit([before, after]),
            output_padding,
            ceil,
        }
    };
    settings.as_chunks().0.iter().take(3).map(slide).collect()
}

fn read_lengths(lengths: &[i32]) -> Result<Dims> {
    shape::check_rank(lengths.len())?;
    shape::from_signed(&lengths.iter().map(|&len| len.into()).collect::<SmallVec<[i64; 3]>>())
}

/// Returns whether `x` has a batch axis before its channels and `rank` spatial axes.
fn check_rank(x: &Tensor, rank: usize) -> Result<bool> {
    ensure!(
        (rank + 1..=rank + 2).contains(&x.rank()),
        "the input must have {} axes, or {} with no batch, not shape {:?}",
        rank + 2,
        rank + 1,
        x.shape()
    );
    Ok(x.rank() == rank + 2)
}

fn pooling(x: &Tensor, window: &[i32], settings: &[i32], ceil: bool) -> Result<Pooling> {
    let sliding = read_settings(settings, ceil);
    check_rank(x, sliding.len())?;
    let window: SmallVec<[i64; 3]> = window.iter().take(3).map(|&len| len.into()).collect();
    let pooling = Pooling::new(x.shape(), &window, &sliding)?;
    for (axis, len) in sliding.iter().zip(window) {
        if let Padding::Explicit([padding, _]) = axis.padding {
            ensure!(
                padding <= len / 2,
                "the padding {padding} is over half the window's length {len}"
            );
        }
    }
    Ok(pooling)
}

fn spatial_axes(x: &Tensor) -> Result<SmallVec<[i64; 3]>> {
    ensure!(x.rank() > 2, "the input must be [batch, channels, ...] with a third axis, not {x}");
    Ok((2..x.rank() as i64).collect())
}
