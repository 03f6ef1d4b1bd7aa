//! A convolution's weights, packed as the right operand of a product, and its bias.

use tensorscope_base::{DType, Isa, Result, ensure};
use tensorscope_core::{Context, Dims, Layout, Tensor};
use tensorscope_kernels::gemm::{Gemm, Panels};

use super::bytes::depthwise_charge;
use crate::product::{ByteWeight, PackedWeight, WeightShape};

/// All that planning needs to know of a filter.
#[derive(Clone, Debug)]
pub struct FilterShape {
    pub(super) gemm: Gemm,
    pub(super) dtype: DType,
    pub(super) groups: usize,
    /// The input channels of each group.
    pub(super) inputs: usize,
    /// The output channels of each group.
    pub(super) outputs: usize,
    pub(super) window: Dims,
    pub(super) transposed: bool,
    /// Whether the weights and the inputs are bytes.
    pub(super) is_of_bytes: bool,
}

impl FilterShape {
    /// Checks the shape of float weights: `[outputs, inputs / groups, window...]`, or for a
    /// transposed convolution `[inputs, outputs / groups, window...]`. `dtype` is the result's.
    pub fn new(
        isa: Isa,
        dtype: DType,
        weight: &[usize],
        groups: i64,
        transposed: bool,
    ) -> Result<Self> {
        ensure!(dtype.is_float(), "the dtype must be a float, not {dtype}");
        Self::of(Gemm::new(isa, dtype), dtype, weight, groups, transposed)
    }

    /// The same for 8-bit weights and inputs. The result is `int32`, or of the dtype that its
    /// [scaling](crate::product::Scaling::result_dtype) gives.
    pub fn of_bytes(isa: Isa, dtype: DType, weight: &[usize], groups: i64) -> Result<Self> {
        let shape = Self {
            is_of_bytes: true,
            ..Self::of(Gemm::of_bytes(isa, false), dtype, weight, groups, false)?
        };
        // The depthwise kernel takes bytes as floats.
        Ok(if shape.is_depthwise() {
            Self { gemm: Gemm::new(isa, DType::Float32), ..shape }
        } else {
            shape
        })
    }

    fn of(
        gemm: Gemm,
        dtype: DType,
        weight: &[usize],
        groups: i64,
        transposed: bool,
    ) -> Result<Self> {
        ensure!(
            (3..=5).contains(&weight.len()),
            "the weight must have two axes of channels and 1 to 3 more, not shape {weight:?}"
        );
        ensure!(groups > 0, "the number of groups must be positive, not {groups}");
        let (groups, all, each) = (groups as usize, weight[0], weight[1]);
        ensure!(
            all.is_multiple_of(groups) && groups <= all.max(1),
            "the first axis of the weight {weight:?} does not divide into {groups} groups"
        );
        let (inputs, outputs) =
            if transposed { (all / groups, each) } else { (each, all / groups) };
        Ok(Self {
            gemm,
            dtype,
            groups,
            inputs,
            outputs,
            window: weight[2..].into(),
            transposed,
            is_of_bytes: false,
        })
    }

    /// This shape of bytes, for a result of another dtype.
    pub fn giving(&self, dtype: DType) -> Self {
        assert!(self.is_of_bytes);
        Self { dtype, ..self.clone() }
    }

    /// The dtype of the result.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The length of the window along each spatial axis.
    pub fn window(&self) -> &[usize] {
        &self.window
    }

    /// The channels of the result.
    pub fn output_channels(&self) -> usize {
        self.groups.saturating_mul(self.outputs)
    }

    /// No less than packing is charged, with any zero points.
    pub fn packed_bytes(&self) -> u64 {
        let packed = self.packed();
        match (self.is_of_bytes, self.is_depthwise()) {
            (false, _) => packed.charge(),
            (true, false) => ByteWeight::charges(&packed).peak,
            (true, true) => depthwise_charge(&packed),
        }
    }

