"""Takes samples of a call's time, in seconds: on the JVM under JMH, and in Python."""

import json
import timeit
from dataclasses import dataclass
from pathlib import Path

from jvms import HARNESS, OURS, Library, run_java
from peers import Call

SAMPLE_SECONDS = 0.2
SAMPLES_PER_ROUND = 3


@dataclass(frozen=True)
class Trial:
    """One round of a job under JMH. It reads its inputs from the folder and leaves result.npy."""

    job: str
    folder: Path
    warm_up_samples: int = 5
    callers: int = 1

    def options(self, library: Library, forks: int) -> str:
        sample = f"{SAMPLE_SECONDS * 1000:.0f}ms"
        options = [
            ("-p", f"library={library.jobs}"),
            ("-p", f"job={self.job}"),
            ("-p", f"folder={self.folder}"),
            ("-f", forks),
            ("-t", self.callers),
            ("-foe", "true"),
            ("-wi", self.warm_up_samples),
            ("-w", sample),
            ("-i", SAMPLES_PER_ROUND),
            ("-r", sample),
            ("-rf", "json"),
            ("-rff", self.folder / "jmh.json"),
        ]
        return "\t".join(str(word) for option in options for word in option)

    def samples(self) -> list[float]:
        report = json.loads((self.folder / "jmh.json").read_text())
        return [nanoseconds / 1e9 for nanoseconds in report[0]["primaryMetric"]["rawData"][0]]


def time_ours(trial: Trial, jar: Path | None = None) -> list[float]:
    """Runs the trial in a JVM of its own. A jar of another build takes the place of this one's."""
    classpath = [*([jar] if jar else []), *OURS.classpath(), HARNESS / "*"]
    run_java(classpath, "Batch", feed=trial.options(OURS, forks=1))
    return trial.samples()


def time_together(library: Library, trials: list[Trial]) -> list[list[float]]:
    """Runs the trials in one JVM, with a heap that results can fill without it having to grow."""
    lines = "\n".join(trial.options(library, forks=0) for trial in trials)
    library.run("Batch", options=["-Xms2g"], feed=lines)
    return [trial.samples() for trial in trials]


def time_peer(call: Call) -> list[float]:
    timer = timeit.Timer(call.expression, globals=call.namespace)
    # Finding the number of calls that fills a sample is also the warm-up.
    calls = 1
    while (seconds := timer.timeit(calls)) < SAMPLE_SECONDS / 2:
        calls *= 2
    calls = max(1, round(calls * SAMPLE_SECONDS / seconds))
    return [seconds / calls for seconds in timer.repeat(SAMPLES_PER_ROUND, calls)]
