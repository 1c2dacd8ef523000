"""The signatures of the texture functions (GLSL 4.60, section 8.9), built from their grammar."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Literal, TypeAlias

from msgspec import Struct

from rasterpipe.shader.builtins.table import NEVER, Since, declare
from rasterpipe.shader.types import Sampler

Action: TypeAlias = Literal["sample", "fetch", "gather", "size", "levels", "samples", "lod"]
Level: TypeAlias = Literal["implicit", "bias", "explicit", "gradient", "zero"]

AXES = {"1D": 1, "2D": 2, "3D": 3, "Cube": 3, "2DRect": 2, "Buffer": 1, "2DMS": 2}
MIPMAPPED = ("1D", "2D", "3D", "Cube")


class Form(Struct, frozen=True):
    """What a function's name says about its arguments."""

    action: Action
    level: Level = "zero"
    projective: bool = False
    offsets: int = 0  # How many texel offsets it takes.
    only: Sampler | None = None  # Functions from before GLSL 1.30 name their sampler.


FORMS = {
    "textureSize": Form("size"),
    "textureQueryLevels": Form("levels"),
    "textureSamples": Form("samples"),
    "textureQueryLod": Form("lod", "implicit"),
    "textureQueryLOD": Form("lod", "implicit"),
    "texelFetch": Form("fetch"),
    "texelFetchOffset": Form("fetch", offsets=1),
    "textureGather": Form("gather"),
    "textureGatherOffset": Form("gather", offsets=1),
    "textureGatherOffsets": Form("gather", offsets=4),
}
_LEVELS: dict[str, Level] = {"": "implicit", "Lod": "explicit", "Grad": "gradient"}
_OLD_SAMPLERS = {
    "texture1D": Sampler("1D"),
    "texture2D": Sampler("2D"),
    "texture3D": Sampler("3D"),
    "textureCube": Sampler("Cube"),
    "texture2DRect": Sampler("2DRect"),
    "shadow1D": Sampler("1D", shadow=True),
    "shadow2D": Sampler("2D", shadow=True),
    "shadow2DRect": Sampler("2DRect", shadow=True),
}


def _name_sampling_functions() -> None:
    for projection in ("", "Proj"):
        for word, level in _LEVELS.items():
            for offsets, suffix in enumerate(("", "Offset")):
                form = Form("sample", level, bool(projection), offsets)
                FORMS[f"texture{projection}{word}{suffix}"] = form
            for stem, sampler in _OLD_SAMPLERS.items():
                if (stem, projection) == ("textureCube", "Proj") or (
                    "Rect" in stem and word == "Lod"
                ):
                    continue
                suffixes = ["ARB" if word == "Grad" else ""]
                if word and stem in ("texture2D", "textureCube"):
                    suffixes.append("EXT")
                for suffix in suffixes:
                    form = Form("sample", level, bool(projection), only=sampler)
                    FORMS[f"{stem}{projection}{word}{suffix}"] = form


_name_sampling_functions()


def _samplers() -> Iterator[Sampler]:
    for dimension in ("1D", "2D", "3D", "Cube", "2DRect", "Buffer", "2DMS"):
        for arrayed in (False, True)[: 1 + (dimension in ("1D", "2D", "Cube", "2DMS"))]:
            for shadow in (False, True)[: 1 + (dimension in ("1D", "2D", "Cube", "2DRect"))]:
                yield Sampler(dimension, "float", arrayed, shadow)


def reference_position(sampler: Sampler) -> int:
    """Return which coordinate of a shadow lookup is the depth to compare; 4 comes apart."""
    return max(AXES[sampler.dimension] + sampler.arrayed, 2)


def _can_sample(form: Form, sampler: Sampler) -> bool:
    cube = sampler.dimension == "Cube"
    if sampler.dimension in ("Buffer", "2DMS") or (form.offsets and cube):
        return False
    if form.projective and (cube or sampler.arrayed):
        return False
    if form.level == "explicit":
        crowded = sampler.shadow and reference_position(sampler) > 2
        return sampler.dimension != "2DRect" and not crowded
    return not (form.level == "gradient" and sampler.shadow and reference_position(sampler) > 3)


