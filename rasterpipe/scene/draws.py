"""Objects with shaders as moderngl's programs, buffers and draw calls."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import moderngl
import numpy as np

from rasterpipe.calls import set_label
from rasterpipe.errors import InputError, suggest
from rasterpipe.scene import dialects, maths, uniforms
from rasterpipe.scene.animation import Numbers
from rasterpipe.scene.labels import label
from rasterpipe.scene.objects import Object, matrix_at
from rasterpipe.scene.owning import Own
from rasterpipe.scene.shaders import Shader
from rasterpipe.scene.targets import Target, set_sampling
from rasterpipe.scene.textures import Buffer, Texture
from rasterpipe.scene.uniforms import Value

_FORMATS = {"f": "f4", "d": "f8", "i": "i4", "I": "u4"}


@dataclass(frozen=True, slots=True)
class Frame:
    """What all of a layer's objects get at one time.

    `offers` go only to uniforms that have no initializer, and a type that fits.
    """

    time: float
    provided: Mapping[str, Value]
    offers: Mapping[str, Numbers]


class Resources:
    """What objects share in one context, each made once. `targets` are the passes', by name."""

    def __init__(self, ctx: Any, own: Own, targets: Mapping[str, Target]) -> None:
        self.ctx, self._own, self._targets = ctx, own, targets
        self._programs: dict[Shader, moderngl.Program] = {}
        self._initial: dict[tuple[Shader, str], bytes] = {}
        self._textures: dict[Texture, moderngl.Texture] = {}
        self._buffers: dict[tuple[int, str], moderngl.Buffer] = {}

    def program(self, shader: Shader) -> moderngl.Program:
        if shader not in self._programs:
            self._programs[shader] = self._own(shader.compile(self.ctx))
        return self._programs[shader]

    def initial_value(self, shader: Shader, uniform: Any) -> bytes:
        """Ask for this before the uniform is first written."""
        if (shader, uniform.name) not in self._initial:
            self._initial[shader, uniform.name] = uniform.read()
        return self._initial[shader, uniform.name]

    def texture(self, source: Texture | Buffer) -> Any:
        if isinstance(source, Buffer):
            shown = self._targets[source.name].shown
            return shown.depth_attachment if source.depth else shown.color_attachments[0]
        if source not in self._textures:
            texture = self._own(self.ctx.texture(source.size, 4, source.pixels.tobytes()))
            set_sampling(texture, source.settings)
            self._textures[source] = texture
        return self._textures[source]

    def vertex_array(self, item: Object) -> Any:
        program = self.program(item.shader)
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
        made = self._own(self.ctx.vertex_array(program, content, index_buffer))
        set_label(made, label(item.name))
        return made

    def _buffer(self, array: Any, code: str, item: Object, name: str) -> moderngl.Buffer:
        identity = id(array), code  # The scene keeps its arrays alive.
        if identity not in self._buffers:
            data = uniforms.to_bytes(array, code, item.key / name)
            self._buffers[identity] = self._own(self.ctx.buffer(data or bytes(4)))
        return self._buffers[identity]


class Draw:
    """Every active uniform is written, so that nothing carries over from the object before."""

    def __init__(self, resources: Resources, item: Object, values: Mapping[str, Value]) -> None:
        self.item, self._resources, self._values = item, resources, values
        self._fixed: list[tuple[Any, bytes]] = []
        self._changing: list[tuple[str, Any, bytes]] = []
        self._textures: list[Texture | Buffer] = []
        for name, uniform in uniforms.active_uniforms(resources.program(item.shader)).items():
            initial = resources.initial_value(item.shader, uniform)
            if uniforms.is_sampler(uniform):
                if name not in values:
                    raise _no_texture(item, name)
                first = len(self._textures)
                self._textures += uniforms.textures_for(uniform, values[name])
                units = np.arange(first, len(self._textures), dtype=np.int32)
                self._fixed.append((uniform, units.tobytes()))
            elif name in values and values[name].track is None:
                self._fixed.append((uniform, uniforms.pack(uniform, values[name], item.shader)))
            else:
                self._changing.append((name, uniform, initial))
        self._vertex_array = resources.vertex_array(item)
        self._sizes = dialects.texture_sizes(
            {name: value.textures[0].size for name, value in values.items() if value.textures}
        )
        self._place(0.0)

    def _place(self, time: float) -> None:
        matrix = matrix_at(self.item.table, time)
        self._provided = self.item.provided(matrix)
        self._mirrored = maths.is_mirrored(matrix[:3, :3])

    def submit(self, frame: Frame, framebuffer: moderngl.Framebuffer) -> None:
        item = self.item
        if item.table.tracks:
            self._place(frame.time)
        item.state.apply(self._resources.ctx, framebuffer, self._mirrored)
        for uniform, data in self._fixed:
            uniform.write(data)
        for name, uniform, initial in self._changing:
            uniform.write(self._bytes(name, uniform, initial, frame))
        # Making a texture disturbs a unit, so all are made before any is bound.
        for unit, texture in enumerate(list(map(self._resources.texture, self._textures))):
            texture.use(unit)
        if item.instances.count:
            mode = getattr(moderngl, item.mesh.mode.upper())
            self._vertex_array.render(mode, item.mesh.corners, instances=item.instances.count)

    def _bytes(self, name: str, uniform: Any, initial: bytes, frame: Frame) -> bytes:
        if value := self._values.get(name) or self._provided.get(name) or frame.provided.get(name):
            return uniforms.pack(uniform, value.at(frame.time), self.item.shader)
        if (offer := frame.offers.get(name) or self._sizes.get(name)) and not any(initial):
            return uniforms.pack_offer(uniform, offer) or initial
        return initial


def _no_texture(item: Object, sampler: str) -> InputError:
    problem = f'the shader\'s sampler "{sampler}" is given no texture'
    if item.key.bare:
        problem += f"; add --set {sampler}=PICTURE, or a pattern such as --set {sampler}=random"
    return item.key.error(problem)
