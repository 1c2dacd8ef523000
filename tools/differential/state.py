"""Fixed-function state: random primitives through random tests and blending into random targets."""

import random
from typing import Any, NamedTuple

import moderngl
import numpy as np

from rasterpipe.gl import enums as GL
from tools.differential.case import Array, Bench, Case, differences, enum, summary
from tools.differential.formats import FORMATS, Format
from tools.differential.sampling import COMPARES

WIDTH, HEIGHT = 76, 44
COLOR_FORMATS = [
    name
    for name, format in FORMATS.items()
    if not (format.is_depth or "SNORM" in name or (format.parts == 3 and name != "RGB8"))
    and name != "RGB9_E5"
]
DEPTH_FORMATS = ("DEPTH_COMPONENT16", "DEPTH_COMPONENT24", "DEPTH_COMPONENT32F")
STENCIL_FORMATS = ("DEPTH24_STENCIL8", "DEPTH32F_STENCIL8")
MODES = (
    *["TRIANGLES"] * 4,
    *("TRIANGLE_STRIP", "TRIANGLE_FAN", "POINTS", "LINES", "LINE_STRIP", "LINE_LOOP"),
)
EQUATIONS = (*["FUNC_ADD"] * 3, "FUNC_SUBTRACT", "FUNC_REVERSE_SUBTRACT", "MIN", "MAX")
FACTORS = ["ZERO", "ONE", "SRC_ALPHA_SATURATE"] + [
    f"{complement}{source}_{part}"
    for complement in ("", "ONE_MINUS_")
    for source in ("SRC", "DST", "CONSTANT", "SRC1")
    for part in ("COLOR", "ALPHA")
]
STENCIL_OPS = ("KEEP", "ZERO", "REPLACE", "INCR", "DECR", "INVERT", "INCR_WRAP", "DECR_WRAP")

PACKED_BITS = {"RGB565": (5, 6, 5, 8), "RGBA4": (4, 4, 4, 4), "RGB5_A1": (5, 5, 5, 1)}
PACKED_BITS |= {"RGB10_A2": (10, 10, 10, 2)}
BLENDED_LAYERS = 4  # Errors add up over this many primitives on one pixel.
ROUNDING = 2e-7  # Of reading a stored value as a float.
PLANE_ERROR = 3e-5  # Of a plane that is anchored at the window's origin, in float32.

Call = tuple[Any, ...]  # A function without its gl, then arguments; text is the name of an enum.


class Variant(NamedTuple):
    color: Format
    depth: str | None
    samples: int
    mode: str
    qualifier: str
    effect: str  # A last statement for the fragment shader.
    clipped: bool
    calls: list[Call]

    def enables(self, capability: str) -> bool:
        return ("Enable", capability) in self.calls

    @property
    def draws_lines(self) -> bool:
        outlined = ("PolygonMode", "FRONT_AND_BACK", "LINE") in self.calls
        return "LINE" in self.mode or (outlined and "TRIANGLE" in self.mode)

    @property
    def interpolates_inexactly(self) -> bool:
        """Here llvmpipe takes the same steps in another order, so the last bits differ."""
        return self.draws_lines or self.samples > 0 or self.clipped

    @property
    def shaders(self) -> tuple[str, str]:
        prefix = self.color.prefix
        dual = any("SRC1" in str(call) for call in self.calls)
        vertex = f"""#version 330
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
{self.qualifier} out vec4 shade;
void main() {{ gl_Position = position; shade = color; gl_PointSize = color.x * 8.0 + 2.0; }}"""
        fragment = f"""#version 330
{self.qualifier} in vec4 shade;
layout(location = 0) out {prefix}vec4 result;
{"layout(location = 0, index = 1) out" if dual else ""} vec4 second;
void main() {{
    result = {f"{prefix}vec4(abs(shade) * 3.0)" if prefix else "shade"};
    second = shade.wzxy;
    {self.effect}
}}"""
        return vertex, fragment


