//! Single nodes with extreme attributes, shapes and values, which mutating a file's bytes seldom
//! makes.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use tensorscope_base::testing::Seeded;
use tensorscope_base::{DType, ErrorKind, Result, Scalar};
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_core::{Context, Tensor};
use tensorscope_onnx::testing::Message;
use tensorscope_onnx::{Given, Model, Value};
use tensorscope_ops::creation;

/// Valid nodes, as [`TestNode::parse`] reads them.
const NODES: &[&str] = &[
    "AffineGrid align_corners=1 float[2,2,3] int[4]2,1,3,4",
    "BitCast to=6 float[2,3]",
    "BlackmanWindow periodic=0 int[]5",
    "CausalConvWithState dilation=2 float[2,4,5] float[4,1,3] float[4] float[2,4,4]",
    "CausalConvWithState dilation=2 float[2,4,5] float[4,1,3]",
    "CenterCropPad axes=[0,1] float[3,4,2] int[2]5,2",
    "Col2Im strides=[2,1] pads=[1,0,1,0] dilations=[1,2] float[1,8,6] int[2]4,4 int[2]2,2",
    "Compress axis=1 float[2,3] int[3]1,0,1",
    "Crop border=[1,1,1,1] scale=[2,2] float[1,2,5,5]",
    "DFT onesided=1 inverse=1 float[3,5,2] int[]8 int[]1",
    "DFT float[3,5,4,1]",
    "DeformConv group=2 offset_group=1 strides=[1,1] pads=[0,0,0,0] dilations=[1,1] \
     float[1,6,4,4] float[10,3,2,2] float[1,8,3,3] float[10] float[1,4,3,3]",
    "DepthToSpace blocksize=2 float[1,8,2,3]",
    "Det float[2,3,3]",
    "EyeLike k=1 float[2,3]",
    "GlobalLpPool p=3 float[1,2,3,4]",
    "GridSample mode=cubic padding_mode=reflection align_corners=1 float[1,3,4,5] float[1,6,7,2]",
    "GridSample padding_mode=border float[1,2,4,5,6] float[1,2,2,2,3]",
    "GroupNormalization num_groups=2 float[2,4,3] float[4] float[4]",
    "Hardmax axis=1 float[2,3,4]",
    "ImageScaler float[1,2,3,3]",
    "LRN size=3 float[1,4,2,2]",
    "LinearAttention q_num_heads=2 kv_num_heads=1 float[1,3,8] float[1,3,4] float[1,3,5] \
     float[1,1,4,5] float[1,3,4] float[1,3,1]",
    "LpNormalization axis=1 p=1 float[2,3]",
    "LpPool kernel_shape=[2,3] strides=[2,2] pads=[1,0,0,1] dilations=[1,2] ceil_mode=1 float[1,2,6,7]",
    "MaxRoiPool pooled_shape=[2,3] float[2,3,6,7] float[4,5]",
    "MaxUnpool kernel_shape=[2] strides=[2] pads=[0,0] float[1,1,2] int[1,1,2]0,3",
    "MaxUnpool kernel_shape=[2] float[1,1,2] int[1,1,2]0,3 int[3]1,1,5",
    "MeanVarianceNormalization axes=[0,2] float[2,3,4]",
    "MelWeightMatrix int[]4 int[]16 int[]8 float[] float[]",
    "OneHot axis=1 int[3]0,-1,7 int[]4 float[2]",
    "ReverseSequence time_axis=0 batch_axis=1 float[3,2,4] int[2]1,3",
    "RoiAlign output_height=2 sampling_ratio=0 float[2,3,5,6] float[1,4] int[1]1",
    "RoiAlign output_width=2 sampling_ratio=2 mode=max float[2,3,5,6] float[1,4] int[1]1",
    "STFT onesided=1 float[2,9,1] int[]2 float[4] int[]4",
    "SpaceToDepth blocksize=2 float[1,3,4,6]",
    "Unique axis=1 float[2,3,4]",
];

#[derive(Clone, Debug)]
struct TestNode {
    op_type: &'static str,
    attributes: Vec<(&'static str, TestAttribute)>,
    inputs: Vec<TestInput>,
}

#[derive(Clone, Debug)]
enum TestAttribute {
    Int(i64),
    Ints(Vec<i64>),
    Text(&'static str),
}

#[derive(Clone, Debug)]
struct TestInput {
    shape: Vec<usize>,
    /// They repeat to fill the shape. Without any, the input holds floats.
    ints: Vec<i64>,
    floats: [f32; 2],
}

fn numbers<T: std::str::FromStr>(list: &str) -> Vec<T> {
    list.split([',', '[', ']']).filter_map(|it| it.parse().ok()).collect()
}

impl TestNode {
    /// An operator, its attributes, and its inputs, each a shape and any integers that it holds.
    fn parse(text: &'static str) -> Self {
        let mut words = text.split_whitespace();
        let mut node = Self { op_type: words.next().unwrap(), attributes: vec![], inputs: vec![] };
        for word in words {
            if let Some((name, value)) = word.split_once('=') {
                let other = match value.starts_with('[') {
                    true => TestAttribute::Ints(numbers(value)),
                    false => TestAttribute::Text(value),
                };
                node.attributes.push((name, value.parse().map_or(other, TestAttribute::Int)));
            } else {
                let (shape, ints) = word.split_once(']').unwrap();
                let (shape, ints) = (numbers(shape), numbers(ints));
                node.inputs.push(TestInput { shape, ints, floats: [1.0, 1.5] });
            }
        }
        node
    }

