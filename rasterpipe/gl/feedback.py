"""Transform feedback."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.device.bindings import Feedback
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import GLError, invalid_operation
from rasterpipe.gl.registry import entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_MODES = (GL.POINTS, GL.LINES, GL.TRIANGLES)


@entry
def glBeginTransformFeedback(ctx: Context, mode: int) -> None:
    ctx.queries.check_not_capturing()
    program = ctx.executable.linked.program
    if program is None or not program.captures:
        raise invalid_operation(
            "the program in use captures nothing; call glTransformFeedbackVaryings, link it, "
            "and then call glUseProgram"
        )
    if mode not in _MODES:
        raise GLError(GL.INVALID_ENUM, "primitiveMode must be GL_POINTS, GL_LINES or GL_TRIANGLES")
    bindings = ctx.indexed_buffers[GL.TRANSFORM_FEEDBACK_BUFFER]
    ranges = []
    for index in range(len(program.capture_strides)):
        bound = bindings[index].range()
        if bound is None:
            raise invalid_operation(f"feedback binding {index} is empty; call glBindBufferBase")
        ranges.append(bound)
    ctx.queries.feedback_mode = mode
    ctx.queries.set_feedback(ctx, Feedback(ranges))
    ctx.forget_pipelines()  # Draws have to be checked against the mode.


@entry
def glEndTransformFeedback(ctx: Context) -> None:
    if ctx.queries.feedback is None:
        raise invalid_operation("transform feedback is not active; call glBeginTransformFeedback")
    ctx.queries.set_feedback(ctx, None)
