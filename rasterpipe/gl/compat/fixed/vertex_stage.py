"""The vertex shader that does what the state asks: OpenGL 2.1, sections 2.11 to 2.14 and 3.3."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.fixed.effects import UNATTENUATED
from rasterpipe.gl.compat.fixed.lighting import tracked
from rasterpipe.gl.compat.fixed.state import COORDINATES, LIGHTS, State
from rasterpipe.gl.compat.fixed.switches import GENERATORS


class Lighting(NamedTuple):
    """Which lights shine, and how, is data: one loop serves them all."""

    two_sided: bool
    local_viewer: bool
    separate_specular: bool
    tracked: tuple[tuple[int, int], ...]


class VertexKey(NamedTuple):
    lighting: Lighting | None
    normals: int  # GL.NORMALIZE, GL.RESCALE_NORMAL or 0.
    coordinates: tuple[tuple[int, tuple[int, ...]], ...]  # Units, with a mode or 0 for s, t, r, q.
    fog_source: int
    attenuates: bool


_HEAD = f"""#version 150 compatibility
uniform vec4 rp__lights[{6 * len(LIGHTS)}];
uniform float rp__light_count;
"""
_NORMALS = {
    0: "gl_NormalMatrix * gl_Normal",
    GL.NORMALIZE: "normalize(gl_NormalMatrix * gl_Normal)",
    GL.RESCALE_NORMAL: "gl_NormalScale * (gl_NormalMatrix * gl_Normal)",
}
_LIGHTS = """
vec3 viewer = {viewer}, ambient = gl_LightModel.ambient.rgb;
for (int i = 0; i < 6 * int(rp__light_count); i += 6) {{
    vec4 position = rp__lights[i + 3], spot = rp__lights[i + 4], falloff = rp__lights[i + 5];
    vec3 light = position.xyz;
    float strength = 1.0;
    if (position.w != 0.0) {{
        light -= eye.xyz;
        float away = length(light);
        light *= 1.0 / away;
        strength = 1.0 / (falloff.x + away * (falloff.y + away * falloff.z));
    }}
    if (spot.w >= 0.0) {{
        float cosine = -dot(light, spot.xyz);
        strength *= cosine < spot.w ? 0.0 : falloff.w == 0.0 ? 1.0 : pow(cosine, falloff.w);
    }}
    ambient += strength * rp__lights[i].rgb;
    float facing = dot(normal, light), mirroring = dot(normal, normalize(light + viewer));
    {sides}
}}
"""
_SIDE = """
    diffuse{side} += strength * max({sign}facing, 0.0) * rp__lights[i + 1].rgb;
    float shininess{side} = gl_{side}Material.shininess;
    float gleam{side} = {sign}mirroring > 0.0 ? pow({sign}mirroring, shininess{side})
        : float(shininess{side} == 0.0);
    specular{side} += ({sign}facing > 0.0 ? strength * gleam{side} : 0.0) * rp__lights[i + 2].rgb;
"""
_SIDES = {GL.FRONT: ("Front", ""), GL.BACK: ("Back", "-")}
_PARTS = {
    GL.EMISSION: "emission",
    GL.AMBIENT: "ambient",
    GL.DIFFUSE: "diffuse",
    GL.SPECULAR: "specular",
}
_REFLECTED = """
vec3 reflected = reflect(normalize(eye.xyz), normal);
vec2 sphere = 0.5 * normalize(reflected + vec3(0.0, 0.0, 1.0)).xy + 0.5;
"""
_GENERATED = {
    0: "gl_MultiTexCoord{unit}[{axis}]",
    GL.OBJECT_LINEAR: "dot(gl_Vertex, rp__object_planes{unit}[{axis}])",
    GL.EYE_LINEAR: "dot(eye, rp__eye_planes{unit}[{axis}])",
    GL.NORMAL_MAP: "normal[{axis}]",
    GL.REFLECTION_MAP: "reflected[{axis}]",
    GL.SPHERE_MAP: "sphere[{axis}]",
}
_FOG_SOURCES = {GL.FRAGMENT_DEPTH: "abs(eye.z)", GL.FOG_COORD: "abs(gl_FogCoord)"}
_POINT_SIZE = """
float depth = abs(eye.z);
vec3 fading = vec3(gl_Point.distanceConstantAttenuation, gl_Point.distanceLinearAttenuation,
    gl_Point.distanceQuadraticAttenuation);
