//! The macro behind the op tables.
//!
//! A row reads `Variant "javaName" rule { strategy(dtypes) => expression, … }`. An op is defined on
//! the dtypes that its row lists, and the first mention of a dtype wins. Half floats fall back on
//! `f32`.
//!
//! | Strategy | The expression sees | Compiled |
//! |---|---|---|
//! | `auto` | single elements | for each instruction set, and vectorised by the compiler |
//! | `serial` | single elements | once, for work that cannot be vectorised |
//! | `vector` | vectors | for each instruction set |
//! | `widened` | `f32` lanes as `f64` vectors | for each instruction set |
//!
//! The dtypes are `bool`, `signed`, `unsigned`, `integer`, `half`, `f32`, `f64`, `float` (the last
//! two), `complex`, and `bits`: integers of either sign seen as unsigned, which halves the code.

/// Declares an enum of ops from its table.
macro_rules! operations {
    (
        $(#[$doc:meta])*
        $enum:ident $arguments:tt;
        $($variant:ident $name:literal $rule:ident $(($rule_dtype:ident))? {
            $($strategy:ident($($class:ident),+) => $body:expr),+ $(,)?
        })*
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $enum {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl $enum {
            /// Every op, in the order of the discriminants.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name of the Java method.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// How the op chooses its dtypes.
            #[inline]
            pub const fn rule(self) -> Rule {
                match self {
                    $(Self::$variant => Rule::$rule $((DType::$rule_dtype))?,)*
                }
            }

            /// The kernel for operands of exactly this dtype, if there is one.
            #[inline]
            pub fn kernel(self, dtype: DType) -> Option<Kernel> {
                static KERNELS: [[Option<Kernel>; DType::ALL.len()]; $enum::ALL.len()] = [$({
                    let mut row: [Option<Kernel>; DType::ALL.len()] = [None; DType::ALL.len()];
                    $($(operations!(@class $class, row, $strategy $arguments $body);)+)+
                    row
                }),*];
                KERNELS[self as usize][dtype as usize]
            }
        }
    };

    (@class bool, $($rest:tt)*) => {
        operations!(@type tensorscope_base::Bool, [Bool], $($rest)*);
    };
    (@class signed, $($rest:tt)*) => {
        operations!(@type i8, [Int8], $($rest)*);
        operations!(@type i16, [Int16], $($rest)*);
        operations!(@type i32, [Int32], $($rest)*);
        operations!(@type i64, [Int64], $($rest)*);
    };
    (@class unsigned, $($rest:tt)*) => {
        operations!(@type u8, [UInt8], $($rest)*);
        operations!(@type u16, [UInt16], $($rest)*);
        operations!(@type u32, [UInt32], $($rest)*);
        operations!(@type u64, [UInt64], $($rest)*);
    };
    (@class bits, $($rest:tt)*) => {
        operations!(@type u8, [UInt8, Int8], $($rest)*);
        operations!(@type u16, [UInt16, Int16], $($rest)*);
        operations!(@type u32, [UInt32, Int32], $($rest)*);
        operations!(@type u64, [UInt64, Int64], $($rest)*);
    };
    (@class integer, $($rest:tt)*) => {
        operations!(@class signed, $($rest)*);
        operations!(@class unsigned, $($rest)*);
    };
    (@class half, $($rest:tt)*) => {
        operations!(@type tensorscope_base::f16, [Float16], $($rest)*);
        operations!(@type tensorscope_base::bf16, [BFloat16], $($rest)*);
    };
    (@class f32, $($rest:tt)*) => { operations!(@type f32, [Float32], $($rest)*); };
    (@class f64, $($rest:tt)*) => { operations!(@type f64, [Float64], $($rest)*); };
    (@class float, $($rest:tt)*) => {
        operations!(@class f32, $($rest)*);
        operations!(@class f64, $($rest)*);
    };
    (@class complex, $($rest:tt)*) => {
        operations!(@type tensorscope_base::Complex<f32>, [Complex64], $($rest)*);
        operations!(@type tensorscope_base::Complex<f64>, [Complex128], $($rest)*);
    };

    (@type $type:ty, [$($dtype:ident),+], $row:ident, $strategy:ident $arguments:tt $body:expr) => {
        let kernel = $crate::elementwise::loops::kernel!($strategy $type, $arguments => $body);
        $(if $row[DType::$dtype as usize].is_none() {
            $row[DType::$dtype as usize] = Some(kernel);
        })+
    };
}

pub(super) use operations;
