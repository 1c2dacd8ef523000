"""Finding piglit's tests, and the failures that we expect among them."""

import random
import sysconfig
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

ROOT = Path("/usr/lib") / (sysconfig.get_config_var("MULTIARCH") or "") / "piglit"

PARSER_SUFFIXES = (".vert", ".geom", ".frag")
SHADER_SUFFIXES = (".shader_test",)
DESKTOP = ("glsl-1.10", "glsl-1.20", "glsl-1.30", "glsl-1.40", "glsl-1.50", "glsl-3.30")
ES = ("glsl-es-1.00", "glsl-es-3.00")


class Outcome(NamedTuple):
    status: Literal["pass", "fail", "skip"]
    detail: str = ""


def find(folder: str, suffixes: Iterable[str]) -> dict[str, Path]:
    """Return the hand-written and generated tests under a folder such as `glsl-1.50`, by name."""
    parents = (ROOT / "tests" / "spec", ROOT / "generated_tests" / "spec", ROOT / "tests")
    return {
        str(path.relative_to(parent)): path
        for parent in parents
        for path in sorted((parent / folder).rglob("*"))
        if path.suffix in suffixes
    }


def sample(tests: dict[str, Path], count: int | None, seed: int = 1) -> dict[str, Path]:
    """Return a seeded choice of at most `count` tests, or all of them for None."""
    if count is None or count >= len(tests):
        return tests
    return {name: tests[name] for name in sorted(random.Random(seed).sample(sorted(tests), count))}


@cache
def _expected_failures() -> list[dict[str, str]]:
    text = (Path(__file__).parent / "expected_failures.toml").read_text(encoding="utf-8")
    groups: list[dict[str, str]] = tomllib.loads(text)["failure"]
    return groups


def excuse(name: str, outcome: Outcome) -> str | None:
    """Return why a test is expected to fail in this way, if it is."""
    for group in _expected_failures():
        is_named = any(fnmatchcase(name, pattern) for pattern in group["tests"])
        if is_named and group["message"] in outcome.detail:
            return group["reason"]
    return None
