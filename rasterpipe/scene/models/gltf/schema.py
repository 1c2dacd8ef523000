"""The parts of glTF 2.0's JSON that affect a picture, with the specification's defaults."""

from collections.abc import Sequence
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, field

from rasterpipe.errors import InputError

_Item = TypeVar("_Item")

Index = Annotated[int, Meta(ge=0, lt=2**53)]
Number = Annotated[float, Meta(ge=-3.4e38, le=3.4e38)]
Amount = Annotated[float, Meta(ge=0, le=3.4e38)]
Pair = tuple[Number, Number]
Triple = tuple[Number, Number, Number]
Quadruple = tuple[Number, Number, Number, Number]
Wrap = Literal[10497, 33071, 33648]

DRACO = "KHR_draco_mesh_compression"
EXTENSIONS = (
    DRACO,
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
)


def pick(items: Sequence[_Item], index: int, kind: str) -> _Item:
    if index >= len(items):
        raise InputError(f"{kind}[{index}] does not exist: the file has {len(items)}")
    return items[index]


class Part(msgspec.Struct, rename="camel", frozen=True):
    pass


class Buffer(Part, frozen=True):
    byte_length: Index
    uri: str | None = None


class BufferView(Part, frozen=True):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0


class SparseValues(Part, frozen=True):
    buffer_view: Index
    byte_offset: Index = 0


class SparseIndices(Part, frozen=True):
    buffer_view: Index
    component_type: Literal[5121, 5123, 5125]
    byte_offset: Index = 0


class Sparse(Part, frozen=True):
    count: Index
    indices: SparseIndices
    values: SparseValues


class Accessor(Part, frozen=True):
    component_type: Literal[5120, 5121, 5122, 5123, 5125, 5126]
    count: Index
    type: str
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Image(Part, frozen=True):
    uri: str | None = None
    buffer_view: Index | None = None


class Sampler(Part, frozen=True):
    mag_filter: Literal[9728, 9729] = 9729
    min_filter: Literal[9728, 9729, 9984, 9985, 9986, 9987] = 9987
    wrap_s: Wrap = 10497
    wrap_t: Wrap = 10497


class WebP(Part, frozen=True):
    source: Index | None = None


class TextureExtensions(Part, frozen=True):
    webp: WebP = field(default=WebP(), name="EXT_texture_webp")


class Texture(Part, frozen=True):
    sampler: Index | None = None
    source: Index | None = None
    extensions: TextureExtensions = TextureExtensions()


class Transform(Part, frozen=True):
    offset: Pair = (0.0, 0.0)
    rotation: Number = 0.0
    scale: Pair = (1.0, 1.0)
    tex_coord: Index | None = None


class MapExtensions(Part, frozen=True):
    transform: Transform = field(default=Transform(), name="KHR_texture_transform")


class Map(Part, frozen=True):
    index: Index
    tex_coord: Index = 0
    scale: Number = 1.0
    strength: Number = 1.0
    extensions: MapExtensions = MapExtensions()


class MetallicRoughness(Part, frozen=True):
    base_color_factor: Quadruple = (1.0, 1.0, 1.0, 1.0)
    base_color_texture: Map | None = None
    metallic_factor: Number = 1.0
    roughness_factor: Number = 1.0
    metallic_roughness_texture: Map | None = None


class Emission(Part, frozen=True):
    emissive_strength: Amount = 1.0


class MaterialExtensions(Part, frozen=True):
    emission: Emission = field(default=Emission(), name="KHR_materials_emissive_strength")
    unlit: Part | None = field(default=None, name="KHR_materials_unlit")


