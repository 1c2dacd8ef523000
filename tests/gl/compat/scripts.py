"""Seeded random programs of the compatibility profile, as lists of calls for either driver."""

import numpy as np

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw

SIDE = 64
MODES = range(GL.POINTS, GL.POLYGON + 1)
FILLED = range(GL.TRIANGLES, GL.POLYGON + 1)
FLAGGED = GL.TRIANGLES, GL.QUADS, GL.POLYGON  # llvmpipe heeds edge flags in strips too, wrongly.
STATE = {"CURRENT_COLOR": 4, "CURRENT_NORMAL": 3, "CURRENT_TEXTURE_COORDS": 4, "EDGE_FLAG": 1}
STATE |= {"CURRENT_RASTER_POSITION": 4, "CURRENT_RASTER_COLOR": 4, "LIST_BASE": 1}


def play(ctx, calls):
    """Return the picture, some state, and the errors that the calls leave."""
    gl = Raw(ctx)
    target = ctx.framebuffer(ctx.renderbuffer((SIDE, SIDE)), ctx.depth_renderbuffer((SIDE, SIDE)))
    target.use()
    target.clear()
    gl.GetError()
    errors = []
    for name, *arguments in calls:
        result = getattr(gl, name)(*arguments)
        errors += [result] * (name == "GetError")
    state = [
        gl.get("GetFloatv", getattr(GL, name), dtype="f4", count=count)
        for name, count in STATE.items()
    ]
    picture = np.frombuffer(target.read(components=4), np.uint8).reshape(SIDE, SIDE, 4)
    return picture, np.hstack(state), [*errors, gl.GetError()]


def assert_like_llvmpipe(compatible, reference, calls, theirs=None, stray=2):
    """`stray` pixels may differ, where an edge passes through a centre."""
    picture, state, errors = play(compatible, calls)
    expected, expected_state, expected_errors = reference.compatible(play, theirs or calls)
    assert errors == expected_errors
    np.testing.assert_allclose(state, expected_state, atol=1e-4)
    assert (abs(picture.astype(int) - expected).max(axis=2) > 2).sum() <= stray
    assert expected.any()


def pick(random, choices):
    choices = list(choices)
    return choices[random.integers(len(choices))]


