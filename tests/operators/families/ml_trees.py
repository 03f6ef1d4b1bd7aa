"""The tree ensembles of `ai.onnx.ml`."""

from dataclasses import dataclass

import numpy as np
from harness import ML, Node, generator

from .ml_models import TRANSFORMS, allow_for, labels

FEATURES = 4
MODES = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]
MEMBER = len(MODES)


@dataclass(eq=False)
class Split:
    """A child of None is a leaf."""

    feature: int
    mode: int
    threshold: float
    if_true: "Split | None"
    if_false: "Split | None"


def grow(draw, depth, modes):
    if depth == 0 or draw.chance(0.15):
        return None
    children = [grow(draw, depth - 1, modes) for _ in range(2)]
    return Split(draw.int(0, FEATURES - 1), draw.pick(*modes), draw.int(-3, 3) / 2, *children)


def forest(draw, mode_count=MEMBER):
    modes = range(mode_count) if draw.chance() else [draw.int(0, mode_count - 1)]
    return [grow(draw, draw.int(1, 6), modes) for _ in range(draw.pick(1, 3, 8, 21))]


def samples(draw, dtype):
    """Values that often equal a threshold, or differ from one by less than a float32 can."""
    shape = [draw.pick(1, 1, 5, 8, 19, 300), FEATURES + draw.int(0, 2)]
    x = (draw.rng.integers(-4, 5, shape) / 2).astype(dtype)
    if x.dtype == np.float64:
        x += draw.rng.choice([0, 1e-12, -1e-12], shape)
    if x.dtype.kind == "f":
        x[draw.rng.random(shape) < 0.1] = draw.pick(np.nan, np.nan, np.inf, -np.inf)
    return x


def by_ids(draw, prefix, votes):
    """The attributes before version 5. `votes()` gives a leaf's weight for each of its targets."""
    nodes, weights = [], []

    def visit(tree, ids, split):
        own, place = next(ids), len(nodes)
        nodes.append((tree, own, 0, "LEAF", 0.0, 0, 0))
        if split is None:
            weights.extend((tree, own, *it) for it in votes().items())
            return own
        children = [visit(tree, ids, it) for it in (split.if_true, split.if_false)]
        mode = f"BRANCH_{MODES[split.mode]}"
        nodes[place] = (tree, own, split.feature, mode, split.threshold, *children)
        return own

    for tree, root in enumerate(forest(draw)):
        visit(tree, iter(range(1000)), root)
    names = ["treeids", "nodeids", "featureids", "modes", "values", "truenodeids", "falsenodeids"]
    attributes = columns("nodes", names, nodes)
    attributes["nodes_missing_value_tracks_true"] = draw.maybe(draw.ints(len(nodes), 0, 1))
    shuffled = draw.sample(weights, len(weights))
    return attributes | columns(prefix, ["treeids", "nodeids", "ids", "weights"], shuffled)


def columns(prefix, names, rows):
    lists = map(list, zip(*rows, strict=True))
    return {f"{prefix}_{name}": it for name, it in zip(names, lists, strict=True)}


def with_doubles(draw, opset, x, attributes):
    """From version 3, the numbers for an input of doubles may be doubles."""
    if opset >= 3 and x.dtype == np.float64 and draw.chance(0.7):
        for name in ("nodes_values", "target_weights", "class_weights", "base_values"):
            if values := attributes.pop(name, None):
                nudges = draw.rng.choice([0, 1e-12], len(values))
                attributes[f"{name}_as_tensor"] = np.array(values) + nudges
    return attributes


def some_targets(draw, count):
    return draw.sample(range(count), draw.pick(1, count, draw.int(1, count)))


def weight(draw, transform):
    """A probit needs totals that are probabilities."""
    return draw.float(0.01, 0.04) if transform == "PROBIT" else draw.float(-1, 1)


@generator("TreeEnsembleRegressor", domain=ML)
def regressor(draw, opset):
    x = samples(draw, draw.pick(np.float32, np.float64))
    targets, transform = draw.pick(1, 1, 2, 4), draw.pick(None, *TRANSFORMS)
    base = draw.maybe([weight(draw, transform) for _ in range(targets)])

    def votes():
        # ONNX Runtime drops the base of a target that has had no vote.
        voted = range(targets) if base else some_targets(draw, targets)
        return {it: weight(draw, transform) for it in voted}

    attributes = by_ids(draw, "target", votes) | {"base_values": base}
    node = Node(
        x,
        n_targets=targets,
        post_transform=transform,
        aggregate_function=draw.pick(None, "SUM", "AVERAGE", "MIN", "MAX"),
        **with_doubles(draw, opset, x, attributes),
    )
    return allow_for(transform, node)


