"""CLIP ViT-B/32: one vector for a frame, and one for a word."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from models.encoders.backend import Backend
from models.encoders.encoder import Encoder
from models.encoders.store import HubModel, artifact_folder, make_once

if TYPE_CHECKING:
    from torch import nn

_WORD_PROMPT = "a photo of a {}"


class Clip(Encoder):
    name = "clip"
    source = HubModel(
        "timm/vit_base_patch32_clip_224.openai",
        "a6f597a30f7b82c51704746581f9a4e41421e878",
        ("open_clip_config.json", "open_clip_model.safetensors"),
    )
    side = 224
    cpu_batch = 4

    def __init__(self, backend: Backend, vocabulary: Sequence[str]) -> None:
        super().__init__(backend)
        self._vocabulary = tuple(vocabulary)
        self._words = artifact_folder("words", self.source.identity, _WORD_PROMPT, self._vocabulary)

    def is_prepared(self) -> bool:
        return super().is_prepared() and self._words.exists()

    def prepare(self) -> None:
        super().prepare()
        self._word_table()

    def build(self, folder: Path) -> "nn.Module":
        from models.encoders.pretrained import ClipPictures

        return ClipPictures(folder)

    def encode(self, pictures: np.ndarray) -> dict[str, np.ndarray]:
        return {"rows": self._run(pictures)[0].astype(np.float16)}

    def encode_words(self, words: Sequence[str]) -> np.ndarray:
        """Unit vectors for words of the vocabulary, which goes through the text encoder once."""
        return self._word_table()[[self._vocabulary.index(word) for word in words]]

    def _word_table(self) -> np.ndarray:
        def fill(folder: Path) -> None:
            download = self.source.download()
            from models.encoders.pretrained import clip_text

            prompts = [_WORD_PROMPT.format(word) for word in self._vocabulary]
            np.save(folder / "table.npy", clip_text(download, prompts))

        return np.load(make_once(self._words, fill) / "table.npy")
