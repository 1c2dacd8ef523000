"""The pictures that `compare` takes: from files, or from two drivers at once."""

from __future__ import annotations

import signal
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rasterpipe.errors import InputError
from rasterpipe.images import Pixels, read_image

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

    from rasterpipe.scene import Scene


@dataclass(frozen=True, slots=True)
class Picture:
    name: str
    pixels: Pixels


def from_file(path: Path) -> Picture:
    return Picture(click.format_filename(path), read_image(path))


def from_both_drivers(loaded: Scene) -> tuple[Picture, Picture]:
    """Draw with us and, in another process so that it cannot harm this one, with the system."""
    import multiprocessing

    spawn = multiprocessing.get_context("spawn")
    receiver, sender = spawn.Pipe(duplex=False)
    child = spawn.Process(target=_send_from_system, args=(loaded.key.file, loaded.size, sender))
    child.start()
    sender.close()
    try:
        ours = _from_driver("rasterpipe", loaded)
        try:
            theirs = receiver.recv()
        except EOFError:
            child.join()
            raise loaded.key.error(f"the system's driver died (status {child.exitcode})") from None
    finally:
        child.kill()
        child.join()
        receiver.close()
    if isinstance(theirs, InputError):
        raise theirs
    return ours, theirs


def _from_driver(driver: str, loaded: Scene) -> Picture:
    from rasterpipe import contexts, scene

    with contexts.opened(driver) as ctx:
        name = f"{ctx.info['GL_RENDERER']}, OpenGL {ctx.info['GL_VERSION']}"
        return Picture(name, scene.draw(ctx, loaded))


def _send_from_system(path: Path, size: tuple[int, int], sender: Connection) -> None:
    from rasterpipe import scene

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent reports it, and ends this process.
    try:
        sender.send(_from_driver("system", scene.load(path, size)))
    except InputError as error:
        sender.send(InputError(f"on the system's driver: {error}"))
