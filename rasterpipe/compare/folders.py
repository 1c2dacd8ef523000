"""Pairing the pictures of two folders, and judging each pair."""

import os
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import NoReturn

from rasterpipe.compare.difference import Tolerance
from rasterpipe.compare.verdict import Failure, judge
from rasterpipe.files import cannot_read, folded
from rasterpipe.images import SUFFIXES, read_frames


@dataclass(frozen=True, slots=True)
class Pair:
    name: str
    expected: Path | None
    actual: Path | None

    def judge(self, tolerance: Tolerance) -> Failure | None:
        """Return the first frame's failure, if any fails. An unreadable file is an InputError."""
        expected = read_frames(self.expected) if self.expected else iter(())
        actual = read_frames(self.actual) if self.actual else iter(())
        for number, (a, b) in enumerate(zip_longest(expected, actual)):
            if a is None or b is None:
                lacking = "expected" if a is None else "actual"
                frame = f"frame {number} of " * (number > 0)
                return Failure(f"{frame}the {lacking} picture is missing", expected=a, actual=b)
            if failure := judge(a, b, tolerance):
                frame = f"frame {number}: " * (number > 0)
                return replace(failure, headline=frame + failure.headline)
        return None


def list_files(folder: Path, leave_out: Path) -> list[Path]:
    """Return the files below a folder, but for hidden ones and those in `leave_out`."""

    def refuse(error: OSError) -> NoReturn:
        raise cannot_read(Path(error.filename), error)

    found = []
    for parent, inner, names in os.walk(folder, onerror=refuse, followlinks=True):
        here = Path(parent)
        # A link back to a folder that we are in would never end.
        closed = {path.resolve() for path in (leave_out, here, *here.parents)}
        inner[:] = [
            name for name in inner if name[0] != "." and (here / name).resolve() not in closed
        ]
        found += [here / name for name in names if name[0] != "."]
    return found


def pictures_by_name(folder: Path, files: Iterable[Path]) -> dict[str, Path]:
    return {
        str(path.relative_to(folder)): path for path in files if path.suffix.lower() in SUFFIXES
    }


def pair(expected: dict[str, Path], actual: dict[str, Path]) -> list[Pair]:
    """Pair equal names, and then names that differ only as disks change them: case and accents."""
    pairs = [Pair(name, expected[name], actual[name]) for name in expected.keys() & actual.keys()]
    alike = defaultdict(list)
    for name in sorted(expected.keys() ^ actual.keys()):
        alike[folded(name)].append(name)
    for names in alike.values():
        names.sort(key=actual.__contains__)
        if [name in actual for name in names] == [False, True]:
            pairs.append(Pair(names[0], expected[names[0]], actual[names[1]]))
        else:
            pairs += [Pair(name, expected.get(name), actual.get(name)) for name in names]
    return sorted(pairs, key=lambda each: each.name)
