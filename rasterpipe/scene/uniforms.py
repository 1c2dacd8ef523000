"""Uniform values as a scene writes them, checked against what a program declares."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import moderngl
import numpy as np

from rasterpipe.errors import suggest
from rasterpipe.scene import schema
from rasterpipe.scene.animation import Numbers, Track, has_key_frames, read_track
from rasterpipe.scene.checking import show
from rasterpipe.scene.keys import Key
from rasterpipe.scene.shaders import Shader
from rasterpipe.scene.textures import Buffer, Texture

MOST_NESTING = 16

_GL_SAMPLER_2D = 0x8B5E
_GL_INTEGERS_AND_BOOLS = {0x1404, 0x1405, *range(0x8B53, 0x8B5A), *range(0x8DC6, 0x8DC9)}
_DTYPES: dict[str, Any] = {"f": np.float32, "d": np.float64, "i": np.int32, "I": np.uint32}


@dataclass(frozen=True, slots=True)
class Value:
    """Numbers in GLSL's order, or textures. A colour may fill a vec3 as well as a vec4."""

    key: Key
    numbers: Numbers = ()
    textures: tuple[Texture | Buffer, ...] = ()
    colors: bool = False
    track: Track | None = None

    def at(self, time: float) -> "Value":
        return self if self.track is None else replace(self, numbers=self.track.at(time))


TextureFinder = Callable[[str, Key], Texture | Buffer]


def values_of(key: Key, **arrays: Any) -> dict[str, Value]:
    """Wrap vectors and matrices, the latter column by column."""
    return {
        name: Value(key / name, tuple(np.ravel(array, order="F").tolist()))
        for name, array in arrays.items()
    }


def read_values(table: Mapping[str, Any], key: Key, texture: TextureFinder) -> dict[str, Value]:
    """Flatten a table of uniforms to OpenGL's names, such as `lights[0].color`."""
    return {
        name: (_moving if isinstance(entry, dict) else _value)(entry, at, texture)
        for top, part in table.items()
        for name, entry, at in _members(top, part, key / top, MOST_NESTING - 1)
    }


def _value(entry: Any, key: Key, texture: TextureFinder) -> Value:
    items = list(_items(entry, key, MOST_NESTING))
    texts = [item for item in items if isinstance(item, str)]
    if not texts:
        return Value(key, numbers=tuple(items))
    if len(texts) < len(items):
        raise key.error("expected numbers, colours or textures, not a mixture")
    if any(text.startswith("#") for text in texts):
        return _colors(texts, key)
    return Value(key, textures=tuple(texture(text, key) for text in texts))


def _moving(table: dict[str, Any], key: Key, texture: TextureFinder) -> Value:
    frames = []

    def read(entry: Any, at: Key) -> Numbers:
        frames.append(_value(entry, at, texture))
        if frames[-1].textures:
            raise at.error("key frames hold numbers or colours, not textures")
        return frames[-1].numbers

    track = read_track(table, key, read)
    return Value(key, track.values[0], colors=any(frame.colors for frame in frames), track=track)


def _members(name: str, entry: Any, key: Key, depth: int) -> Iterator[tuple[str, Any, Key]]:
    _check_depth(depth, key)
    if isinstance(entry, dict) and not has_key_frames(entry):
        for member, part in entry.items():
            yield from _members(f"{name}.{member}", part, key / member, depth - 1)
    elif isinstance(entry, list) and entry and all(isinstance(part, dict) for part in entry):
        for index, part in enumerate(entry):
            yield from _members(f"{name}[{index}]", part, key / index, depth - 1)
    else:
        yield name, entry, key


def _items(entry: Any, key: Key, depth: int) -> Iterator[Any]:
    _check_depth(depth, key)
    if isinstance(entry, list):
        for part in entry:
            yield from _items(part, key, depth - 1)
    elif isinstance(entry, str) or (
        isinstance(entry, int | float) and abs(entry) <= schema.LARGEST
    ):
        yield entry
    else:
        raise key.error(f"expected finite numbers, a colour or a texture, not {show(entry)}")


