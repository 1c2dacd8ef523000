"""OBJ's material libraries, as the nearest metal-rough materials."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.images import Pixels
from rasterpipe.scene.models.model import Color, Image, Map, Material, Sampler
from rasterpipe.scene.models.plain import decoded, optional_picture
from rasterpipe.scene.models.references import MissingFile
from rasterpipe.scene.models.source import Source, plain_text, show, within

_VALUES = {b"kd", b"ks", b"ke", b"ns", b"d", b"tr", b"pr", b"pm"}
_MAPS = {
    b"map_kd": "color",
    b"map_d": "opacity",
    b"map_ke": "emissive",
    b"map_pr": "roughness",
    b"map_pm": "metallic",
    b"norm": "normal",
    b"map_bump": "bump",
    b"bump": "bump",
}
_PICTURES = (b"map_", b"bump", b"norm", b"disp", b"decal", b"refl")
_NUMBER = rb"\s+[-+]?[0-9.]+(?:e[-+]?\d+)?(?=\s)"
_OPTION = re.compile(
    rb"\s*-(?:(o|s|t|mm|bm|boost|texres)((?:%b){1,3})|(blend[uv]|cc|clamp|imfchan|type)\s+(\S+))"
    % _NUMBER,
    re.IGNORECASE,
)


@dataclass(slots=True)
class _Entry:
    """One "newmtl": its numbers, and the line number and arguments of each map."""

    library: Path
    values: dict[bytes, list[float]] = field(default_factory=dict)
    maps: dict[str, tuple[int, bytes]] = field(default_factory=dict)

    def number(self, keyword: bytes, default: float) -> float:
        return min(self.values[keyword][0], 1.0) if keyword in self.values else default

    def color(self, keyword: bytes, default: float) -> Color:
        red, green, blue = (self.values.get(keyword, [default]) * 3)[:3]
        return red, green, blue


def statements(data: bytes) -> Iterator[tuple[int, bytes, list[bytes]]]:
    """Yield the number, text and words of each OBJ or MTL statement, without comments."""
    begun: list[bytes] = []
    for number, line in enumerate(BytesIO(plain_text(data) + b"\n\n"), 1):
        if b"#" in line:
            line = re.split(rb"^\s*#|\s#(?!\S*\.[A-Za-z])", line, maxsplit=1)[0]  # Not "a #1.png".
        if (line := line.rstrip()).endswith(b"\\"):
            begun.append(line[:-1])
            continue
        if begun:
            line, begun = b" ".join([*begun, line]), []
        if words := line.split():
            yield number, line, words


def read_materials(
    libraries: Iterable[bytes], wanted: Iterable[bytes], source: Source
) -> dict[bytes, Material]:
    """Missing libraries and materials are warnings. Only wanted materials' pictures are opened."""
    entries: dict[bytes, _Entry] = {}
    paths = [path for line in dict.fromkeys(libraries) for path in _libraries(line, source)]
    for path in dict.fromkeys(paths):
        data = source.read(path)
        with within(str(path)):
            entries = _parse(data, path, source) | entries
    folded = {name.lower(): entry for name, entry in entries.items()}
    pictures, materials = _Pictures(source), {}
    for name in dict.fromkeys(wanted):
        if entry := entries.get(name) or folded.get(name.lower()):
            with within(str(entry.library)):
                materials[name] = _material(name.decode(errors="replace"), entry, pictures)
        elif name and paths:
            source.warn(f"the material {show(name)} is not defined, and is shown grey")
    return materials


def _libraries(line: bytes, source: Source) -> list[Path]:
    """The format separates names by spaces, but exporters also write one name with spaces."""
    text = line.decode(errors="replace").strip('"')
    try:
        return [source.references.find(text)]
    except MissingFile as error:
        names = re.split(rb'(?i)(?<=\.mtl)"?\s+', line)
        if len(names) > 1:
            return [path for name in names for path in _libraries(name, source)]
        source.warn(f"materials are left out: {error}")
        return []


def _parse(data: bytes, path: Path, source: Source) -> dict[bytes, _Entry]:
    entries, entry = {}, _Entry(path)
    for number, line, words in statements(data):
        keyword = words[0].lower()
        if keyword == b"newmtl":
            entry = entries[b" ".join(words[1:])] = _Entry(path)
        elif keyword.startswith(_PICTURES) and len(words) > 1:
            arguments = line.split(None, 1)[1].strip()
            source.references.note(_options_and_name(arguments)[1], path.parent)
            if keyword in _MAPS:
                entry.maps[_MAPS[keyword]] = number, arguments
        elif keyword in _VALUES and words[1:2] not in ([b"spectral"], [b"xyz"]):
            with within(f"line {number}"):
                values = _floats([word for word in words[1:] if word != b"-halo"], line)
            entry.values[keyword] = [max(value, 0.0) for value in values]
        elif not re.fullmatch(rb"[\w.]+", keyword):  # Exporters add many words of their own.
            source.warn(f"line {number} of {path.name} is ignored: {show(line)}")
    return entries


