"""Programs for other OpenGL libraries, on llvmpipe and under `rasterpipe run`."""
