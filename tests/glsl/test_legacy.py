"""The shading language of the compatibility profile, up to the linked program."""

import pytest

from rasterpipe import glsl
from rasterpipe.glsl import Emulation, legacy
from rasterpipe.shader.verifier import verify
from tests.glsl.helpers import versioned

POSITION = "void main() { gl_Position = ftransform(); %s }"
GEOMETRY = "layout(points) in; layout(points, max_vertices = 1) out;"
EVERYTHING = Emulation("gequal", True, 0b101, True, True, True, True, 0b10, True)


def compiled(stage, source, version=120, profile="compatibility"):
    return glsl.compile_shader(stage, versioned(source, version), profile)


def link(version=120, emulation=None, **sources):
    shaders = [compiled(stage, source, version) for stage, source in sources.items()]
    assert [shader.log for shader in shaders if not shader.ok] == []
    linked = glsl.link(shaders, emulation=emulation)
    if program := linked.program:
        for shader in filter(None, (program.vertex, program.geometry, program.fragment)):
            verify(shader.module())
    return linked


@pytest.mark.parametrize("name", sorted(legacy.NAMES - legacy.STRUCTURES.keys()))
def test_each_name_needs_the_profile(name):
    source = f"void main() {{ {name}{'()' * (name == 'ftransform')}; }}"
    for version in (110, 130, 140, "330 compatibility"):
        assert compiled("vertex", source, version).ok
    assert "belongs to the compatibility profile" in compiled("vertex", source, 120, "core").log
    assert "'#version 150 compatibility'" in compiled("vertex", source, 150).log
    assert "GLSL ES lacks" in compiled("vertex", source, 100).log


def test_a_core_context_refuses_the_directive():
    assert "core context" in compiled("vertex", "", "150 compatibility", "core").log


@pytest.mark.parametrize(
    ("stage", "version", "source", "message"),
    [
        ("fragment", 120, "vec4 x = gl_Vertex;", "does not exist in a fragment shader"),
        ("fragment", 120, "vec4 x = ftransform();", "does not exist in a fragment shader"),
        ("fragment", 120, "void main() { gl_Color = vec4(1); }", "is an input"),
        ("vertex", 120, "void main() { gl_Fog.end = 1.0; }", "is a uniform"),
        ("vertex", 120, "float x = gl_AlphaReference;", "is not declared"),
        ("vertex", 120, "varying vec4 gl_TexCoord[9];", "at most 8 elements"),
        ("vertex", 120, "vec4 x = gl_TexCoord[8];", "at most 8 elements"),
        ("vertex", 120, "uniform int i; vec4 x = gl_TexCoord[i];", "needs a constant index"),
        ("vertex", 120, "vec4 x = gl_TexCoord[2]; varying vec4 gl_TexCoord[2];", "too short"),
        ("vertex", 120, "varying vec4 gl_FrontColor;", "is built in"),
        ("vertex", 130, "flat out vec3 gl_FrontColor;", "is built in"),
        ("vertex", 130, "flat in vec4 gl_Color;", "is built in"),
        ("vertex", "150 compatibility", "out gl_PerVertex { vec4 gl_Position; }; "
         "vec4 x = gl_FrontColor;", "leaves out 'gl_FrontColor'"),
    ],
)  # fmt: skip
def test_misuse(stage, version, source, message):
    assert message in compiled(stage, source, version).log


def test_attributes_do_not_alias():
    body = "gl_FrontColor = gl_Color + gl_MultiTexCoord7 + own;"
    linked = link(vertex="attribute vec4 own;" + POSITION % body)
    found = {port.name: port.location for port in linked.attributes}
    assert found == {"gl_Vertex": 0, "own": 1, "gl_Color": 17, "gl_MultiTexCoord7": 27}


def test_state_is_stored_whole_and_has_no_location():
    linked = link(vertex=POSITION % "gl_FrontColor = gl_LightSource[1].diffuse;")
    assert linked.state == {"gl_ModelViewProjectionMatrix": 0, "gl_LightSource": 64}
    assert len(linked.defaults) == 64 + 8 * 29 * 4
    uniforms = {uniform.name: uniform for uniform in linked.uniforms}
    assert uniforms["gl_LightSource[1].diffuse"].offset == 64 + (29 + 4) * 4
    assert {uniform.location for uniform in linked.uniforms} == {-1}


