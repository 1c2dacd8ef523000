"""A scene file with everything that it names read, built and checked, ready for any driver."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from operator import index
from os import PathLike
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from rasterpipe.errors import InputError, suggest
from rasterpipe.images import check_size
from rasterpipe.scene import maths, reading, schema, shaders
from rasterpipe.scene.budget import Budget
from rasterpipe.scene.keys import Key
from rasterpipe.scene.meshes import Instances, Mesh, build_instances, build_mesh
from rasterpipe.scene.patterns import PATTERNS
from rasterpipe.scene.shapes import SHAPES
from rasterpipe.scene.state import State
from rasterpipe.scene.textures import Texture, build_texture
from rasterpipe.scene.uniforms import Value, read_values

T = TypeVar("T")

DEFAULT_COLOR = "#ffffff"


@dataclass(frozen=True, slots=True)
class Object:
    """One draw call. `uniforms` are those that the file sets; `provided` come from us."""

    key: Key
    mesh: Mesh
    instances: Instances
    shader: shaders.Shader
    state: State
    uniforms: dict[str, Value]
    provided: dict[str, Value]


@dataclass(frozen=True, slots=True)
class Scene:
    """`uniforms` and `provided` are for all objects. `inputs` are the files that were read."""

    key: Key
    size: tuple[int, int]
    background: tuple[float, ...]
    objects: list[Object]
    uniforms: dict[str, Value]
    provided: dict[str, Value]
    compare: schema.Compare
    inputs: frozenset[Path]


def load(path: str | PathLike[str], size: tuple[int, int] | None = None) -> Scene:
    """Read a scene file; `size` replaces its own. Raises `InputError` for any mistake."""
    root = Key(Path(path))
    file = reading.read(root.file)
    if size is None:
        size = file.size
        with (root / "size").blamed():
            check_size(*size)
    else:
        size = _checked_size(size)
    if not file.objects:
        raise root.error("there is nothing to draw; add an [[objects]] table with a mesh")
    loader = _Loader(file, root)
    objects = [loader.object(table, root / "objects" / n) for n, table in enumerate(file.objects)]
    uniforms = read_values(file.uniforms, root / "uniforms", loader.textures.get)
    provided = _camera_values(file.camera, size, root / "camera")
    background = schema.rgba(file.background)
    return Scene(root, size, background, objects, uniforms, provided, file.compare, loader.inputs())


def _checked_size(size: Any) -> tuple[int, int]:
    try:
        width, height = map(index, size)
    except (TypeError, ValueError):
        raise InputError(f"size must be (width, height) in pixels, not {size!r}") from None
    check_size(width, height)
    return width, height


class _Library(Generic[T]):
    """One kind of thing that objects refer to: by name, or by a table in place. Built once each."""

    def __init__(
        self,
        noun: str,
        key: Key,
        tables: Mapping[str, schema.Table],
        build: Callable[[Any, Key], T],
        built_in: Collection[str],
        from_name: Callable[[str], schema.Table | None],
    ) -> None:
        self._noun, self._key, self._tables = noun, key, tables
        self._build, self._built_in, self._from_name = build, built_in, from_name
        self.built: dict[str | bytes, T] = {}

    def get(self, reference: str | schema.Table, key: Key) -> T:
        identity = reference if isinstance(reference, str) else msgspec.msgpack.encode(reference)
        if identity not in self.built:
            self.built[identity] = self._build(*self._find(reference, key))
        return self.built[identity]

    def _find(self, reference: str | schema.Table, key: Key) -> tuple[schema.Table, Key]:
        if not isinstance(reference, str):
            return reference, key
        if reference in self._tables:
            return self._tables[reference], self._key / reference
        if table := self._from_name(reference):
            return table, key
        hint = suggest(reference, [*self._tables, *self._built_in])
        raise key.error(f"there is no {self._noun} {reading.show(reference)}{hint}")


def _mesh_from_name(name: Any) -> schema.Mesh | None:
    return schema.Mesh(shape=name) if name in SHAPES else None


def _texture_from_name(name: Any) -> schema.Texture | None:
    if name in PATTERNS:
        return schema.Texture(pattern=name)
    return schema.Texture(file=name) if Path(name).suffix else None


def _shader_from_name(name: str) -> schema.Shader | None:
    return schema.Shader(fragment=name) if Path(name).suffix or "\n" in name else None


class _Loader:
    def __init__(self, file: schema.SceneFile, root: Key) -> None:
        self._file, self._root = file, root
        self._budget = budget = Budget()
        self.meshes: _Library[Mesh] = _Library(
            "mesh",
            root / "meshes",
            file.meshes,
            lambda table, key: build_mesh(table, key, budget),
            SHAPES,
            _mesh_from_name,
        )
        self.textures: _Library[Texture] = _Library(
            "texture",
            root / "textures",
            file.textures,
            lambda table, key: build_texture(table, key, budget),
            PATTERNS,
            _texture_from_name,
        )
        self.shaders: _Library[shaders.Stages] = _Library(
            "shader",
            root / "shaders",
            file.shaders,
            shaders.read_stages,
            shaders.BUILT_IN,
            _shader_from_name,
        )

    def object(self, table: schema.Object, key: Key) -> Object:
        mesh = self.meshes.get(table.mesh, key / "mesh")
        instances = build_instances(table.instances, key / "instances", self._budget)
        self._budget.spend(mesh.triangles * instances.count, "triangles drawn", key)
        uniforms = self._uniforms(table, key)
        shader = self._stages(table.shader, key / "shader").complete(
            screen=mesh.screen,
            instanced=instances.varied,
            textured="u_texture" in uniforms or "u_texture" in self._file.uniforms,
        )
        linear = maths.rotation(table.rotation) * table.scale
        provided = _values(
            key,
            u_model=maths.affine(linear, table.position),
            u_normal_matrix=maths.normal_matrix(linear),
        )
        provided["u_color"] = Value(key, schema.rgba(DEFAULT_COLOR), colors=True)
        state = State.of(table, screen=mesh.screen, mirrored=maths.is_mirrored(linear))
        return Object(key, mesh, instances, shader, state, uniforms, provided)

    def inputs(self) -> frozenset[Path]:
        """Return the files that the scene names, whether or not an object uses them."""
        names = [table.file for table in self._file.textures.values()]
        for table in self._file.shaders.values():
            names += [table.vertex, table.fragment]
        paths = [self._root.file, *(self._root.locate(name) for name in names if name)]
        paths += [texture.file for texture in self.textures.built.values() if texture.file]
        for stages in self.shaders.built.values():
            sources = (stages.vertex, stages.fragment)
            paths += [source.file for source in sources if source and source.file]
        return frozenset(paths)

    def _stages(self, reference: str | schema.Shader, key: Key) -> shaders.Stages:
        if reference in shaders.BUILT_IN and reference not in self._file.shaders:
            return shaders.Stages(key, built_in=str(reference))
        return self.shaders.get(reference, key)

    def _uniforms(self, table: schema.Object, key: Key) -> dict[str, Value]:
        uniforms = {}
        if table.color is not None:
            uniforms["u_color"] = Value(key / "color", schema.rgba(table.color), colors=True)
        if table.texture is not None:
            texture = self.textures.get(table.texture, key / "texture")
            uniforms["u_texture"] = Value(key / "texture", textures=(texture,))
        return uniforms | read_values(table.uniforms, key / "uniforms", self.textures.get)


def _camera_values(camera: schema.Camera, size: tuple[int, int], key: Key) -> dict[str, Value]:
    offset = np.subtract(camera.target, camera.position)
    distance = float(np.sqrt(maths.dot(offset, offset)))
    if distance == 0:
        raise (key / "target").error("this is the camera's own position")
    if camera.far <= camera.near:
        raise (key / "far").error(f'this must be greater than "near", which is {camera.near}')
    view = maths.look_at(camera.position, camera.target, camera.up)
    aspect = size[0] / size[1]
    if camera.projection == "perspective":
        key.refuse(schema.given(camera, "height"), "this applies only to an orthographic camera")
        projection = maths.perspective(camera.fov, aspect, camera.near, camera.far)
    else:
        height = camera.height or 2 * distance * maths.half_height(camera.fov)
        projection = maths.orthographic(height, aspect, camera.near, camera.far)
    return _values(
        key,
        u_view=view,
        u_projection=projection,
        u_view_projection=maths.product(projection, view),
        u_camera=camera.position,
        u_resolution=size,
    )


def _values(key: Key, **arrays: Any) -> dict[str, Value]:
    """Wrap vectors and matrices, the latter column by column."""
    return {
        name: Value(key / name, tuple(np.ravel(array, order="F").tolist()))
        for name, array in arrays.items()
    }
