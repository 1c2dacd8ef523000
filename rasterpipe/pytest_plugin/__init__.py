"""The pytest plugin: its options and fixtures.

Every pytest run in the environment imports this, so the rest is imported by the fixtures.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    import moderngl

    from rasterpipe.pytest_plugin.golden import Golden

_RUN = "rasterpipe-run"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("rasterpipe", "OpenGL and golden pictures (rasterpipe)")
    group.addoption(
        "--rasterpipe",
        action="store_true",
        help="Make rasterpipe the OpenGL of every library that the tests use.",
    )
    group.addoption(
        "--rasterpipe-update",
        action="store_true",
        help="Write the goldens that are missing or do not match.",
    )
    group.addoption(
        "--rasterpipe-report",
        metavar="FOLDER",
        help="Where failures leave their pictures and report.html. "
        "Default: rasterpipe-report in the root directory.",
    )
    group.addoption(
        "--rasterpipe-fail-unused",
        action="store_true",
        help="Fail the run if it finds goldens that no test uses.",
    )
    checking = "Fail tests whose shaders make NaN, or do what GLSL leaves undefined."
    group.addoption("--rasterpipe-check", action="store_true", help=checking)
    parser.addini("rasterpipe_check", checking, type="bool", default=False)
    parser.addini(
        "rasterpipe_goldens",
        "The name of the folder of goldens beside each test file.",
        default="__goldens__",
    )


class _OrdinaryImports:
    """Keeps our modules from pytest's assertion rewriter, which claims all of a plugin's package.

    It ignores the bytecode that pip made, so each fresh container would compile the driver again.
    """

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return PathFinder.find_spec(name, path) if name.startswith("rasterpipe.") else None


@pytest.hookimpl(tryfirst=True)  # Other plugins import the user's code at this point.
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    finder = _OrdinaryImports()
    sys.meta_path.insert(0, finder)

    def remove() -> None:
        sys.meta_path[:] = [other for other in sys.meta_path if other is not finder]

    early_config.add_cleanup(remove)
    if early_config.known_args_namespace.rasterpipe:
        import rasterpipe

        try:
            rasterpipe.install()
        except rasterpipe.InputError as error:
            raise pytest.UsageError(f"--rasterpipe: {error}") from None


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "stash"):  # An older pytest than 7 can still run other tests.
        from rasterpipe.pytest_plugin.run import Run
        from rasterpipe.pytest_plugin.shaders import MARKER, ShaderChecks

        config.pluginmanager.register(Run(config), _RUN)
        config.pluginmanager.register(ShaderChecks(config))
        config.addinivalue_line(
            "markers", f"{MARKER}(enabled=True, ignore=[]): check this test's shaders as they run."
        )


@pytest.fixture
def rasterpipe_context() -> Iterator[moderngl.Context]:
    """A new moderngl context on rasterpipe, which is released after the test."""
    from rasterpipe import contexts

    with contexts.opened("rasterpipe") as ctx:
        yield ctx


@pytest.fixture
def rasterpipe_golden(request: pytest.FixtureRequest) -> Golden:
    """Call it with a framebuffer, texture, array, image or path to check that against a golden."""
    run = request.config.pluginmanager.get_plugin(_RUN)
    if run is None:
        pytest.fail("rasterpipe_golden needs pytest 7 or later", pytrace=False)
    from rasterpipe.pytest_plugin.golden import Golden

    return Golden(run, request.node)
