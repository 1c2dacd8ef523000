"""The vector language, and the compiler that turns it into machine code for this CPU.

| Module | Job |
|---|---|
| `types`, `value` | traced values and their arithmetic |
| `lanes` | moving data between lanes |
| `flow` | variables, branches and loops |
| `memory`, `layout` | loads, stores, calls, and records shared with Python |
| `maths`, `encodings` | transcendental functions; small floats and sRGB |
| `kernel` | declaring and compiling a kernel |
| `graph`, `folding`, `passes`, `emit`, `instructions` | from a trace to LLVM text |
| `compiler`, `codegen`, `cache` | from that to machine code, in the background or from disk |
| `stubs`, `lifetimes` | addresses for code that is not ready, and freeing what is not used |
| `host`, `system` | the CPU and the operating system |
| `printer`, `modules`, `cpus` | looking at traces and LLVM modules, for any CPU |
| `bridge`, `seats`, `modes` | calling Python from C, in the default floating-point mode |
"""
