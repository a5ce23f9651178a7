"""The user's own labels: a CSV file of the spans that matter in each video.

video,start,end,score
talks/one.mp4,1:05,1:20,3
"""

import csv
import io
import re
from collections import defaultdict
from difflib import get_close_matches
from pathlib import Path

import numpy as np

from videograph.data.datasets.records import Item, Labels
from videograph.data.errors import InputError
from videograph.data.times import NUMBER, parse_time

MAX_SECONDS = 24 * 3600
_STEPS_PER_SECOND = 10  # the grid that spans are rounded to
_REQUIRED = ("video", "start", "end")
_COLUMNS = (*_REQUIRED, "score", "title")
_MISSPELLING_LIKENESS = 0.75  # difflib's ratio: "socre" has 0.8, and "source" 0.73
# What people call a column in place of our name for it.
_SYNONYMS = {
    "video": ("file", "filename", "path", "clip"),
    "start": ("begin", "from", "in"),
    "end": ("stop", "to", "out"),
    "score": ("rating", "importance", "weight", "priority"),
}


def read_spans(path: Path) -> list[Item]:
    spans: dict[Path, list[tuple[float, float, float]]] = defaultdict(list)
    titles: dict[Path, str] = {}
    for line, row in _rows(path):
        where = f"{path.name!r}, line {line}"
        start, end = (_seconds(row[column], column, where) for column in ("start", "end"))
        if end <= start:
            raise InputError(f"{where}: the span ends before it starts; check its times")
        video = path.parent / Path(row["video"]).expanduser()
        if not video.is_file():
            raise InputError(
                f"{where}: there is no video {row['video']!r}; give its path from the CSV's folder"
            )
        spans[video].append((start, end, _score(row.get("score", "1"), where)))
        if row.get("title"):
            titles[video] = row["title"]
    highest = max((score for rows in spans.values() for _, _, score in rows), default=0)
    if not highest:
        raise InputError(f"{path.name!r} has no span with a score above 0; add a row for each span")
    return [
        Item(
            path.stem,
            video.name,
            video.name,
            video,
            None,
            _labels(rows, highest),
            titles.get(video),
        )
        for video, rows in spans.items()
    ]


def _rows(path: Path) -> list[tuple[int, dict[str, str]]]:
    """The rows below the header, with their line numbers and any decimal commas made points."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path.name!r} is not UTF-8; save it as 'CSV UTF-8'") from None
    for delimiter in ",;\t":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        header: list[str] = []
        rows = []
        for cells in ([cell.strip() for cell in row] for row in reader):
            names = [cell.lower() for cell in cells]
            if set(_REQUIRED) <= set(names):
                _check_header(cells, f"{path.name!r}, line {reader.line_num}")
                header = names
            elif not header and _resembles_header(cells):
                _check_header(cells, f"{path.name!r}, line {reader.line_num}")
            elif header and any(cells):
                if any(cells[len(header) :]):
                    raise InputError(
                        f"{path.name!r}, line {reader.line_num}: more values than columns; "
                        f"put quotes around a value that contains {delimiter!r}"
                    )
                row = dict(zip(header, cells + [""] * len(header), strict=False))
                for column in {"start", "end", "score"} & row.keys():
                    row[column] = _with_decimal_point(row[column], delimiter)
                rows.append((reader.line_num, row))
        if header:
            return rows
    raise InputError(f"{path.name!r} has no header; start it with the line video,start,end,score")


def _with_decimal_point(value: str, delimiter: str) -> str:
    """Turns a decimal comma into a point. A doubtful value stays as it is, to be refused."""
    # 1,500 may be fifteen hundred, except in the semicolon files of decimal-comma countries.
    may_be_thousands = delimiter != ";" and re.fullmatch(r"\d+,\d{3}", value)
    return value if may_be_thousands or "." in value else value.replace(",", ".")


def _check_header(cells: list[str], where: str) -> None:
    """Other columns are ignored, so one that was meant to be ours must not pass for them."""
    names = [cell.lower() for cell in cells]
    if repeated := next((column for column in _COLUMNS if names.count(column) > 1), None):
        raise InputError(f"{where}: there are two columns named {repeated!r}; keep only one")
    if near_misses := _near_misses(cells):
        renamings = " and ".join(f"{cell!r} to {name!r}" for name, cell in near_misses.items())
        raise InputError(
            f"{where}: a column's name is close to one that is read; "
            f"rename {renamings}, or remove it if it means something else"
        )


def _resembles_header(cells: list[str]) -> bool:
    meant = {cell.lower(): cell for cell in cells} | _near_misses(cells)
    return len({meant[column] for column in _REQUIRED if column in meant}) == len(_REQUIRED)


def _near_misses(cells: list[str]) -> dict[str, str]:
    """For each of our columns that a header lacks, any cell that looks meant for it."""
    names = [cell.lower() for cell in cells]
    found: dict[str, str] = {}
    for column in _COLUMNS:
        for cell, name in zip(cells, names, strict=True):
            if column in names or name in _COLUMNS:
                continue
            words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell).lower())
            is_alike = get_close_matches(column, words, cutoff=_MISSPELLING_LIKENESS)
            if is_alike or name in _SYNONYMS.get(column, ()):
                found.setdefault(column, cell)
    return found


def _seconds(text: str, column: str, where: str) -> float:
    total = parse_time(text)
    if total is None:
        raise InputError(f"{where}: {column} {text!r} is not a time; write 75.5, 1:15.5 or 0:01:15")
    if total > MAX_SECONDS:
        raise InputError(
            f"{where}: {column} {text!r} is past the limit of 24 hours; check its unit"
        )
    return total


def _score(text: str, where: str) -> float:
    if not re.fullmatch(NUMBER, text):
        raise InputError(f"{where}: score {text!r} is not usable; write a number from 0 up")
    return float(text)


def _labels(spans: list[tuple[float, float, float]], highest: float) -> Labels:
    """Scores are scaled so that `highest` is 1. Where spans overlap, the higher one counts."""
    steps = np.round(np.array(spans)[:, :2] * _STEPS_PER_SECOND).astype(int)
    importance = np.zeros(steps.max() + 1)
    for (first, stop), (_, _, score) in zip(steps, spans, strict=True):
        marked = importance[first : max(stop, first + 1)]
        np.maximum(marked, score / highest, out=marked)
    rows = importance[None]
    return Labels(_STEPS_PER_SECOND, importance, rows, rows > 0, open_ended=True)