    fn mutate(&mut self, random: &mut Seeded) {
        let (max, wide) = (i64::MAX, i64::from(i32::MAX));
        let int = random.pick(&[0, 1, -1, 2, 3, 1000, wide, wide + 2, max / 2, max, i64::MIN]);
        let floats = [f32::NAN, f32::INFINITY, -f32::INFINITY, 1e30, -1e30, 1e9, -3.0, 0.0];
        let chosen = random.below(self.inputs.len());
        let TestInput { shape, ints, floats: own } = &mut self.inputs[chosen];
        let attribute = random.below(self.attributes.len().max(1));
        match (random.below(8), self.attributes.get_mut(attribute)) {
            (0 | 1, Some((_, TestAttribute::Int(value)))) => *value = int,
            (0 | 1, Some((_, TestAttribute::Ints(items)))) => overwrite(items, int, random),
            (2, _) if random.below(2) == 0 => drop(shape.pop()),
            (2, _) => shape.push(1),
            (3 | 4, _) => {
                // Axes of one length often have to agree, so they change together.
                let (old, new) = (1 + random.below(6), random.pick(&[0, 0, 1, 2, 7]));
                let lengths = self.inputs.iter_mut().flat_map(|it| &mut it.shape);
                lengths.filter(|len| **len == old).for_each(|len| *len = new);
            }
            (5, _) if !shape.is_empty() => {
                // With no elements, an axis can be as long as it likes.
                overwrite(shape, random.pick(&[1 << 31, 1 << 55]), random);
                overwrite(shape, 0, random);
            }
            _ if ints.is_empty() => overwrite(own, random.pick(&floats), random),
            _ => overwrite(ints, int, random),
        }
    }

    fn load(&self, ctx: &Context) -> Result<Model> {
        let names = &["a", "b", "c", "d", "e", "f"][..self.inputs.len()];
        let mut node = Message::call(self.op_type, names, &["y"]);
        for (name, value) in &self.attributes {
            let named = Message::default().bytes(1, name);
            let attribute = match value {
                TestAttribute::Int(int) => named.int(20, 2).int(3, *int),
                TestAttribute::Text(text) => named.int(20, 3).bytes(4, text),
                TestAttribute::Ints(ints) => {
                    ints.iter().fold(named.int(20, 7), |it, &int| it.int(8, int))
                }
            };
            node = node.bytes(5, attribute);
        }
        let mut graph =
            Message::default().bytes(1, node).bytes(12, Message::default().bytes(1, "y"));
        for (name, input) in names.iter().zip(&self.inputs) {
            graph = graph.port(11, name, if input.ints.is_empty() { 1 } else { 7 });
        }
        Model::read(ctx, "the model", &mut &graph.model(27)[..])
    }

    fn tensors(&self, ctx: &Context) -> Result<Vec<Tensor>> {
        let tensor = |TestInput { shape, ints, floats }: &TestInput| {
            let dtype = if ints.is_empty() { DType::Float32 } else { DType::Int64 };
            let mut tensor = creation::full(ctx, Scalar::Int(0), dtype, shape)?;
            match dtype {
                DType::Float32 => repeat_into(tensor.fresh(), floats),
                _ => repeat_into(tensor.fresh(), ints),
            }
            Ok(tensor)
        };
        self.inputs.iter().map(tensor).collect()
    }

