"""Errors for the calls that a context does not have. Clients make some without looking."""

from __future__ import annotations

from rasterpipe.gl.errors import invalid_operation
from rasterpipe.gl.registry import Implementation

_MATRICES = ("2", "3", "4", "2x3", "2x4", "3x2", "3x4", "4x2", "4x3")
_FEATURES = {
    "bindless textures": [
        "GetTextureHandleARB",
        "MakeTextureHandleNonResidentARB",
        "MakeTextureHandleResidentARB",
        "ProgramUniformHandleui64ARB",
    ],
    "compute shaders": ["DispatchCompute", "DispatchComputeIndirect"],
    "doubles": [
        "GetUniformdv",
        "VertexAttribLPointer",
        *(f"Uniform{count}dv" for count in range(1, 5)),
        *(f"UniformMatrix{shape}dv" for shape in _MATRICES),
    ],
    "framebuffers without attachments": ["FramebufferParameteri"],
    "image units": ["BindImageTexture"],
    "indirect draws": ["MultiDrawArraysIndirect", "MultiDrawElementsIndirect"],
    "memory barriers": ["MemoryBarrier", "MemoryBarrierByRegion"],
    "mesh shaders": [
        "DrawMeshTasksNV",
        "MultiDrawMeshTasksIndirectCountNV",
        "MultiDrawMeshTasksIndirectNV",
    ],
    "program interface queries": [
        "GetProgramInterfaceiv",
        "GetProgramResourceName",
        "GetProgramResourceiv",
    ],
    "SPIR-V shaders": ["ShaderBinary", "SpecializeShader"],
    "storage buffers": ["ShaderStorageBlockBinding"],
    "tessellation shaders": ["PatchParameteri"],
}


def refusal(message: str) -> Implementation:
    def refuse(*arguments: object) -> None:
        raise invalid_operation(message)

    return refuse


# The later calls that moderngl makes. A null address would crash it.
REFUSALS = {
    f"gl{name}": refusal(f"{feature} are not supported; rasterpipe implements OpenGL 3.3")
    for feature, names in _FEATURES.items()
    for name in names
}
LATER = refusal("this call is from a later version or an extension; rasterpipe has OpenGL 3.3")
NOT_IN_CORE = refusal("the core profile has no such call; ask for a compatibility context")
