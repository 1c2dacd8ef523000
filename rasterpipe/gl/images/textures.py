"""Texture and sampler objects, and the targets that textures are bound to."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from rasterpipe.device.pixels import Size
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import below
from rasterpipe.gl.images.internal import BUFFER_FORMATS
from rasterpipe.gl.images.levels import MAX_3D_SIZE, MAX_LAYERS, MAX_SIZE, Level
from rasterpipe.gl.names import Named
from rasterpipe.shader.types import Dimension

if TYPE_CHECKING:
    from rasterpipe.device.texture import SampledTexture
    from rasterpipe.gl.buffers import Buffer


class Kind(Struct, frozen=True):
    """What the textures of one target have in common."""

    target: int
    proxy: int
    binding: int
    dimension: Dimension
    axes: int  # Those that shrink from one level to the next.
    arrayed: bool = False

    @property
    def dimensions(self) -> int:
        """The 1, 2 or 3 in the names of the calls that take it."""
        return self.axes + self.arrayed

    @property
    def faces(self) -> int:
        return 6 if self.dimension == "Cube" else 1

    @property
    def limit(self) -> int:
        return MAX_3D_SIZE if self.axes == 3 else MAX_SIZE

    @property
    def levels(self) -> int:
        return 1 if self.dimension in ("2DRect", "2DMS", "Buffer") else self.limit.bit_length()

    def check_level(self, level: int) -> None:
        below("level", level, self.levels)

    def largest(self, level: int) -> Size:
        width, height, depth, *_ = [self.limit >> level] * self.axes + [MAX_LAYERS] * 2
        return width, height, depth

    def shrunk(self, size: Size, steps: int) -> Size:
        """Return the size of the level that is `steps` further down."""
        width, height, depth = (
            max(side >> steps, 1) if axis < self.axes else side for axis, side in enumerate(size)
        )
        return width, height, depth

    def chain_length(self, size: Size) -> int:
        return min(max(size[: self.axes]).bit_length(), self.levels)


def _kind(name: str, dimension: Dimension, axes: int) -> Kind:
    names = (f"TEXTURE_{name}", f"PROXY_TEXTURE_{name}", f"TEXTURE_BINDING_{name}")
    target, proxy, binding = (getattr(GL, each, -1) for each in names)
    return Kind(target, proxy, binding, dimension, axes, name.endswith("ARRAY"))


KINDS = {
    kind.target: kind
    for kind in (
        _kind("1D", "1D", 1),
        _kind("2D", "2D", 2),
        _kind("3D", "3D", 3),
        _kind("1D_ARRAY", "1D", 1),
        _kind("2D_ARRAY", "2D", 2),
        _kind("RECTANGLE", "2DRect", 2),
        _kind("CUBE_MAP", "Cube", 2),
        _kind("BUFFER", "Buffer", 1),
        _kind("2D_MULTISAMPLE", "2DMS", 2),
        _kind("2D_MULTISAMPLE_ARRAY", "2DMS", 2),
    )
}
FACES = range(GL.TEXTURE_CUBE_MAP_POSITIVE_X, GL.TEXTURE_CUBE_MAP_NEGATIVE_Z + 1)
# The targets that name one image of a level, with its face; and those that only try a size out.
IMAGE_TARGETS = {target: (kind, 0) for target, kind in KINDS.items() if kind.faces == 1} | {
    target: (KINDS[GL.TEXTURE_CUBE_MAP], face) for face, target in enumerate(FACES)
}
PROXY_TARGETS = {kind.proxy: (kind, 0) for kind in KINDS.values() if kind.dimension != "Buffer"}

SAMPLER_DEFAULTS: dict[int, Any] = {
    GL.TEXTURE_MIN_FILTER: GL.NEAREST_MIPMAP_LINEAR,
    GL.TEXTURE_MAG_FILTER: GL.LINEAR,
    GL.TEXTURE_WRAP_S: GL.REPEAT,
    GL.TEXTURE_WRAP_T: GL.REPEAT,
    GL.TEXTURE_WRAP_R: GL.REPEAT,
    GL.TEXTURE_MIN_LOD: -1000.0,
    GL.TEXTURE_MAX_LOD: 1000.0,
    GL.TEXTURE_LOD_BIAS: 0.0,
    GL.TEXTURE_COMPARE_MODE: GL.NONE,
    GL.TEXTURE_COMPARE_FUNC: GL.LEQUAL,
    GL.TEXTURE_MAX_ANISOTROPY: 1.0,
    GL.TEXTURE_BORDER_COLOR: bytes(16),  # Floats or integers: the texture's format decides.
}
WRAPS = (GL.TEXTURE_WRAP_S, GL.TEXTURE_WRAP_T, GL.TEXTURE_WRAP_R)
SWIZZLES = range(GL.TEXTURE_SWIZZLE_R, GL.TEXTURE_SWIZZLE_A + 1)
_TEXTURE_DEFAULTS = {
    **SAMPLER_DEFAULTS,
    **dict(zip(SWIZZLES, (GL.RED, GL.GREEN, GL.BLUE, GL.ALPHA), strict=True)),
    GL.TEXTURE_BASE_LEVEL: 0,
    GL.TEXTURE_MAX_LEVEL: 1000,
}
LEGACY_DEFAULTS: dict[int, Any] = {  # A core context cannot name these, but one that shares can.
    GL.DEPTH_TEXTURE_MODE: GL.RED,
    GL.GENERATE_MIPMAP: GL.FALSE,
    GL.TEXTURE_PRIORITY: 1.0,
}
_RECTANGLE_DEFAULTS = {GL.TEXTURE_MIN_FILTER: GL.LINEAR, **dict.fromkeys(WRAPS, GL.CLAMP_TO_EDGE)}


class Sampler(Named):
    def __init__(self, name: int) -> None:
        super().__init__(name)
        self.parameters = SAMPLER_DEFAULTS.copy()
        self.changed()

    def changed(self) -> None:
        self.version = object()


class Texture(Named):
    def __init__(self, name: int, kind: Kind, core: bool = True) -> None:
        super().__init__(name)
        self.kind = kind
        self.parameters = _TEXTURE_DEFAULTS | LEGACY_DEFAULTS
        if not core:
            self.parameters[GL.DEPTH_TEXTURE_MODE] = GL.LUMINANCE
        if kind.dimension == "2DRect":
            self.parameters |= _RECTANGLE_DEFAULTS
        self.levels: dict[tuple[int, int], Level] = {}  # By face and level.
        self.immutable_levels = 0
        self.buffer: Buffer | None = None
        self.buffer_format = BUFFER_FORMATS[GL.R8]
        self.views: dict[Hashable, SampledTexture] = {}  # What draws have made of it.

    def changed(self) -> None:
        self.views.clear()

    def define(self, face: int, number: int, level: Level) -> Level:
        """Put an image in place, and return it; or return the one that is there, if it is alike."""
        old = self.levels.get((face, number))
        if old is not None and old.is_like(level):
            return old
        level.face = face
        level.rows_are_layers = self.kind.target == GL.TEXTURE_1D_ARRAY
        for other in self.faces(number):
            if other is not None and other.is_like(level):
                level.image = other.image
        level.allocate(self.kind.faces)
        self.levels[face, number] = level
        self.changed()
        return level

    def faces(self, number: int) -> list[Level | None]:
        return [self.levels.get((face, number)) for face in range(self.kind.faces)]

    def whole_level(self, number: int) -> Level | None:
        """Return a level's first face, if it is not empty and all its faces are alike."""
        first, *others = self.faces(number)
        if first is None or first.image is None:
            return None
        return first if all(other and other.image is first.image for other in others) else None

    def level_range(self) -> range:
        """Return the numbers of the levels that a full chain of mipmaps would have."""
        base, last = self.parameters[GL.TEXTURE_BASE_LEVEL], self.parameters[GL.TEXTURE_MAX_LEVEL]
        if self.immutable_levels:
            base = min(base, self.immutable_levels - 1)
            last = min(max(last, base), self.immutable_levels - 1)
        first = self.levels.get((0, base))
        length = self.kind.chain_length(first.size) if first else 1
        return range(base, min(base + length, last + 1, self.kind.levels))

    def mipmaps(self) -> list[Level] | None:
        """Return the chain from the base level on, if it is complete."""
        numbers = self.level_range()
        chain: list[Level] = []
        for steps, number in enumerate(numbers):
            level = self.whole_level(number)
            if level is None:
                return None
            chain.append(level)
            size = self.kind.shrunk(chain[0].size, steps)
            if level.internal != chain[0].internal or level.size != size:
                return None
        return chain or None