def _output_calls(code: random.Random, color: Format) -> list[Call]:
    calls: list[Call] = []
    if code.random() < 0.6:
        calls += [
            ("Enable", "BLEND"),
            ("BlendEquationSeparate", *code.choices(EQUATIONS, k=2)),
            ("BlendFuncSeparate", *code.choices(FACTORS, k=4)),
        ]
    elif code.random() < 0.2 and (color.prefix or color.name.lstrip("RGBA") in ("8", "16")):
        calls += [("Enable", "COLOR_LOGIC_OP"), ("LogicOp", GL.CLEAR + code.randrange(16))]
    if code.random() < 0.2:
        calls.append(("ColorMask", *code.choices((0, 1), k=4)))
    return calls


def variant(case: Case) -> Variant:
    code = case.code()
    color = FORMATS[code.choice(code.choice([["RGBA8", "RGBA16F", "SRGB8_ALPHA8"], COLOR_FORMATS]))]
    depth = code.choice([None, *DEPTH_FORMATS, *STENCIL_FORMATS, *STENCIL_FORMATS])
    samples = 0 if color.prefix else code.choice([0, 0, 0, 4, 8])
    calls = _output_calls(code, color)
    odds = {"DEPTH_TEST": 0.7, "STENCIL_TEST": 0.6, "FRAMEBUFFER_SRGB": 0.7, "CULL_FACE": 0.2}
    odds |= {"DEPTH_CLAMP": 0.2, "POLYGON_OFFSET_FILL": 0.2, "SCISSOR_TEST": 0.2}
    odds |= {"PROGRAM_POINT_SIZE": 0.5, "SAMPLE_ALPHA_TO_COVERAGE": 0.15, "SAMPLE_MASK": 0.15}
    calls += [("Enable", name) for name, chance in odds.items() if code.random() < chance]
    calls += [
        ("DepthFunc", code.choice([*COMPARES, "LESS", "LESS", "LEQUAL", "GEQUAL"])),
        ("DepthMask", code.random() < 0.8),
        ("CullFace", code.choice(["FRONT", "BACK"])),
        ("FrontFace", code.choice(["CW", "CCW"])),
        ("ProvokingVertex", code.choice(["FIRST", "LAST", "LAST"]) + "_VERTEX_CONVENTION"),
        ("PolygonMode", "FRONT_AND_BACK", code.choice([*["FILL"] * 10, "LINE", "POINT"])),
    ]
    for face in ("FRONT", "BACK"):
        masks = [code.choice([255, code.randrange(256)]) for _ in range(2)]
        calls += [
            ("StencilFuncSeparate", face, code.choice(COMPARES), code.randrange(4), masks[0]),
            ("StencilOpSeparate", face, *code.choices(STENCIL_OPS, k=3)),
            ("StencilMaskSeparate", face, masks[1]),
        ]
    qualifier = code.choice(["", "", "flat", "noperspective", "centroid"])
    effects = ["if (shade.x < 0.3) discard;", "gl_FragDepth = shade.y;"]
    effects.append("if (gl_FrontFacing) result = result.wzyx;")
    effect = code.choice([*effects, "", "", ""])
    return _without_faults(
        Variant(
            color, depth, samples, code.choice(MODES), qualifier, effect, code.random() < 0.4, calls
        )
    )


def _without_faults(chosen: Variant) -> Variant:
    """Leave out the states in which llvmpipe breaks the specification, or is free to differ."""
    calls = chosen.calls
    outlined = ("PolygonMode", "FRONT_AND_BACK", "FILL") not in calls
    if outlined:
        # It gives the edges and corners of a back face the stencil state of the front.
        one_sided = [call for call in calls if not call[0].startswith("Stencil") or "FRONT" in call]
        calls = [
            (call[0], "FRONT_AND_BACK", *call[2:]) if call[0].startswith("Stencil") else call
            for call in one_sided
        ]
    if chosen.samples and chosen.draws_lines:  # It lets their samples leak past the scissor.
        calls = [call for call in calls if call != ("Enable", "SCISSOR_TEST")]
    if chosen.qualifier == "centroid" and chosen.samples and chosen.depth:
        # Any covered point may be the centroid. Both drivers take the first sample that is left
        # after their early tests, which are not the same ones.
        calls = [call for call in calls if call[-1] not in ("DEPTH_TEST", "STENCIL_TEST")]
    if chosen.color.client in ("RED", "RG", "RGB") and "F" in chosen.color.name:
        # Without destination alpha it takes this factor as zero, even for a negative source alpha.
        calls = [tuple("ZERO" if "SATURATE" in str(x) else x for x in call) for call in calls]
    if chosen.interpolates_inexactly and "16" in chosen.color.name and not chosen.color.prefix:
        # A logic operation turns the one step that is allowed into any number.
        calls = [call for call in calls if call != ("Enable", "COLOR_LOGIC_OP")]
    plain_rgba8 = "8" in chosen.color.name and not (chosen.depth or chosen.samples)
    misclipped = (
        chosen.qualifier == "noperspective"  # It gives the new vertices wrong values.
        or outlined  # It outlines the clipped polygon, new vertices too; we clip the outline.
        or (plain_rgba8 and "TRIANGLE" not in chosen.mode)  # It clips no points or lines there.
    )
    return chosen._replace(calls=calls, clipped=chosen.clipped and not misclipped)


