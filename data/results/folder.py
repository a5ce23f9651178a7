"""A folder of results. Our files in it are replaced together, and a person's edits never are."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from videograph.data.access import Readers
from videograph.data.cache.content import hash_file
from videograph.data.errors import InputError
from videograph.data.files import folder_unless_unused, scratch_folder
from videograph.data.results.receipt import (
    ANY_CONTENT,
    RECEIPT,
    Export,
    FileStamp,
    Receipt,
    read_receipt,
)


def is_in_place(folder: str | Path, export: Export) -> bool:
    """Whether an export's files are as we last saw them, by their sizes."""
    try:
        return all(
            os.stat(f"{folder}/{name}").st_size == stamp["bytes"]  # noqa: PTH116 (40,000 a run)
            for name, stamp in export["files"].items()
        )
    except OSError:
        return False


class ResultFolder:
    def __init__(self, path: Path, scratch_root: Path) -> None:
        self.path, self._scratch_root = path, scratch_root
        self.receipt = read_receipt(path)

    def present_exports(self) -> list[str]:
        """The formats that we wrote here, and that the user has not deleted."""
        return [
            name
            for name, export in self.receipt.exports.items()
            if any((self.path / file).exists() for file in export["files"])
        ]

    def stale_names(self, keys: Mapping[str, str]) -> list[str]:
        """Takes the key that each wanted format should have."""
        exports = self.receipt.exports
        return [
            name
            for name, key in keys.items()
            if name not in exports
            or exports[name]["key"] != key
            or not is_in_place(self.path, exports[name])
        ]

    def check_spares(self, source: Path, names: list[str]) -> None:
        for name in names:
            target = (self.path / name).resolve()
            if source.resolve().is_relative_to(target):
                raise InputError(f"{name} would replace the video itself; give another --out")

    @contextmanager
    def drafting(self) -> Iterator[Path]:
        """Yields a folder to write drafts in. If the block fails, nothing is left behind."""
        with folder_unless_unused(self._scratch_root), scratch_folder(self._scratch_root) as drafts:
            yield drafts

    def publish(
        self,
        drafts: Path,
        keys: Mapping[str, str],
        readers: Readers,
        receipt: Receipt,
        records: Mapping[str, str] = {},
    ) -> None:
        """Replaces each format in `keys` by its draft, or removes it if it has none.

        `receipt` is written with the formats filled in. `records` are hidden files, by name.
        """
        new = {name: _export_of(drafts, name, key) for name, key in keys.items()}
        old_files, new_files = _files_of(self.receipt.exports, keys), _files_of(new, keys)
        edited = {file for file in old_files | new_files if self._is_edited(file, old_files)}

        self.path.mkdir(parents=True, exist_ok=True)
        # If we are killed from here on, the receipt shows both versions as ours, and as stale.
        unfinished = {
            name: _unfinished(self.receipt.exports.get(name), new[name], edited) for name in new
        }
        if self.receipt.is_format_1:  # it is the only sign that the shots there were made by hand
            for name, text in records.items():
                self._write(drafts, name, text, readers)
        started = replace(receipt, exports=self.receipt.exports | unfinished, recipe="")
        for name, text in ({RECEIPT: started.as_text(), **records} if keys else records).items():
            self._write(drafts, name, text, readers)

        for file in new_files.keys() - edited:
            readers.restrict(drafts / file)
            (self.path / file).parent.mkdir(exist_ok=True)
            (drafts / file).replace(self.path / file)
        for file in old_files.keys() - new_files.keys() - edited:
            (self.path / file).unlink(missing_ok=True)
            with suppress(OSError):
                (self.path / file).parent.rmdir()  # a folder of clips, once it is empty
        for file in edited:
            size = (self.path / file).stat().st_size
            new[file.partition("/")[0]]["files"][file] = {"bytes": size, "hashes": []}

        exports = self.receipt.exports | new
        stamps = _files_of(exports, exports)
        kept = [file for file, stamp in stamps.items() if not stamp["hashes"]]
        self.receipt = replace(receipt, exports=exports, edited=sorted(kept))
        self._write(drafts, RECEIPT, self.receipt.as_text(), readers)

    def restrict(self, readers: Readers) -> None:
        """For when the source has become private since the files were made."""
        for file in _files_of(self.receipt.exports, self.receipt.exports):
            readers.restrict(self.path / file)

    def _is_edited(self, file: str, stamps: Mapping[str, FileStamp]) -> bool:
        """A file that we never wrote counts too, unless the receipt is lost. An empty one never."""
        path = self.path / file
        if not path.is_file() or not path.stat().st_size:
            return False
        if file not in stamps:
            return bool(self.receipt.exports)
        hashes = stamps[file]["hashes"]
        return ANY_CONTENT not in hashes and hash_file(path) not in hashes

    def _write(self, drafts: Path, name: str, text: str, readers: Readers) -> None:
        (drafts / name).write_text(text, "utf-8")
        readers.restrict(drafts / name)
        (drafts / name).replace(self.path / name)


def _export_of(drafts: Path, name: str, key: str) -> Export:
    paths = sorted((drafts / name).iterdir()) if (drafts / name).is_dir() else [drafts / name]
    files: dict[str, FileStamp] = {
        str(path.relative_to(drafts)): {"bytes": path.stat().st_size, "hashes": [hash_file(path)]}
        for path in paths
        if path.exists()
    }
    return {"key": key, "files": files}


def _files_of(exports: Mapping[str, Export], names: Mapping[str, object]) -> dict[str, FileStamp]:
    chosen = (exports[name] for name in names if name in exports)
    return {file: stamp for export in chosen for file, stamp in export["files"].items()}


def _unfinished(old: Export | None, new: Export, edited: set[str]) -> Export:
    files: dict[str, FileStamp] = {
        file: {"bytes": -1, "hashes": [] if file in edited else [ANY_CONTENT]}
        for file in (old["files"] if old else {}) | new["files"]
    }
    return {"key": "", "files": files}