def _floats(words: list[bytes], line: bytes) -> list[float]:
    try:
        values = [float(word) for word in words]
    except ValueError:
        values = []
    if not values or not all(abs(value) < 1e30 for value in values):
        raise InputError(f"cannot understand {show(line)}")
    return values


def _options_and_name(arguments: bytes) -> tuple[dict[bytes, list[bytes]], str]:
    options, place = {}, 0
    while option := _OPTION.match(arguments, place):
        options[(option[1] or option[3]).lower()] = (option[2] or option[4]).lower().split()
        place = option.end()
    return options, arguments[place:].strip().strip(b'"').decode(errors="replace")


class _Pictures:
    """Decodes each file once, however many materials show it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._images: dict[str, Image] = {}

    def map(self, arguments: bytes, folder: Path) -> Map | None:
        options, name = _options_and_name(arguments)
        picture = optional_picture(name, self.source, folder)
        if picture is None:
            return None
        if picture.name not in self._images:
            self._images[picture.name] = decoded(picture, self.source)
        left, bottom, *_ = *_floats(options.get(b"o", [b"0"]), arguments), 0.0
        width, height, *_ = *_floats(options.get(b"s", [b"1"]), arguments), 1.0
        clamped = options.get(b"clamp") == [b"on"]
        return Map(
            self._images[picture.name],
            Sampler(wrap=("clamp", "clamp")) if clamped else Sampler(),
            transform=((width, 0.0, left), (0.0, height, 1 - height - bottom)),
        )

    def merged(self, channels: list[tuple[Map | None, int]]) -> Map | None:
        """Make one map from a channel of each of four, at the size of the largest."""
        given = [used for used, _ in channels if used is not None]
        if not given:
            return None
        height, width, _ = np.max([used.image.pixels.shape for used in given], axis=0).tolist()
        self.source.spend(width * height, "texture pixels")
        pixels = np.full((height, width, 4), 255, np.uint8)
        for place, (used, channel) in enumerate(channels):
            if used is not None:
                plane = used.image.pixels[..., channel]
                rows = np.arange(height) * plane.shape[0] // height
                pixels[..., place] = plane[rows][:, np.arange(width) * plane.shape[1] // width]
        first = given[0]
        return Map(Image(first.image.name, pixels), first.sampler, transform=first.transform)


def _material(name: str, entry: _Entry, pictures: _Pictures) -> Material:
    maps = {}
    for slot, (number, arguments) in entry.maps.items():
        with within(f"line {number}"):
            maps[slot] = pictures.map(arguments, entry.library.parent)
    color, opacity, glow = maps.get("color"), maps.get("opacity"), maps.get("emissive")
    rough, metal, normal = maps.get("roughness"), maps.get("metallic"), maps.get("normal")
    if normal is None and (bump := maps.get("bump")):
        if _holds_normals(bump.image.pixels):
            normal = bump
        else:
            pictures.source.warn(
                f"the height map {bump.image.name} is not supported, and is ignored"
            )

    # Exporters write any Kd beside a map, even black, and mean the map alone.
    red, green, blue = (1.0, 1.0, 1.0) if color else (min(c, 1.0) for c in entry.color(b"kd", 0.8))
    alpha = entry.number(b"d", 1 - entry.number(b"tr", 0.0) % 1)
    if opacity is not None:
        channel = 3 if _has_alpha(opacity) else 0
        color = pictures.merged([(color, 0), (color, 1), (color, 2), (opacity, channel)])
    cut_out = color is not None and _has_alpha(color)
    emissive = entry.color(b"ke", 0.0)
    return Material(
        name,
        (red, green, blue, alpha),
        metallic=1.0 if metal else entry.number(b"pm", 0.0),
        roughness=1.0 if rough else entry.number(b"pr", _roughness(entry)),
        emissive=(1.0, 1.0, 1.0) if glow and not any(emissive) else emissive,
        base_color_map=color,
        metallic_roughness_map=pictures.merged([(None, 0), (rough, 0), (metal, 0), (None, 0)]),
        normal_map=normal,
        emissive_map=glow,
        alpha_mode="blend" if alpha < 1 or opacity else "mask" if cut_out else "opaque",
        double_sided=True,
    )


def _roughness(entry: _Entry) -> float:
    """Match the width of Blinn-Phong's highlight (Walter and others, 2007)."""
    if not any(entry.color(b"ks", 1.0)):
        return 1.0
    return math.sqrt(math.sqrt(2 / (entry.values.get(b"ns", [30.0])[0] + 2)))


def _has_alpha(used: Map) -> bool:
    return bool(used.image.pixels[..., 3].min() < 255)


def _holds_normals(pixels: Pixels) -> bool:
    """Blender and others write normal maps as "bump". Those are blue, and heights are grey."""
    red, _, blue, _ = pixels[::4, ::4].sum(axis=(0, 1), dtype=np.int64).tolist()
    return bool(blue > 1.25 * red)
