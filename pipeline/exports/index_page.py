"""index.html: a card for each video of a folder's index."""

import os
from pathlib import Path
from urllib.parse import quote

from videograph.data.results.archive import DONE
from videograph.data.results.index import Index, Row
from videograph.data.times import format_time
from videograph.pipeline.exports import pages, stills


def render_index(index: Index, linked: str) -> str:
    """Failures come first. Each other video links to its file named `linked`."""
    rows = sorted(index.videos, key=lambda row: row["status"] == DONE)
    cards = [_card(row, linked) for row in rows]
    return pages.render("index.html", name=Path(index.folder).name, videos=cards)


def _card(row: Row, linked: str) -> dict[str, str]:
    name = f"{Path(row['folder']).name}/{row['path']}" if "folder" in row else row["path"]
    if row["status"] != DONE:
        problem = f"Failed: {row['cause']}" if "cause" in row else "Not reached yet"
        return {"name": name, "length": "", "about": "", "problem": problem}
    folder = quote(os.fsencode(row["results"]))
    seconds = row["summary_duration"]
    length = format_time(seconds) if seconds else "No match"
    return {
        "name": name,
        "length": f"{length} of {format_time(row['duration'])}",
        "about": ", ".join(row["keywords"]),
        "problem": f"Damaged: {row['damage']}" if row["damage"] else "",
        "link": f"{folder}/{linked}",
        "picture": f"{folder}/{stills.THUMBNAIL}",
    }
