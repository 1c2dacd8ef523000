"""`--scheduler`: workers on a Dask cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import count

import dask
from distributed import Client, KilledWorker

from rasterpipe import scene
from rasterpipe.batch import remote
from rasterpipe.batch.painter import Awaited, Encoded, Submit, Wanted, Workers
from rasterpipe.contexts import NoDriver
from rasterpipe.errors import InputError

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2


class _Cluster:
    frames_per_task = remote.FRAMES_PER_TASK
    tasks_per_worker = remote.TASKS_PER_WORKER

    def __init__(self, client: Client, driver: str, warn: Callable[[str], None]) -> None:
        self._client, self._driver, self._warn = client, driver, warn
        self._workers, self._counted = -1, -float("inf")
        self._order = count()

    def capacity(self) -> int:
        """Workers come and go."""
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._check_connection()
            before, self._workers = self._workers, len(self._client.nthreads())
            self._counted = time.monotonic()
            if before and not self._workers:
                self._warn("the scheduler has no workers; waiting for one")
        return max(self._workers, 1)

    def accept(self, loaded: scene.Scene) -> Submit:
        self._check_connection()
        label = remote.Label(self._driver)
        # Scattered data would be lost with its worker. A task's result can be made again.
        packed = self._client.submit(bytes, remote.pack(loaded), key=f"scene-{label.token}")

        def submit(frames: Sequence[Wanted]) -> Awaited:
            self._check_connection()
            number = next(self._order)
            key = f"frames-{label.token}-{number}"
            future = self._client.submit(
                remote.render_frames, label, packed, frames, key=key, priority=-number
            )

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
    with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            yield _Cluster(client, driver, warn)
