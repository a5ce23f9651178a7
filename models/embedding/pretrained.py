"""The pretrained models as torch modules that take raw pixels.

Shapes:  B: pictures    S: their side    P: patches    L: tokens    C: feature width
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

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
        blocks = self.visual.transformer.resblocks
        blocks[-1] = _ForClassToken(blocks[-1])

    def forward(self, pictures: Tensor) -> tuple[Tensor]:
        """Gives (B, C) unit vectors."""
        return (normalize(self.visual(self.standardize(pictures)).float(), dim=-1),)


class _ForClassToken(nn.Module):
    """CLIP reads only the class token from its last layer, so the patches skip that layer's MLP."""

    def __init__(self, block: Any) -> None:
        super().__init__()
        self.block = block

    def forward(self, tokens: Tensor, attn_mask: None = None) -> Tensor:
        block = self.block
        token = (tokens + block.attention(block.ln_1(tokens)))[:, :1]
        return token + block.mlp(block.ln_2(token))


class ClipText(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.clip = _load_clip(folder)
        del self.clip.visual

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Takes (B, L) tokens with no padding, which is most of what `encode_text` would spend on.

        Gives unit vectors for each text (B, C) and for each token's state (B, L, C).
        """
        clip, length = self.clip, tokens.shape[1]
        states = clip.token_embedding(tokens) + clip.positional_embedding[:length]
        states = clip.ln_final(clip.transformer(states, attn_mask=clip.attn_mask[:length, :length]))
        return normalize(states[:, -1] @ clip.text_projection, dim=-1), normalize(states, dim=-1)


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


def _load_clip(folder: Path) -> Any:
    import open_clip

    return open_clip.create_model(f"local-dir:{folder}").eval()
