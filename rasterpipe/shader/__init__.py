"""The shader IR, its built-in functions, and its lowering to the vector language.

| Module | Job |
|---|---|
| `types`, `ir`, `program` | the IR, and the linked stages that hold it |
| `analysis`, `verifier`, `printer` | facts about a module, its rules, and its text |
| `rewriting`, `custom` | passes: ours and the user's |
| `builtins`, `lookups` | operators and functions; calls of the sampler routines |
| `lower`, `evaluate`, `cells` | statements, expressions and variables, in lanes |
| `naming`, `probes` | names for code that is to be read; lowerings that also write a log |
"""
