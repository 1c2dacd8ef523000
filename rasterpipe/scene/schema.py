"""What a scene file may say. docs/scenes.md describes each key.

Stored scenes must open in every later release, so within a format version keys and choices are
only ever added, and defaults stay. A `description` is what an error says that it expected.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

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
HEX_COLOR = r"^#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})\Z"
Color = Annotated[
    Annotated[str, Meta(pattern=HEX_COLOR)]
    | Annotated[list[Fraction], Meta(min_length=3, max_length=4)],
    Meta(description='a colour: "#rrggbb", "#rrggbbaa", or 3 or 4 numbers from 0 to 1'),
]

ShapeName = Literal[
    "screen", "triangle", "quad", "plane", "cube", "sphere", "cylinder", "cone", "torus", "knot"
]
PatternName = Literal["checker", "grid", "stripes", "dots", "bricks", "noise", "gradient"]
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
    position: Vec3 = (3.0, 2.2, 4.0)
    target: Vec3 = (0.0, 0.0, 0.0)
    up: Vec3 = (0.0, 1.0, 0.0)
    projection: Literal["perspective", "orthographic"] = "perspective"
    fov: Annotated[float, Meta(ge=0.001, lt=180, description="degrees, between 0 and 180")] = 40.0
    height: Positive | None = None
    near: Positive = 0.1
    far: Positive = 1000.0


class Mesh(Table, frozen=True):
    shape: ShapeName | None = None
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


class Object(Table, frozen=True):
    mesh: str | Mesh
    shader: str | Shader = "lit"
    texture: str | Texture | None = None
    color: Color | None = None
    uniforms: dict[str, Any] = field(default_factory=dict)
    position: Vec3 = (0.0, 0.0, 0.0)
    rotation: Vec3 = (0.0, 0.0, 0.0)
    scale: Scale = 1.0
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


class SceneFile(Table, frozen=True):
    version: Annotated[int, Meta(ge=1, description="a format version, such as 1")] = 1
    size: Size = (800, 600)
    background: Color = "#1b1e26"
    camera: Camera = Camera()
    uniforms: dict[str, Any] = field(default_factory=dict)
    meshes: dict[str, Mesh] = field(default_factory=dict)
    textures: dict[str, Texture] = field(default_factory=dict)
    shaders: dict[str, Shader] = field(default_factory=dict)
    objects: list[Object] = field(default_factory=list)
    compare: Compare = Compare()


def rgba(color: str | list[float]) -> tuple[float, ...]:
    """Return a `Color` as four numbers from 0 to 1."""
    if isinstance(color, str):
        digits = color[1:] if len(color) > 5 else "".join(2 * digit for digit in color[1:])
        color = [level / 255 for level in bytes.fromhex(digits)]
    return (*color, 1.0)[:4]


def given(table: Table, *names: str) -> dict[str, Any]:
    """Return those of the named keys, all of which default to None, that the file sets."""
    return {name: value for name in names if (value := getattr(table, name)) is not None}
