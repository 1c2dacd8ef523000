"""Implementation limits: what the compiler enforces and the driver reports."""

MAX_VERTEX_ATTRIBS = 16
MAX_DRAW_BUFFERS = 8
MAX_DUAL_SOURCE_DRAW_BUFFERS = 1
MAX_CLIP_DISTANCES = 8

MAX_VARYING_COMPONENTS = 128  # Between any two stages.
MAX_GEOMETRY_OUTPUT_VERTICES = 1024
MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS = 1024

MAX_WIDTH = 255.0  # Of points and of lines.

MAX_TEXTURE_SIZE = 16384  # A sampler's positions have 22 bits, eight of them for the fraction.
MAX_LOD_BIAS = 16.0
MAX_ANISOTROPY = 16.0
MAX_TEXTURE_IMAGE_UNITS = 32  # For each stage.
MAX_COMBINED_TEXTURE_IMAGE_UNITS = 96
MIN_PROGRAM_TEXEL_OFFSET = -32
MAX_PROGRAM_TEXEL_OFFSET = 31

MAX_UNIFORM_COMPONENTS = 16384  # In the default block, for each stage.
MAX_UNIFORM_LOCATIONS = 65536
MAX_UNIFORM_BLOCKS = 15  # For each stage.
MAX_COMBINED_UNIFORM_BLOCKS = 45
MAX_UNIFORM_BUFFER_BINDINGS = 90
MAX_UNIFORM_BLOCK_SIZE = 65536

MAX_TRANSFORM_FEEDBACK_BUFFERS = 4
MAX_TRANSFORM_FEEDBACK_SEPARATE_COMPONENTS = 64
MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS = 128

# The fixed functions of the compatibility profile.
MAX_LIGHTS = 8
MAX_TEXTURE_UNITS = 8
MAX_TEXTURE_COORDS = 8

# OpenGL leaves these open. They sit far above real use, and turn runaway input into a quick error.
MAX_SOURCE_CHARACTERS = 4_000_000
MAX_SOURCE_TOKENS = 1_000_000  # Macro expansion included.
MAX_NESTING = 100  # Of brackets, statements, macro calls and structures, each.
MAX_INLINED_NESTING = 128  # Of statements and calls together.
MAX_INLINED_SIZE = 1_000_000  # Operations and stored components in a stage, calls inlined.
MAX_INSTRUCTIONS = 500_000  # The same, by an estimate in which a sine outweighs a sum.
MAX_BULK_COMPONENTS = 1_000_000  # Of the large values that a shader builds, compares or selects.
MAX_VARIABLE_COMPONENTS = 262_144
MAX_STRUCTURE_FIELDS = 1024  # Those of nested structures included.
