"""The cache: one HDF5 file for each result, named by a key of all that made it."""

import dataclasses
import errno
import hashlib
import io
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np

from videograph.data.access import EVERYONE, Readers
from videograph.data.cache.inspection import is_inspecting
from videograph.data.errors import InputError
from videograph.data.files import atomic_path

FORMAT = 1
_CHUNK_BYTES = 1 << 17
_READ_ERRORS = (OSError, KeyError, ValueError, RuntimeError)  # h5py reports damage as any of these

Record = TypeVar("Record")


def make_key(*parts: object) -> str:
    """A digest of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class _DeferredFailureFile(io.FileIO):
    """Keeps a failed write, as on a full disk, from HDF5, which would crash the process."""

    _failure: OSError | None = None

    def write(self, content: Any) -> int:
        left = memoryview(content).cast("B")
        size = len(left)
        try:
            while left and not self._failure:
                left = left[super().write(left) :]
        except OSError as error:
            self._failure = error
        return size

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self._failure = error
            return size or 0

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure


class EntryWriter:
    """Fills an entry. Small values become JSON attributes, and arrays become datasets."""

    def __init__(
        self, file: h5py.File, stream: _DeferredFailureFile, entry: "Entry", scratch: Path
    ) -> None:
        self._file, self._stream, self.entry = file, stream, entry
        self.scratch = scratch  # a folder that goes when the entry is done

    def put(self, **values: object) -> None:
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                self._file.create_dataset(name, data=value, fletcher32=value.size > 0)
            else:
                self._file.attrs[name] = json.dumps(value)

    def put_record(self, record: Any) -> None:
        self.put(**vars(record))

    def append(self, **blocks: np.ndarray) -> None:
        """Adds rows to arrays that are too long to build in memory."""
        for name, rows in blocks.items():
            if name not in self._file:
                shape = rows.shape[1:]
                chunk = (max(1, _CHUNK_BYTES // rows[0].nbytes), *shape)
                self._file.create_dataset(
                    name,
                    (0, *shape),
                    rows.dtype,
                    maxshape=(None, *shape),
                    chunks=chunk,
                    fletcher32=True,
                )
            dataset = self._file[name]
            dataset.resize(len(dataset) + len(rows), axis=0)
            dataset[-len(rows) :] = rows
        self._stream.raise_failure()


@dataclass(frozen=True)
class Entry:
    """One stage's result for one key."""

    folder: Path
    stage: str
    key: str
    readers: Readers = field(default=EVERYONE, compare=False)  # of what is written through it

    @property
    def path(self) -> Path:
        return self.folder / self.stage / self.key[:2] / f"{self.key}.v{FORMAT}.h5"

    def exists(self) -> bool:
        return self.path.exists()

    def beside(self, stage: str) -> "Entry":
        """A second part of this result, which can be evicted alone."""
        return replace(self, stage=stage)

    def for_readers(self, readers: Readers) -> "Entry":
        return replace(self, readers=readers)

    @contextmanager
    def writing(self) -> Iterator[EntryWriter]:
        with (
            atomic_path(self.path, self.folder, self.readers) as draft,
            _DeferredFailureFile(draft, "w+") as stream,
        ):
            try:
                with h5py.File(stream, "w", libver="v110") as file:
                    file.attrs["format"] = FORMAT
                    yield EntryWriter(file, stream, self, draft.parent)
            finally:
                stream.raise_failure()

    @contextmanager
    def reading(self) -> Iterator[h5py.File]:
        """An entry that is gone or fails its checksums is removed, and reported as damaged."""
        try:
            with self._open() as file:
                if not is_inspecting.get():
                    with suppress(OSError):  # for eviction, whatever the mount does on reads
                        os.utime(self.path, ns=(time.time_ns(), self.path.stat().st_mtime_ns))
                yield file
        except _READ_ERRORS as error:
            if _is_machine_fault(error) or self._is_whole():
                raise
            raise self._discarded() from error

    def save(self, record: object) -> None:
        with self.writing() as writer:
            writer.put_record(record)

    def load(self, kind: type[Record]) -> Record:
        """A field that an older entry lacks takes its default."""
        names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
        with self.reading() as file:
            values = {name: file[name][()] for name in names if name in file}
            values |= {name: json.loads(file.attrs[name]) for name in names if name in file.attrs}
        try:
            return kind(**values)
        except TypeError as error:  # it lacks a field that has no default
            raise self._discarded() from error

    def _open(self) -> h5py.File:
        return h5py.File(self.path, "r", locking=False)  # entries never change once they are named

    def _is_whole(self) -> bool:
        """Reads all of it, to tell its own damage from an error in the code that was reading it."""
        try:
            with self._open() as file:
                list(map(json.loads, map(str, file.attrs.values())))
                for name in file:
                    for chunk in file[name].iter_chunks() if file[name].size else ():
                        file[name][chunk]
        except _READ_ERRORS as error:
            return _is_machine_fault(error)
        return True

    def _discarded(self) -> "DamagedEntryError":
        if not is_inspecting.get():
            self.path.unlink(missing_ok=True)
        return DamagedEntryError(self)


def _is_machine_fault(error: Exception) -> bool:
    """Such as too many open files, or no permission. HDF5's own findings have no error number."""
    return isinstance(error, OSError) and error.errno not in (None, errno.ENOENT)


class DamagedEntryError(InputError):
    def __init__(self, entry: Entry) -> None:
        super().__init__(f"the cached {entry.stage} were damaged or removed; run again")
        self.entry = entry