float size = gl_Point.size * inversesqrt(fading.x + depth * (fading.y + depth * fading.z));
gl_PointSize = min(max(size, gl_Point.sizeMin), gl_Point.sizeMax);
"""


def vertex_key(state: State, units: Iterable[int], fogs: bool, points: bool) -> VertexKey:
    """`units` and `fogs` say what the later stages read."""
    switches, values = state.switches, state.values
    lighting = None
    if GL.LIGHTING in switches:
        lighting = Lighting(
            values[GL.LIGHT_MODEL_TWO_SIDE],
            values[GL.LIGHT_MODEL_LOCAL_VIEWER],
            values[GL.LIGHT_MODEL_COLOR_CONTROL] == GL.SEPARATE_SPECULAR_COLOR,
            tracked(state),
        )
    coordinates = tuple([(unit, _modes(state, unit)) for unit in units])
    normals = GL.NORMALIZE if GL.NORMALIZE in switches else 0
    if not normals and GL.RESCALE_NORMAL in switches:
        normals = GL.RESCALE_NORMAL
    return VertexKey(
        lighting,
        normals,
        coordinates,
        values[GL.FOG_COORD_SRC] if fogs else 0,
        points and values[GL.POINT_DISTANCE_ATTENUATION] != UNATTENUATED,
    )


def _modes(state: State, unit: int) -> tuple[int, ...]:
    return tuple(
        [
            (switch, unit) in state.switches and state.values[unit, coordinate, GL.TEXTURE_GEN_MODE]
            for switch, coordinate in zip(GENERATORS, COORDINATES, strict=True)
        ]
    )


def _lit_colors(lighting: Lighting) -> list[str]:
    faces = list(_SIDES)[: 1 + lighting.two_sided]
    sides = [_SIDES[face] for face in faces]
    lines = [f"vec3 diffuse{side} = vec3(0.0), specular{side} = vec3(0.0);" for side, _ in sides]
    lines.append(
        _LIGHTS.format(
            viewer="-normalize(eye.xyz)" if lighting.local_viewer else "vec3(0.0, 0.0, 1.0)",
            sides="".join(_SIDE.format(side=side, sign=sign) for side, sign in sides),
        )
    )
    for face, (side, _) in zip(faces, sides, strict=True):
        emission, ambient, diffuse, specular = (
            "gl_Color" if (face, name) in lighting.tracked else f"gl_{side}Material.{part}"
            for name, part in _PARTS.items()
        )
        color = f"{emission}.rgb + {ambient}.rgb * ambient + {diffuse}.rgb * diffuse{side}"
        secondary = f"{specular}.rgb * specular{side}"
        if not lighting.separate_specular:
            color, secondary = f"{color} + {secondary}", "vec3(0.0)"
        lines.append(f"gl_{side}Color = vec4({color}, {diffuse}.a);")
        lines.append(f"gl_{side}SecondaryColor = vec4({secondary}, 1.0);")
    return lines


def vertex_source(key: VertexKey) -> str:
    """What no later stage reads is dropped in compiling, so this need not leave it out."""
    head = [_HEAD]
    body = [
        "gl_Position = ftransform();",
        "vec4 eye = gl_ModelViewMatrix * gl_Vertex;",
        "gl_ClipVertex = eye;",
    ]
    used = {mode for _, modes in key.coordinates for mode in modes}
    reflects = bool(used & {GL.REFLECTION_MAP, GL.SPHERE_MAP})
    if key.lighting or reflects or GL.NORMAL_MAP in used:
        body += f"vec3 normal = {_NORMALS[key.normals]};", _REFLECTED * reflects
    if key.lighting:
        body += _lit_colors(key.lighting)
    else:
        body.append("gl_FrontColor = gl_Color; gl_FrontSecondaryColor = gl_SecondaryColor;")
    for unit, modes in key.coordinates:
        head.append(
            f"uniform mat4 rp__object_planes{unit}, rp__eye_planes{unit}, rp__matrix{unit};"
        )
        parts = [_GENERATED[mode].format(unit=unit, axis=axis) for axis, mode in enumerate(modes)]
        body.append(f"gl_TexCoord[{unit}] = rp__matrix{unit} * vec4({', '.join(parts)});")
    if key.fog_source:
        body.append(f"gl_FogFragCoord = {_FOG_SOURCES[key.fog_source]};")
    if key.attenuates:
        body.append(_POINT_SIZE)
    return "\n".join([*head, "void main() {", *body, "}"])


def passing_source(units: Iterable[int]) -> str:
    """The stage for bitmaps and pixel rectangles, whose vertices are already transformed."""
    body = [
        "gl_Position = gl_Vertex;",
        "gl_FrontColor = gl_Color;",
        "gl_FrontSecondaryColor = gl_SecondaryColor;",
        "gl_FogFragCoord = gl_FogCoord;",
        *[f"gl_TexCoord[{unit}] = gl_MultiTexCoord{unit};" for unit in units],
    ]
    return "\n".join([_HEAD, "void main() {", *body, "}"])
