"""Wild work for every kind of kernel. Each function yields what it read back."""

import itertools
from unittest import mock

import numpy as np

from rasterpipe.gl import enums as GL
from tests.gl.stage import Stage, rectangle, scatter
from tools.differential import sampling, state
from tools.differential.case import SHADER_HEAD, SIZE, Bench, Case, enum
from tools.differential.formats import FORMATS

LOWEST, HIGHEST = -(2**31), 2**31 - 1
FLOATS = np.array([0, 1, 1 - 2**-24, 1e-40, 2**15, 2**23, 2**31, 1e12, 3e38, np.inf, np.nan], "f4")
FLOATS = np.concatenate([FLOATS, -FLOATS])
INTEGERS = np.array([0, 1, 2, 3, 4, 5, 63, 64, 299, 300, 2**16, 2**28, 2**30, HIGHEST], "i4")
INTEGERS = np.concatenate([INTEGERS, ~INTEGERS])


def _spoiling(module, name):
    """Replace some of what a generator of ordinary numbers returns."""
    ordinary, random = getattr(module, name), np.random.default_rng(1)

    def spoiled(*arguments):
        numbers = ordinary(*arguments)
        chosen = random.random(numbers.shape) < random.choice([0.03, 0.3, 1])
        return np.where(chosen, random.choice(FLOATS, numbers.shape), numbers)

    return mock.patch.object(module, name, spoiled)


def _covering(module, traits):
    """Yield the numbers of variants, until no trait of the first thousand is new."""
    seen = set()
    for number in range(1000):
        if new := set(traits(module.variant(Case("guarded", number, 0)))) - seen:
            seen |= new
            yield number


def textures(ctx, client, more):
    def traits(chosen):
        filter, wrap = chosen.parameters["MIN_FILTER"], chosen.parameters["WRAP_S"]
        function = chosen.call.partition("(")[0]
        if "Size" in function or "Query" in function:
            return [function]
        is_filtered = "Fetch" not in function and "Gather" not in function
        pairs = [filter, wrap, chosen.anisotropic] if is_filtered else [function[:8]]
        return [function, *((chosen.kind, each) for each in pairs)]

    bench = Bench(ctx)
    with _spoiling(sampling, "_operands"):
        for number, draw in itertools.product([*_covering(sampling, traits), *more], range(4)):
            yield sampling.draw(bench, Case("guarded", number, draw))


def primitives(ctx, client, more):
    def traits(chosen):
        return [chosen.mode[:6], chosen.samples, chosen.depth, chosen.effect, chosen.draws_lines]

    bench = Bench(ctx)
    with _spoiling(state, "_vertices"):
        for number, draw in itertools.product([*_covering(state, traits), *more], range(6)):
            yield from state.draw(bench, Case("guarded", number, draw)).values()


def _with_wild_integers(bench, declarations, statements, **uniforms):
    source = f"""{SHADER_HEAD}{declarations}
        void main() {{ ivec4 i = floatBitsToInt(operand(0)); {statements} }}"""
    operands = np.random.default_rng(2).choice(INTEGERS, (1, SIZE, SIZE, 4))
    return bench.shade(source, operands, uniforms)


def fetches(ctx, client, more):
    bench = Bench(ctx)
    gl = bench.gl
    gl.ActiveTexture(GL.TEXTURE0)
    gl.BindTexture(GL.TEXTURE_BUFFER, gl.gen("Textures"))
    for format, size in itertools.product((GL.R8, GL.RG16, GL.RGBA32F), (1, 15, 64, 4801)):
        gl.ActiveTexture(GL.TEXTURE0)
        gl.TexBuffer(GL.TEXTURE_BUFFER, format, ctx.buffer(b"\x3f" * size).glo)
        statement = "result = floatBitsToUint(texelFetch(image, i.x));"
        yield _with_wild_integers(bench, "uniform samplerBuffer image;", statement)
    gl.ActiveTexture(GL.TEXTURE0)
    gl.TexImage2DMultisample(GL.TEXTURE_2D_MULTISAMPLE, 4, GL.RGBA8, 5, 3, True)
    gl.TexImage3DMultisample(GL.TEXTURE_2D_MULTISAMPLE_ARRAY, 8, GL.RG32F, 4, 4, 2, True)
    for kind, place in (("2DMS", "i.xy"), ("2DMSArray", "i.xyz"), ("3D", "i.xyz")):
        statement = f"result = floatBitsToUint(texelFetch(image, {place}, i.w));"
        yield _with_wild_integers(bench, f"uniform sampler{kind} image;", statement)


