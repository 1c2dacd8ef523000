"""Materials, and the textures and images that they use."""

import math
from collections.abc import Iterable
from typing import Any

from rasterpipe.errors import InputError
from rasterpipe.scene.maths import sincos
from rasterpipe.scene.models.gltf import schema
from rasterpipe.scene.models.gltf.buffers import Buffers, embedded, is_embedded
from rasterpipe.scene.models.gltf.schema import pick
from rasterpipe.scene.models.model import Filter, Image, Map, Material, Sampler, Wrap
from rasterpipe.scene.models.source import Encoded, within

_WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
_FILTERS: dict[int, tuple[Filter, Filter | None]] = {
    9728: ("nearest", None),
    9729: ("linear", None),
    9984: ("nearest", "nearest"),
    9985: ("linear", "nearest"),
    9986: ("nearest", "linear"),
    9987: ("linear", "linear"),
}
_ALPHA_MODES: dict[str, Any] = {"OPAQUE": "opaque", "MASK": "mask", "BLEND": "blend"}


def read_materials(wanted: Iterable[int], buffers: Buffers) -> dict[int, Material]:
    """Only the images that these materials show are opened."""
    document = buffers.document
    materials = {index: pick(document.materials, index, "materials") for index in wanted}
    pictures = {}
    for index, material in materials.items():
        for use in _uses(material).values():
            with within(f"materials[{index}]"):
                image = _image_index(use, document)
                if image is None:
                    buffers.source.warn(f"textures[{use.index}] has no image, and is ignored")
                elif image not in pictures:
                    pictures[image] = _picture(image, buffers)
    images = buffers.source.decode(pictures)
    return {index: _material(material, document, images) for index, material in materials.items()}


def _uses(material: schema.Material) -> dict[str, schema.Map]:
    uses = {"base_color_map": material.pbr_metallic_roughness.base_color_texture}
    if material.extensions.unlit is None:
        uses |= {
            "metallic_roughness_map": material.pbr_metallic_roughness.metallic_roughness_texture,
            "normal_map": material.normal_texture,
            "occlusion_map": material.occlusion_texture,
            "emissive_map": material.emissive_texture,
        }
    return {name: use for name, use in uses.items() if use is not None}


def _image_index(use: schema.Map, document: schema.Document) -> int | None:
    texture = pick(document.textures, use.index, "textures")
    webp = texture.extensions.webp.source
    return texture.source if webp is None else webp


def _picture(index: int, buffers: Buffers) -> Encoded:
    image, name = pick(buffers.document.images, index, "images"), f"images[{index}]"
    with within(name):
        if image.buffer_view is not None:
            view = buffers.view(image.buffer_view)
            buffers.source.spend(len(view), "bytes in pictures")
            return Encoded(name, bytes(view))
        if image.uri is None:
            raise InputError("it has neither a uri nor a bufferView")
        if is_embedded(image.uri):
            return Encoded(name, embedded(image.uri))
        return buffers.source.picture(buffers.source.references.find(image.uri, escaped=True))


def _material(
    material: schema.Material, document: schema.Document, images: dict[int, Image]
) -> Material:
    pbr, uses = material.pbr_metallic_roughness, _uses(material)
    maps: dict[str, Any] = {name: _map(use, document, images) for name, use in uses.items()}
    red, green, blue, alpha = map(_fraction, pbr.base_color_factor)
    strength = material.extensions.emission.emissive_strength
    glow = [min(part * strength, 1e30) for part in material.emissive_factor]
    normal, occlusion = material.normal_texture, material.occlusion_texture
    return Material(
        name=material.name or "",
        base_color=(red, green, blue, alpha),
        metallic=_fraction(pbr.metallic_factor),
        roughness=_fraction(pbr.roughness_factor),
        emissive=(glow[0], glow[1], glow[2]),
        normal_scale=normal.scale if normal else 1.0,
        occlusion_strength=_fraction(occlusion.strength) if occlusion else 1.0,
        alpha_mode=_ALPHA_MODES[material.alpha_mode],
        alpha_cutoff=material.alpha_cutoff,
        double_sided=material.double_sided,
        unlit=material.extensions.unlit is not None,
        **maps,
    )


def _fraction(value: float) -> float:
    return min(max(value, 0.0), 1.0)


def _map(use: schema.Map, document: schema.Document, images: dict[int, Image]) -> Map | None:
    image = _image_index(use, document)
    if image is None:
        return None
    index = document.textures[use.index].sampler
    sampler = schema.Sampler() if index is None else pick(document.samplers, index, "samplers")
    wrap = (_WRAPS[sampler.wrap_s], _WRAPS[sampler.wrap_t])
    transform = use.extensions.transform
    sine, cosine = map(float, sincos(transform.rotation / math.tau))
    (width, height), (left, top) = transform.scale, transform.offset
    return Map(
        images[image],
        Sampler(_FILTERS[sampler.mag_filter][0], *_FILTERS[sampler.min_filter], wrap),
        use.tex_coord if transform.tex_coord is None else transform.tex_coord,
        ((cosine * width, sine * height, left), (-sine * width, cosine * height, top)),
    )
