"""Small random changes to bytes, and to trees of lists and tables."""

import copy
import math
import re
import struct
from collections.abc import Iterator
from random import Random
from typing import Any

NUMBERS: tuple[float, ...] = (
    -1,
    0,
    1,
    2,
    3,
    4,
    7,
    255,
    2**31,
    2**32 - 2,
    2**70,
    0.5,
    -0.5,
    1e-30,
    1e-40,
    1e30,
    3e38,
)
NUMBERS += (-1e30, 1e-160, 5e-324)
VALUES: tuple[Any, ...] = (
    *NUMBERS,
    1e300,
    10**400,
    None,
    True,
    "",
    "x",
    "\0",
    "é" * 300,
    [],
    [0],
    [[]],
    {},
)
_WORDS = (
    b"0 -1 4 255 2147483648 99999999999999999999 nan inf 1e39 3e38 1e-40 1.5 \xff \0 / \\ #".split()
)
_FLOATS = (0, -1, 1e-40, 1e-20, 1e20, 3e38, -3e38, math.inf, math.nan)
_BYTES = (
    *(struct.pack("<f", value) for value in _FLOATS),
    b"\xff" * 4,
    b"\xff\xff\xff\x7f",
    b"\x80",
)


def how_many(chance: Random) -> range:
    """Mostly one change, so that the rest of the input still leads somewhere."""
    return range(chance.choice((1, 1, 1, 2, 2, 3, 6)))


def overwrite(chance: Random, data: bytes) -> bytes:
    """Change a number or two, and keep the length."""
    place = chance.randrange(len(data) or 1) & -chance.choice((1, 4, 4))
    patch = chance.choice((*_BYTES, chance.randbytes(1), chance.randbytes(4), bytes(12)))
    return (data[:place] + patch + data[place + len(patch) :])[: len(data)]


def edit(chance: Random, data: bytes) -> bytes:
    """Change a word, a line or some bytes."""
    words, lines = list(re.finditer(rb"[^\s/]+", data)), data.splitlines(keepends=True)
    if not words:
        return data
    word, place = chance.choice(words), chance.randrange(len(data))
    match chance.choice(("word", "word", "word", "line", "line", "cut", "bytes", "bytes")):
        case "word":
            other = chance.choice((b"", chance.choice(words)[0], *chance.choices(_WORDS, k=3)))
            return data[: word.start()] + other + data[word.end() :]
        case "line":
            at = chance.randrange(len(lines))
            lines[at : at + chance.randrange(2)] = chance.choices(lines, k=chance.randrange(3))
            return b"".join(lines)
        case "cut":
            return data[:place] + data[place + chance.choice((1, 3, 8, len(data))) :]
    return overwrite(chance, data)


def slots(value: Any) -> Iterator[tuple[Any, Any]]:
    """Give every container in a tree, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def alter(chance: Random, tree: Any) -> None:
    """Drop, repeat or replace one value, most often by another of its kind."""
    everywhere = list(slots(tree))
    if not everywhere:
        return
    parent, key = chance.choice(everywhere)
    old = parent[key]
    namesakes = [other[name] for other, name in everywhere if name == key]
    alike = [other[name] for other, name in everywhere if type(other[name]) is type(old)]
    if type(old) in (int, float):
        alike = [*NUMBERS, old + 1, old - 1, old * 2, -old]
    match chance.randrange(8):
        case 0:
            del parent[key]
        case 1 if isinstance(parent, list):
            parent.append(copy.deepcopy(old))
        case turn:
            choices = VALUES if turn == 2 else namesakes if turn == 3 else alike
            parent[key] = copy.deepcopy(chance.choice(choices))
