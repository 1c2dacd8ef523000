"""Texture lookups: a random function, target, format and sampler, at random points."""

import random
import re
from typing import Any, NamedTuple

import numpy as np

from rasterpipe.gl import enums as GL
from tools.differential.case import (
    SHADER_HEAD,
    SIZE,
    Array,
    Bench,
    Case,
    differences,
    enum,
    summary,
)
from tools.differential.formats import FORMATS, Format

TARGETS = {  # The name in GLSL: the target, and its axes.
    "1D": ("TEXTURE_1D", 1),
    "2D": ("TEXTURE_2D", 2),
    "3D": ("TEXTURE_3D", 3),
    "Cube": ("TEXTURE_CUBE_MAP", 3),
    "2DRect": ("TEXTURE_RECTANGLE", 2),
    "1DArray": ("TEXTURE_1D_ARRAY", 1),
    "2DArray": ("TEXTURE_2D_ARRAY", 2),
}
FILTERS = ("NEAREST", "LINEAR", "LINEAR")
WRAPS = ("CLAMP_TO_EDGE", "CLAMP_TO_BORDER", "REPEAT", "MIRRORED_REPEAT")
COMPARES = ("NEVER", "LESS", "EQUAL", "LEQUAL", "GREATER", "NOTEQUAL", "GEQUAL", "ALWAYS")
SWIZZLES = ("RED", "GREEN", "BLUE", "ALPHA", "ZERO", "ONE")
# Filtering in bytes is exact. In floats, positions of up to 64 texels are rounded at other steps,
# and so are levels of detail. Either error, about 4e-6, scales a difference between texels.
FLOAT_FILTERING = 2e-5


class Variant(NamedTuple):
    kind: str
    format: Format
    call: str
    parameters: dict[str, str]  # Of the texture, without TEXTURE_.
    anisotropic: bool
    seamless: bool

    @property
    def shader(self) -> str:
        prefix, shadow = self.format.prefix, "COMPARE_FUNC" in self.parameters
        value = f"{prefix}vec4({self.call})"
        return f"""{SHADER_HEAD}uniform {prefix}sampler{self.kind}{"Shadow" * shadow} image;
void main() {{
    vec4 p = operand(0), dx = operand(1), dy = operand(2), more = operand(3);
    float reference = more.x, level = more.y, q = more.z;
    result = {"uvec4" if prefix else "floatBitsToUint"}({value});
}}"""


def _random_call(code: random.Random, kind: str, shadow: bool, prefix: str) -> str:
    axes, arrayed, cube, flat = TARGETS[kind][1], "Array" in kind, kind == "Cube", "Rect" in kind
    offset = (
        f", {'int' if axes == 1 else f'ivec{axes}'}(ivec3{tuple(code.sample(range(-8, 8), 3))})"
    )
    offset = "" if cube or code.random() < 0.7 else offset
    suffix, point = "Offset" * bool(offset), "p." + "xyz"[: axes + arrayed]
    forms = ["", "", "Grad"]
    forms += ["Bias"] * (not flat and not (shadow and kind == "2DArray"))
    forms += ["Lod"] * (not flat and not (shadow and axes + arrayed == 3))
    forms += ["Fetch"] * (not cube and not shadow)
    forms += ["Gather"] * (axes == 2 or cube)
    form = code.choice([*forms, *forms, "Query"])
    if form == "Query":
        size = f"textureSize(image{'' if flat else ', int(level)'})"
        if flat or cube or prefix or code.random() < 0.5:  # llvmpipe misreports a cube's level.
            return f"{size}, ivec{4 - (axes + arrayed - cube)}(0)".replace("ivec1", "int")
        return f"textureQueryLod(image, p.{'xyz'[:axes]}), textureQueryLevels(image), 0"
    if form == "Fetch":
        index = f"{'int' if axes + arrayed == 1 else f'ivec{axes + arrayed}'}({point} * 4.0)"
        return f"texelFetch{suffix}(image, {index}{'' if flat else ', int(level)'}{offset})"
    if form == "Gather":
        rest = f", reference{offset}" if shadow else f"{offset}, {code.randrange(4)}"
        return f"textureGather{suffix}(image, {point}{rest})"
    parts = [f"p.{axis}" for axis in "xyz"[: axes + arrayed]]
    parts += ["0"] * (kind == "1D") + ["reference"] if shadow else []
    projective = not cube and not arrayed and code.random() < 0.2
    parts += ["q"] * projective
    point = f"vec{len(parts)}({', '.join(parts)})" if len(parts) > 1 else parts[0]
    name = f"texture{'Proj' * projective}{form.replace('Bias', '')}{suffix}"
    middle = {"Lod": ", level", "Grad": f", dx.{'xyz'[:axes]}, dy.{'xyz'[:axes]}"}.get(form, "")
    return f"{name}(image, {point}{middle}{offset}{', level' * (form == 'Bias')})"


