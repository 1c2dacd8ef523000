"""The records that Python packs for the kernels, and that one kernel leaves for the next.

A flush runs in waves. In a wave, geometry jobs fill the arena with vertices, primitives and bins;
then each tile reads its bins. A *ref* is a byte offset into the arena.
"""

from __future__ import annotations

from rasterpipe import limits
from rasterpipe.jit.layout import Layout
from rasterpipe.jit.types import F32, I32, I64, PTR, U32

TILE_SHIFT = 6
TILE_SIZE = 1 << TILE_SHIFT
DEPTH_SLOT = limits.MAX_DRAW_BUFFERS  # Attachments are numbered by draw buffer; this one follows.
MAX_DRAWS = 2**15  # In one flush.
SHADER_STAGES = ("vertex", "geometry", "fragment")

# What draws with the same program and state have in common.
PIPELINE = Layout(
    stages=(PTR, 7),  # The geometry kernels after assembly, up to a null.
    raster=PTR,
    shade=PTR,
    needs=(I32, len(SHADER_STAGES)),  # Where each stage's entries start in DRAW.resources.
    stride=I32,  # Of the rows that are rasterized.
    shape_is_triangle=I32,
    batch=I32,  # Quads that `shade` takes at a time.
    written=I32,  # A bit for each attachment that it can change.
    covers=I32,  # Its pixels hide all that was drawn there before.
    reads_target=I32,  # So one register must not hold a pixel twice.
    immediate=I32,  # Its fragments must be shaded before anything later is tested.
    y_direction=F32,
    depth_scale=F32,
    depth_offset=F32,
    extent=F32,  # The clip volume's half width and height, in viewports.
    size=(I32, 2),  # Of the target.
    confined=I32,  # Whether the viewport scissors too.
    depth_limits=(F32, 2),
    front_is_ccw=I32,
    culls=(I32, 2),  # Front faces, back faces.
    offset_factor=F32,
    offset_units=F32,
    line_width=F32,
    point_size=F32,
    sample_mask=I32,
    stencil_reference=(I32, 2),
    stencil_test_mask=(I32, 2),
    stencil_write_mask=(I32, 2),
    blend_color=(F32, 4),
)

DRAW = Layout(
    uniforms=PTR,
    pipeline=PTR,
    assemble=PTR,
    attributes=PTR,  # An ATTRIBUTE for each that the program reads.
    resources=PTR,  # A NEED for each that the kernels listed.
    queries=PTR,
    indices=PTR,
    runs=PTR,  # RUN records, if restart indices cut the draw up.
    run_count=I32,
    first=U32,  # Added to every vertex number: the first vertex, or the base vertex.
    count=I32,
    primitives=I32,  # In one instance.
    instances=I32,
    unused=I32,
    viewport=(I32, 4),
    scissor=(I32, 4),  # The lowest x and y, then those just past the highest.
)
# An array, or a value that comes with the draw. It is at `data + (uniforms & relative)`.
ATTRIBUTE = Layout(data=PTR, relative=I64, stride=U32, count=U32, zeros=U32, divisor=U32)
# A uniform block, or a texture's descriptor and sampler. It is at `data + (uniforms & relative)`.
NEED = Layout(data=I64, relative=I64, routine=PTR)
RUN = Layout(first_primitive=I32, start=I32, count=I32)
QUERIES = Layout(samples=PTR, generated=PTR, feedback=PTR, log=PTR)  # Any may be null.
LOG_HEADER = 4096  # The bytes of a trace's log that tell of the fragment, before the shader's own.
FEEDBACK = Layout(
    written=I64,  # Primitives.
    used=(I64, limits.MAX_TRANSFORM_FEEDBACK_BUFFERS),
    size=(I64, limits.MAX_TRANSFORM_FEEDBACK_BUFFERS),
    buffer=(PTR, limits.MAX_TRANSFORM_FEEDBACK_BUFFERS),
)

# Some small draws, whole, or a part of a large one.
JOB = Layout(
    first_draw=I32,
    end_draw=I32,
    first_primitive=I32,
    primitives=I32,  # At most; likewise `instances`.
    first_instance=I32,
    instances=I32,
)

SURFACE = Layout(
    load=PTR,
    store=PTR,
    texels=PTR,
    row_pitch=I32,
    sample_pitch=I32,
    layer_pitch=I32,
    planes=I32,  # Where the tile's copy lies in scratch.
    is_larger=I32,  # Than the target.
    bit=I32,  # Its bit as an attachment, or 0 if no draw uses it and only a clear brings it in.
    # A byte for each tile: BLANK, REMEMBERED, or 0 if what the image holds there is not known.
    blank_tiles=PTR,
    blanks=I32,  # Whether this clear is a whole one, so that it can skip those tiles.
    memos=PTR,  # Null, or MEMO_BYTES for each tile; see `tiles._is_as_before`.
    clear_rect=(I32, 4),  # Lowest x and y, then highest; empty for no clear.
    clear_value=(U32, 4),
    clear_keep=(U32, 4),  # The bits that the clear leaves.
)

BLANK = 1  # The last whole clear, and nothing else.
REMEMBERED = 2  # That clear, and then the primitives in the tile's memo.
MEMO_BYTES = 1024

# It stands at the start of the arena.
WAVE = Layout(
    used=I64,
    budget=I64,  # No job starts once this much is used...
    capacity=I64,  # ...and one that needs more than this fails.
    sort=PTR,  # The stage that bins.
    replay=PTR,
    draws=PTR,
    jobs=PTR,
    surfaces=PTR,
    surface_count=I32,
    first_job=I32,  # The job of the first index that the workers are given.
    finished=I32,  # Every job before this one is binned.
    first_tile=I32,  # No tile outside this range changes.
    end_tile=I32,
    tile_run=I32,  # Tiles in one job.
    clears=I32,  # Whether the clears are still to do.
    width=I32,
    height=I32,
    columns=I32,  # Of tiles.
    rows=I32,
    layers=I32,
    # For each job, there follows the ref of a table of where each tile's list starts and ends.
    bins=(I32, 0),
)
MAX_WAVE_JOBS = 1024

# A triangle, or the parallelogram of a line or a point, ready to rasterize. Sixteen words.
PRIMITIVE = Layout(
    x=(I32, 3),  # Clockwise, in 1/256 pixel from the centre of pixel 0.
    draw=I32,
    y=(I32, 3),
    back=I32,  # 1 if it faces back.
    depth=(F32, 3),  # A plane: the steps in x and y, and the value at pixel (0, 0).
    id=I32,
    vertices=(I32, 3),
    provoking=I32,
)
