"""What each version of GLSL has: features, extensions, keywords and type names."""

from __future__ import annotations

from enum import Enum
from functools import cache

from msgspec import Struct

from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.shader.ir import Span
from rasterpipe.shader.types import VOID, Base, Dimension, Numeric, Sampler, Type

DESKTOP_VERSIONS = (110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460)
ES_VERSIONS = (100, 300)

# What `#extension` can enable. Only the shading language's part of each is meant.
DESKTOP_EXTENSIONS = (
    "GL_ARB_arrays_of_arrays",
    "GL_ARB_conservative_depth",
    "GL_ARB_derivative_control",
    "GL_ARB_draw_buffers",
    "GL_ARB_draw_instanced",
    "GL_ARB_explicit_attrib_location",
    "GL_ARB_explicit_uniform_location",
    "GL_ARB_fragment_coord_conventions",
    "GL_ARB_separate_shader_objects",
    "GL_ARB_shader_bit_encoding",
    "GL_ARB_shader_texture_image_samples",
    "GL_ARB_shader_texture_lod",
    "GL_ARB_shading_language_420pack",
    "GL_ARB_shading_language_packing",
    "GL_ARB_texture_gather",
    "GL_ARB_texture_multisample",
    "GL_ARB_texture_query_levels",
    "GL_ARB_texture_query_lod",
    "GL_ARB_texture_rectangle",
    "GL_ARB_uniform_buffer_object",
    "GL_EXT_shader_integer_mix",
)
ES_100_EXTENSIONS = (
    "GL_EXT_draw_buffers",
    "GL_EXT_frag_depth",
    "GL_EXT_shader_texture_lod",
    "GL_OES_standard_derivatives",
    "GL_OES_texture_3D",
)

NEVER = 1000
_420PACK = "GL_ARB_shading_language_420pack"
_IN_OUT_EXTENSIONS = (
    "GL_ARB_explicit_attrib_location",
    "GL_ARB_fragment_coord_conventions",
    "GL_ARB_separate_shader_objects",
)


class Feature(Enum):
    """A feature in words, its first desktop and ES versions, and the extensions that give it."""

    ARRAY_VALUES = "using a whole array as a value", 120, 300
    ARRAYS_OF_ARRAYS = "an array of arrays", 430, NEVER, "GL_ARB_arrays_of_arrays"
    ATTRIBUTE_ARRAYS = "an array as a vertex input", 150, NEVER
    ATTRIBUTE_LOCATIONS = "'location' here", 330, 300, "GL_ARB_explicit_attrib_location"
    BINDINGS = "'binding'", 420, NEVER, _420PACK
    BIT_OPERATORS = "this operator", 130, 300
    COMPUTED_CONST = "a 'const' whose value is not a constant expression", 420, NEVER, _420PACK
    CONSERVATIVE_DEPTH = "redeclaring gl_FragDepth", 420, NEVER, "GL_ARB_conservative_depth"
    COORD_CONVENTIONS = "redeclaring gl_FragCoord", 150, NEVER, "GL_ARB_fragment_coord_conventions"
    DYNAMIC_BLOCK_INDEX = "a uniform block index that is not constant", 400, NEVER
    EXPLICIT_OFFSETS = "'offset' or 'align'", 440, NEVER
    FLOAT_SUFFIX = "the suffix 'f'", 110, 300  # GLSL 1.10 lacks it, but other drivers allow it.
    FREE_QUALIFIER_ORDER = "this order of qualifiers", 420, NEVER, _420PACK
    IMPLICIT_CONVERSIONS = "an implicit conversion", 120, NEVER
    INITIALIZER_LISTS = "an initializer list", 420, NEVER, _420PACK
    INTEGER_INTERFACE = "an integer input or output", 130, 300
    INTERFACE_BLOCKS = "an input or output block", 150, NEVER
    IN_OUT = "'in' or 'out' on a global variable", 130, 300, *_IN_OUT_EXTENSIONS
    LAYOUT_EXPRESSIONS = "an expression as a layout value", 440, NEVER
    MATRIX_FROM_MATRIX = "constructing a matrix from a matrix", 120, 100
    NAMED_UNIFORM_BLOCKS = "an instance name for a block", 150, 300
    RETURN_CONVERSIONS = "converting a returned value implicitly", 420, NEVER, _420PACK
    SCALAR_SWIZZLES = "swizzling a scalar", 420, NEVER, _420PACK
    SIGN_CONVERSIONS = "converting int to uint implicitly", 400, NEVER
    STRUCTURE_VARYINGS = "a structure as an input or output", 150, 300
    UNIFORM_BLOCKS = "a uniform block", 140, 300, "GL_ARB_uniform_buffer_object"
    UNIFORM_INITIALIZERS = "initializing a uniform", 120, NEVER
    UNIFORM_LOCATIONS = "'location' on a uniform", 430, NEVER, "GL_ARB_explicit_uniform_location"
    UNSIGNED = "an unsigned integer", 130, 300
    VARYING_LOCATIONS = "'location' between stages", 410, NEVER, "GL_ARB_separate_shader_objects"
    VECTOR_LENGTH = "length() of a vector or matrix", 420, NEVER, _420PACK

    def __init__(self, words: str, desktop: int, es: int, *extensions: str) -> None:
        self.words = words
        self.desktop = desktop
        self.es = es
        self.extensions = extensions


