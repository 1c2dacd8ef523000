"""What OBJ, STL and PLY share: they have no tree of nodes, and often no material."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.maths import srgb_table
from rasterpipe.scene.models.model import Image, Material, Model, Node, Primitive, Singles, Stage
from rasterpipe.scene.models.references import MissingFile
from rasterpipe.scene.models.source import Encoded, Source
from rasterpipe.scene.models.surfaces import singles

Origin = tuple[float, ...]

# These formats do not promise a winding, so both sides are shown.
GREY = Material(base_color=(0.6, 0.6, 0.6, 1.0), metallic=0.0, roughness=0.5, double_sided=True)
WHITE = Material(metallic=0.0, roughness=0.7, double_sided=True)


def plain_model(
    objects: Mapping[str, Sequence[Primitive]], origin: Origin, source: Source
) -> Model:
    if not any(objects.values()):
        raise InputError("it has no faces, lines or points")
    nodes = tuple(
        Node(name, translation=origin, primitives=tuple(parts)) for name, parts in objects.items()
    )
    return Model(source.path, nodes, (Stage("", tuple(range(len(nodes)))),))


def local(positions: Any) -> tuple[Singles, Origin]:
    """Measure from an origin nearby, if single precision would blur map coordinates."""
    if positions.dtype.itemsize == 8 and len(positions):
        low, high = np.fmin.reduce(positions), np.fmax.reduce(positions)
        if 100 * (high - low).max() < np.abs(low).max() < 1e30:
            return singles(positions - low), tuple(low.tolist())
    return singles(positions), (0.0, 0.0, 0.0)


def finite(values: Any, what: str) -> Singles:
    result = singles(values)
    if not np.isfinite(result).all():
        row = np.argwhere(~np.isfinite(result))[0, 0] + 1
        raise InputError(f"{what} {row:,} of {len(result):,} is infinite or NaN")
    return result


def linear_colors(srgb: Any) -> Singles:
    """Turn rows of red, green and blue, from 0 to 255, into opaque linear colours."""
    colors = np.ones((len(srgb), 4), np.float32)
    colors[:, :3] = srgb_table()[np.rint(np.clip(np.nan_to_num(srgb), 0, 255)).astype(np.uint8)]
    return colors


def top_down(uvs: Any) -> Singles:
    """These formats count v from the bottom of a picture."""
    return singles(np.column_stack([uvs[:, 0], 1 - uvs[:, 1]]))


def optional_picture(name: str, source: Source, folder: Path | None = None) -> Encoded | None:
    """Meshes often travel without their pictures, so a missing one is only a warning."""
    try:
        return source.picture(source.references.find(name, folder))
    except MissingFile as error:
        source.warn(f"a texture is left out: {error}")
        return None


def decoded(picture: Encoded, source: Source) -> Image:
    return source.decode({0: picture})[0]
