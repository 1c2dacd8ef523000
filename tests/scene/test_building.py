"""What Python computes for a picture: shapes, patterns and matrices."""

import gc
import math
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasterpipe import scene
from rasterpipe.scene import maths, schema
from rasterpipe.scene.patterns import PATTERNS
from rasterpipe.scene.shapes import SHAPES
from tools.references import ROOT, SCENES

angles = st.tuples(*[st.floats(-720, 720)] * 3)


@given(st.floats(-3, 3))
def test_sincos_is_accurate(turns):
    expected = math.sin(turns * math.tau), math.cos(turns * math.tau)
    assert maths.sincos(turns) == pytest.approx(expected, abs=1e-14)


def test_quarter_turns_are_exact():
    assert maths.rotation((0, 90, 0)).tolist() == [[0, 0, 1], [0, 1, 0], [-1, 0, 0]]
    assert maths.rotation((90, 0, 90)).tolist() == [[0, 0, 1], [1, 0, 0], [0, 1, 0]]


@given(angles, st.tuples(*[st.floats(0.1, 9) | st.floats(-9, -0.1)] * 3))
def test_the_normal_matrix_is_the_inverse_transpose_up_to_scale(degrees, scale):
    linear = maths.rotation(degrees) * scale
    expected = np.linalg.inv(linear).T
    assert maths.normal_matrix(linear) == pytest.approx(expected / abs(expected).max(), abs=1e-12)


def test_the_schema_lists_what_is_built_in():
    assert set(get_args(schema.ShapeName)) == SHAPES.keys()
    assert set(get_args(schema.PatternName)) == PATTERNS.keys()


def test_the_manual_names_every_key():
    manual = (ROOT / "docs" / "scenes.md").read_text()
    tables = [each for each in vars(schema).values() if isinstance(each, type(schema.Table))]
    keys = {key for table in tables for key in table.__struct_encode_fields__}
    assert not {key for key in (*keys, *SHAPES, *PATTERNS) if f"`{key}`" not in manual}


def test_the_schema_survives_garbage_collection():
    """Some unions make msgspec crash the collector."""
    loaded = scene.load(SCENES["first"])
    gc.collect()
    assert loaded.size == (1280, 720)


@pytest.mark.parametrize("name", sorted(SHAPES.keys() - {"screen"}))
def test_shapes_fit_the_unit_box_and_wind_with_their_normals(name):
    shape = SHAPES[name]()
    assert abs(shape.positions).max() <= 1 + 1e-12
    assert np.linalg.norm(shape.normals, axis=1) == pytest.approx(1)
    corners = shape.indices.reshape(-1, 3).T
    a, b, c = shape.positions[corners]
    faces = np.cross(b - a, c - a)
    areas = np.linalg.norm(faces, axis=1)
    assert (maths.dot(faces, shape.normals[corners[0]]) >= 0.9 * areas).all()


@pytest.mark.parametrize("name", ["cube", "sphere", "cylinder", "cone", "torus", "knot"])
def test_solids_are_closed_to_the_last_bit(name):
    shape = SHAPES[name]((12, 12))
    _, welded = np.unique(shape.positions.astype(np.float32) + 0, axis=0, return_inverse=True)
    triangles = welded.ravel()[shape.indices].reshape(-1, 3).tolist()
    edges = [(t[n - 1], t[n]) for t in triangles if len(set(t)) == 3 for n in range(3)]
    assert sorted(edges) == sorted((b, a) for a, b in edges)


@pytest.mark.parametrize("name", ["checker", "grid", "stripes", "dots", "noise"])
def test_patterns_tile(name):
    x = (np.arange(128) + 0.5) / 32
    here = PATTERNS[name](x[None, :], x[:, None], 4, 1)
    assert np.array_equal(here, PATTERNS[name](x[None, :] + 4, x[:, None] + 4, 4, 1))
    assert (here.min(), here.max()) == (0, 1)
