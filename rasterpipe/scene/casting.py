"""Models, objects with materials, lights and surroundings, in the terms of the studio."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rasterpipe.scene import conversions, maths, models, schema, studio
from rasterpipe.scene.animation import Instant, Moving
from rasterpipe.scene.keys import Key
from rasterpipe.scene.libraries import Libraries, Library
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.models.model import Image, Model, Placement, Pose, Primitive
from rasterpipe.scene.objects import Object, geometry, matrix_at
from rasterpipe.scene.textures import Texture

Moments = list[studio.Moment]

_FRAMING_STEPS = 12  # Poses by which a whole animation is judged.
_SHADER_KEYS = ("shader", "texture", "color", "uniforms")
_STATE_KEYS = ("depth_test", "depth_write", "cull", "blend", "scissor")
_MAPS = {
    "texture": "base_color_map",
    "metallic_roughness_texture": "metallic_roughness_map",
    "normal_texture": "normal_map",
    "occlusion_texture": "occlusion_map",
    "emissive_texture": "emissive_map",
}
_FACTORS = ("metallic", "roughness", "normal_scale", "alpha_cutoff", "double_sided", "unlit")
_INTENSITIES = {"directional": 2.0, "point": 50.0, "spot": 50.0}


@dataclass(frozen=True, slots=True)
class Finish:
    """A material's table, and the fields of the studio's material that no key frame changes."""

    table: Moving
    fixed: dict[str, Any]

    def factors(self, time: float) -> dict[str, Any]:
        table = self.table.at(time)
        factors = schema.given(table, *_FACTORS)
        if table.color is not None:
            factors["base_color"] = conversions.linear(table.color)
        if any(schema.given(table, "emissive", "emissive_strength", "emissive_texture")):
            strength = 1.0 if table.emissive_strength is None else table.emissive_strength
            glow = conversions.linear(table.emissive or "#fff")[:3]
            factors["emissive"] = tuple(strength * level for level in glow)
        return factors


@dataclass(frozen=True, eq=False)
class Actor:
    """A subject and how it moves. `base` stands it upright, before its table places it."""

    subject: studio.Subject
    table: Moving
    finish: Finish | None
    base: Floats
    animation: str | int | None = None
    scene: str | int | None = None

    @cached_property
    def duration(self) -> float:
        return models.duration(self.subject.model, self.animation)

    @cached_property
    def first_pose(self) -> Pose:
        return models.pose(self.subject.model, 0.0, self.animation, self.scene)

    @cached_property
    def _still(self) -> studio.Moment | None:
        moves = self.duration or self.table.tracks or (self.finish and self.finish.table.tracks)
        return None if moves else self._moment(0.0)

    def moment(self, time: float) -> studio.Moment:
        return self._still or self._moment(time)

    def _moment(self, time: float) -> studio.Moment:
        pose = self.first_pose
        if self.duration:
            own = getattr(self.table.at(time), "time", None)
            when = time if own is None else own
            pose = models.pose(self.subject.model, when, self.animation, self.scene)
        matrix = maths.product(matrix_at(self.table, time), self.base)
        return studio.Moment(pose, matrix, self.finish.factors(time) if self.finish else {})

    def career(self) -> Moments:
        """Return moments from the whole of its motion, whichever frames are to be drawn."""
        playing = self.duration if getattr(self.table.at(0), "time", None) is None else 0.0
        return [self.moment(time) for time in _times(self.table, playing)]


def _times(table: Moving, duration: float = 0.0) -> list[float]:
    end = max([duration, *(track.times[-1] for track in table.tracks.values())])
    return sorted({end * step / _FRAMING_STEPS for step in range(_FRAMING_STEPS + 1)})


def outlines(item: Object) -> Moments:
    """Return stand-ins for an object with a shader, for the camera to frame."""
    copies, points = item.instances.attributes, item.mesh.attributes["in_position"]
    if item.mesh.screen or not item.instances.count:
        return []
    if item.instances.varied:
        ends = zip(points.min(axis=0), points.max(axis=0), strict=True)
        corners = maths.vectors(*np.meshgrid(*ends)).reshape(-1, 1, 3)
        points = (corners * copies["in_scale"] + copies["in_offset"]).reshape(-1, 3)
    placement = Placement(0, (Primitive(points.astype(np.float32)),), np.identity(4))
    pose = Pose((placement,), (), ())
    return [studio.Moment(pose, matrix_at(item.table, time)) for time in _times(item.table)]


@dataclass(frozen=True, slots=True, eq=False)
class Cast:
    """All that the studio draws in one layer."""

    actors: Sequence[Actor]
    look: studio.Look
    environment: Moving
    lights: Sequence[Moving]
    floor: float | None = None

    def shot(self, instant: Instant, view: Floats, projection: Floats) -> studio.Shot:
        environment = self.environment.at(instant.time)
        # On a turntable the surroundings stay with the camera. The built-in ones always do.
        turn = 0.0 if self.look.environment is None else instant.turn
        return studio.Shot(
            studio.View(view, projection),
            tuple(actor.moment(instant.time) for actor in self.actors),
            tuple(_light(light.at(instant.time)) for light in self.lights),
            environment_intensity=environment.intensity,
            environment_rotation=environment.rotation + turn,
            exposure=environment.exposure,
            floor=self.floor,
        )

    def careers(self) -> Moments:
        return [moment for actor in self.actors for moment in actor.career()]


def _light(table: Any) -> studio.Light:
    x, y, z = np.subtract(table.target, table.position).tolist()
    return studio.Light(
        table.type,
        conversions.linear(table.color)[:3],
        _INTENSITIES[table.type] if table.intensity is None else table.intensity,
        table.position,
        (x, y, z),
        table.range,
        table.inner_angle,
        table.outer_angle,
        table.shadows,
    )


class Caster:
    """Makes the casts of one scene. `up` replaces every model's own axis."""

    def __init__(self, libraries: Libraries, up: str | None) -> None:
        self._libraries, self._up = libraries, up
        file, root = libraries.file, libraries.root
        self._finishes = Library("material", root / "materials", file.materials, self._finish)
        self._images: dict[Texture, Image] = {}
        self._shapes: dict[object, Model] = {}
        self._lights = [
            _read_light(each, root / "lights" / n) for n, each in enumerate(file.lights)
        ]
        table, key = file.environment, root / "environment"
        self._environment = Moving(table, key)
        radiance = None
        if table.file is not None:
            path = libraries.finder.find(table.file, key / "file")
            with (key / "file").blamed():
                radiance = studio.read_environment(path)
        self._look = studio.Look(radiance, table.visible, table.tone_mapping)

    def cast(self, layer: schema.Layer, key: Key, *, opaque: bool) -> Cast:
        wanted = self._libraries.file.environment.floor_shadow
        if wanted is None:  # Objects are likely to be a floor, and a cut-out should have none.
            wanted = opaque and not layer.objects and not self._look.show_environment
        look = replace(self._look, floor_shadow=wanted)
        cast = Cast(list(self._actors(layer, key)), look, self._environment, self._lights)
        if wanted and any(actor.duration or actor.table.tracks for actor in cast.actors):
            return replace(cast, floor=studio.Framing.of(cast.careers(), 1.0).floor)
        return cast

    def _actors(self, layer: schema.Layer, key: Key) -> Iterator[Actor]:
        for number, model in enumerate(layer.models):
            yield self._model(model, key / "models" / number)
        for number, table in enumerate(layer.objects):
            if table.material is not None:
                yield self._object(table, key / "objects" / number)

    def _actor(self, model: Model, table: schema.Placed, key: Key) -> Actor:
        finish = None
        if table.material is not None:
            finish = self._finishes.get(table.material, key / "material")
        subject = studio.Subject(model, finish.fixed if finish else {}, table.casts_shadows)
        return Actor(subject, Moving(table, key), finish, np.identity(4))

    def _model(self, table: schema.Model, key: Key) -> Actor:
        model = self._libraries.finder.model(table.file, key / "file")
        base = studio.upright(self._up or table.up or model.up)
        actor = self._actor(model, table, key)
        actor = replace(actor, base=base, animation=table.animation, scene=table.scene)
        with key.blamed():
            pose = actor.first_pose
        primitives = [each for placement in pose.placements for each in placement.primitives]
        self._libraries.budget.spend(sum(each.count for each in primitives), "triangles drawn", key)
        textured = actor.subject.material.keys() & _MAPS.values()
        if textured and not all(0 in each.uvs for each in primitives):
            problem = f"{model.path} lacks texture coordinates, and there the textures are left out"
            self._libraries.finder.warnings.append(f"{key / 'material'}: {problem}")
        if not table.fit:
            return actor
        low, high = models.bounds(pose)
        scale = 2 / (float((high - low).max()) or 2)
        fit = maths.affine(np.identity(3) * scale, -scale * (low + high) / 2)
        return replace(actor, base=maths.product(base, fit))

    def _object(self, table: schema.Object, key: Key) -> Actor:
        unused = schema.changed(table, *_SHADER_KEYS, *_STATE_KEYS)
        key.refuse(unused, 'this cannot be used together with "material"')
        mesh, instances = geometry(table, key, self._libraries)
        if mesh.screen:
            raise (key / "material").error("the screen takes a shader, and not a material")
        identity = mesh, instances if instances.varied else min(instances.count, 1)
        if identity not in self._shapes:
            if instances.count > 1:
                copies = max(mesh.triangles, len(mesh.attributes["in_position"])) * instances.count
                self._libraries.budget.spend(copies, "triangles in built-in shapes", key)
            self._shapes[identity] = conversions.model_of_mesh(mesh, instances, key)
        return self._actor(self._shapes[identity], table, key)

    def _finish(self, table: schema.Material, key: Key) -> Finish:
        moving, fixed = Moving(table, key), dict[str, Any]()
        for name, reference in schema.given(table, *_MAPS).items():
            texture = self._libraries.texture(reference, key / name)
            if not isinstance(texture, Texture):
                raise (key / name).error("a pass can be read by a shader, but not by a material")
            if texture not in self._images:
                self._images[texture] = Image(str(key / name), texture.pixels[::-1].copy())
            repeat = table.repeat or (1.0, 1.0)
            fixed[_MAPS[name]] = conversions.map_of(texture, self._images[texture], repeat)
        if not fixed:
            key.refuse(schema.given(table, "repeat"), "this applies only to a material's textures")
        if "metallic_roughness_map" in fixed:
            fixed |= {"metallic": 1.0, "roughness": 1.0}
        track = moving.tracks.get("color")
        colors = track.values if track else [schema.rgba(moving.at(0).color or "#fff")]
        if table.alpha or any(color[3] < 1 for color in colors):
            fixed["alpha_mode"] = table.alpha or "blend"
        return Finish(moving, fixed)


def _read_light(table: schema.Light, key: Key) -> Moving:
    if table.type != "spot":
        key.refuse(schema.changed(table, "inner_angle", "outer_angle"), "this is only for a spot")
    if table.type == "directional":
        key.refuse(schema.given(table, "range"), "a directional light has no range")
    if table.type == "point":
        key.refuse(schema.changed(table, "target"), "a point light shines every way")
    elif table.position == table.target:
        raise (key / "target").error("this is the light's own position")
    return Moving(table, key)
