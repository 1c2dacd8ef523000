"""The pictures that `compare` takes: from files, or from two drivers at once."""

from __future__ import annotations

import signal
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rasterpipe.errors import InputError
from rasterpipe.images import Pixels, read_frames

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from rasterpipe.scene import Scene


@dataclass(frozen=True, slots=True)
class Picture:
    name: str
    pixels: Pixels


class FrameCountsDiffer(Exception):
    """One of two files is a longer animation than the other."""


def from_files(first: Path, second: Path) -> Generator[tuple[Picture, Picture], None, None]:
    """Pair the frames of two files; most have only one."""
    names = click.format_filename(first), click.format_filename(second)
    for frame, (a, b) in enumerate(zip_longest(read_frames(first), read_frames(second))):
        if a is None or b is None:
            raise FrameCountsDiffer(f"{names[b is None]} has no frame {frame}, but the other does")
        which = f", frame {frame}" * (frame > 0)
        yield Picture(names[0] + which, a), Picture(names[1] + which, b)


def from_both_drivers(loaded: Scene) -> Generator[tuple[Picture, Picture], None, None]:
    """Draw each frame with us and with the system, in a process where it cannot harm this one."""
    import multiprocessing

    spawn = multiprocessing.get_context("spawn")
    our_end, their_end = spawn.Pipe()
    child = spawn.Process(target=_send_from_system, args=(their_end,))
    child.start()
    their_end.close()
    try:
        our_end.send(loaded)
        for ours in _from_driver("rasterpipe", loaded):
            theirs = our_end.recv()
            if isinstance(theirs, InputError):
                raise theirs
            yield ours, theirs
    except (EOFError, ConnectionError):
        child.join()
        reason = f"the system's driver died (status {child.exitcode})"
        raise InputError(f"{loaded.path}: {reason}") from None
    finally:
        child.kill()
        child.join()
        our_end.close()


def _from_driver(driver: str, loaded: Scene) -> Iterator[Picture]:
    from rasterpipe import contexts, scene

    with contexts.opened(driver) as ctx, scene.Renderer(ctx, loaded) as renderer:
        name = f"{ctx.info['GL_RENDERER']}, OpenGL {ctx.info['GL_VERSION']}"
        for frame in range(loaded.frames):
            which = f", frame {frame} (the worst of {loaded.frames})" if loaded.frames > 1 else ""
            yield Picture(name + which, renderer.render(frame))


def _send_from_system(parent: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports it, and ends this process.
    try:
        for picture in _from_driver("system", parent.recv()):
            parent.send(picture)
    except InputError as error:
        parent.send(InputError(f"on the system's driver: {error}"))