class Material(Part, frozen=True):
    name: str | None = None
    pbr_metallic_roughness: MetallicRoughness = MetallicRoughness()
    normal_texture: Map | None = None
    occlusion_texture: Map | None = None
    emissive_texture: Map | None = None
    emissive_factor: tuple[Amount, Amount, Amount] = (0.0, 0.0, 0.0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: Number = 0.5
    double_sided: bool = False
    extensions: MaterialExtensions = MaterialExtensions()


class Draco(Part, frozen=True):
    buffer_view: Index
    attributes: dict[str, Index]


class PrimitiveExtensions(Part, frozen=True):
    draco: Draco | None = field(default=None, name=DRACO)


class Primitive(Part, frozen=True):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: tuple[dict[str, Index], ...] = ()
    extensions: PrimitiveExtensions = PrimitiveExtensions()


class Mesh(Part, frozen=True):
    primitives: list[Primitive]
    name: str | None = None
    weights: tuple[Number, ...] = ()


class Perspective(Part, frozen=True):
    yfov: Annotated[float, Meta(gt=0, lt=3.141592653589793)]
    znear: Amount
    zfar: Amount | None = None
    aspect_ratio: Amount | None = None


class Orthographic(Part, frozen=True):
    xmag: Number
    ymag: Number
    znear: Amount
    zfar: Amount


class Camera(Part, frozen=True):
    type: Literal["perspective", "orthographic"]
    name: str | None = None
    perspective: Perspective | None = None
    orthographic: Orthographic | None = None


class Spot(Part, frozen=True):
    inner_cone_angle: Amount = 0.0
    outer_cone_angle: Amount = 0.7853981633974483


class Light(Part, frozen=True):
    type: Literal["directional", "point", "spot"]
    name: str | None = None
    color: tuple[Amount, Amount, Amount] = (1.0, 1.0, 1.0)
    intensity: Amount = 1.0
    range: Amount | None = None
    spot: Spot = Spot()


class Lights(Part, frozen=True):
    """The extension's object: the file lists `lights`, and a node picks one `light`."""

    lights: tuple[Light, ...] = ()
    light: Index | None = None


class LightExtensions(Part, frozen=True):
    punctual: Lights = field(default=Lights(), name="KHR_lights_punctual")


class Node(Part, frozen=True):
    name: str | None = None
    children: tuple[Index, ...] = ()
    matrix: Annotated[list[Number], Meta(min_length=16, max_length=16)] | None = None
    translation: Triple = (0.0, 0.0, 0.0)
    rotation: Quadruple = (0.0, 0.0, 0.0, 1.0)
    scale: Triple = (1.0, 1.0, 1.0)
    mesh: Index | None = None
    weights: tuple[Number, ...] = ()
    skin: Index | None = None
    camera: Index | None = None
    extensions: LightExtensions = LightExtensions()


class Skin(Part, frozen=True):
    joints: tuple[Index, ...]
    inverse_bind_matrices: Index | None = None


class Scene(Part, frozen=True):
    name: str | None = None
    nodes: tuple[Index, ...] = ()


class KeyFrames(Part, frozen=True):
    input: Index
    output: Index
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class ChannelTarget(Part, frozen=True):
    path: str
    node: Index | None = None


class Channel(Part, frozen=True):
    sampler: Index
    target: ChannelTarget


class Animation(Part, frozen=True):
    channels: list[Channel]
    samplers: list[KeyFrames]
    name: str | None = None


class Asset(Part, frozen=True):
    version: str
    min_version: str = "2.0"


class Header(Part, frozen=True):
    """What says whether the rest can be understood."""

    asset: Asset
    extensions_used: tuple[str, ...] = ()
    extensions_required: tuple[str, ...] = ()


class Document(Header, frozen=True):
    accessors: tuple[Accessor, ...] = ()
    animations: tuple[Animation, ...] = ()
    buffers: tuple[Buffer, ...] = ()
    buffer_views: tuple[BufferView, ...] = ()
    cameras: tuple[Camera, ...] = ()
    images: tuple[Image, ...] = ()
    materials: tuple[Material, ...] = ()
    meshes: tuple[Mesh, ...] = ()
    nodes: tuple[Node, ...] = ()
    samplers: tuple[Sampler, ...] = ()
    scene: Index = 0
    scenes: tuple[Scene, ...] = ()
    skins: tuple[Skin, ...] = ()
    textures: tuple[Texture, ...] = ()
    extensions: LightExtensions = LightExtensions()
