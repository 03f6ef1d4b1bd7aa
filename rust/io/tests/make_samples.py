"""Writes the samples beside this script with NumPy and safetensors.

The Rust tests read them, and the mutation tests and the fuzzers start from them.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

SAMPLES = Path(__file__).parent / "samples"
GRID = np.arange(6).reshape(2, 3)
ARRAYS = {"größe/é": GRID.astype("<f4"), "b": np.asfortranarray(GRID.astype(">i2"))}


class Pipe(io.BytesIO):
    """A file that cannot seek, to which zipfile writes each size after its data."""

    def seek(self, offset: int, whence: int = 0, /) -> int:
        raise OSError("cannot seek")


def write_npy(folder: Path) -> None:
    np.save(folder / "plain.npy", GRID.astype("<f4"))
    np.save(folder / "fortran.npy", np.asfortranarray(GRID.astype("<u2")))
    for version, dtype in [(2, ">f8"), (3, ">i4")]:
        with (folder / f"version{version}.npy").open("wb") as file:
            np.lib.format.write_array(file, GRID.astype(dtype), version=(version, 0))


def write_npz(folder: Path) -> None:
    for name, save in [("stored", np.savez), ("deflated", np.savez_compressed)]:
        save(folder / f"{name}.npz", allow_pickle=False, **ARRAYS)
        pipe = Pipe()
        save(pipe, allow_pickle=False, **ARRAYS)
        (folder / f"piped-{name}.npz").write_bytes(pipe.getvalue())
    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("größe/", b"")
        for name, array in ARRAYS.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, array)
        archive.comment = b"32-bit records, a folder and a comment"
    (folder / "zipped.npz").write_bytes(pipe.getvalue())


def write_safetensors(folder: Path) -> None:
    arrays = {"größe/é": GRID.astype("<f4"), "b": GRID.astype("<i2")}
    save_file(arrays, folder / "plain.safetensors", metadata={"note": 'a "b"\n'})


def write_index(folder: Path) -> None:
    shards = dict.fromkeys("ba", "shard.safetensors")
    index = {"metadata": {"total_size": 9, "tags": ["é", {}]}, "weight_map": shards}
    (folder / "plain.json").write_text(json.dumps(index, indent=2) + "\n")


def write_bomb(path: Path) -> None:
    """An archive whose entry holds 4 MB more than its records and its header declare."""
    array, packed, surplus = io.BytesIO(), io.BytesIO(), 4_000_000
    np.save(array, np.zeros(1, np.uint8))
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", array.getvalue() + bytes(surplus))
    true, false = (size.to_bytes(4, "little") for size in [array.tell() + surplus, array.tell()])
    path.write_bytes(packed.getvalue().replace(true, false))


if __name__ == "__main__":
    for write in [write_npy, write_npz, write_safetensors, write_index]:
        target = SAMPLES / write.__name__.removeprefix("write_")
        target.mkdir(parents=True, exist_ok=True)
        write(target)
    write_bomb(SAMPLES / "bomb.npz")
