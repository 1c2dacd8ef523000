"""Objects that a shader draws, as opposed to those with a material."""

from dataclasses import dataclass

from rasterpipe.scene import maths, schema
from rasterpipe.scene.animation import Moving
from rasterpipe.scene.keys import Key
from rasterpipe.scene.libraries import Libraries
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.meshes import WHITE, Instances, Mesh, build_instances
from rasterpipe.scene.shaders import Shader
from rasterpipe.scene.state import State
from rasterpipe.scene.uniforms import Value, read_values, values_of


@dataclass(frozen=True, slots=True, eq=False)
class Object:
    """One draw call. `uniforms` are those that the file sets for it."""

    key: Key
    mesh: Mesh
    instances: Instances
    shader: Shader
    state: State
    uniforms: dict[str, Value]
    table: Moving

    @property
    def name(self) -> str:
        """Such as `objects[2] (sphere)`."""
        key, mesh = self.key, self.table.at(0.0).mesh
        if key.bare or not key.path:
            return key.file.name
        return f"{key.path} ({mesh})" if isinstance(mesh, str) else key.path

    def provided(self, matrix: Floats) -> dict[str, Value]:
        """Return the uniforms that come from us."""
        normal_matrix = maths.normal_matrix(matrix[:3, :3])
        values = values_of(self.key, u_model=matrix, u_normal_matrix=normal_matrix)
        return values | {"u_color": Value(self.key, WHITE, colors=True)}


def matrix_at(placed: Moving, time: float) -> Floats:
    """Return the transform of an object or a model."""
    table = placed.at(time)
    return maths.placement(table.position, table.rotation, table.scale)


def geometry(table: schema.Object, key: Key, libraries: Libraries) -> tuple[Mesh, Instances]:
    mesh = libraries.meshes.get(table.mesh, key / "mesh")
    instances = build_instances(table.instances, key / "instances", libraries.budget)
    libraries.budget.spend(mesh.triangles * instances.count, "triangles drawn", key)
    return mesh, instances


def build_object(
    table: schema.Object, key: Key, libraries: Libraries, *, textured: bool, alone: bool = False
) -> Object:
    """`textured` tells whether the layer sets `u_texture`; `alone`, that this is its `shader`."""
    if not table.casts_shadows:
        raise (key / "casts_shadows").error('this applies only to an object with a "material"')
    mesh, instances = geometry(table, key, libraries)
    moving = Moving(table, key)
    uniforms = {}
    colors: tuple[tuple[float, ...], ...] = ()
    if table.color is not None:
        track = moving.tracks.get("color")
        colors = track.values if track else (schema.rgba(moving.at(0).color),)
        uniforms["u_color"] = Value(key / "color", colors[0], colors=True, track=track)
    if table.texture is not None:
        texture = libraries.texture(table.texture, key / "texture")
        uniforms["u_texture"] = Value(key / "texture", textures=(texture,))
    uniforms |= read_values(table.uniforms, key / "uniforms", libraries.texture)
    shader = libraries.stages(table.shader, key / "shader").complete(
        screen=mesh.screen,
        alone=alone,
        instanced=instances.varied,
        textured=textured or "u_texture" in uniforms,
    )
    state = State.of(table, screen=mesh.screen, translucent=any(rgba[3] < 1 for rgba in colors))
    return Object(key, mesh, instances, shader, state, uniforms, moving)
