"""A case, and the table of all functions' cases."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from harness.java import Call
from harness.operands import Draw

Oracle = Callable[..., Any]


@dataclass
class Case:
    """A Java call, and a function that does the same in NumPy, given the receiver and arguments."""

    call: Call
    oracle: Oracle


Cases = Iterator[Case]


@dataclass
class Row:
    family: str
    name: str
    cases: Callable[[Draw], Cases]


TABLE: list[Row] = []


def cases(*names: str, **rows: Any) -> Callable[[Callable[..., Cases]], Callable[..., Cases]]:
    """Registers a generator: `(draw)` for a plain name, and `(draw, name, value)` for each row."""

    def register(generate: Callable[..., Cases]) -> Callable[..., Cases]:
        family = generate.__module__.rpartition(".")[2]
        TABLE.extend(Row(family, name, generate) for name in names)
        for name, value in rows.items():
            TABLE.append(Row(family, name, lambda draw, row=(name, value): generate(draw, *row)))
        return generate

    return register
