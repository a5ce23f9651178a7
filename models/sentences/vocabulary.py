"""The encoder's SentencePiece vocabulary, which a query needs only a few pieces of.

Loading all 250,000 takes a third of a second, longer than the search itself. A model with just the
pieces that occur in a text divides it in the same way, and loads in a millisecond or two.

A model is a protocol buffer: a record for each piece, and then the settings. So any of the records,
followed by the settings, are a model too.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from videograph.models.runtime.store import artifact_folder, make_once

_SPECIAL_PIECES = 3  # the first ones: unknown, start and end
_LONGEST_PIECE = 16  # characters
# With more to read than this in all, the whole vocabulary is the quicker.
_MOST_CHARACTERS, _CHARACTERS_A_CALL = 8000, 50


class Token(NamedTuple):
    piece: str
    number: int  # in the whole vocabulary, where 0 is unknown
    log_chance: float


class Vocabulary:
    def __init__(self, model: Path, identity: str) -> None:
        self._model, self._identity = model, identity
        self._characters_read = 0

    def tokens(self, texts: Sequence[str]) -> list[list[Token]]:
        self._characters_read += _CHARACTERS_A_CALL + sum(map(len, texts))
        numbers: Sequence[int]
        if self._characters_read > _MOST_CHARACTERS:
            processor, numbers = self._whole, range(self._whole.get_piece_size())
        else:
            processor = self._with_only(numbers := self._pieces_in(texts))
        return [
            [
                Token(piece, numbers[number], processor.get_score(number))
                for piece, number in zip(
                    processor.encode(text, out_type=str), processor.encode(text), strict=True
                )
            ]
            for text in texts
        ]

    def _pieces_in(self, texts: Sequence[str]) -> Sequence[int]:
        """The numbers of the special pieces, and of all that are a part of any text."""
        parts = {
            text[start:stop].encode()
            for text in map(self._normalizer.normalize, texts)
            for start in range(len(text))
            for stop in range(start + 1, start + _LONGEST_PIECE + 1)
        }
        pieces, numbers = self._index["pieces"], self._index["numbers"]
        sought = np.array(list(parts), pieces.dtype)
        places = pieces.searchsorted(sought).clip(max=len(pieces) - 1)
        found = numbers[places[pieces[places] == sought]]
        # The last is the rarest. An unknown character's chance is reckoned from it.
        return sorted({*range(_SPECIAL_PIECES), *found.tolist(), len(pieces) - 1})

    def _with_only(self, numbers: Sequence[int]) -> Any:
        edges = self._index["edges"]
        records = (self._bytes[edges[number] : edges[number + 1]] for number in numbers)
        return _load(b"".join(records) + self._bytes[edges[-1] :])

    @cached_property
    def _bytes(self) -> bytes:
        return self._model.read_bytes()

    @cached_property
    def _whole(self) -> Any:
        return _load(self._bytes)

    @cached_property
    def _normalizer(self) -> Any:
        return self._with_only(range(_SPECIAL_PIECES + 1))

    @cached_property
    def _index(self) -> dict[str, np.ndarray]:
        """The pieces in sorted order, their numbers, and where each number's record starts."""

        def fill(folder: Path) -> None:
            count = self._whole.get_piece_size()
            pieces = np.array([p.encode() for p in self._whole.id_to_piece(list(range(count)))])
            np.save(folder / "numbers.npy", order := pieces.argsort().astype(np.int32))
            np.save(folder / "pieces.npy", pieces[order])
            np.save(folder / "edges.npy", np.fromiter(self._record_starts(), np.int32, count + 1))

        folder = make_once(artifact_folder("sentence-pieces", self._identity), fill)
        names = "pieces", "numbers", "edges"
        return {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in names}

    def _record_starts(self) -> Iterator[int]:
        """A piece's record is a byte of tag, a byte of length, and that many more."""
        start = 0
        while True:
            yield start
            start += 2 + self._bytes[start + 1]


def _load(model: bytes) -> Any:
    # The tokenizers library takes several times the memory and time to load this vocabulary.
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=model)
