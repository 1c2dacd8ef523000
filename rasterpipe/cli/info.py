"""`rasterpipe info`: a report in the words of glxinfo, so that scripts which grep it still work."""

from collections.abc import Iterator
from typing import Any

import click

from rasterpipe.cli.options import driver_option

_GL_SHADING_LANGUAGE_VERSION = 0x8B8C
_GL_CONTEXT_CORE_PROFILE_BIT = 1
_LIMIT_WORDS = {"MAX", "MIN", "RANGE", "GRANULARITY", "SUBPIXEL", "ALIGNMENT"}


@click.command()
@click.option("-B", "--brief", is_flag=True, help="Leave out the extensions.")
@click.option("-l", "--limits", is_flag=True, help="Add the limits.")
@click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
@driver_option
def info(brief: bool, limits: bool, as_json: bool, driver: str) -> None:
    """Describe the driver, as glxinfo does."""
    from rasterpipe import contexts

    with contexts.opened(driver) as ctx:
        report = _ask_context(ctx) | (_ask_host() if driver == "rasterpipe" else {})
    if as_json:
        import json

        click.echo(json.dumps(report, indent=2))
    else:
        click.echo("\n".join(_lines(report, extensions=not brief, limits=limits)))


def _ask_context(ctx: Any) -> dict[str, Any]:
    from rasterpipe.calls import get_string

    values = ctx.info
    core = values["GL_CONTEXT_PROFILE_MASK"] & _GL_CONTEXT_CORE_PROFILE_BIT
    return {
        "vendor": values["GL_VENDOR"],
        "renderer": values["GL_RENDERER"],
        "version": values["GL_VERSION"],
        "shading_language_version": get_string(ctx, _GL_SHADING_LANGUAGE_VERSION),
        "profile": "core" if core else "compatibility",
        "extensions": sorted(ctx.extensions),
        "limits": {
            name: values[name] for name in sorted(values) if _LIMIT_WORDS & set(name.split("_"))
        },
    }


def _ask_host() -> dict[str, Any]:
    from rasterpipe import settings
    from rasterpipe.jit.host import host_target

    target = host_target()
    return {
        "cpu": target.cpu,
        "vector_bits": target.bits,
        "llvm_version": target.llvm_version,
        "threads": settings.threads(),
        "cache_dir": str(settings.cache_dir()),
    }


def _lines(report: dict[str, Any], *, extensions: bool, limits: bool) -> Iterator[str]:
    import textwrap

    profile = f"OpenGL {report['profile']} profile"
    yield "direct rendering: Yes"
    if "cpu" in report:
        yield "Extended renderer info:"
        yield f"    CPU: {report['cpu']}"
        yield f"    Vector width: {report['vector_bits']} bits"
        yield f"    LLVM: {report['llvm_version']}"
        yield f"    Threads: {report['threads']}"
        yield f"    Cache: {click.format_filename(report['cache_dir'])}"
    yield f"OpenGL vendor string: {report['vendor']}"
    yield f"OpenGL renderer string: {report['renderer']}"
    for prefix in (profile, "OpenGL"):
        yield f"{prefix} version string: {report['version']}"
        yield f"{prefix} shading language version string: {report['shading_language_version']}"
    yield f"{profile} profile mask: {report['profile']} profile"
    if extensions:
        yield f"{profile} extensions:"
        names = ", ".join(report["extensions"])
        yield from textwrap.wrap(names, 80, initial_indent="    ", subsequent_indent="    ")
    if limits:
        yield f"{profile} limits:"
        for name, value in report["limits"].items():
            numbers = value if isinstance(value, tuple) else (value,)
            yield f"    {name} = {', '.join(map(_number, numbers))}"


def _number(value: float) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)
