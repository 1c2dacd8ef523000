"""Options as changes to a scene's keys, made before those are checked."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from rasterpipe.errors import InputError
from rasterpipe.images import check_size
from rasterpipe.scene import schema
from rasterpipe.scene.checking import convert, show
from rasterpipe.scene.keys import Key
from rasterpipe.scene.options import Options

TOP_KEYS = schema.SceneFile.__struct_encode_fields__

_KEYS: dict[str, tuple[str, Any]] = {
    "samples": ("samples", schema.Samples),
    "background": ("background", schema.Background),
    "time": ("time", schema.Seconds),
    "frames": ("frames", schema.Frames),
    "fps": ("fps", schema.Fps),
    "turntable": ("turntable", bool),
    "orbit": ("camera.orbit", schema.Vec2),
    "zoom": ("camera.zoom", schema.Zoom),
}
# A name that stands for a table of one key, and which a deeper key turns into that table.
_SHORTHANDS = {"shader": "fragment"}


def override(data: dict[str, Any], options: Options, root: Key) -> None:
    """`set` goes first, so that the named options have the last word."""
    for name, value in _settings(options):
        _put(data, name if _steps(name)[0] in TOP_KEYS else f"uniforms.{name}", value, root)
    if options.camera is not None:
        data["camera"] = {"name": _checked(options, "camera", schema.Choice)}
    for option, (name, kind) in _KEYS.items():
        if getattr(options, option) is not None:
            _put(data, name, _checked(options, option, kind), root)
    if options.size is not None:
        data["size"] = _checked_size(options.size)
    if options.environment is not None:
        _put(data, "environment.file", os.path.abspath(options.environment), root)
    for definition in listed(options.define):
        name, equals, text = str(definition).partition("=")
        _put(data, ["defines", name], text if equals else True, root)


def up_axis(options: Options) -> schema.Axis | None:
    up = options.up.lower() if isinstance(options.up, str) else options.up
    axis: schema.Axis | None = convert(up, schema.Axis | None, Key(Path("up")))
    return axis


def loose_names(options: Options) -> list[str]:
    """Return the names in `set` that are no scene keys, and so were taken for uniforms."""
    return [name for name, _ in _settings(options) if _steps(name)[0] not in TOP_KEYS]


def listed(values: Any) -> list[Any]:
    """Take one text or path for a list of one, and not for a list of its letters."""
    return [values] if isinstance(values, str | os.PathLike) else list(values or ())


def _settings(options: Options) -> Iterator[tuple[str, Any]]:
    if isinstance(options.set, Mapping):
        for name, value in options.set.items():
            yield name, _from_working_directory(_plain(value, name))
        return
    for setting in listed(options.set):
        name, equals, text = map(str.strip, str(setting).partition("="))
        if not (name and equals):
            raise InputError(f"set: expected KEY=VALUE, not {show(setting)}")
        yield name, _from_working_directory(_parse(text))


def _parse(text: str) -> Any:
    """Read a TOML value, or else a list without its brackets, or else text without quotes."""
    for spelling in (text, f"[{text}]") if "," in text else (text,):
        with suppress(ValueError, RecursionError):
            return tomllib.loads(f"value = {spelling}")["value"]
    return float(text) if re.fullmatch(r"[+-]?(\.\d+|\d+\.)", text) else text


def _from_working_directory(value: Any) -> Any:
    """A file that is named on the command line is first looked for where that was typed."""
    is_file = isinstance(value, str) and os.path.splitext(value)[1] and os.path.isfile(value)
    return os.path.abspath(value) if is_file else value


def _plain(value: Any, name: str) -> Any:
    """Return Python's values, NumPy's and paths as a parser would give them."""

    def unwrap(item: Any) -> Any:
        return item.tolist() if hasattr(item, "tolist") else os.fspath(item)

    try:
        return _with_lists(msgspec.to_builtins(value, enc_hook=unwrap))
    except (TypeError, RecursionError):
        raise InputError(f"{name}: a scene cannot hold {value!r:.60}") from None


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_lists(part) for name, part in value.items()}
    return list(map(_with_lists, value)) if isinstance(value, list | tuple) else value


def _checked(options: Options, name: str, kind: Any) -> Any:
    value = _plain(getattr(options, name), name)
    convert(value, kind, Key(Path(name)))
    return value


def _checked_size(size: Any) -> list[int]:
    try:
        width, height = msgspec.convert(_plain(size, "size"), tuple[int, int])
    except msgspec.ValidationError:
        raise InputError(f"size must be (width, height) in pixels, not {size!r}") from None
    check_size(width, height)
    return [width, height]


def _steps(name: str) -> list[str]:
    """Split `objects[0].color`, which may also be written `objects.0.color`."""
    return re.findall(r"[^.\[\]]+", name) or [name]


def _put(data: Any, name: str | list[str], value: Any, key: Key) -> None:
    steps = _steps(name) if isinstance(name, str) else name
    for depth, step in enumerate(steps, 1):
        place: str | int = step
        following = steps[depth] if depth < len(steps) else None
        if isinstance(data, list):
            if not re.fullmatch(r"[0-9]{1,9}", step) or int(step) > len(data):
                problem = f"this list has {len(data)} entries, which count from 0"
                raise key.error(f"{problem}, so {show(step)} cannot be set")
            place = int(step)
            data.extend([{}] if place == len(data) else [])
        elif not isinstance(data, dict):
            raise key.error(f"this is {show(data)} and not a table, so {show(step)} cannot be set")
        elif following is not None:
            data.setdefault(step, [] if following.isdigit() else {})
            if step in _SHORTHANDS and isinstance(data[step], str) and Path(data[step]).suffix:
                data[step] = {_SHORTHANDS[step]: data[step]}
        if following is None:
            data[place] = value
        data, key = data[place], key / place
