"""glTF 2.0, as .gltf or .glb."""

from rasterpipe.scene.models.gltf import schema
from rasterpipe.scene.models.gltf.animations import read_animation
from rasterpipe.scene.models.gltf.buffers import Buffers, is_embedded
from rasterpipe.scene.models.gltf.container import unpack
from rasterpipe.scene.models.gltf.materials import read_materials
from rasterpipe.scene.models.gltf.meshes import read_primitive
from rasterpipe.scene.models.gltf.nodes import check_trees, read_node, read_skin
from rasterpipe.scene.models.model import Material, Model, Node, Primitive, Stage
from rasterpipe.scene.models.posing import tops
from rasterpipe.scene.models.source import Source, each


def read(data: bytes, source: Source) -> Model:
    document, binary = unpack(data, source)
    buffers = Buffers(document, binary, source)
    source.spend(len(document.nodes), "nodes and parts")
    check_trees(document.nodes)
    for uri in [item.uri for item in document.buffers] + [item.uri for item in document.images]:
        if uri and not is_embedded(uri):
            source.references.note(uri, escaped=True)
    if not document.nodes:  # A library of meshes: show them all.
        stand_ins = tuple(schema.Node(m.name, mesh=n) for n, m in enumerate(document.meshes))
    else:
        stand_ins = document.nodes
    meshes = _meshes({node.mesh for node in stand_ins if node.mesh is not None}, buffers)
    skins = each("skins", document.skins, lambda skin: read_skin(skin, buffers))
    nodes = each("nodes", stand_ins, lambda node: read_node(node, meshes, skins, buffers))
    scenes = each("scenes", document.scenes, lambda scene: _stage(scene, nodes))
    scenes = scenes or (Stage("", tops(nodes)),)
    schema.pick(scenes, document.scene, "scenes")
    animations = each(
        "animations", document.animations, lambda clip: read_animation(clip, nodes, buffers)
    )
    return Model(source.path, nodes, scenes, document.scene, animations)


def _meshes(wanted: set[int], buffers: Buffers) -> dict[int, tuple[Primitive, ...]]:
    meshes = {n: schema.pick(buffers.document.meshes, n, "meshes") for n in sorted(wanted)}
    used = {part.material for mesh in meshes.values() for part in mesh.primitives}
    materials = read_materials(sorted(n for n in used if n is not None), buffers)
    default = Material()

    def build(part: schema.Primitive) -> Primitive | None:
        material = default if part.material is None else materials[part.material]
        return read_primitive(part, material, buffers)

    return {
        n: tuple(filter(None, each(f"meshes[{n}].primitives", mesh.primitives, build)))
        for n, mesh in meshes.items()
    }


def _stage(scene: schema.Scene, nodes: tuple[Node, ...]) -> Stage:
    for index in scene.nodes:
        schema.pick(nodes, index, "nodes")
    return Stage(scene.name or "", scene.nodes)
