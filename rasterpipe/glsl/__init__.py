"""The GLSL front end: source text in, a linked `shader.program.Program` and its interface out.

Both calls are cached on disk, and the compiler itself is imported only on a miss.

| Module | Job |
|---|---|
| `compiler`, `diagnostics`, `dialect` | the phases, their errors, and what each version has |
| `tokens`, `preprocess`, `macros`, `conditions` | from text to tokens |
| `parse`, `parse_expressions`, `syntax` | from tokens to a syntax tree |
| `context`, `symbols`, `predeclared`, `legacy` | the names in scope |
| `statements`, `expressions`, `places`, `calls` | from the tree to the IR |
| `operators`, `conversions`, `overloads` | the rules of types |
| `variables`, `functions`, `blocks` | declarations... |
| `specifiers`, `qualifiers`, `interface` | ...and their parts |
| `linker`, `stages`, `callgraph` | from checked shaders to a program |
| `ports`, `varyings`, `uniforms`, `slots`, `packing` | locations and offsets |
| `emulation`, `surround` | the code that the compatibility profile adds |
| `reflection` | what the two calls return |
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from rasterpipe.glsl.emulation import Emulation
from rasterpipe.glsl.reflection import CompiledShader, Linked, Port, Profile, Uniform, UniformBlock
from rasterpipe.jit.cache import remember
from rasterpipe.shader import custom
from rasterpipe.shader.ir import Stage

__all__ = [
    "CompiledShader",
    "Emulation",
    "Linked",
    "Port",
    "Profile",
    "Uniform",
    "UniformBlock",
    "compile_shader",
    "link",
]


def compile_shader(stage: Stage, source: str, profile: Profile = "core") -> CompiledShader:
    """Check one shader. A fault in it is reported in the result, never raised."""

    def check() -> tuple[bool, str]:
        from rasterpipe.glsl.compiler import check_source

        return check_source(stage, source, profile)

    ok, log = remember(f"compile {profile} {stage} {source!a}", check)
    return CompiledShader(stage, source, ok, log, profile, tuple(custom.registered.values()))


def link(
    shaders: Sequence[CompiledShader],
    attribute_bindings: Mapping[str, int] | None = None,
    output_bindings: Mapping[str, tuple[int, int]] | None = None,
    feedback_varyings: Sequence[str] = (),
    interleaved: bool = True,
    emulation: Emulation | None = None,
    profile: Profile = "core",
) -> Linked:
    """Link shaders into a program. A fault in them is reported in the result, never raised.

    `attribute_bindings` gives locations by name, and `output_bindings` (location, index) pairs.
    A `layout` qualifier in the source overrides either. `profile` is the context's; a shader that
    was compiled for the compatibility profile implies it.

    With an `emulation`, this is the driver's own link of shaders that the application has linked
    before. An input that no stage writes is then zero, and no error.
    """
    if not all(shader.ok for shader in shaders):
        return Linked("error: an attached shader did not compile\n")
    if any(shader.profile == "compatibility" for shader in shaders):
        profile = "compatibility"
    request = (
        [(shader.stage, shader.source) for shader in shaders],
        dict(sorted((attribute_bindings or {}).items())),
        dict(sorted((output_bindings or {}).items())),
        list(feedback_varyings),
        interleaved,
        profile,
        emulation,
    )

    def build() -> Linked:
        from rasterpipe.glsl.compiler import link_sources

        return link_sources(*request)

    linked = remember(f"link {request!a}", build)
    for stage, passes in {shader.stage: shader.passes for shader in shaders}.items():
        if passes and linked.program:
            changed = {stage: custom.run(getattr(linked.program, stage), passes)}
            linked = replace(linked, program=replace(linked.program, **changed))
    return linked
