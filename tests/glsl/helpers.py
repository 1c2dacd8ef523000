"""Shortcuts for compiling and linking without a context."""

from rasterpipe import glsl

PASS_THROUGH = "in vec4 p; void main() { gl_Position = p; }"


def versioned(source, version=330):
    return source if "#version" in source else f"#version {version}\n{source}"


def compile_log(source, version=330, stage="fragment"):
    """Return the first line of the log without its position, or "" if the shader compiles."""
    shader = glsl.compile_shader(stage, versioned(source, version))
    return "" if shader.ok else shader.log.splitlines()[0].split(" error: ", 1)[1]


def link(vertex=PASS_THROUGH, fragment=(), geometry=(), version=330, **options):
    """Link shaders that must compile. Each stage takes one source or a list of them."""
    shaders = [
        glsl.compile_shader(stage, versioned(source, version))
        for stage, sources in (("vertex", vertex), ("geometry", geometry), ("fragment", fragment))
        for source in ([sources] if isinstance(sources, str) else sources)
    ]
    assert [shader.log for shader in shaders if not shader.ok] == []
    return glsl.link(shaders, **options)
