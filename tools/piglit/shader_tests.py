"""piglit's `.shader_test` scripts, run through raw OpenGL on any moderngl context.

A script has a [require] section, shaders, perhaps [vertex data], and [test] commands. A script
that needs a command which is not here is skipped.
"""

import operator
import re
import sys
from array import array
from collections.abc import Callable, Sequence
from pathlib import Path

import moderngl
import numpy as np

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw
from tools.drivers import Profile
from tools.piglit.suite import Outcome
from tools.piglit.textures import TextureCommands

_STAGES = {
    "vertex shader": GL.VERTEX_SHADER,
    "geometry shader": GL.GEOMETRY_SHADER,
    "fragment shader": GL.FRAGMENT_SHADER,
}
_PASSTHROUGH = """
#if __VERSION__ >= 130
in vec4 piglit_vertex;
#else
attribute vec4 piglit_vertex;
#endif
void main() { gl_Position = piglit_vertex; }
"""
_SECTION = re.compile(r"^\[(require|test|vertex data|[a-z ]+ shader[a-z ]*)\].*\n", re.MULTILINE)
_LATE = re.compile(r"^(GL(SL)? ES|GLSL >= (1\.[45]|[34])|GL (CORE )?>= (3\.[1-9]|4))", re.MULTILINE)
_RELATIONS = {">=": operator.ge, "<": operator.lt, "==": operator.eq, ">": operator.gt}
_DTYPES = {"float": "f4", "int": "i4", "uint": "u4", "vec": "f4", "ivec": "i4", "uvec": "u4"}
_GL_TYPES = {"f4": GL.FLOAT, "i4": GL.INT, "u4": GL.UNSIGNED_INT}
_SUFFIXES = {"f4": "fv", "i4": "iv", "u4": "uiv"}


class Skip(Exception):
    """The script needs something that this driver or this runner lacks."""


class Failure(Exception):
    """The driver did not do what the script expects."""


def profile(path: Path) -> Profile:
    """Like piglit, choose the core profile for GLSL 1.40 and later, unless the script says not."""
    text = path.read_text(encoding="utf-8", errors="replace")
    return "core" if _LATE.search(text) and "\nGL COMPAT" not in text else "compatibility"


def run(ctx: moderngl.Context, path: Path) -> Outcome:
    try:
        Script(ctx, path.read_text(encoding="utf-8", errors="replace")).run()
    except Skip as reason:
        return Outcome("skip", str(reason))
    except Failure as reason:
        return Outcome("fail", str(reason))
    return Outcome("pass")


def _lines(text: str) -> list[str]:
    stripped = (line.partition("#")[0].strip(" \t;") for line in text.splitlines())
    return [line for line in stripped if line]


def _numbers(words: list[str], dtype: str) -> np.ndarray:
    """Hexadecimal gives the bits of a value, even of a float."""

    def bits(word: str) -> int:
        if dtype == "f4" and "x" not in word:
            number = float(word if "inf" in word else word.rstrip("f"))
            return int.from_bytes(array("f", [number]), sys.byteorder)
        return (int(word, 16) if "x" in word else int(word.rstrip("u").partition(".")[0])) % 2**32

    return np.array([bits(word) for word in words], "u4").view(dtype)


def _enum(name: str) -> int:
    name = name.removeprefix("GL_").replace("CLIP_PLANE", "CLIP_DISTANCE")
    return int(name) if name.isdigit() else getattr(GL, name)


