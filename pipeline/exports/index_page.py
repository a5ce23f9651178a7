"""index.html: a card for each video of a folder's index."""

from pathlib import Path

from videograph.data.results.archive import DONE
from videograph.data.results.index import Index, Row
from videograph.data.times import format_time
from videograph.pipeline.exports import pages, stills
from videograph.pipeline.exports.locations import distinct_names, url_of, without_folders

# The page's sections, in order. Failures come first, so that they are not overlooked.
_GROUPS = {"failed": "Failed", "done": "Summaries", "missed": "No match"}


def render_index(index: Index, linked: str, query: str = "") -> str:
    """Each video that is done links to its file named `linked`."""
    top = Path(index.folder)
    folders = {Path(row["folder"]) for row in index.videos if "folder" in row}
    folder_names = distinct_names([top, *folders])
    cards = []
    for row in sorted(index.videos, key=lambda row: -row.get("match_score", 0)):
        prefix = f"{folder_names[Path(row['folder'])]}/" if "folder" in row else ""
        details = _result(row, linked) if row["status"] == DONE else _failure(row)
        cards.append({"name": prefix + row["path"]} | details)
    cards.sort(key=lambda card: list(_GROUPS).index(card["group"]))
    groups = _GROUPS | ({"done": "Matches, best first"} if query else {})
    return pages.render("index.html", name=top.name, query=query, groups=groups, videos=cards)


def link_to_index(results: str, index_page: str) -> str:
    """From a page in a video's folder of results to that video's card."""
    return "../" * (results.count("/") + 1) + f"{url_of(index_page)}#{url_of(results)}"


def _failure(row: Row) -> dict[str, str]:
    problem = f"Failed: {row['cause']}" if "cause" in row else "Not reached yet"
    return {"group": "failed", "about": "", "problem": without_folders(problem)}


def _result(row: Row, linked: str) -> dict[str, str]:
    folder, seconds = url_of(row["results"]), row["summary_duration"]
    kept = f"{format_time(seconds)} of" if seconds else "No match in"
    score = f" · score {row['match_score']:.2f}" if "match_score" in row else ""
    return {
        "group": "done" if seconds else "missed",
        "length": f"{kept} {format_time(row['duration'])}{score}",
        "about": ", ".join(row["keywords"]),
        "problem": without_folders(f"Damaged: {row['damage']}") if row["damage"] else "",
        "folder": folder,
        "link": f"{folder}/{linked}",
        "picture": f"{folder}/{stills.THUMBNAIL}",
    }
