"""What a video's summary and a reel share: each is one cut, in one folder of results."""

import json
from pathlib import Path
from typing import Any

from videograph.data.results.cuts import read_cut
from videograph.data.results.receipt import read_receipt
from videograph.pipeline.exports.matches import no_match
from videograph.tasks.requests.summarize import Summarize


class MakeCut(Summarize):
    activity, cost = "Exporting", 20

    def folder(self) -> Path:
        """Where the results are, once it is done."""
        raise NotImplementedError

    def would_make(self) -> list[str]:
        """The work and then the formats, for a dry run."""
        raise NotImplementedError

    def mention_earlier_work(self) -> None:
        """Says which corrections applied, and which edited files were kept."""
        raise NotImplementedError

    def document(self) -> dict[str, Any]:
        """What --json prints, without the files."""
        raise NotImplementedError

    def files(self) -> dict[str, Path]:
        exports = read_receipt(folder := self.folder()).exports
        return {name: folder / name for name in self.asked_formats if exports[name]["files"]}

    def outcome(self) -> str:
        if self.dry_run:
            names = self.would_make()
            return f"Would make: {', '.join(names)}" if names else "Nothing to do."
        self.mention_earlier_work()
        files = {name: str(path) for name, path in self.files().items()}
        if self.json:
            return json.dumps(self.document() | {"files": files})
        has_match = read_cut(self.folder()).cut.pieces
        return "\n".join([*([] if has_match else [no_match(self.query)]), *files.values()])
