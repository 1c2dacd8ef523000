"""The report works in a browser, away from its folder."""

import html
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest

from rasterpipe.compare import Tolerance
from rasterpipe.compare.verdict import judge
from rasterpipe.report import ReportFolder, write_page

CHROMIUM = shutil.which("chromium")
OFFLINE = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
TITLE = "test[</h2><script>document.body.remove()</script>&amp;]"
VISITOR = """<script>addEventListener("load", () => {
  const one = (selector) => document.querySelector(selector);
  const onTop = () => {
    const box = one(".stage").getBoundingClientRect();
    return document.elementFromPoint(box.left + box.width / 4, box.top + 40).closest("figure");
  };
  const seen = { title: one("h2").textContent, before: onTop().className };
  one("[type=range]").value = 10;
  one("[type=range]").dispatchEvent(new Event("input"));
  seen.after = onTop().className;
  for (const zoom of ["one", "in", "in"]) one(`[data-zoom=${zoom}]`).click();
  const { left, top, width } = one(".actual img").getBoundingClientRect();
  seen.width = width;
  onTop().dispatchEvent(new PointerEvent("pointermove", { clientX: left + 10, clientY: top + 6 }));
  seen.pixel = one(".pixel").textContent;
  one("button[data-mode=diff]").click();
  seen.last = onTop().className;
  document.body.textContent = JSON.stringify(seen);
});</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
def test_the_slider_and_zoom_work_and_text_stays_text(tmp_path):
    expected = np.full((6, 8, 4), 255, np.uint8)
    actual = expected.copy()
    actual[1, 2, :3] = (10, 20, 30)
    folder = ReportFolder(tmp_path / "report")
    finding = judge(expected, actual, Tolerance(0, 0)).save(folder, TITLE)
    page = tmp_path / "alone.html"
    page.write_text(write_page(folder, [finding], 1).read_text() + VISITOR)
    folder.clear()
    command = [CHROMIUM, *OFFLINE.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    command += ["--no-sandbox"] * (os.geteuid() == 0)  # It does not start as root otherwise.
    command += ["--window-size=1000,900", "--dump-dom", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True).stdout
    assert json.loads(html.unescape(re.search("<body.*?>(.*)</body>", shown, re.DOTALL)[1])) == {
        "title": TITLE,
        "before": "expected",
        "after": "actual",
        "width": 32,
        "pixel": "x=2, y=1   expected: 255 255 255   actual: 10 20 30",
        "last": "diff",
    }
