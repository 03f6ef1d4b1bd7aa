//! The discrete Fourier transform, as a product with a matrix of sines and cosines.

use std::f64::consts::FRAC_PI_2;

use tensorscope_base::{DType, Element, Result, bail, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor, shape};
use tensorscope_ops::linalg::{matmul, matmul_scratch};
use tensorscope_ops::{creation, movement};

use crate::operator::{Call, Inputs, Operator, Plan};
use crate::operators::elementwise::CHUNK;
use crate::operators::formula::with_real;

/// The most elements in a piece of the matrix, unless one column has more.
const PIECE: usize = 1 << 18;

/// The transform along the last axis but one. The last holds real numbers, or real and imaginary
/// parts. Inputs that are missing from the end of a signal count as zeros.
pub struct Transform {
    /// The length of the whole signal.
    pub len: usize,
    pub is_inverse: bool,
    /// Whether the spectrum, which is the input of an inverse, has only its first half.
    pub is_one_sided: bool,
}

/// The sizes of the product.
struct Product {
    /// The shape of the result.
    shape: Dims,
    /// How many floats make a number of the input, and one of the output.
    parts: [usize; 2],
    rows: usize,
    depth: usize,
    columns: usize,
}

impl Product {
    /// The columns in a piece of the matrix.
    fn width(&self) -> usize {
        (PIECE / self.depth).clamp(1, self.columns)
    }

    fn is_trivial(&self) -> bool {
        self.rows == 0 || self.depth == 0
    }
}

impl Transform {
    fn gives_reals(&self) -> bool {
        self.is_inverse && self.is_one_sided
    }

    /// The most numbers in a row of the input.
    pub fn most_inputs(&self) -> usize {
        if self.gives_reals() { self.len / 2 + 1 } else { self.len }
    }

    fn product(&self, dtype: DType, input: &[usize]) -> Result<Product> {
        ensure!(self.len > 0, "it cannot transform a signal of length 0");
        let [ref batch @ .., count, parts @ (1 | 2)] = *input else {
            bail!("the last axis must have length 1 for real numbers, or 2 for complex ones")
        };
        let row = match (self.gives_reals(), self.is_one_sided) {
            (true, _) => [self.len, 1],
            (_, true) => [self.len / 2 + 1, 2],
            _ => [self.len, 2],
        };
        let shape: Dims = batch.iter().copied().chain(row).collect();
        shape::byte_size(dtype, &shape)?;
        let (rows, depth, columns) = (batch.iter().product(), count * parts, row[0] * row[1]);
        Ok(Product { shape, parts: [parts, row[1]], rows, depth, columns })
    }

    /// What float `row` of an input adds to float `column` of its output.
    fn entry(&self, circle: &[[f64; 2]], parts: [usize; 2], row: usize, column: usize) -> f64 {
        let (input, output) = (row / parts[0], column / parts[1]);
        let [cos, sin] = circle[(input as u128 * output as u128 % self.len as u128) as usize];
        let sin = if self.is_inverse { sin } else { -sin };
        let factor = [[cos, sin], [-sin, cos]][row % parts[0]][column % parts[1]];
        let has_twin = self.gives_reals() && input != 0 && 2 * input != self.len;
        let weight = if has_twin { 2.0 } else { 1.0 };
        if self.is_inverse { factor * weight / self.len as f64 } else { factor }
    }

    /// Takes time in proportion to the square of the length.
    fn multiply(&self, ctx: &Context, x: &Tensor, product: &Product) -> Result<Tensor> {
        let &Product { parts, rows, depth, columns, .. } = product;
        let mut circle = ctx.scratch::<[f64; 2]>(self.len)?;
        ctx.for_each_chunk(&mut circle, CHUNK, |start, points| {
            points.iter_mut().zip(start..).for_each(|(it, step)| *it = on_circle(step, self.len));
        })?;
        let signals = x.with_layout(Layout { offset: x.offset(), ..matrix(rows, depth) })?;
        let result = ctx.uninit(x.dtype(), &[rows, columns])?;
        for first in (0..columns).step_by(product.width()) {
            let width = product.width().min(columns - first);
            let mut piece = ctx.uninit(x.dtype(), &[depth, width])?;
            with_real!(x.dtype(), T => ctx.for_each_chunk(piece.fresh::<T>(), CHUNK, |start, chunk| {
                for (entry, at) in chunk.iter_mut().zip(start..) {
                    *entry = self.entry(&circle, parts, at / width, first + at % width).cast();
                }
            }))?;
            let sums = matmul(ctx, &signals, &piece)?;
            movement::assign(ctx, &result.narrow(1, first, width)?, &sums)?;
        }
        result.with_layout(Layout::row_major(&product.shape))
    }
}

fn matrix(rows: usize, columns: usize) -> Layout {
    Layout::row_major(&[rows, columns])
}

/// The cosine and sine of `step / steps` of a turn. They are exact at each quarter.
fn on_circle(step: usize, steps: usize) -> [f64; 2] {
    let (sin, cos) = libm::sincos(FRAC_PI_2 * (4 * step % steps) as f64 / steps as f64);
    [[cos, sin], [-sin, cos], [-cos, -sin], [sin, -cos]][4 * step / steps]
}

impl Operator for Transform {
    fn run(&self, ctx: &Context, call: &mut Call) -> Result<()> {
        let x = call.input(0)?;
        let product = self.product(x.dtype(), x.shape())?;
        call.output(match product.is_trivial() {
            true => creation::full(ctx, 0.0.to_scalar(), x.dtype(), &product.shape)?,
            false => self.multiply(ctx, x, &product)?,
        })
    }

    fn plan(&self, ctx: &Context, plan: &mut Plan) -> Result<()> {
        let dtype = plan.dtype(0)?;
        let product @ Product { rows, depth, columns, .. } =
            &self.product(dtype, plan.shape(0)?)?;
        if !product.is_trivial() {
            let (signals, width) = (matrix(*rows, *depth), product.width());
            let scratch = |width| {
                matmul_scratch(ctx, [(dtype, &signals), (dtype, &matrix(*depth, width))], dtype)
            };
            plan.charge(scratch(width)?.max(scratch(columns % width)?));
            plan.scratch(self.len.saturating_mul(size_of::<[f64; 2]>()));
            plan.temporary(dtype, &[*depth, width])?;
            plan.temporary(dtype, &[*rows, width])?;
            plan.terms(*depth);
        }
        plan.output(dtype, &product.shape)
    }
}
