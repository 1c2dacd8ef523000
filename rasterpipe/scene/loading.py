"""Any input with everything that it names read, built and checked, ready for any driver."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from rasterpipe.errors import InputError, suggest
from rasterpipe.images import check_size
from rasterpipe.scene import overrides, reading, schema
from rasterpipe.scene.animation import Clock
from rasterpipe.scene.cameras import Camera, build_camera
from rasterpipe.scene.finding import Finder
from rasterpipe.scene.keys import Key
from rasterpipe.scene.layers import Layer, buffers_of, build_layer, needs_studio, remembered
from rasterpipe.scene.libraries import Libraries
from rasterpipe.scene.options import Options
from rasterpipe.scene.uniforms import read_values

DEFAULT_SIZE = (800, 600)
TURNTABLE_FRAMES = 60


@dataclass(frozen=True, slots=True, eq=False)
class Scene:
    """It holds all that it needs, so that it can be pickled and drawn on another machine.

    `layers` are the passes and then the picture, and `cameras` has one for each. `inputs` are the
    files that it names. `remembered` are the passes that carry over from frame to frame.
    """

    key: Key
    clock: Clock
    layers: list[Layer]
    cameras: list[Camera]
    remembered: frozenset[str]
    compare: schema.Compare
    inputs: frozenset[Path]
    warnings: tuple[str, ...]

    @property
    def path(self) -> Path:
        return self.key.file

    @property
    def size(self) -> tuple[int, int]:
        return self.layers[-1].size

    @property
    def frames(self) -> int:
        return self.clock.frames

    @property
    def fps(self) -> float:
        return self.clock.fps

    @property
    def transparent(self) -> bool:
        return self.layers[-1].background[3] < 1


def load(path: str | PathLike[str], options: Options | None = None) -> Scene:
    """Read a scene, a model or a shader.

    Any mistake raises `InputError`, whose `inputs` are the files that were named up to then.
    """
    options = options or Options()
    root = reading.root_of(Path(path))
    finder = Finder(root.file, map(Path, overrides.listed(options.root)))
    try:
        return _load(root, options, finder)
    except InputError as error:
        vars(error)["inputs"] = frozenset(finder.files)
        raise


def _load(root: Key, options: Options, finder: Finder) -> Scene:
    file = reading.read(root, options, finder)
    size = file.size or DEFAULT_SIZE
    with (root / "size").blamed():
        check_size(*size)
    frames = file.frames or (TURNTABLE_FRAMES if file.turntable else 1)
    clock = Clock(file.time, file.fps, frames, file.turntable)
    folders = [*map(Path, overrides.listed(options.include)), *map(root.locate, file.include)]
    libraries = Libraries(file, root, finder, folders, buffers_of(file, size, root))
    layers = _layers(libraries, size, overrides.up_axis(options))
    _check_loose_names(options, layers)
    cameras = _cameras(file, layers, root)
    for camera in cameras:
        camera.at(clock.instant(0))  # Its mistakes are found before anything is drawn.
    return Scene(
        root,
        clock,
        layers,
        cameras,
        remembered(layers[:-1]),
        file.compare,
        frozenset(finder.files),
        tuple(finder.warnings),
    )


def _layers(libraries: Libraries, size: tuple[int, int], up: str | None) -> list[Layer]:
    file, root = libraries.file, libraries.root
    tables: list[schema.Layer] = [*file.passes, file]
    caster = None
    if any(map(needs_studio, tables)):
        from rasterpipe.scene.casting import Caster

        caster = Caster(libraries, up)
    else:
        idle = "this has no effect, as there is no model and no object with a material"
        unused = schema.changed(file, "lights", "environment") + (["up"] if up else [])
        libraries.finder.warnings += [f"{root / name}: {idle}" for name in unused]
    shared = read_values(file.uniforms, root / "uniforms", libraries.texture)
    keys = [*(root / "passes" / number for number in range(len(file.passes))), root]
    sizes = [*(libraries.buffers[table.name].size for table in file.passes), size]
    return [
        build_layer(table, key, extent, shared, libraries, caster)
        for table, key, extent in zip(tables, keys, sizes, strict=True)
    ]


def _cameras(file: schema.SceneFile, layers: Sequence[Layer], root: Key) -> list[Camera]:
    """Return each layer's camera: its own, or else the scene's."""
    own = {layer: layer.settings.camera if layer.settings else None for layer in layers}
    built: dict[tuple[Key, float], Camera] = {}
    cameras = []
    for layer, table in own.items():
        key, aspect = (layer.key if table else root) / "camera", layer.size[0] / layer.size[1]
        if (key, aspect) not in built:
            seen = [layer] if table else [each for each in layers if own[each] is None]
            built[key, aspect] = build_camera(
                table or file.camera or schema.Camera(),
                key,
                aspect,
                [each.cast for each in seen if each.cast],
                [item for each in seen for item in each.objects],
                turntable=file.turntable,
            )
        cameras.append(built[key, aspect])
    return cameras


def _check_loose_names(options: Options, layers: Sequence[Layer]) -> None:
    """A name in `set` that is neither a key nor a uniform may be a misspelling of either."""
    shaders = {item.shader for layer in layers for item in layer.objects}
    for name in overrides.loose_names(options):
        if not any(shader.declares(name) or shader.mentions(name) for shader in shaders):
            known = {word for shader in shaders for word in shader.fragment.uniform_words}
            hint = suggest(name.partition(".")[0], [*overrides.TOP_KEYS, *known])
            raise (layers[-1].key / name).error(f"this is neither a key nor a uniform{hint}")
