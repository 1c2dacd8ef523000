"""What the fixed-function calls have set."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.fixed.maths import IDENTITY, Matrix
from rasterpipe.limits import MAX_LIGHTS, MAX_TEXTURE_UNITS

LIGHTS = range(GL.LIGHT0, GL.LIGHT0 + MAX_LIGHTS)
UNITS = range(MAX_TEXTURE_UNITS)
COORDINATES = (GL.S, GL.T, GL.R, GL.Q)

# Topics: the bits of `State.changed`. Uniforms are refreshed a topic at a time.
MODELVIEW, PROJECTION, MATERIAL, LIGHTING, TEXTURE_MATRIX, PLANES, OTHER = (
    1 << bit for bit in range(7)
)
CODE = 1 << 7  # The change may call for another shader.
SWITCHED = 1 << 8  # So may this, unless the switches have been put back.
EVERYTHING = CODE - 1

DEFAULTS: dict[Hashable, Any] = {}
SAVED_BY: dict[Hashable, int] = {}  # The bit of glPushAttrib that saves each of them.


def declare(key: Hashable, default: object, bit: int) -> None:
    DEFAULTS[key], SAVED_BY[key] = default, bit


class Stack:
    """Its matrices are replaced, never changed in place."""

    __slots__ = ("below", "limit", "top", "topic")

    def __init__(self, topic: int, limit: int = 32) -> None:
        self.top: Matrix = IDENTITY
        self.below: list[Matrix] = []
        self.topic, self.limit = topic, limit


class State:
    def __init__(self) -> None:
        # By a parameter's enum, or by that paired with its owner: (GL.LIGHT0, GL.DIFFUSE).
        self.values = DEFAULTS.copy()
        # Those of a texture unit are pairs: (GL.TEXTURE_2D, 0).
        self.switches: set[int | tuple[int, int]] = set()
        self.targets: set[tuple[int, int]] = set()  # Those of them that are texture targets.
        self.changed = EVERYTHING | CODE

        self.modelview, self.projection = Stack(MODELVIEW), Stack(PROJECTION)
        self.texture_matrices = [Stack(TEXTURE_MATRIX) for _ in UNITS]
        self.matrix_mode = GL.MODELVIEW
        self.stack: Stack | None = self.modelview  # None if it goes by the active texture unit.

        self.clamps_fragments = True  # With GL_FIXED_ONLY settled, as of the last draw.
        self.pushed: list[list[Callable[[], object]]] = []

    def set(self, key: Hashable, value: object, topics: int) -> None:
        if self.values[key] != value:
            self.values[key] = value
            self.changed |= topics
