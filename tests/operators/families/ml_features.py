"""The preprocessing, the encoders and the maps of `ai.onnx.ml`."""

import numpy as np
from harness import ML, Node, generator

from .ml_models import floats

WORDS = ["", "a", "b", "ab", "é", "long " * 9, "0", "_Unused"]
POOLS = {
    "strings": WORDS,
    "int64s": [-3, -1, 0, 1, 2, 7, 2**40],
    "floats": [-2.5, 0.0, 1.0, np.nan],
}
DTYPES = {"strings": object, "int64s": np.int64, "floats": np.float32}


def features(draw, dtype, most_rank=3, empty=0.0):
    x = draw.tensor(draw.shape(least_rank=1, most_rank=most_rank, empty=empty), dtype)
    return x, x.shape[min(1, x.ndim - 1)]


def some(draw, kind, count):
    """Items that may repeat."""
    return [draw.pick(*POOLS[kind]) for _ in range(count)]


def tensor_of(draw, kind, dtype=None):
    shape = draw.shape(most_rank=3)
    return np.array(some(draw, kind, int(np.prod(shape))), dtype or DTYPES[kind]).reshape(shape)


@generator("Binarizer", domain=ML)
def binarizer(draw, opset):
    x = np.round(draw.tensor(draw.shape()))
    return Node(np.asarray(x), threshold=draw.maybe(draw.int(-4, 4) / 2))


@generator("Scaler", domain=ML)
def scaler(draw, opset):
    x, width = features(draw, draw.dtype())
    count = draw.pick(1, width, width)
    return Node(x, offset=floats(draw, count), scale=floats(draw, count))


@generator("Imputer", domain=ML)
def imputer(draw, opset):
    x, width = features(draw, np.int64)
    count = draw.pick(1, width, width, width + 1)
    if draw.chance(0.3):
        imputed = draw.ints(count, 10, 99)
        return Node(x, imputed_value_int64s=imputed, replaced_value_int64=draw.int(-4, 4))
    x = np.where(x > 1, np.nan, x).astype(np.float32)
    replaced = draw.pick(np.nan, np.nan, 0.0, -1.0)
    return Node(x, imputed_value_floats=floats(draw, count), replaced_value_float=replaced)


@generator("Normalizer", domain=ML)
def normalizer(draw, opset):
    x, _ = features(draw, draw.dtype(), most_rank=2)
    if draw.chance(0.3):
        x[0] = 0
    return Node(x, norm=draw.pick(None, "MAX", "L1", "L2"))


@generator("ArrayFeatureExtractor", domain=ML)
def extractor(draw, opset):
    x, _ = features(draw, draw.dtype())
    x = x.astype(str) if draw.chance(0.3) else x
    places = draw.tensor(draw.shape(most_rank=2, empty=0), np.int64, 0, x.shape[-1] - 1)
    return Node(draw.maybe_weight(x), draw.maybe_weight(places))


@generator("FeatureVectorizer", domain=ML)
def vectorizer(draw, opset):
    rows, dtype, count = draw.int(1, 4), draw.dtype("T1"), draw.int(1, 4)
    shapes = [[rows, *draw.shape(1, 2, empty=0)] for _ in range(count)]
    if rows == 1:
        shapes[0] = [draw.int(1, 5)]
    parts = [draw.tensor(it, dtype) for it in shapes]
    return Node(*parts, inputdimensions=draw.ints(count, 1, 8))


def defaults(draw):
    return {"default_int64": draw.maybe(draw.int(-9, 9)), "default_string": draw.maybe("other")}


@generator("CategoryMapper", domain=ML)
def category_mapper(draw, opset):
    count, x = draw.int(1, 6), tensor_of(draw, draw.pick("strings", "int64s"))
    lists = {f"cats_{kind}": some(draw, kind, count) for kind in ("strings", "int64s")}
    return Node(x, **lists, **defaults(draw))


@generator("LabelEncoder", domain=ML, until=1)
def classes(draw, opset):
    x = tensor_of(draw, draw.pick("strings", "int64s"))
    return Node(x, classes_strings=some(draw, "strings", draw.int(1, 6)), **defaults(draw))


@generator("LabelEncoder", domain=ML, since=2)
def listed_pairs(draw, opset):
    keys, values, count = draw.pick(*POOLS), draw.pick(*POOLS), draw.int(1, 6)
    lists = {f"keys_{keys}": some(draw, keys, count), f"values_{values}": some(draw, values, count)}
    fallbacks = defaults(draw) | {"default_float": draw.maybe(0.5)}
    default = f"default_{values.removesuffix('s')}"
    return Node(tensor_of(draw, keys), **lists, **{default: fallbacks[default]})


@generator("LabelEncoder", domain=ML, since=4)
def tensor_pairs(draw, opset):
    count, dtypes = draw.int(1, 6), DTYPES | {"floats": np.float64}
    keys, values = draw.pick(*POOLS), draw.pick(*POOLS)
    return Node(
        tensor_of(draw, keys, dtypes[keys]),
        keys_tensor=np.array(some(draw, keys, count), dtypes[keys]),
        values_tensor=np.array(some(draw, values, count), dtypes[values]),
        default_tensor=draw.maybe(np.array(some(draw, values, 1), dtypes[values])),
    )


@generator("OneHotEncoder", domain=ML)
def one_hot(draw, opset):
    given = draw.pick(*POOLS)
    kind = "strings" if given == "strings" else "int64s"
    x = tensor_of(draw, given, draw.pick(np.float32, np.float64) if given == "floats" else None)
    if given != "floats" and draw.chance(0.3):
        return Node(x, zeros=0, **{f"cats_{kind}": POOLS[kind]})
    return Node(x, zeros=draw.maybe(1), **{f"cats_{kind}": some(draw, kind, draw.int(1, 6))})


@generator("ZipMap", domain=ML)
def zip_map(draw, opset):
    """ONNX Runtime sorts the keys of a map."""
    kind = draw.pick("strings", "int64s")
    keys = sorted(draw.sample(POOLS[kind], draw.int(1, 6)))
    scores = draw.tensor([*draw.pick([], [1], [4], [0]), len(keys)])
    return Node(scores, **{f"classlabels_{kind}": keys})


@generator("DictVectorizer", domain=ML)
def dict_vectorizer(draw, opset):
    kind = draw.pick("strings", "int64s")
    x = {key: draw.float(-4, 4) for key in some(draw, kind, draw.int(1, 6))}
    vocabulary = some(draw, kind, draw.int(1, 8))
    return Node(x, **{f"{kind.removesuffix('s')}_vocabulary": vocabulary})


@generator("CastMap", domain=ML)
def cast_map(draw, opset):
    return Node(
        {key: draw.float(-400, 400) for key in draw.sample(range(9), draw.int(1, 6))},
        cast_to=draw.pick("TO_FLOAT", "TO_INT64", "TO_STRING"),
        map_form=draw.pick("DENSE", "SPARSE"),
        max_map=draw.int(1, 12),
    )
