"""A loaded scene as moderngl calls."""

from collections import ChainMap
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, Self, TypeVar

import moderngl
import numpy as np

from rasterpipe.errors import suggest
from rasterpipe.images import Pixels
from rasterpipe.scene import state, uniforms
from rasterpipe.scene.loading import Object, Scene
from rasterpipe.scene.shaders import Shader
from rasterpipe.scene.textures import Texture

T = TypeVar("T")

_FILTERS = {
    ("linear", False): (moderngl.LINEAR, moderngl.LINEAR),
    ("linear", True): (moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR),
    ("nearest", False): (moderngl.NEAREST, moderngl.NEAREST),
    ("nearest", True): (moderngl.NEAREST_MIPMAP_NEAREST, moderngl.NEAREST),
}
_FORMATS = {"f": "f4", "d": "f8", "i": "i4", "I": "u4"}


@dataclass(frozen=True, slots=True)
class _Draw:
    """Every active uniform is written, so that nothing carries over from the object before."""

    source: Object
    vertex_array: moderngl.VertexArray
    writes: list[tuple[Any, bytes]]
    textures: list[moderngl.Texture]


def draw(ctx: moderngl.Context, scene: Scene) -> Pixels:
    """Draw a scene once, and release all that it took."""
    with Renderer(ctx, scene) as renderer:
        return renderer.render()


