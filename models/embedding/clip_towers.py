"""CLIP's two towers as torch modules, rearranged to do no work that we do not read.

Shapes:  B: pictures or texts    S: a picture's side    P: patches    L: tokens
         H: a tower's hidden width    C: the width of the shared space
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class Standardize(nn.Module):
    """(B, S, S, 3) bytes to (B, 3, S, S) floats. Each colour's mean and deviation are 0 to 1."""

    def __init__(self, mean: Sequence[float], deviation: Sequence[float]) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(mean))
        self.deviation = nn.Buffer(255 * torch.tensor(deviation))

    def forward(self, pictures: Tensor) -> Tensor:
        return ((pictures.float() - self.mean) / self.deviation).permute(0, 3, 1, 2)


class PictureTower(nn.Module):
    def __init__(self, folder: Path, patch_layers: Sequence[int]) -> None:
        """`patch_layers` count from 1. Their outputs describe the patches."""
        super().__init__()
        colours = json.loads((folder / "open_clip_config.json").read_bytes())["preprocess_cfg"]
        self.standardize = Standardize(colours["mean"], colours["std"])
        self.visual = _load_clip(folder).visual
        self.patch_layers = tuple(patch_layers)

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Gives a unit vector for each picture (B, C), and its patches (B, P, layers * H + C).

        A patch's last C values are a unit vector in the shared space: what the picture's vector
        would be if the last attention looked at that patch alone (MaskCLIP, Zhou et al. 2022).
        """
        visual, patches = self.visual, []
        *blocks, last = visual.transformer.resblocks
        tokens = self._first_tokens(pictures)
        for layer, block in enumerate(blocks, 1):
            tokens = tokens + _attend(block, *_queries_keys_values(block, tokens))
            tokens = tokens + block.mlp(block.ln_2(tokens))
            if layer in self.patch_layers:
                patches.append(functional.layer_norm(tokens[:, 1:], [visual.transformer.width]))

        # Only the class token is read from the last layer, so the patches skip its MLP.
        queries, keys, values = _queries_keys_values(last, tokens)
        summary = tokens[:, :1] + _attend(last, queries[:, :1], keys, values)
        summary = summary + last.mlp(last.ln_2(summary))
        patches.append(self._shared(last.attn.out_proj(values[:, 1:])))
        return self._shared(summary[:, 0]), torch.cat(patches, dim=-1).float()

    def _first_tokens(self, pictures: Tensor) -> Tensor:
        visual = self.visual
        patches = visual.conv1(self.standardize(pictures)).flatten(2).transpose(1, 2)
        class_token = torch.zeros_like(patches[:, :1]) + visual.class_embedding
        return visual.ln_pre(torch.cat([class_token, patches], dim=1) + visual.positional_embedding)

    def _shared(self, tokens: Tensor) -> Tensor:
        projected = self.visual.ln_post(tokens) @ self.visual.proj
        return functional.normalize(projected.float(), dim=-1)


def _queries_keys_values(block: Any, tokens: Tensor) -> tuple[Tensor, ...]:
    attention = block.attn
    joined = functional.linear(block.ln_1(tokens), attention.in_proj_weight, attention.in_proj_bias)
    return joined.split(attention.num_heads * attention.head_dim, dim=-1)


def _attend(block: Any, *queries_keys_values: Tensor) -> Tensor:
    attention = block.attn
    queries, keys, values = (
        part.reshape(-1, int(part.shape[1]), attention.num_heads, attention.head_dim).transpose(
            1, 2
        )
        for part in queries_keys_values
    )
    weights = (queries @ keys.transpose(2, 3) * attention.head_dim**-0.5).softmax(dim=-1)
    return attention.out_proj((weights @ values).transpose(1, 2).flatten(2))


class TextTower(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.clip = _load_clip(folder)
        del self.clip.visual

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        """Takes (B, L) tokens with no padding, which is most of what `encode_text` would spend on.

        Gives unit vectors for each text (B, C) and for each token's state (B, L, H).
        """
        clip, length = self.clip, tokens.shape[1]
        states = clip.token_embedding(tokens) + clip.positional_embedding[:length]
        states = clip.ln_final(clip.transformer(states, attn_mask=clip.attn_mask[:length, :length]))
        vectors = states[:, -1] @ clip.text_projection
        return functional.normalize(vectors, dim=-1), functional.normalize(states, dim=-1)


def _load_clip(folder: Path) -> Any:
    import open_clip

    return open_clip.create_model(f"local-dir:{folder}").eval()
