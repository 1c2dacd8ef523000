"""Query objects and conditional rendering. Asking for a result finishes the queued work."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from rasterpipe.device.bindings import Counter, Feedback
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import (
    choose,
    invalid_enum,
    invalid_operation,
    invalid_value,
    name_of,
)
from rasterpipe.gl.names import Named, Names
from rasterpipe.gl.registry import ENTRIES, VALUES, answer, entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_WRITTEN = GL.TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN
# The place that a query of each target takes while it is active.
_PLACES = {
    GL.SAMPLES_PASSED: GL.SAMPLES_PASSED,
    GL.ANY_SAMPLES_PASSED: GL.SAMPLES_PASSED,
    GL.PRIMITIVES_GENERATED: GL.PRIMITIVES_GENERATED,
    _WRITTEN: _WRITTEN,
    GL.TIME_ELAPSED: GL.TIME_ELAPSED,
}
_CONDITION_MODES = (
    GL.QUERY_WAIT,
    GL.QUERY_NO_WAIT,
    GL.QUERY_BY_REGION_WAIT,
    GL.QUERY_BY_REGION_NO_WAIT,
)


def _clock(ctx: Context) -> int:
    ctx.queue.flush()
    return time.monotonic_ns()


class Query(Named):
    def __init__(self, name: int, target: int) -> None:
        super().__init__(name)
        self.target = target
        self.reset()

    def reset(self) -> None:
        self.known = 0  # The part of the result that no queued work can change.
        self.counter = Counter()
        self.captures: list[Feedback] = []
        self.pending = True

    def result(self, ctx: Context) -> int:
        if self.pending:
            ctx.queue.flush()
            self.known += self.counter.value + sum(item.written for item in self.captures)
            self.captures, self.pending = [], False
        return min(self.known, 1) if self.target == GL.ANY_SAMPLES_PASSED else self.known


class Queries:
    """All that counts or captures a context's draws."""

    def __init__(self) -> None:
        self.names = Names[Query]("query")
        self.active: dict[int, Query] = {}  # By place.
        self.feedback: Feedback | None = None
        self.feedback_mode = GL.POINTS

    def check_not_capturing(self) -> None:
        if self.feedback is not None:
            raise invalid_operation("transform feedback is active; call glEndTransformFeedback")

    def set_feedback(self, ctx: Context, feedback: Feedback | None) -> None:
        self.feedback = feedback
        if feedback is not None and _WRITTEN in self.active:
            self.active[_WRITTEN].captures.append(feedback)
        self._tell_queue(ctx)

    def begin(self, ctx: Context, query: Query) -> None:
        query.reset()
        query.known = -self._reading(ctx, query)
        if query.target == _WRITTEN and self.feedback is not None:
            query.captures.append(self.feedback)
        self.active[_PLACES[query.target]] = query
        self._tell_queue(ctx)

    def end(self, ctx: Context, query: Query) -> None:
        query.known += self._reading(ctx, query)
        if query.target == _WRITTEN and self.feedback is not None:
            query.captures.pop()  # It goes on without the query.
        del self.active[_PLACES[query.target]]
        self._tell_queue(ctx)

    def _reading(self, ctx: Context, query: Query) -> int:
        """Read a count that runs on outside the query, whose result is then a difference."""
        if query.target == GL.TIME_ELAPSED:
            return _clock(ctx)
        if query.target == _WRITTEN and self.feedback is not None:
            ctx.queue.flush()
            return self.feedback.written
        return 0

    def _tell_queue(self, ctx: Context) -> None:
        counters = {place: query.counter for place, query in self.active.items()}
        samples, generated = counters.get(GL.SAMPLES_PASSED), counters.get(GL.PRIMITIVES_GENERATED)
        ctx.queue.set_queries(samples, generated, self.feedback)


def _check_idle(ctx: Context, query: Query) -> None:
    if query in ctx.queries.active.values():
        raise invalid_operation(f"query {query.name} is active; call glEndQuery first")