def indexing(ctx, client, more):
    bench = Bench(ctx)
    declarations = """
        struct Part { vec3 a; mat3 b[2]; };
        layout(std140) uniform Block { Part parts[300]; } blocks[2];
        uniform vec4 loose[5]; uniform int same;
        const float table[3] = float[](1, 2, 3);"""
    statements = """
        float scratch[300]; Part part; ivec4 j = i.yzwx;
        scratch[i.x] = blocks[i.y & 1].parts[i.x].b[i.y][i.z][i.w] + loose[i.x][i.y];
        scratch[same] += blocks[0].parts[same].a.z + loose[same].w;
        part.b[i.x][i.y][i.z] = table[i.w];
        result = floatBitsToUint(vec4(scratch[j.x], scratch[i.x], part.b[j.y][j.z].xy));"""
    for size, same in zip((4, 33_584, 33_600, 40_000), (LOWEST, HIGHEST, 300, -1), strict=True):
        ctx.buffer(np.arange(size // 4, dtype="f4")).bind_to_uniform_block(0)
        yield _with_wild_integers(bench, declarations, statements, same=same)


def vertices(ctx, client, more):
    stage, random = Stage(ctx), np.random.default_rng(3)
    gl = stage.gl
    stage.use(captured=["shade"])
    stage.load(scatter(50)[0], scatter(50)[1])
    formats = [(4, GL.FLOAT), (3, GL.UNSIGNED_BYTE), (3, GL.DOUBLE), (4, GL.INT_2_10_10_10_REV)]
    indices = [("u1", GL.UNSIGNED_BYTE), ("u2", GL.UNSIGNED_SHORT), ("u4", GL.UNSIGNED_INT)]
    for (count, type), _ in itertools.product(formats, range(12)):
        size, stride, offset, base, first = map(int, random.choice(INTEGERS[:14], 5))
        stage.buffer(GL.ARRAY_BUFFER, np.full(size % 307 + 1, 0x3F, "u1"))
        gl.VertexAttribPointer(1, count, type, True, stride, offset % 7)
        gl.VertexAttribDivisor(1, int(random.choice([0, 0, 0, 2])))
        dtype, index_type = indices[random.integers(3)]
        stage.buffer(GL.ELEMENT_ARRAY_BUFFER, random.choice(INTEGERS, 37).astype(dtype))

        def draw(first=first, base=base, index_type=index_type):
            gl.DrawArraysInstanced(GL.POINTS, 0, 70, 2)
            gl.DrawArrays(GL.POINTS, min(first, HIGHEST - 21), 21)
            gl.DrawElementsBaseVertex(GL.POINTS, 99, index_type, None, base)
            gl.DrawElementsBaseVertex(GL.POINTS, HIGHEST, index_type, 4, ~base)

        yield stage.capture(draw, int(random.choice([1, 27, 801, 2000])))
    gl.Enable(GL.PRIMITIVE_RESTART)
    for mode in (GL.LINE_LOOP, GL.TRIANGLE_FAN, GL.TRIANGLE_STRIP_ADJACENCY):
        gl.DrawElements(mode, HIGHEST, index_type, None)
    yield stage.pixels()


def layers(ctx, client, more):
    """A geometry shader that emits too much, to any layer, with any point size."""
    stage = Stage(ctx)
    gl = stage.gl
    geometry = """
        layout(triangles) in; layout(points, max_vertices = 5) out;
        in vec4 shade[]; out vec4 tint;
        void main() {
            for (int n = -2; n < 9; n++) {
                tint = shade[floatBitsToInt(shade[0].w)];
                gl_Position = gl_in[n].gl_Position;
                gl_Layer = int(tint.x);
                gl_PointSize = tint.y;
                gl_ClipDistance[int(tint.z)] = tint.w;
                EmitVertex();
            }
        }"""
    fragment = "in vec4 tint; out vec4 result; void main() { result = tint; }"
    stage.use(fragment=fragment, geometry="out float gl_ClipDistance[2];" + geometry)
    target = ctx.texture_array((67, 5, 3), 4)
    gl.BindFramebuffer(GL.FRAMEBUFFER, gl.gen("Framebuffers"))
    gl.FramebufferTexture(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, target.glo, 0)
    gl.Enable(GL.PROGRAM_POINT_SIZE)
    gl.Enable(GL.CLIP_DISTANCE1)
    for viewport in ((0, 0, 67, 5), (-9000, -9000, HIGHEST, HIGHEST), (HIGHEST, LOWEST, 9, 9)):
        gl.Viewport(*viewport)
        stage.draw(scatter(300)[0], np.random.default_rng(4).choice(FLOATS, (300, 4)))
        yield target.read()


def crowds(ctx, client, more):
    """Enough clipped triangles to fill the workers' lists, and the arena more than once."""
    stage, random = Stage(ctx, 65), np.random.default_rng(5)
    stage.gl.Enable(GL.DEPTH_TEST)
    stage.draw(scatter(3 * 150_000, reach=4)[0], (1, 0, 0, 1))
    stage.draw(random.choice(FLOATS, (30_000, 4)), random.choice(FLOATS, (30_000, 4)))
    yield stage.pixels()


def transfers(ctx, client, more):
    """The caller's memory has no slack at all."""
    gl, random = Bench(ctx).gl, np.random.default_rng(6)
    gl.PixelStorei(GL.PACK_ALIGNMENT, 1)
    pairs = [("RGBA8", "RGB8"), ("RGB8", "RGBA32F"), ("R16F", "R8"), ("RG32F", "RGB565")]
    pairs += [("COMPRESSED_RG_RGTC2", "RG8"), ("DEPTH_COMPONENT24", "DEPTH_COMPONENT16")]
    sizes = [(1, 1), (3, 2), (17, 5), (63, 3), (431, 417)]
    for (internal, outer), size in itertools.product(pairs, sizes):
        format = FORMATS[outer]
        texels = client(format.random_texels(random, size))
        data = enum(format.client), enum(format.type), texels
        gl.BindTexture(GL.TEXTURE_2D, gl.gen("Textures"))
        gl.TexImage2D(GL.TEXTURE_2D, 0, enum(internal), *size, 0, *data)
        if not format.is_depth:
            gl.GenerateMipmap(GL.TEXTURE_2D)
        gl.GetTexImage(GL.TEXTURE_2D, 0, *data)
        yield texels


def rectangles(ctx, client, more):
    """Blits, copies, reads and clears that lie partly or wholly outside their images."""
    stage, random = Stage(ctx, 63), np.random.default_rng(7)
    gl = stage.gl
    stage.draw(rectangle(), scatter(6)[1])
    other = ctx.framebuffer(ctx.texture((15, 3), 4, dtype="f2"), ctx.depth_texture((15, 3)))
    packed = ctx.buffer(reserve=9 * 7 * 3)
    gl.PixelStorei(GL.PACK_ALIGNMENT, 1)
    places = np.concatenate([INTEGERS, np.arange(-8, 70, 2)])
    for _ in range(300):
        corners, pixels = random.choice(places, 8).tolist(), client(np.zeros((7, 9, 3), "u1"))
        source, destination = random.permutation([stage.framebuffer, other.glo]).tolist()
        gl.BindFramebuffer(GL.READ_FRAMEBUFFER, source)
        gl.BindFramebuffer(GL.DRAW_FRAMEBUFFER, destination)
        gl.BlitFramebuffer(*corners, GL.COLOR_BUFFER_BIT, GL.NEAREST + int(random.integers(2)))
        gl.CopyTexImage2D(GL.TEXTURE_RECTANGLE, 0, GL.RGB8, *corners[:2], 9, 7, 0)
        gl.ReadPixels(*corners[:2], 9, 7, GL.RGB, GL.UNSIGNED_BYTE, pixels)
        gl.BindBuffer(GL.PIXEL_PACK_BUFFER, packed.glo)
        gl.ReadPixels(*corners[2:4], 9, 7, GL.RGB, GL.UNSIGNED_BYTE, None)
        gl.BindBuffer(GL.PIXEL_PACK_BUFFER, 0)
        gl.Enable(GL.SCISSOR_TEST)
        gl.Scissor(*corners[:2], *(side & HIGHEST for side in corners[2:4]))
        stage.clear(random.random(4))
        gl.Disable(GL.SCISSOR_TEST)
        yield from (pixels, packed.read())
    assert ctx.error == "GL_NO_ERROR"


WORK = [textures, primitives, fetches, indexing, vertices, layers, crowds, transfers, rectangles]
