//! Carries out a plan.

use std::ops::Range;

use tensorscope_base::{Progress, Result};
use tensorscope_core::{Context, SharedSlice};
use tensorscope_kernels::gemm::{Batch, Epilogue, Matrix, Panels, Strided};

use super::plan::{Problem, ProductMethod, ProductPlan, Rounds, transposed};
use super::small::SmallProducts;
use super::split::{Split, SplitSide, TaskPart, Work};
use super::tiled::{PieceColumns, ProductPiece, Tiled};
use super::{Product, ProductAxis, Right};

/// What packing or adding one element costs, as the split counts.
const ELEMENT_COST: usize = 32;

/// What the tasks of one call share. Rows and columns are those of the product as it is computed,
/// which may be transposed.
pub(super) struct ProductCall<'a> {
    pub product: &'a Product<'a>,
    pub problem: &'a Problem,
    pub plan: &'a ProductPlan,
}

impl ProductCall<'_> {
    /// # Safety
    /// The product's operands must be valid, and its result this call's alone. `scratch` must be
    /// aligned and of the planned size.
    #[inline]
    pub unsafe fn all(&self, ctx: &Context, scratch: &mut [u8]) -> Result<()> {
        let (gemm, split) = (self.problem.gemm, &self.plan.split);
        let (sums, rest) = scratch.split_at_mut(self.plan.regions[0]);
        let (shared, workspaces) = rest.split_at_mut(self.plan.regions[1]);
        let sums = (!sums.is_empty()).then(|| SharedSlice::new(sums));
        // SAFETY: the caller's promise. The split gives each part of each item to one task, and
        // the plan chose the method for such matrices.
        unsafe {
            match (&self.plan.method, self.plan.rounds) {
                (ProductMethod::Small(method), _) => {
                    split.run(ctx, workspaces, |part, workspace| {
                        self.small(method, part, workspace, &ctx.progress())
                    })
                }
                (ProductMethod::MatrixVector(method), _) => {
                    split.run(ctx, workspaces, |part, workspace| {
                        let (rows, progress) = (part.cols, ctx.progress());
                        part.items.into_iter().try_for_each(|item| {
                            let whole = self.piece(item);
                            let PieceColumns::Strided(column) = whole.right else {
                                unreachable!("it is tiled")
                            };
                            let matrices =
                                [whole.left.block(rows.clone(), 0..whole.left.cols), column];
                            let to = self.target(item, sums).starting_at(rows.start as isize, 0);
                            method.run(gemm, matrices, &to, workspace, &progress)
                        })
                    })
                }
                (ProductMethod::Tiled(method), None) => {
                    split.run(ctx, workspaces, |part, workspace| {
                        let item = |item| Some((self.piece(item), self.target(item, sums)));
                        tiled(method, &part, &item, workspace, &ctx.progress())
                    })
                }
                (ProductMethod::Tiled(method), Some(rounds)) => self.in_rounds(
                    ctx,
                    (method, rounds),
                    sums,
                    SharedSlice::new(shared),
                    workspaces,
                ),
            }?;
            sums.map_or(Ok(()), |sums| self.add_up(ctx, sums))
        }
    }

    /// The matrices of product number `index`.
    #[inline]
    fn matrices(&self, index: usize) -> [Matrix; 3] {
        let [left, right, out] = self.problem.matrices;
        let (offsets, size) = (self.product.offsets(index), out.rows * out.cols);
        let matrices = [
            left.shifted(offsets.left),
            right.shifted(offsets.right),
            out.shifted((index * size) as isize),
        ];
        if self.plan.transposes { transposed(&matrices) } else { matrices }
    }

    /// The operands of an item.
    fn piece(&self, item: usize) -> ProductPiece {
        let (ProductPlan { slabs, slab_depth, .. }, gemm) = (*self.plan, self.problem.gemm);
        let [left, right, out] = self.matrices(item / slabs);
        let right = match self.product.right {
            Right::Strided(_) => PieceColumns::Strided(right),
            Right::Packed(_, panels) => PieceColumns::Packed(panels),
        };
        let first = item % slabs * slab_depth;
        ProductPiece { gemm, left, right }.block(
            0..out.rows,
            0..out.cols,
            first..left.cols.min(first + slab_depth),
        )
    }

    fn epilogue(&self, index: usize) -> Epilogue {
        let epilogue = self.product.epilogue(index, self.problem.matrices[2]);
        if self.plan.transposes { epilogue.transposed() } else { epilogue }
    }

    /// The sums of an item, where they are kept in scratch.
    fn kept_sums(&self, item: usize, sums: SharedSlice<u8>) -> Matrix {
        let [.., Matrix { rows, cols, .. }] = self.matrices(0);
        Matrix::row_major(sums.as_mut_ptr(), self.problem.gemm.accumulator(), rows, cols)
            .shifted((item * rows * cols) as isize)
    }

    /// Where an item's sums go.
    fn target(&self, item: usize, sums: Option<SharedSlice<u8>>) -> Epilogue {
        sums.map_or_else(|| self.epilogue(item), |sums| Epilogue::plain(self.kept_sums(item, sums)))
    }

    /// # Safety
    /// As for [`Self::all`], and no other thread may have this part.
    #[inline]
    unsafe fn small(
        &self,
        method: &SmallProducts,
        part: TaskPart,
        workspace: &mut [u8],
        progress: &Progress,
    ) -> Result<()> {
        let TaskPart { mut items, rows, cols } = part;
        let inner = self.product.batch.last().unwrap_or(&ProductAxis::UNIT);
        let (a, b) = if self.plan.transposes {
            (inner.right, inner.left)
        } else {
            (inner.left, inner.right)
        };
        while !items.is_empty() {
            let [left, right, out] = self.matrices(items.start);
            let batch = Batch {
                first: [
                    left.block(rows.clone(), 0..left.cols),
                    right.block(0..right.rows, cols.clone()),
                    out.block(rows.clone(), cols.clone()),
                ],
                steps: [a, b, (out.rows * out.cols) as isize],
                count: items.len().min(inner.len - items.start % inner.len),
            };
            // SAFETY: the caller's promise, and the run stays within the innermost axis.
            unsafe { method.run(self.problem.gemm, &batch, workspace, progress) }?;
            items.start += batch.count;
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Self::all`], with the regions of the scratch.
    unsafe fn in_rounds(
        &self,
        ctx: &Context,
        (method, rounds): (&Tiled, Rounds),
        sums: Option<SharedSlice<u8>>,
        shared: SharedSlice<u8>,
        workspaces: &mut [u8],
    ) -> Result<()> {
        let (gemm, first) = (self.problem.gemm, self.piece(0));
        let (rows, cols, width) = (first.left.rows, first.cols(), gemm.panel_width());
        let (items, stride) =
            (self.problem.count * self.plan.slabs, gemm.workspace_stride(rounds.depth));
        let panels_of = |item: usize| {
            Panels::at(shared.as_mut_ptr().wrapping_add(item * rounds.item_bytes), stride, cols)
        };
        let packing = Work {
            cost: items * cols * rounds.depth * ELEMENT_COST,
            items,
            rows: SplitSide { len: rounds.depth, unit: gemm.depth_unit().max(32) },
            cols: SplitSide { len: cols, unit: width },
            preferred_cols: 4,
        };
        let packing = Split::new(&packing, self.plan.split.participants);

        for start in (0..first.left.cols.max(1)).step_by(rounds.depth) {
            // The last slab may end in an earlier round.
            let within = |whole: &ProductPiece, depth: Range<usize>| {
                let [first, end] =
                    [depth.start, depth.end].map(|at| whole.left.cols.min(start + at));
                first..end
            };
            packing.run(ctx, &mut [(); 0], |part, _| {
                for item in part.items {
                    let whole = self.piece(item);
                    let piece =
                        whole.block(0..0, part.cols.clone(), within(&whole, part.rows.clone()));
                    let panels = panels_of(item).columns(part.cols.clone(), width);
                    let target =
                        panels.origin.wrapping_add(gemm.plain().panel_bytes(part.rows.start));
                    if piece.left.cols > 0 {
                        // SAFETY: no other task has these rows of these panels.
                        unsafe { piece.prepare(target.cast_mut(), stride) };
                    }
                }
                Ok(())
            })?;
            let item = |item: usize| {
                let (whole, to) = (self.piece(item), self.target(item, sums));
                let depth = within(&whole, 0..rounds.depth);
                let waiting = Strided { dtype: gemm.accumulator(), ..to.out };
                let to = if depth.end == whole.left.cols { to } else { Epilogue::plain(waiting) };
                let left = whole.left.block(0..rows, depth.clone());
                let piece = ProductPiece {
                    gemm: gemm.plain(),
                    left,
                    right: PieceColumns::Packed(panels_of(item)),
                };
                (start == 0 || !depth.is_empty())
                    .then(|| (piece, Epilogue { earlier: (start > 0).then_some(waiting), ..to }))
            };
            self.plan.split.run(ctx, workspaces, |part, workspace| {
                // SAFETY: the caller's promise, and this round's panels are ready.
                unsafe { tiled(method, &part, &item, workspace, &ctx.progress()) }
            })?;
        }
        Ok(())
    }

    /// Adds each product's slabs in order, and finishes them.
    ///
    /// # Safety
    /// As for [`Self::all`], once every item's sums have been written.
    unsafe fn add_up(&self, ctx: &Context, sums: SharedSlice<u8>) -> Result<()> {
        let (Problem { gemm, count, .. }, slabs) = (*self.problem, self.plan.slabs);
        let Matrix { rows, cols, .. } = self.kept_sums(0, sums);
        let work = Work {
            cost: count * slabs * rows * cols * ELEMENT_COST,
            items: count,
            rows: SplitSide { len: rows, unit: 16 },
            cols: SplitSide::whole(cols),
            preferred_cols: 1,
        };
        Split::new(&work, self.plan.split.participants).run(ctx, &mut [(); 0], |part, _| {
            let progress = ctx.progress();
            for index in part.items {
                let slab = |slab| {
                    self.kept_sums(index * slabs + slab, sums).block(part.rows.clone(), 0..cols)
                };
                let to = self.epilogue(index).starting_at(part.rows.start as isize, 0);
                // SAFETY: no other task has these rows of this product, in any slab.
                unsafe {
                    for other in 1..slabs {
                        gemm.finish(
                            &slab(other),
                            &Epilogue::accumulating(slab(0), true),
                            &progress,
                        )?;
                    }
                    gemm.finish(&slab(0), &to, &progress)?;
                }
            }
            Ok(())
        })
    }
}

/// Computes a part of each item that has operands and a target.
///
/// # Safety
/// Those must be valid, and no other thread may have this part.
unsafe fn tiled(
    method: &Tiled,
    part: &TaskPart,
    item: &dyn Fn(usize) -> Option<(ProductPiece, Epilogue)>,
    workspace: &mut [u8],
    progress: &Progress,
) -> Result<()> {
    for (whole, to) in part.items.clone().filter_map(item) {
        let piece = whole.block(part.rows.clone(), part.cols.clone(), 0..whole.left.cols);
        let to = to.starting_at(part.rows.start as isize, part.cols.start);
        // SAFETY: the caller's promise.
        unsafe { method.run(&piece, &to, workspace, progress) }?;
    }
    Ok(())
}
