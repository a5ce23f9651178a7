"""An encoder of CLIP's kind: one vector for a frame, and one for a text."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from videograph.models.embedding.specs import EncoderSpec
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.networks import Network, Runner
from videograph.models.runtime.store import artifact_folder, make_once

if TYPE_CHECKING:
    from torch import nn

_TEXTS_AT_ONCE = 32


class Clip:
    """The text side, and the torch module of the picture side, which `PatchDetector` runs.

    Making one is free: nothing is downloaded, imported or loaded until it is needed.
    """

    def __init__(self, spec: EncoderSpec, backend: Backend) -> None:
        self.spec, self.backend = spec, backend
        self.source, self.identity = spec.source, spec.identity

    def picture_tower(self, folder: Path) -> "nn.Module":
        from videograph.models.embedding.clip_towers import PictureTower

        return PictureTower(folder, self.spec.patch_layers)

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        return self.encode_tokens(texts)[0]

    def encode_tokens(self, texts: Sequence[str]) -> tuple[np.ndarray, list[np.ndarray]]:
        """Gives a unit vector for each text, and (tokens, C) unit states for each text's tokens.

        A text past the encoder's most tokens is read in parts, whose vectors are averaged.
        """
        run, by_length = self._run_text, defaultdict(list)  # it loads while the tokenizer does
        for index, encoding in enumerate(self._tokenizer.encode_batch(list(texts))):
            start, *tokens, end = encoding.ids
            part_count = len(tokens) // self.spec.max_tokens + 1
            for part in np.array_split(np.array(tokens, np.int64), part_count):
                by_length[len(part)].append((index, np.r_[start, part, end]))
        totals: list[Any] = [0] * len(texts)
        states: list[list[np.ndarray]] = [[] for _ in texts]
        for _, group in sorted(by_length.items(), reverse=True):  # a text's longer parts come first
            indices, parts = zip(*group, strict=True)
            for index, vector, token_states in zip(indices, *run(np.stack(parts)), strict=True):
                totals[index] += vector
                states[index].append(token_states.astype(np.float16))
        vectors = np.stack(totals) / np.linalg.norm(totals, axis=1, keepdims=True)
        return vectors, list(map(np.concatenate, states))

    def name_vectors(self, names: Sequence[str]) -> np.ndarray:
        """Unit vectors for a detector's names, which go through the text encoder only once."""

        def fill(folder: Path) -> None:
            prompts = [self.spec.name_prompt.format(name) for name in names]
            np.save(folder / "table.npy", self.encode_texts(prompts))

        return np.load(make_once(self.names_folder(names), fill) / "table.npy")

    def names_folder(self, names: Sequence[str]) -> Path:
        return artifact_folder("words", self.source.identity, self.spec.name_prompt, tuple(names))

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

        name, inputs = f"{self.spec.name}-tokens", [("int64", (-1,))]
        network = Network(name, self.source.identity, build, inputs, _TEXTS_AT_ONCE)
        return network.load(Backend(self.backend.device, "fp32"))
