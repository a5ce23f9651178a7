"""TrainSummary: trains VideoGraph on cached features and writes a checkpoint."""

from pathlib import Path
from typing import Any

from data.cache import make_key
from data.errors import InputError
from data.files import check_writable
from models.errors import ModelError
from models.videograph.checkpoint import Checkpoint, serialize
from pipeline.training.outputs import curve_paths, write_training
from tasks.base import CountParameter, PathParameter, Request
from tasks.datasets import DataTask


class TrainSummary(DataTask, Request):
    out = PathParameter(default="summary.safetensors", description="the checkpoint to write")
    seed = CountParameter(default=0)

    activity, cost = "Training", 200

    def plan(self) -> list[Any]:
        self.check_settings()
        out = Path(self.out)
        check_writable(out.parent, "--out")
        if out.exists():
            try:
                Checkpoint.open(out)
            except ModelError:
                raise InputError(
                    f"{self.out!r} exists and is not a checkpoint; give --out another file name"
                ) from None
        self.check_trainable()
        return self.feature_tasks(self.recipe.network)

    def is_done(self) -> bool:
        out = Path(self.out)
        return out.exists() and Checkpoint.open(out).training.get("key") == self._key()

    def finish(self) -> None:
        from pipeline.training.trainer import train

        recipe, key = self.recipe, self._key()
        examples = self.corpus.examples(recipe.network)
        device, state = self.backend.device, self.state_path(key)
        trained = train(recipe, examples, (), self.seed, device, state, self.report)
        record = {
            "key": key,
            "data": sorted({item.dataset for item in self.corpus.items}),
            "videos": len(examples),
            "precision": self.backend.precision,
            "seed": self.seed,
            "chosen_epochs": trained.epochs,
            "settings": vars(recipe.training),
        }
        content = serialize(trained.weights(), recipe.network, self.corpus.features(), record)
        write_training(Path(self.out), content, trained.curve)

    def outcome(self) -> str:
        paths = (Path(self.out), *curve_paths(Path(self.out)))
        return "\n".join(str(path) for path in paths if path.exists())

    def _key(self) -> str:
        return make_key(self.training_key(), self.seed)
