"""What a folder run knows about each video: a few small reads each, with no hashing."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from videograph.data.cache.content import stat_signature
from videograph.data.cache.entries import make_key
from videograph.data.files import write_text
from videograph.data.times import format_time
from videograph.data.videos import RESULT_SUFFIX
from videograph.pipeline.exports import pages, stills
from videograph.pipeline.exports.folder import read_receipt, size_of

FORMAT = 1
INDEX, INDEX_PAGE = "index.json", "index.html"
DONE, FAILED, WAITING = "done", "failed", "waiting"


@dataclass(frozen=True)
class Standing:
    name: str
    status: str
    details: dict[str, Any]
    is_settled: bool  # nothing is to be done until the file or the settings change


@dataclass(frozen=True)
class Archive:
    folder: Path
    out: Path
    recipe: str  # changes with any setting, checkpoint or stage version

    def mark(self, name: str) -> list[str]:
        """Stands for the file as it is now, under these settings."""
        try:
            return [self.recipe, stat_signature(os.stat(f"{self.folder}/{name}"))]  # noqa: PTH116
        except OSError:
            return [self.recipe, ""]

    def standing(self, name: str) -> Standing:
        mark, results = self.mark(name), f"{self.out}/{name}{RESULT_SUFFIX}"
        receipt = read_receipt(results)
        if receipt["note"].get("mark") == mark:
            with suppress(OSError, KeyError):
                names = receipt["note"]["files"]
                sizes = [size_of(f"{results}/{own}") for own in names]
                if sizes == [receipt["files"][own]["bytes"] for own in names]:
                    return Standing(name, DONE, receipt["note"]["details"], True)
        with suppress(OSError, ValueError, KeyError):
            failure = json.loads(self._failure_path(name).read_bytes())
            # No setting makes an unreadable file readable.
            if failure["mark"] == mark or (failure["lasting"] and failure["mark"][1] == mark[1]):
                return Standing(name, FAILED, {"cause": failure["cause"]}, failure["lasting"])
        return Standing(name, WAITING, {}, False)

    def record_failure(self, name: str, mark: list[str], cause: str, lasting: bool) -> None:
        failure = {"format": FORMAT, "mark": mark, "cause": cause, "lasting": lasting}
        write_text(self._failure_path(name), json.dumps(failure), self.out)

    def forget_failure(self, name: str) -> None:
        self._failure_path(name).unlink(missing_ok=True)

    def index_text(self, standings: list[Standing]) -> str:
        videos = [
            {"path": own.name, "status": own.status}
            | ({"results": own.name + RESULT_SUFFIX} if own.status == DONE else {})
            | own.details
            for own in standings
        ]
        return json.dumps({"format": FORMAT, "folder": str(self.folder), "videos": videos}) + "\n"

    def index_page(self, standings: list[Standing], linked: str) -> str:
        """Failures come first. Each other video links to its file named `linked`."""
        ordered = sorted(standings, key=lambda own: own.status == DONE)
        videos = [_card(own, linked) for own in ordered]
        return pages.render("index.html", name=self.folder.name, videos=videos)

    def _failure_path(self, name: str) -> Path:
        return self.out / ".failures" / f"{make_key(name)}.json"


def _card(standing: Standing, linked: str) -> dict[str, str]:
    details = standing.details
    if standing.status != DONE:
        problem = f"Failed: {details.get('cause', 'it was not reached')}"
        return {"name": standing.name, "length": "", "about": "", "problem": problem}
    folder = quote(os.fsencode(standing.name + RESULT_SUFFIX))
    seconds = details["summary_duration"]
    length = format_time(seconds) if seconds else "No match"
    return {
        "name": standing.name,
        "length": f"{length} of {format_time(details['duration'])}",
        "about": ", ".join(details["keywords"]),
        "problem": f"Damaged: {details['damage']}" if details["damage"] else "",
        "link": f"{folder}/{linked}",
        "picture": f"{folder}/{stills.THUMBNAIL}",
    }
