"""A folder of results, with a receipt of the key that each file was made from."""

import json
import os
import re
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from videograph.data.errors import InputError
from videograph.data.files import scratch_folder, write_text

_RECEIPT = ".receipt.json"
_RECEIPT_FORMAT = 1


def read_receipt(folder: str | Path) -> dict[str, Any]:
    """`files` has each file's key and size. `note` is what a folder run knows of the source.

    `no_match` is the key of the last selection, if that was empty.
    """
    try:
        with open(f"{folder}/{_RECEIPT}", "rb") as file:  # noqa: PTH123 (10,000 times a run)
            receipt = json.load(file)
        return {
            "files": dict(receipt["files"]),
            "note": dict(receipt["note"]),
            "no_match": receipt["no_match"],
        }
    except (OSError, ValueError, KeyError, TypeError):
        return {"files": {}, "note": {}, "no_match": ""}


def size_of(path: str | Path) -> int:
    status = os.stat(path)  # noqa: PTH116 (40,000 times a run)
    if stat.S_ISDIR(status.st_mode):
        return sum(own.stat().st_size for own in _files_of(Path(path)))
    return status.st_size


def _files_of(path: Path) -> list[Path]:
    """A result is a file, or a folder of shots in which other files are not ours."""
    if path.is_dir():
        return [own for own in path.iterdir() if re.fullmatch(r"shot-[0-9]+\.mp4", own.name)]
    return [path] if path.exists() else []


def _remove(path: Path) -> None:
    for own in _files_of(path):
        own.unlink()
    with suppress(OSError):
        path.rmdir()


def _move(draft: Path, path: Path) -> None:
    if not draft.is_dir():
        draft.replace(path)
        return
    _remove(path)
    path.mkdir(exist_ok=True)
    for own in draft.iterdir():
        own.replace(path / own.name)


@dataclass(frozen=True)
class ResultFolder:
    root: Path  # where drafts are made
    path: Path
    keys: dict[str, str]  # the name of each wanted file, and its current key
    unmade: Sequence[str] = ()  # files that this result lacks, and an earlier one may have
    no_match: str = ""

    def check_spares(self, source: Path) -> None:
        for name in (*self.keys, *self.unmade):
            if any(map(source.samefile, _files_of(self.path / name))):
                raise InputError(f"{name} would replace the video itself; give another --out")

    def stale_names(self) -> list[str]:
        files = self._files()
        return [
            name
            for name in self.keys
            if not (self.path / name).exists() or files.get(name) != self._stamp(name)
        ]

    def leftovers(self) -> list[str]:
        """Those of `unmade` that we wrote earlier."""
        return [name for name in self.unmade if name in self._files()]

    def disown(self) -> None:
        """Makes every file stale, and leaves it in place until it is made again."""
        if files := self._files():
            replace(self, no_match="")._write_receipt({name: {} for name in files})

    def annotate(self, note: dict[str, Any]) -> None:
        self._write_receipt(self._files(), note)

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Yields a folder for drafts. They replace the results only if all of them succeed."""
        created = [path for path in (self.root, *self.root.parents) if not path.exists()]
        try:
            with scratch_folder(self.root) as drafts:
                yield drafts
                names = [name for name in self.keys if (drafts / name).exists()]
                leftovers = self.leftovers()
                files: dict[str, Any] = self._files() | {name: {} for name in names}
                self._write_receipt(files)  # so that a crash now leaves no false claim
                for name in names:
                    _move(drafts / name, self.path / name)
                    files[name] = self._stamp(name)
                for name in leftovers:
                    _remove(self.path / name)
                    del files[name]
                self._write_receipt(files)
        except BaseException:
            with suppress(OSError):
                for folder in created:
                    folder.rmdir()
            raise

    def _stamp(self, name: str) -> dict[str, object]:
        return {"key": self.keys[name], "bytes": size_of(self.path / name)}

    def _files(self) -> dict[str, Any]:
        return read_receipt(self.path)["files"]

    def _write_receipt(self, files: dict[str, Any], note: dict[str, Any] | None = None) -> None:
        receipt = {"format": _RECEIPT_FORMAT, "files": files, "note": note or {}}
        receipt["no_match"] = self.no_match
        write_text(self.path / _RECEIPT, json.dumps(receipt, sort_keys=True), self.root)