def _obtain(ctx: Context, name: int, target: int) -> Query:
    query = ctx.queries.names.obtain(name, lambda name: Query(name, target))
    _check_idle(ctx, query)
    if query.target != target:
        raise invalid_operation(f"query {name} is a {name_of(query.target)}; generate another")
    if query is ctx.condition:
        raise invalid_operation(f"query {name} is the condition; call glEndConditionalRender")
    return query


def _active(ctx: Context, target: int) -> Query | None:
    query = ctx.queries.active.get(choose("target", target, _PLACES))
    return query if query is not None and query.target == target else None


@entry
def glGenQueries(ctx: Context, count: int, names: int) -> None:
    ctx.queries.names.generate(count, names)


@entry
def glIsQuery(ctx: Context, name: int) -> bool:
    return name in ctx.queries.names.objects


@entry
def glDeleteQueries(ctx: Context, count: int, names: int) -> None:
    for query in ctx.queries.names.delete(count, names):
        if query in ctx.queries.active.values():
            ctx.queries.end(ctx, query)


@entry
def glBeginQuery(ctx: Context, target: int, name: int) -> None:
    if other := ctx.queries.active.get(choose("target", target, _PLACES)):
        raise invalid_operation(f"a {name_of(other.target)} query is active; call glEndQuery first")
    ctx.queries.begin(ctx, _obtain(ctx, name, target))


@entry
def glEndQuery(ctx: Context, target: int) -> None:
    query = _active(ctx, target)
    if query is None:
        raise invalid_operation(f"no {name_of(target)} query is active; call glBeginQuery first")
    ctx.queries.end(ctx, query)


@entry
def glQueryCounter(ctx: Context, name: int, target: int) -> None:
    if target != GL.TIMESTAMP:
        raise invalid_enum("target", target, [GL.TIMESTAMP])
    _obtain(ctx, name, target).known = _clock(ctx)


@entry
def glGetQueryiv(ctx: Context, target: int, parameter: int, output: int) -> None:
    query = None if target == GL.TIMESTAMP else _active(ctx, target)
    parameters = {
        GL.CURRENT_QUERY: query.name if query else 0,
        GL.QUERY_COUNTER_BITS: 1 if target == GL.ANY_SAMPLES_PASSED else 64,
    }
    answer(output, "i", choose("pname", parameter, parameters))


def _declare_result(suffix: str, code: str) -> None:
    def get(ctx: Context, name: int, parameter: int, output: int) -> None:
        query = ctx.queries.names.objects.get(name)
        if query is None:
            raise invalid_operation(f"{name} does not name a query that was ever begun")
        _check_idle(ctx, query)
        parameters = {GL.QUERY_RESULT: query.result(ctx), GL.QUERY_RESULT_AVAILABLE: 1}
        answer(output, code, choose("pname", parameter, parameters))

    ENTRIES[f"glGetQueryObject{suffix}"] = get


for _suffix, _code in {"iv": "i", "uiv": "I", "i64v": "q", "ui64v": "Q"}.items():
    _declare_result(_suffix, _code)


@entry
def glBeginConditionalRender(ctx: Context, name: int, mode: int) -> None:
    if ctx.condition is not None:
        raise invalid_operation("rendering is already conditional; call glEndConditionalRender")
    query = ctx.queries.names.objects.get(name)
    if query is None:
        raise invalid_value(f"{name} does not name a query that was ever begun")
    if mode not in _CONDITION_MODES:
        raise invalid_enum("mode", mode, _CONDITION_MODES)
    if _PLACES.get(query.target) != GL.SAMPLES_PASSED:
        raise invalid_operation(f"query {name} is a {name_of(query.target)}; use one of samples")
    _check_idle(ctx, query)
    ctx.condition = query


@entry
def glEndConditionalRender(ctx: Context) -> None:
    if ctx.condition is None:
        raise invalid_operation("rendering is not conditional; call glBeginConditionalRender")
    ctx.condition = None


VALUES[GL.TIMESTAMP] = lambda ctx: time.monotonic_ns()
