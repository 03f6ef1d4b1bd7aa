"""Text encoders and language models."""

import exporters
import numpy as np
import samples
import transformers
from catalogue import Oracle, Trial, built, model, recorded
from exporters import Call

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
T5 = "google-t5/t5-small"
GPT2 = "distilbert/distilgpt2"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


def export_bert(path, exporter, attention, **options):
    module = transformers.AutoModel.from_pretrained(MINILM, attn_implementation=attention)
    call = Call(module, lambda bert, ids, types, mask: bert(ids, mask, types)[:2])
    return exporter(path, call, samples.sentences(MINILM), ["tokens", "pooled"], **options)


@model
def bert(path):
    return export_bert(path, exporters.torchscript, "eager", opset=14)


@model
def bert_dynamo(path):
    return export_bert(path, exporters.dynamo, "sdpa")


@model
def bert_opset23(path):
    return export_bert(path, exporters.dynamo, "sdpa", opset=23)


def cache_of(outputs):
    """A decoder's cache, by the names that its next step takes."""
    return {
        name.replace("present", "past_key_values"): value
        for name, value in outputs.items()
        if name.startswith("present")
    }


def merged_decoder_cases(path, first, heads, head_width):
    """A first step on an empty cache, and a second on the first one's."""
    oracle = Oracle(path)
    batch = len(first["input_ids"])
    empty = np.zeros((batch, heads, 0, head_width), np.float32)
    first |= {name: empty for name in oracle.inputs if name.startswith("past_key_values")}
    first["use_cache_branch"] = np.array([False])
    length = first["input_ids"].shape[1]
    first["cache_position"] = np.arange(length)
    outputs = oracle.run(first)
    second = first | cache_of(outputs)
    second["input_ids"] = outputs["logits"][:, -1:].argmax(-1)
    second["use_cache_branch"] = np.array([True])
    second["cache_position"] = np.int64([length])
    return [first, second]


@model
def t5_encoder(path):
    exporters.optimum(path, T5, "text2text-generation-with-past", "encoder_model")
    return Trial(samples.sentences(T5))


@model
def t5_decoder(path):
    exporters.optimum(path, T5, "text2text-generation-with-past", "decoder_model_merged")
    source = samples.sentences(T5)[-1]
    first = {
        "input_ids": np.zeros((len(source["input_ids"]), 1), np.int64),
        "encoder_attention_mask": source["attention_mask"],
        "encoder_hidden_states": recorded(built("t5-encoder"), "output")[-1]["last_hidden_state"],
    }
    return Trial(merged_decoder_cases(path, first, heads=8, head_width=64))


def prompt(repository, layers=None):
    """The start of a sentence, with an empty cache."""
    config = transformers.AutoConfig.from_pretrained(repository)
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    ids = tokenizer("The capital of France is a city that").input_ids
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    empty = np.zeros((1, heads, 0, config.hidden_size // config.num_attention_heads), np.float32)
    return {
        "input_ids": np.int64([ids]),
        "attention_mask": np.ones((1, len(ids)), np.int64),
        "position_ids": np.arange(len(ids))[None],
    } | dict.fromkeys(cache_names("past_key_values", layers or config.num_hidden_layers), empty)


def cache_names(prefix, layers):
    return [f"{prefix}.{layer}.{part}" for layer in range(layers) for part in ("key", "value")]


def decoder_trial(path, first):
    """A prompt, and the next token on its cache."""
    outputs = Oracle(path).run(first)
    length = first["input_ids"].shape[1]
    second = cache_of(outputs) | {
        "input_ids": outputs["logits"][:, -1:].argmax(-1),
        "attention_mask": np.ones((1, length + 1), np.int64),
        "position_ids": np.int64([[length]]),
    }
    return Trial([first, second])


@model
def gpt2(path):
    exporters.optimum(path, GPT2, "text-generation-with-past", "model")
    return decoder_trial(path, prompt(GPT2))


@model
def smollm2(path):
    exporters.optimum(path, SMOLLM2, "text-generation-with-past", "model")
    return decoder_trial(path, prompt(SMOLLM2))


@model
def smollm2_genai(path):
    """Its first layers, with GroupQueryAttention and skip norms."""
    exporters.genai(path, SMOLLM2, "fp32", "num_hidden_layers=4")
    return decoder_trial(path, prompt(SMOLLM2, 4))


@model
def smollm2_genai_4bit(path):
    original = built("smollm2-genai")
    exporters.genai(path, SMOLLM2, "int4", "num_hidden_layers=4")
    return Trial(recorded(original), original)


@model
def smollm2_opset23(path):
    """Its first layers, with the standard's own operators for attention and norms."""
    layers = 3

    def step(module, ids, mask, positions, *past):
        cache = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = module(ids, mask, positions, cache).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    module = transformers.AutoModelForCausalLM.from_pretrained(
        SMOLLM2, num_hidden_layers=layers, dtype="float32"
    )
    inputs = prompt(SMOLLM2, layers)
    midway = dict.fromkeys(cache_names("past_key_values", layers), samples.noise(1, 3, 4, 64)) | {
        "input_ids": samples.tokens(1000, 1, 2),
        "attention_mask": np.ones((1, 6), np.int64),
        "position_ids": np.int64([[4, 5]]),
    }
    examples = [inputs, inputs | midway]
    outputs = ["logits", *cache_names("present", layers)]
    exporters.dynamo(path, Call(module, step), examples, outputs, opset=23)
    return decoder_trial(path, inputs)


WORDS = 300
SMALL = {"vocab_size": WORDS, "hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2}


def export_small(path, exporter, module, lengths=(9, 14), **options):
    """On one text, and on three, of which the last is padded."""
    cases = [
        {"ids": samples.tokens(WORDS, count, length), "mask": np.ones((count, length), np.int64)}
        for count, length in zip((1, 3), lengths, strict=True)
    ]
    cases[1]["mask"][-1, -3:] = 0
    call = Call(module, lambda encoder, ids, mask: encoder(ids, attention_mask=mask)[0])
    return exporter(path, call, cases, ["states"], **options)


@model
def deberta(path):
    """DeBERTa-v3's extra small size, but for its vocabulary."""
    config = transformers.DebertaV2Config(
        vocab_size=WORDS,
        hidden_size=384,
        intermediate_size=1536,
        num_hidden_layers=12,
        num_attention_heads=6,
        relative_attention=True,
        pos_att_type=["p2c", "c2p"],
        position_buckets=256,
        position_biased_input=False,
        share_att_key=True,
        norm_rel_ebd="layer_norm",
    )
    return export_small(path, exporters.torchscript, transformers.AutoModel.from_config(config))


@model
def mamba(path):
    module = exporters.small("mamba", **SMALL, use_cache=False)
    return export_small(path, exporters.dynamo, module, lengths=(7, 7))
