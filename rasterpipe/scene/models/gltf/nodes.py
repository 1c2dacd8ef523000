"""Nodes, what hangs on them, and the trees that they form."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.maths import sincos
from rasterpipe.scene.models.gltf import schema
from rasterpipe.scene.models.gltf.buffers import NUMBERS, Buffers
from rasterpipe.scene.models.gltf.schema import pick
from rasterpipe.scene.models.model import Camera, Light, Node, Primitive, Skin
from rasterpipe.scene.models.source import within


def check_trees(nodes: Sequence[schema.Node]) -> None:
    parents: dict[int, int] = {}
    for index, node in enumerate(nodes):
        for child in node.children:
            with within(f"nodes[{index}]"):
                pick(nodes, child, "nodes")
            if child in parents:
                both = f"nodes[{parents[child]}] and nodes[{index}]"
                raise InputError(f"nodes[{child}] is a child of both {both}")
            parents[child] = index
    reached_from: dict[int, int] = {}
    for start in parents:
        index = start
        while index in parents and index not in reached_from:
            reached_from[index], index = start, parents[index]
        if reached_from.get(index) == start:
            raise InputError(f"nodes[{index}] is its own ancestor: the nodes form a cycle")


def read_skin(skin: schema.Skin, buffers: Buffers) -> Skin:
    for joint in skin.joints:
        pick(buffers.document.nodes, joint, "nodes")
    count = len(skin.joints)
    buffers.source.spend(16 * count, NUMBERS)
    if skin.inverse_bind_matrices is None:
        return Skin(skin.joints, np.broadcast_to(np.identity(4), (count, 4, 4)))
    binds = buffers.finite(skin.inverse_bind_matrices, "MAT4").reshape(-1, 4, 4)
    if len(binds) < count:
        raise InputError(f"it has {len(binds):,} inverse bind matrices for {count:,} joints")
    return Skin(skin.joints, binds[:count].transpose(0, 2, 1).astype(np.float64))


def read_node(
    node: schema.Node,
    meshes: Mapping[int, tuple[Primitive, ...]],
    skins: Sequence[Skin],
    buffers: Buffers,
) -> Node:
    document, name = buffers.document, node.name or ""
    primitives = () if node.mesh is None else meshes[node.mesh]
    buffers.source.spend(len(primitives), "nodes and parts")
    for part in primitives:
        drawn = len(part.positions if part.indices is None else part.indices)
        buffers.source.spend(drawn * (1 + len(part.targets)), "vertices drawn")
    camera = light = matrix = None
    if node.camera is not None:
        camera = _camera(pick(document.cameras, node.camera, "cameras"), name)
    if (index := node.extensions.punctual.light) is not None:
        light = _light(pick(document.extensions.punctual.lights, index, "lights"), name)
    if node.matrix is not None:
        matrix = np.array(node.matrix).reshape(4, 4).T
        matrix[3] = (0, 0, 0, 1)
        if (matrix == np.identity(4)).all():  # Exporters write this on animated nodes too.
            matrix = None
    return Node(
        name,
        node.children,
        matrix,
        node.translation,
        node.rotation,
        node.scale,
        primitives,
        () if node.mesh is None else _weights(node, document.meshes[node.mesh]),
        None
        if node.skin is None
        else _fitted(pick(skins, node.skin, "skins"), primitives, buffers),
        camera,
        light,
    )


def _weights(node: schema.Node, mesh: schema.Mesh) -> tuple[float, ...]:
    counts = {len(primitive.targets) for primitive in mesh.primitives} - {0}
    if not counts:
        return ()
    if len(counts) > 1:
        raise InputError("the primitives of its mesh have different numbers of morph targets")
    (count,) = counts
    weights = node.weights or mesh.weights or _at_rest(count)
    if len(weights) != count:
        raise InputError(f"it has {len(weights)} weights for {count} morph targets")
    return weights


@lru_cache(64)
def _at_rest(count: int) -> tuple[float, ...]:
    """Thousands of nodes may share a mesh, and so these."""
    return (0.0,) * count


def _fitted(skin: Skin, primitives: Sequence[Primitive], buffers: Buffers) -> Skin | None:
    used = [int(part.joints.max()) for part in primitives if part.joints is not None]
    if not used:
        return None
    if max(used) >= len(skin.joints):
        raise InputError(f"its mesh uses joint {max(used):,} of a skin with {len(skin.joints):,}")
    buffers.source.spend(16 * len(skin.joints), NUMBERS)
    return skin


def _camera(camera: schema.Camera, node_name: str) -> Camera:
    name = camera.name or node_name
    if camera.type == "perspective" and (lens := camera.perspective):
        if lens.znear == 0 or (lens.zfar is not None and lens.zfar <= lens.znear):
            raise InputError("its camera needs 0 < znear < zfar")
        if lens.yfov < 1e-30:
            raise InputError("its camera needs a yfov other than 0")
        degrees = lens.yfov * 360 / math.tau
        return Camera(name, lens.znear, lens.zfar, lens.aspect_ratio or None, fov=degrees)
    if camera.type == "orthographic" and (box := camera.orthographic):
        if box.zfar <= box.znear or min(abs(box.xmag), abs(box.ymag)) < 1e-30:
            raise InputError("its camera needs znear < zfar, and xmag and ymag other than 0")
        return Camera(name, box.znear, box.zfar, abs(box.xmag / box.ymag), height=2 * abs(box.ymag))
    raise InputError(f'its camera lacks the key "{camera.type}"')


def _light(light: schema.Light, node_name: str) -> Light:
    angles = np.array([light.spot.inner_cone_angle, light.spot.outer_cone_angle])
    inner, outer = sincos(angles / math.tau)[1].tolist()
    name = light.name or node_name
    return Light(name, light.type, light.color, light.intensity, light.range or None, inner, outer)
