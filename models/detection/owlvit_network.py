"""OWL-ViT as a torch module that takes raw pixels.

Shapes:  B: pictures    P: patches    C: feature width
"""

from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from torch import Tensor, nn
from transformers.image_utils import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from videograph.models.embedding.clip_towers import Standardize


class OwlPatches(nn.Module):
    """OWL-ViT with its queries fixed to a vocabulary. Each patch proposes one object."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        super().__init__()
        transformers.logging.disable_progress_bar()
        self.standardize = Standardize(OPENAI_CLIP_MEAN, OPENAI_CLIP_STD)
        self.owl = transformers.OwlViTForObjectDetection.from_pretrained(folder).eval()
        tokenize = transformers.CLIPTokenizer.from_pretrained(folder)
        prompts = [f"a photo of a {name}" for name in names]
        with torch.no_grad():
            text = self.owl.owlvit.text_model(
                **tokenize(prompts, padding=True, return_tensors="pt")
            )
            self.queries = nn.Buffer(self.owl.owlvit.text_projection(text.pooler_output)[None])

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Gives centre-and-size boxes (B, P, 4), confidences and labels (B, P), and (B, P, C)."""
        grid, _ = self.owl.image_embedder(self.standardize(pictures), interpolate_pos_encoding=True)
        # In bf16 the heads' confidences would be too coarse to rank.
        with torch.autocast(pictures.device.type, enabled=False):
            patches = grid.flatten(1, 2).float()
            logits, features = self.owl.class_predictor(patches, self.queries)
            boxes = self.owl.box_predictor(patches, grid, interpolate_pos_encoding=True)
        best, labels = logits.max(dim=-1)
        return boxes, best.sigmoid(), labels, features
