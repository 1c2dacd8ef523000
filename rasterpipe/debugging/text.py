"""The history of a pixel, for reading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from rasterpipe.debugging.events import Color, Event, Fragment, Sample, Texel
from rasterpipe.debugging.spelling import number_text

T = TypeVar("T")

_MOST_LISTED = 40  # Fragments of one draw, or events in one framebuffer. The middle is counted.
_MOST_NAMED = 6


def _color(color: Color) -> str:
    return f"({', '.join(map(number_text, color))})"


def _colors(colors: dict[int, Color]) -> dict[str, str]:
    alone = list(colors) == [0]
    return {"colour" if alone else f"colour {n}": _color(each) for n, each in colors.items()}


def _parts(texel: Texel) -> dict[str, str]:
    others = {"depth": texel.depth, "stencil": texel.stencil}
    return _colors(texel.colors) | {k: number_text(v) for k, v in others.items() if v is not None}


def _listed(parts: dict[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in parts.items())


def _change(before: Texel, after: Texel) -> str:
    old = _parts(before)
    return _listed({k: f"{old[k]} -> {new}" for k, new in _parts(after).items() if new != old[k]})


def _by_sample(texts: Iterable[tuple[int, str]], count: int) -> Iterator[str]:
    """Say each thing once, naming the samples unless it holds for all."""
    groups: dict[str, list[int]] = {}
    for number, text in texts:
        groups.setdefault(text, []).append(number)
    for text, numbers in groups.items():
        names = f"sample{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}: "
        yield text if len(numbers) == count else names + text


def _rejection(rejected: Fragment | Sample) -> str:
    return f"rejected by {rejected.rejected_by}" + f": {rejected.why}" * bool(rejected.why)


def _sample_lines(fragment: Fragment, count: int) -> Iterator[str]:
    """Depth differs a little from sample to sample; the first stands for those that fare alike."""
    firsts: dict[object, str] = {}
    texts = []
    for sample in fragment.samples:
        before, after = sample.before, sample.after
        verdict = _rejection(sample) if sample.rejected_by and not fragment.rejected_by else ""
        text = "; ".join(filter(None, [verdict, _change(before, after)]))
        if text or not fragment.rejected_by:
            fate = sample.rejected_by, repr((before.colors, after.colors)), after.stencil
            texts.append((sample.number, firsts.setdefault(fate, text or "nothing changes")))
    return _by_sample(texts, count)


def _fragment_lines(fragment: Fragment, samples: int, with_run: bool) -> Iterator[str]:
    what = f"#{fragment.number} {fragment.shape} {fragment.primitive}"
    what += f" of instance {fragment.instance}" * bool(fragment.instance)
    what += f" in layer {fragment.layer}" * bool(fragment.layer)
    yield f"{what}: {_rejection(fragment) if fragment.rejected_by else 'passed'}"
    if fragment.colors:
        yield f"  shader gives {_listed(_colors(fragment.colors))}"
    yield from _indented(_sample_lines(fragment, samples))
    if with_run and fragment.run:
        yield from _indented(_indented(fragment.run.lines()))


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _abridged(
    items: Sequence[T],
    lines: Callable[[T], Iterable[str]],
    fragments: Callable[[T], Sequence[Fragment]],
    shown: Collection[int],
) -> Iterator[str]:
    """List the first and last, and those with a fragment that must be `shown`; count the rest."""

    def is_listed(pair: tuple[int, T]) -> bool:
        near_an_end = min(pair[0], len(items) - 1 - pair[0]) < _MOST_LISTED // 2
        return near_an_end or any(each.number in shown for each in fragments(pair[1]))

    for listed, pairs in groupby(enumerate(items), is_listed):
        if listed:
            yield from (line for _, item in pairs for line in lines(item))
        elif left_out := [each for _, item in pairs for each in fragments(item)]:
            fates = Counter(each.rejected_by for each in left_out).items()
            counts = [f"{n} rejected by {fate}" if fate else f"{n} passed" for fate, n in fates]
            yield f"... #{left_out[0].number} to #{left_out[-1].number}: {', '.join(counts)}"
        else:
            yield "..."


def _event_lines(event: Event, runs: Collection[int]) -> Iterator[str]:
    yield " ".join(filter(None, [event.kind, event.name])) + f": {event.note}" * bool(event.note)
    count = len(event.after)
    if event.kind != "draw":
        yield from _indented(_by_sample(enumerate(map(_listed, map(_parts, event.after))), count))

    def lines(fragment: Fragment) -> Iterator[str]:
        return _fragment_lines(fragment, count, fragment.number in runs)

    yield from _indented(_abridged(event.fragments, lines, lambda each: [each], runs))


def missed_line(names: Sequence[str]) -> str:
    distinct = [name for name in dict.fromkeys(names) if name]
    some = distinct[:_MOST_NAMED] + ["..."] * (len(distinct) > _MOST_NAMED)
    line = f"{len(names):,} draw{'s' * (len(names) > 1)} missed the pixel"
    return f"{line}: {'; '.join(some)}" if some else line


def last_written(events: Sequence[Event]) -> list[int]:
    """Return the number of the last fragment that gave the pixel a colour, if there is one."""
    fragments = [each for event in events for each in event.fragments]
    return [each.number for each in fragments if each.colors and not each.rejected_by][-1:]


def history_lines(events: Sequence[Event], runs: Collection[int]) -> Iterator[str]:
    """`runs` are the numbers of the fragments whose shader runs to show."""
    for (name, size, pixel), group in groupby(events, lambda e: (e.framebuffer, e.size, e.pixel)):
        yield f"{name}, {size[0]}x{size[1]}, pixel {pixel[0]},{pixel[1]}"
        yield from _indented(
            _abridged(list(group), lambda e: _event_lines(e, runs), lambda e: e.fragments, runs)
        )
