"""EGL 1.5 with no window system.

| Module | Job |
|---|---|
| `enums`, `signatures`, `notices` | constants, C signatures and warnings, which need no driver |
| `calls`, `dispatch` | what every entry point is written with, and their C function pointers |
| `displays`, `configs` | the device, its displays and the objects they own; framebuffer formats |
| `surfaces`, `contexts`, `syncs` | pbuffers, contexts and fences |
| `threads`, `current` | each thread's error and context, and the calls that change that |
"""
