//! Operators that the standard dropped at opset 10. Old files have them, and ONNX Runtime runs
//! them.

use tensorscope_base::{Result, bail, ensure};
use tensorscope_ops::nn::Activation;

use super::views::Slice;
use super::widening::{formula, widening};
use crate::framework::{Composed, Composite, Definition, Ints, Steps, built, composed};

pub(super) const DEFINITIONS: &[Definition] = &[
    Definition::new("Affine", 1, 1..=1, |spec| {
        let (alpha, beta) = (spec.float_or("alpha", 1.0)?, spec.float_or("beta", 0.0)?);
        formula(move |x| x.times(alpha)?.plus(beta))
    }),
    Definition::new("Crop", 1, 1..=1, |spec| {
        let border = spec.ints("border")?.ok_or_else(|| spec.lacks("border"))?;
        composed(Crop { border, lengths: spec.ints("scale")?.unwrap_or_default() })
    }),
    Definition::new("DynamicSlice", 1, 3..=4, |_| built(Slice)),
    Definition::new("ImageScaler", 1, 1..=1, |spec| {
        spec.attribute_as_input("bias", 1)?;
        widening(Composed(ImageScaler { scale: spec.float_or("scale", 1.0)? }))
    }),
    Definition::new("ParametricSoftplus", 1, 1..=1, |spec| {
        let (alpha, beta) = (spec.float_or("alpha", 1.0)?, spec.float_or("beta", 1.0)?);
        formula(move |x| x.times(beta)?.activate(Activation::Softplus)?.times(alpha))
    }),
    Definition::new("Scale", 1, 1..=1, |spec| {
        let scale = spec.float_or("scale", 1.0)?;
        formula(move |x| x.times(scale))
    }),
    Definition::new("ScaledTanh", 1, 1..=1, |spec| {
        let (alpha, beta) = (spec.float_or("alpha", 1.0)?, spec.float_or("beta", 1.0)?);
        formula(move |x| x.times(beta)?.activate(Activation::Tanh)?.times(alpha))
    }),
];

/// Images without their borders.
struct Crop {
    /// At the left, the top, the right and the bottom.
    border: Ints,
    /// A height and a width that take the place of the last two borders, or nothing.
    lengths: Ints,
}

impl Composite for Crop {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (x, Self { border, lengths }) = (steps.take(0)?, self);
        let (shape, widths) = (x.shape(), tensorscope_core::shape::from_signed(border)?);
        let (&[_, _, height, width], &[left, top, right, bottom]) = (&shape[..], &widths[..])
        else {
            bail!("it needs 4 axes and 4 borders, not {shape:?} and {border:?}")
        };
        let fits = top + bottom <= height && left + right <= width;
        ensure!(fits, "the borders {border:?} do not fit in {shape:?}");
        let [height, width] = match lengths[..] {
            [] => [height - top - bottom, width - left - right],
            [height, width] => [height as usize, width as usize],
            _ => bail!("attribute scale must have 2 items, not {lengths:?}"),
        };
        steps.output(0, x.narrow(2, top, height)?.narrow(3, left, width)?)
    }
}

/// Images times a scale, plus the bias that input 1 has for each channel.
struct ImageScaler {
    scale: f64,
}

impl Composite for ImageScaler {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let mut y = steps.take(0)?.times(self.scale)?;
        let shape = y.shape();
        ensure!(shape.len() == 4, "its input must have 4 axes, not shape {shape:?}");
        if let Some(bias) = steps.optional(1)?.filter(|bias| *bias.shape() != [0]) {
            y = y.plus(bias.reshape(&[shape[1], 1, 1])?)?;
        }
        steps.output(0, y)
    }
}