def variant(case: Case) -> Variant:
    code = case.code()
    kind = code.choice([*TARGETS, "2D", "2D", "Cube"])
    usual = ["RGBA8", "RGB8", "R8", "RG8", "SRGB8_ALPHA8", "RGBA16F", "DEPTH_COMPONENT24"]
    format = FORMATS[code.choice(code.choice([usual, list(FORMATS)]))]
    if format.is_depth and kind == "3D":
        kind = "2D"
    filters = FILTERS[:1] if format.prefix else FILTERS
    mip = "" if kind == "2DRect" or code.random() < 0.25 else f"_MIPMAP_{code.choice(filters)}"
    parameters = {"MIN_FILTER": code.choice(filters) + mip, "MAG_FILTER": code.choice(filters)}
    wraps = WRAPS[:2] if kind == "2DRect" else code.choice([WRAPS, WRAPS[::2]])
    parameters |= {f"WRAP_{axis}": code.choice(wraps) for axis in "STR"}
    shadow = format.is_depth and code.random() < 0.7
    if shadow:
        parameters["COMPARE_MODE"] = "COMPARE_REF_TO_TEXTURE"
        parameters["COMPARE_FUNC"] = code.choice(COMPARES)
    elif code.random() < 0.2:
        parameters |= {f"SWIZZLE_{channel}": code.choice(SWIZZLES) for channel in "RGBA"}
    call = _random_call(code, kind, shadow, format.prefix)
    anisotropic = not format.prefix and code.random() < 0.15
    seamless = code.random() < 0.7
    # Where llvmpipe breaks the specification we do not follow it, so these states are left out.
    # It spreads anisotropic taps by the screen's derivatives even for an explicit level, explicit
    # gradients or a gather; for a cube, by those of the face coordinates, which jump at its edges.
    misled = re.match("texture(Gather|Lod|ProjLod|ProjGrad)", call)
    anisotropic &= kind in ("2D", "2DArray") and not misled
    # It miscalculates the level of detail of a rectangle, and of a cube without mipmaps, and at a
    # cube's corner it blends for pixels that should not. So these get no choice of two filters.
    if kind == "2DRect" or (kind == "Cube" and (seamless or not mip)):
        parameters["MAG_FILTER"] = parameters["MIN_FILTER"].partition("_")[0]
    # It reads the mipmaps of an integer texture even without a mipmap filter.
    if format.prefix and kind != "2DRect":
        parameters["MIN_FILTER"] = "NEAREST_MIPMAP_NEAREST"
    return Variant(kind, format, call, parameters, anisotropic, seamless)


def describe(case: Case) -> str:
    chosen = variant(case)
    extras = ["anisotropic"] * chosen.anisotropic + ["seamless"] * chosen.seamless
    return " ".join(
        [chosen.kind, chosen.format.name, chosen.call, *chosen.parameters.values(), *extras]
    )


def _upload(gl: Any, chosen: Variant, data: np.random.Generator) -> list[int]:
    """Fill every level of the bound texture, and return the size of the first."""
    kind, format = chosen.kind, chosen.format
    target, axes = TARGETS[kind]
    # llvmpipe loses the mipmaps of a 1D array whose width is not a power of two.
    sides = (
        [1, 2, 4, 8, 16, 32] if data.random() < 0.5 or kind == "1DArray" else [1, 3, 5, 8, 13, 30]
    )
    size = data.choice(sides[3:] if chosen.anisotropic else sides, axes).tolist()
    size = [size[0]] * 2 if kind == "Cube" else size
    layers = [int(data.integers(1, 4))] * ("Array" in kind)
    faces = [GL.TEXTURE_CUBE_MAP_POSITIVE_X + face for face in range(6)]
    for level in range(1 if kind == "2DRect" else max(size).bit_length()):
        shape = [max(side >> level, 1) for side in size] + layers
        for face in faces if kind == "Cube" else [enum(target)]:
            source = enum(format.client), enum(format.type), format.random_texels(data, (*shape,))
            getattr(gl, f"TexImage{len(shape)}D")(
                face, level, enum(format.name), *shape, 0, *source
            )
    return size


