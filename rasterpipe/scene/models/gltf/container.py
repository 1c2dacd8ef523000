"""A .gltf or .glb file's bytes to its checked JSON and its binary chunk."""

import struct
from typing import TypeVar

import msgspec

from rasterpipe.errors import InputError
from rasterpipe.scene.models.gltf.schema import EXTENSIONS, Document, Header
from rasterpipe.scene.models.source import Source, plain_text

_Kind = TypeVar("_Kind", bound=Header)


def unpack(data: bytes, source: Source) -> tuple[Document, memoryview | None]:
    binary = None
    if data.startswith(b"glTF"):
        data, binary = _chunks(memoryview(data))
    elif source.path.suffix.lower() == ".glb" and b"{" not in data[:8]:
        raise InputError('this is not a GLB file, which begins with "glTF"')
    text = plain_text(data.rstrip(b"\0"))
    _check(_parse(text, Header), source)
    return _parse(text, Document), binary


def _chunks(data: memoryview) -> tuple[bytes, memoryview | None]:
    if len(data) < 12:
        raise InputError("the file is cut short in its header")
    version, length = struct.unpack_from("<II", data, 4)
    if version != 2:
        raise InputError(f"this is GLB version {version}, and only version 2 is read")
    if length > len(data):
        raise InputError(f"the file is cut short: it has {len(data):,} of its {length:,} bytes")
    chunks: dict[bytes, memoryview] = {}
    rest = data[12:length]
    for _ in range(2):  # Any later chunks belong to extensions.
        if len(rest) >= 8:
            size, kind = struct.unpack_from("<I4s", rest)
            if size > len(rest) - 8:
                raise InputError(f"a chunk of {size:,} bytes runs past the end of the file")
            chunks[kind], rest = rest[8 : 8 + size], rest[8 + size :]
    if b"JSON" not in chunks:
        raise InputError("the file has no JSON chunk")
    return bytes(chunks[b"JSON"]), chunks.get(b"BIN\0")


def _parse(text: bytes, kind: type[_Kind]) -> _Kind:
    try:
        # Not strict, since the specification lets an integer be written as 1.0.
        return msgspec.json.decode(text, type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"this is not valid glTF 2.0: {error}") from None
    except msgspec.DecodeError as error:
        raise InputError(f"this is not valid JSON: {error}") from None
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it as UTF-8") from None
    except RecursionError:
        raise InputError("its JSON is nested too deeply") from None


def _check(header: Header, source: Source) -> None:
    for version, known in ((header.asset.version, "2."), (header.asset.min_version, "2.0")):
        if not f"{version}.".startswith(known):
            raise InputError(f"this is glTF {version[:20]}, and only 2.0 is read")
    if missing := [name for name in header.extensions_required if name not in EXTENSIONS]:
        raise InputError(f"it requires an extension that is not supported: {', '.join(missing)}")
    for name in header.extensions_used:
        if name not in EXTENSIONS:
            source.warn(f"the optional extension {name} is not supported, and is ignored")
