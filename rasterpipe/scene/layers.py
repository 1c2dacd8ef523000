"""Layers: each pass of a scene, and last its picture."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rasterpipe.images import check_size
from rasterpipe.scene import schema
from rasterpipe.scene.keys import Key
from rasterpipe.scene.labels import label
from rasterpipe.scene.libraries import Libraries
from rasterpipe.scene.objects import Object, build_object
from rasterpipe.scene.patterns import PATTERNS
from rasterpipe.scene.textures import Buffer
from rasterpipe.scene.uniforms import Value, read_values

if TYPE_CHECKING:
    from rasterpipe.scene.casting import Cast, Caster

DEFAULT_BACKGROUND = "#1b1e26"


@dataclass(frozen=True, eq=False)
class Layer:
    """`uniforms` are for all of its objects, and `shared` for those of every layer."""

    key: Key
    settings: schema.Pass | None  # None for the picture.
    size: tuple[int, int]
    samples: int
    background: tuple[float, ...]
    objects: list[Object]
    cast: Cast | None
    uniforms: dict[str, Value]
    shared: dict[str, Value]

    @property
    def name(self) -> str:
        return self.settings.name if self.settings else ""

    @property
    def labels(self) -> tuple[str, str]:
        """Those of its framebuffer, and of the multisampled one that may come before it."""
        name = f'pass "{self.name}"' if self.name else "the picture"
        return label(name), label(f"samples of {name}")

    @property
    def has_geometry(self) -> bool:
        return self.cast is not None or not all(item.mesh.screen for item in self.objects)

    @property
    def premultiplied(self) -> bool:
        """Blending and anti-aliasing leave colours multiplied by alpha."""
        mixes = self.cast or self.samples > 1 or any(item.state.blend for item in self.objects)
        return self.background[3] < 1 and bool(mixes)

    def values(self, item: Object) -> dict[str, Value]:
        """Return the uniforms that the file gives to one of its objects."""
        return self.shared | self.uniforms | item.uniforms

    @cached_property
    def reads(self) -> frozenset[Buffer]:
        """The passes that its shaders could sample."""
        return frozenset(
            texture
            for item in self.objects
            for name, value in self.values(item).items()
            for texture in value.textures
            if isinstance(texture, Buffer) and item.shader.mentions(name)
        )


def buffers_of(file: schema.SceneFile, size: tuple[int, int], root: Key) -> dict[str, Buffer]:
    """Return the passes' textures by name. They come first, since a pass may read a later one."""
    buffers: dict[str, Buffer] = {}
    for number, table in enumerate(file.passes):
        key, name = root / "passes" / number, table.name
        if name in buffers or name in file.textures or name in PATTERNS:
            raise (key / "name").error(f'a pass, a texture or a pattern is already called "{name}"')
        if table.size is not None:
            key.refuse(schema.given(table, "scale"), 'this cannot be used together with "size"')
        width, height = table.size or (max(round(side * (table.scale or 1)), 1) for side in size)
        with key.blamed():
            check_size(width, height)
        buffers[name] = Buffer(name, (width, height))
        buffers[f"{name}.depth"] = Buffer(name, (width, height), depth=True)
    return buffers


def needs_studio(table: schema.Layer) -> bool:
    return bool(table.models) or any(item.material is not None for item in table.objects)


def build_layer(
    table: schema.Layer,
    key: Key,
    size: tuple[int, int],
    shared: dict[str, Value],
    libraries: Libraries,
    caster: Caster | None,
) -> Layer:
    if not (table.objects or table.models or table.shader):
        raise key.error('there is nothing to draw; add [[objects]], [[models]] or a "shader"')
    settings = table if isinstance(table, schema.Pass) else None
    uniforms = read_values(table.uniforms, key / "uniforms", libraries.texture) if settings else {}
    objects = list(_objects(table, key, libraries, "u_texture" in shared | uniforms))
    background = schema.rgba(
        table.background or ("transparent" if settings else DEFAULT_BACKGROUND)
    )
    cast = None
    if caster and needs_studio(table):
        from rasterpipe.scene.studio import BACKGROUND

        background = background if table.background else BACKGROUND
        cast = caster.cast(table, key, opaque=background[3] == 1)
    samples = table.samples or libraries.file.samples or (4 if cast else 1)
    if cast is None and all(item.mesh.screen for item in objects):
        samples = 1  # There are no edges.
    if settings:
        libraries.budget.spend(1, "passes", key)
        libraries.budget.spend(size[0] * size[1], "pixels in passes", key)
    return Layer(key, settings, size, samples, background, objects, cast, uniforms, shared)


def _objects(
    table: schema.Layer, key: Key, libraries: Libraries, textured: bool
) -> Iterator[Object]:
    if table.shader is not None:
        screen = schema.Object(mesh=schema.Mesh(shape="screen"), shader=table.shader)
        yield build_object(screen, key, libraries, textured=textured, alone=True)
    for number, item in enumerate(table.objects):
        if item.material is None:
            yield build_object(item, key / "objects" / number, libraries, textured=textured)


def remembered(passes: Sequence[Layer]) -> frozenset[str]:
    """Return the passes on which a later frame depends.

    Those are the ones that are read before they are drawn, and all that these read in turn.
    """
    order = {layer.name: number for number, layer in enumerate(passes)}
    waiting = [
        buffer.name
        for layer in passes
        for buffer in layer.reads
        if order[buffer.name] >= order[layer.name]
    ]
    found = set()
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += [buffer.name for buffer in passes[order[name]].reads]
    return frozenset(found)
