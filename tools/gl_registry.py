"""Write the driver's tables of enums and signatures from Khronos's gl.xml.

python -m tools.gl_registry [/usr/share/khronos-api/gl.xml]
"""

import sys
from pathlib import Path
from xml.etree.ElementTree import Element, parse

DEFAULT_REGISTRY = Path("/usr/share/khronos-api/gl.xml")  # From Debian's khronos-api.
PACKAGE = Path(__file__).resolve().parent.parent / "rasterpipe" / "gl"

CREDIT = """\
Written by tools/gl_registry.py; do not edit. The facts come from gl.xml, the OpenGL registry
(copyright The Khronos Group Inc., Apache License 2.0).
"""

# Beside every version of desktop OpenGL: extensions that we have, or that clients call unasked.
EXTENSIONS = (
    "GL_ARB_bindless_texture",
    "GL_EXT_debug_label",
    "GL_EXT_debug_marker",
    "GL_EXT_texture_sRGB_decode",
    "GL_NV_mesh_shader",
)

# These differ only in taking names that were never generated.
NEAR_ALIASES = "glBindFramebufferEXT", "glBindRenderbufferEXT"

# The calls of ARB_shader_objects that OpenGL 2.0 did not keep.
HANDLE_CALLS = {
    *("glDeleteObjectARB", "glGetAttachedObjectsARB", "glGetHandleARB", "glGetInfoLogARB"),
    *("glGetObjectParameterfvARB", "glGetObjectParameterivARB"),
}

# The `struct` module's code for each type, and its size.
TYPES = {
    ("B", 1): "GLboolean GLubyte GLchar GLcharARB",
    ("b", 1): "GLbyte",
    ("H", 2): "GLushort",
    ("h", 2): "GLshort",
    ("I", 4): "GLenum GLuint GLbitfield GLhandleARB",
    ("i", 4): "GLint GLsizei GLfixed",
    ("Q", 8): "GLuint64 GLuint64EXT GLsync GLDEBUGPROC",
    ("q", 8): "GLint64 GLintptr GLsizeiptr",
    ("f", 4): "GLfloat GLclampf",
    ("d", 8): "GLdouble GLclampd",
    ("v", 1): "void",
}
CODES = {name: entry for entry, names in TYPES.items() for name in names.split()}


def required(registry: Element, kind: str) -> set[str]:
    groups = registry.findall("feature[@api='gl']")
    groups += [node for node in registry.iter("extension") if node.get("name") in EXTENSIONS]
    return {node.attrib["name"] for group in groups for node in group.findall(f"require/{kind}")}


def removed(registry: Element) -> set[str]:
    features = registry.findall("feature[@api='gl']")
    paths = "remove/command", "require[@profile='compatibility']/command"
    return {
        node.attrib["name"]
        for feature in features
        if feature.attrib["number"] <= "3.3"
        for path in paths
        for node in feature.findall(path)
    }


def enums_text(registry: Element) -> str:
    wanted = required(registry, "enum")
    lines = [f'"""OpenGL\'s enums, without their prefix.\n\n{CREDIT}"""\n']
    for node in registry.findall("enums/enum"):
        name = node.attrib["name"]
        if name in wanted and name[3:].isidentifier() and node.get("api", "gl") == "gl":
            lines.append(f"{name[3:]} = {node.attrib['value']}")
    return "\n".join(lines) + "\n"


def _declaration(node: Element) -> tuple[str, int, bool]:
    """Return the type's name, how many stars follow it, and whether it is const."""
    text = "".join(node.itertext())
    return node.findtext("ptype", "void"), text.count("*"), "const" in text


def _code(node: Element) -> str:
    type, stars, _ = _declaration(node)
    return "P" if stars else CODES[type][0]


def _outputs(parameters: list[Element]) -> list[tuple[int, int, int | None]]:
    names = [node.findtext("name") for node in parameters]
    outputs = []
    for position, node in enumerate(parameters):
        type, stars, const = _declaration(node)
        count = names.index(node.get("len")) if node.get("len") in names else None
        # Pixels of no stated size may be an offset into a buffer object.
        if stars and not const and (type != "void" or stars > 1 or count is not None):
            outputs.append((position, 8 if stars > 1 else CODES[type][1], count))
    return outputs


def _aliases(registry: Element, wanted: set[str]) -> dict[str, str]:
    desktop = {
        node.attrib["name"]
        for extension in registry.iter("extension")
        if "gl" in extension.attrib["supported"].split("|")
        for part in extension.findall("require")
        if part.get("api", "gl") == "gl"
        for node in part.findall("command")
    }
    aliases = {}
    for command in registry.findall("commands/command"):
        name, alias = command.findtext("proto/name", ""), command.find("alias")
        if name in desktop and name not in wanted and name.endswith(("ARB", "EXT")):
            same = name[:-3] if alias is None else alias.attrib["name"]
            if same in wanted and (alias is not None or name in NEAR_ALIASES):
                aliases[name] = same
    return aliases


def signatures_text(registry: Element) -> str:
    wanted = required(registry, "command") | HANDLE_CALLS
    signatures, outputs = [], []
    for command in registry.findall("commands/command"):
        name = command.findtext("proto/name")
        if name in wanted:
            codes = map(_code, [*command.findall("proto"), *command.findall("param")])
            signatures.append(f'    "{name}": "{"".join(codes)}",')
            if written := _outputs(command.findall("param")):
                outputs.append(f'    "{name}": {tuple(written)},')
    lines = [
        f'"""The C signatures of OpenGL\'s entry points.\n\n{CREDIT}"""\n',
        '# The result and then the parameters, in the codes of the `struct` module; "v" is void.',
        "SIGNATURES = {",
        *signatures,
        "}\n",
        "# For each output pointer: its position, its element size, and where its count stands.",
        "OUTPUTS: dict[str, tuple[tuple[int, int, int | None], ...]] = {",
        *outputs,
        "}\n",
        "# What only the compatibility profile of OpenGL 3.3 has.",
        "REMOVED = {",
        *[f'    "{name}",' for name in sorted(removed(registry) | HANDLE_CALLS)],
        "}\n",
        "# Extensions' names for the same calls.",
        "ALIASES = {",
        *[f'    "{name}": "{same}",' for name, same in _aliases(registry, wanted).items()],
        "}",
    ]
    return "\n".join(lines) + "\n"


def tables(path: Path) -> dict[Path, str]:
    registry = parse(path).getroot()
    return {
        PACKAGE / "enums.py": enums_text(registry),
        PACKAGE / "signatures.py": signatures_text(registry),
    }


if __name__ == "__main__":
    for file, text in tables(Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_REGISTRY).items():
        file.write_text(text)
