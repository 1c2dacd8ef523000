"""Vertices, display lists and pixels of the compatibility profile."""

import numpy as np
import pytest

from rasterpipe.device.queue import Queue
from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat import array_draws, stream
from rasterpipe.gl.compat.current import SETTERS
from rasterpipe.gl.dispatch import Loader
from rasterpipe.gl.signatures import SIGNATURES
from tests.gl.compat import scripts
from tests.gl.compat.scripts import assert_like_llvmpipe, play
from tests.gl.raw import Raw

RED, GREEN, BLUE = ("Color3f", 1, 0, 0), ("Color3f", 0, 1, 0), ("Color3f", 0, 0, 1)
CORNERS = [("Vertex2f", x, y) for x, y in [(-0.9, -0.9), (0.8, -0.7), (0.9, 0.9), (-0.7, 0.8)]]
QUAD = [("Begin", GL.QUADS), *CORNERS, ("End",)]
TRIANGLE = [("Begin", GL.TRIANGLES), *CORNERS[:3], ("End",)]


def floats(*values):
    return np.array(values, "f4")


def listed(name, *calls, mode=GL.COMPILE):
    return [("NewList", name, mode), *calls, ("EndList",)]


@pytest.fixture
def draws(monkeypatch):
    """The arguments of each draw that reaches the queue."""
    seen, draw = [], Queue.draw
    monkeypatch.setattr(Queue, "draw", lambda *each: (seen.append(each), draw(*each)))
    return seen


@pytest.mark.parametrize("seed", range(1, 4))
@pytest.mark.parametrize("kind", ["immediate", "arrays", "pixels", "textures"])
def test_random_programs_are_as_on_llvmpipe(compatible, reference, kind, seed):
    assert_like_llvmpipe(compatible, reference, getattr(scripts, kind)(np.random.default_rng(seed)))


@pytest.mark.parametrize("seed", range(1, 4))
def test_random_lists_do_what_their_calls_do_on_llvmpipe(compatible, reference, seed):
    calls = scripts.lists(np.random.default_rng(seed))
    assert_like_llvmpipe(compatible, reference, calls, scripts.unlisted(calls))


def every_form(ctx):
    """Return the components that each call was given, as glGet has them afterwards."""
    gl, results = Raw(ctx), {}
    names = {"Secondary": GL.CURRENT_SECONDARY_COLOR, "Color": GL.CURRENT_COLOR}
    names |= {"Normal": GL.CURRENT_NORMAL, "TexCoord": GL.CURRENT_TEXTURE_COORDS}
    names |= {"Fog": GL.CURRENT_FOG_COORD, "Index": GL.CURRENT_INDEX}
    types = {"ub": "u1", "us": "u2", "ui": "u4", "b": "i1", "s": "i2", "i": "i4", "f": "f4"}
    for name in sorted(each for each in SETTERS if not each.startswith(("glVertex", "glEdge"))):
        first = [GL.TEXTURE0] * ("Multi" in name) + [GL.UNSIGNED_INT_2_10_10_10_REV] * ("P" in name)
        type = next((types[end] for end in types if name.removesuffix("v").endswith(end)), "f8")
        values = np.array([len(name) + 60, 5, 17, 99], type)
        given = [values] if name.endswith("v") else values.tolist()
        getattr(gl, name[2:])(*[*first, *given][: len(SIGNATURES[name]) - 1])
        asked = next(names[stem] for stem in names if stem in name)
        count = int("".join(filter(str.isdigit, name)) or 1)
        results[name] = gl.get("GetFloatv", asked, dtype="f4", count=count)
    return results, gl.GetError()


def test_every_form_sets_what_it_does_on_llvmpipe(compatible, reference):
    (results, error), (expected, _) = every_form(compatible), reference.compatible(every_form)
    assert error == 0
    for name, values in results.items():
        np.testing.assert_allclose(values, expected[name], rtol=1e-5, err_msg=name)


def test_missing_components_take_their_defaults(compatible):
    calls = [("Color4f", 2, 2, 2, 2), RED, ("TexCoord4i", 2, 2, 2, 2), ("TexCoord1d", 1e300)]
    state = play(compatible, calls)[1].tolist()
    assert (state[:4], state[7:11]) == ([1, 0, 0, 1], [np.inf, 0, 0, 1])


