"""Kernels that move pixels without drawing: uploads, read-back, blits, resolves and mipmaps.

| Module | Job |
|---|---|
| `rows` | the record that these kernels share, and their walk along rows of texels |
| `convert` | changing format, resolving samples, and stretching without a filter |
| `resample` | filtered stretching, and halving for mipmaps |
| `rgtc` | the RGTC block formats |
"""