def describe(case: Case) -> str:
    chosen = variant(case)
    calls = " ".join(f"{name}({','.join(map(str, rest))})" for name, *rest in chosen.calls)
    return " ".join(map(str, [chosen.color.name, *chosen[1:-1], calls]))


def _framebuffer(gl: Any, chosen: Variant, samples: int) -> int:
    framebuffer: int = gl.gen("Framebuffers")
    gl.BindFramebuffer(GL.FRAMEBUFFER, framebuffer)
    depth_point = "DEPTH_STENCIL" if chosen.depth in STENCIL_FORMATS else "DEPTH"
    points = {
        GL.COLOR_ATTACHMENT0: chosen.color.name,
        enum(depth_point + "_ATTACHMENT"): chosen.depth,
    }
    for point, format in points.items():
        if format:
            buffer = gl.gen("Renderbuffers")
            gl.BindRenderbuffer(GL.RENDERBUFFER, buffer)
            gl.RenderbufferStorageMultisample(GL.RENDERBUFFER, samples, enum(format), WIDTH, HEIGHT)
            gl.FramebufferRenderbuffer(GL.FRAMEBUFFER, point, GL.RENDERBUFFER, buffer)
    return framebuffer


def _clear(gl: Any, chosen: Variant, data: np.random.Generator) -> None:
    gl.ColorMask(1, 1, 1, 1)
    gl.DepthMask(1)
    gl.StencilMask(255)
    if prefix := chosen.color.prefix:
        getattr(gl, f"ClearBuffer{prefix.strip('i')}iv")(GL.COLOR, 0, data.integers(0, 4, 4, "i4"))
    else:
        gl.ClearBufferfv(GL.COLOR, 0, data.random(4, "f4"))
    gl.ClearBufferfi(GL.DEPTH_STENCIL, 0, data.uniform(0.3, 1), int(data.integers(4)))


def _set_numbers(gl: Any, data: np.random.Generator) -> None:
    inset = data.integers(0, 9, 4) * (data.random() < 0.3)
    gl.Viewport(*inset[:2].tolist(), *([WIDTH, HEIGHT] - inset[:2] - inset[2:]).tolist())
    gl.Scissor(*data.integers(0, 20, 2).tolist(), *data.integers(10, 60, 2).tolist())
    gl.DepthRange(*(data.random(2) if data.random() < 0.2 else (0, 1)))
    gl.BlendColor(*data.random(4))
    gl.PolygonOffset(data.uniform(-2, 2), data.uniform(-50, 50))
    gl.PointSize(data.uniform(1, 9))
    gl.LineWidth(data.choice([1, 1, 2, 3]))
    gl.SampleMaski(0, int(data.integers(256)))


def _vertices(data: np.random.Generator, clipped: bool) -> Array:
    """Twelve positions and colours, inside the frustum unless `clipped`."""
    vertices = data.uniform(-1, 1, (12, 2, 4))
    vertices[:, 0, 3] = 0.7 if clipped else 1
    vertices[:, 0] *= data.uniform(0.5, 2, (12, 1))
    vertices[:, 1] = vertices[:, 1] * 0.6 + 0.5
    return vertices.astype("f4")


