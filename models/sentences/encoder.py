"""Multilingual MiniLM: one unit vector for a sentence, alike for its translations.

Shapes:  S: texts    B: rows of packed texts    L: tokens in a row    C: width
"""

import shutil
from collections.abc import Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from videograph.models.runtime.backend import Backend
from videograph.models.runtime.networks import Network, Runner
from videograph.models.runtime.store import HubModel, artifact_folder, make_once
from videograph.models.sentences.vocabulary import Token, Vocabulary

if TYPE_CHECKING:
    from torch import nn

SENTENCE_WIDTH = 384
_ROW_TOKENS = 64  # texts are packed into rows of this length, and a longer text takes several
_ROWS_AT_ONCE = 128  # bounds the memory of the tokens' states
_VOCABULARY, _TABLE = "sentencepiece.bpe.model", "tokens.npy"
_WORD_START = "\N{LOWER ONE EIGHTH BLOCK}"  # SentencePiece's mark for a space
# XLM-R's numbers for its special tokens. Every other token's is SentencePiece's plus one.
_START, _END, _UNKNOWN = 0, 2, 3


class SentenceEncoder:
    """Making one is free: nothing is downloaded, imported or loaded until it is needed."""

    source = HubModel(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        ("config.json", _VOCABULARY, "model.safetensors"),
    )

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    @property
    def identity(self) -> str:
        """Names all that shapes the vectors, except precision. Checkpoints record it."""
        return self.source.identity

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors (S, C). A text that is repeated is read once."""
        if not texts:
            return np.zeros((0, SENTENCE_WIDTH), np.float32)
        run = self._run  # it loads while the vocabulary does
        number_of_text = {text: number for number, text in enumerate(dict.fromkeys(texts))}
        tokens, positions, owners = pack_rows(self._token_ids(list(number_of_text)))
        totals = np.zeros((len(number_of_text) + 1, SENTENCE_WIDTH), np.float32)  # last: padding
        for first in range(0, len(tokens), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            vectors = self._table[tokens[rows]].astype(np.float32)
            states = run(vectors, positions[rows], owners[rows])[0].reshape(-1, SENTENCE_WIDTH)
            starts = np.flatnonzero(positions[rows] == 0)
            np.add.at(totals, owners[rows].ravel()[starts], np.add.reduceat(states, starts))
        totals = totals[[number_of_text[text] for text in texts]]
        return totals / np.linalg.norm(totals, axis=1, keepdims=True)

    def pieces(self, text: str) -> list[str]:
        """The text cut into tokens. In Chinese and Japanese, most of them are words."""
        return [token.piece.lstrip(_WORD_START) for token in self._without_spaces(text)]

    def rarity(self, text: str) -> float:
        """How unlikely its tokens are in writing at large, in nats: "the" has 7, "branch" 13."""
        return -sum(token.log_chance for token in self._without_spaces(text))

    def _without_spaces(self, text: str) -> list[Token]:
        """A space that is a token of its own would count against all Chinese words."""
        return [token for token in self._vocabulary.tokens([text])[0] if token.piece != _WORD_START]

    def _token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        return [
            [token.number + 1 if token.number else _UNKNOWN for token in tokens]
            for tokens in self._vocabulary.tokens(texts)
        ]

    @cached_property
    def _folder(self) -> Path:
        """With the vocabulary beside the converted networks, a run never needs the hub's client."""

        def fill(folder: Path) -> None:
            from safetensors import safe_open

            from videograph.models.sentences.transformer import TOKEN_TABLE

            downloaded = self.source.download()
            shutil.copy(downloaded / _VOCABULARY, folder)
            with safe_open(downloaded / "model.safetensors", "pt") as file:
                np.save(folder / _TABLE, file.get_tensor(TOKEN_TABLE).half().numpy())

        return make_once(artifact_folder("sentence-tokens", self.identity), fill)

    @cached_property
    def _table(self) -> np.ndarray:
        """A vector for each of 250,000 tokens. Only those that a talk uses are read from disk."""
        return np.load(self._folder / _TABLE, mmap_mode="r")

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._folder / _VOCABULARY, self.identity)

    @cached_property
    def _run(self) -> Runner:
        def build() -> "nn.Module":
            from videograph.models.sentences.transformer import PackedTransformer

            return PackedTransformer(self.source.download())

        row = (_ROW_TOKENS,)
        inputs = [("float32", (*row, SENTENCE_WIDTH)), ("int64", row), ("int64", row)]
        return Network("sentences", self.identity, build, inputs).load(self.backend)


@cache
def sentence_encoder_on(backend: Backend) -> SentenceEncoder:
    """A process has one, so that its network is loaded once."""
    return SentenceEncoder(backend)


def pack_rows(texts: Sequence[Sequence[int]]) -> np.ndarray:
    """Packs texts' tokens into rows, since spoken sentences are too short to keep a core busy.

    Gives (3, B, L): the tokens, their positions in their text, and the number of that text, which
    is -1 for padding.
    """
    capacity = _ROW_TOKENS - 2  # between the start and end tokens
    parts = [
        ([_START, *part, _END], owner)
        for owner, tokens in enumerate(texts)
        for part in np.array_split(tokens, max(1, -(-len(tokens) // capacity)))
    ]
    rows: list[list[tuple[int, int, int]]] = []
    rows_by_room: list[list[list[tuple[int, int, int]]]] = [[] for _ in range(_ROW_TOKENS)]
    # The longest go first, each into the fullest row that has room for it.
    for tokens, owner in sorted(parts, key=lambda part: -len(part[0])):
        if fitting := next(filter(None, rows_by_room[len(tokens) :]), None):
            row = fitting.pop()
        else:
            rows.append(row := [])
        row += [(token, position, owner) for position, token in enumerate(tokens)]
        rows_by_room[_ROW_TOKENS - len(row)].append(row)
    padded = [row + [(_END, 0, -1)] * (_ROW_TOKENS - len(row)) for row in rows]
    return np.ascontiguousarray(np.array(padded, np.int64).transpose(2, 0, 1))
