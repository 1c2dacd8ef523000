"""How built-ins are declared: the specification's signatures, expanded when first asked for."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeAlias, TypeVar, cast

from msgspec import Struct

from rasterpipe.jit.value import Value
from rasterpipe.shader import ir
from rasterpipe.shader.types import VOID, Array, Base, Dimension, Numeric, Sampler, Type

Vector: TypeAlias = Sequence[Value]
Implementation: TypeAlias = Callable[[ir.Op, Sequence[Vector]], list[Value]]
Body = TypeVar("Body", bound=Callable[..., Any])


class Overload(Struct, frozen=True):
    parameters: tuple[Type, ...]
    result: Type
    # So many trailing parameters are `out`. The Op takes only the others, and its type is a
    # structure of the result (unless void) and then the outputs.
    outputs: int = 0
    constant: tuple[int, ...] = ()  # The arguments that must be constant expressions.
    since: int = 110
    since_es: int | None = 100
    until_es: int | None = None  # The last version of GLSL ES that has it.
    extensions: tuple[str, ...] = ()  # Any of these also provides it.
    fragment_only: bool = False


class Since(Struct, frozen=True):
    """Where a signature exists."""

    desktop: int
    es: int | None = None
    extensions: tuple[str, ...] = ()
    until_es: int | None = None


NEVER = 10_000  # In place of a version, for what only an extension provides.
ALWAYS, GLSL_120, GLSL_130 = Since(110, 100), Since(120, 300), Since(130, 300)
GPU_SHADER5 = Since(400, 310, ("GL_ARB_gpu_shader5",))

IMPLEMENTATIONS: dict[str, Implementation] = {}
_SIGNATURES: dict[str, list[tuple[str, Since, bool]]] = {}

_BASES: dict[str, Base] = {"": "float", "i": "int", "u": "uint", "b": "bool"}
# In a signature, genType is vecN and so on, vecV is a true vector, matCxR has C columns and R rows,
# and a leading g stands for nothing, i or u. A letter has one value throughout its signature.
_CHOICES = {"N": "1234", "V": "234", "C": "234", "R": "234", "g": ("", "i", "u")}


def declare(name: str, *signatures: str, since: Since = ALWAYS, fragment: bool = False) -> None:
    _SIGNATURES.setdefault(name, []).extend((text, since, fragment) for text in signatures)


def _parse_type(text: str) -> Type:
    if text in _BASES.values():
        return Numeric(text)  # type: ignore[arg-type]
    if match := re.fullmatch(r"(.?)vec(\d)", text):
        return Numeric(_BASES[match[1]], int(match[2]))
    if match := re.fullmatch(r"mat(\d)(?:x(\d))?", text):
        return Numeric("float", int(match[2] or match[1]), int(match[1]))
    if match := re.fullmatch(r"(.?)sampler(\w+?)(Array)?(Shadow)?", text):
        return Sampler(cast(Dimension, match[2]), _BASES[match[1]], bool(match[3]), bool(match[4]))
    if match := re.fullmatch(r"(\w+)\[(\d)]", text):
        return Array(_parse_type(match[1]), int(match[2]))
    assert text == "void", text
    return VOID


def _instances(signature: str) -> Iterator[str]:
    """Yield a generic signature once for each value of its placeholders."""
    text = re.sub(r"gen(.?)Type", lambda match: match[1].lower() + "vecN", signature)
    text = re.sub(r"\b(.?vec|mat)([NVCR])", r"\1{\2}", text)
    text = re.sub(r"}x([CR])", r"}x{\1}", text)
    text = re.sub(r"\bg(?=vec|sampler)", "{g}", text)
    letters = [letter for letter in _CHOICES if f"{{{letter}}}" in text]
    for values in itertools.product(*[_CHOICES[letter] for letter in letters]):
        yield text.format(**dict(zip(letters, values, strict=True)))


@cache
def _expand(name: str) -> tuple[Overload, ...]:
    found: dict[tuple[Type, ...], Overload] = {}
    for signature, since, fragment in _SIGNATURES[name]:
        for text in _instances(signature):
            result, _, rest = text.rstrip(")").partition(" (")
            words = [parameter.split() for parameter in rest.split(", ")]
            parameters = tuple(_parse_type(each[-1]) for each in words)
            overload = Overload(
                parameters,
                _parse_type(result),
                outputs=sum(each[0] == "out" for each in words),
                constant=tuple(i for i, each in enumerate(words) if each[0] == "const"),
                since=since.desktop,
                since_es=since.es,
                until_es=since.until_es,
                extensions=since.extensions,
                fragment_only=fragment,
            )
            found.setdefault(parameters, overload)
    return tuple(found.values())


def overloads(name: str) -> tuple[Overload, ...]:
    return _expand(name) if name in _SIGNATURES else ()


def names() -> list[str]:
    """Return the name of every function that is not a texture lookup or an operator."""
    return [name for name in _SIGNATURES if name in IMPLEMENTATIONS]


def each(body: Callable[..., Any], arguments: Sequence[Vector]) -> list[Value]:
    """Apply `body` to each component, repeating scalars. Several results come one after another."""
    size = max(map(len, arguments))
    results = [body(*[vector[i % len(vector)] for vector in arguments]) for i in range(size)]
    if isinstance(results[0], tuple):
        return [value for output in zip(*results, strict=True) for value in output]
    return results


def _decorator(
    adapt: Callable[[Callable[..., Any], ir.Op, Sequence[Vector]], list[Value]],
) -> Callable[..., Callable[[Body], Body]]:
    def decorator(
        *signatures: str, since: Since = ALWAYS, name: str = "", fragment: bool = False
    ) -> Callable[[Body], Body]:
        def register(body: Body) -> Body:
            glsl_name = name or re.sub(r"_(.?)", lambda match: match[1].upper(), body.__name__)
            IMPLEMENTATIONS[glsl_name] = lambda op, arguments: adapt(body, op, arguments)
            if signatures:
                declare(glsl_name, *signatures, since=since, fragment=fragment)
            return body

        return register

    return decorator


def _flat(result: Value | Vector) -> list[Value]:
    return [result] if isinstance(result, Value) else list(result)


# Each takes signatures, and names the built-in after the function in camel case unless given
# `name`. The body takes one component of each argument, whole arguments, or the Op and those.
componentwise = _decorator(lambda body, op, arguments: each(body, arguments))
whole = _decorator(lambda body, op, arguments: _flat(body(*arguments)))
typed = _decorator(lambda body, op, arguments: _flat(body(op, *arguments)))
