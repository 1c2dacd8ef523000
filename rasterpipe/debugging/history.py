"""Following one pixel through clears, draws and blits."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, TypeAlias

from rasterpipe.debugging.bench import Bench
from rasterpipe.debugging.events import Event, Texel
from rasterpipe.debugging.fragments import Search
from rasterpipe.debugging.names import call_name, framebuffer_name
from rasterpipe.debugging.session import Observer
from rasterpipe.debugging.texels import read_texels
from rasterpipe.pipeline.records import DEPTH_SLOT

if TYPE_CHECKING:
    from rasterpipe.debugging.draws import Draw
    from rasterpipe.device.bindings import Surface, Target
    from rasterpipe.device.blits import Blit
    from rasterpipe.device.clears import Clear
    from rasterpipe.gl.context import Context

Pair: TypeAlias = tuple[int, int]
# Given a framebuffer's name and size: the pixel to follow there, from the top left, if any.
Place: TypeAlias = Callable[[str, Pair], Pair | None]

RUNS_KEPT = 100  # Of the first fragments. Each draw's last written one keeps its run too.


def _merged(first: list[Texel], second: list[Texel]) -> list[Texel]:
    """Join the texels of different attachments."""
    return [
        Texel(a.colors | b.colors, *((a.depth, a.stencil) if b.colors else (b.depth, b.stencil)))
        for a, b in zip(first, second, strict=True)
    ]


class History(Observer):
    """`runs` are the numbers of further fragments whose shader runs are to be kept."""

    def __init__(self, place: Place, runs: Collection[int] = ()) -> None:
        self.events: list[Event] = []
        self.missed: list[str] = []  # The names of draws with no primitive at the pixel.
        self.unfollowed: dict[str, Pair] = {}  # Framebuffers that lack it, with their sizes.
        self.followed = False
        self._place, self._runs = place, runs
        self._benches: dict[int, Bench] = {}  # One for each context, as threads may draw at once.
        self._open: dict[Draw, Event] = {}
        self._numbers = itertools.count(1)
        self._slots: set[int] = set()  # Those of the last event.

    def _begin(
        self,
        ctx: Context,
        kind: Literal["clear", "draw", "blit"],
        name: str,
        surfaces: Mapping[int, Surface],
    ) -> Event | None:
        if not surfaces:
            return None
        framebuffer = ctx.images.draw_framebuffer
        setup = ctx.images.complete(framebuffer)
        where, size = framebuffer_name(framebuffer), (setup.width, setup.height)
        pixel = self._place(where, size)
        if pixel is None:
            self.unfollowed[where] = size
            return None
        self.followed = True
        event = Event(kind, name, where, size, pixel, [], [])
        event.before = read_texels(surfaces, *_stored(event))
        return event

    def before(self, draw: Draw) -> None:
        event = self._begin(draw.ctx, "draw", draw.name, draw.target.surfaces)
        if event is None:
            return
        bench = self._benches.get(id(draw.ctx)) or self._benches.setdefault(id(draw.ctx), Bench())
        search = Search(bench, draw, *_stored(event))
        event.fragments = search.fragments(self._numbers, self._keeps_run)
        if event.fragments:
            event.note, self._open[draw] = _state_note(draw), event
        else:
            self.missed.append(draw.name)

    def close(self) -> None:
        """Let go of the copies of targets, and of all that the last draws held."""
        self._benches.clear()

    def _keeps_run(self, number: int) -> bool:
        return number <= RUNS_KEPT or number in self._runs

    def after(self, draw: Draw) -> None:
        if event := self._open.pop(draw, None):
            self._end(event, draw.target.surfaces)

    def _end(self, event: Event, surfaces: Mapping[int, Surface]) -> None:
        """One clear or blit reaches its attachments one by one, and is made one event again."""
        event.after = read_texels(surfaces, *_stored(event))
        last = self.events[-1] if self.events else None
        if (
            last
            and event.kind != "draw"
            and self._slots.isdisjoint(surfaces)
            and _heading(last) == _heading(event)
        ):
            last.before = _merged(last.before, event.before)
            last.after = _merged(last.after, event.after)
            self._slots.update(surfaces)
        else:
            self.events.append(event)
            self._slots = set(surfaces)

    @contextmanager
    def clearing(self, ctx: Context, target: Target, slot: int, clear: Clear) -> Iterator[None]:
        surfaces = {slot: target.surfaces[slot]}
        event = self._begin(ctx, "clear", call_name(ctx), surfaces)
        yield
        if event:
            (x, y), (left, bottom, right, top) = _stored(event), clear.bounds
            if not (left <= x <= right and bottom <= y <= top):
                event.note = "the scissor box leaves this pixel out"
            self._end(event, surfaces)

    @contextmanager
    def blitting(
        self, ctx: Context, blit: Blit, source: Surface, destination: Surface
    ) -> Iterator[None]:
        colors = ctx.images.complete(ctx.images.draw_framebuffer).colors
        places = [plane and (plane.image, plane.layer) for plane in colors]
        place = destination.image, destination.layer
        surfaces = {places.index(place) if place in places else DEPTH_SLOT: destination}
        event = self._begin(ctx, "blit", call_name(ctx), surfaces)
        yield
        if event is None:
            return
        at = []
        for span, coordinate in zip((blit.x, blit.y), _stored(event), strict=True):
            if not 0 <= coordinate - span.first < span.count:
                return
            at.append(int(span.start + (coordinate - span.first + 0.5) * span.step))
        image, origin = source.image, framebuffer_name(ctx.images.read_framebuffer)
        resolves = image.samples > destination.image.samples
        event.note = f"resolves {image.samples} samples of" if resolves else "copies"
        event.note += f" pixel {at[0]},{image.height - 1 - at[1]} of {origin}"
        self._end(event, surfaces)


def _stored(event: Event) -> Pair:
    """Return the pixel as OpenGL counts it, from the bottom left."""
    return event.pixel[0], event.size[1] - 1 - event.pixel[1]


def _heading(event: Event) -> tuple[str, ...]:
    return event.kind, event.name, event.framebuffer, event.note


def _state_note(draw: Draw) -> str:
    """Tell of the state that makes what is stored differ from what the shader gave."""
    pipeline, notes = draw.pipeline, []
    for key in pipeline.outputs:
        if key.blend:
            color = key.blend.color
            factors = f"{color.source}, {color.destination}".replace("one_minus_zero", "one")
            notes.append(f"blending {color.op}({factors})")
        if key.logic_op is not None:
            notes.append("a logic operation")
        if key.mask != key.format.names:
            notes.append(f"writes only {key.mask}")
    if not pipeline.outputs and any(pipeline.layout.colors):
        notes.append("writes no colour")
    if pipeline.depth and pipeline.state.depth_test and not pipeline.depth.write:
        notes.append("writes no depth")
    return ", ".join(dict.fromkeys(notes))
