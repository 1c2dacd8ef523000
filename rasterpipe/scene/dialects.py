"""What other programs put around a shader, and the uniforms that they give it."""

import re
from collections.abc import Mapping

from rasterpipe.scene.animation import Instant, Numbers
from rasterpipe.scene.sources import Line, Source, directive

DEFAULT_VERSION = "330 core"

CHANNELS = tuple(f"iChannel{number}" for number in range(4))
SHADERTOY = {
    "iResolution": "vec3",
    "iTime": "float",
    "iGlobalTime": "float",
    "iTimeDelta": "float",
    "iFrame": "int",
    "iFrameRate": "float",
    "iMouse": "vec4",
    "iDate": "vec4",
    "iSampleRate": "float",
    "iChannelTime": "float",
    "iChannelResolution": "vec3",
} | dict.fromkeys(CHANNELS, "sampler2D")

# WebGL has these, and GLSL 3.30 does not.
_PACKING = {f"{way}{kind}2x16" for way in ("pack", "unpack") for kind in ("Half", "Snorm", "Unorm")}
_ARRAYS = ("iChannelTime", "iChannelResolution")


def offers(instant: Instant, size: tuple[int, int]) -> dict[str, Numbers]:
    """Return the uniforms of Shadertoy, glslViewer and GLSL Sandbox. The date is always one day."""
    time = instant.time
    names = {
        ("iResolution", "resolution"): (*size, 1.0),
        ("iTime", "iGlobalTime", "u_time", "time"): (time,),
        ("iTimeDelta", "u_delta"): (1 / instant.fps,),
        ("iFrame", "u_frame"): (instant.step,),
        ("iFrameRate",): (instant.fps,),
        ("iDate",): (2000, 0, 1, time),
        ("u_date",): (2000, 1, 1, time),
        ("iSampleRate",): (44100,),
        ("iChannelTime",): (time,) * 4,
    }
    return {name: value for aliases, value in names.items() for name in aliases}


def is_shadertoy(source: Source) -> bool:
    return "mainImage" in source.words


def is_embedded(source: Source) -> bool:
    """Tell whether this is GLSL ES, which links with nothing else."""
    return source.version in ("100", "300 es")


def with_macros(source: Source, macros: Mapping[str, str], version: str | None = None) -> Source:
    """Put macros after the `#version`, and supply one if there is none."""
    lines = [
        Line(f"#define {name} {body}", f"the macro {name}", 1) for name, body in macros.items()
    ]
    if source.version is None:
        first = Line(f"#version {version or DEFAULT_VERSION}", source.name, 1)
        return source.inserted(0, [first, *lines])
    return source.inserted(_after_last(source, ("version",)), lines)


def with_main(source: Source) -> Source:
    """Give a Shadertoy shader the uniforms that it uses, and a `main` that calls `mainImage`."""
    if not is_shadertoy(source):
        return source
    old = source.version in ("100", "110", "120")
    head = ["precision highp float;", "precision highp int;"] if is_embedded(source) else []
    if source.version == DEFAULT_VERSION and source.words & _PACKING:
        head.append("#extension GL_ARB_shading_language_packing : enable")
    if "HW_PERFORMANCE" in source.words and not re.search(r"define\s+HW_PERFORMANCE", source.code):
        head.append("#define HW_PERFORMANCE 1")
    has_main = re.search(r"\bvoid\s+main\s*\(", source.code)
    for name, kind in SHADERTOY.items():
        own = re.search(rf"\b(?:{kind}|define)\s+{name}\b", source.code) if has_main else None
        if name in source.words and name not in source.uniform_words and not own:
            head.append(f"uniform {kind} {name}{'[4]' if name in _ARRAYS else ''};")
    target = "gl_FragColor" if old else "rasterpipe_color"
    tail = [
        "",
        "" if old else f"out vec4 {target};",
        f"void main() {{ {target} = vec4(0.0); mainImage({target}, gl_FragCoord.xy); }}",
    ]
    # A fault in our lines can only come from the user's `mainImage`.
    entry = source.lines[source.code.count("\n", 0, source.code.rindex("mainImage"))]
    entry = entry._replace(is_added=True)
    if not has_main:
        source = Source(source.name, (*source.lines, *(entry._replace(text=t) for t in tail)))
    index = _after_last(source, ("version", "extension"))
    return source.inserted(index, [entry._replace(text=text) for text in head])


def _after_last(source: Source, words: tuple[str, ...]) -> int:
    """Return the first line after these directives that is under no condition."""
    depth, index, pending = 0, 0, False
    for number, code in enumerate(source.code.split("\n"), 1):
        word = directive(code)
        depth += (word in ("if", "ifdef", "ifndef")) - (word == "endif")
        pending = pending or word in words
        if pending and depth == 0:
            index, pending = number, False
    return index


def texture_sizes(sizes: Mapping[str, tuple[int, int]]) -> dict[str, Numbers]:
    """Return the uniforms that tell the sizes of the textures on these samplers."""
    channels = [(*sizes[name], 1) if name in sizes else (0, 0, 0) for name in CHANNELS]
    named: dict[str, Numbers] = {f"{name}Resolution": size for name, size in sizes.items()}
    return named | {"iChannelResolution": tuple(number for each in channels for number in each)}
