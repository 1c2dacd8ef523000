"""Sampler routines: one kernel for each kind of lookup and texture, shared by all programs.

| Module | Job |
|---|---|
| `key`, `descriptor` | what changes the code, and what is data |
| `routine` | the kernel, and the lookups that do not filter |
| `detail` | the level of detail, and blending across levels and anisotropic taps |
| `footprint`, `wrapping`, `cube` | which texels a point needs in one level |
| `texels`, `arithmetic` | loading texels, and blending them in fixed or floating point |
| `sweep` | the loops over the lanes of one call, and what passes between them |
"""
