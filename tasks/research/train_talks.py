"""TrainTalks: trains the scorer of sentences on people's picks, and writes a checkpoint."""

from typing import Any

from videograph.data.cache.entries import make_key
from videograph.models.sentences.checkpoint import TalkCheckpoint
from videograph.pipeline.options import TrainSummaryOptions
from videograph.pipeline.talks.scoring import talk_features
from videograph.tasks.parameters import with_options
from videograph.tasks.research.talk_data import TalkDataTask
from videograph.tasks.research.training import Training


@with_options(TrainSummaryOptions)
class TrainTalks(TalkDataTask, Training):
    kind = TalkCheckpoint

    def needs(self) -> list[Any]:
        _ = self.recipe
        return self.readers

    def key(self) -> str:
        return make_key(self.training_key(), self.seed)

    def train(self) -> tuple[Any, Any, dict[str, str], dict[str, Any]]:
        from videograph.pipeline.research.talks.trainer import train

        recipe, device = self.recipe, self.backend.device
        trained = train(recipe, self.examples, self.seed, device, self.state_path(), self.report)
        record = {
            "data": sorted({talk.dataset for talk in self.talks}),
            "talks": len(self.talks),
            "settings": vars(recipe.training),
        }
        return trained, recipe.network, talk_features(self.encoder), record
