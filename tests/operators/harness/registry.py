"""The generators, and the versions of each operator that they must cover."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import onnx

ML = "ai.onnx.ml"
MICROSOFT = "com.microsoft"
FIRST_OPSET = 7


@dataclass(frozen=True)
class Operator:
    domain: str
    name: str

    def __str__(self):
        return f"{self.domain}.{self.name}" if self.domain else self.name

    def opsets(self):
        """The first opset of each version, from the one in force at opset 7."""
        first = 1 if self.domain else FIRST_OPSET
        schemas = all_schemas().get(self)
        if not schemas:
            return [first]
        in_force = {max(it.since_version, first): it for it in schemas}
        return [opset for opset, schema in in_force.items() if not schema.deprecated]


@cache
def all_schemas():
    schemas = {}
    for it in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda it: it.since_version):
        schemas.setdefault(Operator(it.domain, it.name), []).append(it)
    return schemas


@dataclass(frozen=True)
class Generator:
    function: Callable
    operator: Operator
    opsets: list[int]
    is_slow: bool

    @property
    def family(self):
        return self.function.__module__.rpartition(".")[2]


GENERATORS: list[Generator] = []


def generator(*names, domain="", since=1, until=None, opsets=None, is_slow=False):
    """Registers `function(draw, opset) -> Case` for each of the named operators.

    It is called for each version from `since` to `until`, or else for just `opsets`. A slow
    one makes a fifth as many cases, and their allocations fail only with `--sweep`.
    """

    def register(function):
        for name in names:
            operator = Operator(domain, name)
            spanned = [it for it in operator.opsets() if since <= it <= (until or it)]
            GENERATORS.append(Generator(function, operator, list(opsets or spanned), is_slow))
        return function

    return register


def uncovered(operator):
    """The versions of an operator that no generator makes cases for."""
    covered = {opset for it in GENERATORS if it.operator == operator for opset in it.opsets}
    return [opset for opset in operator.opsets() if opset not in covered]