def test_only_what_is_read_takes_slots():
    vertex = POSITION % "gl_TexCoord[0] = gl_TexCoord[5] = gl_FrontColor = gl_BackColor = vec4(1);"
    fragment = "void main() { gl_FragColor = gl_TexCoord[5] + gl_TexCoord[7] + gl_Color; }"
    assert len(link(vertex=vertex, fragment=fragment).program.varyings) == 8
    both = link(vertex=vertex, fragment=fragment, emulation=Emulation(two_sided=True))
    assert len(both.program.varyings) == 12


def test_rules_of_linking():
    clips_twice = POSITION % "gl_ClipVertex = vec4(1); gl_ClipDistance[0] = 1.0;"
    assert "cannot write both" in link(130, vertex=clips_twice).log
    flat = "flat out vec4 gl_FrontColor;" + POSITION % "gl_FrontColor = vec4(1);"
    fragment = "void main() { gl_FragColor = gl_Color; }"
    assert "same interpolation" in link(130, vertex=flat, fragment=fragment).log
    assert link(130, Emulation(), vertex=flat, fragment=fragment).ok


def test_a_call_that_cannot_run_needs_no_definition():
    source = "void f(); void main() { gl_Position = vec4(0); if (%s) f(); }"
    assert link(vertex=source % "sqrt(4.0) != 2.0").ok
    assert "never defined" in link(vertex=source % "sqrt(4.0) == 2.0").log


def test_the_extension_brings_the_built_ins_to_a_later_version():
    source = "#extension GL_ARB_compatibility : require\nvec4 x = gl_Vertex;"
    assert compiled("vertex", source, 330).ok
    assert not compiled("vertex", source, 330, "core").ok


def test_any_stage_may_be_missing():
    assert link(vertex=POSITION % "").stages == {"vertex"}
    assert link(fragment="void main() { gl_FragColor = gl_Color; }").stages == {"fragment"}
    assert glsl.link([], profile="compatibility").ok
    assert not glsl.link([]).ok


def test_the_drivers_own_link_allows_an_input_without_its_output():
    sources = {
        "vertex": POSITION % "",
        "fragment": "varying vec4 v; void main() { gl_FragColor = v; }",
    }
    assert not link(**sources).ok
    assert link(emulation=Emulation(), **sources).ok


def test_everything_at_once_through_a_geometry_shader():
    linked = link(
        "150 compatibility",
        EVERYTHING,
        vertex=POSITION % "gl_FrontColor = gl_TexCoord[0] = gl_ClipVertex = gl_Color;",
        geometry=GEOMETRY + """
            void emit() { if (gl_in[0].gl_FogFragCoord < 1.0) EmitVertex(); }
            void main() {
                gl_BackColor = gl_FrontColor = gl_in[0].gl_FrontColor;
                gl_ClipVertex = gl_TexCoord[0] = gl_in[0].gl_TexCoord[2];
                emit();
            }""",
        fragment="out vec4 c; void main() { c = gl_Color + gl_TexCoord[0] + gl_TexCoord[1]; }",
    )  # fmt: skip
    program = linked.program
    assert program.geometry.clip_distances == 3 and program.fragment.discards
    assert program.fragment.inputs == {"FrontFacing", "PointCoord", "FragCoord"}
    assert {"gl_ClipPlane", "gl_AlphaReference", "gl_PolygonStipple"} < linked.state.keys()


def test_state_that_cannot_matter_is_dropped():
    plain = link(vertex=POSITION % "", fragment="void main() { gl_FragColor = vec4(1); }")
    state = Emulation(alpha_in_bytes=True, two_sided=True, flat=True, coord_replace=1)
    assert state.fitted(plain) == Emulation()
    assert state.fitted(link(vertex=POSITION % "")) == state
