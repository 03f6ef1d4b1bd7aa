"""A Java runner for each instruction set."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness import wire

LAUNCHER = Path(__file__).parents[1] / "build/install/conformance/bin/conformance"
INSTRUCTION_SETS = ["portable", "avx2", "avx512", "neon"]


@dataclass
class Reply:
    signature: str
    result: Any
    thrown: list[str] | None
    """The exception's class and message."""
    changes: list[np.ndarray | None]
    """The bytes of each input, if they changed."""
    leaked_bytes: int


class Jvm:
    def __init__(self, isa: str) -> None:
        self.isa = isa
        self.start()

    def start(self) -> None:
        options = f"{os.environ.get('JAVA_OPTS', '')} -Dtensorscope.isa={self.isa}"
        self.process = subprocess.Popen(
            [LAUNCHER],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "JAVA_OPTS": options},
        )
        self.greeting = wire.read(self.process.stdout)

    def send(self, request: wire.Request) -> None:
        try:
            self.process.stdin.write(request.message)
            self.process.stdin.flush()
        except BrokenPipeError:
            return  # `receive` reports it.

    def receive(self) -> Reply | None:
        """The reply, or nothing if the runner died, in which case another takes its place."""
        try:
            return Reply(*wire.read(self.process.stdout))
        except EOFError:
            self.stop()
            self.start()
            return None

    def stop(self) -> None:
        self.process.communicate()


def start_all(instruction_sets: list[str]) -> list[Jvm]:
    """A runner for each of these instruction sets that the processor has."""
    running = []
    for jvm in map(Jvm, instruction_sets):
        if isinstance(jvm.greeting, list):
            running.append(jvm)
            continue
        jvm.stop()
        if "tensorscope.isa" not in jvm.greeting or len(instruction_sets) == 1:
            raise SystemExit(jvm.greeting)
    if not running:
        raise SystemExit("no instruction set could be started")
    return running
