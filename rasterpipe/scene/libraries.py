"""The things that a scene refers to by name or writes in place, each built once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from rasterpipe.errors import suggest
from rasterpipe.scene import schema, shaders
from rasterpipe.scene.budget import Budget
from rasterpipe.scene.checking import show
from rasterpipe.scene.finding import Finder
from rasterpipe.scene.keys import Key
from rasterpipe.scene.meshes import Mesh, build_mesh
from rasterpipe.scene.patterns import PATTERNS
from rasterpipe.scene.shapes import SHAPES
from rasterpipe.scene.textures import Buffer, Texture, build_texture

T = TypeVar("T")


class Library(Generic[T]):
    """One kind of thing. `from_name` makes a table of a built-in name or a file's."""

    def __init__(
        self,
        noun: str,
        key: Key,
        tables: Mapping[str, schema.Table],
        build: Callable[[Any, Key], T],
        built_in: Collection[str] = (),
        from_name: Callable[[str], schema.Table | None] = lambda name: None,
    ) -> None:
        self._noun, self._key, self._tables = noun, key, tables
        self._build, self._built_in, self._from_name = build, built_in, from_name
        self._built: dict[str, T] = {}

    def get(self, reference: str | schema.Table, key: Key) -> T:
        identity = repr(msgspec.to_builtins(reference))
        if identity not in self._built:
            self._built[identity] = self._build(*self._find(reference, key))
        return self._built[identity]

    def _find(self, reference: str | schema.Table, key: Key) -> tuple[schema.Table, Key]:
        if not isinstance(reference, str):
            return reference, key
        if reference in self._tables:
            return self._tables[reference], self._key / reference
        if table := self._from_name(reference):
            return table, key
        hint = suggest(reference, [*self._tables, *self._built_in])
        raise key.error(f"there is no {self._noun} {show(reference)}{hint}")


class Libraries:
    """All that one scene's layers share. `buffers` are its passes' pictures, by name."""

    def __init__(
        self,
        file: schema.SceneFile,
        root: Key,
        finder: Finder,
        folders: Sequence[Path],
        buffers: Mapping[str, Buffer],
    ) -> None:
        self.file, self.root, self.finder, self.buffers = file, root, finder, buffers
        self.budget = budget = Budget()
        self.meshes: Library[Mesh] = Library(
            "mesh",
            root / "meshes",
            file.meshes,
            lambda table, key: build_mesh(table, key, budget, finder),
            SHAPES,
            _mesh_from_name,
        )
        self._textures: Library[Texture] = Library(
            "texture",
            root / "textures",
            file.textures,
            lambda table, key: build_texture(table, key, budget, finder),
            [*PATTERNS, *buffers],
            _texture_from_name,
        )
        macros = shaders.read_macros(file.defines, root / "defines")
        self._shaders: Library[shaders.Stages] = Library(
            "shader",
            root / "shaders",
            file.shaders,
            shaders.StageReader(finder, folders, macros).read,
            shaders.BUILT_IN,
            _shader_from_name,
        )
        # Files that nothing uses are the user's all the same, and no output may replace them.
        names = [table.file for table in file.textures.values()]
        names += [table.file for table in file.meshes.values()]
        for table in file.shaders.values():
            names += [table.vertex, table.fragment]
        finder.files.update(root.locate(name) for name in names if name)

    def texture(self, reference: str | schema.Texture, key: Key) -> Texture | Buffer:
        if isinstance(reference, str) and reference in self.buffers:
            return self.buffers[reference]
        return self._textures.get(reference, key)

    def stages(self, reference: str | schema.Shader, key: Key) -> shaders.Stages:
        if reference in shaders.BUILT_IN and reference not in self.file.shaders:
            return shaders.Stages(key, built_in=str(reference))
        return self._shaders.get(reference, key)


def _mesh_from_name(name: Any) -> schema.Mesh | None:
    if name in SHAPES:
        return schema.Mesh(shape=name)
    return schema.Mesh(file=name) if Path(name).suffix else None


def _texture_from_name(name: Any) -> schema.Texture | None:
    if name in PATTERNS:
        return schema.Texture(pattern=name)
    return schema.Texture(file=name) if Path(name).suffix else None


def _shader_from_name(name: str) -> schema.Shader | None:
    return schema.Shader(fragment=name) if Path(name).suffix or "\n" in name else None
