//! `MatMulBnb4`: weights that are one of sixteen levels, times the largest magnitude in their
//! block.

use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_core::shape;

use super::bands::{Banded, WeightEncoding, check_input};
use crate::elements::elements;
use crate::framework::{Composite, Inputs, NodeCall, Operator, Spec, Steps, composed};

/// The magnitudes of the 4-bit float, in twelfths. Its highest bit is the sign.
const FP4_TWELFTHS: [f32; 8] = [0.0, 0.0625, 8.0, 12.0, 4.0, 6.0, 2.0, 3.0];

/// The quantiles of the normal distribution that QLoRA's "normal float" stands for.
#[rustfmt::skip]
const NF4: [f32; 16] = [
    -1.0, -0.696_192_8, -0.525_073_05, -0.394_917_5, -0.284_441_38, -0.184_773_43, -0.091_050_036, 0.0,
    0.079_580_3, 0.160_930_2, 0.246_112_3, 0.337_915_24, 0.440_709_83, 0.562_617, 0.722_956_84, 1.0,
];

/// Blocks run through the stored matrix as if it were flat, and a byte's high half comes first.
struct Levels {
    levels: [f32; 16],
    /// `[N, K]`, whose rows are outputs if `is_by_output`.
    stored: [usize; 2],
    is_by_output: bool,
    block_len: usize,
}

pub fn matmul_bnb4(spec: &mut Spec) -> Result<Box<dyn Operator>> {
    let needed = |name| spec.int(name)?.ok_or_else(|| spec.lacks(name));
    let levels = match needed("quant_type")? {
        0 => std::array::from_fn(|code| FP4_TWELFTHS[code % 8] / [12.0, -12.0][code / 8]),
        1 => NF4,
        other => bail!("attribute quant_type must be 0 or 1, not {other}"),
    };
    let lengths = shape::from_signed(&[needed("N")?, needed("K")?, needed("block_size")?])?;
    ensure!(lengths[2] > 0, "a block must have an element");
    composed(MatMulBnb4(Banded(Levels {
        levels,
        stored: [lengths[0], lengths[1]],
        is_by_output: spec.flag("transB", true)?,
        block_len: lengths[2],
    })))
}

struct MatMulBnb4(Banded<Levels>);

impl Composite for MatMulBnb4 {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let dtype = steps.input(0)?.dtype();
        ensure!(dtype.widened() == DType::Float32, "it cannot multiply {dtype}");
        let wide = |index| steps.input(index)?.cast(DType::Float32);
        steps.output(0, steps.apply(&self.0, [wide(0)?, steps.input(1)?, wide(2)?])?.cast(dtype)?)
    }
}

impl WeightEncoding for Levels {
    fn sides(&self) -> [usize; 2] {
        let [rows, cols] = self.stored;
        if self.is_by_output { [rows, cols] } else { [cols, rows] }
    }

    fn check(&self, inputs: &dyn Inputs) -> Result<()> {
        let len = self.stored[0] * self.stored[1];
        check_input(inputs, 1, DType::UInt8, len.div_ceil(2))?;
        check_input(inputs, 2, DType::Float32, len.div_ceil(self.block_len))
    }

    fn decoder<'a>(
        &'a self,
        call: &'a NodeCall,
    ) -> Result<impl Fn([usize; 2], &mut [f32]) -> Result<()> + Sync + 'a> {
        let (bytes, scales) = (elements::<u8>(call.input(1)?), elements::<f32>(call.input(2)?));
        let Self { ref levels, stored: [_, cols], is_by_output, block_len } = *self;
        let level = move |at: usize| levels[usize::from(bytes[at / 2] >> (4 - at % 2 * 4) & 15)];
        Ok(move |[output, input]: [usize; 2], mut weights: &mut [f32]| {
            if !is_by_output {
                for (weight, at) in weights.iter_mut().zip((input..).map(|it| it * cols + output)) {
                    *weight = level(at) * scales[at / block_len];
                }
                return Ok(());
            }
            let mut at = output * cols + input;
            while !weights.is_empty() {
                let (scale, len) = (scales[at / block_len], block_len - at % block_len);
                let run = weights.split_off_mut(..len.min(weights.len())).expect("the run fits");
                run.iter_mut().zip(at..).for_each(|(weight, at)| *weight = level(at) * scale);
                at += run.len();
            }
            Ok(())
        })
    }
}
