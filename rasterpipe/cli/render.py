"""`rasterpipe render`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rasterpipe.batch.outputs import FORMATS, Output, need
from rasterpipe.cli.options import FILE, Status, driver_option, given, scene_options, timeout_option
from rasterpipe.cli.reporting import Terminal

if TYPE_CHECKING:
    from rasterpipe.batch.painter import Workers

_KINDS = ("color", "depth", "normals", "ids")


@click.command()
@click.argument("paths", metavar="INPUT...", type=FILE, nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    "color",
    metavar="OUT",
    default="./",
    help="A file, a folder, a pattern such as 'out/{name}/{frame}.png', or - for standard output."
    " The default is the input's name with .png, in the current folder.",
)
@click.option("--depth", metavar="OUT", help="Also write depth, as a picture or .npy.")
@click.option("--normals", metavar="OUT", help="Also write normals, as a picture or .npy.")
@click.option("--ids", metavar="OUT", help="Also write object ids, as a picture or .npy.")
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="The format for a folder or standard output. Default: png.",
)
@click.option("--quality", metavar="1-100", type=int, help="Of JPEG, WebP and MP4. Default: 90.")
@scene_options
@click.option(
    "-j", "--jobs", metavar="N", type=click.IntRange(1, 256), help="Draw in N processes at once."
)
@click.option("--scheduler", metavar="ADDRESS", help="Draw on this Dask cluster.")
@click.option("--skip-existing", is_flag=True, help="Resume: make only the missing outputs.")
@click.option("--watch", is_flag=True, help="Draw again whenever a file changes, until Ctrl-C.")
@click.option("-q", "--quiet", is_flag=True, help="Print only warnings and errors.")
@timeout_option
@driver_option
def render(
    paths: tuple[Path, ...],
    format: str | None,
    quality: int | None,
    jobs: int | None,
    scheduler: str | None,
    skip_existing: bool,
    watch: bool,
    quiet: bool,
    driver: str,
    **options: Any,
) -> Status:
    """Draw models, fragment shaders and scene files, or all of those in a folder.

    \b
    Models:  .glb .gltf .obj .stl .ply
    Shaders: .frag .glsl
    Scenes:  .toml .json
    """
    bulk = len(set(paths)) > 1 or os.path.isdir(paths[0])
    places = given({kind: options.pop(kind) for kind in _KINDS})
    outputs = [Output.parse(*place, format, quality, bulk=bulk) for place in places.items()]
    streams = sum(output.is_stream for output in outputs)
    if streams > 1:
        raise click.UsageError("only one output can go to standard output")
    if streams and sys.stdout.isatty():
        raise click.UsageError("standard output is a terminal; send it to a file or a program")
    if scheduler is not None and not scheduler.strip():
        raise click.UsageError("--scheduler needs an address, such as tcp://HOST:8786")
    if jobs and scheduler:
        raise click.UsageError("give --jobs or --scheduler, not both")
    if driver == "system" and "timeout" in click.get_current_context().meta:
        raise click.UsageError("--timeout cannot stop the system's driver")

    from rasterpipe import scene
    from rasterpipe.batch.running import Batch
    from rasterpipe.batch.sources import find

    terminal = Terminal(bulk=bulk, streaming=bool(streams), quiet=quiet)
    sources = find(paths, terminal.warn)
    with _workers(driver, jobs or 1, scheduler, terminal.warn) as workers:
        batch = Batch(
            options=scene.Options(**given(options)),
            outputs=outputs,
            workers=workers,
            report=terminal,
            skip_existing=skip_existing,
            load=scene.load,
        )
        if watch:
            from rasterpipe.batch.watching import changes

            for current, stale in changes(batch, paths, sources, terminal.failures.__contains__):
                with terminal.running(stale):
                    batch.run(current, stale)
                batch.skip_existing = False
                terminal.say("watching for changes")
        with terminal.running(set(sources)):
            batch.run(sources)
    return max(terminal.failures.values(), default=Status.FINE)


@contextmanager
def _workers(
    driver: str, jobs: int, scheduler: str | None, warn: Callable[[str], None]
) -> Iterator[Workers]:
    if scheduler is not None:
        need("distributed", "cluster", "--scheduler")
        from rasterpipe.batch.cluster import cluster

        with cluster(scheduler, driver, warn) as workers:
            yield workers
    elif jobs > 1:
        from rasterpipe.batch.processes import processes

        with processes(jobs, driver) as workers:
            yield workers
    else:
        from rasterpipe.batch.painter import Painter, here

        with closing(Painter(driver)) as painter, here(painter) as workers:
            yield workers
