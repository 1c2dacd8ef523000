"""Tiles of a depth map that are drawn as before are left alone, which must never show."""

import numpy as np
import pytest

import rasterpipe
from rasterpipe.device import frame, queue
from rasterpipe.device.storage import Image, Storage
from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw

SIDE, LAYERS = 150, 2
VERTEX = "#version 330\nin vec3 p; void main() { gl_Position = vec4(p, 1); }"
FRAGMENT = "#version 330\nvoid main() {}"
TO_LAYERS = """#version 330
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
void main() {
    for (int i = 0; i < 3; i++) {
        gl_Layer = int(gl_in[0].gl_Position.z > 0.0);
        gl_Position = gl_in[i].gl_Position;
        EmitVertex();
    }
}"""


def new_map(gl, target, format):
    gl.BindTexture(target, texture := gl.gen("Textures"))
    if target == GL.TEXTURE_2D_MULTISAMPLE:
        gl.TexImage2DMultisample(target, 4, format, SIDE, SIDE, 1)
    elif target == GL.TEXTURE_2D_ARRAY:
        gl.TexStorage3D(target, 1, format, SIDE, SIDE, LAYERS)
    else:
        gl.TexStorage2D(target, 1, format, SIDE, SIDE)
    return texture


def new_framebuffer(gl, texture):
    gl.BindFramebuffer(GL.FRAMEBUFFER, framebuffer := gl.gen("Framebuffers"))
    gl.FramebufferTexture(GL.FRAMEBUFFER, GL.DEPTH_STENCIL_ATTACHMENT, texture, 0)
    gl.DrawBuffer(GL.NONE)
    gl.ReadBuffer(GL.NONE)
    return framebuffer


def passes(ctx, target, format, seed, read):
    """Yield the map and a count after each pass. Between like passes, something else happens."""
    gl, random = Raw(ctx), np.random.default_rng(seed)
    is_layered = target == GL.TEXTURE_2D_ARRAY
    program = ctx.program(VERTEX, FRAGMENT, TO_LAYERS if is_layered else None)
    vertices = random.uniform(-1, 1, (18, 3)).astype("f4")
    array = ctx.vertex_array(program, buffer := ctx.buffer(vertices), "p")
    source = new_framebuffer(gl, new_map(gl, target, format))
    gl.ClearBufferfi(GL.DEPTH_STENCIL, 0, 0.25, 3)
    texture = new_map(gl, target, format)
    twin, own = new_framebuffer(gl, texture), new_framebuffer(gl, texture)
    gl.Viewport(0, 0, SIDE, SIDE)
    gl.Enable(GL.DEPTH_TEST)
    gl.StencilOp(GL.KEEP, GL.KEEP, GL.INCR)
    query = ctx.query(samples=True)

    def draw(clear=GL.DEPTH_BUFFER_BIT):
        gl.Clear(clear)
        for first in (0, 9):
            array.render(first=first, vertices=9)

    def changed(call, new, old, clear=GL.DEPTH_BUFFER_BIT):
        """Return a pass that differs from the usual one in a single piece of state."""
        return lambda: (call(*new), draw(clear), call(*old))

    def enabled(switch, **options):
        return changed(lambda on: (gl.Enable if on else gl.Disable)(switch), [1], [0], **options)

    def move():
        vertices.put(random.integers(vertices.size), random.uniform(-1, 1))
        buffer.write(vertices)
        draw()

    def draw_scissored():
        gl.Clear(GL.DEPTH_BUFFER_BIT)
        enabled(GL.SCISSOR_TEST, clear=0)()

    def count():
        with query:
            draw()

    def draw_through_twin():
        gl.BindFramebuffer(GL.FRAMEBUFFER, twin)
        gl.ClearBufferfi(GL.DEPTH_STENCIL, 0, 0.5, 0)
        gl.BindFramebuffer(GL.FRAMEBUFFER, own)

    def blit(bits):
        gl.BindFramebuffer(GL.READ_FRAMEBUFFER, source)
        gl.BlitFramebuffer(*(20, 20, 90, 90) * 2, bits, GL.NEAREST)

    def upload():
        texel = GL.DEPTH_STENCIL, GL.UNSIGNED_INT_24_8, b"\7\7\7\7"
        gl.BindTexture(target, texture)
        if is_layered:
            gl.TexSubImage3D(target, 0, 70, 70, 1, 1, 1, 1, *texel)
        else:
            gl.TexSubImage2D(target, 0, 70, 70, 1, 1, *texel)

    gl.Scissor(30, 10, 70, 100)
    gl.PolygonOffset(1, 64)
    events = [
        move,
        count,
        draw_scissored,
        lambda: gl.Clear(GL.DEPTH_BUFFER_BIT),
        lambda: array.render(first=1, vertices=6),
        lambda: (draw(), array.render(first=1, vertices=6)),
        lambda: draw(GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT),
        changed(gl.ClearDepth, [0.6], [1]),
        changed(gl.DepthFunc, [GL.ALWAYS], [GL.LESS]),
        changed(gl.DepthMask, [0], [1]),
        changed(gl.Viewport, [0, 0, SIDE, 99], [0, 0, SIDE, SIDE]),
        changed(gl.PolygonMode, [GL.FRONT_AND_BACK, GL.LINE], [GL.FRONT_AND_BACK, GL.FILL]),
        *map(enabled, [GL.SCISSOR_TEST, GL.CULL_FACE, GL.POLYGON_OFFSET_FILL]),
        draw_through_twin,
    ]
    # After any of these the stencil is not known to be zero, so they take turns to come first.
    stencil_events = [
        enabled(GL.STENCIL_TEST),
        lambda: gl.ClearBufferiv(GL.STENCIL, 0, np.array([5], "i4")),
        lambda: blit(GL.STENCIL_BUFFER_BIT),
        *[upload] * (target != GL.TEXTURE_2D_MULTISAMPLE),
    ]
    random.shuffle(events)
    first = seed % len(stencil_events)
    later = [*stencil_events[first:], *stencil_events[:first], lambda: blit(GL.DEPTH_BUFFER_BIT)]
    for event in events + later:
        for step in (draw, event, draw):
            step()
            yield read(), query.samples if step is count else 0
    # A stencil that is cleared with the depth lets tiles be remembered again.
    for event in later:
        for step in (None, event, None):
            step() if step else draw(GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT)
            yield read(), 0
    assert gl.GetError() == 0