LIT = [("Enable", GL.LIGHTING), ("Enable", GL.LIGHT0)]
GLYPH = ("Bitmap", 16, 8, 0, 0, 17, 0, np.arange(32, dtype="u1") * 37)
GRADIENT = [RED, CORNERS[0], GREEN, CORNERS[1], BLUE, CORNERS[2], RED, CORNERS[3]]
BYTES = np.arange(1024).astype("u1") * 13
CASES = {
    "a smooth quad": [("Begin", GL.QUADS), *GRADIENT, ("End",)],
    "a listed smooth quad": [*listed(1, ("Begin", GL.QUADS), *GRADIENT, ("End",)), ("CallList", 1)],
    "a list of vertices alone": [
        *listed(1, *GRADIENT),
        *[("Begin", GL.POLYGON), ("CallList", 1), ("End",)],
    ],
    "materials between triangles": [
        *LIT,
        ("Begin", GL.TRIANGLES),
        *[("Materialfv", GL.FRONT, GL.DIFFUSE, floats(1, 0, 0, 1)), *CORNERS[:3]],
        *[("Materialfv", GL.FRONT, GL.DIFFUSE, floats(0, 1, 0, 1)), *CORNERS[2:], CORNERS[0]],
        ("End",),
    ],
    "a mode for each face": [
        *[("PolygonMode", GL.BACK, GL.LINE), ("Scalef", 0.5, 0.5, 1), ("Translatef", -1, 0, 0)],
        *[*QUAD, ("Translatef", 2, 0, 0), ("Scalef", -1, 1, 1), *QUAD],
    ],
    "interleaved arrays": [
        ("InterleavedArrays", GL.C3F_V3F, 0, np.random.default_rng(1).random(36, "f4")),
        ("DrawArrays", GL.TRIANGLES, 0, 6),
    ],
    "restarted polygons": [
        ("VertexPointer", 2, GL.FLOAT, 0, floats(-1, -1, 0, -1, 0, 0, -1, 0, 1, 0, 1, 1)),
        *[("EnableClientState", GL.VERTEX_ARRAY), ("Enable", GL.PRIMITIVE_RESTART)],
        ("PrimitiveRestartIndex", 9),
        ("DrawElements", GL.POLYGON, 8, GL.UNSIGNED_BYTE, bytes([0, 1, 2, 3, 9, 2, 4, 5])),
    ],
    "a lit raster position": [*LIT, ("Normal3f", 0, 0.6, 0.8), ("RasterPos2f", -0.5, 0.1), GLYPH],
    "a clipped raster position": [GLYPH, ("RasterPos2f", 1.5, 0), RED, GLYPH],
    "fog at no depth": [("Enable", GL.FOG), ("RasterPos2f", -0.9, 0.8), GLYPH],
    "drawn depth": [
        *[("Enable", GL.DEPTH_TEST), RED, ("WindowPos2i", 20, 20)],
        *[("DrawPixels", 32, 32, GL.DEPTH_COMPONENT, GL.UNSIGNED_BYTE, BYTES), GREEN, *QUAD],
    ],
    "an array switched by glEnable": [
        *[("VertexPointer", 2, GL.FLOAT, 0, floats(-1, -1, 1, -1, 0, 1)), RED],
        *[("Enable", GL.VERTEX_ARRAY), ("DrawArrays", GL.TRIANGLES, 0, 3), GREEN],
        *[("Disable", GL.VERTEX_ARRAY), ("DrawArrays", GL.TRIANGLES, 0, 3)],
    ],
    "buffers that are not there": [
        *[("ClearIndex", 1), ("IndexMask", 3), ("ClearColor", 1, 0, 0, 1)],
        ("Clear", GL.COLOR_BUFFER_BIT | GL.ACCUM_BUFFER_BIT),
    ],
    "errors": [
        *[("End",), ("GetError",), ("Begin", 77), ("GetError",), ("EndList",), ("GetError",)],
        *[("NewList", 0, GL.COMPILE), ("GetError",), ("NewList", 1, GL.FILL), ("GetError",)],
        *[("Begin", GL.QUADS), ("Enable", GL.LIGHTING), *CORNERS, ("End",), ("GetError",)],
        *[*listed(1, ("Enable", 1234), ("GetError",)), ("CallList", 1), ("GetError",)],
        *[("VertexPointer", 1, GL.FLOAT, 0, None), ("GetError",)],
        *[("ColorPointer", 3, GL.RGBA, 0, None), ("GetError",), ("PopClientAttrib",)],
    ],
}


