"""A folder of results, with a receipt of the key that each file was made from."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data.errors import InputError
from data.files import scratch_folder, write_text

_RECEIPT = ".receipt.json"
_RECEIPT_FORMAT = 1


def read_receipt(folder: str | Path) -> dict[str, Any]:
    """`files` has each file's key and size. `note` is what a folder run knows of the source."""
    try:
        with open(f"{folder}/{_RECEIPT}", "rb") as file:  # noqa: PTH123 (10,000 times a run)
            receipt = json.load(file)
        return {"files": dict(receipt["files"]), "note": dict(receipt.get("note", {}))}
    except (OSError, ValueError, KeyError, TypeError):
        return {"files": {}, "note": {}}


@dataclass(frozen=True)
class ResultFolder:
    root: Path  # where drafts are made
    path: Path
    keys: dict[str, str]  # the name of each wanted file, and its current key
    unmade: Sequence[str] = ()  # files that this result lacks, and an earlier one may have

    def check_spares(self, source: Path) -> None:
        for name in (*self.keys, *self.unmade):
            if (self.path / name).exists() and source.samefile(self.path / name):
                raise InputError(f"{name} would replace the video itself; give another --out")

    def stale_names(self) -> list[str]:
        files = self._files()
        return [
            name
            for name in self.keys
            if not (self.path / name).is_file() or files.get(name) != self._stamp(name)
        ]

    def leftovers(self) -> list[str]:
        """Those of `unmade` that we wrote earlier."""
        return [name for name in self.unmade if name in self._files()]

    def disown(self) -> None:
        """Makes every file stale, and leaves it in place until it is made again."""
        if files := self._files():
            self._write_receipt({name: {} for name in files})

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
                    (self.path / name).parent.mkdir(exist_ok=True)
                    (drafts / name).replace(self.path / name)
                    files[name] = self._stamp(name)
                for name in leftovers:
                    (self.path / name).unlink(missing_ok=True)
                    del files[name]
                self._write_receipt(files)
        except BaseException:
            with suppress(OSError):
                for folder in created:
                    folder.rmdir()
            raise

    def _stamp(self, name: str) -> dict[str, object]:
        return {"key": self.keys[name], "bytes": (self.path / name).stat().st_size}

    def _files(self) -> dict[str, Any]:
        return read_receipt(self.path)["files"]

    def _write_receipt(self, files: dict[str, Any], note: dict[str, Any] | None = None) -> None:
        receipt = {"format": _RECEIPT_FORMAT, "files": files, "note": note or {}}
        write_text(self.path / _RECEIPT, json.dumps(receipt, sort_keys=True), self.root)
