"""A small framebuffer and short ways to draw into it, on any driver."""

import numpy as np

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw

VERSION = "#version 330\n"
VERTEX = """
    in vec4 position; in vec4 colour; out vec4 shade;
    void main() { gl_Position = position; shade = colour; }"""
FRAGMENT = "in vec4 shade; out vec4 result; void main() { result = shade; }"

RED, GREEN, BLUE, WHITE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1), (1, 1, 1, 1)


def rectangle(left=-1, bottom=-1, right=1, top=1, z=0):
    """Two counter-clockwise triangles."""
    corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
    return np.array([(*corners[i], z, 1) for i in (0, 1, 2, 0, 2, 3)], "f4")


def scatter(count, seed=1, reach=0.95):
    """Random positions inside the frustum, and random colours."""
    random = np.random.default_rng(seed)
    positions = np.hstack([random.uniform(-reach, reach, (count, 3)), np.ones((count, 1))])
    return positions.astype("f4"), random.random((count, 4), "f4")


def as_bytes(colour):
    return [round(255 * channel) for channel in colour]


class Stage:
    """RGBA8 colour, unless another format is given, with 24 bits of depth and 8 of stencil."""

    def __init__(self, ctx, size=32, samples=0, formats=(GL.RGBA8,)):
        self.ctx, self.gl, self.size, self.samples = ctx, Raw(ctx), size, samples
        self.formats = formats
        self.resolved = self._framebuffer(0) if samples else None
        self.framebuffer = self._framebuffer(samples)
        self.gl.Viewport(0, 0, size, size)
        self.clear()
        self.program = None

    def _framebuffer(self, samples):
        gl, size = self.gl, self.size
        name = gl.gen("Framebuffers")
        gl.BindFramebuffer(GL.FRAMEBUFFER, name)
        colours = {GL.COLOR_ATTACHMENT0 + i: format for i, format in enumerate(self.formats)}
        for point, format in (colours | {GL.DEPTH_STENCIL_ATTACHMENT: GL.DEPTH24_STENCIL8}).items():
            buffer = gl.gen("Renderbuffers")
            gl.BindRenderbuffer(GL.RENDERBUFFER, buffer)
            gl.RenderbufferStorageMultisample(GL.RENDERBUFFER, samples, format, size, size)
            gl.FramebufferRenderbuffer(GL.FRAMEBUFFER, point, GL.RENDERBUFFER, buffer)
        gl.DrawBuffers(len(colours), np.array(list(colours), "u4"))
        return name

    def clear(self, colour=(0, 0, 0, 0)):
        self.gl.ClearColor(*colour)
        self.gl.Clear(GL.COLOR_BUFFER_BIT | GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT)

    def use(self, vertex=VERTEX, fragment=FRAGMENT, geometry=None, captured=(), separate=False):
        """Link and use a program. `position` is attribute 0, and `colour` attribute 1."""
        gl = self.gl

        def prepare(program):
            gl.BindAttribLocation(program, 0, "position")
            gl.BindAttribLocation(program, 1, "colour")
            mode = GL.SEPARATE_ATTRIBS if separate else GL.INTERLEAVED_ATTRIBS
            gl.TransformFeedbackVaryings(program, len(captured), list(captured), mode)

        sources = [source and VERSION + source for source in (vertex, fragment, geometry)]
        self.program = gl.link(*sources, before_link=prepare)
        linked = gl.get("GetProgramiv", self.program, GL.LINK_STATUS)
        assert linked, gl.text("GetProgramInfoLog", self.program)
        gl.UseProgram(self.program)
        return self.program

    def location(self, name):
        return self.gl.GetUniformLocation(self.program, name)

    def buffer(self, target, data):
        name = self.gl.gen("Buffers")
        self.gl.BindBuffer(target, name)
        self.gl.BufferData(target, data.nbytes, np.ascontiguousarray(data), GL.STATIC_DRAW)
        return name

    def contents(self, target, dtype="f4"):
        size = self.gl.get("GetBufferParameteriv", target, GL.BUFFER_SIZE)
        data = np.zeros(size, "u1")
        self.gl.GetBufferSubData(target, 0, size, data)
        return data.view(dtype)

    def load(self, positions, colours=WHITE):
        """Bind a new vertex array. One colour for all vertices becomes the current value."""
        gl = self.gl
        if self.program is None:
            self.use()
        array = gl.gen("VertexArrays")
        gl.BindVertexArray(array)
        for index, values in ((1, np.array(colours, "f4")), (0, np.array(positions, "f4"))):
            if values.ndim == 1:
                gl.VertexAttrib4fv(index, values)
            else:
                self.buffer(GL.ARRAY_BUFFER, values)
                gl.VertexAttribPointer(index, values.shape[1], GL.FLOAT, False, 0, None)
                gl.EnableVertexAttribArray(index)
        return array

    def draw(self, positions, colours=WHITE, mode=GL.TRIANGLES):
        self.load(positions, colours)
        self.gl.DrawArrays(mode, 0, len(positions))

    def capture(self, draw, floats, mode=GL.POINTS):
        """Run `draw` under transform feedback, and return the buffer, which starts as -1."""
        name = self.buffer(GL.TRANSFORM_FEEDBACK_BUFFER, np.full(floats, -1, "f4"))
        self.gl.BindBufferBase(GL.TRANSFORM_FEEDBACK_BUFFER, 0, name)
        self.gl.BeginTransformFeedback(mode)
        draw()
        self.gl.EndTransformFeedback()
        assert self.gl.GetError() == 0
        return self.contents(GL.TRANSFORM_FEEDBACK_BUFFER)

    def count(self, target, draw):
        query = self.gl.gen("Queries")
        self.gl.BeginQuery(target, query)
        draw()
        self.gl.EndQuery(target)
        return self.gl.get("GetQueryObjectui64v", query, GL.QUERY_RESULT, dtype="u8")

    def _read(self, format, type, dtype, channels):
        data = np.zeros((self.size, self.size, *channels), dtype)
        self.gl.ReadPixels(0, 0, self.size, self.size, format, type, data)
        assert self.gl.GetError() == 0
        return data

    def pixels(self, slot=0, type=GL.UNSIGNED_BYTE):
        """Return [y, x, channel], resolved if there are samples."""
        gl, box = self.gl, (0, 0, self.size, self.size)
        gl.ReadBuffer(GL.COLOR_ATTACHMENT0 + slot)
        if self.samples:
            gl.BindFramebuffer(GL.DRAW_FRAMEBUFFER, self.resolved)
            gl.BlitFramebuffer(*box, *box, GL.COLOR_BUFFER_BIT, GL.NEAREST)
            gl.BindFramebuffer(GL.READ_FRAMEBUFFER, self.resolved)
        data = self._read(GL.RGBA, type, "f4" if type == GL.FLOAT else "u1", [4])
        gl.BindFramebuffer(GL.FRAMEBUFFER, self.framebuffer)
        return data

    def colours(self):
        """Return the distinct colours, as sorted lists of bytes."""
        return np.unique(self.pixels().reshape(-1, 4), axis=0).tolist()

    def depth(self):
        return self._read(GL.DEPTH_COMPONENT, GL.FLOAT, "f4", [])

    def stencil(self):
        return self._read(GL.STENCIL_INDEX, GL.UNSIGNED_BYTE, "u1", [])


def assert_alike(ours, theirs, levels=0):
    """Compare pictures, which must not be blank."""
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    assert theirs.any(), "the reference drew nothing"
    wrong = ~(np.abs(ours - theirs) <= levels).all(axis=-1)
    first = tuple(np.argwhere(wrong)[0]) if wrong.any() else ()
    assert not wrong.any(), (
        f"{wrong.sum()} pixels differ; {first} is {ours[first]}, not {theirs[first]}"
    )