def _set_numbers(gl: Any, chosen: Variant, data: np.random.Generator, levels: int) -> None:
    target = enum(TARGETS[chosen.kind][0])
    if chosen.format.prefix:
        gl.TexParameterIiv(target, GL.TEXTURE_BORDER_COLOR, data.integers(0, 4, 4, "i4"))
    else:
        gl.TexParameterfv(target, GL.TEXTURE_BORDER_COLOR, data.uniform(-0.2, 1.2, 4).astype("f4"))
    if chosen.anisotropic:
        gl.TexParameterf(target, GL.TEXTURE_MAX_ANISOTROPY, data.choice([2, 4, 7.5, 16]))
    if data.random() < 0.3 and chosen.kind != "2DRect":
        gl.TexParameterf(target, GL.TEXTURE_LOD_BIAS, data.uniform(-2, 2))
        gl.TexParameterf(target, GL.TEXTURE_MIN_LOD, data.uniform(-1, 1))
        gl.TexParameterf(target, GL.TEXTURE_MAX_LOD, data.uniform(1, 4))
        if "MIPMAP" in chosen.parameters["MIN_FILTER"]:
            gl.TexParameteri(target, GL.TEXTURE_BASE_LEVEL, int(data.integers(min(levels, 2))))
            gl.TexParameteri(target, GL.TEXTURE_MAX_LEVEL, int(data.integers(2, 5)))


def _operands(chosen: Variant, data: np.random.Generator, size: list[int]) -> Array:
    """Each quad is a small parallelogram, of any scale from magnified to far minified."""

    def by_quad(numbers: Array) -> Array:
        return numbers[::2, ::2].repeat(2, 0).repeat(2, 1)

    scale, slant, stretch, q = (by_quad(each) for each in data.random((4, SIZE, SIZE, 1)))
    centre = by_quad(data.uniform(-1, 2, (SIZE, SIZE, 4)))
    dx, dy = (by_quad(data.normal(size=(SIZE, SIZE, 4))) * 2 ** (-7 * scale) for _ in range(2))
    if chosen.anisotropic:  # On a sliver, llvmpipe's formula for the major axis cancels to noise.
        dy[..., :2] = (dx[..., 1::-1] * [1, -1] + dx[..., :2] * slant) * 32 ** (stretch - 0.5)
    y, x = np.indices((SIZE, SIZE, 1))[:2] % 2
    operands = np.stack([centre + x * dx + y * dy, dx, dy, data.random((SIZE, SIZE, 4))])
    if chosen.kind == "2DRect" and "Fetch" not in chosen.call:
        operands[:3] *= max(size)
    operands[3] = operands[3] * [1.4, 5, 0, 0] + [-0.2, -1.5, 0, 0]
    operands[3, ..., 2:3] = q + 0.5
    return operands.astype("f4")


def draw(bench: Bench, case: Case) -> Array:
    gl, chosen, data = bench.gl, variant(case), case.data()
    target, texture = enum(TARGETS[chosen.kind][0]), gl.gen("Textures")
    gl.ActiveTexture(GL.TEXTURE0)
    gl.BindTexture(target, texture)
    size = _upload(gl, chosen, data)
    for name, value in chosen.parameters.items():
        gl.TexParameteri(target, enum("TEXTURE_" + name), enum(value))
    _set_numbers(gl, chosen, data, max(size).bit_length())
    (gl.Enable if chosen.seamless else gl.Disable)(GL.TEXTURE_CUBE_MAP_SEAMLESS)
    result = bench.shade(chosen.shader, _operands(chosen, data, size), {})
    return result if chosen.format.prefix else result.view("f4")


def judge(case: Case, ours: Array, theirs: Array) -> str | None:
    return summary("values", differences(ours, theirs, FLOAT_FILTERING), ours, theirs)
