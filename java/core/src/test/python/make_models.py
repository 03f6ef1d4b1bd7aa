"""Writes the small models of the tests of io.tensorscope.onnx and .text into the test resources."""

from pathlib import Path

import numpy as np
import onnx
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

FOLDER = Path(__file__).resolve().parents[1] / "resources/io/tensorscope/onnx"

HEADER = '<ir_version: 10, opset_import: ["": 18, "ai.onnx.ml": 3]>'
TEXTS = [
    """decoder (float[1, 2, past, 64] past, float[1, 2, 1, 64] token, bool use_cache)
        => (float[1, 2, ?, 64] present, float total) {
      present = If (use_cache) <
        then_branch = a () => (longer) { longer = Concat <axis = 2> (past, token) },
        else_branch = b () => (first) { first = Identity (token) }>
      total = ReduceSum <keepdims = 0> (token)
    }""",
    """lopsided (float[?] x, int64[1] size) => (float small, float[?] large, hidden) {
      hidden = Neg (x)
      small = ReduceSum <keepdims = 0> (hidden)
      large = ConstantOfShape (size)
    }""",
    """defaulted (float[2] x, float[2] scale) => (float[2] y) <float[2] scale = {2, 3}> {
      y = Mul (x, scale)
    }""",
    """labels (string[?, 1] city, float[?, 2] scores)
        => (int64[?, 1] code, string[?, 1] echo, seq(map(string, float)) odds) {
      code = ai.onnx.ml.LabelEncoder
        <keys_strings = ["Oslo", "Lima"], values_int64s = [1, 2]> (city)
      echo = Identity (city)
      odds = ai.onnx.ml.ZipMap <classlabels_strings = ["no", "yes"]> (scores)
    }""",
    """containers (seq(float[?]) items, map(string, float) features, optional(float[?]) extra)
        => (seq(float[?]) longer, float[1, 2] vector, bool has, optional(float[?]) same) {
      first = Constant <value_int = 0> ()
      head = SequenceAt (items, first)
      longer = SequenceInsert (items, head)
      vector = ai.onnx.ml.DictVectorizer <string_vocabulary = ["a", "b"]> (features)
      has = OptionalHasElement (extra)
      same = Identity (extra)
    }""",
    """endless (float[1] x) => (float[1] y) {
      y = Loop ("", "", x) <body = pass (int64 i, bool on, float[1] a) => (bool again, float[1] b) {
        again = Identity (on)
        b = Neg (a)
      }>
    }""",
    # A token's vector is its id, its position and 1.
    """spelling (int32[?, ?] input_ids, int64[?, ?] attention_mask, int64[?, ?] position_ids,
        float[?, 2, ?, 4] "past_key_values.0.key") => (float[?, ?, 3] last_hidden_state)
        <int64[1] last = {2}> {
      ids = Cast <to = 7> (input_ids)
      a = Unsqueeze (ids, last)
      b = Unsqueeze (position_ids, last)
      c = Unsqueeze (attention_mask, last)
      all = Concat <axis = 2> (a, b, c)
      last_hidden_state = Cast <to = 1> (all)
    }""",
    # A pair's score is the sum of its second text's ids.
    """summing (int64[1, 8] input_ids, int64[1, 8] attention_mask, int64[1, 8] token_type_ids)
        => (float[1, 1] logits) <int64[1] tokens = {1}> {
      second = Mul (input_ids, token_type_ids)
      total = ReduceSum (second, tokens)
      logits = Cast <to = 1> (total)
    }""",
    "noise (float[?] x) => (float[?] y) { y = RandomNormalLike (x) }",
]


def port(
    name: str, shape: list[int | str | None] | None, code: int = TensorProto.FLOAT
) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, code, shape)


def node(op: str, inputs: str, output: str) -> NodeProto:
    return helper.make_node(op, inputs.split(), [output])


def weight(name: str, values: list[int], dtype: str = "float32") -> TensorProto:
    return numpy_helper.from_array(np.array(values, dtype), name)


def save(graph: GraphProto, *, external: bool = False) -> None:
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    data = FOLDER / f"{graph.name}.data"
    data.unlink(missing_ok=True)
    onnx.save(
        model,
        FOLDER / f"{graph.name}.onnx",
        save_as_external_data=external,
        location=data.name,
        size_threshold=0,
    )


def affine(name: str) -> GraphProto:
    nodes = [
        helper.make_node("Mul", ["x", "w"], ["scaled"], name="scale"),
        node("Add", "scaled shift", "y"),
        node("Identity", "x", "same"),
    ]
    inputs = [port("x", ["batch", 3]), port("shift", None)]
    outputs = [port("y", [None, 3]), port("w", [3]), port("same", ["batch", 3])]
    return helper.make_graph(nodes, name, inputs, outputs, [weight("w", [1, 2, 3])])


def chain() -> GraphProto:
    """A run takes long, and only its last node needs much memory."""
    links = 4000
    names = ["x", *(np.base_repr(link, 36) for link in range(links))]
    nodes = [node("Neg", names[link], names[link + 1]) for link in range(links)]
    nodes.append(node("Tile", f"{names[-1]} times", "y"))
    times = weight("times", [64], "int64")
    return helper.make_graph(nodes, "chain", [port("x", [None])], [port("y", [None])], [times])


def main() -> None:
    save(affine("affine"))
    save(affine("external"), external=True)
    save(chain())
    x, places = port("x", [None]), port("y", [1, None], TensorProto.INT64)
    save(helper.make_graph([node("NonZero", "x", "y")], "nonzero", [x], [places]))
    nodes = [node("ImageDecoder", "x", "a"), node("StringSplit", "a", "y")]
    save(helper.make_graph(nodes, "unsupported", [x], [port("y", [], TensorProto.COMPLEX64)]))
    for text in TEXTS:
        model = onnx.parser.parse_model(HEADER + text)
        helper.set_model_props(model, {"names": "{0: 'café'}", "empty": ""})
        onnx.save(model, FOLDER / f"{model.graph.name}.onnx")


if __name__ == "__main__":
    main()
