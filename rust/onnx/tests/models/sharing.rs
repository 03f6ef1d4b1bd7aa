//! A weight is packed once, however many nodes and branches use it.

use tensorscope_base::DType;
use tensorscope_core::testing::{Fixture, to_vec};
use tensorscope_onnx::testing::Message;
use tensorscope_onnx::{Given, Model};

const SIDE: usize = 512;

/// A node that multiplies `x` by the weight `w`, all of whose elements are one.
#[derive(Clone, Copy, Debug)]
struct Use {
    op: &'static str,
    /// The dtypes of the operands and of the result, with their codes.
    operands: (DType, i64),
    result: i64,
    one: &'static [u8],
    spatial: &'static [i64],
}

const USES: [Use; 5] = {
    let floats = Use {
        op: "MatMul",
        operands: (DType::Float32, 1),
        result: 1,
        one: &1f32.to_le_bytes(),
        spatial: &[],
    };
    let bytes = Use {
        op: "MatMulInteger",
        operands: (DType::UInt8, 2),
        result: 6,
        one: &[1],
        spatial: &[],
    };
    [
        floats,
        Use { operands: (DType::Float16, 10), result: 10, one: &[0, 0x3c], ..floats },
        Use { op: "Conv", spatial: &[1], ..floats },
        bytes,
        Use { op: "ConvInteger", spatial: &[1], ..bytes },
    ]
};

impl Use {
    fn with_weight(self, graph: Message) -> Message {
        let shape = [&[SIDE as i64; 2], self.spatial].concat();
        graph.bytes(
            5,
            Message::tensor("w", self.operands.1, &shape).bytes(9, self.one.repeat(SIDE * SIDE)),
        )
    }

    fn ports(self, outputs: &[&str]) -> Message {
        let input = Message::default().bytes(11, port("x", self.operands.1));
        outputs.iter().fold(input, |graph, name| graph.bytes(12, port(name, self.result)))
    }

    /// The model must hold one copy of the weight, and a run must need no room to pack it.
    fn check(self, graph: Message, conditions: &[bool]) {
        let (fixture, dtype) = (Fixture::new(), self.operands.0);
        let (ctx, weight_bytes) = (fixture.ctx(), (SIDE * SIDE * dtype.size()) as u64);
        let model = Model::read(&ctx, "it", &mut &self.with_weight(graph).model(13)[..]).unwrap();
        let held = ctx.account().used();
        assert!((weight_bytes..weight_bytes * 5 / 4).contains(&held), "{self:?} holds {held}");

        let shape = [1, SIDE, 1];
        let x = ctx.tensor(&self.one.repeat(SIDE), &[SIDE * dtype.size()]).unwrap();
        let mut inputs = vec![x.retyped(dtype, &shape[..2 + self.spatial.len()]).unwrap()];
        inputs.extend(
            conditions
                .iter()
                .map(|&it| ctx.tensor(&[u8::from(it)], &[]).unwrap().reinterpret(DType::Bool)),
        );
        let required = model
            .required_bytes(&ctx, &Vec::from_iter(inputs.iter().map(Given::value)), None)
            .unwrap();
        assert!(required < weight_bytes / 8, "{self:?} needs {required}");
        for output in model.run(&ctx, &inputs, &|_| Ok(())).unwrap().iter() {
            assert_eq!(to_vec::<f64>(output), [SIDE as f64; SIDE]);
        }
    }
}

fn port(name: &str, code: i64) -> Message {
    let tensor = Message::default().bytes(1, Message::default().int(1, code));
    Message::default().bytes(1, name).bytes(2, tensor)
}

fn choice(graph: Message, branches: [&Message; 2], output: &str) -> Message {
    let branch = |node: Message, (name, graph)| {
        node.bytes(5, Message::default().bytes(1, name).bytes(6, graph))
    };
    let named = ["then_branch", "else_branch"].into_iter().zip(branches);
    graph.bytes(1, named.fold(Message::call("If", &["c"], &[output]), branch))
}

#[test]
fn by_nodes() {
    for it in USES {
        let outputs = ["y", "z", "v"];
        it.check(
            outputs
                .iter()
                .fold(it.ports(&outputs), |graph, y| graph.node(it.op, &["x", "w"], &[y])),
            &[],
        );
    }
}

#[test]
fn by_a_node_and_nested_branches() {
    for (it, condition) in USES.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let leaf = Message::graph(&[], &["a"]).node(it.op, &["x", "w"], &["a"]);
        let nested = choice(Message::graph(&[], &["b"]), [&leaf, &leaf], "b");
        let graph = it.ports(&["y", "z"]).bytes(11, port("c", 9)).node(it.op, &["x", "w"], &["z"]);
        it.check(choice(graph, [&leaf, &nested], "y"), &[condition]);
    }
}

#[test]
fn a_table_that_is_also_looked_up_is_held_once() {
    let fixture = Fixture::new();
    let (ctx, floats) = (fixture.ctx(), USES[0]);
    let graph = floats.ports(&["y", "z"]).bytes(11, port("i", 7));
    let graph = graph.node("Gather", &["w", "i"], &["z"]).node("MatMul", &["z", "w"], &["y"]);
    let _model = Model::read(&ctx, "it", &mut &floats.with_weight(graph).model(13)[..]).unwrap();
    assert!(ctx.account().used() < (5 * SIDE * SIDE) as u64);
}

#[test]
fn an_empty_weight_takes_nothing_however_many_outputs_it_claims() {
    for (it, shape) in [(USES[3], &[0, 1 << 30][..]), (USES[4], &[1 << 30, 0, 1])] {
        let fixture = Fixture::with(1, 1 << 20);
        let graph = it.ports(&["y"]).bytes(5, Message::tensor("w", 2, shape)).node(
            it.op,
            &["x", "w"],
            &["y"],
        );
        assert!(Model::read(&fixture.ctx(), "it", &mut &graph.model(13)[..]).is_ok(), "{it:?}");
    }
}
