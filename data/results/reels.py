"""Where a reel's results go, so that they never replace a reel of other clips or another query.

The usual folder is NAME.reel.summary, after the folder that holds the clips. As with any result
folder, a search for videos passes over it.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from videograph.data.cache.entries import make_key
from videograph.data.results.naming import ResultNames, query_tag
from videograph.data.results.receipt import read_receipt


@dataclass(frozen=True)
class ReelPlace:
    out: Path
    paths: Sequence[str]  # the files and folders that the user gave
    query: str

    @property
    def root(self) -> Path:
        """The deepest folder that holds all the clips."""
        folders = (path if Path(path).is_dir() else Path(path).parent for path in self.paths)
        return Path(os.path.commonpath([os.path.normpath(folder) for folder in folders]))

    @property
    def name(self) -> str:
        return self.root.name.lstrip(".") or "clips"

    def candidates(self) -> Iterator[Path]:
        return (self.out / folder for folder in self._names.candidates(self.name))

    def details(self, contents: Mapping[str, str]) -> dict[str, Any]:
        """What the receipt must say, for a later run to know the reel. `contents` are by path."""
        return {"paths": list(self.paths), "clips": dict(contents)}

    def choose(self, contents: Mapping[str, str]) -> Path:
        """The folder with the reel of these clips, or else a free one."""
        clips = set(contents.values())
        receipts = {folder: read_receipt(folder) for folder in self.candidates()}
        differences = {
            folder: len(clips ^ set(receipt.details["clips"].values()))
            for folder, receipt in receipts.items()
            if "clips" in receipt.details and self._continues(receipt.details, clips)
        }
        if differences:
            return min(differences, key=differences.__getitem__)
        usual = next(iter(receipts))
        if not receipts[usual].exports:
            return usual
        return self.out / self._names.coded(self.name, make_key(sorted(clips), self.paths))

    def _continues(self, earlier: dict[str, Any], contents: set[str]) -> bool:
        """Clips may be added, renamed or deleted. Leaving some out asks for another reel."""
        clips = set(earlier["clips"].values())
        given = [Path(path).resolve() for path in self.paths]
        is_any_left_out = any(
            path.exists() and not any(map(path.resolve().is_relative_to, given))
            for path in map(Path, earlier["paths"])
        )
        return clips <= contents or (
            not is_any_left_out and 2 * len(clips & contents) >= len(clips)
        )

    @property
    def _names(self) -> ResultNames:
        return ResultNames(self.out, ".reel" + query_tag(self.query))
