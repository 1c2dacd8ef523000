"""Which files to draw, and a name for each that no other has."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rasterpipe.errors import InputError
from rasterpipe.files import cannot_read, folded
from rasterpipe.scene.options import SUFFIXES

# Beside models and scenes, files with these endings are mostly metadata and shader libraries.
_SIGNS = {
    ".json": re.compile(
        rb'"(objects|models|passes|fragment|fragment_source)"\s*:'
        rb'|"shader"\s*:\s*"[^"]*\.(?i:frag|glsl)"'
    ),
    ".glsl": re.compile(rb"\bmain(Image)?\s*\("),
}
_MOST_SNIFFED = 2**24


@dataclass(frozen=True, slots=True)
class Source:
    """An input. Its name, which may hold folders, stands for `{name}` in output patterns."""

    path: Path
    name: str


def find(paths: Sequence[Path], warn: Callable[[str], None] = lambda _: None) -> list[Source]:
    """Return each file once, and whatever can be drawn in each folder and below."""
    found: dict[Path, tuple[Path, Path]] = {}
    for given in paths:
        if os.path.isdir(given):
            files = [(path, path.relative_to(given)) for path in _drawable(given, warn)]
            if not files:
                warn(f"{given}: nothing to draw in this folder")
        else:
            files = [(given, Path(given.name))]
        for path, short in files:
            found.setdefault(Path(os.path.realpath(path.parent), path.name), (path, short))
    if not found:
        raise InputError(f"no inputs were found; they end in {', '.join(SUFFIXES)}")
    names = _distinct_names({whole: short for whole, (_, short) in found.items()})
    return [Source(path, name) for (path, _), name in zip(found.values(), names, strict=True)]


def _drawable(folder: Path, warn: Callable[[str], None]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        warn(str(cannot_read(Path(error.filename), error)))

    for parent, folders, files in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            path = Path(parent, name)
            if path.suffix.lower() not in SUFFIXES or name.startswith("."):
                continue
            if _is_something_else(path):
                warn(f"{path}: passed over, as it does not look like a scene or a whole shader")
            else:
                yield path


def _is_something_else(path: Path) -> bool:
    sign = _SIGNS.get(path.suffix.lower())
    if sign is None or not path.is_file():
        return path.name == "pyproject.toml"
    try:
        with path.open("rb") as file:
            start = file.read(_MOST_SNIFFED)
    except OSError:
        return False  # Loading will say what is wrong, as it will if this is not UTF-8.
    return b"\0" not in start and not sign.search(start)


def _distinct_names(short_by_whole: dict[Path, Path]) -> list[str]:
    """Where names are the same, add the folders that differ, then the ending, then a number."""
    names = {whole: str(short.parent / short.stem) for whole, short in short_by_whole.items()}
    for group in _alike(names):
        common = os.path.commonpath([whole.parent for whole in group])
        if any(str(whole.parent) != common for whole in group):
            names |= {whole: str(whole.parent.relative_to(common) / whole.stem) for whole in group}
    for group in _alike(names):
        names |= {whole: names[whole] + whole.suffix for whole in group}
    seen: Counter[str] = Counter()
    for whole, name in names.items():
        seen[folded(name)] += 1
        if seen[folded(name)] > 1:
            names[whole] = f"{name}-{seen[folded(name)]}"
    return list(names.values())


def _alike(names: dict[Path, str]) -> list[list[Path]]:
    groups: dict[str, list[Path]] = {}
    for whole, name in names.items():
        groups.setdefault(folded(name), []).append(whole)
    return [group for group in groups.values() if len(group) > 1]