class Dialect(Struct, frozen=True):
    """The language that one shader is written in."""

    version: int = 110
    es: bool = False
    extensions: frozenset[str] = frozenset(["GL_ARB_texture_rectangle"])  # It starts enabled.
    in_compatibility_context: bool = False
    is_core: bool = True  # By its `#version`, or for want of such a context.

    @property
    def compatibility(self) -> bool:
        """Whether it has the built-ins of the fixed functions."""
        return not self.is_core or "GL_ARB_compatibility" in self.extensions

    def __str__(self) -> str:
        return _version_name(self.version, self.es)

    def since(self, desktop: int, es: int = NEVER, *extensions: str) -> bool:
        """Return whether this is at least the given version, or enables one of the extensions."""
        first = es if self.es else desktop
        return self.version >= first or not self.extensions.isdisjoint(extensions)

    def has(self, feature: Feature) -> bool:
        return self.since(feature.desktop, feature.es, *feature.extensions)

    def require(self, feature: Feature, span: Span) -> None:
        if not self.has(feature):
            raise self.lacks(span, feature.words, feature.desktop, feature.es, *feature.extensions)

    def lacks(self, span: Span, what: str, desktop: int, es: int, *extensions: str) -> CompileError:
        """Return the error for something that only another version has."""
        first = es if self.es else desktop
        needs = [_version_name(first, self.es)] if first in ES_VERSIONS + DESKTOP_VERSIONS else []
        offered = [name for name in extensions if name in self.offered]
        needs += [f"'#extension {name} : enable'" for name in offered[:1]]
        if not needs:
            return CompileError(span, f"{what} is not available in {self}")
        return CompileError(span, f"{what} needs {' or '.join(needs)}, and this shader is {self}")

    @property
    def offered(self) -> tuple[str, ...]:
        """The extensions that this version may enable."""
        if self.es:
            return ES_100_EXTENSIONS if self.version == 100 else ()
        return DESKTOP_EXTENSIONS + ("GL_ARB_compatibility",) * self.in_compatibility_context


def _version_name(version: int, es: bool) -> str:
    return f"GLSL {'ES ' * es}{version // 100}.{version % 100:02}"


# The first desktop and ES versions that have something, then any extensions that give it.
Since = tuple[int, int, *tuple[str, ...]]

_LAYOUT_EXTENSIONS = (
    *_IN_OUT_EXTENSIONS,
    "GL_ARB_conservative_depth",
    "GL_ARB_explicit_uniform_location",
    "GL_ARB_uniform_buffer_object",
    _420PACK,
)
_KEYWORDS: dict[str, Since] = {
    "attribute const uniform varying in out inout struct true false": (110, 100),
    "break continue do for while if else discard return": (110, 100),
    "centroid": (120, 300),
    "invariant": (120, 100),
    "lowp mediump highp precision": (130, 100),
    "flat smooth switch case default": (130, 300),
    "noperspective": (130, NEVER),
    "layout": (140, 300, *_LAYOUT_EXTENSIONS),
    "precise": (400, NEVER),
}
_RESERVED: dict[str, Since] = {
    "asm class union enum typedef template this goto inline noinline volatile public static "
    "extern external interface long short half fixed unsigned input output hvec2 hvec3 hvec4 "
    "fvec2 fvec3 fvec4 sizeof cast namespace using switch default sampler3DRect": (110, 100),
    "sampler1D sampler3D sampler1DShadow sampler2DShadow sampler2DRect sampler2DRectShadow": (
        110,
        100,
    ),
    "lowp mediump highp precision": (120, 100),
    "superp flat": (130, 100),
    "common partition active filter noperspective samplerBuffer sampler1DArray": (130, 300),
    "sampler1DArrayShadow isampler1D isampler1DArray usampler1D usampler1DArray": (130, 300),
    "isampler2DRect usampler2DRect isamplerBuffer usamplerBuffer": (140, 300),
    "sampler2DMS isampler2DMS usampler2DMS": (150, 300),
    "sampler2DMSArray isampler2DMSArray usampler2DMSArray": (150, 300),
    "image1DShadow image2DShadow image1DArrayShadow image2DArrayShadow": (130, 300),
    "resource": (420, 300),
}
_IMAGE_SHAPES = "1D 2D 3D Cube 1DArray 2DArray Buffer 2DRect 2DMS 2DMSArray CubeArray"
_IMAGES = " ".join(f"{p}image{shape}" for p in ("", "i", "u") for shape in _IMAGE_SHAPES.split())
_DOUBLE_MATRICES = " ".join(f"dmat{c} dmat{c}x2 dmat{c}x3 dmat{c}x4" for c in (2, 3, 4))
# Keywords of features that this driver lacks: the feature, and the versions that set them aside.
_UNSUPPORTED: dict[str, tuple[str, int, int]] = {
    "double dvec2 dvec3 dvec4": ("double precision", 110, 100),
    _DOUBLE_MATRICES: ("double precision", 400, NEVER),
    _IMAGES: ("image load and store", 130, 300),
    "coherent restrict readonly writeonly": ("storage buffers and images", 420, 300),
    "atomic_uint": ("atomic counters", 420, 300),
    "buffer": ("storage buffers", 430, NEVER),
    "patch": ("tessellation", 400, 300),
    "sample": ("per-sample shading", 400, 300),
    "subroutine": ("shader subroutines", 400, 300),
    "shared": ("compute shaders", 430, NEVER),
    "samplerCubeArray samplerCubeArrayShadow isamplerCubeArray usamplerCubeArray": (
        "cube map arrays",
        400,
        NEVER,
    ),
}