@pytest.mark.parametrize("case", CASES)
def test_case_is_as_on_llvmpipe(compatible, reference, case):
    assert_like_llvmpipe(compatible, reference, CASES[case])


def test_a_query_needs_no_generated_name_and_governs_held_back_vertices(compatible):
    calls = [("BeginQuery", GL.SAMPLES_PASSED, 5), ("EndQuery", GL.SAMPLES_PASSED), GREEN, *QUAD]
    calls += [("BeginConditionalRender", 5, GL.QUERY_WAIT), RED, *QUAD, ("EndConditionalRender",)]
    picture, _, errors = play(compatible, calls)
    assert (picture[32, 32].tolist(), errors) == ([0, 255, 0, 255], [GL.NO_ERROR])


def test_a_list_takes_what_it_does_not_set_from_the_time_of_its_call(compatible):
    body = [("Begin", GL.TRIANGLES), CORNERS[0], BLUE, *CORNERS[1:3], ("End",)]
    turn = ("Rotatef", 180, 0, 0, 1)
    direct = play(compatible, [RED, *body, turn, GREEN, *body, ("LoadIdentity",)])
    called = play(
        compatible, [*listed(1, *body), RED, ("CallList", 1), turn, GREEN, ("CallList", 1)]
    )
    np.testing.assert_array_equal(called[0], direct[0])
    assert called[1][:4].tolist() == [0, 0, 1, 1]


def test_a_list_copies_the_memory_that_its_calls_point_to(compatible):
    matrix, vertices = np.eye(4, dtype="f4") * floats(0.5, 1, 1, 1), floats(-1, -1, 1, -1, 0, 0)
    image = BYTES.copy()
    body = [("LoadMatrixf", matrix), ("DrawArrays", GL.TRIANGLES, 0, 3), ("WindowPos2i", 3, 40)]
    body += [("DrawPixels", 5, 5, GL.RGB, GL.UNSIGNED_BYTE, image)]
    arrays = [("VertexPointer", 2, GL.FLOAT, 0, vertices), ("EnableClientState", GL.VERTEX_ARRAY)]
    first = play(compatible, [*arrays, *listed(1, *body, mode=GL.COMPILE_AND_EXECUTE)])[0]
    matrix[:] = vertices[:] = image[:] = 0
    later = [("LoadIdentity",), ("PixelStorei", GL.UNPACK_ROW_LENGTH, 9), ("CallList", 1)]
    assert first[:32].any() and first[40:].any()
    np.testing.assert_array_equal(play(compatible, later)[0], first)


def test_runs_with_no_other_call_between_them_are_one_draw(compatible, draws):
    runs = [RED, *QUAD, ("GetError",), GREEN, *TRIANGLE, ("Rectf", 0, 0, 1, 1)] * 20
    play(compatible, [*runs, *listed(1, *runs), ("CallList", 1)])
    assert len(draws) == 2


def test_a_list_that_calls_itself_stops_at_the_nesting_limit(compatible, draws):
    play(compatible, [*listed(1, *TRIANGLE, ("CallList", 1)), ("CallList", 1)])
    assert len(draws) == Raw(compatible).get("GetIntegerv", GL.MAX_LIST_NESTING)


def test_lists_are_shared_and_named_in_unused_ranges(compatible):
    gl, other = Raw(compatible), Raw(compatible)
    other.loader = Loader(gl.loader, "compatibility")
    play(compatible, listed(2, GREEN))
    first = other.GenLists(3)
    assert first > 2 and gl.IsList(first + 2)
    other.CallList(2)
    assert other.get("GetFloatv", GL.CURRENT_COLOR, dtype="f4", count=4) == [0, 1, 0, 1]
    gl.DeleteLists(1, 2**31 - 1)
    assert not other.IsList(2)
    other.loader.release()


def test_generated_names_avoid_those_that_were_just_bound(compatible):
    gl = Raw(compatible)
    gl.BindTexture(GL.TEXTURE_2D, 1)
    assert (gl.GetError(), gl.gen("Textures")) == (0, 2)


