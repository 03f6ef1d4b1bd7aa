"""Our times beside those of the peers that run in Python."""

import tempfile
from pathlib import Path

import numpy as np
from checks import check
from jvms import OURS
from peers import Peer
from rows import JOBS, Row
from tables import Samples, print_times
from timing import Trial, time_ours, time_peer


def measure(row: Row, peers: list[Peer], rounds: int, folder: Path) -> Samples:
    inputs = row.write(folder)
    ways = JOBS[row.job]
    calls = {it.name: it.prepare(ways[it.name], inputs, folder) for it in peers if it.name in ways}

    samples: Samples = {name: [] for name in (OURS.name, *calls)}
    for _ in range(rounds):
        samples[OURS.name] += time_ours(Trial(row.job, folder))
        for name, call in calls.items():
            samples[name] += time_peer(call)

    ours = np.load(folder / "result.npy")
    for name, call in calls.items():
        if name not in row.inexact:
            check(row, f"{OURS.name} against {name}", ours, call.result())
    return samples


def compare(group: str, rows: list[Row], peers: list[Peer], rounds: int) -> None:
    def measure_afresh(row: Row) -> Samples:
        with tempfile.TemporaryDirectory() as folder:
            return measure(row, peers, rounds, Path(folder))

    names = [OURS.name, *(peer.name for peer in peers)]
    print_times(group, names, ((row, measure_afresh(row)) for row in rows))
