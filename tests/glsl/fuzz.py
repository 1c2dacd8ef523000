"""Mutate good shaders token by token. For a longer run: `python -m tests.glsl.fuzz SECONDS`."""

import itertools
import random
import re
import sys
import time
from pathlib import Path

from rasterpipe.glsl.compiler import check_source, link_sources
from rasterpipe.shader.printer import show
from tests.glsl.validate import validate

CORPUS = Path(__file__).parent / "corpus"
SOURCES = {
    stage: (CORPUS / f"everything.{stage[:4]}").read_text()
    for stage in ("vertex", "geometry", "fragment")
}
_WORD = re.compile(r"[\w.]*\d[\w.]*|\w+|[-+*/%<>=!&|^#]+|\n|\S")
_ODD = '\0 \\ " é ## # /* */ // 0x 1e 4294967296 -1 0 [] () {} void double gl_Vertex gl_in 100 120'


def _kind(word):
    return re.sub(r"\w+", lambda match: "0" if match[0][0].isdigit() else "a", word)[:1]


def mutate(chance, source):
    spans = [match.span() for match in _WORD.finditer(source)]
    words = _WORD.findall("".join(SOURCES.values()) + source) + _ODD.split(" ")
    for start, end in sorted(chance.sample(spans, chance.choice((1, 1, 1, 2, 3))), reverse=True):
        old = source[start:end]
        alike = [word for word in words if _kind(word) == _kind(old)] or words
        other = chance.choice(spans)[0]
        choices = (
            *chance.choices(alike, k=4),
            chance.choice(words),
            f"{old} {chance.choice(words)}",
            source[other : other + chance.randrange(40)],
            "",
        )
        source = f"{source[:start]} {chance.choice(choices)} {source[end:]}"
    return source


def attempt(shaders):
    """Return the linked program if there is one. Any fault must have come as a tidy log."""
    for stage, source in shaders:
        ok, log = check_source(stage, source)
        assert "Python's stack" not in log
        if not ok:
            assert re.search(r"^\d+:\d+:\d+: error: .+\n.*\n\s*\^\n\Z", log, re.MULTILINE), log
            return None
    linked = link_sources(shaders, {}, {}, [], True)
    if program := linked.program:
        for shader in filter(None, (program.vertex, program.geometry, program.fragment)):
            validate(shader.module())
            show(shader.module())
    assert linked.ok or linked.log.startswith("error: ")
    return program


def trial(seed):
    chance = random.Random(seed)
    stage = chance.choice(list(SOURCES))
    others = [item for item in SOURCES.items() if item[0] != stage]
    return attempt([(stage, mutate(chance, SOURCES[stage])), *others])


if __name__ == "__main__":
    deadline = time.monotonic() + float(sys.argv[1])
    faults = 0
    for seed in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):
        try:
            trial(seed)
        except Exception as error:
            faults += 1
            print(f"seed {seed}: {error!r}")
    print(f"ran {seed + 1} trials")
    sys.exit(1 if faults else 0)
