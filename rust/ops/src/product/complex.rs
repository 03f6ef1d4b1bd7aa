//! A product of complex numbers, from the products of their parts.

use tensorscope_base::Result;
use tensorscope_core::{Context, Layout, Tensor};

use super::{Origin, Product, ProductAxis, Right};
use crate::elementwise::{BinaryOp, binary_in_place};
use crate::movement::assign;
use crate::views::pick;

impl Product<'_> {
    /// The real product of each part on the left with each on the right, which are its first two
    /// batch axes, and how many such pairs there are.
    pub fn of_parts(mut self) -> (Self, usize) {
        let (Origin(left, left_dtype), Right::Strided(Origin(right, right_dtype))) =
            (self.left, self.right)
        else {
            unreachable!("no packed weight is complex")
        };
        let counts = [left_dtype, right_dtype].map(|it| 1 + usize::from(it.is_complex()));
        for axis in self.batch.iter_mut().chain([&mut self.rows, &mut self.depth, &mut self.cols]) {
            axis.left *= counts[0] as isize;
            axis.right *= counts[1] as isize;
        }
        let parts = [
            ProductAxis::new(Some((counts[0], 1)), None),
            ProductAxis::new(None, Some((counts[1], 1))),
        ];
        self.batch.insert_from_slice(0, &parts);
        (self.left, self.dtype) = (Origin(left, left_dtype.part()), self.dtype.part());
        self.right = Right::Strided(Origin(right, right_dtype.part()));
        (self, counts[0] * counts[1])
    }

    /// # Safety
    /// As for [`Self::compute`].
    pub(super) unsafe fn compute_complex(self, ctx: &Context, shape: &[usize]) -> Result<Tensor> {
        let (ctx, result) = (&ctx.for_temporaries(), ctx.zeros(self.dtype, shape)?);
        let (product, pairs) = self.of_parts();
        // SAFETY: the axes reach just the parts of the elements that the caller vouches for.
        let planes = unsafe { product.compute(ctx, &[pairs, result.size()]) }?;
        let plane = |number| pick(&planes, 0, number);
        if pairs == 4 {
            binary_in_place(ctx, BinaryOp::Subtract, &plane(0)?, &plane(3)?)?;
            binary_in_place(ctx, BinaryOp::Add, &plane(1)?, &plane(2)?)?;
        }
        let flat = result.with_layout(Layout::row_major(&[result.size()]))?;
        for (number, part) in flat.parts()?.iter().enumerate().take(pairs) {
            assign(ctx, part, &plane(number)?)?;
        }
        Ok(result)
    }
}
