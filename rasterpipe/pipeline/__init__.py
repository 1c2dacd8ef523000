"""Kernel generators: geometry up to binning, then the tiles; formats and sampling.

| Module | Job |
|---|---|
| `state`, `formats`, `samples` | fixed-function state, pixel formats and sample positions |
| `records`, `worker`, `work`, `tile` | what lies in memory: for a frame, a thread, a job, a tile |
| `assemble`, `vertex`, `geometry`, `rows` | from a draw to shaded vertices |
| `feedback`, `outlines`, `clip`, `setup`, `binning` | from those to each tile's primitives |
| `window`, `edges`, `planes`, `parallelograms` | the geometry that setup and the tiles share |
| `tiles`, `surfaces`, `raster`, `depth`, `replay` | drawing a tile, up to the quads that show |
| `fragment`, `interpolate`, `quads`, `parked`, `blend` | shading and writing those quads |
| `shader_host`, `witness` | what a kernel gives its shader, and what it tells a debugger |
| `sampler`, `pixels` | texture lookups; moving pixels without drawing |
"""
