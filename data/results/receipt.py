"""A result folder's hidden receipt: what each file was made from, and how we left it."""

import json
import os
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from videograph.data.errors import InputError
from videograph.data.results.sources import Source
from videograph.data.volumes import Place

RECEIPT = ".receipt.json"
FORMAT = 2
ANY_CONTENT = "any"  # in place of a hash: whatever is there is ours
_EDIT_DELAY_SECONDS = 2  # a file this much newer than its receipt was not written with it


class FileStamp(TypedDict):
    bytes: int  # when we last looked
    hashes: list[str]  # of what we wrote; a file with none of them was edited by a person


class Export(TypedDict):
    """One format's files: one file, a folder of them, or none when a query has no match."""

    key: str
    files: dict[str, FileStamp]  # by their path in the result folder


@dataclass(frozen=True)
class Receipt:
    exports: dict[str, Export] = field(default_factory=dict)
    source: Source | None = None
    recipe: str = ""  # changes with any option, checkpoint or version that shapes the results
    edition: str = ""  # new each time that anything is exported
    edited: list[str] = field(default_factory=list)  # files that were kept as a person left them
    details: dict[str, Any] = field(default_factory=dict)  # what a folder's index says
    is_indexed: bool = False  # whether a folder run was the last to handle it
    sidecars: str = ""  # the signature of the subtitle files that were beside the video
    # Format 1 named no source. Only its folder runs noted the signature of the video's stat.
    is_format_1: bool = False
    format_1_signature: str = ""

    def as_text(self) -> str:
        return json.dumps({"format": FORMAT} | asdict(self))


def read_receipt(folder: str | Path) -> Receipt:
    """One that is absent or damaged is empty."""
    try:
        with open(f"{folder}/{RECEIPT}", "rb", 0) as file:  # noqa: PTH123 (10,000 times a run)
            document = json.loads(file.read().decode())
        if (version := document.pop("format")) == 1:
            return _from_format_1(Path(folder), document)
        if version > FORMAT:
            raise InputError(f"{str(folder)!r} is from a later release; upgrade VideoGraph")
        if source := document["source"]:
            document["source"] = Source(**source | {"place": Place(**source["place"])})
        return Receipt(**document)
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError, AttributeError):
        return Receipt()


def _from_format_1(folder: Path, document: dict[str, Any]) -> Receipt:
    """It has sizes and no hashes, so an edit shows only by a file's size or its time."""
    written_at = (folder / RECEIPT).stat().st_mtime
    exports: dict[str, Export] = {}
    for name, stamp in document["files"].items():
        files: dict[str, FileStamp] = {}
        if (path := folder / name).is_dir():
            for clip in filter(re.compile(r"shot-[0-9]+\.mp4").fullmatch, os.listdir(path)):  # noqa: PTH208
                files[f"{name}/{clip}"] = {"bytes": -1, "hashes": [ANY_CONTENT]}
        elif path.exists():
            status = path.stat()
            is_newer = status.st_mtime > written_at + _EDIT_DELAY_SECONDS and path.suffix != ".mp4"
            is_edited = is_newer or status.st_size != stamp.get("bytes", status.st_size)
            files[name] = {"bytes": -1, "hashes": [] if is_edited else [ANY_CONTENT]}
        exports[name] = {"key": "", "files": files}
    _, signature = document["note"].get("mark", ("", ""))
    return Receipt(exports, is_format_1=True, format_1_signature=signature)
