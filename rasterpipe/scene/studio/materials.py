"""A material as the features that its shader needs, and as that shader's uniforms."""

from dataclasses import dataclass

import numpy as np

from rasterpipe.scene.models.model import Map, Material, Primitive
from rasterpipe.scene.studio.store import Defines, singles

# Each map has the texture unit of its place here.
MAPS = ("base_color_map", "emissive_map", "metallic_roughness_map", "normal_map", "occlusion_map")
SRGB_MAPS = MAPS[:2]


@dataclass(frozen=True, slots=True, eq=False)
class Finish:
    """A material on a primitive, less all that one kind of pass has no use for."""

    defines: Defines
    attributes: tuple[str, ...]  # Besides positions and texture coordinates.
    uv_sets: tuple[int, ...]
    maps: dict[str, Map]
    uniforms: dict[str, bytes | int]


def finish(primitive: Primitive, material: Material, *, color: bool, normals: bool) -> Finish:
    """Specialise for a pass that needs colours, or normals, or only to know what is covered."""
    has_normals = primitive.normals is not None
    normals &= not (color and material.unlit) and (has_normals or primitive.mode == "triangles")
    base = color or material.alpha_mode != "opaque"
    wanted = {
        "base_color_map": base,
        "emissive_map": color and not material.unlit,
        "metallic_roughness_map": color and normals,
        "normal_map": normals and has_normals and primitive.tangents is not None,
        "occlusion_map": color and normals,
    }
    maps: dict[str, Map] = {
        name: each
        for name in MAPS
        if wanted[name] and (each := getattr(material, name)) and each.uv_set in primitive.uvs
    }
    shared = "occlusion_map" in maps and maps["occlusion_map"] == maps.get("metallic_roughness_map")
    if shared:
        del maps["occlusion_map"]
    places = list(dict.fromkeys((each.uv_set, each.transform) for each in maps.values()))
    attributes = {
        "normals": normals and has_normals,
        "tangents": "normal_map" in maps,
        "colors": base and primitive.colors is not None,
    }
    features = {
        "NORMALS": attributes["normals"],
        "COLORS": attributes["colors"],
        "FACETS": normals and not has_normals,
        "POINTS": primitive.mode == "points",
        "UNLIT": color and material.unlit,
        "DOUBLE_SIDED": attributes["normals"] and material.double_sided,
        "MASK": material.alpha_mode == "mask",
        "BLEND": material.alpha_mode == "blend",
        "OCCLUSION_IN_CHANNELS": shared,
        f"UVS {len(places)}": bool(places),
    }
    defines = [name for name, present in features.items() if present]
    for name, each in maps.items():
        place = f"v_uv[{places.index((each.uv_set, each.transform))}]"
        if "mirror" in each.sampler.wrap:
            across, down = (int(wrap == "mirror") for wrap in each.sampler.wrap)
            place = f"mirrored({place}, bvec2({across}, {down}))"
        defines.append(f"{name.upper()} {place}")
    uniforms: dict[str, bytes | int] = {name: MAPS.index(name) for name in maps}
    uniforms["material"] = singles(_factors(material))
    uniforms["uv_transform"] = singles([np.transpose(transform) for _, transform in places])
    used = tuple(name for name, present in attributes.items() if present)
    return Finish(tuple(defines), used, tuple(uv_set for uv_set, _ in places), maps, uniforms)


def _factors(material: Material) -> list[float]:
    return [
        *material.base_color,
        *material.emissive,
        material.alpha_cutoff,
        min(max(material.metallic, 0.0), 1.0),
        min(max(material.roughness, 0.0), 1.0),
        material.normal_scale,
        material.occlusion_strength,
    ]
