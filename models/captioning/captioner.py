"""SmolVLM: one sentence about a frame. It runs in torch, on either device."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from videograph.models.runtime.backend import Backend, cpu_has
from videograph.models.runtime.store import HubModel, quiet_libraries
from videograph.models.runtime.torch_runner import (
    TORCH_TYPES,
    BatchSplitter,
    explaining_full_memory,
)

_PROMPT = "Describe this image in one short sentence."
_MAX_NEW_TOKENS = 28
_STOCK_OPENING = re.compile(
    r"(?:in )?(?:this|the) (?:\w+ )?(?:image|picture|photo(?:graph)?)\b,? "
    r"(?:(?:we|i) can see|shows|depicts|features|captures|displays|contains"
    r"|there (?:is|are)|is(?: of)?) "
    r"|(?:this is )?an? (?:image|picture|photo) of |this is |there (?:is|are) ",
    re.IGNORECASE,
)


class Captioner:
    source = HubModel(
        "HuggingFaceTB/SmolVLM-256M-Instruct",
        "d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
        (
            "added_tokens.json",
            "chat_template.json",
            "config.json",
            "generation_config.json",
            "preprocessor_config.json",
            "processor_config.json",
            "special_tokens_map.json",
            "tokenizer.json",
            "tokenizer_config.json",
            "model.safetensors",
        ),
    )
    identity = source.identity
    side = 512

    def __init__(self, backend: Backend) -> None:
        self._device = backend.device
        if backend.device == "cuda" or backend.precision == "fp32":
            self.precision = backend.precision
        else:
            self.precision = "bf16" if cpu_has("avx512_bf16") else "fp32"
        self._splitter = BatchSplitter()

    def describe(self, pictures: Sequence[np.ndarray]) -> list[str]:
        """Takes RGB arrays, and gives a sentence for each."""
        with quiet_libraries():
            batches = self._splitter.run(lambda rows: self._generate(pictures[rows]), len(pictures))
        return [caption for batch in batches for caption in batch]

    def _generate(self, pictures: Sequence[np.ndarray]) -> list[str]:
        """The prompts are all of one length, so no padding can affect a caption."""
        processor, model = self._loaded
        content = [{"type": "image"}, {"type": "text", "text": _PROMPT}]
        prompt = processor.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        inputs = processor(
            text=[prompt] * len(pictures),
            images=[[picture.copy()] for picture in pictures],
            do_image_splitting=False,
            do_resize=False,
            return_tensors="pt",
        ).to(self._device)
        tokens = model.generate(**inputs, max_new_tokens=_MAX_NEW_TOKENS, do_sample=False)
        replies = tokens[:, inputs["input_ids"].shape[1] :]
        return list(map(tidy_caption, processor.batch_decode(replies, skip_special_tokens=True)))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        folder = self.source.download()
        with quiet_libraries(), explaining_full_memory():
            import transformers

            transformers.logging.disable_progress_bar()
            dtype = TORCH_TYPES[self.precision]
            model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype)
            return transformers.AutoProcessor.from_pretrained(folder), model.to(self._device)


def tidy_caption(reply: str) -> str:
    """The first sentence, without an opening such as "The image shows"."""
    sentence = re.split(r"(?<=[.!?])\s", reply.strip())[0].rstrip(".")
    opening = _STOCK_OPENING.match(sentence)
    return sentence[opening.end() :] if opening else sentence
