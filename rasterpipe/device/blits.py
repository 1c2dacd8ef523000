"""Copies between images that may flip, scale, resolve or filter."""

from __future__ import annotations

from msgspec import Struct, structs

from rasterpipe.device import pixels
from rasterpipe.device.pixels import Pixels, Size, Stretch
from rasterpipe.device.storage import Image, address_of
from rasterpipe.device.texture import SampledTexture, SamplerState
from rasterpipe.jit import compiler
from rasterpipe.pipeline.formats import Format
from rasterpipe.pipeline.pixels.resample import halve_rows, sample_rows
from rasterpipe.shader.lookups import Lookup
from rasterpipe.shader.types import Sampler

_LINEAR = SamplerState("linear", "linear", wrap=("clamp_to_edge",) * 3)
_FILTERED_PER_TASK = 4096  # Texels.
_IN_LAYER, _IN_VOLUME = Lookup(Sampler("2D", arrayed=True)), Lookup(Sampler("3D"))


class Span(Struct, frozen=True):
    """One axis of a blit: `first + i` is `start + i * step` in the source."""

    first: int
    count: int
    start: float
    step: float

    @staticmethod
    def clipped(
        source: tuple[int, int], destination: tuple[int, int], extent: int, allowed: range
    ) -> Span | None:
        """Keep the allowed pixels whose centres come from inside a source of this extent."""
        (low, origin), (high, end) = sorted(zip(destination, source, strict=True))
        run, rise = high - low, end - origin
        if run == 0 or rise == 0:
            return None
        # Where the source's two edges fall in the destination, as the first pixel past each.
        edges = sorted(
            low - (rise - 2 * (edge - origin) * run) // (2 * rise) for edge in (0, extent)
        )
        first, stop = max(low, edges[0], allowed.start), min(high, edges[1], allowed.stop)
        if first >= stop:
            return None
        return Span(first, stop - first, origin + (first - low) * rise / run, rise / run)


def _size(image: Image) -> Size:
    return image.width, image.height, image.layers


def _filtered(
    source: Image, format: Format, lookup: Lookup, destination: Pixels, size: Size, at: Stretch
) -> None:
    """Fill a box by linear lookups, `at` normalised coordinates."""
    texture = SampledTexture([source], _LINEAR, format=format)
    source.storage.readable()
    descriptor, routine = texture.descriptor(), texture.routine(lookup)
    described = Pixels(format, address_of(descriptor), 0)
    at = structs.replace(at, routine=routine.address)
    code = sample_rows.compile(destination.format)
    compiler.finish([routine])
    pixels.run_rows(code, described, destination, size, at, _FILTERED_PER_TASK)


def _copy_of_layer(image: Image, layer: int) -> Image:
    copy = Image(image.format, image.width, image.height, 1, image.samples)
    copy.texels(copy.storage.writable())[0] = image.texels(image.storage.readable())[layer]
    return copy


class Blit(Struct, frozen=True):
    x: Span
    y: Span
    linear: bool
    srgb: bool  # Whether sRGB images are decoded and encoded.

    def copy(
        self, source: Image, layer: int, destination: Image, to_layer: int, names: str
    ) -> None:
        """Copy the named channels. Samples are averaged into one, or copied one for one."""
        x, y = self.x, self.y
        if source is destination and layer == to_layer:
            source, layer = _copy_of_layer(source, layer), 0
        size = (x.count, y.count, 1)
        keep = "".join(name for name in destination.format.names if name not in names)
        is_whole = size == _size(destination) and not keep
        goal = pixels.writable(destination, x.first, y.first, to_layer, keep=not is_whole)
        origin = pixels.readable(source, layer=layer)
        if self.srgb:
            goal = structs.replace(goal, format=destination.format)
            origin = structs.replace(origin, format=source.format)

        if self.linear and (abs(x.step), abs(y.step)) != (1, 1):
            start = (x.start / source.width, y.start / source.height, layer + 0.0)
            step = (x.step / source.width, y.step / source.height, 0.0)
            _filtered(source, origin.format, _IN_LAYER, goal, size, Stretch(size, start, step))
            return
        stretch = None
        if x.step == 1 and abs(y.step) == 1:
            origin = origin.at(int(x.start), int(y.start) - (y.step < 0))
            if y.step < 0:
                origin = structs.replace(origin, row_pitch=-origin.row_pitch)
        else:
            stretch = Stretch(_size(source), (x.start, y.start, 0.0), (x.step, y.step, 0.0))
        # Integers, depth and stencil have no meaningful mean, so they take their first sample.
        averaged = destination.samples == 1 and names == "rgba" and source.format.base == "float"
        for sample in range(destination.samples):
            pixels.transfer(
                origin.at(0, 0, 0, sample % source.samples) if sample else origin,
                goal.at(0, 0, 0, sample) if sample else goal,
                size,
                keep,
                nearest=False,
                samples=source.samples if averaged else 1,
                stretch=stretch,
            )


def shrink(source: Image, destination: Image) -> None:
    """Make the next mipmap: each texel is one linear lookup at its centre, as on llvmpipe."""
    format, size = source.format, _size(destination)
    goal = structs.replace(pixels.writable(destination, keep=False), format=format)
    in_layers = source.layers == destination.layers
    if in_layers and all(side == 1 or side % 2 == 0 for side in (source.width, source.height)):
        code, at = halve_rows.compile(format), Stretch(_size(source))
        pixels.run_rows(code, pixels.readable(source), goal, size, at, _FILTERED_PER_TASK)
        return
    start = (0.0, 0.0, -0.5 if in_layers else 0.0)
    step = (1 / size[0], 1 / size[1], 1.0 if in_layers else 1 / size[2])
    lookup = _IN_LAYER if in_layers else _IN_VOLUME
    _filtered(source, format, lookup, goal, size, Stretch(size, start, step))