def test_primitive_ids_count_quads_and_start_again_with_each_run(compatible):
    gl = Raw(compatible)
    shader = (
        "#version 150 compatibility\nvoid main() { gl_FragColor = vec4(gl_PrimitiveID + 1) / 255; }"
    )
    gl.UseProgram(gl.link(None, shader))
    squares = [
        [("Vertex2f", x + s, y + t) for s, t in [(0, 0), (1, 0), (1, 1), (0, 1)]]
        for y in (-1, 0)
        for x in (-1, 0)
    ]
    calls = [
        ("Begin", GL.QUADS),
        *squares[0],
        *squares[1],
        *squares[2],
        ("End",),
        ("Begin", GL.POLYGON),
        *squares[3],
        ("End",),
    ]
    ids = play(compatible, calls)[0][..., 0] - 1
    np.testing.assert_array_equal(ids, np.kron([[0, 1], [2, 0]], np.ones((32, 32))))


@pytest.mark.parametrize("seed", range(3))
def test_long_and_short_runs_and_arrays_draw_alike(compatible, monkeypatch, seed):
    calls = [("PushAttrib", GL.ALL_ATTRIB_BITS), *scripts.immediate(np.random.default_rng(seed))]
    calls += [*scripts.arrays(np.random.default_rng(seed)), ("PopAttrib",)]
    carried = play(compatible, calls)[0]
    monkeypatch.setattr(stream, "_LONGEST_CARRIED", 0)
    monkeypatch.setattr(array_draws, "MOST_CARRIED", 0)
    np.testing.assert_array_equal(play(compatible, calls)[0], carried)


def read_back(ctx):
    gl, results = Raw(ctx), []
    for internal in (GL.ALPHA, GL.LUMINANCE, GL.LUMINANCE_ALPHA, GL.INTENSITY):
        gl.TexImage2D(GL.TEXTURE_2D, 0, internal, 4, 1, 0, GL.RGBA, GL.UNSIGNED_BYTE, BYTES)
        for format in (GL.RGBA, GL.LUMINANCE_ALPHA):
            image = GL.TEXTURE_2D, 0, format, GL.UNSIGNED_BYTE
            results.append(gl.get("GetTexImage", *image, dtype="u1", count=16))
    play(ctx, [("Color4f", 0.2, 0.4, 0.2, 0.6), *QUAD, ("PixelTransferf", GL.GREEN_SCALE, 0.5)])
    for format in (GL.LUMINANCE, GL.LUMINANCE_ALPHA, GL.ALPHA, GL.RGB):
        box = 30, 30, 4, 1, format, GL.UNSIGNED_BYTE
        results.append(gl.get("ReadPixels", *box, dtype="u1", count=16))
    return results, gl.GetError()


def test_old_formats_read_back_as_on_llvmpipe(compatible, reference):
    assert read_back(compatible) == reference.compatible(read_back)


def test_stencil_indices_are_drawn_through_the_write_mask(compatible):
    gl = Raw(compatible)
    gl.BindFramebuffer(GL.FRAMEBUFFER, 5)
    gl.BindRenderbuffer(GL.RENDERBUFFER, 5)
    gl.RenderbufferStorage(GL.RENDERBUFFER, GL.DEPTH24_STENCIL8, 4, 1)
    gl.FramebufferRenderbuffer(GL.FRAMEBUFFER, GL.DEPTH_STENCIL_ATTACHMENT, GL.RENDERBUFFER, 5)
    gl.DrawBuffer(GL.NONE)
    gl.ReadBuffer(GL.NONE)
    gl.StencilMask(0x0F)
    gl.WindowPos2i(1, 0)
    gl.DrawPixels(4, 1, GL.STENCIL_INDEX, GL.UNSIGNED_BYTE, bytes([0x11, 0x22, 0x33, 0x44]))
    box = 0, 0, 4, 1, GL.STENCIL_INDEX, GL.UNSIGNED_BYTE
    assert gl.get("ReadPixels", *box, dtype="u1", count=4) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "calls, words",
    [
        ([*QUAD[:2], ("Materialf", GL.FRONT, GL.SHININESS, 3), ("End",)], "material between"),
        ([("PixelTransferi", GL.MAP_COLOR, 1)], "GL_MAP_COLOR is not supported"),
        ([("TexImage2D", GL.TEXTURE_2D, 0, 3, 6, 6, 1, GL.RGB, GL.FLOAT, None)], "border is 1"),
        ([("EnableClientState", GL.VERTEX_ARRAY), ("DrawArrays", GL.POINTS, 0, 1)], "no data"),
    ],
)
def test_what_is_left_out_is_named(compatible, caplog, calls, words):
    assert play(compatible, calls)[2] != [0]
    assert words in caplog.text
