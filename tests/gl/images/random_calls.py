"""Seeded sequences of image calls, mostly valid, with a wrong argument here and there."""

import random

import numpy as np

from rasterpipe.gl import enums as GL
from tests.gl.images.tools import enum

NONSENSE = 0x7FF0
KINDS = ("Textures", "Samplers", "Renderbuffers", "Framebuffers")


def names(words, pattern="{}"):
    return [enum(pattern.format(word)) for word in words.split()]


FACES = names("POSITIVE_X NEGATIVE_Z", "TEXTURE_CUBE_MAP_{}")
FLAT = [*names("2D 2D 2D RECTANGLE 1D_ARRAY", "TEXTURE_{}"), *FACES]
IMAGES = {1: [GL.TEXTURE_1D], 2: FLAT, 3: [GL.TEXTURE_3D, GL.TEXTURE_2D_ARRAY]}
PROXIES = {
    1: [GL.PROXY_TEXTURE_1D],
    2: names("2D RECTANGLE 1D_ARRAY CUBE_MAP", "PROXY_TEXTURE_{}"),
    3: names("3D 2D_ARRAY", "PROXY_TEXTURE_{}"),
}
MULTISAMPLE = {2: GL.TEXTURE_2D_MULTISAMPLE, 3: GL.TEXTURE_2D_MULTISAMPLE_ARRAY}
TARGETS = [
    *names("1D 2D 2D 3D 1D_ARRAY 2D_ARRAY RECTANGLE CUBE_MAP BUFFER", "TEXTURE_{}"),
    *MULTISAMPLE.values(),
]
ARRAYS = names("1D 2D 2D_MULTISAMPLE", "TEXTURE_{}_ARRAY")
FRAMEBUFFERS = [GL.FRAMEBUFFER] * 4 + [GL.READ_FRAMEBUFFER, GL.DRAW_FRAMEBUFFER]
COLORS = names("0 0 0 1 7", "COLOR_ATTACHMENT{}")
POINTS = COLORS + names("DEPTH STENCIL DEPTH_STENCIL", "{}_ATTACHMENT")
RGTC = names("RED SIGNED_RED", "COMPRESSED_{}_RGTC1")
INTERNALS = names(
    "RGBA8 RGBA8 RGBA8 RGB RG16F SRGB8_ALPHA8 R8_SNORM RGB5_A1 R11F_G11F_B10F RGBA16UI R32I "
    "DEPTH_COMPONENT16 DEPTH_COMPONENT32F DEPTH24_STENCIL8"
)
DATA = [
    *[(GL.RGBA, GL.UNSIGNED_BYTE)] * 4,
    (GL.BGR, GL.FLOAT),
    (GL.RG_INTEGER, GL.SHORT),
    (GL.BGRA_INTEGER, GL.UNSIGNED_INT_2_10_10_10_REV),
    (GL.DEPTH_COMPONENT, GL.FLOAT),
    (GL.DEPTH_STENCIL, GL.UNSIGNED_INT_24_8),
]
BAD_DATA = [
    (NONSENSE, GL.FLOAT),
    (GL.RGBA, NONSENSE),
    (GL.RGBA, GL.UNSIGNED_SHORT_5_6_5),
    (GL.RGB, GL.UNSIGNED_INT_8_8_8_8),
    (GL.RGBA, GL.UNSIGNED_INT_10F_11F_11F_REV),
    (GL.RGBA_INTEGER, GL.FLOAT),
    (GL.DEPTH_STENCIL, GL.UNSIGNED_INT),
    (GL.DEPTH_COMPONENT, GL.UNSIGNED_INT_24_8),
]
PARAMETERS = {
    GL.TEXTURE_MIN_FILTER: names("NEAREST LINEAR LINEAR_MIPMAP_NEAREST"),
    GL.TEXTURE_MAG_FILTER: names("NEAREST LINEAR LINEAR_MIPMAP_NEAREST"),
    GL.TEXTURE_WRAP_S: names("REPEAT CLAMP_TO_EDGE CLAMP_TO_BORDER MIRRORED_REPEAT CLAMP"),
    GL.TEXTURE_MIN_LOD: [-3, 2],
    GL.TEXTURE_LOD_BIAS: [-3, 2],
    GL.TEXTURE_MAX_LEVEL: [-1, 0],
    GL.TEXTURE_BASE_LEVEL: [-1, 0],
    GL.TEXTURE_COMPARE_MODE: names("NONE COMPARE_REF_TO_TEXTURE LESS"),
    GL.TEXTURE_COMPARE_FUNC: names("NEVER GEQUAL NONE"),
    GL.TEXTURE_MAX_ANISOTROPY: [0, 4, 99],
    GL.TEXTURE_SWIZZLE_G: names("RED ONE ZERO RGB"),
    GL.TEXTURE_SWIZZLE_RGBA: names("BLUE RGB"),
    GL.TEXTURE_BORDER_COLOR: [0],
    GL.TEXTURE_IMMUTABLE_FORMAT: [0],
}
SIZES = "RED_SIZE BLUE_SIZE ALPHA_SIZE DEPTH_SIZE STENCIL_SIZE"
LEVEL_QUERIES = names(
    f"{SIZES} WIDTH HEIGHT DEPTH INTERNAL_FORMAT RED_TYPE ALPHA_TYPE DEPTH_TYPE SAMPLES "
    "FIXED_SAMPLE_LOCATIONS COMPRESSED COMPRESSED_IMAGE_SIZE SHARED_SIZE",
    "TEXTURE_{}",
)
RENDERBUFFER_QUERIES = names(f"{SIZES} WIDTH HEIGHT SAMPLES INTERNAL_FORMAT", "RENDERBUFFER_{}")
ATTACHMENT_QUERIES = names(
    f"{SIZES} OBJECT_TYPE COLOR_ENCODING TEXTURE_LEVEL TEXTURE_LAYER LAYERED TEXTURE_CUBE_MAP_FACE",
    "FRAMEBUFFER_ATTACHMENT_{}",
)
STORE = names("PACK_ALIGNMENT UNPACK_ROW_LENGTH PACK_SKIP_ROWS UNPACK_SKIP_IMAGES PACK_SWAP_BYTES")
STATE = names("DRAW_BUFFER DRAW_BUFFER1 READ_BUFFER ACTIVE_TEXTURE") + STORE
OUTPUT, PIXELS = "output", "pixels"


