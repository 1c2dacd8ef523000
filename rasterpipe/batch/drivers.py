"""One scene's frames from rasterpipe and from the system's driver, side by side."""

import multiprocessing
import signal
from collections.abc import Generator, Iterator
from multiprocessing.connection import Connection

from rasterpipe import contexts
from rasterpipe.compare.frames import Picture
from rasterpipe.errors import InputError
from rasterpipe.scene import Renderer, Scene


def from_both_drivers(loaded: Scene) -> Generator[tuple[Picture, Picture], None, None]:
    """Draw each frame with us and with the system, in a process where it cannot harm this one."""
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
    with contexts.opened(driver) as ctx, Renderer(ctx, loaded) as renderer:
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
