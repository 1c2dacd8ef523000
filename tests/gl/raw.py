"""Raw OpenGL calls by ctypes, on whichever driver a moderngl context runs."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from rasterpipe.gl import enums as GL
from rasterpipe.gl.signatures import SIGNATURES

C_TYPES: dict[str, Any] = {
    "v": None,
    "B": ctypes.c_uint8,
    "b": ctypes.c_int8,
    "H": ctypes.c_uint16,
    "h": ctypes.c_int16,
    "I": ctypes.c_uint32,
    "i": ctypes.c_int32,
    "Q": ctypes.c_uint64,
    "q": ctypes.c_int64,
    "f": ctypes.c_float,
    "d": ctypes.c_double,
    "P": ctypes.c_void_p,
}


def _argument(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.ctypes.data
    if isinstance(value, str):
        return value.encode()
    if isinstance(value, list):
        return (ctypes.c_char_p * len(value))(*map(_argument, value))
    return value


class Raw:
    """`Raw(ctx).Enable(GL.BLEND)`. A pointer may be an array, bytes, text or a list of texts."""

    def __init__(self, ctx: Any) -> None:
        self.loader = ctx.mglo._context

    def __getattr__(self, name: str) -> Any:
        prototype = ctypes.CFUNCTYPE(*[C_TYPES[code] for code in SIGNATURES["gl" + name]])
        address = self.loader.load_opengl_function("gl" + name)
        assert address, f"the driver has no gl{name}"
        function = prototype(address)
        setattr(self, name, lambda *arguments: function(*map(_argument, arguments)))
        return getattr(self, name)

    def get(self, name: str, *arguments: Any, dtype: str = "i4", count: int = 1) -> Any:
        """Call a function whose last parameter is its output, and return a number or a list."""
        output = np.zeros(max(count, 16), dtype)
        getattr(self, name)(*arguments, output)
        return output[0].item() if count == 1 else output[:count].tolist()

    def gen(self, kind: str) -> Any:
        """`gen("Buffers")` returns one new name."""
        return self.get("Gen" + kind, 1, dtype="u4")

    def delete(self, kind: str, name: int) -> None:
        getattr(self, "Delete" + kind)(1, np.array([name], "u4"))

    def text(self, name: str, *arguments: Any) -> str:
        """Call a function that ends in (bufSize, length, string)."""
        output = ctypes.create_string_buffer(65536)
        getattr(self, name)(*arguments, len(output), None, output)
        return output.value.decode()

    def link(
        self,
        vertex: str | None,
        fragment: str | None = None,
        geometry: str | None = None,
        before_link: Callable[[int], object] | None = None,
    ) -> Any:
        """Compile and link, without checking the outcome, and return the program's name."""
        program = self.CreateProgram()
        sources = {
            GL.VERTEX_SHADER: vertex,
            GL.FRAGMENT_SHADER: fragment,
            GL.GEOMETRY_SHADER: geometry,
        }
        for stage, source in sources.items():
            if source is not None:
                shader = self.CreateShader(stage)
                self.ShaderSource(shader, 1, [source], None)
                self.CompileShader(shader)
                self.AttachShader(program, shader)
                self.DeleteShader(shader)
        if before_link:
            before_link(program)
        self.LinkProgram(program)
        return program
