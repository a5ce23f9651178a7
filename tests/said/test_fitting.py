import numpy as np

from tests.talks.lessons import CHATTER, SUBJECTS, spoken
from videograph.data.datasets.talks import PickedTalk, Picks
from videograph.pipeline.research.talks.search_fitting import fit_spoken_model
from videograph.pipeline.research.talks.search_trials import make_trials, on_excerpts
from videograph.pipeline.search.spoken.hits import said_in
from videograph.pipeline.search.spoken.model import SpokenModel
from videograph.pipeline.search.spoken.passages import prepare_passages


def picked_talk(words, encoder):
    """Each of its queries is answered by one sentence, which lies between chatter."""
    pairs = list(zip(words, np.roll(words, 1), strict=True))
    sentences = [s for a, b in pairs for s in (f"The {a} depends on the {b}.", *5 * CHATTER)]
    said = spoken(sentences)
    spans = np.column_stack([said.start_seconds, said.end_seconds])[:: 1 + 5 * len(CHATTER)]
    queries = [
        (f"how a {b} changes a {a}", Picks(span[None]))
        for (a, b), span in zip(pairs, spans, strict=True)
    ]
    talk = PickedTalk(words[0], words[0], said.end_seconds[-1], Picks(spans), "", "", said, queries)
    return talk, prepare_passages(said, encoder)


def test_a_fitted_model_finds_the_answers_and_refuses_the_rest(encoder):
    talks = [picked_talk(words, encoder) for words in SUBJECTS]
    trials = make_trials(talks, {"pictures": ["a red car", "waves on a beach"]}, encoder)
    model = SpokenModel.from_json(fit_spoken_model(trials).as_json())
    right, false = [], []
    for trial in trials:
        first = said_in(trial.passages, trial.query, model)[0]
        edges = np.array([[first.start_seconds], [first.end_seconds]])
        if not trial.answer:
            false.append(first.score > 0.51)
        elif not trial.is_short:
            right.append(first.score >= 0.5 and trial.is_touched(*edges)[0])
    assert len(right) == 15 and np.mean(right) > 0.9 and np.mean(false) < 0.05

    for trial in on_excerpts(trials[:6]):
        part, whole = trial.passages, prepare_passages(spoken(trial.passages.sentences), encoder)
        assert part.terms == whole.terms and (part.word_offsets == whole.word_offsets).all()
        assert trial.is_touched(part.start_seconds, part.end_seconds).any()
