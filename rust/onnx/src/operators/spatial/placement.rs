//! Where the windows over an image lie, for operators that visit them themselves.

use smallvec::SmallVec;
use tensorscope_base::{DType, Result, bail, ensure};
use tensorscope_ops::spatial::{Padding, Pooling, Sliding};

use super::WindowAttributes;

/// The windows along one axis. No sum of a few of these lengths overflows.
#[derive(Clone, Copy)]
pub struct WindowPlacement {
    /// The length of the axis.
    pub len: usize,
    pub windows: usize,
    pub taps: usize,
    pub stride: usize,
    pub dilation: usize,
    /// The padding before the axis.
    pub before: usize,
}

impl WindowPlacement {
    /// The position of a window's tap, which may lie in the padding.
    pub fn position(&self, window: usize, tap: usize) -> i64 {
        (window * self.stride + tap * self.dilation) as i64 - self.before as i64
    }
}

impl WindowAttributes {
    /// The windows of `taps` over an image with these lengths. The padding must be explicit.
    pub(super) fn place(
        &self,
        image: &[usize],
        taps: &[i64],
    ) -> Result<SmallVec<[WindowPlacement; 3]>> {
        ensure!(image.len() == taps.len(), "a window of {taps:?} does not suit {image:?}");
        let sliding = self.sliding(taps.len())?;
        let pooled = Pooling::new(image, taps, &sliding)?.max(DType::UInt8)?;
        let place = |axis: usize| {
            let Sliding { stride, dilation, padding: Padding::Explicit([before, _]), .. } =
                sliding[axis]
            else {
                bail!("it takes no auto_pad")
            };
            let [taps, stride, dilation, before] =
                [taps[axis], stride, dilation, before].map(|it| it as usize);
            let (len, windows) = (image[axis], pooled.shape()[axis]);
            Ok(WindowPlacement { len, windows, taps, stride, dilation, before })
        };
        (0..taps.len()).map(place).collect()
    }
}