def _check_depth(depth: int, key: Key) -> None:
    if depth < 0:
        raise key.error(f"this is nested more than {MOST_NESTING} deep")


def _colors(texts: list[str], key: Key) -> Value:
    for text in texts:
        if not re.match(schema.HEX_COLOR, text):
            raise key.error(f'expected a colour such as "#rrggbb", not {show(text)}')
    return Value(key, tuple(level for text in texts for level in schema.rgba(text)), colors=True)


def active_uniforms(program: moderngl.Program) -> dict[str, Any]:
    members = ((name, program[name]) for name in program)
    return {name: member for name, member in members if isinstance(member, moderngl.Uniform)}


def check_names(values: Mapping[str, Value], programs: Mapping[Shader, moderngl.Program]) -> None:
    """Refuse a value that none of these shaders could read.

    Drivers differ in which unused uniforms they drop, so one in the source is enough.
    """
    for name, value in values.items():
        if not any(
            shader.declares(name) or isinstance(program.get(name, None), moderngl.Uniform)
            for shader, program in programs.items()
        ):
            known = {name for program in programs.values() for name in active_uniforms(program)}
            whose = "the shader has no" if len(programs) == 1 else "no shader has a"
            raise value.key.error(f'{whose} uniform "{name}"{suggest(name, known)}')


def is_sampler(uniform: Any) -> bool:
    return uniform.fmt == "1i" and uniform.gl_type not in _GL_INTEGERS_AND_BOOLS


def textures_for(uniform: Any, value: Value) -> tuple[Texture | Buffer, ...]:
    if uniform.gl_type != _GL_SAMPLER_2D:
        raise value.key.error("a scene's textures are 2D, so this must be a sampler2D")
    if len(value.textures) < uniform.array_length:
        wanted = "a texture" if uniform.array_length == 1 else f"{uniform.array_length} textures"
        raise value.key.error(f"this is a sampler, so it needs the name of {wanted}")
    return value.textures[: uniform.array_length]


def pack(uniform: Any, value: Value, shader: Shader) -> bytes:
    """Return the bytes for a uniform that is not a sampler."""
    if value.textures:
        raise value.key.error("this is not a sampler, so it needs numbers and not a texture")
    numbers = np.array(value.numbers, np.float64)
    if value.colors and uniform.dimension == 3:
        numbers = numbers.reshape(-1, 4)[:, :3].ravel()
    needed = uniform.dimension * uniform.array_length
    if len(numbers) != needed and not _is_trimmed(uniform, len(numbers), shader):
        wanted = "1 number" if needed == 1 else f"{needed} numbers"
        raise value.key.error(f"the shader's uniform takes {wanted}, not {len(numbers)}")
    if value.track and uniform.fmt[-1] in "iI":
        numbers = np.floor(numbers)
    return to_bytes(numbers[:needed], uniform.fmt[-1], value.key)


def pack_offer(uniform: Any, numbers: Numbers) -> bytes | None:
    """Return the bytes for a value that we only offer, if the uniform's type can take it."""
    needed = uniform.dimension * uniform.array_length
    if needed > len(numbers):
        return None
    return np.array(numbers[:needed]).astype(_DTYPES[uniform.fmt[-1]]).tobytes()


def _is_trimmed(uniform: Any, given: int, shader: Shader) -> bool:
    """Tell whether the values fit an array whose unused end the driver has dropped."""
    elements, left_over = divmod(given, uniform.dimension)
    if left_over or elements < uniform.array_length:
        return False
    return shader.declared_length(uniform.name) in (None, elements)


def to_bytes(numbers: Any, code: str, key: Key) -> bytes:
    """Convert to the type with this `struct` code, refusing what an integer cannot hold."""
    dtype = _DTYPES[code]
    if code in "iI" and numbers.dtype != dtype:
        limits = np.iinfo(dtype)
        if np.any((numbers != np.floor(numbers)) | (numbers < limits.min) | (numbers > limits.max)):
            raise key.error(f"the shader takes whole numbers from {limits.min} to {limits.max}")
    with np.errstate(over="ignore"):
        return np.ascontiguousarray(numbers, dtype).tobytes()
