"""`--scheduler`: workers on a Dask cluster."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import count
from typing import TypeVar

import dask
from distributed import Client, Future, KilledWorker

from rasterpipe import scene
from rasterpipe.batch import remote
from rasterpipe.batch.painter import Awaited, Encoded, Submit, Wanted, Workers
from rasterpipe.contexts import NoDriver
from rasterpipe.errors import InputError

T = TypeVar("T")

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2


class _Cluster:
    frames_per_task = remote.FRAMES_PER_TASK
    tasks_per_worker = remote.TASKS_PER_WORKER

    def __init__(self, client: Client, driver: str, warn: Callable[[str], None]) -> None:
        self._client, self._driver, self._warn = client, driver, warn
        self._running: dict[str, list[Future[Encoded]]] = {}
        self._counted: float | None = None
        self._order = count()

    def capacity(self) -> int:
        """Workers come and go."""
        if self._counted is None or time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._check_connection()
            addresses = self._client.nthreads()
            if not addresses and (self._running or self._counted is None):
                self._warn("the scheduler has no workers; waiting for one")
            self._running = {address: self._running.get(address, []) for address in addresses}
            self._counted = time.monotonic()
        return max(len(self._running), 1)

    def _idlest(self) -> str | None:
        """Left to itself, Dask would give all of a scene's frames to the worker that has it."""
        for futures in self._running.values():
            futures[:] = [future for future in futures if not future.done()]
        return min(self._running, key=lambda address: len(self._running[address]), default=None)

    def _submit(
        self, worker: str | None, key: str, function: Callable[..., T], *arguments: object
    ) -> Future[T]:
        self._check_connection()
        wish = {"workers": [worker], "allow_other_workers": True} if worker else {}
        number = next(self._order)
        future: Future[T] = self._client.submit(
            function, *arguments, key=f"{key}-{number}", priority=-number, **wish
        )
        return future

    def accept(self, loaded: scene.Scene) -> Submit:
        label = remote.Label(self._driver)
        # Scattered data would be lost with its worker. A task's result can be made again.
        packed = self._submit(self._idlest(), f"scene-{label.token}", bytes, remote.pack(loaded))

        def submit(frames: Sequence[Wanted]) -> Awaited:
            worker, key = self._idlest(), f"frames-{label.token}"
            future = self._submit(worker, key, remote.render_frames, label, packed, frames)
            if worker is not None:
                self._running[worker].append(future)

            def result() -> Encoded:
                try:
                    encoded: Encoded = future.result()
                except KilledWorker:
                    raise InputError("every worker that drew it died") from None
                except CancelledError:
                    raise NoDriver("the scheduler was lost, or cancelled the work") from None
                return encoded

            return result

        return submit

    def _check_connection(self) -> None:
        if self._client.status != "running":
            raise NoDriver("the scheduler was lost")


@contextmanager
def cluster(address: str, driver: str, warn: Callable[[str], None]) -> Iterator[Workers]:
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # We report its errors.
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            yield _Cluster(client, driver, warn)
