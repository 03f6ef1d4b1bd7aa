"""Builds models into build/zoo, and prints their folders for the checker.

Usage: build.py [--few] [WORD...]
       build.py --build NAME...

With words, only the models whose names contain one of them. The second form takes whole names.
A model that is there already is left alone; delete its folder to build it again.
"""

import contextlib
import importlib
import logging
import sys
import traceback
import warnings

from catalogue import BUILDERS, built

FAMILIES = ["tabular", "recurrent", "speech", "vision", "scenes", "text", "variants"]
# Quick to build, and with little in common.
FEW = [
    "sklearn-forest",
    "xgboost-classifier",
    "lstm",
    "scripted-loop",
    "piper",
    "resnet18-qoperator",
    "bert-fused",
    "bert-4bit",
]


def chosen(words):
    if words[:1] == ["--build"]:
        return words[1:]
    names = FEW if "--few" in words else list(BUILDERS)
    words = [word for word in words if word != "--few"]
    for word in words:
        if not any(word in name for name in names):
            sys.exit(f"zoo: no name contains {word}; there are {', '.join(names)}")
    return [name for name in names if not words or any(word in name for word in words)]


def main(words):
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    # The PyTorch environment has this optional package, in a version too new for our transformers.
    sys.modules["kernels"] = None
    for family in FAMILIES:
        importlib.import_module(family)
    failed = []
    for name in chosen(words):
        try:
            with contextlib.redirect_stdout(sys.stderr):
                file = built(name)
            print(file.parent)
        except Exception:
            traceback.print_exc()
            failed.append(name)
    if failed:
        sys.exit(f"zoo: could not build {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
