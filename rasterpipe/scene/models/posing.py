"""A model at one time: where its nodes are, how its meshes bend, and the box that holds it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product as combinations
from typing import Any

import numpy as np

from rasterpipe.errors import InputError, suggest
from rasterpipe.scene.maths import Floats, affine, cross, dot, is_mirrored, normalize, product
from rasterpipe.scene.models.animation import sample, unit
from rasterpipe.scene.models.model import (
    Animation,
    Channel,
    Model,
    Node,
    Placement,
    Pose,
    Primitive,
    Singles,
    Stage,
)
from rasterpipe.scene.models.surfaces import singles

Choice = int | str | None
_Skins = dict[tuple[int, bool], Floats]  # Joint matrices, for all the nodes that share a skin.

_FARTHEST = 1e30
_MOST_EXACT_VERTICES = 2**22


def duration(model: Model, animation: Choice = None) -> float:
    return max((played.duration for played in _played(model, animation)), default=0.0)


@np.errstate(all="ignore")
def pose(model: Model, time: float = 0.0, animation: Choice = None, scene: Choice = None) -> Pose:
    """Pose a scene. Animations and scenes go by name or by number, and time loops past the end."""
    length = duration(model, animation)
    if length > 0 and not 0 <= time <= length:
        time %= length
    changes: dict[int, dict[str, Any]] = defaultdict(dict)
    for played in _played(model, animation):
        for channel in played.channels:
            changes[channel.node][channel.property] = tuple(sample(channel, time).tolist())
    nodes = list(model.nodes)
    for index, values in changes.items():
        nodes[index] = replace(nodes[index], **values)
    world = _world_matrices(nodes)
    if not (np.abs(world) < _FARTHEST).all():
        raise InputError(f"{model.path}: the transforms of its nodes multiply to over {_FARTHEST}")

    chosen = model.default_scene if scene is None else _find(model, model.scenes, scene, "scene")
    shown = [(index, nodes[index]) for index in sorted(walk(nodes, model.scenes[chosen].roots))]
    skins: _Skins = {}
    return Pose(
        tuple(_place(index, node, world, skins) for index, node in shown if node.primitives),
        tuple((node.camera, _rigid(world[index])) for index, node in shown if node.camera),
        tuple((node.light, _rigid(world[index])) for index, node in shown if node.light),
    )


def walk(nodes: Sequence[Node], roots: Iterable[int]) -> list[int]:
    """List the trees under `roots`, each node once and after its parent."""
    found = list(dict.fromkeys(roots))
    seen = set(found)
    for index in found:
        found += [child for child in nodes[index].children if child not in seen]
        seen.update(nodes[index].children)
    return found


def tops(nodes: Sequence[Node]) -> tuple[int, ...]:
    """Return the nodes that have no parent."""
    children = {child for node in nodes for child in node.children}
    return tuple(index for index in range(len(nodes)) if index not in children)


@np.errstate(all="ignore")
def deform(primitive: Primitive, placement: Placement) -> Primitive:
    """Apply morph targets, then the skin. A primitive that neither changes is returned itself."""
    if any(placement.weights) and primitive.targets:
        primitive = _morphed(primitive, placement.weights)
    if placement.joints is not None and primitive.joints is not None:
        primitive = _skinned(primitive, placement.joints)
    return primitive


@np.errstate(all="ignore")
def bounds(posed: Pose) -> tuple[Floats, Floats]:
    """Return the low and high corners of the box round a pose.

    It is tight, except that past four million vertices each part counts as its own box.
    """
    parts = [(part, placement) for placement in posed.placements for part in placement.primitives]
    exact = sum(len(part.positions) for part, _ in parts) <= _MOST_EXACT_VERTICES
    boxes: dict[Primitive, Singles] = {}
    extremes = []
    for part, placement in parts:
        bent = deform(part, placement)
        points = bent.positions
        if not exact and bent is part:
            if part not in boxes:
                boxes[part] = singles(list(combinations(*_extremes(points, np.identity(4)))))
            points = boxes[part]
        extremes.append(_extremes(points, placement.matrix))
    if not extremes:
        return np.zeros(3), np.zeros(3)
    ranges = np.clip(np.nan_to_num(extremes), -_FARTHEST, _FARTHEST)
    return ranges[..., 0].min(axis=0), ranges[..., 1].max(axis=0)


def _extremes(points: Singles, matrix: Floats) -> list[tuple[float, float]]:
    """Return the least and greatest of each coordinate, after `matrix`."""
    ranges = []
    for *factors, offset in matrix[:3].tolist():
        values = np.zeros(len(points))
        for axis, factor in enumerate(factors):
            if factor:
                values += np.multiply(points[:, axis], factor, dtype=np.float64)
        ranges.append((values.min() + offset, values.max() + offset))
    return ranges


def _played(model: Model, choice: Choice) -> list[Animation]:
    """With no choice, play the first animation and all that do not fight over a property.

    Exporters write a clip for each object of one scene, but also rival clips such as walk and run.
    """
    if choice is not None:
        return [model.animations[_find(model, model.animations, choice, "animation")]]
    played = []
    taken: set[tuple[int, str]] = set()
    for animation in model.animations:
        if taken.isdisjoint(map(_target, animation.channels)):
            played.append(animation)
            taken.update(map(_target, animation.channels))
    return played


def _target(channel: Channel) -> tuple[int, str]:
    return channel.node, channel.property


def _find(model: Model, items: Sequence[Animation | Stage], choice: int | str, kind: str) -> int:
    names = [item.name for item in items]
    numbers = [str(number) for number in range(len(items))]
    if choice in names:
        return names.index(str(choice))
    if str(choice) in numbers:
        return int(choice)
    hint = suggest(str(choice), filter(None, names + numbers)) if items else "; it has none"
    raise InputError(f'{model.path}: there is no {kind} "{choice}"{hint}')


def _world_matrices(nodes: Sequence[Node]) -> Floats:
    world = np.array([_local_matrix(node) for node in nodes]).reshape(-1, 4, 4)
    for index in walk(nodes, tops(nodes)):
        for child in nodes[index].children:
            world[child] = product(world[index], world[child])
    return world


def _local_matrix(node: Node) -> Floats:
    if node.matrix is not None:
        return node.matrix
    x, y, z, w = unit(np.array(node.rotation)).tolist()
    turn = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return affine(np.array(turn) * node.scale, node.translation)


def _rigid(matrix: Floats) -> Floats:
    """Keep the position, the direction of z and the side that y is on."""
    back = normalize(matrix[:3, 2])
    right = normalize(cross(matrix[:3, 1], back))
    axes = np.array([right, cross(back, right), back]).T if right.any() else np.identity(3)
    return affine(axes, matrix[:3, 3])


def _place(index: int, node: Node, world: Floats, skins: _Skins) -> Placement:
    if node.skin is None:
        return Placement(index, node.primitives, world[index], node.weights)
    # The node's transform moves nothing, but still says which way round the faces wind.
    mirrored = is_mirrored(world[index, :3, :3])
    signs = np.array([-1.0 if mirrored else 1.0, 1.0, 1.0, 1.0])
    if (key := (id(node.skin), mirrored)) not in skins:
        bones, binds = world[list(node.skin.joints)], node.skin.inverse_binds
        joints = _total(bones[:, :, k, None] * binds[:, None, k] for k in range(4))
        skins[key] = joints * signs[:, None]
    return Placement(index, node.primitives, np.diag(signs), node.weights, skins[key])


def _total(terms: Iterable[Any]) -> Any:
    """Add arrays one by one, which unlike NumPy's sum has one order on every CPU."""
    return sum(terms)


