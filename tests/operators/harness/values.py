"""Values and their types, as the ONNX project's cases hold them."""

import numpy as np
import onnx
from onnx import MapProto, OptionalProto, SequenceProto, TensorProto, helper, numpy_helper


def type_of(value, with_shape=True):
    if isinstance(value, list):
        return helper.make_sequence_type_proto(type_of(value[0], with_shape=False))
    if isinstance(value, dict):
        key, item = next(iter(value.items()))
        key_code = TensorProto.STRING if isinstance(key, str) else TensorProto.INT64
        item = np.float32(item) if type(item) is float else item
        return helper.make_map_type_proto(key_code, type_of(np.asarray(item)))
    code = helper.np_dtype_to_tensor_dtype(value.dtype)
    return helper.make_tensor_type_proto(code, value.shape if with_shape else None)


def parse_type(text):
    """Reads a type as ONNX Runtime writes it, such as `seq(map(int64,tensor(float)))`."""
    kind, _, inner = text.removesuffix(")").partition("(")
    if kind == "seq":
        return helper.make_sequence_type_proto(parse_type(inner))
    if kind == "optional":
        return helper.make_optional_type_proto(parse_type(inner))
    if kind == "map":
        key, _, item = inner.partition(",")
        return helper.make_map_type_proto(TensorProto.DataType.Value(key.upper()), parse_type(item))
    return helper.make_tensor_type_proto(TensorProto.DataType.Value(inner.upper()), None)


def encode(value, type_: onnx.TypeProto):
    """A `TensorProto`, `SequenceProto`, `MapProto` or `OptionalProto`."""
    match type_.WhichOneof("value"):
        case "sequence_type":
            inner = type_.sequence_type.elem_type
            kind = kind_of(inner)
            items = {f"{kind}_values": [encode(it, inner) for it in value]}
            return SequenceProto(elem_type=getattr(SequenceProto, kind.upper()), **items)
        case "optional_type":
            inner = type_.optional_type.elem_type
            kind = kind_of(inner)
            item = {} if value is None else {f"{kind}_value": encode(value, inner)}
            return OptionalProto(elem_type=getattr(OptionalProto, kind.upper()), **item)
        case "map_type":
            key_type, inner = type_.map_type.key_type, type_.map_type.value_type
            items = encode(list(value.values()), helper.make_sequence_type_proto(inner))
            if key_type == TensorProto.STRING:
                keys = [it.encode() for it in value]
                return MapProto(key_type=key_type, string_keys=keys, values=items)
            return MapProto(key_type=key_type, keys=list(value), values=items)
        case _:
            dtype = helper.tensor_dtype_to_np_dtype(type_.tensor_type.elem_type)
            return numpy_helper.from_array(np.asarray(value).astype(dtype))


def kind_of(type_):
    return type_.WhichOneof("value").removesuffix("_type")


def leaves(message):
    """The tensors in what `encode` gives."""
    if isinstance(message, TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from leaves(inner)
