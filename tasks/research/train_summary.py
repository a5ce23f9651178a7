"""TrainSummary: trains VideoGraph on cached features and writes a checkpoint."""

from typing import Any

from videograph.data.cache.entries import make_key
from videograph.models.videograph.checkpoint import SummaryCheckpoint
from videograph.pipeline.options import TrainSummaryOptions
from videograph.tasks.parameters import with_options
from videograph.tasks.research.summary_data import DataTask
from videograph.tasks.research.training import Training


@with_options(TrainSummaryOptions)
class TrainSummary(DataTask, Training):
    kind = SummaryCheckpoint

    def needs(self) -> list[Any]:
        self.check_trainable()
        return self.feature_tasks(self.recipe.network)

    def key(self) -> str:
        return make_key(self.training_key(), self.seed)

    def train(self) -> tuple[Any, Any, dict[str, str], dict[str, Any]]:
        from videograph.pipeline.research.summaries.trainer import train

        recipe, device = self.recipe, self.backend.device
        examples = self.corpus.examples(recipe.network)
        trained = train(recipe, examples, (), self.seed, device, self.state_path(), self.report)
        record = {
            "data": sorted({item.dataset for item in self.corpus.items}),
            "videos": len(self.corpus.items),
            "settings": vars(recipe.training),
        }
        return trained, recipe.network, self.corpus.features(), record
