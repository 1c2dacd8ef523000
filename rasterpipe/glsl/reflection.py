"""What compiling and linking return: the outcome, and a program's interface."""

from __future__ import annotations

from typing import Literal, TypeAlias

from msgspec import Struct, field

from rasterpipe.shader.custom import Pass
from rasterpipe.shader.ir import Stage
from rasterpipe.shader.program import Program
from rasterpipe.shader.types import Numeric, Sampler

Profile: TypeAlias = Literal["core", "compatibility"]  # That of the context.


class CompiledShader(Struct, frozen=True):
    stage: Stage
    source: str
    ok: bool
    log: str
    profile: Profile = "core"
    passes: tuple[Pass, ...] = ()  # Those that were registered when it was compiled.


class Port(Struct, frozen=True):
    """A vertex attribute, a fragment output or a captured output.

    `name` has no trailing `[0]`. A matrix column or an array element takes one location each.
    """

    name: str
    type: Numeric
    length: int = 0  # 0 unless it is an array.
    location: int = -1  # -1 for captured outputs, and built-ins that no array feeds.
    index: int = 0  # 1 for the second source of dual-source blending.


class Uniform(Struct, frozen=True):
    """One active uniform. Structures and outer arrays are spelled out, as in `lights[1].colour`.

    The default block is packed tightly: four bytes a component, matrices column by column. A bool
    is true if its bytes are not zero, and a sampler's word holds its texture unit.
    """

    name: str  # An array's name ends in `[0]`, as OpenGL reports it.
    type: Numeric | Sampler
    length: int  # 0 unless it is an array.
    offset: int  # Bytes from the start of its block, default or named.
    array_stride: int  # 0 unless it is an array.
    matrix_stride: int  # 0 unless it is a matrix.
    row_major: bool = False
    block: int | None = None  # An index into `Linked.blocks`, or None for the default block.
    location: int = -1  # Element i is at `location + i`. -1 in a named block, or if built in.


class UniformBlock(Struct, frozen=True):
    """One active block. Each element of a block array is one, named like `Lights[2]`."""

    name: str
    size: int
    binding: int  # Its first binding point: 0 unless the shader says otherwise.
    stages: frozenset[Stage]  # Those that declare it.
    uniforms: tuple[int, ...]  # Indices into `Linked.uniforms`.


class Linked(Struct, frozen=True, eq=False):
    """`program` is None, and the interface is empty, if the link failed."""

    log: str
    program: Program | None = None
    attributes: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    feedback: tuple[Port, ...] = ()  # In the order asked for, under the names asked for.
    uniforms: tuple[Uniform, ...] = ()
    blocks: tuple[UniformBlock, ...] = ()
    defaults: bytes = b""  # The default block's first contents: initialisers and sampler bindings.
    depth_range: int | None = None  # Where in it near, far and far - near belong, if they are read.
    stages: frozenset[Stage] = frozenset()  # Those that had shaders.
    # The offset of each of the compatibility profile's uniforms that is read. Each is stored whole.
    state: dict[str, int] = field(default_factory=dict)
    legacy_varyings: frozenset[str] = frozenset()  # The built-in ones that any stage uses.

    @property
    def ok(self) -> bool:
        return self.program is not None
