"""Storage, the queue of recorded draws, and the workers that run it.

| Module | Job |
|---|---|
| `storage`, `texture`, `bindings` | memory and images, and what a draw reads and writes |
| `plan`, `pipelines` | from a program and its state to keys, and to compiled kernels |
| `queue`, `clears`, `restart`, `reads` | recording draws and clears |
| `frame`, `workers` | running them, on a pool of threads |
| `pixels`, `blits` | transfers, which are done at once |
| `counters` | where the time went |
"""
