"""The hooks that check a test's shaders as they run, and fail it if that finds anything."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import ExitStack
from typing import TYPE_CHECKING, get_args

import pytest

if TYPE_CHECKING:
    from rasterpipe.debugging.checks import Finding

MARKER = "rasterpipe_check"


class _Watch:
    """The draws of one test, and of the fixtures that are set up for it."""

    def __init__(self, ignore: list[str]) -> None:
        from rasterpipe.floats import default_mode

        with default_mode():
            from rasterpipe.debugging.checks import Checker
            from rasterpipe.debugging.session import observing
            from rasterpipe.shader.probes.faults import Fault

        for kind in set(ignore) - set(get_args(Fault)):
            kinds = ", ".join(get_args(Fault))
            pytest.fail(f'{MARKER} cannot ignore "{kind}"; the kinds are {kinds}', pytrace=False)
        self._ignore, self._checker, self._stack = ignore, Checker(), ExitStack()
        self._stack.enter_context(observing(self._checker))

    def end(self) -> list[Finding]:
        self._stack.close()
        return [finding for finding in self._checker.findings if finding.kind not in self._ignore]


def _choice(enabled: bool = True, *, ignore: str | list[str] = "") -> tuple[bool, list[str]]:
    """Take the marker's arguments."""
    return enabled, ignore.split() if isinstance(ignore, str) else list(ignore)


class ShaderChecks:
    def __init__(self, config: pytest.Config) -> None:
        self._everywhere = config.getoption(MARKER) or config.getini(MARKER)
        self._watches: dict[pytest.Item, _Watch] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        marker = item.get_closest_marker(MARKER)
        choice = _choice(*marker.args, **marker.kwargs) if marker else _choice(self._everywhere)
        enabled, ignore = choice
        if enabled:
            self._watches[item] = _Watch(ignore)

    def _end(self, item: pytest.Item) -> str:
        findings = self._watches.pop(item).end() if item in self._watches else []
        return "\n".join(map(str, findings))

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> None:
        """This is reached only if the test itself has passed."""
        if text := self._end(item):
            pytest.fail(f"the shaders may draw differently on other GPUs:\n{text}", pytrace=False)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, object, None]:
        """What was found in a test that failed by itself may be the cause."""
        if (call.excinfo or call.when != "setup") and (text := self._end(item)):
            item.add_report_section(call.when, "shader checks", text)
        yield

    def pytest_sessionfinish(self) -> None:
        for item in list(self._watches):  # An interrupt leaves one open.
            self._end(item)
