"""The shader IR, its built-in functions, and its lowering to the vector language."""