@generator("TreeEnsembleClassifier", domain=ML)
def many_classes(draw, opset):
    x = samples(draw, draw.dtype("T1"))
    classes, transform = draw.int(3, 5), draw.pick(None, *TRANSFORMS)
    attributes = by_ids(
        draw, "class", lambda: {it: weight(draw, transform) for it in some_targets(draw, classes)}
    )
    attributes["base_values"] = draw.maybe([weight(draw, transform) for _ in range(classes)])
    attributes = with_doubles(draw, opset, x, attributes) | labels(draw, classes, "int64s")
    return allow_for(transform, Node(x, outputs=2, post_transform=transform, **attributes))


@generator("TreeEnsembleClassifier", domain=ML)
def two_classes(draw, opset):
    """One class has all the weights, which are probabilities or margins."""
    x = samples(draw, draw.dtype("T1"))
    voted, (low, high) = draw.pick(0, 0, 0, 1), draw.pick((0, 0.1), (0, 1), (-1, 1))
    attributes = by_ids(draw, "class", lambda: {voted: draw.float(low, high)})
    base = draw.maybe([draw.float(-1, 1)]) if voted == 0 else None
    attributes = with_doubles(draw, opset, x, attributes | {"base_values": base})
    transform = draw.pick(None, "NONE", "LOGISTIC", "SOFTMAX")
    return Node(x, outputs=2, post_transform=transform, **attributes, **labels(draw, 2, "int64s"))


@generator("TreeEnsembleClassifier", domain=ML)
def opposite_margins(draw, opset):
    def votes():
        margin = draw.float(-1, 1)
        return {0: -margin, 1: margin}

    attributes = by_ids(draw, "class", votes) | {"classlabels_int64s": [0, 1]}
    transform = draw.pick(None, "LOGISTIC", "SOFTMAX")
    return Node(samples(draw, np.float32), outputs=2, post_transform=transform, **attributes)


@generator("TreeEnsemble", domain=ML)
def ensemble(draw, opset):
    dtype = draw.pick(np.float32, np.float64)
    targets, transform = draw.pick(1, 2, 4), draw.pick(*TRANSFORMS)
    nodes, leaves, members = [], [], []

    def visit(split):
        """The place of a node or a leaf, and which of the two it is."""
        if split is None:
            leaves.append((draw.int(0, targets - 1), weight(draw, transform)))
            return len(leaves) - 1, 1
        place = len(nodes)
        nodes.append(None)
        if split.mode == MEMBER:
            members.extend([*draw.sample(range(-3, 4), draw.int(1, 6)), np.nan])
        children = *visit(split.if_true), *visit(split.if_false)
        nodes[place] = (split.feature, split.mode, split.threshold, *children)
        return place, 0

    stump = Split(0, 0, 0.0, None, None)
    roots = [visit(it or stump)[0] for it in forest(draw, MEMBER + 1)]
    names = ["featureids", "modes", "splits", "truenodeids", "trueleafs"]
    attributes = columns("nodes", [*names, "falsenodeids", "falseleafs"], nodes)
    attributes |= columns("leaf", ["targetids", "weights"], leaves)
    for name, type_ in {
        "nodes_modes": "uint8",
        "nodes_splits": dtype,
        "leaf_weights": dtype,
    }.items():
        attributes[name] = np.array(attributes[name], type_)
    # ONNX Runtime takes only integers as members, and truncates what it looks for among them.
    x = np.round(samples(draw, dtype)) if members else samples(draw, dtype)
    node = Node(
        x,
        n_targets=targets,
        tree_roots=roots,
        post_transform=TRANSFORMS.index(transform),
        aggregate_function=draw.maybe(draw.int(0, 3)),
        membership_values=np.array(members, dtype) if members else None,
        nodes_missing_value_tracks_true=draw.maybe(draw.ints(len(nodes), 0, 1)),
        **attributes,
    )
    if transform != "NONE":
        node.within("ONNX Runtime transforms doubles as floats", relative=1e-5, absolute=1e-6)
    return allow_for(transform, node)
