"""Looking inside the compiler, for `rasterpipe shader`.

| Module | Job |
|---|---|
| `linting` | reading, checking and linking shader files |
| `kernels` | the kernels of a scene or a program, and choosing among them |
| `catalogue` | every pass by name, and which of them run |
| `following` | one kernel on its way through the passes |
| `reports` | listings, statistics and dumps |
"""