def _read(gl: Any, chosen: Variant) -> dict[str, Array]:
    prefix = chosen.color.prefix
    color = {"": ("RGBA", "FLOAT", "f4"), "i": ("RGBA_INTEGER", "INT", "i4")}
    color["u"] = ("RGBA_INTEGER", "UNSIGNED_INT", "u4")
    planes = {"colours": color[prefix]}
    if chosen.depth:
        planes["depths"] = ("DEPTH_COMPONENT", "FLOAT", "f4")
    if chosen.depth in STENCIL_FORMATS:
        planes["stencils"] = ("STENCIL_INDEX", "UNSIGNED_BYTE", "u1")
    results = {}
    for name, (client, type, dtype) in planes.items():
        results[name] = np.zeros((HEIGHT, WIDTH, 4 if name == "colours" else 1), dtype)
        gl.ReadPixels(0, 0, WIDTH, HEIGHT, enum(client), enum(type), results[name])
    return results


def draw(bench: Bench, case: Case) -> dict[str, Array]:
    gl, chosen, data = bench.gl, variant(case), case.data()
    targets = [_framebuffer(gl, chosen, samples) for samples in sorted({0, chosen.samples})]
    _clear(gl, chosen, data)
    _set_numbers(gl, data)
    for name, *arguments in chosen.calls:
        getattr(gl, name)(*[enum(each) if isinstance(each, str) else each for each in arguments])
    buffer = bench.ctx.buffer(_vertices(data, chosen.clipped))
    layout = [(buffer, "4f 4f", "position", "color")]
    vertices: moderngl.VertexArray = bench.ctx.vertex_array(bench.program(*chosen.shaders), layout)
    vertices.render(enum(chosen.mode))
    for name, *arguments in chosen.calls:
        if name == "Enable":
            gl.Disable(enum(*arguments))
    if chosen.samples:
        gl.BindFramebuffer(GL.DRAW_FRAMEBUFFER, targets[0])
        everything = GL.COLOR_BUFFER_BIT | GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT
        gl.BlitFramebuffer(*(0, 0, WIDTH, HEIGHT) * 2, everything, GL.NEAREST)
        gl.BindFramebuffer(GL.FRAMEBUFFER, targets[0])
    return _read(gl, chosen)


def _color_tolerance(chosen: Variant) -> Any:
    """Colours are exact but for the following, each of which may cost one step of the format."""
    name = chosen.color.name
    is_bytes = name.lstrip("RGBA") == "8"
    causes = [
        # llvmpipe encodes sRGB with the CPU's approximate reciprocal square root.
        "SRGB" in name and chosen.enables("FRAMEBUFFER_SRGB"),
        # It rounds packed formats twice, through 8 or 16 bits.
        name in PACKED_BITS,
        chosen.interpolates_inexactly,
        # It resolves and blends all but plain bytes with other roundings.
        chosen.samples > 0 and not is_bytes,
        chosen.enables("BLEND") and not is_bytes,
    ]
    step: Any = {"16": 1 / 65535, "16F": 2**-10, "32F": PLANE_ERROR}.get(
        name.lstrip("RGBA"), 1 / 255
    )
    if name in PACKED_BITS:
        step = 1 / (2.0 ** np.array(PACKED_BITS[name]) - 1)
    layers = BLENDED_LAYERS if chosen.enables("BLEND") else 1
    return sum(causes) * step * layers + ROUNDING


def _depth_tolerance(chosen: Variant) -> float:
    step = 2**-16 if chosen.depth == "DEPTH_COMPONENT16" else 2**-24
    # It adds a polygon offset to each pixel's depth, and we to the plane.
    if chosen.interpolates_inexactly or chosen.enables("POLYGON_OFFSET_FILL"):
        return step + PLANE_ERROR
    return step + ROUNDING  # llvmpipe scales a clear value in double precision.


def judge(case: Case, ours: dict[str, Array], theirs: dict[str, Array]) -> str | None:
    chosen = variant(case)
    tolerances = {"colours": _color_tolerance(chosen), "depths": _depth_tolerance(chosen)}
    for name in ours:
        wrong = differences(ours[name], theirs[name], tolerances.get(name, 0))
        if chosen.samples and chosen.draws_lines:
            wrong[:, 63] = False  # llvmpipe can miss a line's samples in the last column of a tile.
            wrong &= wrong.any(2).sum() > 1  # Rarely, one sample on an edge falls the other way.
        if verdict := summary(name, wrong, ours[name], theirs[name]):
            return verdict
    return None
