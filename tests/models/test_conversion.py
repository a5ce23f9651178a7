import numpy as np
import pytest
import torch

from videograph.models.runtime.backend import Backend
from videograph.models.runtime.networks import Network


class Product(torch.nn.Module):
    def __init__(self, weights):
        super().__init__()
        self.weights = torch.nn.Buffer(torch.from_numpy(weights))

    def forward(self, unused, tokens):
        return (tokens @ self.weights,)


@pytest.fixture
def in_int8(tmp_path, monkeypatch):
    monkeypatch.setenv("VIDEOGRAPH_MODELS", str(tmp_path))

    def multiply(tokens, weights):
        inputs = [("float32", (1,)), ("float32", tokens.shape[1:])]
        network = Network("product", "", lambda: Product(weights), inputs)
        return network.load(Backend("cpu", "int8"))(tokens[:, 0, :1], tokens)[0]

    return multiply


def test_int8_keeps_small_tokens_beside_huge_ones(in_int8):
    random = np.random.default_rng(0)
    sizes = np.array([1, 1000, 0.001, 0])[:, None]
    tokens = (random.normal(size=(3, 4, 256)) * sizes).astype(np.float32)
    weights = random.normal(size=(256, 64)).astype(np.float32)
    errors = np.linalg.norm(in_int8(tokens, weights) - tokens @ weights, axis=-1)
    shares = errors[:, :3] / np.linalg.norm(tokens @ weights, axis=-1)[:, :3]
    assert shares.min() > 0.001 and shares.max() < 0.03  # rounded, but only a little
    assert not errors[:, 3].any()


def test_the_largest_int8_products_do_not_saturate(in_int8):
    ones = np.ones((256, 256), np.float32)
    assert np.allclose(in_int8(ones[None], ones), 256, rtol=0.01)
