"""Run moderngl's own tests on rasterpipe.

    python -m tools.moderngl_suite [PYTEST ARGUMENTS...]

They come from the source distribution of the installed version, which pip fetches into .ci/cache.
That has no conftest.py, so this module is also the pytest plugin that supplies the fixtures.
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

import glcontext.egl
import moderngl
import numpy as np
import pytest

import rasterpipe
from rasterpipe.gl import enums
from rasterpipe.gl.dispatch import Loader
from tests.gl.raw import Raw
from tools.mesa import CACHE

# A test whose name matches one of these patterns must fail.
EXPECTED_FAILURES = {
    "test_local.py": "it checks that moderngl was built in place",
    "test_context_refs.py.*empty_framebuffer": "glFramebufferParameteri is OpenGL 4.3",
}


def fetch() -> Path:
    """Return the folder of the tests."""
    folder, release = CACHE / "moderngl", version("moderngl")
    source = folder / f"moderngl-{release}"
    if not source.exists():
        options = ["--quiet", "--no-deps", "--no-binary", "moderngl", "--dest", str(folder)]
        pip = [sys.executable, "-m", "pip", "download"]
        subprocess.run([*pip, *options, f"moderngl=={release}"], check=True)
        shutil.unpack_archive(f"{source}.tar.gz", folder)
    return source / "tests"


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        for pattern, reason in EXPECTED_FAILURES.items():
            if re.search(pattern, item.nodeid):
                item.add_marker(pytest.mark.xfail(reason=reason, strict=True))


class _RawCalls(ModuleType):
    """Stands in for PyOpenGL, which would call the system's driver."""

    context: moderngl.Context

    def __getattr__(self, name: str) -> Any:
        if name.startswith("gl"):
            return getattr(Raw(self.context), name.removeprefix("gl"))
        return getattr(enums, name.removeprefix("GL_"))


_raw_calls = _RawCalls("OpenGL.GL")


def pytest_configure() -> None:
    package = sys.modules["OpenGL"] = ModuleType("OpenGL")
    vars(package)["GL"] = _raw_calls
    vars(glcontext.egl)["create_context"] = lambda **settings: Loader()


@pytest.fixture(scope="module")
def ctx_static() -> moderngl.Context:
    context = rasterpipe.create_context()
    context.gc_mode = "auto"
    context.simple_framebuffer((100, 100)).use()
    return context


@pytest.fixture
def ctx(ctx_static: moderngl.Context) -> Iterator[moderngl.Context]:
    """A context that a module's tests share, and must leave without an error."""
    ctx_static.enable_only(moderngl.NOTHING)
    Raw(ctx_static).BlendFunc(enums.SRC_ALPHA, enums.ONE_MINUS_SRC_ALPHA)
    Raw(ctx_static).BlendEquation(enums.FUNC_ADD)
    yield ctx_static
    assert ctx_static.error == "GL_NO_ERROR"


@pytest.fixture
def ctx_new() -> Iterator[moderngl.Context]:
    context = _raw_calls.context = rasterpipe.create_context()
    yield context
    context.release()


@pytest.fixture(scope="module")
def color_prog(ctx_static: moderngl.Context) -> moderngl.Program:
    vertex = "in vec2 in_vert; void main() { gl_Position = vec4(in_vert, 0, 1); }"
    fragment = "uniform vec4 color; out vec4 result; void main() { result = color; }"
    return ctx_static.program(f"#version 330\n{vertex}", f"#version 330\n{fragment}")


@pytest.fixture(scope="module")
def ndc_quad(ctx_static: moderngl.Context) -> moderngl.Buffer:
    return ctx_static.buffer(np.array([(x, y) for x in (-1, 1) for y in (1, -1)], "f4"))


def main(arguments: list[str]) -> int:
    tests = fetch()
    options = ["-p", "tools.moderngl_suite", "-p", "no:cacheprovider", "-c", "/dev/null"]
    return pytest.main([*options, f"--rootdir={tests}", str(tests), "-q", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
