"""Draws parts in any kind of pass, with the buffers, textures and programs that they need."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import moderngl
import numpy as np

from rasterpipe.calls import set_label
from rasterpipe.scene.labels import label
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.models.model import CORNERS, Map, Primitive
from rasterpipe.scene.studio.arrangement import Part
from rasterpipe.scene.studio.materials import MAPS, SRGB_MAPS, Finish, finish
from rasterpipe.scene.studio.store import Defines, Program, Store, columns

_SRGB8_ALPHA8 = 0x8C43
# Drivers filter RGBA8 in 8 bits, each rounding its own way, and a highlight magnifies one step of a
# normal many times. This format holds bytes exactly, and is filtered in floating point.
_RGBA16 = 0x805B
_LOCATIONS = {"positions": 0, "normals": 1, "tangents": 2, "colors": 3}  # As in mesh.vert.
_FIRST_UV = len(_LOCATIONS)


@dataclass(frozen=True, slots=True)
class Pass:
    """A fragment shader for parts, and what it wants to know of their materials."""

    files: tuple[str, ...] = ("material.glsl", "measure.frag")
    defines: Defines = ()
    color: bool = False
    normals: bool = False


@dataclass(frozen=True, slots=True)
class _Draw:
    program: Program
    vertex_array: moderngl.VertexArray
    uniforms: dict[str, Any]
    textures: list[tuple[int, moderngl.Texture]]
    mode: int
    corners: int


class _Meshes:
    """Buffers and vertex arrays. Holding each array keeps its id from being used again."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self._store = Store(ctx)
        self._buffers: dict[int, tuple[Any, moderngl.Buffer]] = {}
        self._vertex_arrays: dict[Hashable, moderngl.VertexArray] = {}

    def release(self) -> None:
        self._store.release()
        self._buffers.clear()
        self._vertex_arrays.clear()

    def vertex_array(self, primitive: Primitive, look: Finish, program: Program) -> Any:
        key = primitive, look.uv_sets, program
        if key not in self._vertex_arrays:
            indices = None if primitive.indices is None else self._buffer(primitive.indices)
            made = self._store.own(self._store.ctx.vertex_array(program.program, [], indices))
            material = primitive.material.name
            set_label(made, label(f'a mesh of material "{material}"' if material else "a mesh"))
            names = "positions", *look.attributes
            arrays = {_LOCATIONS[name]: getattr(primitive, name) for name in names}
            arrays |= {_FIRST_UV + n: primitive.uvs[each] for n, each in enumerate(look.uv_sets)}
            for location, array in arrays.items():
                width = array.shape[1]
                made.bind(location, "f", self._buffer(array), f"{width}f", stride=4 * width)
            self._vertex_arrays[key] = made
        return self._vertex_arrays[key]

    def _buffer(self, array: Any) -> moderngl.Buffer:
        if id(array) not in self._buffers:
            buffer = self._store.own(self._store.ctx.buffer(np.ascontiguousarray(array)))
            self._buffers[id(array)] = array, buffer
        return self._buffers[id(array)][1]


class Painter:
    """Shaders work relative to `origin`, so that a model far from the world's keeps its digits."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._rigid, self._deformed = _Meshes(store.ctx), _Meshes(store.ctx)
        store.own(self._rigid)
        store.own(self._deformed)
        self._textures: dict[Hashable, moderngl.Texture] = {}
        self._draws: dict[Pass, dict[Part, _Draw]] = {}
        self._finishes: dict[Hashable, Finish] = {}
        self.origin: Floats = np.zeros(3)

    def rearrange(self, origin: Floats) -> None:
        """Forget all that belonged to the parts drawn so far."""
        self.origin = origin
        self._draws.clear()
        self._finishes.clear()
        self._deformed.release()

    def paint(
        self,
        parts: Iterable[Part],
        kind: Pass,
        uniforms: Mapping[str, Any],
        flags: int,
        *,
        cull: bool = True,
    ) -> None:
        """Draw with `flags` enabled. Without `cull`, every part has two sides."""
        ctx, draws = self._store.ctx, self._draws.setdefault(kind, {})
        ready: set[Program] = set()
        state, textures = None, None
        ctx.cull_face = "back"
        for part in parts:
            draw = draws.get(part) or draws.setdefault(part, self._prepare(part, kind))
            if draw.program not in ready:
                ready.add(draw.program)
                draw.program.set(uniforms)
            draw.program.set(draw.uniforms)
            if textures != draw.textures:
                textures = draw.textures
                for unit, texture in textures:
                    texture.use(unit)
            two_sided = part.material.double_sided
            layered = kind.color and two_sided and part.material.alpha_mode == "blend"
            layered &= draw.mode == moderngl.TRIANGLES
            culled = layered or (cull and not two_sided)
            if state != (culled, part.mirrored):
                state = culled, part.mirrored
                ctx.enable_only(flags | moderngl.PROGRAM_POINT_SIZE | moderngl.CULL_FACE * culled)
                ctx.front_face = "cw" if part.mirrored else "ccw"
            if layered:  # The far side of a glass goes under its near side.
                ctx.cull_face = "front"
                draw.vertex_array.render(draw.mode, draw.corners)
                ctx.cull_face = "back"
            draw.vertex_array.render(draw.mode, draw.corners)
        ctx.front_face = "ccw"

    def _prepare(self, part: Part, kind: Pass) -> _Draw:
        primitive = part.primitive
        key = primitive, part.material, kind
        if key not in self._finishes:
            self._finishes[key] = finish(*key[:2], color=kind.color, normals=kind.normals)
        look = self._finishes[key]
        program = self._store.program("mesh.vert", kind.files, kind.defines + look.defines)
        matrix = part.matrix.copy()
        matrix[:3, 3] -= self.origin
        meshes = self._deformed if part.deformed else self._rigid
        return _Draw(
            program,
            meshes.vertex_array(primitive, look, program),
            {"model": columns(matrix), "id": part.id, **look.uniforms},
            [(MAPS.index(name), self._texture(name, each)) for name, each in look.maps.items()],
            getattr(moderngl, primitive.mode.upper()),
            primitive.count * CORNERS[primitive.mode],
        )

    def _texture(self, name: str, source: Map) -> moderngl.Texture:
        sampler, srgb = source.sampler, name in SRGB_MAPS
        key = source.image, sampler, srgb
        if key not in self._textures:
            pixels = np.ascontiguousarray(source.image.pixels)
            texture = self._store.ctx.texture(
                pixels.shape[1::-1], 4, pixels, internal_format=_SRGB8_ALPHA8 if srgb else _RGBA16
            )
            self._textures[key] = self._store.own(texture)
            minify: str = sampler.minify
            if sampler.mipmap:
                texture.build_mipmaps()
                minify += f"_mipmap_{sampler.mipmap}"
            filters = minify.upper(), sampler.magnify.upper()
            texture.filter = tuple(getattr(moderngl, each) for each in filters)
            texture.repeat_x, texture.repeat_y = (wrap == "repeat" for wrap in sampler.wrap)
        return self._textures[key]
