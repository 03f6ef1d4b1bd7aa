"""Recurrent layers."""

import numpy as np
from harness import FLOATS, MICROSOFT, Node, generator, oracle
from harness.registry import Operator

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4, "DynamicQuantizeLSTM": 4}
FUNCTIONS = {"RNN": 1, "GRU": 2, "LSTM": 3, "DynamicQuantizeLSTM": 3}
# Each activation, and how many of alpha and beta it takes.
ACTIVATIONS = {
    **dict.fromkeys(["Relu", "Tanh", "Sigmoid", "Softsign", "Softplus"], 0),
    **dict.fromkeys(["LeakyRelu", "ThresholdedRelu", "Elu"], 1),
    **dict.fromkeys(["Affine", "ScaledTanh", "HardSigmoid"], 2),
}
# The inputs and outputs that `layout` rearranges, each with its axes then.
INPUT_AXES = {0: (1, 0, 2), 5: (1, 0, 2), 6: (1, 0, 2)}
OUTPUT_AXES = [(2, 0, 1, 3), (1, 0, 2), (1, 0, 2)]


def activations(draw, count):
    # A threshold would make a leap of a quantised state that rounds the other way.
    known = [
        it for it in ACTIVATIONS if (draw.op, it) != ("DynamicQuantizeLSTM", "ThresholdedRelu")
    ]
    names = [draw.pick(*known) for _ in range(count)]
    taken = [sum(ACTIVATIONS[it] > which for it in names) for which in (0, 1)]
    taken = [draw.pick(it, it, draw.int(0, it)) for it in taken]
    alphas, betas = ([draw.float(0.1, 0.9) for _ in range(it)] or None for it in taken)
    return {"activations": names, "activation_alpha": alphas, "activation_beta": betas}


class Layer:
    """A layer with time first, in which sums are small enough that errors do not grow."""

    def __init__(self, draw, dtype, is_plain=False):
        gates, direction = GATES[draw.op], draw.pick(None, "forward", "reverse", "bidirectional")
        self.has_memory = gates == 4
        count, self.steps = 1 + (direction == "bidirectional"), draw.int(1, 5)
        batch, depth, width = (draw.pick(*range(1, 6), draw.int(6, 70)) for _ in range(3))

        def tensor(*shape, bound=1.0):
            return draw.tensor(shape, dtype, -bound, bound)

        lengths = draw.tensor([batch], np.int32, draw.pick(0, 1), self.steps)
        self.inputs = [
            tensor(self.steps, batch, depth),
            tensor(count, gates * width, depth, bound=depth**-0.5),
            tensor(count, gates * width, width, bound=width**-0.5),
            draw.maybe(tensor(count, 2 * gates * width, bound=0.3)),
            None if is_plain else draw.maybe(lengths, 0.4),
            draw.maybe(tensor(count, batch, width)),
        ]
        self.attributes = {"hidden_size": width, "direction": direction}
        if self.has_memory:
            memory, peepholes = tensor(count, batch, width), tensor(count, 3 * width, bound=0.5)
            self.inputs += [draw.maybe(memory), draw.maybe(peepholes, 0.4)]
        if draw.op == "GRU":
            self.attributes["linear_before_reset"] = draw.flag()
        self.outputs = [draw.chance(0.8) for _ in range(1 + self.has_memory)]
        self.outputs.insert(draw.int(0, len(self.outputs)), True)
        if is_plain:
            return
        self.attributes["clip"] = draw.maybe(draw.float(0.2, 1.5), 0.3)
        self.attributes["input_forget"] = draw.flag() if self.has_memory else None
        if draw.chance():
            self.attributes |= activations(draw, count * FUNCTIONS[draw.op])

    def node(self, draw, **attributes):
        inputs = [self.inputs[0], *map(draw.maybe_weight, self.inputs[1:])]
        return Node(*inputs, outputs=self.outputs, **self.attributes, **attributes)

    def in_float32(self, draw, opset):
        """All of ONNX Runtime's outputs for the layer in float32."""
        inputs = [
            it.astype(np.float32) if it is not None and it.dtype in FLOATS else it
            for it in self.inputs
        ]
        node = Node(*inputs, outputs=len(self.outputs), **self.attributes)
        return oracle.ask_runtime(*node.build(Operator("", draw.op), opset)).outputs


@generator("RNN", "GRU", "LSTM")
def layer(draw, opset):
    dtype, layout = draw.dtype(), draw.flag() if opset >= 14 else None
    made = Layer(draw, dtype)
    if dtype == np.float32 and not layout:
        return made.node(draw, layout=layout)
    outputs = made.in_float32(draw, opset)
    if layout:
        outputs = [it.transpose(axes) for it, axes in zip(outputs, OUTPUT_AXES, strict=False)]
        made.inputs = [
            it.transpose(INPUT_AXES[index]) if index in INPUT_AXES and it is not None else it
            for index, it in enumerate(made.inputs)
        ]
    expected = [it.astype(dtype) for it, named in zip(outputs, made.outputs, strict=True) if named]
    node = made.node(draw, layout=layout)
    if dtype == np.float64:
        node.within("the answer is in float32", relative=1e-4, of_largest=1e-5)
    return node.runtime_is_wrong("it runs only float32 with time first", expected=expected)


@generator("RNN", "GRU", "LSTM", since=22)
def doubles(draw, opset):
    """The forms that the reference has, to the precision of float64."""
    made = Layer(draw, np.float64, is_plain=True)
    made.outputs = [True] * len(made.outputs)
    return made.node(draw).runtime_is_wrong("it has no float64")


@generator("DynamicQuantizeLSTM", domain=MICROSOFT)
def quantized_lstm(draw, opset):
    made, dtype = Layer(draw, np.float32), np.dtype(draw.pick(np.int8, np.uint8))
    # Without VNNI, ONNX Runtime's products of larger bytes saturate.
    zero = 64 * (dtype == np.uint8)
    for index in (1, 2):
        weight = made.inputs[index].swapaxes(1, 2)
        scale = np.abs(weight).max(axis=draw.pick(1, (1, 2))) / np.float32(63)
        steps = weight / scale.reshape(len(weight), 1, -1)
        made.inputs[index] = (steps.round() + zero).astype(dtype)
        made.inputs += [scale, np.full(scale.shape, zero, dtype)]
    # With an empty sequence, ONNX Runtime's answers differ from one process to the next.
    if made.inputs[4] is not None:
        made.inputs[4] = np.maximum(made.inputs[4], 1)
    # The range of a step takes in the sequences that have ended, in ONNX Runtime as zeros or not
    # by which outputs are wanted.
    is_ragged = made.inputs[4] is not None and made.inputs[4].min() < made.steps
    if is_ragged:
        return made.node(draw).within(
            "it may quantise by another range", of_largest=0.02, absolute=0.01
        )
    if made.inputs[0].size + made.inputs[2].size > 400:
        return made.node(draw).within("some state will round the other way", of_largest=0.004)
    return made.node(draw)
