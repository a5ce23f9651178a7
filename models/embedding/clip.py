"""CLIP ViT-B/32: one vector for a frame, and one for a text."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from videograph.models.runtime.backend import Backend
from videograph.models.runtime.encoder import Encoder
from videograph.models.runtime.networks import Network, Runner
from videograph.models.runtime.store import HubModel, artifact_folder, make_once

if TYPE_CHECKING:
    from torch import nn

_WORD_PROMPT = "a photo of a {}"
_MAX_TOKENS = 75  # between the start and end tokens


class Clip(Encoder):
    name = "clip"
    source = HubModel(
        "timm/vit_base_patch32_clip_224.openai",
        "a6f597a30f7b82c51704746581f9a4e41421e878",
        ("open_clip_config.json", "tokenizer.json", "open_clip_model.safetensors"),
    )
    side = 224

    def __init__(self, backend: Backend, vocabulary: Sequence[str]) -> None:
        super().__init__(backend)
        self._vocabulary = tuple(vocabulary)

    def is_prepared(self) -> bool:
        return super().is_prepared() and self._words_folder(self._vocabulary).exists()

    def prepare(self) -> None:
        super().prepare()
        self.name_vectors(self._vocabulary)

    def build(self, folder: Path) -> "nn.Module":
        from videograph.models.embedding.clip_towers import PictureTower

        return PictureTower(folder, ())

    def encode(self, pictures: np.ndarray) -> dict[str, np.ndarray]:
        return {"rows": self.run(pictures)[0].astype(np.float16)}

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self.encode_tokens(texts)[0]

    def encode_tokens(self, texts: Sequence[str]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Gives a unit vector for each text, and (tokens, C) unit states for each text's tokens.

        A text past CLIP's 77 tokens is read in parts, whose vectors are averaged.
        """
        run, by_length = self._run_text, defaultdict(list)  # it loads while the tokenizer does
        for index, encoding in enumerate(self._tokenizer.encode_batch(list(texts))):
            start, *tokens, end = encoding.ids
            for part in np.array_split(np.array(tokens, np.int64), len(tokens) // _MAX_TOKENS + 1):
                by_length[len(part)].append((index, np.r_[start, part, end]))
        totals: list[Any] = [0] * len(texts)
        states: list[list[np.ndarray]] = [[] for _ in texts]
        for _, group in sorted(by_length.items(), reverse=True):  # a text's longer parts come first
            indices, parts = zip(*group, strict=True)
            for index, vector, own in zip(indices, *run(np.stack(parts)), strict=True):
                totals[index] += vector
                states[index].append(own.astype(np.float16))
        vectors = np.stack(totals) / np.linalg.norm(totals, axis=1, keepdims=True)
        return vectors, list(map(np.concatenate, states))

    def name_vectors(self, names: Sequence[str]) -> np.ndarray:
        """Unit vectors for a detector's names, which go through the text encoder only once."""

        def fill(folder: Path) -> None:
            prompts = [_WORD_PROMPT.format(name) for name in names]
            np.save(folder / "table.npy", self.encode_texts(prompts))

        return np.load(make_once(self._words_folder(names), fill) / "table.npy")

    def _words_folder(self, names: Sequence[str]) -> Path:
        return artifact_folder("words", self.source.identity, _WORD_PROMPT, tuple(names))

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        def fill(folder: Path) -> None:
            shutil.copy(self.source.download() / "tokenizer.json", folder)

        # With a copy beside the converted networks, a run never needs the hub's client.
        folder = make_once(artifact_folder("tokenizer", self.source.identity), fill)
        return Tokenizer.from_file(str(folder / "tokenizer.json"))

    @cached_property
    def _run_text(self) -> Runner:
        def build() -> "nn.Module":
            folder = self.source.download()
            from videograph.models.embedding.clip_towers import TextTower

            return TextTower(folder)

        network = Network("clip-tokens", self.source.identity, build, [("int64", (-1,))], 32)
        return network.load(Backend(self.backend.device, "fp32"))
