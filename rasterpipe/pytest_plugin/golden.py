"""The `rasterpipe_golden` fixture."""

from __future__ import annotations

import os
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import pytest

from rasterpipe.compare import Tolerance
from rasterpipe.compare.difference import Mask
from rasterpipe.compare.verdict import Failure, judge
from rasterpipe.errors import InputError
from rasterpipe.files import write_atomically
from rasterpipe.images import NotFetched, Pixels, encode_small_png
from rasterpipe.pytest_plugin import names
from rasterpipe.pytest_plugin.run import CHECKS, Checks, Run
from rasterpipe.pytest_plugin.sources import mask_of, pixels_of, read_still


class Golden:
    """Checks one test's pictures against the goldens that are named after it."""

    def __init__(self, run: Run, test: pytest.Item) -> None:
        self._run = run
        self._test = test
        self._checks = test.stash[CHECKS] = Checks()
        self._unnamed = 0
        self._names: set[str | None] = set()

    def __call__(
        self,
        picture: object,
        name: str | None = None,
        *,
        threshold: int = 0,
        allowed_percent: float = 0,
        mask: object = None,
        alpha: bool = True,
        **options: Any,
    ) -> None:
        """Fail unless `picture` matches its golden; with `--rasterpipe-update`, make it match.

        `picture` is a moderngl framebuffer, texture or renderbuffer, an array with the top row
        first, a Pillow image, or the path of a picture, scene, model or shader.
        `name` tells a test's pictures apart; without it they are numbered.
        At most `allowed_percent` of the pixels may be off by more than `threshold` levels of 255.
        `mask` leaves pixels out: rectangles (x, y, width, height) from the top left, or a
        picture that is true, or not black, there. `alpha=False` takes the picture as opaque.
        `options` are those of `rasterpipe.render`, or a framebuffer's `attachment`.
        """
        __tracebackhide__ = True
        try:
            name = self._claim(name)
            path = self._run.folder_of(self._test) / names.file_name(
                names.stem_of(self._test), name
            )
            self._run.ledger.used.add(str(path))
            tolerance = _tolerance(threshold, allowed_percent)
            actual = pixels_of(picture, options)
            if not alpha:
                actual = _opaque(actual)
            ignored = None if mask is None else mask_of(mask, actual)
            failure = self._settle(path, actual, tolerance, ignored, alpha)
        except InputError as error:
            raise error.with_traceback(None) from None  # The mistake is in the test's own line.
        if failure:
            self._checks.outcomes.append(("failed", str(path)))
            raise AssertionError(self._explain(failure, path, name))

    def _claim(self, name: object) -> str | None:
        if name is None:
            self._unnamed += 1
            name = str(self._unnamed) if self._unnamed > 1 else None
        elif not isinstance(name, str) or not name:
            raise InputError(f"a picture's name must be some text, not {name!r}")
        if name in self._names:
            raise InputError(f'this test already has a picture named "{name}"')
        self._names.add(name)
        return name

    def _settle(
        self, path: Path, actual: Pixels, tolerance: Tolerance, mask: Mask | None, alpha: bool
    ) -> Failure | None:
        """Compare with the golden, or replace it, and return what is still wrong."""
        failure: Failure | None = Failure("the golden is missing", actual=actual)
        try:
            if os.path.lexists(path):
                expected = read_still(path)
                failure = judge(expected if alpha else _opaque(expected), actual, tolerance, mask)
        except NotFetched as error:  # Replacing it would accept a change that nobody has seen.
            return Failure(str(error), actual=actual)
        except InputError as error:
            failure = Failure(str(error), actual=actual)
        if failure is None:
            self._checks.outcomes.append(("matched", str(path)))
        elif self._run.update:
            write_atomically(path, encode_small_png(actual))
            self._checks.outcomes.append(("written", str(path)))
        else:
            advice = "To write this picture as the golden, run pytest with --rasterpipe-update"
            return replace(failure, details=f"{failure.details}\n{advice}".strip())
        return None

    def _explain(self, failure: Failure, path: Path, name: str | None) -> str:
        """Save the evidence, and return the message that points to it."""
        shown, folder = self._run.shown, self._run.report_folder
        lines = [failure.headline, failure.details, f"golden: {shown(path)}"]
        title = self._test.nodeid + (f" ({name})" if name else "")
        try:
            finding = failure.save(folder, title)
        except InputError as error:
            lines.append(f"the pictures were not saved: {error}")
        else:
            self._checks.findings.append(finding)
            lines += [
                f"{role}: {shown(folder.path / file)}" for role, file in finding.pictures.items()
            ]
        return "\n".join(filter(None, lines))


def _tolerance(threshold: Any, allowed_percent: Any) -> Tolerance:
    if threshold not in range(256):
        raise InputError(f"threshold must be a whole number from 0 to 255, not {threshold!r}")
    if not isinstance(allowed_percent, Real) or not 0 <= float(allowed_percent) <= 100:
        raise InputError(f"allowed_percent must be from 0 to 100, not {allowed_percent!r}")
    return Tolerance(int(threshold), float(allowed_percent))


def _opaque(pixels: Pixels) -> Pixels:
    pixels = pixels.copy()
    pixels[..., 3] = 255
    return pixels
