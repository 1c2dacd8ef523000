"""Plain data to the schema's types, or an error that names the key at fault."""

import json
from collections.abc import Iterable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from rasterpipe.errors import InputError, suggest
from rasterpipe.scene.keys import Key
from rasterpipe.scene.schema import KeyFrames, Table

_KINDS = {str: "a string", bool: "true or false", list: "a list", dict: "a table"}


def convert(value: Any, kind: Any, key: Key) -> Any:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError:
        raise _explain(value, kind, key) from None


def show(value: Any) -> str:
    """Quote a value briefly, much as the file spells it."""
    if isinstance(value, dict):
        return "a table"
    try:
        text = json.dumps(value, ensure_ascii=False, default=str)
    except (RecursionError, ValueError):
        return "this"
    return text if len(text) <= 60 else f"{text[:57]}..."


def _explain(value: Any, kind: Any, key: Key) -> InputError:
    """Find the innermost key at which `value` fails to be a `kind`.

    msgspec's own message leaves out the names in named tables, and suggests nothing.
    """
    for option in alternatives(kind):
        if get_origin(option) is Literal and {type(value), type(get_args(option)[0])} == {str}:
            return key.error(f"unknown value {show(value)}{suggest(value, get_args(option))}")
        if isinstance(value, dict) and _is_table(option):
            fields = {field.encode_name: field for field in msgspec.structs.fields(option)}
            for name in map(str, value):
                if name not in fields:
                    return (key / name).error(f"unknown key{suggest(name, fields)}")
            for name, field in fields.items():
                if field.required and name not in value:
                    return key.error(f'the key "{name}" is missing')
        for step, part, part_kind in _parts(value, option):
            try:
                msgspec.convert(part, part_kind)
            except msgspec.ValidationError:
                return _explain(part, part_kind, key / step)
    return key.error(f"expected {_describe(kind)}, not {show(value)}")


def _is_table(kind: Any) -> bool:
    return isinstance(kind, type) and get_origin(kind) is None and issubclass(kind, Table)


def alternatives(kind: Any) -> list[Any]:
    """Return the plain types that a union or an annotated type allows."""
    if get_origin(kind) is Annotated:
        return alternatives(get_args(kind)[0])
    if get_origin(kind) in (Union, UnionType):
        return [option for member in get_args(kind) for option in alternatives(member)]
    return [kind]


def _parts(value: Any, kind: Any) -> Iterable[tuple[str | int, Any, Any]]:
    """Return each entry of a table or list, with the type that `kind` asks of it."""
    origin, arguments = get_origin(kind), get_args(kind)
    if isinstance(value, dict) and _is_table(kind):
        types = {field.encode_name: field.type for field in msgspec.structs.fields(kind)}
        return ((name, part, types[name]) for name, part in value.items())
    if isinstance(value, dict) and origin is dict:
        return ((name, part, arguments[1]) for name, part in value.items())
    if isinstance(value, list) and origin is list:
        return ((index, part, arguments[0]) for index, part in enumerate(value))
    if isinstance(value, list) and origin is tuple and len(value) == len(arguments):
        return zip(range(len(value)), value, arguments, strict=True)
    return ()


def _describe(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return str(arguments[-1].description or _describe(arguments[0]))
    if origin in (Union, UnionType):
        return " or ".join(
            _describe(each) for each in arguments if each not in (NoneType, KeyFrames)
        )
    if origin is Literal:
        return f"one of {', '.join(map(show, arguments))}"
    if origin is list and _is_table(arguments[0]):
        return "a list of tables, each under a header in [[double brackets]]"
    if origin is tuple:
        return f"a list of {len(arguments)}"
    return "a table" if _is_table(kind) else _KINDS[origin or kind]
