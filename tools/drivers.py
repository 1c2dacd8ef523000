"""Run moderngl code on a chosen driver, in this process or in a long-lived one of its own."""

import faulthandler
import multiprocessing
import os
import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import Any, Literal, Self, TypeVar

import cloudpickle
import moderngl

import rasterpipe
from tools import mesa

T = TypeVar("T")
Profile = Literal["core", "compatibility"]

DRIVERS = ("rasterpipe", "new", "old")
MOST_EGL_DEVICES = 16


def open_context(driver: str, profile: Profile = "core") -> moderngl.Context:
    """Open "rasterpipe", or the "new" or "old" llvmpipe. A process can load only one llvmpipe."""
    if driver == "rasterpipe":
        return rasterpipe.create_context(profile=profile)
    os.environ.update(mesa.environment(driver))
    version = 330 if profile == "core" else 300  # For 3.0, Mesa gives its last compatible one.
    for index in range(MOST_EGL_DEVICES):  # EGL lists any GPUs before the software device.
        settings: dict[str, Any] = {"backend": "egl", "device_index": index}
        ctx = moderngl.create_context(version, standalone=True, **settings)
        if "llvmpipe" in ctx.info["GL_RENDERER"]:
            return ctx
        ctx.release()
    raise mesa.MesaMissing("EGL offers no llvmpipe device")


class DriverProcess:
    """A process that runs functions on one driver, and is replaced if one of them crashes it.

    Functions travel by cloudpickle, so lambdas and closures will do. Exceptions come back.
    """

    def __init__(self, driver: str) -> None:
        if driver != "rasterpipe":
            mesa.environment(driver)  # Fail here, not in the child, if it is missing.
        self.driver = driver
        self._pool = self._start()

    def call(self, function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        """Return `function(*args, **kwargs)`."""
        try:
            job = cloudpickle.dumps((function, args, kwargs))
            result: T = self._pool.submit(_run, job).result()
        except BrokenProcessPool:
            self._pool = self._start()
            raise
        return result

    def __call__(self, function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        """Return `function(ctx, *args, **kwargs)`, with a fresh context."""
        return self.call(partial(_with_context, self.driver, "core", function, args, kwargs))

    def compatible(self, function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
        """Return `function(ctx, *args, **kwargs)`, with a fresh compatibility context."""
        return self.call(
            partial(_with_context, self.driver, "compatibility", function, args, kwargs)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    @staticmethod
    def _start() -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), faulthandler.enable)


def _run(job: bytes) -> Any:
    function, args, kwargs = pickle.loads(job)
    return function(*args, **kwargs)


def _with_context(
    driver: str,
    profile: Profile,
    function: Callable[..., T],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
) -> T:
    ctx = open_context(driver, profile)
    try:
        return function(ctx, *args, **kwargs)
    finally:
        ctx.release()
