"""The built-ins of the compatibility profile: GLSL 1.20, sections 7.3 to 7.6."""

from __future__ import annotations

from rasterpipe import limits
from rasterpipe.shader.types import FLOAT, UINT, Array, Field, Numeric, Structure, Type

VEC3, VEC4 = Numeric("float", 3), Numeric("float", 4)
_MAT4 = Numeric("float", 4, 4)

# gl_Vertex is generic attribute 0. The others follow the generic ones, so that nothing aliases.
_AFTER_GENERIC = {
    "gl_Normal": VEC3,
    "gl_Color": VEC4,
    "gl_SecondaryColor": VEC4,
    "gl_FogCoord": FLOAT,
    **{f"gl_MultiTexCoord{unit}": VEC4 for unit in range(limits.MAX_TEXTURE_COORDS)},
}
ATTRIBUTE_TYPES: dict[str, Type] = {"gl_Vertex": VEC4, **_AFTER_GENERIC}
ATTRIBUTES = {"gl_Vertex": 0} | {
    name: location for location, name in enumerate(_AFTER_GENERIC, limits.MAX_VERTEX_ATTRIBS)
}

# Each colour that a fragment reads, and the two outputs that it comes from.
SIDES = {
    "gl_Color": ("gl_FrontColor", "gl_BackColor"),
    "gl_SecondaryColor": ("gl_FrontSecondaryColor", "gl_BackSecondaryColor"),
}
VERTEX_COLOURS = tuple(name for pair in SIDES.values() for name in pair)
_COORDINATES: dict[str, Type] = {"gl_TexCoord": Array(VEC4, 0), "gl_FogFragCoord": FLOAT}
PER_VERTEX = dict.fromkeys(("gl_ClipVertex", *VERTEX_COLOURS), VEC4) | _COORDINATES
PER_FRAGMENT = dict.fromkeys(SIDES, VEC4) | _COORDINATES

CONSTANTS = {
    "gl_MaxLights": limits.MAX_LIGHTS,
    "gl_MaxClipPlanes": limits.MAX_CLIP_DISTANCES,
    "gl_MaxTextureUnits": limits.MAX_TEXTURE_UNITS,
    "gl_MaxTextureCoords": limits.MAX_TEXTURE_COORDS,
}


def _structure(name: str, *groups: tuple[Type, str]) -> Structure:
    fields = (Field(word, type) for type, words in groups for word in words.split())
    return Structure(name, tuple(fields))


_POINT = _structure(
    "gl_PointParameters",
    (FLOAT, "size sizeMin sizeMax fadeThresholdSize distanceConstantAttenuation"),
    (FLOAT, "distanceLinearAttenuation distanceQuadraticAttenuation"),
)
_MATERIAL = _structure(
    "gl_MaterialParameters", (VEC4, "emission ambient diffuse specular"), (FLOAT, "shininess")
)
_LIGHT = _structure(
    "gl_LightSourceParameters",
    (VEC4, "ambient diffuse specular position halfVector"),
    (VEC3, "spotDirection"),
    (FLOAT, "spotExponent spotCutoff spotCosCutoff"),
    (FLOAT, "constantAttenuation linearAttenuation quadraticAttenuation"),
)
_MODEL = _structure("gl_LightModelParameters", (VEC4, "ambient"))
_MODEL_PRODUCTS = _structure("gl_LightModelProducts", (VEC4, "sceneColor"))
_PRODUCTS = _structure("gl_LightProducts", (VEC4, "ambient diffuse specular"))
_FOG = _structure("gl_FogParameters", (VEC4, "color"), (FLOAT, "density start end scale"))
STRUCTURES = {
    each.name: each
    for each in (_POINT, _MATERIAL, _LIGHT, _MODEL, _MODEL_PRODUCTS, _PRODUCTS, _FOG)
}

_MATRICES: dict[str, Type] = {
    "ModelView": _MAT4,
    "Projection": _MAT4,
    "ModelViewProjection": _MAT4,
    "Texture": Array(_MAT4, limits.MAX_TEXTURE_COORDS),
}
_FOR_EACH_SIDE: dict[str, Type] = {
    "Material": _MATERIAL,
    "LightModelProduct": _MODEL_PRODUCTS,
    "LightProduct": Array(_PRODUCTS, limits.MAX_LIGHTS),
}
UNIFORMS: dict[str, Type] = {
    **{
        f"gl_{name}Matrix{form}": type
        for name, type in _MATRICES.items()
        for form in ("", "Inverse", "Transpose", "InverseTranspose")
    },
    "gl_NormalMatrix": Numeric("float", 3, 3),
    "gl_NormalScale": FLOAT,
    "gl_ClipPlane": Array(VEC4, limits.MAX_CLIP_DISTANCES),
    "gl_Point": _POINT,
    "gl_LightSource": Array(_LIGHT, limits.MAX_LIGHTS),
    "gl_LightModel": _MODEL,
    **{
        f"gl_{side}{name}": type
        for side in ("Front", "Back")
        for name, type in _FOR_EACH_SIDE.items()
    },
    "gl_TextureEnvColor": Array(VEC4, limits.MAX_TEXTURE_UNITS),
    **{
        f"gl_{space}Plane{axis}": Array(VEC4, limits.MAX_TEXTURE_COORDS)
        for space in ("Eye", "Object")
        for axis in "STRQ"
    },
    "gl_Fog": _FOG,
}
# State that emulation reads, and that no shader can name.
HIDDEN_UNIFORMS: dict[str, Type] = {
    "gl_AlphaReference": FLOAT,
    "gl_LineStipple": Numeric("float", 2),  # The pattern, and the factor.
    "gl_PolygonStipple": Array(UINT, 32),
}

NAMES = frozenset(
    (*ATTRIBUTES, *PER_VERTEX, *PER_FRAGMENT, *CONSTANTS, *STRUCTURES, *UNIFORMS, "ftransform")
)
