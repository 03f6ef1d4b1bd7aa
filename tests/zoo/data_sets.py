"""Inputs and outputs on disk, in the layout of the ONNX project's cases.

A model's folder has `model.onnx` and `test_data_set_0`, `test_data_set_1` and so on. Each set has
`input_K.pb`, and ONNX Runtime's answers as `output_K.pb`, in the order of the graph. If the model
has lost precision, `original_K.pb` is the answer of the float model that it was made from.
A file named `sound` marks a model whose waveform can be compared only by length and spectrum.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

Value = np.ndarray | list[np.ndarray] | list[dict]
Values = dict[str, Value]


def message(name: str, value: Value):
    if not isinstance(value, list):
        return numpy_helper.from_array(value, name)
    if value and isinstance(value[0], dict):
        # ONNX Runtime hands a map's float32 values to Python as doubles.
        value = [{key: np.float32(item) for key, item in row.items()} for row in value]
    return numpy_helper.from_list(value, name)


def write(folder: Path, role: str, values: Values) -> None:
    folder.mkdir(exist_ok=True)
    for index, (name, value) in enumerate(values.items()):
        (folder / f"{role}_{index}.pb").write_bytes(message(name, value).SerializeToString())


def read_tensors(folder: Path, role: str) -> Values:
    tensors = map(onnx.load_tensor, sorted(folder.glob(f"{role}_*.pb")))
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in tensors}
