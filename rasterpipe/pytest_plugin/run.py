"""The hooks that follow a test run, and say at its end what became of the goldens."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Generator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from rasterpipe.errors import InputError
from rasterpipe.pytest_plugin import names
from rasterpipe.pytest_plugin.unused import Ledger

if TYPE_CHECKING:
    from _pytest.terminal import TerminalReporter

    from rasterpipe.report import Finding, ReportFolder

_MOST_LISTED = 20


@dataclass
class Checks:
    """What a test has checked since its last report."""

    outcomes: list[tuple[str, str]] = field(default_factory=list)  # A word, and the golden's path.
    findings: list[Finding] = field(default_factory=list)


CHECKS = pytest.StashKey[Checks]()
_PASSING = pytest.StashKey[bool]()


class Run:
    """Results travel on pytest's reports, which reach the controller under pytest-xdist."""

    def __init__(self, config: pytest.Config) -> None:
        self.update: bool = config.getoption("rasterpipe_update")
        self.ledger = Ledger()
        self._config = config
        self._is_worker = hasattr(config, "workerinput")
        self._goldens: str = config.getini("rasterpipe_goldens")
        if self._goldens in ("", ".", "..") or "/" in self._goldens:
            raise pytest.UsageError(
                f'rasterpipe_goldens must be a folder\'s name, not a path: "{self._goldens}"'
            )
        chosen = config.getoption("rasterpipe_report")
        default = config.rootpath / "rasterpipe-report"
        self._report_path = config.invocation_params.dir / chosen if chosen else default
        self._outcomes: dict[str, str] = {}
        self._findings: dict[str, dict[str, Any]] = {}
        self._unused: list[Path] = []
        self._report_line = ""

    @property
    def report_folder(self) -> ReportFolder:
        from rasterpipe.report import ReportFolder

        return ReportFolder(self._report_path)

    def folder_of(self, node: pytest.Item | pytest.Collector) -> Path:
        return node.path.parent / self._goldens / node.path.stem

    def shown(self, path: str | Path) -> str:
        """Return a path as the user would type it where they started pytest."""
        start = self._config.invocation_params.dir
        return str(Path(path).relative_to(start) if Path(path).is_relative_to(start) else path)

    def pytest_sessionstart(self) -> None:
        runs_tests = not self._config.getoption("collectonly")
        if runs_tests and not self._is_worker and os.path.isdir(self._report_path):
            self.report_folder.clear()

    # Innermost, to see a file's tests before --last-failed leaves some out.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo or not isinstance(collector, pytest.Module | pytest.Class):
            return
        # A file that is skipped, broken or passed over has no children, and is not judged.
        children = outcome.get_result().result
        folder = self.folder_of(collector)
        if not children or not os.path.isdir(folder.parent):
            return
        self.ledger.folders.add(str(folder))
        if names.classes_of(collector):
            self.ledger.opened.add(f"{folder}/{names.start_of_class(collector)}")
        for child in children:
            if isinstance(child, pytest.Item):
                self.ledger.tests.add(f"{folder}/{names.stem_of(child)}")
            else:
                self.ledger.classes.add(f"{folder}/{names.start_of_class(child)}")

    # Outermost, to see the outcome after xfail has had its say.
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, None]:
        outcome = yield
        if outcome.excinfo:
            return
        report = outcome.get_result()
        if (checks := item.stash.get(CHECKS, None)) and checks.outcomes:
            report.rasterpipe = asdict(checks)
            checks.outcomes.clear()
            checks.findings.clear()
        if self.ledger.folders:
            self._note_progress(item, report)

    def _note_progress(self, item: pytest.Item, report: pytest.TestReport) -> None:
        if report.when == "call":  # Subtests make several of these.
            item.stash[_PASSING] = item.stash.get(_PASSING, True) and report.passed
        elif report.when == "teardown" and report.passed and item.stash.get(_PASSING, False):
            self.ledger.passed.add(f"{self.folder_of(item)}/{names.stem_of(item)}")

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if checks := getattr(report, "rasterpipe", None):
            for word, path in checks["outcomes"]:
                if word != "failed" or report.failed:  # Not a failure that the test expected.
                    self._outcomes[path] = word
            if report.failed:
                self._findings |= {finding["title"]: finding for finding in checks["findings"]}

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self.ledger.merge(getattr(node, "workeroutput", {}).get("rasterpipe", {}))

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._is_worker:
            vars(self._config)["workeroutput"]["rasterpipe"] = self.ledger.export()
            return
        self._unused = self.ledger.unused()
        if self._unused and self._config.getoption("rasterpipe_fail_unused"):
            session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED
        if self._findings:
            from rasterpipe.report import Finding, write_page

            findings = [Finding(**finding) for finding in self._findings.values()]
            try:
                page = write_page(self.report_folder, findings, len(self._outcomes))
                self._report_line = f"report: {page.as_uri()}"
            except InputError as error:
                self._report_line = f"no report: {error}"

    def pytest_terminal_summary(self, terminalreporter: TerminalReporter) -> None:
        if not self._outcomes and not self._unused:
            return
        outcomes = self._outcomes | {str(path): "unused" for path in self._unused}
        counts = Counter(outcomes.values())
        words = [word for word in ("failed", "matched", "written", "unused") if counts[word]]
        terminalreporter.section("rasterpipe")
        terminalreporter.line("goldens: " + ", ".join(f"{counts[word]} {word}" for word in words))
        most = None if self._config.getoption("verbose") > 0 else _MOST_LISTED
        for word in ("written", "unused"):
            paths = sorted(path for path, outcome in outcomes.items() if outcome == word)
            for path in paths[:most]:
                terminalreporter.line(f"{word}: {self.shown(path)}", yellow=True)
            if most and len(paths) > most:
                terminalreporter.line(f"{word}: {len(paths) - most} more, which -v lists")
        if self._unused and self._config.getoption("rasterpipe_fail_unused"):
            terminalreporter.line("--rasterpipe-fail-unused fails this run", red=True)
        if self._report_line:
            terminalreporter.line(self._report_line, bold=True)
