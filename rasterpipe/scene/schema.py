"""What a scene file may say. docs/scenes.md describes each key.

Stored scenes must open in every later release, so within a format version keys and choices are
only ever added, and defaults stay. A `description` is what an error says that it expected.
"""

from functools import cache
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field, structs

VERSION = 1

LARGEST = 1e30  # Well within float32; the bounds also keep out nan and inf.

Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST, description="a finite number")]
Positive = Annotated[float, Meta(ge=1 / LARGEST, le=LARGEST, description="a number above 0")]
Fraction = Annotated[float, Meta(ge=0, le=1, description="a number from 0 to 1")]
Side = Annotated[int, Meta(ge=1, le=16384, description="a whole number from 1 to 16384")]
Count = Annotated[int, Meta(ge=1, le=4096, description="a whole number from 1 to 4096")]
Index = Annotated[int, Meta(ge=0, lt=2**32 - 1, description="a whole number, 0 or more")]
Size = Annotated[tuple[Side, Side], Meta(description="[width, height]")]
Vec2 = Annotated[tuple[Number, Number], Meta(description="2 numbers")]
Vec3 = Annotated[tuple[Number, Number, Number], Meta(description="3 numbers")]
Point = Annotated[list[Number], Meta(min_length=2, max_length=3, description="2 or 3 numbers")]
# These use lists: a union of a tuple and a bounded number crashes msgspec 0.23 in the collector.
_THREE = Meta(min_length=3, max_length=3)
Scale = Annotated[Number | Annotated[list[Number], _THREE], Meta(description="1 or 3 numbers")]
Corners = Annotated[Index | Annotated[list[Index], _THREE], Meta(description="1 or 3 indices")]
Segments = Annotated[
    Count | Annotated[list[Count], Meta(min_length=2, max_length=2)],
    Meta(description="1 or 2 whole numbers from 1 to 4096"),
]
Rows = Annotated[
    list[Number | Annotated[list[Number], Meta(min_length=1, max_length=16)]],
    Meta(description="a list of numbers, or of lists of up to 16 numbers"),
]
HEX_COLOR = r"^#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})$(?!\n)"
Color = Annotated[
    Annotated[str, Meta(pattern=HEX_COLOR)]
    | Annotated[list[Fraction], Meta(min_length=3, max_length=4)],
    Meta(description='a colour: "#rrggbb", "#rrggbbaa", or 3 or 4 numbers from 0 to 1'),
]

COLOR_KEYS = ("color", "emissive")
Background = Annotated[
    Annotated[str, Meta(pattern=f"{HEX_COLOR}|^transparent$")]
    | Annotated[list[Fraction], Meta(min_length=3, max_length=4)],
    Meta(description='a colour: "#rrggbb", "#rrggbbaa", or 3 or 4 numbers from 0 to 1'),
]
Amount = Annotated[float, Meta(ge=0, le=LARGEST, description="a number, 0 or more")]
Angle = Annotated[float, Meta(ge=0, le=90, description="degrees, from 0 to 90")]
Fov = Annotated[float, Meta(ge=0.001, lt=180, description="degrees, between 0 and 180")]
Zoom = Annotated[float, Meta(ge=1e-3, le=1e6, description="a number from 0.001 to 1000000")]
Choice = Annotated[str | Index, Meta(description="a name, or a number from 0")]
Samples = Annotated[Literal[1, 4], Meta(description="1 or 4")]
MOST_FRAMES = 1_000_000
Frames = Annotated[int, Meta(ge=1, le=MOST_FRAMES, description="a whole number from 1 to 1000000")]
Fps = Annotated[float, Meta(ge=0.001, le=1000, description="a number from 0.001 to 1000")]
Seconds = Annotated[float, Meta(ge=0, le=1e6, description="seconds, from 0 to 1000000")]
Macros = dict[str, Annotated[str | bool | int | Number, Meta(description="text or a number")]]

KEY_TIME = r"^[0-9]{1,9}(\.[0-9]{1,9})?s$"
Ease = Literal["linear", "smooth", "step"]
# `animation.read_track` checks these, since it can say what is wrong.
KeyFrames = dict[
    Annotated[str, Meta(extra_json_schema={"pattern": r"^([0-9]+|[0-9.]+s|ease|loop)$"})], Any
]