    /// The output, from a run that is interrupted after so many checks. It has just the memory that
    /// is forecast, unless that is much.
    fn run(&self, ctx: &Context, checks: usize) -> Result<Tensor> {
        const MOST_BYTES: u64 = 8 << 20;
        let (model, inputs) = (self.load(ctx)?, self.tensors(ctx)?);
        let given: Vec<_> = inputs.iter().map(Given::value).collect();
        let required = model.required_bytes(ctx, &given, None).ok().filter(|&it| it <= MOST_BYTES);
        let account = ctx.account().child("run".into(), required.or(Some(MOST_BYTES)))?;
        let made = AtomicUsize::new(0);
        let is_interrupted = || made.fetch_add(1, SeqCst) >= checks;
        let limited = Context::new(&account, ctx.pool(), ctx.isa()).interruptible(&is_interrupted);
        let mut inputs: Vec<_> = inputs.into_iter().map(Value::from).collect();
        let outcome = model.run_values(&limited, &mut inputs, &model.new_run(ctx)?);
        if let (Err(error), Some(_)) = (&outcome, required) {
            assert!(
                !matches!(error.kind(), ErrorKind::OutOfMemory(_)),
                "beyond the forecast: {error}"
            );
        }
        Ok(outcome?[0].tensor().unwrap().clone())
    }
}

fn overwrite<T>(items: &mut [T], value: T, random: &mut Seeded) {
    items[random.below(items.len())] = value;
}

fn repeat_into<T: Copy>(target: &mut [T], values: &[T]) {
    target.iter_mut().zip(values.iter().cycle()).for_each(|(it, value)| *it = *value);
}

#[test]
fn they_give_an_answer_or_an_error_within_the_forecast() {
    const MUTANTS: usize = 200;
    let (fixture, mut random) = (Fixture::with(2, 64 << 20), Seeded(13));
    let (ctx, mut answered, mut failures) = (fixture.ctx(), 0, Vec::new());
    for text in NODES {
        let valid = TestNode::parse(text);
        valid.run(&ctx, usize::MAX).unwrap_or_else(|error| panic!("{text}: {error}"));
        for _ in 0..MUTANTS {
            let mut node = valid.clone();
            (0..=random.below(3)).for_each(|_| node.mutate(&mut random));
            match panic::catch_unwind(AssertUnwindSafe(|| node.run(&ctx, 100).is_ok())) {
                Ok(is_answered) => answered += usize::from(is_answered),
                Err(_) => failures.push(format!("{node:?}")),
            }
        }
    }
    assert!(failures.is_empty(), "these panicked:\n{}", failures.join("\n"));
    assert_eq!(ctx.account().used(), 0);
    // Both outcomes must be common, or the mutants do not reach the kernels.
    let all = NODES.len() * MUTANTS;
    assert!((all / 5..all * 4 / 5).contains(&answered), "{answered} of {all} gave an answer");
}

#[test]
fn bad_arguments_are_named() {
    let fixture = Fixture::new();
    for (text, words) in [
        ("RoiAlign float[2,1,3,3] float[1,4] int[1]2", "in image 2, but there are 2"),
        ("ReverseSequence float[3,2] int[2]1,4", "a length of 4 is not from 0 to 3"),
        ("MaxUnpool kernel_shape=[2] float[1,1,2] int[1,1,2]0,-1", "index -1 is out of bounds"),
        ("STFT float[1,4,1] int[]1 float[5]", "a frame of 5 is longer than the signal of 4"),
        ("DFT float[1,4,3]", "length 1 for real numbers, or 2 for complex ones"),
        ("OneHot int[1]0 int[]0 float[2]", "the depth must be positive"),
        ("BitCast to=7 float[2]", "float32 and int64 differ in width"),
        ("Det int[2,2]1", "it needs floats, not int64"),
    ] {
        let error = TestNode::parse(text).run(&fixture.ctx(), usize::MAX).unwrap_err().to_string();
        assert!(error.contains(words), "{text}: {error}");
    }
}

#[test]
fn long_work_on_little_data_stops() {
    let fixture = Fixture::new();
    for text in [
        "RoiAlign sampling_ratio=2000000000 float[1,1,3,3] float[1,4] int[1]0",
        "DFT onesided=1 float[102,16384,1]",
        "Det float[700,700]",
    ] {
        let mut node = TestNode::parse(text);
        // An elimination ends early at a pivot of zero, which a NaN never is.
        node.inputs[0].floats[0] = f32::NAN;
        let error = node.run(&fixture.ctx(), 100).unwrap_err();
        assert!(matches!(error.kind(), ErrorKind::Interrupted), "{text}: {error}");
    }
}

#[test]
fn a_region_far_larger_than_its_image_takes_no_longer() {
    let (fixture, mut node) =
        (Fixture::new(), TestNode::parse("RoiAlign float[1,1,3,3] float[1,4] int[1]0"));
    let ctx = fixture.ctx();
    node.inputs[0].floats = [2.0; 2];
    let (model, mut inputs) = (node.load(&ctx).unwrap(), node.tensors(&ctx).unwrap());
    inputs[1] = ctx.tensor(&[-1e6f32, -1e6, 1e6, 1e6], &[1, 4]).unwrap();
    let mean = to_vec::<f64>(&model.run(&ctx, &inputs, &|_| Ok(())).unwrap()[0])[0];
    // Along each axis, the samples at -1 to 3 meet the image.
    assert!((mean * 4e12 / (2.0 * 25.0) - 1.0).abs() < 1e-5, "{mean}");
}
