"""Queries, conditional rendering and syncs."""

import time

import pytest

from rasterpipe.gl import enums as GL
from tests.gl.stage import GREEN, RED, Stage, as_bytes, rectangle, scatter


@pytest.mark.parametrize("samples", [0, 4])
def test_samples_passed_counts_hidden_draws_too_and_only_its_own(ctx, samples):
    stage = Stage(ctx, 32, samples)
    stage.gl.Enable(GL.DEPTH_TEST)
    stage.draw(rectangle(right=0, z=-0.5))

    def draw():
        stage.draw(rectangle(z=0.5))  # The right half passes, and is then covered.
        stage.draw(rectangle(top=0))  # A quarter.

    query = stage.gl.gen("Queries")
    stage.gl.BeginQuery(GL.SAMPLES_PASSED, query)
    draw()
    stage.gl.EndQuery(GL.SAMPLES_PASSED)
    stage.draw(rectangle(z=-0.9))
    assert stage.gl.get("GetQueryObjectiv", query, GL.QUERY_RESULT) == 768 * (samples or 1)
    assert stage.gl.get("GetQueryObjectiv", query, GL.QUERY_RESULT_AVAILABLE)
    assert stage.count(GL.ANY_SAMPLES_PASSED, draw) == 0
    stage.clear()
    assert stage.count(GL.ANY_SAMPLES_PASSED, draw) == 1


def test_discarded_fragments_do_not_count(ctx):
    stage = Stage(ctx)
    stage.use(fragment="void main() { if (gl_FragCoord.x > 3) discard; }")
    assert stage.count(GL.SAMPLES_PASSED, lambda: stage.draw(rectangle())) == 3 * 32


def test_primitives_generated_counts_culled_and_clipped_ones(ctx):
    stage = Stage(ctx)
    stage.gl.Enable(GL.CULL_FACE)
    stage.load(*scatter(40, reach=5))
    draw = stage.gl.DrawArraysInstanced
    assert stage.count(GL.PRIMITIVES_GENERATED, lambda: draw(GL.TRIANGLE_STRIP, 0, 40, 3)) == 114


def test_a_query_inside_transform_feedback_counts_only_its_part(ctx):
    stage, counts = Stage(ctx), []
    stage.use(captured=["shade"])
    stage.load(*scatter(9))

    def draw():
        stage.gl.DrawArrays(GL.POINTS, 0, 2)
        written = GL.TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN
        counts.append(stage.count(written, lambda: stage.gl.DrawArrays(GL.POINTS, 0, 3)))
        stage.gl.DrawArrays(GL.POINTS, 0, 4)

    assert (stage.capture(draw, 40) >= 0).sum() == 36
    assert counts == [3]


def test_timers_follow_one_clock(ctx):
    stage = Stage(ctx)
    gl, stamp = stage.gl, stage.gl.gen("Queries")
    before = gl.get("GetInteger64v", GL.TIMESTAMP, dtype="i8")
    elapsed = stage.count(GL.TIME_ELAPSED, lambda: time.sleep(0.001))
    gl.QueryCounter(stamp, GL.TIMESTAMP)
    assert 0 < elapsed <= gl.get("GetQueryObjecti64v", stamp, GL.QUERY_RESULT, dtype="i8") - before


@pytest.mark.parametrize("visible", [False, True])
def test_conditional_rendering_governs_draws_and_clears(ctx, visible):
    stage = Stage(ctx)
    gl, query = stage.gl, stage.gl.gen("Queries")
    gl.BeginQuery(GL.SAMPLES_PASSED, query)
    assert gl.get("GetQueryiv", GL.SAMPLES_PASSED, GL.CURRENT_QUERY) == query
    stage.draw(rectangle(z=0 if visible else 5), (0, 0, 0, 0))
    gl.EndQuery(GL.SAMPLES_PASSED)
    gl.BeginConditionalRender(query, GL.QUERY_WAIT)
    stage.clear(RED)
    stage.draw(rectangle(right=0), GREEN)
    gl.EndConditionalRender()
    assert stage.colours() == ([as_bytes(GREEN), as_bytes(RED)] if visible else [[0] * 4])


def test_a_fence_is_signalled_once_waited_for(ctx):
    stage = Stage(ctx)
    gl = stage.gl
    stage.draw(rectangle())
    sync = gl.FenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0)
    outcome = gl.ClientWaitSync(sync, GL.SYNC_FLUSH_COMMANDS_BIT, 10**10)
    assert outcome in (GL.ALREADY_SIGNALED, GL.CONDITION_SATISFIED)
    gl.WaitSync(sync, 0, GL.TIMEOUT_IGNORED)
    assert gl.get("GetSynciv", sync, GL.SYNC_STATUS, 1, None) == GL.SIGNALED
    assert gl.IsSync(sync)
    gl.DeleteSync(sync)
    assert (gl.IsSync(sync), gl.GetError()) == (False, 0)
