"""The other half of PhotosTest: image files, and what Pillow and PyTorch make of them.

Usage: photos.py write|read-back FOLDER

Each .npz has an answer for each file, under the file's name.
"""

import struct
import sys
import zlib
from pathlib import Path

import numpy as np
from export import resnet50
from PIL import ExifTags, Image, ImageOps

HEIGHT, WIDTH = 37, 53
RANDOM = np.random.default_rng(1)


def noise(channels: int, dtype: type = np.uint8) -> np.ndarray:
    return RANDOM.integers(0, np.iinfo(dtype).max + 1, (HEIGHT, WIDTH, channels), dtype)


def picture(channels: int, dtype: type = np.uint8) -> Image.Image:
    return Image.fromarray(noise(channels, dtype).squeeze())


def pixels_of(file: Path) -> np.ndarray:
    """With a palette looked up, and an axis for the channels."""
    image = Image.open(file)
    mode = {"1": "L", "P": "RGBA" if image.has_transparency_data else "RGB"}.get(image.mode)
    return np.atleast_3d(image.convert(mode) if mode else image)


def write_deep_colour(file: Path) -> None:
    """A PNG of 16-bit RGB, which Pillow reads but does not write."""

    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(b"\0" + row.tobytes() for row in noise(3, np.uint16))
    header = b"IHDR" + struct.pack(">IIBBBBB", WIDTH, HEIGHT, 16, 2, 0, 0, 0)
    chunks = map(chunk, [header, b"IDAT" + zlib.compress(rows), b"IEND"])
    file.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


def write_kinds(folder: Path) -> None:
    kinds = {
        **{f"rgb.{it}": picture(3) for it in ("png", "bmp", "tiff")},
        **{f"grey.{it}": picture(1) for it in ("png", "bmp", "tiff", "jpg")},
        **{f"alpha.{it}": picture(4) for it in ("png", "tiff")},
        **{f"indexed.{it}": picture(3).quantize(200) for it in ("png", "gif")},
        **{f"deep.{it}": picture(1, np.uint16) for it in ("png", "tiff")},
        "grey-alpha.png": picture(2),
        "indexed-4-bits.png": picture(3).quantize(16),
        "indexed-alpha.png": picture(4).quantize(50),
        "1-bit.png": picture(1).convert("1"),
    }
    for name, image in kinds.items():
        image.save(folder / name)
    np.savez(folder / "pixels.npz", **{name: pixels_of(folder / name) for name in kinds})

    write_deep_colour(folder / "deep-colour.png")
    rgb = {name: Image.open(folder / name).convert("RGB") for name in [*kinds, "deep-colour.png"]}
    # Pillow takes the upper byte of a colour, but clips a grey, which turns a photo white.
    for name in ("deep.png", "deep.tiff"):
        rgb[name] = (pixels_of(folder / name) >> 8).astype(np.uint8).repeat(3, axis=2)
    np.savez(folder / "rgb.npz", **rgb)


def save_turned(image: Image.Image, file: Path, orientation: int) -> None:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    image.save(file, exif=exif)


def upright(file: Path) -> Image.Image:
    return ImageOps.exif_transpose(Image.open(file)).convert("RGB")


def write_orientations(folder: Path) -> None:
    files = {
        folder / f"turned-{orientation}.{kind}": orientation
        for orientation in range(1, 9)
        for kind in ("jpg", "png", "tiff")
    }
    for file, orientation in files.items():
        save_turned(picture(3), file, orientation)
    np.savez(folder / "upright.npz", **{file.name: upright(file) for file in files})


def write_photos(folder: Path) -> None:
    import timm

    clock = Image.open(folder / "clock.png")
    save_turned(clock.convert("L"), folder / "clock-grey.jpg", 1)
    save_turned(clock.rotate(90, expand=True), folder / "clock-turned.jpg", 6)
    model = resnet50()[0].eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    inputs = {file.name: prepare(upright(file))[None] for file in folder.glob("clock*")}
    np.savez(folder / "inputs.npz", **inputs)
    np.savez(folder / "labels.npz", **{name: model(it).argmax() for name, it in inputs.items()})


def main(command: str, folder: Path) -> None:
    if command == "write":
        write_kinds(folder)
        write_orientations(folder)
        write_photos(folder)
        return
    for name, expected in np.load(folder / "pixels.npz").items():
        ours = pixels_of(folder / f"{name}.back")
        np.testing.assert_array_equal(ours, expected, err_msg=name, strict=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
