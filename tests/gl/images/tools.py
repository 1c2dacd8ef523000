"""Short ways to make images and read them back, on any driver."""

import numpy as np

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw

COMPONENTS = {GL.RG: 2, GL.RGB: 3, GL.BGR: 3, GL.RGBA: 4, GL.BGRA: 4}
COMPONENTS |= {GL.RG_INTEGER: 2, GL.RGB_INTEGER: 3, GL.RGBA_INTEGER: 4, GL.BGRA_INTEGER: 4}
TYPES = {
    "u1": GL.UNSIGNED_BYTE,
    "i1": GL.BYTE,
    "u2": GL.UNSIGNED_SHORT,
    "i2": GL.SHORT,
    "u4": GL.UNSIGNED_INT,
    "i4": GL.INT,
    "f2": GL.HALF_FLOAT,
    "f4": GL.FLOAT,
}


def noise(*shape, dtype="u1", seed=0):
    """Any integers of the type, or floats from a little below 0 to a little above 1."""
    random = np.random.default_rng(seed)
    if np.dtype(dtype).kind == "f":
        return random.uniform(-0.2, 1.2, shape).astype(dtype)
    limits = np.iinfo(dtype)
    return random.integers(limits.min, limits.max, shape, dtype, endpoint=True)


def difference(ours, theirs):
    assert np.shape(ours) == np.shape(theirs)
    return abs(np.asarray(ours, float) - theirs).max()


def enum(name):
    return getattr(GL, name)


class ImageCalls(Raw):
    def __init__(self, ctx):
        super().__init__(ctx)
        self.ctx = ctx
        self.GetError()
        self.PixelStorei(GL.PACK_ALIGNMENT, 1)
        self.PixelStorei(GL.UNPACK_ALIGNMENT, 1)
        self.Disable(GL.SCISSOR_TEST)

    def bind_new(self, target=GL.TEXTURE_2D):
        name = self.gen("Textures")
        self.BindTexture(target, name)
        return name

    def image(self, target, internal, data, format=GL.RGBA, type=None, level=0):
        """`data` is [..., x, component], with one leading axis for each further dimension."""
        size = data.shape[-2::-1]
        upload = getattr(self, f"TexImage{len(size)}D")
        data = np.ascontiguousarray(data)
        upload(target, level, internal, *size, 0, format, type or TYPES[data.dtype.str[1:]], data)

    def texture(self, internal, data, format=GL.RGBA, type=None, target=GL.TEXTURE_2D):
        name = self.bind_new(target)
        self.image(target, internal, data, format, type)
        return name

    def level(self, name, target=GL.TEXTURE_2D, level=0):
        return self.get("GetTexLevelParameteriv", target, level, enum("TEXTURE_" + name))

    def texels(self, format=GL.RGBA, dtype="u1", type=None, target=GL.TEXTURE_2D, level=0):
        """Return a bound texture as [z, y, x, component]."""
        size = [self.level(side, target, level) for side in ("DEPTH", "HEIGHT", "WIDTH")]
        data = np.zeros((*size, 1 if type else COMPONENTS.get(format, 1)), dtype)
        self.GetTexImage(target, level, format, type or TYPES[dtype], data)
        return data

    def renderbuffer(self, internal, width=8, height=8, samples=0):
        name = self.gen("Renderbuffers")
        self.BindRenderbuffer(GL.RENDERBUFFER, name)
        self.RenderbufferStorageMultisample(GL.RENDERBUFFER, samples, internal, width, height)
        return name

    def framebuffer(self, *textures, target=GL.FRAMEBUFFER, point=GL.COLOR_ATTACHMENT0):
        name = self.gen("Framebuffers")
        self.BindFramebuffer(target, name)
        for offset, texture in enumerate(textures):
            self.FramebufferTexture(target, point + offset, texture, 0)
        return name

    def attach(self, point, renderbuffer, target=GL.FRAMEBUFFER):
        self.FramebufferRenderbuffer(target, point, GL.RENDERBUFFER, renderbuffer)

    def status(self):
        return self.CheckFramebufferStatus(GL.FRAMEBUFFER)

    def pixels(self, width, height, format=GL.RGBA, dtype="u1", type=None, at=(0, 0)):
        data = np.zeros((height, width, 1 if type else COMPONENTS.get(format, 1)), dtype)
        self.ReadPixels(*at, width, height, format, type or TYPES[dtype], data)
        return data

    def buffer(self, target, data):
        name = self.gen("Buffers")
        self.BindBuffer(target, name)
        self.BufferData(target, data.nbytes, data, GL.STREAM_COPY)
        return name

    def draw(self, declarations, statements, size, units=None):
        """Cover `size` pixels of the bound framebuffer with a shader that sets `color`."""
        vertex = """#version 330
            void main() {
                gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1);
            }
        """
        fragment = f"#version 330\nout vec4 color; {declarations} void main() {{ {statements} }}"
        program = self.link(vertex, fragment)
        self.UseProgram(program)
        for name, unit in (units or {}).items():
            self.Uniform1i(self.GetUniformLocation(program, name), unit)
        self.BindVertexArray(self.gen("VertexArrays"))
        self.Viewport(0, 0, *size)
        self.DrawArrays(GL.TRIANGLES, 0, 3)

    def look_up(self, sampler, lookup):
        """Return the bytes of an expression in `t`, a sampler on unit 0."""
        self.framebuffer()
        self.attach(GL.COLOR_ATTACHMENT0, self.renderbuffer(GL.RGBA8, 1, 1))
        self.draw(f"uniform {sampler} t;", f"color = vec4({lookup});", (1, 1))
        return self.pixels(1, 1).ravel().tolist()