class Calls:
    """Each `call_*` method returns one call. An object appears as its kind and its number."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.faulty = False

    def one(self, good, bad=(NONSENSE,)):
        """Pick a bad value at times, though not twice in a call: errors have no set order."""
        if bad and not self.faulty and self.random.random() < 0.04:
            self.faulty = True
            return self.random.choice(bad)
        return self.random.choice(good)

    def any(self, *choices):
        return self.random.choice(choices)

    def object(self, kind, number=None):
        number = self.any(0, 1, 2) if number is None else number
        return self.one([(kind, number)] * 9 + [0], [9999])

    def level(self):
        return self.one([0] * 7 + [1], [-1, 15])

    def size(self, dimensions):
        return [self.one([4], [0, -1, 20000]) for _ in range(dimensions)]

    def box(self, dimensions):
        origin = [self.one([0], [-1, 1, 5]) for _ in range(dimensions)]
        return origin + [self.one([4, 4, 0], [-1, 5]) for _ in range(dimensions)]

    def image_target(self, n, proxies=False):
        return self.one(IMAGES[n] * 4 + PROXIES[n] * proxies, [*TARGETS, NONSENSE])

    def call_bind(self):
        number = self.random.randrange(len(TARGETS))
        return self.any(
            ("BindTexture", self.one([TARGETS[number]]), self.object("Textures", number)),
            ("BindRenderbuffer", self.one([GL.RENDERBUFFER]), self.object("Renderbuffers")),
            ("BindFramebuffer", self.one(FRAMEBUFFERS), ("Framebuffers", self.any(0, 1))),
            ("BindSampler", self.one([0, 5], [999]), self.object("Samplers")),
            ("ActiveTexture", self.one([GL.TEXTURE0], [GL.TEXTURE0 - 1, NONSENSE])),
        )

    def call_image(self):
        n = self.any(1, 2, 2, 2, 3)
        target, internal = self.image_target(n, True), self.one(INTERNALS + RGTC[:1])
        start = (target, self.level(), internal, *self.size(n), self.one([0], [1]))
        return (f"TexImage{n}D", *start, *self.one(DATA, BAD_DATA), PIXELS)

    def call_sub_image(self):
        n = self.any(1, 2, 2, 3)
        start = (self.image_target(n), self.level(), *self.box(n))
        return (f"TexSubImage{n}D", *start, *self.one(DATA, BAD_DATA), PIXELS)

    def call_storage(self):
        n = self.any(1, 2, 3)
        target, levels = self.image_target(n, True), self.one([1, 3], [0, 4])
        return (f"TexStorage{n}D", target, levels, self.one(INTERNALS), *self.size(n))

    def call_multisample(self):
        n = self.any(2, 3)
        start = (self.one([MULTISAMPLE[n]]), self.one([2, 4, 8], [0, 9]), self.one(INTERNALS))
        return (f"TexImage{n}DMultisample", *start, *self.size(n), self.any(0, 1, 1))

    def call_compressed(self):
        n = self.any(2, 2, 3)
        start, length = (self.image_target(n), self.level()), self.one([8 * 4 ** (n - 2)], [7])
        format = self.one(RGTC, [GL.RGBA8, GL.COMPRESSED_RED])
        return self.any(
            (f"CompressedTexImage{n}D", *start, format, *[4] * n, 0, length, PIXELS),
            (f"CompressedTexSubImage{n}D", *start, *[0] * n, *[4] * n, format, length, PIXELS),
        )

    def call_copy(self):
        n = self.any(1, 2, 2, 3)
        start = (self.image_target(n), self.level())
        if n < 3 and self.any(True, False):
            return (f"CopyTexImage{n}D", *start, self.one(INTERNALS), 0, 0, *self.size(n), 0)
        box = self.box(n)
        return (f"CopyTexSubImage{n}D", *start, *box[:n], -1, 1, *box[n:][:2])

    def call_parameter(self):
        kind, owner = self.any(("Tex", self.one(TARGETS)), ("Sampler", self.object("Samplers")))
        pname = self.one(list(PARAMETERS))
        if owner in MULTISAMPLE.values():  # These have no sampler state to ask about.
            return ("TexParameteri", owner, pname, self.any(*PARAMETERS.get(pname, [0])))
        value, form = self.any(*PARAMETERS.get(pname, [0])), self.any("i", "f")
        return self.any(
            (f"{kind}Parameter{form}", owner, pname, value),
            (f"{kind}Parameter{form}v", owner, pname, np.full(4, value, form + "4")),
            (f"Get{kind}Parameter{form}v", owner, pname, OUTPUT),
        )

    def call_renderbuffer(self):
        internal, samples = self.one([*INTERNALS, GL.STENCIL_INDEX8]), self.one([0, 0, 4], [-1, 9])
        return ("RenderbufferStorageMultisample", GL.RENDERBUFFER, samples, internal, *self.size(2))

    def call_attach(self):
        start = (self.one(FRAMEBUFFERS), self.one(POINTS, [GL.COLOR_ATTACHMENT8, GL.BACK]))
        number = self.random.randrange(len(TARGETS))
        texture, layer = self.object("Textures", number), self.one([0, 3, 4], [-1, 5000])
        target = self.one(FACES if TARGETS[number] == GL.TEXTURE_CUBE_MAP else [TARGETS[number]])
        if target in ARRAYS:  # llvmpipe lets these calls attach an array's first layer.
            target = GL.TEXTURE_2D
        # It also refuses a renderbuffer without both parts here, where OpenGL does not.
        point = GL.DEPTH_ATTACHMENT if start[1] == GL.DEPTH_STENCIL_ATTACHMENT else start[1]
        renderbuffer = (start[0], point, GL.RENDERBUFFER, self.object("Renderbuffers"))
        return self.any(
            *[("FramebufferRenderbuffer", *renderbuffer)] * 2,
            ("FramebufferTexture", *start, texture, self.one([0], [-1, 15])),
            (f"FramebufferTexture{self.any(1, 2, 2)}D", *start, target, texture, 0),
            ("FramebufferTexture3D", *start, target, texture, 0, layer),
            ("FramebufferTextureLayer", *start, texture, 0, layer),
            ("FramebufferTexture", *start, 0, 0),
        )

    def call_select(self):
        buffers = [self.one([*COLORS, 0], [GL.BACK, GL.FRONT, GL.COLOR_ATTACHMENT8, NONSENSE])]
        return self.any(
            ("DrawBuffer", *buffers),
            ("ReadBuffer", *buffers),
            ("DrawBuffers", self.one([0, 1, 2], [-1, 9]), np.array(buffers + COLORS[2:] * 3, "u4")),
        )

    def call_read(self):
        data = self.one(DATA, BAD_DATA)
        return self.any(
            ("ReadPixels", 0, 0, 4, 4, GL.STENCIL_INDEX, GL.UNSIGNED_BYTE, PIXELS),
            ("ReadPixels", -1, 0, self.one([0, 4], [-1]), 4, *data, PIXELS),
            ("GetTexImage", self.image_target(self.any(1, 2, 3)), self.level(), *data, PIXELS),
        )

    def call_operate(self):
        mask = self.one(names("COLOR COLOR DEPTH STENCIL", "{}_BUFFER_BIT"), [1])
        buffer = self.one(names("COLOR DEPTH STENCIL DEPTH_STENCIL"))
        filter, slot = self.one([GL.NEAREST, GL.LINEAR]), self.one([0], [-1, 1, 8])
        return self.any(
            ("BlitFramebuffer", 0, 0, 4, 4, 0, 0, 4, self.any(4, 4, 2), mask, filter),
            ("Clear", mask),
            (f"ClearBuffer{self.any('f', 'i', 'ui')}v", buffer, slot, PIXELS),
            ("ClearBufferfi", buffer, slot, 0.5, 1),
            ("GenerateMipmap", self.one(TARGETS)),
            ("PixelStorei", self.one(STORE), self.one([1, 2], [-1, 3])),
            ("ClampColor", self.one([GL.CLAMP_READ_COLOR]), self.one([0, 1, GL.FIXED_ONLY])),
            ("TexBuffer", self.one([GL.TEXTURE_BUFFER]), self.one(INTERNALS), self.one([0], [999])),
        )

    def call_query(self):
        n = self.any(1, 2, 2, 3)
        target = self.any(self.image_target(n, True), self.any(*MULTISAMPLE.values()))
        point = (self.one(FRAMEBUFFERS), self.one(POINTS))
        return self.any(
            *[("GetTexLevelParameteriv", target, self.level(), self.one(LEVEL_QUERIES), OUTPUT)]
            * 3,
            *[("GetFramebufferAttachmentParameteriv", *point, self.one(ATTACHMENT_QUERIES), OUTPUT)]
            * 2,
            ("GetRenderbufferParameteriv", GL.RENDERBUFFER, self.one(RENDERBUFFER_QUERIES), OUTPUT),
            ("CheckFramebufferStatus", self.one(FRAMEBUFFERS)),
            ("GetIntegerv", self.any(*STATE), OUTPUT),
        )

    def sequence(self, length):
        makers = [getattr(self, name) for name in dir(self) if name.startswith("call_")]
        makers += [self.call_image] * 3 + [self.call_query] * 3 + [self.call_bind, self.call_attach]
        calls = [("BindTexture", target, ("Textures", n)) for n, target in enumerate(TARGETS)]
        calls += [("BindRenderbuffer", GL.RENDERBUFFER, ("Renderbuffers", n)) for n in range(3)]
        calls += [("BindFramebuffer", GL.FRAMEBUFFER, ("Framebuffers", 0))]
        for _ in range(length):
            self.faulty = False
            calls.append(self.any(*makers)())
        return calls


def replay(gl, calls):
    """Return the error of each call, with what it returned and what it wrote."""
    objects = {(kind, n): gl.gen(kind) for kind in KINDS for n in range(len(TARGETS))}
    outcomes = []
    for name, *arguments in calls:
        output = np.zeros(4, "i4")
        special = objects | {OUTPUT: output, PIXELS: np.zeros(2**14, "u1")}
        given = [special[each] if isinstance(each, tuple | str) else each for each in arguments]
        result = getattr(gl, name)(*given)
        outcomes.append((gl.GetError(), result, output.tolist()))
    return outcomes