class Script(TextureCommands):
    def __init__(self, ctx: moderngl.Context, text: str) -> None:
        self.ctx, self.gl = ctx, Raw(ctx)
        mask = self.gl.get("GetIntegerv", GL.CONTEXT_PROFILE_MASK)
        self.compatible = not mask & GL.CONTEXT_CORE_PROFILE_BIT
        pieces = _SECTION.split(text)
        self.sections = list(zip(pieces[1::2], pieces[2::2], strict=True))
        self.size = (250, 250)
        self.version = "110"
        self.tolerance = np.full(4, 0.01)
        self.picture: np.ndarray | None = None  # Read back at most once between draws.
        self.block_buffers: list[int] = []

    def section(self, name: str) -> list[str]:
        return [line for kind, text in self.sections if kind == name for line in _lines(text)]

    def run(self) -> None:
        for line in self.section("require"):
            self.require(line)
        commands = [self.parse(line) for line in self.section("test")]
        log = self.link()
        if ("link error" in self.section("test")) != (log is not None):
            raise Failure("the program linked" if log is None else log)
        if log is not None:
            return
        self.prepare()
        for line, command, words in commands:
            try:
                command(*words)
            except Failure as reason:
                raise Failure(f"{line}: {reason}") from None
            if error := self.gl.GetError():
                raise Failure(f"{line}: GL error {error:#x}")

    def require(self, line: str) -> None:
        match line.split():
            case ["GLSL", *es, ">=", number]:
                self.version = number.replace(".", "") + " es" * (bool(es) and number != "1.00")
            case ["SIZE", width, height]:
                self.size = int(width), int(height)
            case ["SSO", *_]:
                raise Skip("needs separate programs")
            case [limit, relation, number] if limit.startswith("GL_MAX"):
                if not _RELATIONS[relation](self.gl.get("GetIntegerv", _enum(limit)), int(number)):
                    raise Skip(f"needs {line}")
            case [extension] if extension.startswith("GL_"):
                if extension not in self.ctx.extensions:
                    raise Skip(f"needs {extension}")

    def parse(self, line: str) -> tuple[str, Callable[..., None], list[str]]:
        """Find the `do_` method that the most leading words name. The rest are its arguments."""
        words = re.sub(r"[(),;]", " ", line).split()
        for count in range(4, 0, -1):
            if command := getattr(self, "_".join(["do", *words[:count]]), None):
                return line, command, words[count:]
        raise Skip(f"needs the command '{line}'")

    def link(self) -> str | None:
        """Return the log if linking fails. A shader that does not compile fails the test."""
        gl = self.gl
        self.program = gl.CreateProgram()
        for kind, source in self.sections:
            if kind == "vertex shader passthrough":
                kind, source = "vertex shader", _PASSTHROUGH
            if "shader" not in kind:
                continue
            if kind not in _STAGES:
                raise Skip(f"needs a {kind}")
            if "#version " not in source:
                source = f"#version {self.version}\n{source}"
            shader = gl.CreateShader(_STAGES[kind])
            gl.ShaderSource(shader, 1, [source], None)
            gl.CompileShader(shader)
            if not gl.get("GetShaderiv", shader, GL.COMPILE_STATUS):
                raise Failure(gl.text("GetShaderInfoLog", shader).strip())
            gl.AttachShader(self.program, shader)
        gl.BindAttribLocation(self.program, 0, "piglit_vertex")
        gl.BindAttribLocation(self.program, 1, "piglit_texcoord")
        gl.LinkProgram(self.program)
        if gl.get("GetProgramiv", self.program, GL.LINK_STATUS):
            return None
        return str(gl.text("GetProgramInfoLog", self.program)).strip()

    def prepare(self) -> None:
        gl, ctx = self.gl, self.ctx
        self.target = ctx.framebuffer(
            ctx.renderbuffer(self.size), ctx.depth_renderbuffer(self.size)
        )
        self.target.use()
        self.target.clear()
        gl.Disable(GL.PROGRAM_POINT_SIZE)
        gl.UseProgram(self.program)
        self.rectangle_array, self.data_array = gl.gen("VertexArrays"), gl.gen("VertexArrays")
        self.rectangle_buffers = gl.gen("Buffers"), gl.gen("Buffers")
        for block in range(gl.get("GetProgramiv", self.program, GL.ACTIVE_UNIFORM_BLOCKS)):
            size = gl.get(
                "GetActiveUniformBlockiv", self.program, block, GL.UNIFORM_BLOCK_DATA_SIZE
            )
            self.block_buffers.append(gl.gen("Buffers"))
            gl.BindBufferBase(GL.UNIFORM_BUFFER, block, self.block_buffers[-1])
            gl.BufferData(GL.UNIFORM_BUFFER, size, bytes(size), GL.STATIC_DRAW)
            gl.UniformBlockBinding(self.program, block, block)
        if lines := self.section("vertex data"):
            self.upload_vertices(lines[0].split(), np.array([row.split() for row in lines[1:]]))

    def upload_vertices(self, columns: list[str], table: np.ndarray) -> None:
        gl, start = self.gl, 0
        gl.BindVertexArray(self.data_array)
        for column in columns:
            name, type, count = column.split("/")
            dtype, end = _DTYPES[type], start + int(count)
            data = _numbers(table[:, start:end].ravel().tolist(), dtype)
            location = gl.GetAttribLocation(self.program, name)
            if location < 0:
                raise Failure(f"attribute {name} is not active")
            gl.BindBuffer(GL.ARRAY_BUFFER, gl.gen("Buffers"))
            gl.BufferData(GL.ARRAY_BUFFER, data.nbytes, data, GL.STATIC_DRAW)
            if dtype == "f4":
                gl.VertexAttribPointer(location, int(count), GL.FLOAT, False, 0, None)
            else:
                gl.VertexAttribIPointer(location, int(count), _GL_TYPES[dtype], 0, None)
            gl.EnableVertexAttribArray(location)
            start = end

    def do_link(self, outcome: str) -> None:
        """`run` has checked it already."""

    def do_clear_color(self, *colour: str) -> None:
        self.gl.ClearColor(*map(float, colour))

    def do_clear_depth(self, depth: str) -> None:
        self.gl.ClearDepth(float(depth))

    def do_clear(self) -> None:
        self.picture = None
        self.gl.Clear(GL.COLOR_BUFFER_BIT | GL.DEPTH_BUFFER_BIT)

    def do_enable(self, name: str) -> None:
        self.gl.Enable(_enum(name))

    def do_disable(self, name: str) -> None:
        self.gl.Disable(_enum(name))

    def do_polygon_mode(self, face: str, mode: str) -> None:
        self.gl.PolygonMode(_enum(face), _enum(mode))

    def do_provoking_vertex(self, which: str) -> None:
        self.gl.ProvokingVertex(_enum(f"{which.upper()}_VERTEX_CONVENTION"))

    def do_hint(self, target: str, mode: str) -> None:
        self.gl.Hint(_enum(target), _enum(mode))

    def do_shade_model(self, model: str) -> None:
        self.gl.ShadeModel(_enum(model.upper()))

    def do_color(self, *colour: str) -> None:
        self.gl.Color4f(*map(float, colour))

    def do_light(self, light: str, name: str, type: str, *values: str) -> None:
        self.gl.Lightfv(GL.LIGHT0 + int(light), _enum(name), np.array(values, "f4"))

    def do_clip_plane(self, plane: str, *equation: str) -> None:
        self.gl.ClipPlane(GL.CLIP_DISTANCE0 + int(plane), np.array(equation, "f8"))

    def project(self, projection: Callable[..., None], *bounds: str | float) -> None:
        gl = self.gl
        gl.MatrixMode(GL.PROJECTION)
        gl.LoadIdentity()
        projection(*map(float, bounds))
        gl.MatrixMode(GL.MODELVIEW)
        gl.LoadIdentity()

    def do_ortho(self, *sides: str) -> None:
        self.project(self.gl.Ortho, *(sides or (0, self.size[0], 0, self.size[1])), -1, 1)

    def do_frustum(self, *bounds: str) -> None:
        self.project(self.gl.Frustum, *bounds)

    def do_tolerance(self, *channels: str) -> None:
        self.tolerance = np.array(channels, float)

    def uniform_property(self, name: str, which: int) -> int | None:
        index = self.gl.get("GetUniformIndices", self.program, 1, [name], dtype="u4")
        if index == GL.INVALID_INDEX:
            return None
        return int(
            self.gl.get("GetActiveUniformsiv", self.program, 1, np.array([index], "u4"), which)
        )

    def do_active_uniform(self, name: str, which: str, wanted: str) -> None:
        found = self.uniform_property(name, _enum(which))
        if found != _enum(wanted):
            raise Failure(f"found {found}")

    def do_uniform(self, type: str, name: str, *words: str) -> None:
        shape = re.fullmatch(r"(\D+)(\d)?(?:x(\d))?", type)
        assert shape, type
        is_matrix = shape[1] == "mat"
        rows, columns = int(shape[3] or shape[2] or 1), int(shape[2]) if is_matrix else 1
        dtype = "f4" if is_matrix else _DTYPES[shape[1]]
        values = _numbers(list(words[: rows * columns]), dtype)
        location = self.gl.GetUniformLocation(self.program, name)
        if location < 0:
            self.write_to_block(name, values.reshape(columns, rows))
        elif is_matrix:
            suffix = rows if rows == columns else f"{columns}x{rows}"
            getattr(self.gl, f"UniformMatrix{suffix}fv")(location, 1, False, values)
        else:
            getattr(self.gl, f"Uniform{rows}{_SUFFIXES[dtype]}")(location, 1, values)

    def write_to_block(self, name: str, columns: np.ndarray) -> None:
        element = 0
        if subscript := re.fullmatch(r"(.*)\[(\d+)\]", name):
            name, element = subscript[1], int(subscript[2])
        block, offset, array_stride, matrix_stride, row_major = (
            self.uniform_property(name, getattr(GL, f"UNIFORM_{which}")) or 0
            for which in ("BLOCK_INDEX", "OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE", "IS_ROW_MAJOR")
        )
        if block < 0 or self.uniform_property(name, GL.UNIFORM_SIZE) is None:
            raise Failure("this uniform is not active")
        self.gl.BindBuffer(GL.UNIFORM_BUFFER, self.block_buffers[block])
        for i, vector in enumerate(columns.T if row_major and len(columns) > 1 else columns):
            start = offset + element * array_stride + i * matrix_stride
            self.gl.BufferSubData(GL.UNIFORM_BUFFER, start, vector.nbytes, vector.tobytes())

    def draw(self, vertex_array: int, mode: int, first: int, count: int, instances: int) -> None:
        self.picture = None
        self.gl.BindVertexArray(vertex_array)
        self.gl.DrawArraysInstanced(mode, first, count, instances)

    def do_draw_arrays(self, mode: str, first: str, count: str, instances: str = "1") -> None:
        self.draw(self.data_array, _enum(mode), int(first), int(count), int(instances))

    do_draw_arrays_instanced = do_draw_arrays

    def rectangle(self, box: Sequence[float], instances: int = 1) -> None:
        """`box` is x, y, width and height, and perhaps the same for texture coordinates.

        As in piglit, a program without `piglit_vertex` gets the arrays of the fixed functions.
        """
        gl = self.gl
        arrays = [
            np.array([(i, j) for j in (y, y + height) for i in (x, x + width)], "f4")
            for x, y, width, height in np.reshape(box, (-1, 4))
        ]
        if self.compatible and gl.GetAttribLocation(self.program, "piglit_vertex") < 0:
            gl.BindVertexArray(0)
            gl.BindBuffer(GL.ARRAY_BUFFER, 0)
            kinds = {GL.VERTEX_ARRAY: gl.VertexPointer, GL.TEXTURE_COORD_ARRAY: gl.TexCoordPointer}
            for (kind, pointer), corners in zip(kinds.items(), arrays, strict=False):
                pointer(2, GL.FLOAT, 0, corners)
                gl.EnableClientState(kind)
            self.draw(0, GL.TRIANGLE_STRIP, 0, 4, instances)
            for kind in kinds:
                gl.DisableClientState(kind)
            return
        gl.BindVertexArray(self.rectangle_array)
        for location, corners in enumerate(arrays):
            gl.BindBuffer(GL.ARRAY_BUFFER, self.rectangle_buffers[location])
            gl.BufferData(GL.ARRAY_BUFFER, corners.nbytes, corners, GL.STREAM_DRAW)
            gl.VertexAttribPointer(location, 2, GL.FLOAT, False, 0, None)
            gl.EnableVertexAttribArray(location)
        self.draw(self.rectangle_array, GL.TRIANGLE_STRIP, 0, 4, instances)

    def do_draw_rect(self, *box: str) -> None:
        self.rectangle([float(each) for each in box[:4]])

    def do_draw_rect_tex(self, *boxes: str) -> None:
        self.rectangle([float(each) for each in boxes])

    def do_draw_rect_ortho(self, *box: str) -> None:
        self.do_draw_instanced_rect_ortho("1", *box)

    def do_draw_instanced_rect_ortho(self, instances: str, *box: str) -> None:
        x, y, width, height = 2 * np.array(box, float) / (self.size * 2)
        self.rectangle((x - 1, y - 1, width, height), int(instances))

    def probe(self, x: int, y: int, width: int, height: int, kind: str, *colour: str) -> None:
        if kind not in ("rgb", "rgba"):
            raise Skip(f"needs the command 'probe {kind}'")
        if self.picture is None:
            pixels = np.frombuffer(self.target.read(components=4), "u1")
            self.picture = pixels.reshape(self.size[1], self.size[0], 4)
        found = self.picture[y : y + height, x : x + width, : len(kind)] / 255
        wanted = np.array(colour[: len(kind)], float)
        wrong = (abs(found - wanted) > self.tolerance[: len(kind)]).any(axis=2)
        if wrong.any():
            row, column = np.argwhere(wrong)[0]
            raise Failure(f"({x + column}, {y + row}) is {found[row, column].round(3).tolist()}")

    def do_probe_depth(self, x: str, y: str, wanted: str) -> None:
        place = int(x), int(y), 1, 1, GL.DEPTH_COMPONENT, GL.FLOAT
        found = self.gl.get("ReadPixels", *place, dtype="f4")
        if not abs(found - float(wanted)) < 0.01:
            raise Failure(f"found {found}")

    def do_probe(self, kind: str, x: str, y: str, *colour: str) -> None:
        self.probe(int(float(x)), int(float(y)), 1, 1, kind, *colour)

    def do_probe_all(self, kind: str, *colour: str) -> None:
        self.probe(0, 0, *self.size, kind, *colour)

    do_probe_warn_all = do_probe_all  # A warning is no pass.

    def do_probe_rect(
        self, kind: str, x: str, y: str, width: str, height: str, *colour: str
    ) -> None:
        self.probe(int(x), int(y), int(width), int(height), kind, *colour)

    def do_relative_probe(self, kind: str, *words: str) -> None:
        pairs = zip(words[:2], self.size, strict=True)
        x, y = (min(int(np.float32(part) * np.float32(whole)), whole - 1) for part, whole in pairs)
        self.probe(x, y, 1, 1, kind, *words[2:])
