"""Fetches the public test data from its makers' packages.

Usage: fetch.py FOLDER

The ONNX project's cases are those that the lists beside this file name. They are under the Apache
License 2.0, and NumPy's tables and samples under the BSD 3-Clause License.
"""

import io
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# Later versions of ONNX do not ship their cases.
ONNX, NUMPY = "onnx==1.22.0", "numpy==2.4.6"
FUNCTIONS = """arccos arccosh arcsin arcsinh arctan arctanh cos cosh exp expm1 log log10 log1p log2
    sin sinh tan tanh"""
SAMPLES = ["py3-objarr.npy", "py3-objarr.npz", "python3.npy", "win64python2.npy"]


def wheel(requirement):
    """Always the one for Linux, so that any system can fetch it."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        command += ["--disable-pip-version-check"]
        command += ["--platform=manylinux_2_28_x86_64", "--python-version=3.11"]
        subprocess.run([*command, "--dest", folder, requirement], check=True)
        return zipfile.ZipFile(io.BytesIO(next(Path(folder).iterdir()).read_bytes()))


def write_archive(path, source, members):
    """`members` maps each name in the archive to one in `source`."""
    with tarfile.open(path, "w:gz") as archive:
        for name, member in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = source.getinfo(member).file_size
            archive.addfile(entry, source.open(member))


def main(folder):
    (folder / "numpy-files").mkdir(parents=True, exist_ok=True)
    onnx, prefix = wheel(ONNX), "onnx/backend/test/data/node/"
    files = [it.removeprefix(prefix) for it in onnx.namelist() if not it.endswith("/")]
    for name in ["onnx-node", "onnx-wider"]:
        cases = {f"test_{case}" for case in (HERE / f"{name}.txt").read_text().split()}
        members = {f"{name}/{it}": prefix + it for it in files if it.split("/")[0] in cases}
        write_archive(folder / f"{name}.tar.gz", onnx, members)

    numpy, prefix = wheel(NUMPY), "numpy/_core/tests/data/umath-validation-set-"
    tables = {f"numpy-accuracy/{it}.csv": f"{prefix}{it}.csv" for it in FUNCTIONS.split()}
    write_archive(folder / "numpy-accuracy.tar.gz", numpy, tables)
    for name in SAMPLES:
        (folder / "numpy-files" / name).write_bytes(numpy.read(f"numpy/lib/tests/data/{name}"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
