"""A real Dask scheduler and two workers, all on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from distributed import Client

from rasterpipe.batch import cluster, remote
from rasterpipe.contexts import NoDriver
from tests.batch.inputs import COMMAND, contents, started, wait_for
from tests.process.test_faults import ENDLESS

FRAMES = 100


def dask(*words):
    """Start a Dask process in a folder of its own, where it cannot find the inputs."""
    Path("elsewhere").mkdir(exist_ok=True)
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", *words, *private]
    environment = os.environ | {"RASTERPIPE_THREADS": "1"}
    environment["DASK_TEMPORARY_DIRECTORY"] = os.path.abspath("elsewhere")
    environment["DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"] = "5s"  # Spent on calling the dead.
    return started(command, cwd="elsewhere", env=environment, stderr=subprocess.DEVNULL)


def start_scheduler(stack):
    card = Path("scheduler.json").absolute()
    scheduler = stack.enter_context(dask("scheduler", "--port=0", f"--scheduler-file={card}"))
    wait_for(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
    return scheduler, json.loads(card.read_text())["address"]


def test_a_batch_survives_the_loss_of_a_worker(render):
    line = f"clock.frag ring.toml --size 32x24 --frames {FRAMES} -o"
    assert render(f"{line} here")[0] == 0
    with ExitStack() as stack:
        scheduler, address = start_scheduler(stack)
        options = ["--nthreads", "1", "--no-nanny"]
        doomed, survivor = (
            stack.enter_context(dask("worker", address, "--name", name, *options))
            for name in ("doomed", "survivor")
        )
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        for process in (scheduler, doomed, survivor):
            sockets = psutil.Process(process.pid).net_connections()
            assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}
        workers = client.scheduler_info()["workers"]
        (its_address,) = (key for key, worker in workers.items() if worker["name"] == "doomed")

        def has_work():
            assert batch.poll() is None
            return client.processing()[its_address]

        command = [*COMMAND, *line.split(), "there", "--scheduler", address]
        batch = stack.enter_context(started(command))
        wait_for(Path("there/clock-0010.png").exists)
        doomed.send_signal(signal.SIGSTOP)  # Whatever it is given from now on, it never finishes.
        wait_for(has_work)
        assert len(os.listdir("there")) < 2 * FRAMES
        doomed.kill()
        assert batch.wait(120) == 0
        assert len(client.nthreads()) == 1
        Path("endless.frag").write_text(ENDLESS)
        endless = [*COMMAND, "endless.frag", "--timeout", "0.1", "--scheduler", address]
        stopped = subprocess.run(endless, capture_output=True, text=True, timeout=120)
        assert stopped.returncode == 2 and "more than 0.1 s" in stopped.stderr
    assert len(contents("there")) == 2 * FRAMES
    assert contents("there") == contents("here")


def test_it_waits_for_workers_but_not_for_a_lost_scheduler():
    with ExitStack() as stack:
        scheduler, address = start_scheduler(stack)
        command = [*COMMAND, "clock.frag", "ring.toml", "--scheduler", address]
        batch = stack.enter_context(started(command, stderr=subprocess.PIPE, text=True))
        assert "no workers; waiting for one" in batch.stderr.readline()
        scheduler.kill()
        assert batch.wait(60) == 2
        assert batch.stderr.read().splitlines()[-1].startswith("error: the scheduler was lost")


def test_an_address_where_nothing_listens(render, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        status, printed = render(f"ring.toml --scheduler 127.0.0.1:{reserved.getsockname()[1]}")
    assert (status, printed.startswith("error: cannot reach a Dask scheduler")) == (2, True)


def test_a_worker_of_another_version_refuses():
    with pytest.raises(NoDriver, match=r"a worker has rasterpipe .*, but this is 0\.0\.0"):
        remote.render_frames(remote.Label("rasterpipe", version="0.0.0"), b"", [])
