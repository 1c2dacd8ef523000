"""OpenGL 3.3: objects, state, validation and entry points.

| Module | Job |
|---|---|
| `enums`, `signatures` | tables generated from gl.xml |
| `registry`, `errors`, `memory`, `names` | what every entry point is written with |
| `context`, `tables`, `dispatch`, `postponed` | a context, its functions, their failures |
| `buffers`, `arrays`, `current` | buffers, vertex arrays, and what disabled arrays read |
| `fixed`, `switches`, `translate` | fixed-function state, and its form for the pipeline |
| `programs`, `executable`, `introspection`, `uniforms` | shaders and programs |
| `draw`, `feedback`, `queries`, `syncs` | drawing, and what captures, counts or waits for it |
| `get`, `debug`, `unsupported` | strings and limits; KHR_debug; calls beyond 3.3 |
| `images` | textures, samplers, framebuffers and pixel transfer |
| `compat` | the compatibility profile, which a core context never imports |
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import moderngl


def create_context(profile: str = "core") -> moderngl.Context:
    import moderngl

    from rasterpipe.gl.dispatch import Loader

    loader = Loader(profile=profile)
    settings: dict[str, Any] = {"context": loader}
    ctx = moderngl.create_context(standalone=True, **settings)
    loader.release_with(ctx)  # moderngl never lets go of a context that is not released.
    return ctx
