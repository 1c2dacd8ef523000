"""The HTML page, which holds its own pictures, style and script."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from rasterpipe.report.folder import ReportFolder

# Browsers give up on much larger pages. Later pictures are loaded from the page's folder.
MOST_EMBEDDED_BYTES = 100 * 2**20

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{heading}</title>
<style>{style}</style>
<header>
<h1>{heading}</h1>
<input type="search" id="filter" placeholder="Filter by name" aria-label="Filter by name">
<p>Drag to move a picture; Ctrl and the wheel, or a double click, zoom. In a diff, red to yellow
is small to large, blue is within the threshold, and green is masked.</p>
</header>
{sections}
<script>{script}</script>
</html>
"""
_SECTION = """<section>
<h2>{title}</h2>
<p class="headline">{headline}</p>
<pre>{details}</pre>
{viewer}
</section>"""
_VIEWER = """<div class="viewer" data-mode="side">
<div class="tools">
<span class="group modes">{modes}</span>
<span class="group"><button data-zoom="out" aria-label="Zoom out">&minus;</button><button
data-zoom="in" aria-label="Zoom in">+</button><button data-zoom="fit">Fit</button><button
data-zoom="one">1:1</button></span>
<output class="scale"></output><output class="pixel"></output>
</div>
<div class="stage">{figures}<div class="divider"></div></div>
<input type="range" min="0" max="100" step="0.5" value="50" aria-label="Divider">
</div>"""
_FIGURE = """<figure class="{role}"><img src="{source}" alt="{role}" draggable="false">
<figcaption>{role}</figcaption></figure>"""
_MODES = {
    "slider": "Slider",
    "side": "Side by side",
    "expected": "Expected",
    "actual": "Actual",
    "diff": "Diff",
}


@dataclass(frozen=True, slots=True)
class Finding:
    """One failure. `pictures` names files in the folder, under "expected", "actual" and "diff"."""

    title: str
    headline: str
    details: str = ""
    pictures: dict[str, str] = field(default_factory=dict)


def write_page(folder: ReportFolder, findings: Sequence[Finding], compared: int) -> Path:
    """Write the page for the failures among `compared` pictures, and return its path."""
    embedder = _Embedder(folder.path)
    in_order = sorted(findings, key=lambda finding: finding.title)
    page = _PAGE.format(
        heading=f"{len(findings)} of {compared} picture{'s' * (compared != 1)} failed",
        style=Path(__file__).with_suffix(".css").read_text(encoding="utf-8"),
        script=Path(__file__).with_suffix(".js").read_text(encoding="utf-8"),
        sections="\n".join(_section(finding, embedder) for finding in in_order),
    )
    return folder.add("report", ".html", page.encode(errors="backslashreplace"))


class _Embedder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._room = MOST_EMBEDDED_BYTES

    def source(self, name: str) -> str:
        try:
            data = (self._folder / name).read_bytes()
        except OSError:  # Another run has cleared the folder.
            return escape(name)
        self._room -= len(data)
        if self._room < 0:
            return escape(name)
        return f"data:image/png;base64,{b64encode(data).decode()}"


def _section(finding: Finding, embedder: _Embedder) -> str:
    figures = [
        _FIGURE.format(role=role, source=embedder.source(name))
        for role, name in finding.pictures.items()
    ]
    modes = [f'<button data-mode="{mode}">{label}</button>' for mode, label in _MODES.items()]
    viewer = _VIEWER.format(modes="".join(modes) * (len(figures) > 1), figures="".join(figures))
    return _SECTION.format(
        title=escape(finding.title),
        headline=escape(finding.headline),
        details=escape(finding.details),
        viewer=viewer if figures else "",
    )
