"""MiniLM's layers (a small BERT) as a torch module that reads several texts in each row.

Shapes:  B: rows    L: tokens in a row    C: width
"""

import json
from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

TOKEN_TABLE = "embeddings.word_embeddings.weight"
_MASKED = -1e4  # an attention logit that counts for nothing, and that half precision can hold


class PackedTransformer(nn.Module):
    """It takes the tokens' vectors, since their table is four fifths of the weights."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = json.loads((folder / "config.json").read_bytes())
        self.layer_count, self.heads = config["num_hidden_layers"], config["num_attention_heads"]
        self.width, self.epsilon = config["hidden_size"], config["layer_norm_eps"]
        with safe_open(folder / "model.safetensors", "pt") as file:
            for name in set(file.keys()) - {TOKEN_TABLE}:
                self.register_buffer(name.replace(".", "_"), file.get_tensor(name))

    def forward(self, tokens: Tensor, positions: Tensor, owners: Tensor) -> tuple[Tensor]:
        """Gives each token's state (B, L, C).

        `positions` (B, L) count from the start of each text, and `owners` (B, L) number the texts.
        A token attends only to those of its own text.
        """
        mask = (owners[:, None, :, None] != owners[:, None, None, :]) * _MASKED
        tokens = tokens + self._weight("embeddings_position_embeddings")[positions]
        tokens = tokens + self._weight("embeddings_token_type_embeddings")[0]
        tokens = self._normalize("embeddings", tokens)
        for index in range(self.layer_count):
            layer = f"encoder_layer_{index}"
            attended = self._attend(f"{layer}_attention_self", tokens, mask)
            tokens = self._add(f"{layer}_attention_output", tokens, attended)
            hidden = functional.gelu(self._linear(f"{layer}_intermediate_dense", tokens))
            tokens = self._add(f"{layer}_output", tokens, hidden)
        return (tokens,)

    def _attend(self, name: str, tokens: Tensor, mask: Tensor) -> Tensor:
        head_width = self.width // self.heads
        queries, keys, values = (
            self._linear(f"{name}_{role}", tokens)
            .reshape(tokens.shape[0], -1, self.heads, head_width)
            .transpose(1, 2)
            for role in ("query", "key", "value")
        )
        weights = torch.softmax(queries / head_width**0.5 @ keys.transpose(2, 3) + mask, dim=-1)
        return (weights @ values).transpose(1, 2).flatten(2)

    def _add(self, name: str, tokens: Tensor, update: Tensor) -> Tensor:
        return self._normalize(name, tokens + self._linear(f"{name}_dense", update))

    def _linear(self, name: str, tokens: Tensor) -> Tensor:
        return functional.linear(tokens, self._weight(name), self.get_buffer(f"{name}_bias"))

    def _normalize(self, name: str, tokens: Tensor) -> Tensor:
        weight, bias = self._weight(f"{name}_LayerNorm"), self.get_buffer(f"{name}_LayerNorm_bias")
        return functional.layer_norm(tokens, [self.width], weight, bias, self.epsilon)

    def _weight(self, name: str) -> Tensor:
        return self.get_buffer(f"{name}_weight")
