"""`--jobs`: workers in processes on this machine."""

import multiprocessing
import os
import signal
import tempfile
import threading
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

from rasterpipe import scene, settings
from rasterpipe.batch import remote
from rasterpipe.batch.painter import Awaited, Encoded, Submit, Wanted, Workers
from rasterpipe.errors import InputError
from rasterpipe.files import write_atomically


class _Processes:
    frames_per_task = remote.FRAMES_PER_TASK
    tasks_per_worker = remote.TASKS_PER_WORKER

    def __init__(self, count: int, driver: str, folder: Path) -> None:
        self._count, self._driver, self._folder = count, driver, folder
        self._lifeline, self._our_end = multiprocessing.Pipe(duplex=False)
        self._pools: list[ProcessPoolExecutor] = []
        self._pool = self._new_pool(count)

    def capacity(self) -> int:
        return self._count

    def accept(self, loaded: scene.Scene) -> Submit:
        label = remote.Label(self._driver)
        packed = self._folder / label.token
        write_atomically(packed, remote.pack(loaded))
        weakref.finalize(label, packed.unlink, missing_ok=True)  # When its last task is done.

        def submit(frames: Sequence[Wanted]) -> Awaited:
            try:
                future = self._pool.submit(remote.render_frames, label, packed, frames)
            except BrokenProcessPool:
                self._pool = self._new_pool(self._count)
                return submit(frames)

            def result() -> Encoded:
                try:
                    return future.result()
                except BrokenProcessPool:
                    return self._alone(label, packed, frames)

            return result

        return submit

    def _alone(self, label: remote.Label, packed: Path, frames: Sequence[Wanted]) -> Encoded:
        """One death fails all of a pool's tasks. Run one by itself to see if it was the cause."""
        pool = self._new_pool(1)
        try:
            return pool.submit(remote.render_frames, label, packed, frames).result()
        except BrokenProcessPool:
            raise InputError("the process that drew it died, perhaps for lack of memory") from None
        finally:
            pool.shutdown(wait=False)

    def _new_pool(self, count: int) -> ProcessPoolExecutor:
        share = max(settings.threads() // self._count, 1)
        spawn = multiprocessing.get_context("spawn")
        self._pools.append(ProcessPoolExecutor(count, spawn, _begin, (self._lifeline, share)))
        return self._pools[-1]

    def close(self) -> None:
        self._our_end.close()
        for pool in self._pools:
            pool.shutdown(cancel_futures=True)
        self._lifeline.close()


def _begin(lifeline: Connection, threads: int) -> None:
    """Take a share of the cores, and end when the parent hangs up, however it does so."""

    def follow_parent() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["RASTERPIPE_THREADS"] = str(threads)
    os.environ.setdefault("LP_NUM_THREADS", str(threads))
    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def processes(count: int, driver: str) -> Iterator[Workers]:
    with tempfile.TemporaryDirectory(prefix="rasterpipe-") as folder:
        workers = _Processes(count, driver, Path(folder))
        try:
            yield workers
        finally:
            workers.close()
