"""The pretrained models as torch modules that take raw pixels.

Shapes:  B: pictures    S: their side    P: patches    V: object names    C: feature width
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

# Both models were trained on pixels standardized with CLIP's statistics.
_MEAN = (0.48145466, 0.4578275, 0.40821073)
_DEVIATION = (0.26862954, 0.26130258, 0.27577711)


class Standardize(nn.Module):
    """(B, S, S, 3) bytes to (B, 3, S, S) floats."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(_MEAN).view(3, 1, 1))
        self.deviation = nn.Buffer(255 * torch.tensor(_DEVIATION).view(3, 1, 1))

    def forward(self, pictures: Tensor) -> Tensor:
        return (pictures.permute(0, 3, 1, 2).float() - self.mean) / self.deviation


class ClipPictures(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.standardize = Standardize()
        self.visual = _load_clip(folder).visual

    def forward(self, pictures: Tensor) -> tuple[Tensor]:
        """Gives (B, C) unit vectors."""
        return (normalize(self.visual(self.standardize(pictures)).float(), dim=-1),)


@torch.no_grad()
def clip_text(folder: Path, texts: Sequence[str]) -> np.ndarray:
    """Gives (len(texts), C) unit vectors."""
    import open_clip

    model = _load_clip(folder)
    batches = open_clip.tokenize(list(texts)).split(64)
    return torch.cat([model.encode_text(tokens, normalize=True) for tokens in batches]).numpy()


class OwlPatches(nn.Module):
    """OWL-ViT with its queries fixed to a vocabulary. Each patch proposes one object."""

    def __init__(self, folder: Path, names: Sequence[str]) -> None:
        super().__init__()
        import transformers

        transformers.logging.disable_progress_bar()
        self.standardize = Standardize()
        self.owl = transformers.OwlViTForObjectDetection.from_pretrained(folder).eval()
        tokenize = transformers.CLIPTokenizer.from_pretrained(folder)
        prompts = [f"a photo of a {name}" for name in names]
        with torch.no_grad():
            text = self.owl.owlvit.text_model(**tokenize(prompts, padding=True, return_tensors="pt"))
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


def _load_clip(folder: Path) -> Any:
    import open_clip

    return open_clip.create_model(f"local-dir:{folder}").eval()
