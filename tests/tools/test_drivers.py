import os
from concurrent.futures.process import BrokenProcessPool

import pytest

from tools import mesa


def version(ctx):
    return ctx.info["GL_RENDERER"], ctx.info["GL_VERSION"].split("Mesa ")[1]


def test_the_reference_is_the_newer_llvmpipe(reference):
    renderer, release = reference(version)
    assert renderer.startswith("llvmpipe")
    assert int(release.split(".")[0]) >= 26


def test_closures_and_exceptions_travel(reference):
    size = 12
    assert reference(lambda ctx, times: ctx.buffer(reserve=size * times).size, 2) == 24
    with pytest.raises(ZeroDivisionError):
        reference(lambda ctx: 1 / 0)


def test_a_crash_fails_one_call_only(reference):
    with pytest.raises(BrokenProcessPool):
        reference(lambda ctx: os._exit(1))
    assert reference(lambda ctx: ctx.version_code) >= 330


def test_a_missing_mesa_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setenv("RASTERPIPE_MESA_PREFIX", str(tmp_path))
    with pytest.raises(mesa.MesaMissing, match="install"):
        mesa.environment("new")
