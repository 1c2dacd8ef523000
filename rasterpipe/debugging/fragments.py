"""Finding the primitives of a draw that cover a pixel, and what becomes of each.

The draw is halved until single primitives are left. Each of those is then drawn alone, in order.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator

from rasterpipe.debugging.bench import Bench, covering, traced
from rasterpipe.debugging.draws import Draw
from rasterpipe.debugging.events import Color, Fragment, Sample, Texel
from rasterpipe.debugging.spelling import number_text
from rasterpipe.debugging.texels import channel_value, read_texels
from rasterpipe.device.pipelines import Pipeline
from rasterpipe.device.storage import Bytes
from rasterpipe.gl import enums as GL
from rasterpipe.pipeline.formats import BASE_TYPES
from rasterpipe.pipeline.state import Compare
from rasterpipe.pipeline.witness import HURDLES

_SIGNS: dict[Compare, str] = {
    "less": "<",
    "equal": "==",
    "lequal": "<=",
    "greater": ">",
    "notequal": "!=",
    "gequal": ">=",
}
_Part = tuple[range, range]  # Primitives, and instances.
_Place = tuple[range, range, int]  # The same for one primitive, and which of its pieces.
_Rejection = tuple[str, str]  # By what, and why.


def _failure(test: Compare, new: str, stored: str) -> str:
    if test == "never":
        return f"the function is never, whatever {new} and the stored {stored} are"
    return f"{new} is not {_SIGNS[test]} the stored {stored}"


def _halves(items: range) -> list[range]:
    return [items[: len(items) // 2], items[len(items) // 2 :]]


class Search:
    """`x` and `y` count from the first row stored."""

    def __init__(self, bench: Bench, draw: Draw, x: int, y: int) -> None:
        self.bench, self.draw, self.x, self.y = bench, draw, x, y
        self.real, self.state = draw.pipeline, draw.pipeline.state
        self.clipped, self.unclipped = covering(self.real, True), covering(self.real, False)
        self.primitives = bench.take(draw, x, y)
        # A centroid lies among the samples that are left after the tests made before the shader.
        raster, _ = self.real.tile_keys(self.real.row(captures=False)[1])
        self.narrows = self.real.has_centroid and raster.depth is not None

    def fragments(self, numbers: Iterator[int], keep_run: Callable[[int], bool]) -> list[Fragment]:
        """The last that is written has its shader's run too."""
        found, last = [], None
        for part in self._touching(self.primitives, range(self.draw.instances)):
            for pipeline, place in self._pieces(part):
                fragment = self._fragment(next(numbers), part, pipeline is self.unclipped)
                if fragment is None:
                    continue
                found.append(fragment)
                if fragment.rejected_by is None:
                    sample_mask = self._shade(fragment, place)
                    if fragment.samples and keep_run(fragment.number):
                        self._add_run(fragment, sample_mask, place)
                    if fragment.rejected_by is None:
                        last = fragment, sample_mask, place
        if last and last[0].run is None:
            self._add_run(*last)
        return found

    def _touching(self, primitives: range, instances: range) -> Iterator[_Part]:
        # Clipping moves edges a little, so neither pipeline covers all that the other does.
        pipelines = self.unclipped, self.clipped
        if not primitives or not any(self.bench.run(p, primitives, instances) for p in pipelines):
            return
        if len(instances) > 1:
            for half in _halves(instances):
                yield from self._touching(primitives, half)
        elif len(primitives) > 1:
            for half in _halves(primitives):
                yield from self._touching(half, instances)
        else:
            yield primitives, instances

    def _pieces(self, part: _Part) -> Iterator[tuple[Pipeline, _Place]]:
        """Give the arguments of `Bench.run` for each piece that covers the pixel, just after it."""
        bench, (primitives, instances) = self.bench, part
        for pipeline in (self.clipped, self.unclipped):
            piece, covers = 0, False
            if self.real.counted and (lead := range(primitives.start)[-self.real.chunk + 1 :]):
                bench.run(pipeline, lead, instances, 0)  # A stipple runs on from earlier lines.
                piece, primitives = bench.witness["placed"], range(lead.start, part[0].stop)
            count = piece + 1
            while piece < count:
                samples = bench.run(pipeline, primitives, instances, piece)
                count = bench.witness["placed"]
                if samples:
                    covers = True
                    yield pipeline, (primitives, instances, piece)
                piece += 1
            if covers:
                return

    def _fragment(self, number: int, part: _Part, is_clipped: bool) -> Fragment | None:
        witness, back = self.bench.witness, bool(self.bench.witness["back"])
        rejection = self._clipping(float(witness["z"])) if is_clipped else self._early(back)
        if is_clipped and rejection is None:
            return None
        place = part[0].start, part[1].start, int(witness["layer"])
        return Fragment(number, self.real.assembled, *place, back, *(rejection or (None, "")))

    def _clipping(self, z: float) -> _Rejection | None:
        near, far = self.state.depth_range
        if not (self.state.depth_clamp or min(near, far) <= z <= max(near, far)):
            side = "before the near" if (z < near) == (near < far) else "beyond the far"
            return "clipping", f"at depth {number_text(z)} it is {side} plane"
        if self.real.volume().distances:
            return "clipping", "a clip distance is negative here"
        return None

    def _early(self, back: bool) -> _Rejection | None:
        state, ctx = self.state, self.draw.ctx
        if not state.rasterize:
            return "rasterizer discard", "GL_RASTERIZER_DISCARD is enabled"
        if self.real.assembled == "triangle" and (state.cull_back if back else state.cull_front):
            front = "counterclockwise" if state.front_is_ccw else "clockwise"
            return "culling", f"it is a {'back' if back else 'front'} face; the front is {front}"
        left, bottom, width, height = ctx.scissor
        inside = 0 <= self.x - left < width and 0 <= self.y - bottom < height
        if GL.SCISSOR_TEST in ctx.enabled and not inside:
            return "scissor test", f"the box is {ctx.scissor}, from the bottom left"
        return None

    def _saved(self) -> list[Bytes]:
        return [self.bench.pixel(surface).copy() for surface in self.bench.surfaces.values()]

    def _restore(self, saved: list[Bytes], samples: list[int] | slice = slice(None)) -> None:
        for surface, old in zip(self.bench.surfaces.values(), saved, strict=True):
            self.bench.pixel(surface)[:, samples] = old[:, samples]

    def _draw(self, fragment: Fragment, sample_mask: int, place: _Place) -> list[Sample]:
        bench, at = self.bench, (self.x, self.y, fragment.layer)
        before = read_texels(bench.surfaces, *at)
        bench.run(traced(self.real, sample_mask), *place)
        after = read_texels(bench.surfaces, *at)
        return [
            self._sample(number, fragment.back_facing, *texels)
            for number, texels in enumerate(zip(before, after, strict=True))
            if bench.witness["reached"][number]
        ]

    def _shade(self, fragment: Fragment, place: _Place) -> int:
        """Draw the piece, and fill in what happened; return the samples that its shader sees."""
        sample_mask, saved = self.state.sample_mask, self._saved() if self.narrows else []
        fragment.samples = samples = self._draw(fragment, sample_mask, place)
        seen = [each.number for each in samples if each.rejected_by not in HURDLES[-2:]]
        if self.narrows and 0 < len(seen) < len(samples):
            self._restore(saved, seen)
            sample_mask = sum(1 << number for number in seen)
            again = {each.number: each for each in self._draw(fragment, sample_mask, place)}
            fragment.samples = [again.get(each.number, each) for each in samples]
        if not fragment.samples:
            fragment.rejected_by, fragment.why = "sample mask", f"the mask is {sample_mask:#b}"
            return sample_mask
        if all(sample.rejected_by for sample in fragment.samples):
            first = fragment.samples[0]
            fragment.rejected_by, fragment.why = first.rejected_by, first.why
        if fragment.rejected_by != "discard":
            fragment.colors = self._colors()
        return sample_mask

    def _colors(self) -> dict[int, Color]:
        words = self.bench.witness["colors"].reshape(-1, 4)
        return {
            key.slot: struct.unpack(f"4{BASE_TYPES[key.format.base].code}", words[key.slot])
            for key in self.real.outputs
        }

    def _sample(self, number: int, back: bool, before: Texel, after: Texel) -> Sample:
        witness, state, channel = self.bench.witness, self.state, self.real.depth_channel
        hurdle, why, depth = (*HURDLES, None)[witness["reached"][number] - 1], "", None
        if channel and self.real.depth:
            depth = channel_value(channel, int(witness["depths"][number]))
        if hurdle == "depth test" and state.depth_test:
            why = _failure(state.depth_test, number_text(depth), number_text(before.depth))
        elif hurdle == "stencil test" and state.stencil:
            face = state.stencil[back]
            why = _failure(face.test, f"the reference {face.reference}", str(before.stencil))
            why += f", under the mask {face.test_mask:#04x}" * (face.test_mask != 255)
        elif hurdle == "alpha to coverage":
            why = "its alpha is too low for this sample"
        return Sample(number, hurdle, why, depth, before, after)

    def _add_run(self, fragment: Fragment, sample_mask: int, place: _Place) -> None:
        if self.real.program.fragment:
            saved = self._saved()
            self.bench.trace.reset()
            self.bench.run(traced(self.real, sample_mask), *place)
            fragment.run = self.bench.trace.read(self.draw)
            self._restore(saved)
