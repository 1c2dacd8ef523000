"""A context's state, and what draws have derived from it.

A derived value is None, or missing from its dictionary, until a draw needs it. Whoever changes
the state behind it resets it, and only if the change is real.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from rasterpipe import limits
from rasterpipe.device.queue import Queue
from rasterpipe.gl import enums as GL
from rasterpipe.gl.arrays import VertexArray
from rasterpipe.gl.buffers import TARGETS, UNBOUND, Buffer
from rasterpipe.gl.current import CurrentValue
from rasterpipe.gl.debug import Debug
from rasterpipe.gl.executable import NO_EXECUTABLE, Executable
from rasterpipe.gl.fixed import Fixed
from rasterpipe.gl.get import EXTENSIONS
from rasterpipe.gl.images import Images
from rasterpipe.gl.names import Names
from rasterpipe.gl.programs import Program, Shader, collect_program
from rasterpipe.gl.queries import Queries, Query
from rasterpipe.gl.registry import VALUES, Table
from rasterpipe.gl.syncs import Sync

if TYPE_CHECKING:
    from rasterpipe.device.bindings import Resources, Target
    from rasterpipe.device.pipelines import Pipeline
    from rasterpipe.gl.compat import Compat
    from rasterpipe.jit.bridge import Thunks

Pipelines: TypeAlias = "dict[tuple[Executable, int], Pipeline]"  # By program and primitive mode.
# Called with each new context, for those who debug them all.
GREETERS: list[Callable[[Context], None]] = []


class ShareGroup:
    def __init__(self) -> None:
        self.contexts: list[Context] = []
        self.lock = threading.RLock()  # Held during calls, once there is a second context.
        self.buffers = Names[Buffer]("buffer")
        self.programs = Names[Program | Shader]("program or shader")
        self.syncs = Names[Sync]("sync object")
        self.mapped: set[Buffer] = set()
        self.resources: dict[tuple[Any, ...], Resources] = {}  # By program and what it reads.

    def objects_changed(self) -> None:
        """Forget what was derived from textures, samplers, renderbuffers, blocks and programs."""
        self.resources.clear()
        for ctx in self.contexts:
            ctx.resources = None
            ctx.forget_pipelines()


class Context:
    core = True  # Which profile it has.
    compat: Compat  # Only in the compatibility profile.
    flags = 0  # GL_CONTEXT_FLAGS.
    lost: str | None = None  # Why, if it is.

    def __init__(self, thunks: Thunks, table: Table, share: Context | None = None) -> None:
        self.thunks = thunks
        self.table = table
        self.values = VALUES
        self.extensions: Sequence[str] = EXTENSIONS
        self.shared: ShareGroup = share.shared if share else ShareGroup()
        self.queue = Queue()
        self.debug: Debug = Debug()
        self.queries = Queries()
        self.condition: Query | None = None

        self.fixed = Fixed()
        self.viewport = self.scissor = 0, 0, 0, 0
        self.enabled = {GL.DITHER, GL.MULTISAMPLE}
        self.restart: dict[int, int | None] = {1: None, 2: None, 4: None}  # By index size.

        self.buffers: dict[int, Buffer | None] = dict.fromkeys(TARGETS)
        self.indexed_buffers = {
            GL.UNIFORM_BUFFER: [UNBOUND] * limits.MAX_UNIFORM_BUFFER_BINDINGS,
            GL.TRANSFORM_FEEDBACK_BUFFER: [UNBOUND] * limits.MAX_TRANSFORM_FEEDBACK_BUFFERS,
        }
        self.arrays = Names[VertexArray]("vertex array")
        self.default_array = VertexArray(0)
        self.array: VertexArray = self.default_array
        self.current_values: dict[int, CurrentValue] = {}

        self.program: Program | None = None
        self.executable = NO_EXECUTABLE  # It outlasts a failed link of the program in use.

        self.target: Target | None = None
        self.resources: Resources | None = None
        self.pipelines: Pipelines | None = None  # For the present state and target.
        self.pipelines_by_state: dict[Hashable, Pipelines] = {}

        self.images: Images = Images(self, share.images if share else None)
        self.shared.contexts.append(self)
        for greet in GREETERS:
            greet(self)

    def use_table(self, table: Table) -> None:
        """Send the client's later calls to other functions; see `tables`."""
        self.table = table
        self.thunks.use(table)  # Unless a lock or a refusal is pinned in front of it.

    def target_changed(self) -> None:
        self.target = self.pipelines = None

    def forget_pipelines(self) -> None:
        self.target_changed()
        self.pipelines_by_state.clear()

    def condition_passes(self) -> bool:
        return self.condition is None or self.condition.result(self) != 0

    def release(self) -> None:
        self.shared.contexts.remove(self)
        self.queue.release()
        if self.program is not None and self.program.deleted and self.lost is None:
            collect_program(self, self.program)
        vars(self).clear()  # Free its memory now, not at the next collection of cycles.