class Renderer:
    """A scene's programs, buffers and textures in one context, until the `with` block ends."""

    def __init__(self, ctx: moderngl.Context, scene: Scene) -> None:
        self._ctx, self._scene = ctx, scene
        self._programs: dict[Shader, moderngl.Program] = {}
        self._textures: dict[Texture, moderngl.Texture] = {}
        self._buffers: dict[tuple[int, str], moderngl.Buffer] = {}
        with ExitStack() as self._resources:
            color = self._own(ctx.renderbuffer(scene.size))
            tested = any(item.state.depth_test != "off" for item in scene.objects)
            depth = self._own(ctx.depth_renderbuffer(scene.size)) if tested else None
            self._framebuffer = self._own(ctx.framebuffer([color], depth))
            # Forget errors that are not the scene's. moderngl has just rebound the framebuffer
            # that was last used, which is one if that has been released.
            _ = ctx.error
            self._draws = [self._prepare(item) for item in scene.objects]
            uniforms.check_names(scene.uniforms, self._programs)
            self._resources = self._resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._resources.close()

    def render(self) -> Pixels:
        """Clear, draw and read back."""
        red, green, blue, alpha = self._scene.background
        # Blending leaves colours multiplied by alpha, so the background must start that way.
        premultiplied = alpha < 1 and any(item.state.blend for item in self._scene.objects)
        scale = alpha if premultiplied else 1.0
        self._framebuffer.use()
        state.DEFAULT.apply(self._ctx, self._framebuffer)
        self._framebuffer.clear(red * scale, green * scale, blue * scale, alpha)
        for each in self._draws:
            self._submit(each)
        state.DEFAULT.apply(self._ctx, self._framebuffer)
        width, height = self._scene.size
        bottom_up = np.empty((height, width, 4), np.uint8)
        self._framebuffer.read_into(bottom_up, components=4)
        if (error := self._ctx.error) != "GL_NO_ERROR":
            raise self._scene.key.error(f"the driver refused to draw this scene: {error}")
        pixels = bottom_up[::-1].copy()
        if alpha == 1:
            pixels[..., 3] = 255
        elif premultiplied:
            _divide_by_alpha(pixels)
        return pixels

    def _submit(self, each: _Draw) -> None:
        mesh, instances = each.source.mesh, each.source.instances.count
        each.source.state.apply(self._ctx, self._framebuffer)
        for uniform, data in each.writes:
            uniform.write(data)
        for unit, texture in enumerate(each.textures):
            texture.use(unit)
        if instances:
            mode = getattr(moderngl, mesh.mode.upper())
            each.vertex_array.render(mode, mesh.corners, instances=instances)

    def _own(self, resource: T) -> T:
        self._resources.callback(resource.release)  # type: ignore[attr-defined]
        return resource

    def _prepare(self, item: Object) -> _Draw:
        if item.shader not in self._programs:
            self._programs[item.shader] = self._own(item.shader.compile(self._ctx))
        program = self._programs[item.shader]
        uniforms.check_names(item.uniforms, {item.shader: program})
        values = ChainMap(item.uniforms, self._scene.uniforms, item.provided, self._scene.provided)
        writes: list[tuple[Any, bytes]] = []
        textures: list[moderngl.Texture] = []
        for name, uniform in uniforms.active_uniforms(program).items():
            if uniforms.is_sampler(uniform):
                if name not in values:
                    raise item.key.error(f'the shader\'s sampler "{name}" is given no texture')
                first = len(textures)
                textures += map(self._texture, uniforms.textures_for(uniform, values[name]))
                data = np.arange(first, len(textures), dtype=np.int32).tobytes()
            elif name in values:
                data = uniforms.pack(uniform, values[name], item.shader)
            else:
                data = uniform.read()  # Its initial value, since nothing is written until a draw.
            writes.append((uniform, data))
        return _Draw(item, self._vertex_array(item, program), writes, textures)

    def _vertex_array(self, item: Object, program: moderngl.Program) -> moderngl.VertexArray:
        arrays = item.mesh.attributes | item.instances.attributes
        content = []
        for name in program:
            if isinstance(program[name], moderngl.UniformBlock):
                raise item.key.error(f'a scene cannot fill the uniform block "{name}"')
            if not isinstance(program[name], moderngl.Attribute) or name.startswith("gl_"):
                continue
            attribute: Any = program[name]  # moderngl's type stubs are wrong about these.
            if name not in arrays:
                problem = f'the vertex shader reads "{name}", which the mesh does not have'
                raise item.key.error(problem + suggest(name, arrays))
            rows, width = arrays[name], arrays[name].shape[1]
            attribute_width = attribute.dimension * attribute.array_length
            if width != attribute_width and max(width, attribute.rows_length * 4) > 4:
                raise item.key.error(f'"{name}" takes {attribute_width} numbers, not {width}')
            rate = "/i" if name in item.instances.attributes else ""
            layout = f"{width}{_FORMATS[attribute.shape]}{rate}"
            content.append((self._buffer(rows, attribute.shape, item, name), layout, name))
        indices = item.mesh.indices
        index_buffer = None if indices is None else self._buffer(indices, "I", item, "indices")
        return self._own(self._ctx.vertex_array(program, content, index_buffer))

    def _buffer(self, array: Any, code: str, item: Object, name: str) -> moderngl.Buffer:
        identity = id(array), code  # The scene keeps its arrays alive.
        if identity not in self._buffers:
            data = uniforms.to_bytes(array, code, item.key / name)
            self._buffers[identity] = self._own(self._ctx.buffer(data or bytes(4)))
        return self._buffers[identity]

    def _texture(self, source: Texture) -> moderngl.Texture:
        if source not in self._textures:
            height, width, _ = source.pixels.shape
            texture = self._own(self._ctx.texture((width, height), 4, source.pixels.tobytes()))
            settings = source.settings
            if settings.mipmaps:
                texture.build_mipmaps()
            texture.filter = _FILTERS[settings.filter, settings.mipmaps]
            texture.repeat_x = texture.repeat_y = settings.wrap == "repeat"
            self._textures[source] = texture
        return self._textures[source]


def _divide_by_alpha(pixels: Pixels) -> None:
    """Turn premultiplied colours into the straight ones that PNG stores."""
    alpha = np.maximum(pixels[..., 3:], 1).astype(np.uint16)
    pixels[..., :3] = np.minimum(
        (pixels[..., :3].astype(np.uint16) * 255 + alpha // 2) // alpha, 255
    )