Axis = Literal["x", "y", "z", "+x", "+y", "+z", "-x", "-y", "-z"]
Format = Literal["rgba8", "rgba16f", "rgba32f"]
ShapeName = Literal[
    "screen", "triangle", "quad", "plane", "cube", "sphere", "cylinder", "cone", "torus", "knot"
]
PatternName = Literal["checker", "grid", "stripes", "dots", "bricks", "noise", "random", "gradient"]
Mode = Literal["triangles", "triangle_strip", "triangle_fan"]
DepthTest = Literal[
    "off", "less", "less_equal", "equal", "not_equal", "greater", "greater_equal", "always", "never"
]
BlendName = Literal["none", "alpha", "premultiplied", "add", "multiply", "screen"]
Factor = Literal[
    "zero",
    "one",
    "src_color",
    "one_minus_src_color",
    "src_alpha",
    "one_minus_src_alpha",
    "dst_color",
    "one_minus_dst_color",
    "dst_alpha",
    "one_minus_dst_alpha",
]


class Table(Struct, forbid_unknown_fields=True, frozen=True, kw_only=True):
    """A TOML table in which an unknown key is an error."""


class Camera(Table, frozen=True):
    position: Vec3 | KeyFrames | None = None
    target: Vec3 | KeyFrames = (0.0, 0.0, 0.0)
    up: Vec3 | KeyFrames = (0.0, 1.0, 0.0)
    projection: Literal["perspective", "orthographic"] = "perspective"
    fov: Fov | KeyFrames = 40.0
    height: Positive | KeyFrames | None = None
    near: Positive = 0.1
    far: Positive = 1000.0
    orbit: Vec2 | KeyFrames | None = None
    zoom: Zoom | KeyFrames = 1.0
    name: Choice | None = None


class Mesh(Table, frozen=True):
    shape: ShapeName | None = None
    file: str | None = None
    segments: Segments | None = None
    thickness: Positive | None = None
    positions: list[Point] | None = None
    normals: list[Vec3] | None = None
    uvs: list[Vec2] | None = None
    colors: list[Color] | None = None
    attributes: dict[str, Rows] | None = None
    indices: list[Corners] | None = None
    mode: Mode | None = None


class Texture(Table, frozen=True):
    file: str | None = None
    pattern: PatternName | None = None
    size: Size | None = None
    cells: Count | None = None
    colors: Annotated[list[Color], Meta(min_length=2, description="2 or more colours")] | None = (
        None
    )
    seed: Index | None = None
    filter: Literal["linear", "nearest"] = "linear"
    mipmaps: bool = True
    wrap: Literal["repeat", "clamp"] = "repeat"


class Shader(Table, frozen=True):
    vertex: str | None = None
    fragment: str | None = None
    vertex_source: str | None = None
    fragment_source: str | None = None
    defines: Macros = field(default_factory=dict)


class Instances(Table, frozen=True):
    count: Index | None = None
    offsets: list[Vec3] | None = None
    scales: list[Positive] | None = None
    colors: list[Color] | None = None
    attributes: dict[str, Rows] = field(default_factory=dict)


class Blend(Table, frozen=True):
    source: Factor
    destination: Factor
    source_alpha: Factor = "one"
    destination_alpha: Factor = "one_minus_src_alpha"
    equation: Literal["add", "subtract", "reverse_subtract", "min", "max"] = "add"


class Material(Table, frozen=True):
    color: Color | KeyFrames | None = None
    metallic: Fraction | KeyFrames | None = None
    roughness: Fraction | KeyFrames | None = None
    emissive: Color | KeyFrames | None = None
    emissive_strength: Amount | KeyFrames | None = None
    texture: str | Texture | None = None
    metallic_roughness_texture: str | Texture | None = None
    normal_texture: str | Texture | None = None
    occlusion_texture: str | Texture | None = None
    emissive_texture: str | Texture | None = None
    repeat: Vec2 | None = None
    normal_scale: Number | None = None
    alpha: Literal["opaque", "mask", "blend"] | None = None
    alpha_cutoff: Fraction | None = None
    double_sided: bool | None = None
    unlit: bool | None = None


class Placed(Table, frozen=True, kw_only=True):
    position: Vec3 | KeyFrames = (0.0, 0.0, 0.0)
    rotation: Vec3 | KeyFrames = (0.0, 0.0, 0.0)
    scale: Scale | KeyFrames = 1.0
    material: str | Material | None = None
    casts_shadows: bool = True


class Model(Placed, frozen=True):
    file: str
    up: Axis | None = None
    fit: bool = False
    scene: Choice | None = None
    animation: Choice | None = None
    time: Seconds | KeyFrames | None = None