    /// Whether each channel is a group. They are then packed side by side, as one group.
    pub(super) fn is_depthwise(&self) -> bool {
        self.groups > 1 && self.inputs == 1 && self.outputs == 1
    }

    /// The dtype of the inputs that the kernels read. Bytes go by words, which only move.
    pub(super) fn stage_dtype(&self) -> DType {
        if self.gemm.takes_bytes() { DType::UInt64 } else { self.gemm.accumulator() }
    }

    /// The elements of that dtype in one group of a pixel.
    pub(super) fn stage_channels(&self) -> usize {
        self.gemm.row_bytes(self.inputs) / self.stage_dtype().size()
    }

    pub(super) fn packed(&self) -> WeightShape {
        let (groups, outputs) =
            if self.is_depthwise() { (1, self.groups) } else { (self.groups, self.outputs) };
        let runs = super::volume(self.window.iter().copied());
        WeightShape { gemm: self.gemm, groups, outputs, runs, inputs: self.inputs }
    }

    /// The weights that this was made from, as `[groups, outputs, window..., inputs]`.
    pub(super) fn by_output(&self, weight: &Tensor) -> Result<Tensor> {
        assert_eq!(weight.shape()[2..], self.window[..]);
        let WeightShape { groups, outputs, .. } = self.packed();
        let (first, second) = (weight.strides()[0], weight.strides()[1]);
        let [group, output, input] = match (self.is_depthwise(), self.transposed) {
            (true, _) => [0, first, 0],
            (false, true) => [first * self.inputs as isize, second, first],
            (false, false) => [first * outputs as isize, first, second],
        };
        let axes = [(groups, group), (outputs, output)].into_iter();
        let axes = axes.chain(weight.layout().axes().skip(2)).chain([(self.inputs, input)]);
        weight.with_layout(Layout::from_axes(axes, weight.offset()))
    }
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a box would be an allocation to charge")]
pub(super) enum FilterWeights {
    Floats(PackedWeight),
    Bytes(ByteWeight),
    /// Bytes less their zero points, as floats, and each channel's `int32` sum of those.
    Depthwise(PackedWeight, Tensor),
}

/// Weights and a bias that are ready for any number of convolutions. Clones share the memory.
#[derive(Clone)]
pub struct Filter {
    pub(super) shape: FilterShape,
    pub(super) weights: FilterWeights,
    pub(super) bias: Option<Tensor>,
}

impl Filter {
    /// Packs the float weights that `shape` was made from. Half floats are widened, as each
    /// weight serves many pixels.
    pub fn pack(ctx: &Context, shape: FilterShape, weight: &Tensor) -> Result<Self> {
        assert!(!shape.is_of_bytes);
        let packed = PackedWeight::of_groups(ctx, shape.packed(), &shape.by_output(weight)?)?;
        Ok(Self { shape, weights: FilterWeights::Floats(packed), bias: None })
    }

    /// The same weights, with a bias for each output channel. One of `int32` is added to the sums
    /// of bytes before they are scaled.
    pub fn with_bias(self, bias: Option<&Tensor>) -> Result<Self> {
        let channels = self.shape.output_channels();
        if let Some(shape) = bias.map(Tensor::shape) {
            ensure!(shape == [channels], "the bias must have shape [{channels}], not {shape:?}");
        }
        Ok(Self { bias: bias.cloned(), ..self })
    }

    /// What was packed.
    pub fn shape(&self) -> &FilterShape {
        &self.shape
    }

    /// The panels for the output channels from `first` to the end of its group. It must start a
    /// panel, but need not exist.
    pub(super) fn panels(&self, first: usize) -> Panels {
        let outputs = self.shape.packed().outputs;
        let group = match &self.weights {
            FilterWeights::Floats(weight) | FilterWeights::Depthwise(weight, _) => {
                weight.panels(first / outputs)
            }
            FilterWeights::Bytes(weight) => weight.panels(first / outputs),
        };
        group.columns(first % outputs..outputs, self.shape.gemm.panel_width())
    }
}
