"""OpenGL 3.3: objects, state, validation and entry points."""