def _morphed(primitive: Primitive, weights: Sequence[float]) -> Primitive:
    active = [pair for pair in zip(weights, primitive.targets, strict=True) if pair[0]]

    def moved(base: Any, shifts: list[Singles | None]) -> Any:
        if base is None or all(shift is None for shift in shifts):
            return base
        result = base.copy()
        for (weight, _), shift in zip(active, shifts, strict=True):
            if shift is not None:
                result[:, : shift.shape[1]] += np.float32(weight) * shift
        return np.nan_to_num(result, copy=False)

    targets = [target for _, target in active]
    colors = moved(primitive.colors, [target.colors for target in targets])
    return replace(
        primitive,
        positions=moved(primitive.positions, [target.positions for target in targets]),
        normals=moved(primitive.normals, [target.normals for target in targets]),
        tangents=moved(primitive.tangents, [target.tangents for target in targets]),
        colors=None if colors is None else np.clip(colors, 0, 1),
        uvs={
            number: moved(uvs, [target.uvs.get(number) for target in targets])
            for number, uvs in primitive.uvs.items()
        },
        targets=(),
    )


def _skinned(primitive: Primitive, matrices: Floats) -> Primitive:
    assert primitive.joints is not None and primitive.weights is not None
    rows = singles(matrices[:, :3])
    blend = _total(
        rows.take(joint, axis=0) * weight[:, None, None]
        for joint, weight in zip(primitive.joints.T, primitive.weights.T, strict=True)
    )
    linear = blend[..., :3]
    positions = dot(linear, primitive.positions[:, None].astype(np.float64)) + blend[..., 3]
    normals, tangents = primitive.normals, primitive.tangents
    if normals is not None:
        # Cofactors keep normals upright under an uneven scale. They turn over in a mirror, as the
        # faces' winding does, so that both still name the same side as the front.
        wide = linear.astype(np.float64)
        cofactors = cross(wide[:, [1, 2, 0]], wide[:, [2, 0, 1]])
        normals = singles(normalize(dot(cofactors, normals[:, None].astype(np.float64))))
    if tangents is not None:
        along = normalize(dot(linear, tangents[:, None].astype(np.float64)))
        tangents = singles(np.column_stack([along, tangents[:, 3]]))
    return replace(
        primitive,
        positions=np.nan_to_num(singles(positions), copy=False),
        normals=normals,
        tangents=tangents,
        joints=None,
        weights=None,
        targets=(),
    )
