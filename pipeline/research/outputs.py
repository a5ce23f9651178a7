"""The files that training leaves: the checkpoint, and its learning curve as a table and a chart."""

import csv
from pathlib import Path
from typing import Any

from videograph.data.files import atomic_path, write_text

_WIDTH, _HEIGHT, _MARGIN = 320, 180, 56  # of one panel of the chart, in pixels
# The phases: "search" finds the best epoch, and "refit" then trains on all the videos.
_COLOURS = {"search": "#1f6fb2", "refit": "#c9621b"}


def curve_paths(checkpoint: Path) -> tuple[Path, Path]:
    return checkpoint.with_suffix(".curve.csv"), checkpoint.with_suffix(".curve.svg")


def write_training(checkpoint: Path, content: bytes, curve: list[dict[str, Any]]) -> None:
    table, chart = curve_paths(checkpoint)
    if curve:  # a regression alone has no epochs
        with atomic_path(table) as scratch, scratch.open("w", newline="") as file:
            writer = csv.DictWriter(file, list(curve[0]))
            writer.writeheader()
            writer.writerows(curve)
        write_text(chart, _chart(curve))
    with atomic_path(checkpoint) as scratch:
        scratch.write_bytes(content)


def _chart(curve: list[dict[str, Any]]) -> str:
    columns = [name for name in ("loss", "validation") if curve[0][name] is not None]
    panel_spacing = _WIDTH + 2 * _MARGIN
    panels = "".join(
        f'<g transform="translate({_MARGIN + index * panel_spacing},{_MARGIN / 2})">'
        f"{_panel(curve, name)}</g>"
        for index, name in enumerate(columns)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{panel_spacing * len(columns)}" '
        f'height="{_HEIGHT + _MARGIN}" font-family="sans-serif" font-size="12">'
        f'<rect width="100%" height="100%" fill="white"/>{panels}</svg>\n'
    )


def _panel(curve: list[dict[str, Any]], column: str) -> str:
    rows = [row for row in curve if row[column] is not None]
    low, high = min(row[column] for row in rows), max(row[column] for row in rows)
    last = max(row["epoch"] for row in rows)
    parts = [
        f'<path d="M0 0V{_HEIGHT}H{_WIDTH}" fill="none" stroke="#888"/>',
        f'<text y="-10">{column}</text>',
        f'<text x="-6" y="10" text-anchor="end">{high:.3g}</text>',
        f'<text x="-6" y="{_HEIGHT}" text-anchor="end">{low:.3g}</text>',
        f'<text x="{_WIDTH}" y="{_HEIGHT + 16}" text-anchor="end">epoch {last}</text>',
    ]
    for index, (phase, colour) in enumerate(_COLOURS.items()):
        points = " ".join(
            f"{_WIDTH * row['epoch'] / last:.1f},"
            f"{_HEIGHT * (high - row[column]) / (high - low or 1):.1f}"
            for row in rows
            if row["phase"] == phase
        )
        if points:
            parts.append(f'<polyline points="{points}" fill="none" stroke="{colour}"/>')
            parts.append(
                f'<text x="{_WIDTH - 90 + 55 * index}" y="-10" fill="{colour}">{phase}</text>'
            )
    return "".join(parts)
