"""The cache: one HDF5 file for each result, named by a key of all that made it."""

import dataclasses
import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import h5py
import numpy as np
import platformdirs

from data.files import atomic_path

FORMAT = 1
_CHUNK_BYTES = 1 << 17

Record = TypeVar("Record")


def default_folder() -> Path:
    return platformdirs.user_cache_path("videograph") / "results"


def make_key(*parts: object) -> str:
    """A digest of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class EntryWriter:
    """Fills an entry. Small values become JSON attributes, and arrays become datasets."""

    def __init__(self, file: h5py.File) -> None:
        self._file = file

    def put(self, **values: object) -> None:
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                self._file.create_dataset(name, data=value)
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
                    name, (0, *shape), rows.dtype, maxshape=(None, *shape), chunks=chunk
                )
            dataset = self._file[name]
            dataset.resize(len(dataset) + len(rows), axis=0)
            dataset[-len(rows) :] = rows


@dataclass(frozen=True)
class Entry:
    """One stage's result for one key."""

    folder: Path
    stage: str
    key: str

    @property
    def path(self) -> Path:
        return self.folder / self.stage / self.key[:2] / f"{self.key}.v{FORMAT}.h5"

    def exists(self) -> bool:
        return self.path.exists()

    @contextmanager
    def writing(self) -> Iterator[EntryWriter]:
        with atomic_path(self.path) as scratch, h5py.File(scratch, "w", locking=False) as file:
            file.attrs["format"] = FORMAT
            yield EntryWriter(file)

    def reading(self) -> h5py.File:
        # Entries never change once they have their name, so readers need no lock.
        return h5py.File(self.path, "r", locking=False)

    def save(self, record: object) -> None:
        with self.writing() as writer:
            writer.put_record(record)

    def load(self, kind: type[Record]) -> Record:
        names = [field.name for field in dataclasses.fields(kind)]  # type: ignore[arg-type]
        with self.reading() as file:
            return kind(
                **{
                    name: file[name][()] if name in file else json.loads(file.attrs[name])
                    for name in names
                }
            )
