"""What the tasks that write a checkpoint share."""

from pathlib import Path
from typing import Any, ClassVar

from videograph.data.errors import InputError
from videograph.data.files import check_writable
from videograph.models.errors import ModelError
from videograph.models.runtime.checkpoint import Checkpoint
from videograph.pipeline.options import SeedOptions
from videograph.pipeline.research.outputs import curve_paths, write_training
from videograph.tasks.parameters import with_options
from videograph.tasks.requests.base import Request


@with_options(SeedOptions)
class Training(Request):
    activity, cost = "Training", 2000
    kind: ClassVar[type[Checkpoint[Any]]]

    def needs(self) -> list[Any]:
        """Checks the data and gives the tasks that make its features."""
        raise NotImplementedError

    def key(self) -> str:
        """Changes with all that shapes the weights."""
        raise NotImplementedError

    def train(self) -> tuple[Any, Any, dict[str, str], dict[str, Any]]:
        """Gives the `Trained` model, its configuration, its features, and what it learned from."""
        raise NotImplementedError

    def state_path(self) -> Path:
        return Path(self.cache, "training", self.key())

    def plan(self) -> list[Any]:
        self.check_settings()
        out = Path(self.out)
        check_writable(out.parent, "--out")
        if out.exists():
            try:
                self.kind.open(out)
            except ModelError:
                raise InputError(
                    f"{self.out!r} exists and is not a {self.kind.title} checkpoint; "
                    "give --out another file name"
                ) from None
        return self.needs()

    def is_done(self) -> bool:
        out = Path(self.out)
        return out.exists() and self.kind.open(out).training.get("key") == self.key()

    def finish(self) -> None:
        if self.is_done():  # `complete` cannot tell while any video has yet to be hashed
            return
        trained, config, features, record = self.train()
        record |= {
            "key": self.key(),
            "precision": self.backend.precision,
            "seed": self.seed,
            "chosen_epochs": trained.epochs,
        }
        content = self.kind.serialize(trained.weights(), config, features, record)
        write_training(Path(self.out), content, trained.curve)

    def outcome(self) -> str:
        paths = (Path(self.out), *curve_paths(Path(self.out)))
        return "\n".join(str(path) for path in paths if path.exists())
