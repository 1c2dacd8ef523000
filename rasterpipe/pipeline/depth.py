"""The stencil and depth tests, for the rasterizer and for shaders that must run before them."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct

from rasterpipe.jit.layout import Record
from rasterpipe.jit.types import I32, U32
from rasterpipe.jit.value import Float, Int, Mask, clamp, maximum, minimum, round_even, select
from rasterpipe.pipeline.formats import Channel, Format, channel_bits, field
from rasterpipe.pipeline.state import COMPARE, Compare, RenderState, StencilOp
from rasterpipe.pipeline.tile import Pixels

_STENCIL_OPS: dict[StencilOp, Callable[[Int, Int], Int]] = {
    "keep": lambda stored, reference: stored,
    "zero": lambda stored, reference: stored & 0,
    "replace": lambda stored, reference: reference,
    "incr": lambda stored, reference: minimum(stored + 1, 255),
    "decr": lambda stored, reference: maximum(stored - 1, 0),
    "invert": lambda stored, reference: stored ^ 255,
    "incr_wrap": lambda stored, reference: stored + 1 & 255,
    "decr_wrap": lambda stored, reference: stored - 1 & 255,
}


class StencilKey(Struct, frozen=True):
    test: Compare
    fail: StencilOp
    depth_fail: StencilOp
    passed: StencilOp

    @property
    def writes(self) -> bool:
        return {self.fail, self.depth_fail, self.passed} != {"keep"}


class DepthKey(Struct, frozen=True):
    """What changes the code. References and masks arrive as data."""

    format: Format
    test: Compare
    write: bool
    stencil: tuple[StencilKey, StencilKey] | None

    @property
    def writes_stencil(self) -> bool:
        return self.stencil is not None and any(face.writes for face in self.stencil)

    @property
    def depth(self) -> Channel:
        channel = self.format.channel("d")
        assert channel is not None
        return channel

    def tests_alone(self) -> tuple[DepthKey, DepthKey]:
        """Return the stencil test and the depth test, each writing nothing."""
        stencil = None
        if self.stencil:
            front, back = (StencilKey(face.test, "keep", "keep", "keep") for face in self.stencil)
            stencil = front, back
        return (
            DepthKey(self.format, "always", False, stencil),
            DepthKey(self.format, self.test, False, None),
        )


def depth_key(state: RenderState, format: Format | None, aspects: str) -> DepthKey | None:
    if format is None:
        return None
    test, write, stencil = "always", False, None
    if state.depth_test is not None and "d" in aspects:  # With no test, nothing is written.
        test, write = state.depth_test, state.depth_write and state.depth_test != "never"
    if state.stencil is not None and "s" in aspects:
        front, back = (
            StencilKey(face.test, face.fail, face.depth_fail, face.passed)
            if face.write_mask
            else StencilKey(face.test, "keep", "keep", "keep")
            for face in state.stencil
        )
        stencil = front, back
    if test == "always" and not write and stencil is None:
        return None
    return DepthKey(format, test, write, stencil)  # type: ignore[arg-type]


def quantize(channel: Channel, pipeline: Record, z: Float) -> Int:
    """Return depth as it is stored. Floats from 0 to 1 compare as their bits do."""
    z = clamp(z, *pipeline.items("depth_limits"))
    return z.view(I32) if channel.kind == "float" else round_even(z * channel.ones).to(I32)


def stored_depth(key: DepthKey, word: Int) -> Int:
    """Only a stencil shares a word with depth; padding is zero."""
    shared = channel_bits(key.format, "s")[0]
    return (word & key.depth.ones if shared else word).view(I32)


def test_and_write(
    key: DepthKey, pipeline: Record, pixels: Pixels, z: Float, live: Mask, back: Mask
) -> Mask:
    """Return the lanes that pass both tests."""
    passes_stencil = passes = live
    stencil = key.stencil and _Stencil(key, pipeline, pixels, back)
    if stencil:
        passes_stencil = passes = live & stencil.test()
    if key.test != "always" or key.write:
        depth = quantize(key.depth, pipeline, z)
        passes &= COMPARE[key.test](depth, stored_depth(key, pixels.load(0)))
        if key.write:
            stencil_bits = channel_bits(key.format, "s")[0]
            pixels.store(0, depth.view(U32), passes, 0xFFFFFFFF & ~stencil_bits)
    if stencil and key.writes_stencil:
        stencil.update(live, passes_stencil, passes)
    return passes


class _Stencil:
    def __init__(self, key: DepthKey, pipeline: Record, pixels: Pixels, back: Mask) -> None:
        channel = key.format.channel("s")
        assert channel is not None and key.stencil is not None
        self.channel, self.faces, self.pixels, self.back = channel, key.stencil, pixels, back
        self.stored = field(channel, [pixels.load(channel.word)] * 2).view(I32)
        self.reference, self.test_mask, self.write_mask = (
            select(back, *reversed(pipeline.items(f"stencil_{name}")))
            for name in ("reference", "test_mask", "write_mask")
        )

    def by_face(self, compute: Callable[[StencilKey], Int]) -> Int:
        front, back = map(compute, self.faces)
        return select(self.back, back, front)

    def test(self) -> Mask:
        reference, stored = self.reference & self.test_mask, self.stored & self.test_mask
        return self.by_face(lambda face: COMPARE[face.test](reference, stored))

    def update(self, live: Mask, passes_stencil: Mask, passes_both: Mask) -> None:
        def outcome(face: StencilKey) -> Int:
            fail, depth_fail, passed = (
                _STENCIL_OPS[op](self.stored, self.reference)
                for op in (face.fail, face.depth_fail, face.passed)
            )
            return select(passes_both, passed, select(passes_stencil, depth_fail, fail))

        new, bits = (
            v.view(U32) << self.channel.shift for v in (self.by_face(outcome), self.write_mask)
        )
        self.pixels.store(self.channel.word, new, live, bits)
