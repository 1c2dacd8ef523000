"""Draw in seeded random fixed-function states, and compare pictures and queries with llvmpipe's.

    python -m tools.fixed_function --cases 500

A case is a list of calls, so one that differs is shrunk by leaving calls out.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw
from tools.drivers import DriverProcess

Call = tuple[Any, ...]  # A name without its "gl", and arguments. A text argument names an enum.

SIZE = 96
LEVELS, SHARE = 4, 0.005  # At most this share of the pixels may differ by more levels.

_FORMATS = ("RGBA", "RGB", "ALPHA", "LUMINANCE", "LUMINANCE_ALPHA", "INTENSITY", "RG8")
_FUNCTIONS = ("REPLACE", "MODULATE", "ADD", "ADD_SIGNED", "INTERPOLATE", "SUBTRACT")
_COMPARISONS = ("LESS", "LEQUAL", "GREATER", "GEQUAL", "NOTEQUAL", "ALWAYS")
_FACES = ("FRONT", "BACK", "FRONT_AND_BACK")
_MATERIAL = ("EMISSION", "AMBIENT", "DIFFUSE", "SPECULAR", "AMBIENT_AND_DIFFUSE")


class Dice(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def vector(self, count: int, low: float = 0.0, high: float = 1.0) -> np.ndarray:
        return np.array([self.uniform(low, high) for _ in range(count)], "f4")

    def texels(self, count: int) -> np.ndarray:
        return np.frombuffer(self.randbytes(4 * count), "u1")

    def some(self, probability: float, *calls: Call) -> list[Call]:
        return [call for call in calls if self.chance(probability)]


def _placing(dice: Dice) -> Iterator[Call]:
    yield "Translatef", *dice.vector(3, -0.3, 0.3)
    yield "Rotatef", dice.uniform(-400, 400), *dice.vector(3, -1, 1)
    yield "Scaled", *dice.vector(3, 0.7, 1.3)


def _lighting(dice: Dice) -> Iterator[Call]:
    yield "Enable", "LIGHTING"
    if shiny := dice.chance(0.7):
        for face in _FACES[:2]:
            yield "Materialf", face, "SHININESS", dice.uniform(1, 40)
    for index in dice.sample(range(8), dice.randint(1, 3)):
        light = f"LIGHT{index}"
        yield "Enable", light
        position = np.append(dice.vector(3, -3, 3), dice.choice([0, 1, 1])).astype("f4")
        yield from dice.some(
            0.8,
            ("Lightfv", light, "POSITION", position),
            ("Lightfv", light, "AMBIENT", dice.vector(4, 0, 0.3)),
            ("Lightfv", light, "DIFFUSE", dice.vector(4)),
            ("Lightiv", light, "SPECULAR", (dice.vector(4) * 2**30).astype("i4")),
        )
        if not shiny:  # Then llvmpipe gets spots and attenuation wrong.
            continue
        if dice.chance(0.3):
            yield "Lightfv", light, "SPOT_DIRECTION", -position[:3]
            yield "Lighti", light, "SPOT_CUTOFF", dice.randint(10, 90)
            yield "Lightf", light, "SPOT_EXPONENT", dice.choice([0, 2.5, 20])
        for kind in ("CONSTANT", "LINEAR", "QUADRATIC"):
            if dice.chance(0.3):
                yield "Lightf", light, f"{kind}_ATTENUATION", dice.random()
    for name in _MATERIAL:
        yield from dice.some(0.6, ("Materialfv", dice.choice(_FACES), name, dice.vector(4, 0, 0.7)))
    yield from dice.some(
        0.5,
        ("ColorMaterial", dice.choice(_FACES), dice.choice(_MATERIAL)),
        ("Enable", "COLOR_MATERIAL"),
        ("Enable", dice.choice(["NORMALIZE", "RESCALE_NORMAL"])),
        ("LightModeli", "LIGHT_MODEL_TWO_SIDE", 1),
        ("LightModelf", "LIGHT_MODEL_LOCAL_VIEWER", 1),
        ("LightModeli", "LIGHT_MODEL_COLOR_CONTROL", "SEPARATE_SPECULAR_COLOR"),
        ("LightModelfv", "LIGHT_MODEL_AMBIENT", dice.vector(4, 0, 0.5)),
    )


def _image(dice: Dice, target: str) -> Iterator[Call]:
    format, given = dice.choice(_FORMATS), ("RGBA", "UNSIGNED_BYTE")
    if target in ("TEXTURE_2D", "TEXTURE_1D") and dice.chance(0.25):
        format, given = "DEPTH_COMPONENT", ("DEPTH_COMPONENT", "UNSIGNED_INT")
        mode = dice.choice(["LUMINANCE", "INTENSITY", "ALPHA"])
        yield "TexParameteri", target, "DEPTH_TEXTURE_MODE", mode
        if target == "TEXTURE_2D" and dice.chance(0.7):  # In 1D, llvmpipe compares with t.
            yield "TexParameteri", target, "TEXTURE_COMPARE_MODE", "COMPARE_REF_TO_TEXTURE"
    axes = {"TEXTURE_1D": 1, "TEXTURE_3D": 3}.get(target, 2)
    faces = [f"{target}_{sign}_{axis}" for sign in ("POSITIVE", "NEGATIVE") for axis in "XYZ"]
    for face in faces if target == "TEXTURE_CUBE_MAP" else [target]:
        yield f"TexImage{axes}D", face, 0, format, *[4] * axes, 0, *given, dice.texels(4**axes)
    if target == "TEXTURE_2D" and format in ("RGB", "RGBA") and dice.chance(0.5):
        yield "GenerateMipmap", target
        yield "TexParameteri", target, "TEXTURE_MIN_FILTER", "LINEAR_MIPMAP_LINEAR"
        yield "TexEnvf", "TEXTURE_FILTER_CONTROL", "TEXTURE_LOD_BIAS", dice.uniform(0, 4)
    elif dice.chance(0.95):  # Or it is incomplete.
        yield "TexParameteri", target, "TEXTURE_MIN_FILTER", "LINEAR"


def _combining(dice: Dice, units: list[int]) -> Iterator[Call]:
    sources = ["TEXTURE", "CONSTANT", "PRIMARY_COLOR", "PREVIOUS", f"TEXTURE{dice.choice(units)}"]
    alphas = ["SRC_ALPHA", "ONE_MINUS_SRC_ALPHA"]
    parameters: dict[str, list[Any]] = {
        "COMBINE_RGB": [*_FUNCTIONS, "DOT3_RGB", "DOT3_RGBA"],
        "COMBINE_ALPHA": list(_FUNCTIONS),
        "RGB_SCALE": [1, 1, 2, 4],
        "ALPHA_SCALE": [1, 1, 2, 4],
    }
    for index in range(3):
        parameters |= {f"SRC{index}_RGB": sources, f"SRC{index}_ALPHA": sources}
        parameters[f"OPERAND{index}_RGB"] = ["SRC_COLOR", "ONE_MINUS_SRC_COLOR", *alphas]
        parameters[f"OPERAND{index}_ALPHA"] = alphas
    for name, choices in parameters.items():
        yield from dice.some(0.7, ("TexEnvi", "TEXTURE_ENV", name, dice.choice(choices)))


def _generating(dice: Dice) -> Iterator[Call]:
    modes = ["OBJECT_LINEAR", "EYE_LINEAR", "NORMAL_MAP", "REFLECTION_MAP", "SPHERE_MAP"]
    for coordinate, count in zip("STRQ", (5, 5, 4, 2), strict=True):
        if dice.chance(0.3 if coordinate == "Q" else 0.8):
            plane = dice.vector(4, -0.4, 0.4) + np.array([0, 0, 0, 2 * (coordinate == "Q")], "f4")
            yield "Enable", f"TEXTURE_GEN_{coordinate}"
            yield "TexGeni", coordinate, "TEXTURE_GEN_MODE", dice.choice(modes[:count])
            yield "TexGenfv", coordinate, "OBJECT_PLANE", plane
            yield "TexGendv", coordinate, "EYE_PLANE", plane.astype("f8")


def _texturing(dice: Dice) -> Iterator[Call]:
    units = dice.sample(range(8), dice.choice([1, 1, 2, 3]))
    for unit in units:
        yield "ActiveTexture", f"TEXTURE{unit}"
        kinds = ["1D", "2D", "2D", "2D", "3D", "CUBE_MAP", "RECTANGLE"]
        for kind in sorted(set(dice.sample(kinds, dice.choice([1, 1, 2])))):
            yield "Enable", f"TEXTURE_{kind}"
            yield "BindTexture", f"TEXTURE_{kind}", 1 + 8 * kinds.index(kind) + unit
            yield from _image(dice, f"TEXTURE_{kind}")
        mode = dice.choice(["MODULATE", "REPLACE", "DECAL", "BLEND", "ADD", "COMBINE", "COMBINE"])
        yield "TexEnvi", "TEXTURE_ENV", "TEXTURE_ENV_MODE", mode
        yield "TexEnvfv", "TEXTURE_ENV", "TEXTURE_ENV_COLOR", dice.vector(4, -0.2, 1.2)
        yield from _combining(dice, units) if mode == "COMBINE" else ()
        yield from _generating(dice) if dice.chance(0.5) else ()
        yield from dice.some(0.5, ("TexEnvi", "POINT_SPRITE", "COORD_REPLACE", 1))
        if dice.chance(0.4):
            yield from (("MatrixMode", "TEXTURE"), *_placing(dice), ("MatrixMode", "MODELVIEW"))


def _effects(dice: Dice) -> Iterator[Call]:
    if dice.chance(0.35):
        yield "Enable", "FOG"
        yield "Fogi", "FOG_MODE", dice.choice(["LINEAR", "EXP", "EXP2"])
        yield "Fogf", "FOG_DENSITY", dice.uniform(0.05, 0.4)
        yield "Fogf", "FOG_START", dice.uniform(0, 3)
        yield "Fogf", "FOG_END", dice.uniform(3.5, 7)
        yield "Fogfv", "FOG_COLOR", dice.vector(4, -0.2, 1.2)
        yield from dice.some(0.3, ("Fogi", "FOG_COORD_SRC", "FOG_COORD"))
    if dice.chance(0.25):
        yield "Enable", "ALPHA_TEST"
        yield "AlphaFunc", dice.choice(_COMPARISONS), dice.uniform(0.2, 0.8)
    for plane in dice.sample(range(8), dice.choice([0, 0, 0, 1, 2])):
        yield "Enable", f"CLIP_DISTANCE{plane}"
        yield "ClipPlane", f"CLIP_DISTANCE{plane}", np.append(dice.vector(3, -1, 1), 0.4)
    yield from dice.some(0.25, ("ShadeModel", "FLAT"), ("Enable", "COLOR_SUM"))
    yield from dice.some(0.1, ("ClampColor", "CLAMP_VERTEX_COLOR", 0))
    if dice.chance(0.1):
        yield from (("Enable", "POLYGON_STIPPLE"), ("PolygonStipple", dice.texels(32)))


def _points(dice: Dice) -> Iterator[Call]:
    yield "PointSize", dice.uniform(1, 9)
    yield from dice.some(
        0.4,
        ("Enable", "POINT_SPRITE"),
        ("Enable", "POINT_SMOOTH"),
        ("PointParameterfv", "POINT_DISTANCE_ATTENUATION", dice.vector(3, 0, 0.2)),
        ("PointParameterf", "POINT_SIZE_MIN", dice.uniform(1, 3)),
        ("PointParameteri", "POINT_SIZE_MAX", dice.randint(4, 9)),
        ("PointParameteri", "POINT_SPRITE_COORD_ORIGIN", "LOWER_LEFT"),
    )


def _state(dice: Dice) -> Iterator[Call]:
    yield from _lighting(dice) if dice.chance(0.6) else ()
    yield from _texturing(dice) if dice.chance(0.6) else ()
    yield from _effects(dice)


def case(seed: int) -> list[Call]:
    """Two draws, with state that may be changed, and in part popped, between them."""
    dice = Dice(seed)
    mode = dice.choice(["TRIANGLES"] * 6 + ["POINTS", "LINES"])
    calls: list[Call] = [("MatrixMode", "PROJECTION")]
    calls += [dice.choice([("Frustum", -0.9, 1, -1, 0.9, 2, 9), ("Ortho", -2, 1.8, -1.9, 2, 1, 9)])]
    calls += [("MatrixMode", "MODELVIEW"), ("Translated", -0.5, 0, -4), *_placing(dice)]
    calls += [*_state(dice), *(_points(dice) if mode == "POINTS" else ()), *_placing(dice)]
    calls += [("DrawArrays", mode, 0, 90 if mode == "POINTS" else 600), *_placing(dice)]
    if dice.chance(0.3):
        # llvmpipe's pop forgets what is taken out here and, by GL_ENABLE_BIT, the lights.
        mask = dice.getrandbits(20) | GL.LIGHTING_BIT
        changes = [call for call in _state(dice) if not call[0].startswith(("Material", "Clip"))]
        changes = [call for call in changes if str(call[1]) not in ("COLOR_SUM", "FOG_COORD_SRC")]
        calls += [("PushAttrib", mask), *changes, ("PopAttrib",)]
    elif dice.chance(0.4):
        switches = [call[1] for call in calls if call[0] == "Enable"]
        switches = [name for name in switches if dice.chance(0.3)]
        # llvmpipe's material may lag behind the colour that it tracked.
        calls += [("Disable", name) for name in switches if name != "COLOR_MATERIAL"]
        calls += [call for call in _state(dice) if call[0] != "ColorMaterial"]
    if ("Enable", "POINT_SMOOTH") in calls:  # llvmpipe's alpha lacks their coverage.
        calls = [call for call in calls if call[0] != "AlphaFunc"]
    return [*calls, ("Translatef", 1, 0, 0), ("DrawArrays", mode, 0, 300)]


def _arrays(gl: Raw) -> list[np.ndarray]:
    """Point at a bent sheet, whose both sides show. The caller keeps the arrays alive."""
    cells = [(x, y) for y in range(10) for x in range(10)]
    corners = [(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)]
    u, v = np.array([(x + i, y + j) for x, y in cells for i, j in corners]).T / 10
    normals = np.stack([np.sin(4 * u - 2), v - 0.5, np.cos(4 * u - 2)], 1)
    positions, normals, colors, coordinates, fog = arrays = [
        np.ascontiguousarray(each, "f4")
        for each in (
            normals * [1, 2.2, 1],
            normals,
            np.stack([1.2 * u, v, 1 - u * v, 0.1 + 0.9 * (1 - v)], 1),
            np.stack([1.5 * u, 1.5 * v - 0.3, 1 - u, 1 + v / 2], 1),
            6 * u,
        )
    ]
    gl.VertexPointer(3, GL.FLOAT, 0, positions)
    gl.NormalPointer(GL.FLOAT, 0, normals)
    gl.ColorPointer(4, GL.FLOAT, 0, colors)
    gl.SecondaryColorPointer(3, GL.FLOAT, 16, coordinates)
    gl.FogCoordPointer(GL.FLOAT, 0, fog)
    for name in ("VERTEX", "NORMAL", "COLOR", "SECONDARY_COLOR", "FOG_COORD"):
        gl.EnableClientState(getattr(GL, f"{name}_ARRAY"))
    for unit in range(8):
        gl.ClientActiveTexture(GL.TEXTURE0 + unit)
        gl.TexCoordPointer(2 + unit % 3, GL.FLOAT, 16, coordinates)
        gl.EnableClientState(GL.TEXTURE_COORD_ARRAY)
    return arrays


def _query(call: Call) -> Call | None:
    """Return the query that reads back what a call has set."""
    name, *arguments = call
    for family in ("LightModel", "Fog", "PointParameter"):
        if name.startswith(family):
            return "GetFloatv", arguments[0]
    for family in ("Light", "Material", "TexEnv", "TexGen"):
        if name.startswith(family):
            return f"Get{family}fv", *[each.split("_AND_")[-1] for each in arguments[:2]]
    if name == "MatrixMode":
        return "GetFloatv", f"{arguments[0]}_MATRIX"
    return ("GetFloatv", arguments[0]) if name == "Enable" else None


def run(ctx: Any, calls: list[Call]) -> tuple[np.ndarray, dict[Call, list[float]]]:
    """Return the picture, and the answers to queries."""
    gl = Raw(ctx)
    framebuffer = ctx.framebuffer(
        ctx.renderbuffer((SIZE, SIZE)), ctx.depth_renderbuffer((SIZE, SIZE))
    )
    framebuffer.use()
    framebuffer.clear(0.1, 0.2, 0.3, 0.4)
    gl.Enable(GL.DEPTH_TEST)
    gl.Disable(GL.PROGRAM_POINT_SIZE)
    gl.Disable(GL.POINT_SPRITE)
    gl.ActiveTexture(GL.TEXTURE0)
    arrays = _arrays(gl)

    def numbers(arguments: list[Any]) -> list[Any]:
        return [getattr(GL, each) if isinstance(each, str) else each for each in arguments]

    for name, *arguments in calls:
        getattr(gl, name)(*numbers(arguments))
    answers: dict[Call, list[float]] = {("GetError",): [gl.GetError()]}
    if ("Enable", "COLOR_MATERIAL") in calls:
        calls = [call for call in calls if call[0] != "Materialfv"]  # llvmpipe's answers lag.
    for name, *arguments in filter(None, map(_query, calls)):
        answers[name, *arguments] = gl.get(name, *numbers(arguments), dtype="f4", count=16)
    picture = np.frombuffer(framebuffer.read(components=4), "u1").reshape(SIZE, SIZE, 4)
    if ("Enable", "POINT_SMOOTH") in calls:  # llvmpipe leaves their coverage out of alpha.
        picture = picture[..., :3]
    del arrays
    return picture, answers


def differences(ours: Any, theirs: Any) -> list[str]:
    """Say how two results of `run` differ."""
    found = [
        f"{query}: {answer[:4]}, not {theirs[1][query][:4]}"
        for query, answer in ours[1].items()
        if not np.allclose(answer, theirs[1][query], 1e-4, 1e-4)
    ]
    share = (np.abs(ours[0].astype(int) - theirs[0]).max(axis=2) > LEVELS).mean()
    return found + [f"{share:.1%} of the pixels differ"] * bool(share > SHARE)


@click.command(help=__doc__)
@click.option("--cases", default=300, help="How many seeds to try.")
@click.option("--first", default=0, help="The first seed.")
@click.option("--shrink", is_flag=True, help="Print the fewest calls that still differ.")
@click.option("--pictures", type=Path, help="A folder for the pictures that differ.")
def main(cases: int, first: int, shrink: bool, pictures: Path | None) -> None:
    failures = 0
    with DriverProcess("rasterpipe") as ours, DriverProcess("new") as theirs:

        def both(calls: list[Call]) -> list[Any]:
            return [driver.compatible(run, calls) for driver in (ours, theirs)]

        for seed in range(first, first + cases):
            results = both(calls := case(seed))
            if found := differences(*results):
                failures += 1
                print(f"seed {seed}:", *found, sep="\n  ", flush=True)
                if pictures:
                    pair = np.hstack([picture for picture, _ in results])
                    Image.fromarray(pair[::-1, :, :3]).save(pictures / f"{seed}.png")
            if found and shrink:
                for index in reversed(range(len(calls))):
                    if differences(*both(fewer := calls[:index] + calls[index + 1 :])):
                        calls = fewer
                print(*[f"    {call!s:.120}" for call in calls], sep="\n")
    print(f"{cases - failures} of {cases} cases agree")
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
