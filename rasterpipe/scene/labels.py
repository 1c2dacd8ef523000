"""Labels for OpenGL's objects, by which a debugger names draws and framebuffers."""

_MOST_BYTES = 200  # Every driver takes 255.


def label(text: str) -> str:
    """Return text from a file in a form that any driver takes."""
    printable = "".join(each if each.isprintable() else "?" for each in text[:_MOST_BYTES])
    return printable.encode()[:_MOST_BYTES].decode(errors="ignore")
