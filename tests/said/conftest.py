import pytest

from tests.talks.lessons import spoken
from videograph.data.records.search import MATCH_THRESHOLD
from videograph.models.sentences.encoder import sentence_encoder_on
from videograph.pipeline.search.spoken.hits import SpokenQuery, said_in
from videograph.pipeline.search.spoken.passages import prepare_passages
from videograph.pipeline.vision.encoders import backend_for


@pytest.fixture(scope="session")
def encoder():
    return sentence_encoder_on(backend_for("auto", "auto"))


@pytest.fixture(scope="session")
def talk_of(encoder):
    return lambda sentences, language="": prepare_passages(spoken(sentences, language), encoder)


@pytest.fixture(scope="session")
def matches(encoder):
    """The hits that a user would see."""

    def find(passages, text):
        hits = said_in(passages, SpokenQuery.of(text, encoder))
        return [hit for hit in hits if hit.score >= MATCH_THRESHOLD]

    return find