@pytest.mark.parametrize(
    ("seed", "target", "format", "in_waves"),
    [
        (0, GL.TEXTURE_2D, GL.DEPTH24_STENCIL8, False),
        (1, GL.TEXTURE_2D, GL.DEPTH24_STENCIL8, True),
        (2, GL.TEXTURE_2D_MULTISAMPLE, GL.DEPTH32F_STENCIL8, False),
        (3, GL.TEXTURE_2D_ARRAY, GL.DEPTH24_STENCIL8, False),
    ],
    ids=["plain", "waves", "samples", "layers"],
)
def test_remembering_tiles_changes_no_byte(monkeypatch, seed, target, format, in_waves):
    images, make, claim = [], Image.__init__, Storage.claim

    def make_and_note(image, *arguments):
        make(image, *arguments)
        images.append(image)

    def read():
        return images[-1].texels(images[-1].storage.readable()).tobytes()

    def run():
        ctx = rasterpipe.create_context()
        try:
            return list(passes(ctx, target, format, seed, read))
        finally:
            ctx.release()

    def claim_as_fresh(storage, *arguments):
        claim(storage, *arguments)
        storage.derived.clear()

    monkeypatch.setattr(Image, "__init__", make_and_note)
    if in_waves:
        monkeypatch.setattr(frame, "MAX_WAVE_JOBS", 1)
        monkeypatch.setattr(queue, "_SMALL_JOB", 30)
    remembered = run()
    monkeypatch.setattr(Storage, "claim", claim_as_fresh)
    pairs = enumerate(zip(remembered, run(), strict=True))
    assert [step for step, (ours, fresh) in pairs if ours != fresh] == []
    assert len(set(remembered)) > 12
