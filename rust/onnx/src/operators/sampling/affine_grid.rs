//! `AffineGrid`, which makes a grid for `GridSample`.

use tensorscope_base::{Result, ensure};
use tensorscope_core::{Dims, shape};

use crate::framework::{Composite, Steps};

/// Where each affine map in input 0 takes the pixels of an image with the shape in input 1.
pub struct AffineGrid {
    pub aligns_corners: bool,
}

impl Composite for AffineGrid {
    fn compose(&self, steps: &Steps) -> Result<()> {
        let (maps, images) = (steps.take(0)?, steps.input(1)?.read(|it| it.ints(0))?);
        let (given, mut shape) = (maps.shape(), shape::from_signed(&images)?);
        let rank = shape.len().saturating_sub(2);
        let fits = matches!(rank, 2 | 3) && *given == [shape[0], rank, rank + 1];
        ensure!(fits, "maps of shape {given:?} do not suit images of shape {shape:?}");
        shape.remove(1);
        let (lengths, aligns_corners) = (Dims::from_slice(&shape[1..]), self.aligns_corners);
        let points = lengths.iter().copied().fold(1, usize::saturating_mul);
        let centres = steps.tabulate(maps.dtype(), &[points, rank + 1], move |at| {
            let (point, part) = (at / (rank + 1), at % (rank + 1));
            let Some(axis) = rank.checked_sub(part + 1) else { return 1.0 };
            let index = point / lengths[axis + 1..].iter().product::<usize>() % lengths[axis];
            let (index, len) = (index as f64, lengths[axis] as f64);
            match aligns_corners {
                // As in ONNX Runtime, the only pixel of an axis is at 1.
                true => 1.0 - 2.0 * (len - 1.0 - index) / (len - 1.0).max(1.0),
                false => (2.0 * index + 1.0) / len - 1.0,
            }
        })?;
        shape.push(rank);
        steps.output(0, centres.matmul(maps.permute(&[0, 2, 1])?)?.reshape(&shape)?)
    }
}
