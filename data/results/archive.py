"""What a run can tell of each video from a few small reads, with no hashing."""

import json
import os
import uuid
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from videograph.data.cache.content import stat_signature
from videograph.data.cache.entries import make_key
from videograph.data.errors import InputError
from videograph.data.files import write_text
from videograph.data.results.folder import is_in_place
from videograph.data.results.naming import ResultNames
from videograph.data.results.receipt import Receipt, read_receipt
from videograph.data.sidecars import Sidecars

DONE, FAILED, WAITING = "done", "failed", "waiting"
# Format 1 also blamed videos for the machine's faults, so its verdicts are not believed.
_FAILURE_FORMAT = 2


@dataclass(frozen=True)
class VideoState:
    name: str
    status: str = WAITING
    details: dict[str, Any] = field(default_factory=dict)  # for the index
    results: str = ""  # its folder under `out`, once it is done
    is_settled: bool = False  # nothing is to be done until the file or the options change
    stamp: str = ""  # changes with each export, and with each failed attempt


@dataclass(frozen=True)
class Archive:
    """The results in one `--out`, as seen by a run with certain options."""

    names: ResultNames
    recipe: str
    formats: Collection[str]
    timelines: Collection[str]  # the formats that are of no use once their source has moved
    sidecars: Sidecars = field(default_factory=Sidecars, compare=False)

    def state(self, video: str, name: str, for_index: bool) -> VideoState:
        signature = signature_of(video)
        with suppress(OSError, InputError):  # doing the video will name the cause
            for results in self.names.candidates(name):
                receipt = read_receipt(folder := f"{self.names.out}/{results}")
                if receipt.source and receipt.source.is_unchanged(video, signature):
                    if self._is_current(folder, receipt, video) and receipt.is_indexed >= for_index:
                        return VideoState(
                            name, DONE, receipt.details, results, True, receipt.edition
                        )
                    break
        with suppress(OSError, ValueError, KeyError, TypeError):
            failure = json.loads(self._failure_path(name).read_bytes())
            is_lasting = failure["lasting"]  # no option makes an unreadable file readable
            if (failure["format"], failure["signature"]) == (_FAILURE_FORMAT, signature) and (
                is_lasting or failure["recipe"] == self.recipe
            ):
                cause = {"cause": failure["cause"]}
                return VideoState(name, FAILED, cause, "", is_lasting, failure["stamp"])
        return VideoState(name)

    def record_failure(self, name: str, signature: str, cause: str, is_lasting: bool) -> VideoState:
        stamp = uuid.uuid4().hex
        failure = {"format": _FAILURE_FORMAT, "signature": signature, "recipe": self.recipe}
        failure |= {"cause": cause, "lasting": is_lasting, "stamp": stamp}
        with suppress(OSError):  # a full disk keeps no record
            write_text(self._failure_path(name), json.dumps(failure), self.names.out)
        return VideoState(name, FAILED, {"cause": cause}, "", is_lasting, stamp)

    def forget_failure(self, name: str) -> None:
        self._failure_path(name).unlink(missing_ok=True)

    def _is_current(self, folder: str, receipt: Receipt, video: str) -> bool:
        exports, source = receipt.exports, receipt.source
        assert source
        return (
            receipt.recipe == self.recipe
            and receipt.sidecars == self.sidecars.signature(video)
            and all(name in exports and is_in_place(folder, exports[name]) for name in self.formats)
            and not (
                video != source.path
                and any(name in self.timelines for name in self.formats)
                and source.has_moved()
            )
        )

    def _failure_path(self, name: str) -> Path:
        return self.names.out / ".failures" / f"{make_key(name + self.names.tag)}.json"


def signature_of(video: str) -> str:
    try:
        return stat_signature(os.stat(video))  # noqa: PTH116 (10,000 times a run)
    except OSError:
        return ""
