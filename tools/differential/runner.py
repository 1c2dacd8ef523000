"""Run cases on both drivers."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import moderngl

from tools.differential import expressions, sampling, state
from tools.differential.case import Bench, Case
from tools.drivers import DriverProcess

# Each family has `draw(bench, case)`, `judge(case, ours, theirs)` and `describe(case)`.
FAMILIES: dict[str, Any] = {"expressions": expressions, "sampling": sampling, "state": state}


def variants(
    count: int, draws: int, families: Sequence[str], first: int = 0
) -> Iterator[list[Case]]:
    """Yield `count` lists of cases that share their kernels, from each family in turn."""
    for number in range(count):
        family, variant = families[number % len(families)], first + number // len(families)
        yield [Case(family, variant, draw) for draw in range(draws)]


def _draw_all(ctx: moderngl.Context, cases: Sequence[Case]) -> list[Any]:
    bench, results = Bench(ctx), []
    for case in cases:
        results.append(FAMILIES[case.family].draw(bench, case))
        if (error := ctx.error) != "GL_NO_ERROR":
            raise RuntimeError(f"{case} gives {error} on {ctx.info['GL_RENDERER']}")
    return results


def compare(
    ctx: moderngl.Context, reference: DriverProcess, cases: Sequence[Case]
) -> dict[Case, str]:
    """Return how each case differs, for those that do so beyond what its family explains."""
    with ThreadPoolExecutor(1) as waiter:
        drawn = waiter.submit(reference, _draw_all, cases)
        results = zip(cases, _draw_all(ctx, cases), drawn.result(), strict=True)
    verdicts = {}
    for case, ours, theirs in results:
        family = FAMILIES[case.family]
        if family.judge(case, ours, theirs) and hasattr(family, "second_opinion"):
            with DriverProcess("old") as older:
                theirs = family.second_opinion(ours, theirs, older(_draw_all, [case])[0])
        if verdict := family.judge(case, ours, theirs):
            verdicts[case] = verdict
    return verdicts
