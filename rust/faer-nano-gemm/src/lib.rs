//! Stands in for the crate of this name, whose buffers would not fit an op's share of the stack.
//! faer's small products go where [its large ones](gemm) do.

/// What faer calls.
pub mod planless {
    pub use self::{
        execute as execute_c32, execute as execute_c64, execute as execute_f32,
        execute as execute_f64,
    };

    /// The target's own factor is zero or one.
    ///
    /// # Safety
    /// As for [`gemm::gemm`].
    #[expect(clippy::too_many_arguments, reason = "the signature is faer's choice")]
    pub unsafe fn execute<T: Default + PartialEq + 'static>(
        rows: usize,
        cols: usize,
        depth: usize,
        target: *mut T,
        target_row_stride: isize,
        target_col_stride: isize,
        left: *const T,
        left_row_stride: isize,
        left_col_stride: isize,
        right: *const T,
        right_row_stride: isize,
        right_col_stride: isize,
        target_factor: T,
        factor: T,
        conjugates_left: bool,
        conjugates_right: bool,
    ) {
        // SAFETY: the caller's promise.
        unsafe {
            gemm::gemm(
                rows,
                cols,
                depth,
                target,
                target_col_stride,
                target_row_stride,
                target_factor != T::default(),
                left,
                left_col_stride,
                left_row_stride,
                right,
                right_col_stride,
                right_row_stride,
                target_factor,
                factor,
                false,
                conjugates_left,
                conjugates_right,
                gemm::Parallelism::None,
            );
        }
    }
}