class Object(Placed, frozen=True):
    mesh: str | Mesh
    shader: str | Shader = "lit"
    texture: str | Texture | None = None
    color: Color | KeyFrames | None = None
    uniforms: dict[str, Any] = field(default_factory=dict)
    instances: Index | Instances = 1
    depth_test: DepthTest | None = None
    depth_write: bool = True
    cull: Literal["none", "back", "front"] = "none"
    blend: BlendName | Blend | None = None
    scissor: (
        Annotated[
            tuple[Fraction, Fraction, Fraction, Fraction],
            Meta(description="[left, top, width, height] as fractions of the picture"),
        ]
        | None
    ) = None


class Compare(Table, frozen=True):
    threshold: Annotated[int, Meta(ge=0, le=255, description="levels, 0 to 255")] | None = None
    allowed_percent: Annotated[float, Meta(ge=0, le=100, description="0 to 100")] | None = None


class Light(Table, frozen=True):
    type: Literal["directional", "point", "spot"] = "directional"
    color: Color | KeyFrames = "#ffffff"
    intensity: Amount | KeyFrames | None = None
    position: Vec3 | KeyFrames = (-2.0, 4.0, 3.0)
    target: Vec3 | KeyFrames = (0.0, 0.0, 0.0)
    range: Positive | None = None
    inner_angle: Angle | KeyFrames = 0.0
    outer_angle: Angle | KeyFrames = 45.0
    shadows: bool = False


class Environment(Table, frozen=True):
    file: str | None = None
    intensity: Amount | KeyFrames = 1.0
    rotation: Number | KeyFrames = 0.0
    visible: bool = False
    exposure: Amount | KeyFrames = 1.0
    tone_mapping: Literal["neutral", "aces", "none"] = "neutral"
    floor_shadow: bool | None = None


class Layer(Table, frozen=True, kw_only=True):
    """What the top level and a pass both have."""

    size: Size | None = None
    samples: Samples | None = None
    background: Background | None = None
    camera: Camera | None = None
    shader: str | Shader | None = None
    uniforms: dict[str, Any] = field(default_factory=dict)
    objects: list[Object] = field(default_factory=list)
    models: list[Model] = field(default_factory=list)


class Pass(Layer, frozen=True):
    name: Annotated[str, Meta(pattern=r"^[\w-]+$", description="letters, digits, _ and -")]
    scale: Positive | None = None
    format: Format | None = None
    filter: Literal["linear", "nearest"] = "linear"
    mipmaps: bool = False
    wrap: Literal["repeat", "clamp"] = "clamp"


class SceneFile(Layer, frozen=True):
    json_schema: str | None = field(default=None, name="$schema")
    version: Annotated[int, Meta(ge=1, description="a format version, such as 1")] = 1
    time: Seconds = 0.0
    frames: Frames | None = None
    fps: Fps = 30.0
    turntable: bool = False
    environment: Environment = Environment()
    lights: list[Light] = field(default_factory=list)
    passes: list[Pass] = field(default_factory=list)
    meshes: dict[str, Mesh] = field(default_factory=dict)
    textures: dict[str, Texture] = field(default_factory=dict)
    materials: dict[str, Material] = field(default_factory=dict)
    shaders: dict[str, Shader] = field(default_factory=dict)
    include: list[str] = field(default_factory=list)
    defines: Macros = field(default_factory=dict)
    compare: Compare = Compare()


def rgba(color: str | list[float]) -> tuple[float, ...]:
    """Return a `Color` as four numbers from 0 to 1."""
    if color == "transparent":
        return (0.0, 0.0, 0.0, 0.0)
    if isinstance(color, str):
        digits = color[1:] if len(color) > 5 else "".join(2 * digit for digit in color[1:])
        color = [level / 255 for level in bytes.fromhex(digits)]
    return (*color, 1.0)[:4]


def given(table: Table, *names: str) -> dict[str, Any]:
    """Return those of the named keys, all of which default to None, that the file sets."""
    return {name: value for name in names if (value := getattr(table, name)) is not None}


def changed(table: Table, *names: str) -> list[str]:
    """Return those of the named keys that differ from their defaults."""
    return [name for name in names if getattr(table, name) != _defaults(type(table))[name]]


@cache
def _defaults(table: type[Table]) -> dict[str, Any]:
    return {
        entry.name: entry.default_factory() if callable(entry.default_factory) else entry.default
        for entry in structs.fields(table)
    }
