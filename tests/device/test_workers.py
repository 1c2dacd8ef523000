"""The worker pool. Its settings are read once, so each case has a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

FRAME = """
import hashlib, rasterpipe
from tests.device.test_frames import mixed_frame
ctx = rasterpipe.create_context()
for _ in range(3):
    picture, counts = mixed_frame(ctx)
    print(hashlib.sha256(picture).hexdigest(), counts)
"""


def run(script, **settings):
    environment = os.environ | {f"RASTERPIPE_{name}": str(v) for name, v in settings.items()}
    root = Path(__file__).parents[2]
    command = [sys.executable, "-c", script]
    return subprocess.check_output(command, env=environment, cwd=root, text=True, timeout=120)


def test_many_more_threads_than_cores_draw_the_same_frame_every_time():
    lines = (run(FRAME, THREADS=1) + run(FRAME, THREADS=24)).splitlines()
    assert len(lines) == 6
    assert len(set(lines)) == 1