def outline(random, mode, count):
    """Return vertices that make convex quads and polygons, of either winding."""
    if mode in (GL.QUADS, GL.POLYGON):
        each = 4 if mode == GL.QUADS else max(count, 1)
        shapes = []
        for _ in range(count // each + 1):
            angles = np.sort(random.uniform(0, 2 * np.pi, each))[:: pick(random, (1, -1))]
            ring = np.column_stack([np.cos(angles), np.sin(angles)])
            shapes.append(random.uniform(-0.5, 0.5, 2) + random.uniform(0.2, 0.45) * ring)
        flat = np.vstack(shapes)[:count]
    else:
        flat = random.uniform(-0.4, 0.4, 2) + random.uniform(-0.5, 0.5, (count, 2))
    return np.column_stack([flat, random.uniform(-0.9, 0.9, count)]).astype("f4")


def color(random):
    values = random.uniform(0.1, 1, 4)
    return pick(
        random,
        [
            ("Color4f", *values),
            ("Color4dv", values),
            ("Color4ubv", (values * 255).astype("u1")),
            ("Color3s", *(values[:3] * 32767).astype(int).tolist()),
            ("Color3uiv", (values * 2**32).astype("u4")),
        ],
    )


def run(random, modes=MODES):
    mode = pick(random, modes)
    calls, colors = [("Begin", mode)], pick(random, (0, 0.3, 1))
    for vertex in outline(random, mode, random.integers(1, 10)):
        if random.random() < colors:
            calls.append(color(random))
        if mode in FLAGGED and random.random() < 0.1:
            calls.append(("EdgeFlag", int(random.random() < 0.7)))
        calls.append(pick(random, [("Vertex3fv", vertex), ("Vertex3d", *vertex.tolist())]))
    return [*calls, ("End",), ("EdgeFlag", 1)]


def change(random):
    switch = pick(random, ("Enable", "Disable"))
    conventions = GL.FIRST_VERTEX_CONVENTION, GL.LAST_VERTEX_CONVENTION
    return pick(
        random,
        [
            color(random),
            color(random),
            ("Normal3f", *random.random(3)),
            ("TexCoord2f", *random.random(2)),
            (switch, GL.CULL_FACE),
            (switch, GL.DEPTH_TEST),
            ("ShadeModel", pick(random, (GL.FLAT, GL.SMOOTH))),
            ("ProvokingVertex", pick(random, conventions)),
            ("PolygonMode", GL.FRONT_AND_BACK, pick(random, (GL.FILL, GL.FILL, GL.LINE, GL.POINT))),
            ("Rectf", *random.uniform(-0.9, -0.5, 2), *random.uniform(-0.9, -0.5, 2)),
        ],
    )


def immediate(random, steps=16, modes=MODES):
    calls = []
    for _ in range(steps):
        calls += run(random, modes) if random.random() < 0.5 else [change(random)]
    return calls


def array_draw(random, in_buffers, modes=MODES):
    """The arrays are the calls' own arguments, so they live as long as the script."""
    mode, count, first = pick(random, modes), int(random.integers(3, 13)), int(random.integers(3))
    vertices = np.vstack([np.zeros((first, 3), "f4"), outline(random, mode, count)])
    colors = random.integers(30, 256, (first + count, 4), "u1")
    flags = (random.random(first + count) < 0.8).astype("u1")
    order, calls = pick(random, (4, GL.BGRA)), []
    for name, (stem, data, *form) in enumerate(
        [
            ("Vertex", vertices, 3, GL.FLOAT),
            ("Color", colors, order, GL.UNSIGNED_BYTE),
            ("EdgeFlag", flags),
        ],
        100,
    ):
        buffered = in_buffers and random.random() < 0.8
        calls.append(("BindBuffer", GL.ARRAY_BUFFER, name * buffered))
        if buffered:
            calls.append(("BufferData", GL.ARRAY_BUFFER, data.nbytes, data, GL.STATIC_DRAW))
        calls.append((f"{stem}Pointer", *form, 0, None if buffered else data))
    arrays = [GL.VERTEX_ARRAY, GL.COLOR_ARRAY, GL.EDGE_FLAG_ARRAY][
        : random.integers(1, 3 + (mode in FLAGGED))
    ]
    calls += [("EnableClientState", each) for each in arrays]
    indices = np.arange(first, first + count, dtype="u2")
    draws = [
        [("DrawArrays", mode, first, count)],
        [("DrawElements", mode, count, GL.UNSIGNED_SHORT, indices)],
        [("DrawElementsBaseVertex", mode, count, GL.UNSIGNED_SHORT, indices - first, first)],
        [("Begin", mode), *[("ArrayElement", int(each)) for each in indices], ("End",)],
    ]
    draws = draws[: 3 + (order == 4)]  # llvmpipe's glArrayElement overlooks GL_BGRA.
    calls += [*pick(random, draws), *[("DisableClientState", each) for each in arrays]]
    return [*calls, color(random), ("EdgeFlag", 1)]  # The draw leaves those undefined.


def arrays(random, steps=5):
    calls = []
    for _ in range(steps):
        calls += [change(random), *array_draw(random, random.random() < 0.5)]
    return calls


def lists(random):
    calls, modes = [], [mode for mode in MODES if mode != GL.QUADS]  # Lists cut those otherwise.
    for name in range(1, 5):
        body = immediate(random, 3, modes)
        body += [("CallList", int(random.integers(1, name)))] if name > 1 else []
        body += array_draw(random, False, modes) if random.random() < 0.3 else []
        body += [("Translatef", *random.uniform(-0.01, 0.01, 3)), *immediate(random, 2, modes)]
        mode = pick(random, (GL.COMPILE, GL.COMPILE_AND_EXECUTE))
        calls += [("NewList", name, mode), *body, ("EndList",), change(random)]
    for _ in range(3):
        calls += [color(random), ("CallList", int(random.integers(1, 6))), *immediate(random, 1)]
    return [*calls, ("ListBase", 1), ("CallLists", 2, GL.UNSIGNED_BYTE, np.array([2, 0], "u1"))]


def unlisted(calls):
    """Write out what lists would do. llvmpipe's own lose colours where they merge vertices."""
    bodies, done, draft, base = {}, [], None, 0
    for call in calls:
        match call:
            case "NewList", name, mode:
                draft = bodies[name] = []
                continue
            case ("EndList",):
                draft = None
                continue
            case "CallList", number:
                parts = bodies.get(number, [])
            case "CallLists", _, _, numbers:
                parts = [part for each in numbers for part in bodies[base + each]]
            case "ListBase", base:
                parts = [call]
            case _:
                parts = [call]
        if draft is not None:
            draft += parts
        if draft is None or mode == GL.COMPILE_AND_EXECUTE:
            done += parts
    return done


def pixels(random):
    calls = [("Enable", GL.BLEND), ("BlendFunc", GL.SRC_ALPHA, GL.ONE_MINUS_SRC_ALPHA)]
    calls += [("Enable", GL.DEPTH_TEST), ("DepthFunc", GL.LEQUAL), *run(random, FILLED)]
    for _ in range(6):
        data = random.integers(0, 256, 4096, "u1")
        width, height = random.integers(1, 24, 2).tolist()
        place = random.uniform(-1.05, 1, 3)
        format = pick(random, (GL.RGBA, GL.RGB, GL.BGRA, GL.LUMINANCE, GL.LUMINANCE_ALPHA))
        calls += [
            color(random),
            pick(random, [("RasterPos3f", *place), ("WindowPos2f", *(place[:2] * 40 + 25))]),
            ("PixelStorei", GL.UNPACK_ALIGNMENT, pick(random, (1, 4))),
            ("PixelStorei", GL.UNPACK_LSB_FIRST, pick(random, (0, 1))),
            ("PixelStorei", GL.UNPACK_ROW_LENGTH, 32),
            ("PixelStorei", GL.UNPACK_SKIP_PIXELS, pick(random, (0, 3))),
            ("PixelZoom", pick(random, (1, 1, 2, -1)), pick(random, (1, 1, 3, -1))),
            ("PixelTransferf", GL.RED_SCALE, pick(random, (1, 1, 0.5))),
            ("PixelTransferf", GL.BLUE_BIAS, pick(random, (0, 0, 0.25))),
        ]
        draw = pick(
            random,
            [
                [("Bitmap", width, height, *random.uniform(-3, 3, 2), 24.5, 1, data)] * 2,
                [("DrawPixels", width, height, format, GL.UNSIGNED_BYTE, data)],
                [("CopyPixels", 20, 20, width, height, GL.COLOR)],
            ],
        )
        listed = [("NewList", 1, GL.COMPILE), *draw, ("EndList",), ("CallList", 1)]
        calls += pick(random, (draw, listed))
    return calls


def textures(random):
    """Four squares, each with a texture of an old format, past its edges."""
    calls = [
        ("Enable", GL.TEXTURE_2D),
        ("TexEnvi", GL.TEXTURE_ENV, GL.TEXTURE_ENV_MODE, GL.MODULATE),
    ]
    for name, (x, y) in enumerate([(-1, -1), (0, -1), (-1, 0), (0, 0)], 7):
        internal = pick(random, INTERNAL_FORMATS)
        format = pick(random, (GL.RGBA, GL.RGB, GL.ALPHA, GL.LUMINANCE, GL.LUMINANCE_ALPHA))
        mipmapped, filter = random.random() < 0.3, pick(random, (GL.NEAREST, GL.LINEAR))
        parameters = {
            GL.GENERATE_MIPMAP: mipmapped,
            GL.TEXTURE_MIN_FILTER: GL.LINEAR_MIPMAP_LINEAR if mipmapped else filter,
            GL.TEXTURE_MAG_FILTER: filter,
            GL.TEXTURE_WRAP_S: GL.CLAMP,
            GL.TEXTURE_WRAP_T: pick(random, (GL.CLAMP, GL.REPEAT)),
        }
        data = random.integers(0, 256, 256, "u1")
        calls += [("BindTexture", GL.TEXTURE_2D, name), color(random)]
        calls += [("TexParameteri", GL.TEXTURE_2D, *map(int, each)) for each in parameters.items()]
        calls += [
            ("TexParameterfv", GL.TEXTURE_2D, GL.TEXTURE_BORDER_COLOR, random.random(4, "f4")),
            ("TexImage2D", GL.TEXTURE_2D, 0, internal, 8, 8, 0, format, GL.UNSIGNED_BYTE, data),
            ("Begin", GL.QUADS),
        ]
        for s, t in (0, 0), (1, 0), (1, 1), (0, 1):
            calls += [("TexCoord2f", 1.6 * s - 0.31, 1.6 * t - 0.31), ("Vertex2i", x + s, y + t)]
        calls.append(("End",))
    return calls


INTERNAL_FORMATS = [1, 2, 3, 4, GL.ALPHA, GL.ALPHA16, GL.LUMINANCE, GL.LUMINANCE8, GL.INTENSITY]
INTERNAL_FORMATS += [GL.INTENSITY16, GL.LUMINANCE_ALPHA, GL.LUMINANCE16_ALPHA16, GL.SLUMINANCE8]
