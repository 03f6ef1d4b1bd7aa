"""Has NumPy and safetensors write files, converts them in Java, and has the same tools read them.

Converting to another format keeps a fault in reading from being undone by its twin in writing.
"""

import itertools
import json
import os
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
from huggingface_hub import hf_hub_download
from huggingface_hub.serialization import split_state_dict_into_shards_factory
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

Arrays = dict[str, np.ndarray]

DTYPES = [np.dtype(code) for code in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8".split()]  # noqa: SIM905
SHAPES = [(), (0,), (3, 0, 2), (7,), (3, 5), (2, 3, 4), (1,) * 61 + (2, 1, 3)]
WAYS = ["read", "map", "stream", "by name"]
TARGETS = ["out.npz", "out.deflated.npz", "out.safetensors"]
NAMES = ["z", "a/b.c", "größe", "重み😀", 'quote"\\', "two\nlines", "", "x.npy"]
RANDOM = np.random.default_rng(4)


def noise(dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    """Random bits, which include NaNs with payloads and subnormals."""
    bound = 2 if dtype.kind == "b" else 256
    raw = RANDOM.integers(bound, size=int(np.prod(shape)) * dtype.itemsize, dtype=np.uint8)
    return raw.view(dtype).reshape(shape)


def assortment(dtypes: list[np.dtype]) -> Arrays:
    arrays = {f"{dtype}{shape}": noise(dtype, shape) for shape in SHAPES for dtype in dtypes}
    return arrays | {name: noise(np.dtype("f4"), (300, 401)) for name in NAMES}


def load(path: Path) -> Arrays:
    if path.suffix == ".npy":
        return {"x": np.load(path)}
    if path.suffix == ".npz":
        with np.load(path) as archive:
            return {name: archive[f"{name}.npy"] for name in archive.files}
    # The package orders entries by their offsets, so the header is asked for their order.
    arrays = load_file(path)
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    return {name: arrays[name] for name in header if name != "__metadata__"}


def bits(array: np.ndarray) -> tuple[str, tuple[int, ...], bytes]:
    native = array.byteswap() if array.dtype.byteorder == ">" else array
    return array.dtype.name, array.shape, native.tobytes()


class RoundTrips(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        home = os.environ.get("JAVA_HOME")
        java = Path(home, "bin", "java") if home else "java"
        source = Path(__file__).with_name("Converter.java")
        cls.java = cls.enterClassContext(
            subprocess.Popen(
                [java, "-Xmx256m", "-cp", os.environ["TENSORSCOPE_JAR"], source],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                encoding="utf-8",
                env=os.environ | {"LC_ALL": "C.UTF-8"},
            )
        )

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" é重 %41")))

    def ask(self, way: str, source: Path, target: str, view: str = "") -> str:
        print(way, source, self.folder / target, view, sep="\t", file=self.java.stdin, flush=True)
        return self.java.stdout.readline().strip()

    def check(self, way: str, source: Path, target: str, expected: Arrays, view: str = "") -> None:
        self.assertEqual(self.ask(way, source, target, view), "ok")
        actual = load(self.folder / target)
        self.assertEqual(list(actual), list(expected))
        for name, array in expected.items():
            self.assertTrue(bits(actual[name]) == bits(array), f"{name} by {way} to {target}")

    def check_refused(self, source: Path, cause: str) -> None:
        for way in WAYS:
            answer = self.ask(way, source, "out.npz")
            self.assertRegex(answer, f"^io.tensorscope.io.TensorFormatException: .*{cause}")
            self.assertIn("the stream" if way == "stream" else source.name, answer)

    def test_npy_in_every_version_byte_order_and_axis_order(self) -> None:
        source, ways = self.folder / "in.npy", itertools.cycle(WAYS[:3])
        for dtype, shape, endian, order in itertools.product(DTYPES, SHAPES, "<>", "CF"):
            array = np.array(noise(dtype.newbyteorder(endian), shape), order=order)
            with source.open("wb") as file:
                np.lib.format.write_array(file, array, version=(int(RANDOM.integers(1, 4)), 0))
            self.check(next(ways), source, "out.safetensors", {"x": array})

    def test_npy_with_every_spelling_of_a_dtype(self) -> None:
        source, tried = self.folder / "in.npy", 0
        letters = [order + code for order in ["", *"<>|="] for code in np.typecodes["All"]]
        for descr in [*letters, *(name for name in np.sctypeDict if len(name) > 1)]:
            if (dtype := np.dtype(descr)).newbyteorder("=") in [*DTYPES, np.dtype("c16")]:
                with source.open("wb") as file:
                    header = {"descr": descr, "fortran_order": False, "shape": (3,)}
                    np.lib.format.write_array_header_1_0(file, header)
                    file.write(noise(dtype, (3,)).tobytes())
                self.check("read", source, "out.npy", {"x": np.load(source)})
                tried += 1
        self.assertGreater(tried, 130)

    def test_an_npz_with_strings_is_listed_and_says_how_to_read_the_rest(self) -> None:
        np.savez(source := self.folder / "in.npz", labels=["cat", "dog"], x=np.arange(3))
        self.check_refused(source, r"strings.*Npz.names\(path\).*Npz.read\(path, name\)")
        self.check("what can be read", source, "out.npz", {"x": np.arange(3)})

    def test_npy_is_written_as_numpy_writes_it(self) -> None:
        source = self.folder / "in.npy"
        shapes = SHAPES + [(1,) * rank + (12,) for rank in range(40)]
        cases = itertools.product(zip(itertools.cycle(DTYPES), shapes), "CF")
        for (dtype, shape), order in cases:
            np.save(source, np.array(noise(dtype, shape), order=order))
            self.assertEqual(self.ask("read", source, "out.npy"), "ok")
            self.assertEqual((self.folder / "out.npy").read_bytes(), source.read_bytes())

    def test_complex128_goes_in_numpys_formats_alone(self) -> None:
        source = self.folder / "in.npy"
        for endian, target in itertools.product("<>", ["out.npy", *TARGETS[:2]]):
            np.save(source, array := noise(np.dtype(f"{endian}c16"), (3, 5)))
            self.check("read", source, target, {"x": array})
        self.assertIn("no complex128", self.ask("read", source, "out.safetensors"))

    def test_views(self) -> None:
        array, source = noise(np.dtype("i2"), (40, 50, 300)), self.folder / "in.npy"
        views = {"::-1": np.s_[::-1], "3:, ::2, ::-7": np.s_[3:, ::2, ::-7], "5, 6": np.s_[5, 6]}
        for order, view, target in itertools.product("CF", views, ["out.npy", *TARGETS]):
            np.save(source, np.array(array, order=order))
            self.check("map", source, target, {"x": array[views[view]]}, view)

    def test_npz(self) -> None:
        arrays, source = assortment(DTYPES), self.folder / "in.npz"
        arrays["fortran"] = np.asfortranarray(noise(np.dtype(">f8"), (30, 7)))
        for save in [np.savez, np.savez_compressed]:
            save(source, **arrays)
            for way, target in itertools.product(WAYS, TARGETS):
                self.check(way, source, target, arrays)
        for target in TARGETS[:2]:
            with zipfile.ZipFile(self.folder / target) as archive:
                self.assertIsNone(archive.testzip())

    def test_more_entries_than_a_plain_zip_can_count(self) -> None:
        arrays, source = {str(n): np.int32(n) for n in range(66_000)}, self.folder / "in.npz"
        np.savez(source, **arrays)
        self.check("read", source, "out.safetensors", arrays)
        self.assertEqual(self.ask("stream", source, "out.npz"), "ok")
        with np.load(self.folder / "out.npz") as archive:
            self.assertEqual((archive.files, archive["65999"]), (list(arrays), 65_999))

    def test_no_entries(self) -> None:
        np.savez(self.folder / "in.npz")
        save_file({}, self.folder / "in.safetensors")
        for way, source, target in itertools.product(WAYS, ["in.npz", "in.safetensors"], TARGETS):
            self.check(way, self.folder / source, target, {})

    def test_safetensors(self) -> None:
        source, metadata = self.folder / "in.safetensors", {name: name[::-1] for name in NAMES}
        for dtypes, targets in [(DTYPES, TARGETS), ([np.dtype(ml_dtypes.bfloat16)], TARGETS[2:])]:
            arrays = assortment(dtypes)
            save_file(arrays, source, metadata)
            expected = {name: arrays[name] for name in load(source)}
            for way, target in itertools.product(WAYS, targets):
                self.check(way, source, target, expected)
            with safe_open(self.folder / "out.safetensors", "np") as file:
                self.assertEqual(file.metadata(), metadata)

    def test_shards(self) -> None:
        arrays, index = assortment(DTYPES[:4]), self.folder / "model.safetensors.index.json"
        split = split_state_dict_into_shards_factory(
            arrays,
            get_storage_size=lambda array: array.nbytes,
            filename_pattern="model{suffix}.safetensors",
            max_shard_size="1MB",
        )
        self.assertGreater(len(split.filename_to_tensors), 2)
        for shard, names in split.filename_to_tensors.items():
            save_file({name: arrays[name] for name in names}, self.folder / shard)
        contents = {"metadata": split.metadata, "weight_map": split.tensor_to_filename}
        index.write_text(json.dumps(contents, indent=2, sort_keys=True))
        for way in ["read", "map", "by name"]:
            self.check(way, index, "out.npz", dict(sorted(arrays.items())))

    def test_what_no_tensor_can_hold(self) -> None:
        for cause, array in [
            ("pickled", np.array([{}, None])),
            ("long", np.array([1j], np.clongdouble)),
            ("strings", np.array(["a"])),
            ("strings", np.array([b"a"])),
            ("dates", np.array(["2020-01-01"], "M8[D]")),
            ("structured", np.zeros(2, [("a", "f4"), ("é", "i2", (3,))])),
            ("bfloat16", np.zeros(2, ml_dtypes.bfloat16)),
        ]:
            np.save(self.folder / "in.npy", array)
            np.savez_compressed(self.folder / "in.npz", good=np.ones(3), bad=array)
            self.check_refused(self.folder / "in.npy", cause)
            self.check_refused(self.folder / "in.npz", f'"bad".*{cause}')

    @unittest.skipUnless("TENSORSCOPE_TEST_DATA" in os.environ, "TENSORSCOPE_TEST_DATA is not set")
    def test_files_of_old_numpy_versions(self) -> None:
        folder = Path(os.environ["TENSORSCOPE_TEST_DATA"], "numpy-files")
        for name, way in itertools.product(["python3.npy", "win64python2.npy"], WAYS[:3]):
            self.check(way, folder / name, "out.safetensors", {"x": np.ones(2)})
        for name in ["py3-objarr.npy", "py3-objarr.npz"]:
            self.check_refused(folder / name, "pickled")

    @unittest.skipUnless("WITH_GPT2" in os.environ, "pass --gpt2")
    def test_gpt2(self) -> None:
        source = Path(hf_hub_download("openai-community/gpt2", "model.safetensors"))
        weights = load(source)
        self.assertEqual(len(weights), 160)
        for way in WAYS[:3]:
            self.check(way, source, "out.npz", weights)

    @unittest.skipUnless("WITH_LARGE" in os.environ, "pass --large")
    def test_archives_over_4_gib(self) -> None:
        source, large = self.folder / "in.npz", np.zeros(2**32 + 16, np.uint8)
        large[[0, 2**31, -1]] = [1, 2, 3]
        np.savez_compressed(source, large=large, after=np.arange(3))
        for way, target in [("read", "out.npz"), ("stream", "out.deflated.npz")]:
            self.assertEqual(self.ask(way, source, target), "ok")
            actual, source = load(self.folder / target), self.folder / target
            self.assertEqual(actual["large"].shape, large.shape)
            self.assertEqual(list(np.flatnonzero(actual["large"])), [0, 2**31, 2**32 + 15])
            self.assertEqual(list(actual["after"]), [0, 1, 2])
            del actual
        ends = {"large": np.uint8([0, 3]), "after": np.arange(1, 3)}
        self.check("map", self.folder / "out.npz", "ends.npz", ends, "-2:")


if __name__ == "__main__":
    unittest.main()
