"""The file names of goldens. Users commit these files, so the rules must never change.

A name is the test's classes, the test and the picture's own name, joined by dots. A part that a
disk could refuse, or confuse with another, is simplified and given a checksum of the original.
"""

import re
from itertools import dropwhile

import pytest

_LONGEST_TEST = 100
_LONGEST_PICTURE = 40
_PLAIN = pytest.StashKey[bool]()
_WORD = r"[a-z0-9_.,=+-]*"


def stem_of(node: pytest.Item) -> str:
    """Return how the names of a test's goldens begin, whichever other tests are run."""
    classes = classes_of(node)
    whole = ".".join(each.name for each in [*classes, node])
    plain = re.fullmatch(rf"[a-z0-9_]+(\[{_WORD}\])?", node.name) and all(map(_is_plain, classes))
    return _fit(whole, bool(plain), _LONGEST_TEST)


def file_name(stem: str, picture: str | None) -> str:
    if picture is None:
        return f"{stem}.png"
    return f"{stem}.{_fit(picture, bool(re.fullmatch(_WORD, picture)), _LONGEST_PICTURE)}.png"


def start_of_class(node: pytest.Collector) -> str:
    """Return what the goldens of all tests in a class begin with."""
    return _simplified("".join(f"{each.name}." for each in classes_of(node)), _LONGEST_TEST)


def classes_of(node: pytest.Item | pytest.Collector) -> list[pytest.Collector]:
    """Return the classes, or another plugin's groups, from the test file down to a node."""
    collectors = [each for each in node.listchain() if isinstance(each, pytest.Collector)]
    return list(dropwhile(lambda each: not isinstance(each, pytest.File), collectors))[1:]


def _is_plain(node: pytest.Collector) -> bool:
    """Capitals are usual in a class's name, and do no harm unless it has a twin."""
    if _PLAIN not in node.stash:
        neighbours = dir(getattr(node.parent, "obj", None))
        twins = [name for name in neighbours if name.lower() == node.name.lower()]
        node.stash[_PLAIN] = node.name.isascii() and node.name.isidentifier() and len(twins) < 2
    return node.stash[_PLAIN]


def _simplified(text: str, longest: int) -> str:
    return re.sub(r"[^A-Za-z0-9_.,=+\[\]-]", "_", text)[:longest]


def _fit(text: str, plain: bool, longest: int) -> str:
    if plain and len(text) <= longest:
        return text
    from hashlib import sha256

    digest = sha256(text.encode(errors="surrogatepass")).hexdigest()[:8]
    return f"{_simplified(text, longest)}~{digest}"
