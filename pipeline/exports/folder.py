"""A folder of results, with a receipt of the key that each file was made from."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from data.errors import InputError
from data.files import write_text
from pipeline.exports import document, video

FORMATS = (video.NAME, document.NAME)
_RECEIPT = ".receipt.json"
_RECEIPT_FORMAT = 1


def parse_formats(text: str) -> list[str]:
    names = [name for part in text.lower().split(",") if (name := part.strip())]
    for name in names:
        if name not in (*FORMATS, "all"):
            raise InputError(f"--formats {name!r} is unknown; use {', '.join(FORMATS)} or all")
    return [name for name in FORMATS if not names or "all" in names or name in names]


@dataclass(frozen=True)
class ResultFolder:
    path: Path
    keys: dict[str, str]  # the name of each wanted file, and its current key
    unmade: Sequence[str] = ()  # files that this result lacks, and an earlier one may have

    def check_spares(self, source: Path) -> None:
        for name in (*self.keys, *self.unmade):
            if (self.path / name).exists() and source.samefile(self.path / name):
                raise InputError(f"{name} would replace the video itself; give another --out")

    def stale_names(self) -> list[str]:
        receipt = self._receipt()
        return [
            name
            for name in self.keys
            if not (self.path / name).is_file() or receipt.get(name) != self._stamp(name)
        ]

    def leftovers(self) -> list[str]:
        """Those of `unmade` that we wrote earlier."""
        return [name for name in self.unmade if name in self._receipt()]

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Yields a folder for drafts. They replace the results only if all of them succeed."""
        created = [path for path in (self.path, *self.path.parents) if not path.exists()]
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            with tempfile.TemporaryDirectory(".partial", ".", self.path) as drafts:
                yield Path(drafts)
                names = [draft.name for draft in Path(drafts).iterdir()]
                for name in (leftovers := self.leftovers()):
                    (self.path / name).unlink(missing_ok=True)
                receipt = {n: s for n, s in self._receipt().items() if n not in names + leftovers}
                self._write_receipt(receipt)  # so that a crash now leaves no false claim
                for name in names:
                    Path(drafts, name).replace(self.path / name)
                self._write_receipt(receipt | {name: self._stamp(name) for name in names})
        except BaseException:
            with suppress(OSError):
                for folder in created:
                    folder.rmdir()
            raise

    def _stamp(self, name: str) -> dict[str, object]:
        return {"key": self.keys[name], "bytes": (self.path / name).stat().st_size}

    def _receipt(self) -> dict[str, object]:
        try:
            return dict(json.loads((self.path / _RECEIPT).read_bytes())["files"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return {}

    def _write_receipt(self, files: dict[str, object]) -> None:
        write_text(self.path / _RECEIPT, json.dumps({"format": _RECEIPT_FORMAT, "files": files}))
