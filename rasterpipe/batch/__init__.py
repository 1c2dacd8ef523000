"""From input files to output files: one or thousands, here or on other machines.

| Module | Job |
|---|---|
| `sources` | which files to draw, and a name for each that no other has |
| `outputs` | what to write and where: patterns such as `out/{name}-{frame}.png` |
| `formats`, `movies` | arrays as the bytes of pictures, GIFs and videos |
| `guard` | no output replaces an input or another output |
| `painter` | drawing and encoding frames in this process |
| `processes`, `cluster`, `remote` | the same in other processes, and on a Dask cluster |
| `job`, `running` | one input's files; loading, drawing and writing them all, overlapped |
| `watching` | running again when a file changes |
| `drivers` | the same frames from two drivers, to compare |
| `opened` | a loaded scene for Python programs and notebooks |

Scenes are loaded and files are written by the process that was asked. Workers get a loaded scene
and give back bytes, so they need none of the files.
"""
