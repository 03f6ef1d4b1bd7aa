"""What ONNX Runtime's tools make of other models: quantised, halved and optimised files."""

from functools import partial
from pathlib import Path

import onnx
import onnxruntime
from catalogue import BUILDERS, Trial, built, recorded, session_options
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType


def dynamic(source: Path, path: Path, weights=QuantType.QInt8, **options) -> None:
    extras = {"EnableSubgraph": True, "DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(
        source, path, weight_type=weights, extra_options=extras, **options
    )


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, source: Path):
        self.cases = iter(recorded(source))

    def get_next(self):
        return next(self.cases, None)


def static(source: Path, path: Path, **options) -> None:
    quantization.quantize_static(onnx.load(source), path, Calibration(source), **options)


qdq = partial(static, quant_format=QuantFormat.QDQ, per_channel=True)
qoperator = partial(static, quant_format=QuantFormat.QOperator, activation_type=QuantType.QUInt8)


def blocks(source: Path, path: Path, **options) -> None:
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, **options)
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))


def bnb4(source: Path, path: Path) -> None:
    from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer

    quantizer = MatMulBnb4Quantizer(onnx.load(source), MatMulBnb4Quantizer.NF4, block_size=64)
    quantizer.process()
    quantizer.model.save_model_to_file(str(path))


def float16(source: Path, path: Path) -> None:
    from onnxruntime.transformers.onnx_model import OnnxModel

    model = OnnxModel(onnx.load(source))
    model.convert_float_to_float16(use_symbolic_shape_infer=False, keep_io_types=True)
    model.save_model_to_file(str(path))


def fused(source: Path, path: Path, kind: str, heads: int, width: int, **switches) -> None:
    """The optimiser for transformers."""
    from onnxruntime.transformers import fusion_options, optimizer

    options = fusion_options.FusionOptions(kind)
    vars(options).update(switches)
    model = optimizer.optimize_model(str(source), kind, heads, width, options)
    model.save_model_to_file(str(path))


def extended(source: Path, path: Path) -> None:
    """The graph as a session saves it, at the highest level that does not tie it to a processor."""
    options = session_options()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(path)
    # This setting would turn signed weights into unsigned ones on some processors.
    options.add_session_config_entry("session.x64quantprecision", "0")
    onnxruntime.InferenceSession(onnx.load(source).SerializeToString(), options)


def variant(name: str, source: str, tool, *, original: str | None = None) -> None:
    """Lists what `tool` makes of `source`. If it has lost precision, `original` has not."""

    def build(path: Path) -> Trial:
        tool(built(source), path)
        return Trial(recorded(built(source)), original and built(original))

    BUILDERS[name] = build


def quantised(source: str, suffix: str, tool) -> None:
    variant(f"{source}-{suffix}", source, tool, original=source)


fused_bert = partial(fused, kind="bert", heads=12, width=384)
products = ["MatMul", "Gemm"]

quantised("bert", "dynamic", dynamic)
quantised("bert", "qdq", partial(qdq, op_types_to_quantize=products))
quantised("bert", "qoperator", partial(qoperator, op_types_to_quantize=products))
quantised("bert", "4bit", partial(blocks, is_symmetric=True, accuracy_level=4))
quantised("bert-dynamo", "4bit-gather", partial(blocks, op_types_to_quantize=("MatMul", "Gather")))
quantised("bert-dynamo", "4bit-qdq", partial(blocks, quant_format=QuantFormat.QDQ))
quantised("bert", "bnb4", bnb4)
quantised("bert", "float16", float16)
variant("bert-fused", "bert", fused_bert)
variant("bert-fused-multihead", "bert", partial(fused_bert, use_multi_head_attention=True))
quantised("bert-fused", "dynamic", dynamic)
quantised("bert-fused", "float16", float16)
variant("bert-extended", "bert", extended)
variant("bert-dynamic-extended", "bert-dynamic", extended, original="bert")

quantised("lstm", "dynamic", dynamic)

quantised("mobilenetv2", "qdq", qdq)
quantised("mobilenetv2", "qoperator", partial(qoperator, per_channel=True))
variant("mobilenetv2-extended", "mobilenetv2", extended)
quantised("resnet18", "dynamic", partial(dynamic, weights=QuantType.QUInt8))
quantised("resnet18", "qoperator", qoperator)
quantised("resnet18", "qdq", qdq)
quantised("resnet18", "float16", float16)
variant("resnet18-qdq-extended", "resnet18-qdq", extended, original="resnet18")
quantised("deeplabv3", "float16", float16)

quantised("whisper-encoder", "dynamic", partial(dynamic, weights=QuantType.QUInt8))
quantised("whisper-decoder", "dynamic", dynamic)
variant("whisper-encoder-fused", "whisper-encoder", partial(fused, kind="bart", heads=6, width=384))
variant("t5-encoder-extended", "t5-encoder", extended)
variant("gpt2-fused", "gpt2", partial(fused, kind="gpt2", heads=12, width=768))
quantised("smollm2-genai", "float16", float16)
quantised("smollm2", "dynamic", dynamic)
quantised("smollm2", "4bit", partial(blocks, is_symmetric=True, accuracy_level=4))
