"""Speech to text, and text to speech."""

import json
from pathlib import Path

import exporters
import numpy as np
import onnx
import samples
from catalogue import Oracle, Trial, built, model, recorded
from huggingface_hub import hf_hub_download

PIPER = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
WHISPER = "openai/whisper-tiny"
TRANSCRIBING = "automatic-speech-recognition-with-past"
PHONEMES = "həlˈoʊ wˈɜːld."  # noqa: RUF001
MORE_PHONEMES = ["ɡˈʊd mˈɔːɹnɪŋ.", "θˈæŋk juː.", "wˈʌt tˈaɪm?", "sˈiː juː sˈuːn."]  # noqa: RUF001
# Kokoro magnifies any change in these values: it rounds the lengths, sums the pitch into angles of
# thousands of radians, and takes the phase of spectra that are almost zero. So ONNX Runtime's own
# waveform changes by half when its optimiser is turned off. With them pinned, samples can agree.
TOUCHY = [
    "/encoder/Div_output_0",
    "/encoder/F0_proj/Conv_output_0",
    "/decoder/decoder/generator/m_source/l_sin_gen/Transpose_3_output_0",
    "/decoder/decoder/generator/STFT_output_0",
]


def read_json(repository, file):
    return json.loads(Path(hf_hub_download(repository, file)).read_text(encoding="utf-8"))


def piper_cases(noise):
    ids = read_json(PIPER, f"{VOICE}.json")["phoneme_id_map"]
    spoken = np.int64([[ids[symbol][0] for symbol in f"^_{'_'.join(PHONEMES)}_$"]])
    inputs = {
        "input": spoken,
        "input_lengths": np.int64([spoken.size]),
        # Noise in the voice, slowness, and noise in the phonemes' lengths.
        "scales": np.float32([noise, 1, 0]),
    }
    return [inputs]


@model
def piper(path):
    exporters.served(path, PIPER, VOICE)
    return Trial(piper_cases(noise=0))


@model
def piper_noisy(path):
    exporters.served(path, PIPER, VOICE)
    return Trial(piper_cases(noise=0.667), is_sound=True)


def kokoro_case(phonemes=PHONEMES):
    ids = read_json(KOKORO, "tokenizer.json")["model"]["vocab"]
    return {
        "input_ids": np.int64([[0, *(ids[symbol] for symbol in phonemes), 0]]),
        # A voice is a vector of about this size.
        "style": samples.noise(1, 256) / 10,
        "speed": np.float32([1]),
    }


@model
def kokoro(path):
    exporters.served(path, KOKORO, "onnx/model.onnx")
    return Trial([kokoro_case()], is_sound=True)


@model
def kokoro_quantized(path):
    exporters.served(path, KOKORO, "onnx/model_quantized.onnx")
    return Trial([kokoro_case()], is_sound=True)


def pinned(path, source, names):
    """A copy in which each named value is an output, and its readers take an input instead."""
    copy = onnx.load(source)
    for node in copy.graph.node:
        node.input[:] = [f"pinned {name}" if name in names else name for name in node.input]
    for name in names:
        for ports, port in [(copy.graph.input, f"pinned {name}"), (copy.graph.output, name)]:
            ports.append(onnx.helper.make_tensor_value_info(port, onnx.TensorProto.FLOAT, None))
    onnx.save(copy, path)


@model
def kokoro_pinned(path):
    exposed = onnx.load(built("kokoro"))
    exposed.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, TOUCHY))
    oracle, cases = Oracle(exposed.SerializeToString()), []
    # Once quantised, one value that rounds the other way moves a whole sentence's pitch. So the
    # loss on one sentence is a matter of chance.
    for inputs in map(kokoro_case, [PHONEMES, *MORE_PHONEMES]):
        values = oracle.run(inputs)
        cases.append(inputs | {f"pinned {name}": values[name] for name in TOUCHY})
    pinned(path, built("kokoro"), TOUCHY)
    return Trial(cases)


@model
def kokoro_quantized_pinned(path):
    original = built("kokoro-pinned")
    pinned(path, built("kokoro-quantized"), TOUCHY)
    return Trial(recorded(original), original)


@model
def whisper_encoder(path):
    from transformers import AutoFeatureExtractor

    exporters.optimum(path, WHISPER, TRANSCRIBING, "encoder_model")
    extractor = AutoFeatureExtractor.from_pretrained(WHISPER)
    features = extractor(samples.sound(48_000), sampling_rate=16_000, return_tensors="np")
    return Trial([dict(features)])


@model
def whisper_decoder(path):
    from text import merged_decoder_cases

    exporters.optimum(path, WHISPER, TRANSCRIBING, "decoder_model_merged")
    heard = recorded(built("whisper-encoder"), "output")[0]["last_hidden_state"]
    # The tokens that ask for an English transcript without times.
    first = {"input_ids": np.int64([[50258, 50259, 50359, 50363]]), "encoder_hidden_states": heard}
    return Trial(merged_decoder_cases(path, first, heads=6, head_width=64))


@model
def conformer(path):
    module = exporters.small(
        "wav2vec2-conformer",
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        conv_dim=[16] * 7,
        max_source_positions=100,
    )
    cases = [{"sound": samples.sound(length)[None]} for length in (6000, 9000)]
    call = exporters.Call(module, lambda conformer, sound: conformer(sound).last_hidden_state)
    return exporters.torchscript(path, call, cases, ["states"])


@model
def encodec(path):
    """A codec, from sound to codes and back."""
    module = exporters.small("encodec", hidden_size=16, num_filters=4, codebook_size=64)
    for layer in module.quantizer.layers:
        layer.codebook.embed.normal_(0, 0.3)
    call = exporters.Call(module, lambda codec, sound: codec(sound, return_dict=False)[:2])
    cases = [{"sound": samples.sound(6400)[None, None]}]
    return exporters.torchscript(path, call, cases, ["codes", "decoded"])
