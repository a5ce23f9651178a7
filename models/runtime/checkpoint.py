"""A trained network in one safetensors file, whose header says what it was trained on."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from videograph.models.errors import ModelError
from videograph.models.runtime.backend import Backend
from videograph.models.runtime.networks import Network, Runner

if TYPE_CHECKING:
    from torch import nn

FORMAT = 1
SHIPPED = Path(__file__).parent.parent / "weights"
_NETWORK_VERSION = 1  # of the networks' code: raise it when their arithmetic changes

Config = TypeVar("Config")


@dataclass(frozen=True)
class Checkpoint(ABC, Generic[Config]):
    path: Path
    digest: str
    config: Config
    features: dict[str, str] = field(compare=False)  # the identities of what it was fed
    training: dict[str, Any] = field(compare=False)

    header: ClassVar[str]
    config_kind: ClassVar[type]
    title: ClassVar[str]
    command: ClassVar[str]

    @classmethod
    def open(cls, path: Path) -> Self:
        """Reads the header, and not the weights."""
        if not path.is_file():
            raise ModelError(f"there is no checkpoint {str(path)!r}; check the path")
        stat = path.stat()
        return cls._read(path, stat.st_size, stat.st_ctime_ns)

    @classmethod
    def serialize(
        cls,
        weights: Mapping[str, np.ndarray],
        config: Config,
        features: dict[str, str],
        training: dict[str, Any],
    ) -> bytes:
        header = {"format": FORMAT, "config": vars(config), "features": features}
        return save(dict(weights), {cls.header: json.dumps(header | {"training": training})})

    @property
    def identity(self) -> str:
        """Changes whenever the network's outputs would."""
        return f"{self.digest} {_NETWORK_VERSION}"

    @abstractmethod
    def untrained(self) -> "nn.Module": ...

    @abstractmethod
    def input_shapes(self) -> list[tuple[str, tuple[int, ...]]]: ...

    def build(self) -> "nn.Module":
        from safetensors.torch import load_file

        module = self.untrained()
        try:
            module.load_state_dict(load_file(self.path))
        except RuntimeError as error:
            raise ModelError(
                f"the weights in {str(self.path)!r} do not match its header; train it again"
            ) from error
        return module.eval()

    @cache  # noqa: B019 (a process loads each network once, and keeps it)
    def runner(self, device: str) -> Runner:
        network = Network(self.header, self.identity, self.build, self.input_shapes())
        return network.load(Backend(device, "fp32"))

    @classmethod
    @lru_cache(maxsize=16)
    def _read(cls, path: Path, *stat: int) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})[cls.header])
            if header["format"] > FORMAT:
                raise ModelError(f"{str(path)!r} is from a later release; upgrade VideoGraph")
            config = cls.config_kind(**header["config"])
            digest = hashlib.sha256(path.read_bytes()).hexdigest()
            return cls(path, digest, config, header["features"], header["training"])
        except (SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f"{str(path)!r} is not a {cls.title} checkpoint; "
                f"give a file that '{cls.command}' wrote"
            ) from error
