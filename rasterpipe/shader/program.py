"""What a linker hands to the pipeline: the stages, and how they connect."""

from __future__ import annotations

import pickle
from typing import Literal, TypeAlias

from msgspec import Struct

from rasterpipe.shader.ir import Module

Interpolation: TypeAlias = Literal["smooth", "noperspective", "flat"]
InputPrimitive: TypeAlias = Literal[
    "points", "lines", "lines_adjacency", "triangles", "triangles_adjacency"
]
OutputPrimitive: TypeAlias = Literal["points", "line_strip", "triangle_strip"]


class Step(Struct, frozen=True):
    """One run of a pass."""

    name: str
    seconds: float
    before: Shader


class Shader(Struct, frozen=True, eq=False):
    """A linked stage, usable in a kernel key. Its IR stays packed until a kernel needs it.

    `digest` covers all that `module()` holds, so programs that share a stage share its kernels.
    """

    digest: str
    packed: bytes
    inputs: frozenset[str]  # The built-ins that it reads...
    outputs: frozenset[str]  # ...and those that it writes, by `Variable.builtin`.
    clip_distances: int  # The length of the ClipDistance that it writes or, in a fragment, reads.
    discards: bool
    steps: tuple[Step, ...] = ()  # The passes that have run on it since it was linked.

    def module(self) -> Module:
        module: Module = pickle.loads(self.packed)
        return module

    def __repr__(self) -> str:
        return f"Shader({self.digest})"

    def __hash__(self) -> int:
        return hash(self.digest)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Shader) and self.digest == other.digest


class Varying(Struct, frozen=True):
    """How the fragment stage reads one slot."""

    interpolation: Interpolation = "smooth"
    centroid: bool = False


class GeometryLayout(Struct, frozen=True):
    input: InputPrimitive
    output: OutputPrimitive
    max_vertices: int
    input_slots: int  # How many slots the vertex stage passes on.


class Capture(Struct, frozen=True):
    """Transform feedback of `count` flat components, from `first` on, of one output variable."""

    variable: str  # Its `Variable.name` in the last stage before rasterization.
    first: int
    count: int
    buffer: int
    offset: int  # Bytes from the start of the vertex in that buffer.


class Program(Struct, frozen=True, cache_hash=True):
    """Equal programs, in any context, share their pipelines."""

    vertex: Shader
    geometry: Shader | None
    fragment: Shader | None
    varyings: tuple[Varying, ...]  # One for each slot that the fragment stage reads.
    attributes: tuple[int, ...]  # The locations that the vertex stage reads, ascending.
    outputs: frozenset[tuple[int, int]]  # The (location, index) of each fragment output.
    geometry_layout: GeometryLayout | None = None
    captures: tuple[Capture, ...] = ()
    capture_strides: tuple[int, ...] = ()  # Bytes per vertex, for each feedback buffer.
    origin_upper_left: bool = False
    pixel_center_integer: bool = False
