"""What the readers share: files, pictures, limits and warnings for one model."""

import os
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import TypeVar

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.files import cannot_read
from rasterpipe.images import image_size, read_image
from rasterpipe.scene.budget import Totals
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.models.model import Image
from rasterpipe.scene.models.references import References

_Item = TypeVar("_Item")
_Built = TypeVar("_Built")

LIMITS = {
    "bytes in files": 2**31,
    "bytes in pictures": 2**31,
    "numbers in vertices and key frames": 2**29,
    "texture pixels": 2**29,
    "nodes and parts": 2**20,
    "vertices drawn": 2**30,
    "steps to split concave faces": 2**28,
}
_MOST_WARNINGS = 20
_LFS = b"version https://git-lfs.github.com/spec/"


@contextmanager
def within(place: str) -> Iterator[None]:
    """Begin the message of any `InputError` with a file or a part of one."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


def each(name: str, items: Iterable[_Item], build: Callable[[_Item], _Built]) -> tuple[_Built, ...]:
    """Build from each item of a list, and name the one at fault."""
    built = []
    for index, item in enumerate(items):
        with within(f"{name}[{index}]"):
            built.append(build(item))
    return tuple(built)


def plain_text(data: bytes) -> bytes:
    """Drop a byte order mark and make line ends Unix's. Only ASCII matters to these formats."""
    if b"\0" in data:
        raise InputError("this is not UTF-8 text; save it as UTF-8")
    data = data.removeprefix(b"\xef\xbb\xbf")
    return re.sub(rb"\r\n?", b"\n", data) if b"\r" in data else data


def show(text: bytes) -> str:
    return repr(text.strip()[:60].decode(errors="replace"))


def numbers(text: bytes) -> Floats:
    """Parse numbers between white space, a line at a time to keep memory low."""
    values = array("d")
    for line in BytesIO(text):
        try:
            values.extend(map(float, line.split()))
        except ValueError:
            raise InputError(f"expected numbers, not {show(line)}") from None
    return np.frombuffer(values, np.float64)


class Encoded(BytesIO):
    """A picture's file in memory, which messages call by its name."""

    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(data)
        self.name: str = name

    def __str__(self) -> str:
        return self.name


class Source:
    """One model while it is read. Limits are checked before the memory is spent."""

    def __init__(self, path: Path, roots: Iterable[Path]) -> None:
        self.path = path
        self.references = References(path, roots)
        self.warnings: list[str] = []
        self._totals = Totals("model", LIMITS)
        self._contents: dict[Path, bytes] = {}

    def spend(self, amount: int, what: str) -> None:
        self._totals.add(amount, what)

    def warn(self, message: str) -> None:
        if len(self.warnings) >= _MOST_WARNINGS:
            message = "there are more warnings than these"
        if f"{self.path}: {message}" not in self.warnings:
            self.warnings.append(f"{self.path}: {message}")

    def read(self, path: Path) -> bytes:
        if path not in self._contents:
            try:
                size = path.stat().st_size
                with within(str(path)):
                    if not path.is_file():
                        raise InputError("this is not an ordinary file")
                    self.spend(size, "bytes in files")
                self._contents[path] = path.read_bytes()
            except (OSError, ValueError) as error:
                raise cannot_read(path, error) from None
        if self._contents[path].startswith(_LFS):
            raise InputError(f"{path}: this is a Git LFS pointer; fetch it with `git lfs pull`")
        return self._contents[path]

    def picture(self, path: Path) -> Encoded:
        return Encoded(str(path), self.read(path))

    def decode(self, pictures: Mapping[int, Encoded]) -> dict[int, Image]:
        """Decode pictures side by side, once all their sizes are known to be within limits."""
        if not pictures:
            return {}
        from concurrent.futures import ThreadPoolExecutor

        distinct = {picture.name: picture for picture in pictures.values()}
        for picture in distinct.values():
            width, height = image_size(picture)
            with within(picture.name):
                self.spend(width * height, "texture pixels")
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            images = {image.name: image for image in pool.map(_decode, distinct.values())}
        return {key: images[picture.name] for key, picture in pictures.items()}


def _decode(picture: Encoded) -> Image:
    return Image(picture.name, read_image(picture, upright=False))
