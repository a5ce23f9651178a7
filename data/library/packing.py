"""A record as bytes: the length of a header, the header as deflated JSON, then the raw arrays.

NumPy's own archive takes a millisecond to open, and a search opens a hundred records.
"""

import dataclasses
import json
import zlib
from typing import Any, TypeVar

import numpy as np

_LENGTH_BYTES = 4

Record = TypeVar("Record")


def pack(record: Any) -> bytes:
    arrays = {name: value for name, value in vars(record).items() if isinstance(value, np.ndarray)}
    values = {name: value for name, value in vars(record).items() if name not in arrays}
    layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    header = zlib.compress(json.dumps([values, layout]).encode())
    length = len(header).to_bytes(_LENGTH_BYTES)
    return b"".join([length, header, *(array.tobytes() for array in arrays.values())])


def unpack(packed: bytes, kind: type[Record]) -> Record:
    """A field that an older record lacks takes its default."""
    offset = _LENGTH_BYTES + int.from_bytes(packed[:_LENGTH_BYTES])
    values, layout = json.loads(zlib.decompress(packed[_LENGTH_BYTES:offset]))
    for name, dtype, shape in layout:
        values[name] = np.ndarray(shape, dtype, packed, offset)
        offset += values[name].nbytes
    names = (field.name for field in dataclasses.fields(kind))  # type: ignore[arg-type]
    return kind(**{name: values[name] for name in names if name in values})
