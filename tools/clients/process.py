"""A client's program in a process of its own, on a chosen driver."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Self

import numpy as np

from tools import mesa
from tools.clients.catalogue import CHECKOUT, CLIENTS

OURS = "rasterpipe"
SIZE = (640, 480)
Arrays = dict[str, Any]


class ClientFailed(Exception):
    """The program stopped, or did not draw with the driver that it was given."""


def launch(name: str, driver: str) -> tuple[list[str], dict[str, str]]:
    """Return the command that starts the client's Python on a driver, and its variables."""
    python = str(CLIENTS[name].python())
    inherited = {key: value for key, value in os.environ.items() if not key.endswith("DISPLAY")}
    if driver == OURS:
        return [python, "-m", "rasterpipe", "run", "--", python], inherited | mesa.unloadable()
    switches = CLIENTS[name].switches | {"EGL_PLATFORM": "surfaceless"}
    return [python], inherited | mesa.environment(driver) | switches


class Process:
    """Calls the methods of a `Player`. The program must also end well, or leaving raises."""

    def __init__(
        self, name: str, driver: str, size: tuple[int, int] = SIZE, **variables: str
    ) -> None:
        self.driver = driver
        command, environment = launch(name, driver)
        command += ["-X", "faulthandler", "-m", "tools.clients.player", CLIENTS[name].program]
        self._child = subprocess.Popen(
            [*command, *map(str, size)],
            env=environment | variables,
            cwd=CHECKOUT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def call(self, method: str, *arguments: object) -> Any:
        assert self._child.stdin and self._child.stdout
        print(json.dumps([method, *arguments]), file=self._child.stdin, flush=True)
        if not (answer := self._child.stdout.readline()):
            raise ClientFailed(f"on {self.driver} it stopped with status {self._child.wait()}")
        return json.loads(answer)

    def arrays(self) -> Arrays:
        """Return the last frame, with proof that the right driver drew it."""
        renderer = self.call("renderer")
        if not renderer.startswith(OURS if self.driver == OURS else "llvmpipe"):
            raise ClientFailed(f"{renderer} drew in place of {self.driver}")
        if self.driver == OURS and (found := mesa.parts_among(self.call("libraries"))):
            raise ClientFailed(f"the system's {', '.join(found)} was loaded")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "frame.npz")
            self.call("save", str(path))
            with np.load(path) as arrays:
                return dict(arrays)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *details: object) -> None:
        if kind is not None:
            self._child.kill()
        self._child.communicate()
        if kind is None and self._child.returncode:
            raise ClientFailed(f"on {self.driver} it ended with status {self._child.returncode}")
