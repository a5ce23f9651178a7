"""A trained VideoGraph in one safetensors file, whose header says what it was trained on."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from models.encoders.runtime import Network
from models.errors import ModelError
from models.videograph.config import NetworkConfig
from models.videograph.inputs import input_shapes

if TYPE_CHECKING:
    from torch import nn

FORMAT = 1
_HEADER = "videograph"
_NETWORK_VERSION = 1  # of the code, so that a converted copy is never stale


def shipped_path(guide: str) -> Path:
    return Path(__file__).parent.parent / "weights" / f"summary-{guide}.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    digest: str
    config: NetworkConfig
    features: dict[str, str] = field(compare=False)  # the identities of the detector and CLIP
    training: dict[str, Any] = field(compare=False)

    @staticmethod
    def open(path: Path) -> "Checkpoint":
        """Reads the header, and not the weights."""
        if not path.is_file():
            raise ModelError(f"there is no checkpoint {str(path)!r}; check the path")
        stat = path.stat()
        return _open(path, stat.st_size, stat.st_ctime_ns)

    def build(self) -> "nn.Module":
        from safetensors.torch import load_file

        from models.videograph.network import VideoGraph

        module = VideoGraph(self.config)
        try:
            module.load_state_dict(load_file(self.path))
        except RuntimeError as error:
            raise ModelError(
                f"the weights in {str(self.path)!r} do not match its header; train it again"
            ) from error
        return module.eval()

    def network(self) -> Network:
        identity = f"{self.digest} {_NETWORK_VERSION}"
        return Network("videograph", identity, self.build, input_shapes(self.config))


def serialize(
    weights: Mapping[str, np.ndarray],
    config: NetworkConfig,
    features: dict[str, str],
    training: dict[str, Any],
) -> bytes:
    header = {
        "format": FORMAT,
        "config": asdict(config),
        "features": features,
        "training": training,
    }
    return save(dict(weights), {_HEADER: json.dumps(header)})


@lru_cache(maxsize=16)
def _open(path: Path, *stat: int) -> Checkpoint:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[_HEADER])
        if header["format"] > FORMAT:
            raise ModelError(f"{str(path)!r} is from a later release; upgrade VideoGraph")
        config = NetworkConfig(**header["config"])
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        return Checkpoint(path, digest, config, header["features"], header["training"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise ModelError(
            f"{str(path)!r} is not a VideoGraph checkpoint; "
            "give a file that 'videograph train summary' wrote"
        ) from error
