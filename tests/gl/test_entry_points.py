"""The table of entry points as a whole."""

import logging
import os
import random
from xml.etree.ElementTree import parse

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from rasterpipe.gl import tables
from rasterpipe.gl.signatures import SIGNATURES
from tests.gl.raw import Raw
from tests.gl.stage import Stage, rectangle
from tools import gl_registry


@pytest.fixture(scope="module")
def registry_path():
    if not (gl_registry.DEFAULT_REGISTRY.exists() or os.environ.get("CI")):
        pytest.skip("gl.xml is missing: apt-get install khronos-api")
    return gl_registry.DEFAULT_REGISTRY


def test_every_command_of_the_core_profile_and_of_our_extensions_exists(ctx, registry_path):
    registry, commands = parse(registry_path).getroot(), set()
    groups = [g for g in registry.findall("feature[@api='gl']") if g.get("number") <= "3.3"]
    groups += [g for g in registry.iter("extension") if g.get("name") in ctx.extensions]
    for group in groups:
        for part in group:
            names = {command.get("name") for command in part.findall("command")}
            if part.tag == "remove":
                commands -= names
            elif part.get("profile") != "compatibility" and part.get("api", "gl") == "gl":
                commands |= names
    assert len(commands) > 344
    assert [name for name in commands if not Raw(ctx).loader.load_opengl_function(name)] == []


def test_an_unknown_name_has_no_address(ctx):
    assert Raw(ctx).loader.load_opengl_function("glNoSuchThing") == 0


def test_a_later_call_that_moderngl_makes_names_the_missing_feature(ctx, caplog):
    ctx.memory_barrier()
    assert ctx.error == "GL_INVALID_OPERATION"
    assert "glMemoryBarrier: memory barriers are not supported" in caplog.text


def test_strings(ctx):
    assert ctx.version_code == 330
    assert ctx.info["GL_RENDERER"].startswith("rasterpipe (LLVM ")
    assert ctx.info["GL_RENDERER"].endswith(" bits)")
    assert {"GL_KHR_debug", "GL_ARB_clip_control", "GL_ARB_texture_float"} <= ctx.extensions
    assert ctx.error == "GL_NO_ERROR"


@pytest.mark.parametrize("seed", range(3))
def test_arbitrary_arguments_give_gl_errors_and_never_an_exception(ctx, caplog, seed):
    caplog.set_level(logging.ERROR, "rasterpipe")
    stage, chance = Stage(ctx, 8), random.Random(seed)
    stage.load(rectangle())
    gl, scratch = stage.gl, np.zeros(2**20, "u1")
    enums = [value for name, value in vars(GL).items() if name.isupper() and value < 2**32]
    values = {
        "I": lambda: chance.choice([chance.randrange(5), chance.choice(enums), 2**32 - 1]),
        "i": lambda: chance.choice([-(2**31), -1, 0, 1, 1, 2, 4, 9]),
        "q": lambda: chance.choice([-1, 0, 1, 16, 4096]),
        "f": lambda: chance.choice([0.0, -1.0, 0.5, 1e30, float("inf"), float("nan")]),
        "d": lambda: chance.choice([0.0, -1.0, 0.5, 1e300, float("nan")]),
        "P": lambda: chance.choice([scratch, scratch, None]),
    }
    # A pointer to zeros is no function, and draws would compile a kernel for each new state.
    skipped = ("glDebugMessageCallback", "glDraw", "glMultiDraw")
    names = [name for name in tables.CORE_FUNCTIONS if not name.startswith(skipped)]
    for name in chance.choices(names, k=15_000):
        scratch[:4096] = 0
        codes = SIGNATURES[name][1:]
        getattr(gl, name[2:])(*[values.get(code, lambda: chance.randrange(3))() for code in codes])
    assert gl.loader.context.lost is None


def test_the_generated_tables_are_those_of_the_registry(registry_path):
    """A later registry may add to them, so only a contradiction fails."""
    for path, text in gl_registry.tables(registry_path).items():
        ours, theirs = {}, {}
        exec(path.read_text(), ours)
        exec(text, theirs)
        ours, theirs = ours.get("SIGNATURES", ours), theirs.get("SIGNATURES", theirs)
        common = ours.keys() & theirs.keys()
        assert len(common) > 1000
        assert [name for name in common if ours[name] != theirs[name]] == []
