import numpy as np
import pytest

from rasterpipe import contexts

VERTEX = """#version 330
void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }
"""
# What comes before a fragment shader, whose own lines then count from 3.
HEAD = "#version 330\nout vec4 color;"


class Canvas:
    """Draws a triangle over a float target, which keeps every bit of a result."""

    def __init__(self, ctx):
        self.ctx = ctx

    def draw(self, fragment, size=(4, 4), vertex=VERTEX, geometry=None, content=(), **uniforms):
        ctx = self.ctx
        source = fragment if "#version" in fragment else HEAD + fragment
        program = ctx.program(vertex, source, geometry_shader=geometry)
        vertices = uniforms.pop("vertices", 3)
        options = {name: uniforms.pop(name) for name in ["index_buffer"] if name in uniforms}
        for name, value in uniforms.items():
            program[name].write(np.asarray(value, "i4" if name[0] in "nst" else "f4").tobytes())
        target = ctx.framebuffer([ctx.texture(size, 4, dtype="f4")])
        target.use()
        ctx.vertex_array(program, list(content), **options).render(vertices=vertices)
        return np.frombuffer(target.read(components=4, dtype="f4"), "f4").reshape(*size[::-1], 4)


@pytest.fixture
def canvas():
    with contexts.opened("rasterpipe") as ctx:
        yield Canvas(ctx)
