"""The sampler kernel: from the operands of a lookup to its results, a register at a time."""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit import maths
from rasterpipe.jit.flow import set_bits
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import in_quads
from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import F32, I32, PTR, U32, Type
from rasterpipe.jit.value import (
    Float,
    Int,
    Pointer,
    Value,
    broadcast,
    clamp,
    const,
    maximum,
    round_even,
    select,
)
from rasterpipe.pipeline import formats
from rasterpipe.pipeline.sampler import cube, detail
from rasterpipe.pipeline.sampler.arithmetic import arithmetic_for
from rasterpipe.pipeline.sampler.descriptor import Level, header
from rasterpipe.pipeline.sampler.detail import Gradients, Request
from rasterpipe.pipeline.sampler.footprint import Footprint, Point, folded
from rasterpipe.pipeline.sampler.key import SamplerKey
from rasterpipe.pipeline.sampler.sweep import Sweep, assign, read, rolled, variables
from rasterpipe.pipeline.sampler.texels import each_lane, load_texel
from rasterpipe.shader import lookups
from rasterpipe.shader.builtins.derivatives import along_x, along_y
from rasterpipe.shader.builtins.textures import AXES
from rasterpipe.shader.cells import LANE_TYPES


class _Lanes:
    """One register's worth of a lookup."""

    def __init__(
        self, key: SamplerKey, descriptor: Pointer, operands: Pointer, sweep: Sweep
    ) -> None:
        self.key, self.descriptor = key, descriptor
        self.sweep, self.operands = sweep, operands + sweep.at
        self.lookup, self.sampler = key.lookup, key.lookup.sampler
        self.axes = AXES[self.sampler.dimension]
        self.header = header(descriptor)
        self.base = Level(descriptor, 0)
        self.position = self.rows(lookups.COORDINATES, self.axes)

    def rows(self, first: int, count: int, type: Type = F32) -> list[Value]:
        starts = [row * lookups.ROW_BYTES for row in range(first, first + count)]
        # Each register's operands are read before its results are written.
        return [load(self.operands + start, type, target().lanes, fixed=True) for start in starts]

    def write(self, results: Sequence[Value]) -> None:
        for row, value in enumerate(results[: self.lookup.results]):
            store(self.operands + row * lookups.ROW_BYTES, broadcast(value, target().lanes))

    def level_operand(self, type: Type) -> Value:
        given = self.lookup.level in ("explicit", "bias")
        return self.rows(lookups.LEVEL, 1, type)[0] if given else const(0, type)

    def offsets(self, count: int) -> list[Int]:
        return self.rows(lookups.OFFSETS, count * self.lookup.offsets, I32)

    def swizzled(self, rgba: Sequence[Value]) -> list[Value]:
        type = LANE_TYPES[self.sampler.base]
        choices = [*rgba, const(0, type), const(1, type)]
        return [choices["rgba01".index(letter)] for letter in self.key.swizzle]

    def point(self) -> Point:
        position = self.position
        face = cube.face_of(position) if self.key.is_cube else None
        layer, reference = const(0, I32), None
        if self.sampler.arrayed:
            faces = 6 if face else 1
            last = self.base.axis(2).last // faces
            given = self.rows(lookups.COORDINATES + self.axes, 1)[0]
            layer = round_even(clamp(given, 0.0, last.to(F32))).to(I32) * faces
        if self.key.compare:
            reference = self.rows(lookups.REFERENCE, 1)[0]
            if self.key.format.channels[0].kind == "unorm":
                reference = clamp(reference, 0.0, 1.0)
        coordinates = cube.project(face, position) if face else position
        return Point(coordinates, layer, face, self.offsets(self.axes), reference)

    def gradients(self, fine: bool = False) -> Gradients:
        """Implicit ones are those of the quad's first pixel, unless `fine` or for a cube."""
        position = self.position
        if self.lookup.level == "gradient":
            steps = [self.rows(row, self.axes) for row in (lookups.GRADIENT_X, lookups.GRADIENT_Y)]
        elif fine or self.key.is_cube:
            steps = [list(map(along, position)) for along in (along_x, along_y)]
        else:
            steps = [
                [in_quads(s, [i] * 4) - in_quads(s, [0] * 4) for s in position] for i in (1, 2)
            ]
        if self.key.is_cube:
            face = cube.face_of(position)
            steps = [cube.project_gradient(face, position, step) for step in steps]
        return Gradients(*steps)

    def squared_span(self) -> Float:
        """How many texels one pixel spans, squared."""
        if self.key.anisotropic:
            return detail.plan_taps(self.descriptor, self.gradients()).squared_span
        if self.lookup.level == "gradient" or self.key.is_cube:
            return maximum(*detail.squared_spans(self.descriptor, self.gradients()))
        return detail.squared_quad_span(self.descriptor, self.position)

    def request(self) -> Request:
        lod = self.header.lod_bias
        if self.lookup.level in ("explicit", "bias"):
            lod += self.level_operand(F32)
        if self.lookup.level not in ("explicit", "zero"):
            lod = detail.approximate_lod(self.squared_span(), lod)
        return Request(self.point(), lod)

    def anisotropic_request(self) -> tuple[Request, Float, list[Float]]:
        taps = detail.plan_taps(self.descriptor, self.gradients())
        steps = zip(*self.gradients(fine=True), strict=True)
        return self.request(), taps.number, [select(taps.along_x, x, y) for x, y in steps]

    def gather(self) -> list[Value]:
        point = self.point()
        if not point.offsets:
            point = point._replace(coordinates=folded(self.key, self.descriptor, point.coordinates))

        def gather_at(_: object, *offsets: Int) -> list[Value]:
            here = Footprint(self.key, self.descriptor, 0, point._replace(offsets=list(offsets)))
            first, _, source, (offset,) = here.square(self.sweep)
            colors = map(here.arithmetic.finish, here.texels(first, source, [each_lane(offset)]))
            return [self.swizzled(color)[self.lookup.component] for color in colors]

        if self.lookup.offsets == 4:
            cases = list(zip(point.offsets[::2], point.offsets[1::2], strict=True))
            return [texels[0] for texels in rolled(gather_at, cases)]
        texels = gather_at(0, *point.offsets)
        return [texels[corner] for corner in (2, 3, 1, 0)]

    def fetch(self) -> list[Value]:
        """Anything out of range gives zero."""
        format = self.key.format
        indices = self.rows(lookups.COORDINATES, self.axes + self.sampler.arrayed, I32)
        for axis, offset in enumerate(self.offsets(self.axes)):
            indices[axis] += offset
        axes = [*range(self.axes), 2][: len(indices)]
        number = self.level_operand(I32)
        multisampled = self.sampler.dimension == "2DMS"
        exists = number.view(U32) < (
            self.header.samples if multisampled else self.header.levels
        ).view(U32)

        def from_level(level: Level) -> list[Value]:
            pitches = [const(format.size, I32), level.row_pitch, level.layer_pitch]
            offset = number * self.header.sample_pitch if multisampled else const(0, I32)
            inside = exists
            for axis, index in zip(axes, indices, strict=True):
                inside &= index.view(U32) < (level.axis(axis).last + 1).view(U32)
                offset += index * pitches[axis]
            words = load_texel(format, level.address, each_lane(select(inside, offset, 0)))
            rgba = formats.decode(format, words)
            return [c if c.constant is not None else select(inside, c, 0) for c in rgba]

        if multisampled or number.constant == 0:
            return self.swizzled(from_level(self.base))
        wanted = select(exists, number, 0)
        rgba = variables([const(0, formats.BASE_TYPES[format.base])] * 4)
        for index in set_bits(detail.level_bits(wanted)):
            texel = from_level(Level(self.descriptor, index))
            assign(rgba, list(map(select, [wanted == index] * 4, texel, read(rgba))))
        return self.swizzled(read(rgba))

    def size(self) -> list[Value]:
        """A level that does not exist has size zero."""
        level = self.level_operand(I32)
        sizes = [self.base.axis(axis).last + 1 for axis in range(self.axes - self.key.is_cube)]
        if level.constant != 0:
            sizes = [maximum(size >> level, 1) for size in sizes]
        if self.sampler.arrayed:
            sizes.append((self.base.axis(2).last + 1) // (6 if self.key.is_cube else 1))
        return [select(level.view(U32) < self.header.levels.view(U32), size, 0) for size in sizes]

    def levels(self) -> list[Value]:
        return [self.header.levels]

    def samples(self) -> list[Value]:
        return [self.header.samples]

    def lod(self) -> list[Value]:
        """The level that would be read, and the level of detail before it is clamped."""
        span = self.squared_span()
        lod = 0.5 * maths.log2(span) + self.header.lod_bias
        level = clamp(lod, self.header.finest, self.header.coarsest)
        if self.key.mip_filter == "nearest":
            level = round_even(level)
        return [level if self.key.mip_filter else const(0, F32), lod]


@kernel(PTR, PTR, I32)
def sample_texture(key: SamplerKey, descriptor: Pointer, operands: Pointer, lanes: Int) -> None:
    """See `shader.lookups` for the operands. Idle lanes may hold anything."""
    sweep = Sweep(lanes)
    registers = (_Lanes(key, descriptor, operands, sweep) for _ in sweep)
    if key.lookup.action != "sample":
        for register in registers:
            register.write(getattr(register, key.lookup.action)())
        return
    if key.anisotropic:
        requests = map(_Lanes.anisotropic_request, registers)
        colors = detail.sample_anisotropic(sweep, key, descriptor, requests)
    else:
        colors = detail.sample_levels(sweep, key, descriptor, map(_Lanes.request, registers))
    for color in colors:
        register = _Lanes(key, descriptor, operands, sweep)
        register.write(register.swizzled(arithmetic_for(key).finish(color)))
