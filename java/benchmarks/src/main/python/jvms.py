"""The libraries that run on the JVM, ours and its peers, and how to start a program with one."""

import os
import platform
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from peers import THREADS
from rows import ORT

MODULE = Path(__file__).resolve().parents[3]
BUILD = MODULE / "build"
HARNESS = BUILD / "install/benchmarks/lib"
JAVA = str(Path(os.environ["JAVA_HOME"], "bin/java")) if os.environ.get("JAVA_HOME") else "java"

# No peer may reach the network. Unless told not to, DJL and ONNX Runtime report their use, and DJL
# downloads what it misses. TensorFlow's storage client would ask whether it is in Google's cloud.
ENVIRONMENT = {
    "OPT_OUT_TRACKING": "true",
    "DJL_OFFLINE": "true",
    "ORT_DISABLE_TELEMETRY": "1",
    "NO_GCE_CHECK": "true",
}
OPTIONS = [
    "-DOPT_OUT_TRACKING=true",
    "-Dai.djl.offline=true",
    # Where DJL, ND4J and TensorFlow unpack their native libraries, once.
    f"-DDJL_CACHE_DIR={BUILD}/unpacked/djl",
    f"-Dorg.bytedeco.javacpp.cachedir={BUILD}/unpacked/javacpp",
    # Spares ND4J and TensorFlow a look at the process's size in each allocation.
    "-Dorg.bytedeco.javacpp.maxPhysicalBytes=0",
    f"-Dtensorscope.threads={THREADS}",
    "--enable-native-access=ALL-UNNAMED",
]


@dataclass(frozen=True)
class Library:
    name: str
    # Its classes are this and "Jobs" or "Startup". In lower case, it is a peer's source set.
    prefix: str
    # The jar that has the library's version in its name, up to that version.
    jar: str
    # The jobs of the main rows that it has no op for.
    lacks: tuple[str, ...] = ()

    @property
    def jobs(self) -> str:
        return f"{self.prefix}Jobs"

    @property
    def home(self) -> Path:
        return BUILD / "peers" / self.prefix.lower()

    def jars(self) -> list[Path]:
        """What its users download."""
        return sorted(HARNESS.glob(f"{self.jar}*") if self is OURS else self.home.glob("lib/*"))

    def version(self) -> str:
        name = next(jar.stem for jar in self.jars() if jar.name.startswith(self.jar))
        return name.removeprefix(self.jar)

    def classpath(self) -> list[Path]:
        """The library and our code for it, without the harness."""
        code = HARNESS.glob("benchmarks-*") if self is OURS else [self.home / "classes"]
        return [*self.jars(), *code]

    def run(
        self, program: str, *arguments: object, options: Sequence[str] = (), feed: str = ""
    ) -> str:
        """Runs a program of the harness beside this library, and returns what it prints."""
        return run_java([*self.classpath(), HARNESS / "*"], program, arguments, options, feed)


OURS = Library("TensorScope", "", "tensorscope-")
ONNX_RUNTIME = Library(ORT, "OnnxRuntime", "onnxruntime-", ("sort",))
JVM_PEERS = [
    Library("DJL", "Djl", "pytorch-engine-", ("model",)),
    Library("ND4J", "Nd4j", "nd4j-api-", ("model",)),
    Library("TensorFlow", "TensorFlow", "tensorflow-core-api-", ("layer_norm", "sort", "model")),
    Library(
        "Multik",
        "Multik",
        "multik-core-jvm-",
        ("tanh", "softmax", "layer_norm", "conv_stride_2", "conv_stride_1", "top_10", "model"),
    ),
    ONNX_RUNTIME,
]


def install(peers: list[Library]) -> None:
    """Downloads the peers and compiles our code for them."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit("The JVM peers are set up for Linux x86-64 only.")
    tasks = [f":benchmarks:install{peer.prefix.capitalize()}" for peer in peers]
    subprocess.run([MODULE.parents[1] / "dev", "--quiet", *tasks], check=True, stdout=sys.stderr)


def run_java(
    classpath: list[Path],
    program: str,
    arguments: Sequence[object] = (),
    options: Sequence[str] = (),
    feed: str = "",
) -> str:
    command = [JAVA, *OPTIONS, *options, "-cp", os.pathsep.join(map(str, classpath))]
    command += [f"io.tensorscope.benchmarks.{program}", *map(str, arguments)]
    environment = os.environ | ENVIRONMENT
    java = subprocess.run(command, input=feed, env=environment, capture_output=True, text=True)
    if java.returncode != 0:
        sys.exit(f"{java.stdout}{java.stderr}{program} ended with status {java.returncode}.")
    return java.stdout
