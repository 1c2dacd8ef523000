"""Random uniform blocks are laid out as llvmpipe lays them out."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw
from tests.glsl.helpers import link

BASIC = ["float", "bool", "ivec2", "vec3", "uvec4", "mat2", "mat3", "mat2x3", "mat4x2", "mat3x4"]


def members(types, layouts):
    member = st.tuples(*map(st.sampled_from, (layouts, types, ["", "", "[1]", "[3]"])))
    return st.lists(member, min_size=1, max_size=4).map(
        lambda rows: "".join(f"{a} {b} m{i}{c};" for i, (a, b, c) in enumerate(rows))
    )


def introspect(ctx, source):
    gl = Raw(ctx)
    program = gl.link(source)
    fields = ("OFFSET", "ARRAY_STRIDE", "MATRIX_STRIDE", "IS_ROW_MAJOR")
    uniforms = {
        gl.text("GetActiveUniformName", program, i): tuple(
            gl.get(
                "GetActiveUniformsiv", program, 1, np.array([i], "u4"), getattr(GL, f"UNIFORM_{f}")
            )
            for f in fields
        )
        for i in range(gl.get("GetProgramiv", program, GL.ACTIVE_UNIFORMS))
    }
    return gl.get("GetActiveUniformBlockiv", program, 0, GL.UNIFORM_BLOCK_DATA_SIZE), uniforms


@settings(max_examples=60)
@given(
    inner=members(BASIC, [""]),
    outer=members([*BASIC, "Inner", "Inner"], [""]),
    block=members([*BASIC, *["Outer"] * 5], ["", "layout(row_major)", "layout(column_major)"]),
    order=st.sampled_from(["row_major", "column_major"]),
    instance=st.sampled_from(["", "b"]),
)
def test_layout_matches_llvmpipe(reference, inner, outer, block, order, instance):
    source = f"""#version 330
        struct Inner {{ {inner} }}; struct Outer {{ {outer} }};
        layout(std140, {order}) uniform B {{ {block} }} {instance};
        void main() {{ gl_Position = vec4(0); }}"""
    linked = link(source)
    ours = {
        u.name: (u.offset, u.array_stride, u.matrix_stride, u.row_major) for u in linked.uniforms
    }
    assert (linked.blocks[0].size, ours) == reference(introspect, source)
