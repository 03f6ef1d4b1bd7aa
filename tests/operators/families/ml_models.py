"""The linear models and support vector machines of `ai.onnx.ml`, and `CDist`."""

import numpy as np
from harness import MICROSOFT, ML, Node, generator

# In the order of ONNX Runtime's numbers for them.
TRANSFORMS = ["NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO", "PROBIT"]


def labels(draw, count, ints_name="ints"):
    numbers = draw.sample(range(-5, 50), count)
    if draw.chance():
        return {f"classlabels_{ints_name}": numbers}
    return {"classlabels_strings": [f"class é{it}" for it in numbers]}


def allow_for(transform, node):
    if transform != "PROBIT":
        return node
    return node.within("ONNX Runtime's probit cancels in float32 near 1/2", absolute=2e-3)


def floats(draw, count, bound=1.0):
    return [draw.float(-bound, bound) for _ in range(count)]


def samples(draw, features, dtype=np.float32):
    rows = draw.pick([], [1], [draw.int(2, 40)], [draw.int(2, 40)])
    return draw.tensor([*rows, features], dtype, -2, 2)


def affine(draw, rows, features, transform):
    """A probit needs scores that are probabilities."""
    bound, centre = (0.2 / features, 0.5) if transform == "PROBIT" else (1, 0)
    return {
        "coefficients": floats(draw, rows * features, bound),
        "intercepts": [centre + it for it in floats(draw, rows, bound / 4)],
        "post_transform": transform,
    }


@generator("LinearRegressor", domain=ML)
def linear_regressor(draw, opset):
    targets, features = draw.pick(None, 1, 2, 5), draw.int(1, 20)
    transform = draw.pick(None, *TRANSFORMS)
    attributes = affine(draw, targets or 1, features, transform)
    if transform != "PROBIT" and draw.chance(0.2):
        del attributes["intercepts"]
    return allow_for(transform, Node(samples(draw, features), targets=targets, **attributes))


@generator("LinearClassifier", domain=ML)
def linear_classifier(draw, opset):
    rows, features = draw.pick(1, 1, 2, 3, 7), draw.int(1, 20)
    classes = draw.pick(0, 2, 2) if rows == 1 else rows
    # For two classes and one score, ONNX Runtime's probit leaves half of its output unwritten.
    transform = draw.pick(None, *(TRANSFORMS[:-1] if rows < classes else TRANSFORMS))
    attributes = affine(draw, rows, features, transform) | (
        labels(draw, classes) if classes else {}
    )
    x = samples(draw, features, draw.dtype("T1"))
    return allow_for(transform, Node(x, outputs=2, multi_class=draw.flag(), **attributes))


def kernel(draw, vectors, features):
    return {
        "kernel_type": draw.pick(None, "LINEAR", "POLY", "RBF", "RBF", "SIGMOID"),
        "kernel_params": [draw.float(0.05, 0.3), draw.float(-1, 1), float(draw.int(1, 4))],
        "support_vectors": floats(draw, vectors * features),
    }


@generator("SVMRegressor", domain=ML)
def svm_regressor(draw, opset):
    vectors, features = draw.pick(0, 1, 6, 40, 1100), draw.int(1, 8)
    attributes = kernel(draw, vectors, features)
    if vectors == 0:
        del attributes["support_vectors"]
    return Node(
        samples(draw, features),
        n_supports=vectors,
        coefficients=floats(draw, vectors or features, 0.05 if vectors > 100 else 1),
        rho=floats(draw, 1),
        one_class=draw.flag(),
        post_transform=draw.pick(None, *TRANSFORMS),
        **attributes,
    )


@generator("SVMClassifier", domain=ML)
def svm_classifier(draw, opset):
    classes, features = draw.pick(2, 2, 3, 4, 6), draw.int(1, 8)
    counts, pairs = draw.ints(classes, 1, 5), classes * (classes - 1) // 2
    attributes = kernel(draw, sum(counts), features) | labels(draw, classes)
    if draw.chance():
        slopes = [draw.float(-2, -0.5) for _ in range(pairs)]
        attributes |= {"prob_a": slopes, "prob_b": floats(draw, pairs)}
    return Node(
        samples(draw, features, draw.dtype("T1")),
        outputs=2,
        vectors_per_class=counts,
        coefficients=floats(draw, sum(counts) * (classes - 1)),
        rho=floats(draw, pairs),
        post_transform=draw.pick(None, None, *TRANSFORMS[:-1]),
        **attributes,
    )


@generator("SVMClassifier", domain=ML)
def svm_without_vectors(draw, opset):
    classes, features = draw.int(3, 6), draw.int(1, 8)
    return Node(
        samples(draw, features),
        outputs=2,
        coefficients=floats(draw, classes * features),
        rho=floats(draw, 1),
        kernel_params=[0.0, 0.0, 0.0],
        post_transform=draw.pick(None, *TRANSFORMS[:-1]),
        **labels(draw, classes),
    )


@generator("CDist", domain=MICROSOFT)
def distances(draw, opset):
    dtype, features = draw.pick(np.float32, np.float64), draw.int(2, 12)
    a, b = (draw.tensor([draw.int(1, most), features], dtype) for most in (9, 40))
    return Node(a, draw.maybe_weight(b), metric=draw.pick("sqeuclidean", "euclidean"))