def _sampler_since(sampler: Sampler) -> Since:
    es = 300 if sampler.dimension in ("2D", "3D", "Cube") else NEVER
    if sampler.dimension == "2DMS":
        return 150, es, "GL_ARB_texture_multisample"
    if sampler.dimension == "Buffer" or (sampler.dimension == "2DRect" and sampler.base != "float"):
        return 140, es
    if sampler.dimension == "2DRect":
        return 140, es, "GL_ARB_texture_rectangle"
    if sampler.base != "float" or sampler.arrayed or str(sampler) == "samplerCubeShadow":
        return 130, es
    if sampler.dimension == "3D":
        return 110, es, "GL_OES_texture_3D"
    return 110, 100 if es == 300 and not sampler.shadow else es


@cache
def type_names() -> dict[str, tuple[Type, Since]]:
    """Return every built-in type by name, with the versions that have it."""
    names: dict[str, tuple[Type, Since]] = {"void": (VOID, (110, 100))}
    bases: tuple[Base, ...] = ("float", "int", "uint", "bool")
    for base in bases:
        for rows in (1, 2, 3, 4):
            vector = Numeric(base, rows)
            names[str(vector)] = vector, (130, 300) if base == "uint" else (110, 100)
    for columns in (2, 3, 4):
        names[f"mat{columns}"] = Numeric("float", columns, columns), (110, 100)
        for rows in (2, 3, 4):
            names[f"mat{columns}x{rows}"] = Numeric("float", rows, columns), (120, 300)
    dimensions: tuple[Dimension, ...] = ("1D", "2D", "3D", "Cube", "2DRect", "Buffer", "2DMS")
    for dimension in dimensions:
        for arrayed in (False, True) if dimension in ("1D", "2D", "2DMS") else (False,):
            samplers = [Sampler(dimension, base, arrayed) for base in bases[:3]]
            if dimension in ("1D", "2D", "Cube", "2DRect"):
                samplers.append(Sampler(dimension, "float", arrayed, shadow=True))
            names.update((str(each), (each, _sampler_since(each))) for each in samplers)
    return names


class Vocabulary(Struct, frozen=True):
    """The words that one dialect sets aside."""

    keywords: frozenset[str]
    types: dict[str, Type]
    forbidden: frozenset[str]  # Reserved words, and keywords of unsupported features.
    taken: frozenset[str]  # All of the above: what cannot be a name.


@cache
def vocabulary(dialect: Dialect) -> Vocabulary:
    def present(table: dict[str, Since]) -> set[str]:
        return {w for words, since in table.items() if dialect.since(*since) for w in words.split()}

    types = {name: type for name, (type, since) in type_names().items() if dialect.since(*since)}
    keywords = present(_KEYWORDS)
    forbidden = present(_RESERVED) | present({k: row[1:] for k, row in _UNSUPPORTED.items()})
    if not dialect.since(140, 300, "GL_ARB_uniform_buffer_object"):
        forbidden |= {"packed", "row_major"} if dialect.since(130) else {"packed"}
    if dialect.since(NEVER, 300):
        keywords -= {"attribute", "varying"}
        forbidden |= {"attribute", "varying"}
    forbidden -= keywords | types.keys()
    taken = keywords | forbidden | types.keys()
    return Vocabulary(frozenset(keywords), types, frozenset(forbidden), frozenset(taken))


def unsupported_feature(word: str) -> str | None:
    """Return the unsupported feature that a keyword belongs to, if any."""
    return next((row[0] for words, row in _UNSUPPORTED.items() if word in words.split()), None)


def later_word(word: str) -> Since | None:
    """Return the versions in which a word is a keyword or a type, if there are any."""
    if word in type_names():
        return type_names()[word][1]
    return next((since for words, since in _KEYWORDS.items() if word in words.split()), None)
