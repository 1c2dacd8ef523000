"""The subjects at one moment, as a list of parts to draw. No context is needed."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from rasterpipe.scene import maths, models
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.models.model import Material, Primitive
from rasterpipe.scene.studio.settings import Moment, Subject
from rasterpipe.scene.studio.space import Box, drawn_positions, placed, world_points


@dataclass(frozen=True, eq=False)
class Part:
    """A primitive in its place. `id` is that of its node, and counts from 1."""

    primitive: Primitive
    material: Material
    matrix: Floats
    id: int
    casts_shadows: bool
    deformed: bool

    @cached_property
    def box(self) -> Box:
        return Box.around(world_points(drawn_positions(self.primitive), self.matrix))

    @cached_property
    def mirrored(self) -> bool:
        return maths.is_mirrored(self.matrix[:3, :3])


class Arranger:
    """Makes parts, and gives the same ones again for as long as their node has not changed."""

    def __init__(self, subjects: Sequence[Subject]) -> None:
        self._subjects = subjects
        self._nodes: dict[int, tuple[Hashable, list[Part]]] = {}
        self._completed: dict[Hashable, Primitive] = {}
        self._materials: dict[tuple[int, Material], tuple[Mapping[str, Any], Material]] = {}

    def arrange(self, moments: Sequence[Moment]) -> list[Part]:
        parts: list[Part] = []
        id_ = 0
        skins: dict[int, bytes] = {}  # Many placements may share one array of joints.
        for number, (subject, moment) in enumerate(zip(self._subjects, moments, strict=True)):
            changes = {**subject.material, **moment.material}
            whole = None if moment.matrix is None else moment.matrix.tobytes()
            for placement in moment.pose.placements:
                id_ += 1
                materials = [
                    self._changed(number, p.material, changes) for p in placement.primitives
                ]
                if placement.joints is not None and id(placement.joints) not in skins:
                    skins[id(placement.joints)] = placement.joints.tobytes()
                shape = placement.primitives, placement.weights, skins.get(id(placement.joints))
                state = whole, placement.matrix.tobytes(), shape, tuple(materials)
                if id_ not in self._nodes or self._nodes[id_][0] != state:
                    matrix, made = placed(moment, placement.matrix), []
                    for source, material in zip(placement.primitives, materials, strict=True):
                        if source.count:
                            posed = models.deform(source, placement)
                            deformed = posed is not source
                            posed = self._with_tangents(posed, material, keep=not deformed)
                            casts = subject.casts_shadows and source.mode == "triangles"
                            made.append(Part(posed, material, matrix, id_, casts, deformed))
                    self._nodes[id_] = state, made
                parts += self._nodes[id_][1]
        return parts

    def _changed(self, subject: int, material: Material, changes: Mapping[str, Any]) -> Material:
        if not changes:
            return material
        key = subject, material
        if key not in self._materials or self._materials[key][0] != changes:
            self._materials[key] = changes, replace(material, **changes)
        return self._materials[key][1]

    def _with_tangents(self, primitive: Primitive, material: Material, *, keep: bool) -> Primitive:
        """Only a normal map needs more than a file gives: the shader can find a facet's normal."""
        if material.normal_map is None or material.normal_map.uv_set not in primitive.uvs:
            return primitive
        key = primitive, material.normal_map.uv_set
        complete = self._completed.get(key) or models.complete(
            replace(primitive, material=material)
        )
        if keep:
            self._completed[key] = complete
        return complete
