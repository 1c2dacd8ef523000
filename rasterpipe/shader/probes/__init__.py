"""Lowerings that compute just what the plain one does, and also write to a log.

| Module | Job |
|---|---|
| `base` | which lanes count, and numbers for the parts of a module |
| `trace` | every step of one lane |
| `cost` | the work that each pixel takes |
| `check`, `unset`, `faults` | what makes a shader differ between GPUs |

Only a draw that is being debugged imports them. `rasterpipe.debugging` reads their logs.
"""
