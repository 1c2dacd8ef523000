"""Warnings on the "rasterpipe" logger, for failures that a client may not explain."""

_said: set[str] = set()
_MOST = 100


def once(text: str, topic: str | None = None) -> None:
    if (topic or text) not in _said and len(_said) < _MOST:
        import logging

        _said.add(topic or text)
        logging.getLogger("rasterpipe").warning("rasterpipe: %s", text)


def no_context(name: str) -> None:
    # Libraries check for errors, and delete what they made, whether or not there is a context.
    if not name.startswith(("glGetError", "glDelete")):
        text = f"{name} did nothing, as this thread has no current context; call eglMakeCurrent"
        once(text, "no context")


def other_interface(name: str) -> None:
    interface = "GLX" if name.startswith("glX") else "OSMesa"
    once(
        f"{name} failed: there is no {interface}, only headless EGL. Choose EGL in the program, "
        "and see that no variable such as PYOPENGL_PLATFORM or MUJOCO_GL chooses otherwise",
        interface,
    )