def _sample_parameters(form: Form, sampler: Sampler) -> Iterator[tuple[list[str], bool]]:
    """Yield the parameters after the sampler, and whether the last is a bias."""
    axes = AXES[sampler.dimension]
    size = reference_position(sampler) + 1 if sampler.shadow else axes + sampler.arrayed
    rest = {"explicit": ["float"], "gradient": [f"vec{axes}"] * 2}.get(form.level, [])
    rest += [f"const ivec{axes}"] * form.offsets
    no_room = sampler.shadow and sampler.arrayed and axes > 1
    for count in sorted({size + 1, 4}) if form.projective else [size]:
        parameters = [*([f"vec{count}"] if count <= 4 else ["vec4", "float"]), *rest]
        yield parameters, False
        if form.level == "implicit" and sampler.dimension != "2DRect" and not no_room:
            yield [*parameters, "float"], True


def _signatures(form: Form, sampler: Sampler) -> Iterator[tuple[str, list[str], bool]]:
    """Yield each result, the parameters after the sampler, and whether it needs derivatives."""
    dimension, axes = sampler.dimension, AXES[sampler.dimension]
    size, mipmapped, cube = axes + sampler.arrayed, dimension in MIPMAPPED, dimension == "Cube"
    match form.action:
        case "sample" if _can_sample(form, sampler):
            result = "vec4" if form.only else "float" if sampler.shadow else "gvec4"
            for parameters, biased in _sample_parameters(form, sampler):
                yield result, parameters, biased
        case "fetch" if not sampler.shadow and not cube:
            if not (form.offsets and dimension in ("Buffer", "2DMS")):
                level = ["int"] * (mipmapped or dimension == "2DMS")
                yield "gvec4", [f"ivec{size}", *level, *[f"const ivec{axes}"] * form.offsets], False
        case "gather" if dimension in ("2D", "2DRect") or (cube and not form.offsets):
            offsets = {0: [], 1: ["ivec2"], 4: ["const ivec2[4]"]}[form.offsets]
            if sampler.shadow:
                yield "vec4", [f"vec{size}", "float", *offsets], False
            else:
                yield "gvec4", [f"vec{size}", *offsets], False
                yield "gvec4", [f"vec{size}", *offsets, "const int"], False
        case "size":
            yield f"ivec{size - cube}", ["int"] * mipmapped, False
        case "levels" if mipmapped:
            yield "int", [], False
        case "samples" if dimension == "2DMS":
            yield "int", [], False
        case "lod" if mipmapped:
            yield "vec2", [f"vec{axes}"], True


def _since(name: str, form: Form, sampler: Sampler) -> Since:
    """The front end checks that a sampler's type exists, so only the function counts here."""
    if name.endswith("ARB"):
        return Since(NEVER, None, ("GL_ARB_shader_texture_lod",))
    if name.endswith("EXT"):
        return Since(NEVER, None, ("GL_EXT_shader_texture_lod",))
    if form.only:
        return Since(110, None if sampler.shadow else 100, until_es=100)
    if name == "textureQueryLOD":
        return Since(NEVER, None, ("GL_ARB_texture_query_lod",))
    if (name, str(sampler)) == ("textureOffset", "sampler2DArrayShadow"):
        return Since(130)
    return {
        "lod": Since(400, None, ("GL_ARB_texture_query_lod",)),
        "levels": Since(430, None, ("GL_ARB_texture_query_levels",)),
        "samples": Since(450, None, ("GL_ARB_shader_texture_image_samples",)),
        "gather": Since(400, 310, ("GL_ARB_texture_gather", "GL_ARB_gpu_shader5")),
    }.get(form.action, Since(130, 300))


@cache
def declare_signatures(name: str) -> None:
    form = FORMS[name]
    for sampler in [form.only] if form.only else _samplers():
        prefix = "" if form.only or sampler.shadow else "g"
        for result, parameters, fragment in _signatures(form, sampler):
            text = f"{result} ({', '.join([prefix + str(sampler), *parameters])})"
            declare(name, text, since=_since(name, form, sampler), fragment=fragment)
