"""Turn the benchmark's --json into the chart and the table of the performance page."""

import json
import math
import re
from html import escape
from pathlib import Path
from typing import Any

import click

from tools.drivers import DRIVERS

_LABELS, _PLOT, _ROW, _TOP = 170, 560, 15, 44


def chart(rows: list[dict[str, Any]], mean: float) -> str:
    """Return an SVG with a bar for each workload, fastest first."""
    rows = sorted(rows, key=lambda row: -row["ratio"])
    most = math.ceil(rows[0]["ratio"])
    width, bottom, unit = _LABELS + _PLOT + 50, _TOP + _ROW * len(rows), _PLOT / most
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 24}" '
        'font-family="sans-serif" font-size="11" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{_LABELS}" y="22" font-size="14">Times as fast as the faster llvmpipe '
        f"(geometric mean {mean:.2f})</text>",
    ]
    for tick in range(1, most + 1):
        x, color = _LABELS + tick * unit, "#c33" if tick == 1 else "#ddd"
        parts.append(f'<path d="M{x:.1f} {_TOP - 6}V{bottom}" stroke="{color}"/>')
        parts.append(f'<text x="{x:.1f}" y="{bottom + 14}" text-anchor="middle">{tick}x</text>')
    for number, row in enumerate(rows):
        y, length = _TOP + number * _ROW, row["ratio"] * unit
        parts += [
            f'<text x="{_LABELS - 6}" y="{y + 9}" text-anchor="end">{escape(row["name"])}</text>',
            f'<rect x="{_LABELS}" y="{y}" width="{length:.1f}" height="11" fill="#2a6fb0" '
            'opacity="0.85"/>',
            f'<text x="{_LABELS + length + 4:.1f}" y="{y + 9}">{row["ratio"]:.1f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def table(rows: list[dict[str, Any]]) -> str:
    lines = [
        "| Workload | rasterpipe | Newer llvmpipe | Older llvmpipe | Ratio |",
        "|---|--:|--:|--:|--:|",
    ]
    for row in rows:
        times = " | ".join(f"{row['ms'][driver]:.2f}" for driver in DRIVERS)
        lines.append(f"| `{row['name']}` | {times} | {row['ratio']:.2f} |")
    return "\n".join(lines) + "\n"


@click.command(help=__doc__)
@click.argument("results", type=click.File())
@click.option("--page", type=Path, default="docs/performance.md", show_default=True)
def main(results: Any, page: Path) -> None:
    report = json.load(results)
    rows = report["workloads"]
    if failed := [row["name"] for row in rows if row["problem"]]:
        raise click.ClickException(f"these workloads failed: {', '.join(failed)}")
    page.with_suffix(".svg").write_text(chart(rows, report["geometric_mean"]))
    text = page.read_text()
    page.write_text(
        re.sub(r"(?m)^\| Workload \| rasterpipe .*\n(\|.*\n)*", table(rows), text, count=1)
    )


if __name__ == "__main__":
    main()
