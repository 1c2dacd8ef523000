"""Writing a colour to a target: blending, logic ops and channel masks."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

from msgspec import Struct

from rasterpipe.jit.lanes import shuffle
from rasterpipe.jit.types import F32, I16, U16, U32
from rasterpipe.jit.value import Int, Mask, Value, broadcast, clamp, const, maximum, minimum
from rasterpipe.pipeline import formats
from rasterpipe.pipeline.formats import FORMATS, Format
from rasterpipe.pipeline.state import Blend, BlendOp, ColorState, RenderState
from rasterpipe.pipeline.tile import Pixels

Color: TypeAlias = list[Value]


class OutputKey(Struct, frozen=True):
    slot: int
    format: Format
    mask: str
    blend: Blend | None
    logic_op: int | None

    @property
    def reads_target(self) -> bool:
        return self.blend is not None or self.logic_op is not None

    @property
    def replaces(self) -> bool:
        return not self.reads_target and self.mask == self.format.names


def output_key(slot: int, format: Format, state: RenderState) -> OutputKey | None:
    color: ColorState = state.colors[slot]
    mask = "".join(name for name in format.names if name in color.mask)
    if not state.srgb:
        format = format.linear()
    blend, logic_op = color.blend, state.logic_op
    if logic_op is not None or format.base != "float" or blend == Blend():
        blend = None
    if format.channels[0].kind == "float" or format.srgb:
        logic_op = None
    return OutputKey(slot, format, mask, blend, logic_op) if mask else None


class _Floats:
    """Blending's arithmetic on a colour that is held as red, green, blue and alpha."""

    zero, one = const(0, F32), const(1, F32)

    def alpha(self, color: Color) -> Color:
        return [color[3]] * 4

    def merge(self, color: Color, alpha: Color) -> Color:
        return [*color[:3], alpha[3]]

    def multiply(self, a: Value, b: Value) -> Value:
        return a * b

    def add(self, a: Value, b: Value) -> Value:
        return a + b

    def subtract(self, a: Value, b: Value) -> Value:
        return a - b


class _Bytes(_Floats):
    """The same in the reference's integers, on red-blue and green-alpha pairs of 16-bit lanes."""

    zero, one = const(0, U16), const(255, U16)

    def __init__(self, lanes: int) -> None:
        self.lanes = lanes

    def unpack(self, word: Int) -> Color:
        pairs = broadcast(word, self.lanes).view(U16)
        return [pairs & 255, pairs >> 8]

    def pack(self, color: Color) -> Int:
        return broadcast(color[0] | color[1] << 8, 2 * self.lanes).view(U32)

    def alpha(self, color: Color) -> Color:
        return [shuffle(color[1], [lane | 1 for lane in range(2 * self.lanes)])] * 2

    def merge(self, color: Color, alpha: Color) -> Color:
        if color[1].key == alpha[1].key:
            return color
        width = 2 * self.lanes
        green, alphas = broadcast(color[1], width), broadcast(alpha[1], width)
        return [color[0], shuffle(green, [n + n % 2 * width for n in range(width)], alphas)]

    def multiply(self, a: Value, b: Value) -> Value:
        return ((a * b + 128).to(U32) * 257 >> 16).to(U16)  # round(a * b / 255)

    def add(self, a: Value, b: Value) -> Value:
        return minimum(a + b, 255)

    def subtract(self, a: Value, b: Value) -> Value:
        return maximum((a - b).view(I16), 0).view(U16)


def _blend(blend: Blend, maths: _Floats, inputs: dict[str, Color]) -> Color:
    source, destination = inputs["src"], inputs["dst"]

    def factor(name: str, for_alpha: bool) -> Color:
        if name.startswith("one_minus_"):
            return [maths.one - part for part in factor(name.removeprefix("one_minus_"), for_alpha)]
        if name == "zero":
            return [maths.zero] * len(source)
        if name == "src_alpha_saturate":
            if for_alpha:
                return factor("one_minus_zero", True)
            room = factor("one_minus_dst_alpha", False)
            return list(map(minimum, room, maths.alpha(source)))
        which, part = name.split("_")
        return maths.alpha(inputs[which]) if part == "alpha" else inputs[which]

    def weighted(color: Color, side: str) -> Color:
        factors = maths.merge(
            factor(getattr(blend.color, side), False), factor(getattr(blend.alpha, side), True)
        )
        return [
            part
            if by.constant == maths.one.constant
            else by
            if by.constant == 0
            else maths.multiply(part, by)
            for part, by in zip(color, factors, strict=True)
        ]

    def combine(op: BlendOp) -> Color:
        if op in ("min", "max"):
            return list(map(minimum if op == "min" else maximum, source, destination))
        terms = weighted(source, "source"), weighted(destination, "destination")
        function: Callable[[Value, Value], Value] = maths.add if op == "add" else maths.subtract
        return list(map(function, *(reversed(terms) if op == "reverse_subtract" else terms)))

    return maths.merge(combine(blend.color.op), combine(blend.alpha.op))


def _blended_words(key: OutputKey, inputs: dict[str, Color], stored: list[Int]) -> list[Int]:
    assert key.blend is not None
    format = key.format
    kinds = {(channel.kind, channel.bits) for channel in format.channels}
    if kinds == {("unorm", 8)} and not format.srgb:
        maths = _Bytes(stored[0].lanes)
        words = {name: formats.encode(FORMATS["rgba8"], color)[0] for name, color in inputs.items()}
        words["dst"] = stored[0] | (0 if format.channel("a") else 0xFF000000)
        unpacked = {name: maths.unpack(word) for name, word in words.items()}
        return [maths.pack(_blend(key.blend, maths, unpacked))]
    if format.channels[0].kind != "float":
        low = -1.0 if format.channels[0].kind == "snorm" else 0.0
        inputs = {name: [clamp(x, low, 1.0) for x in color] for name, color in inputs.items()}
    inputs = inputs | {"dst": formats.decode(format, stored)}
    return formats.encode(format, _blend(key.blend, _Floats(), inputs))


def _logic(table: int, source: Int, stored: Int) -> Int:
    result = const(0, U32)
    for bit, term in enumerate(
        [source & stored, source & ~stored, ~source & stored, ~source & ~stored]
    ):
        if table >> bit & 1:
            result |= term
    return result


def write_color(
    key: OutputKey, pixels: Pixels, colors: Sequence[Color], constant: Color, where: Mask
) -> None:
    """`colors` are the shader's first and second sources."""
    format = key.format
    stored = [pixels.load(word) for word in range(format.words)]
    if key.blend is None:
        words = formats.encode(format, colors[0])
    else:
        first, second = ([value.view(F32) for value in color] for color in colors)
        words = _blended_words(key, {"src": first, "src1": second, "constant": constant}, stored)
    if key.logic_op is not None:
        words = [_logic(key.logic_op, new, old) for new, old in zip(words, stored, strict=True)]
    written, present = (formats.channel_bits(format, names) for names in (key.mask, "rgba"))
    for number, (word, bits, all_bits) in enumerate(zip(words, written, present, strict=True)):
        if bits == all_bits != 0:  # Padding stays zero.
            pixels.store(number, word & bits if key.reads_target else word, where)
        elif bits:
            pixels.store(number, word, where, bits)
