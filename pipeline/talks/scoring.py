"""The sentence scores stage: how likely a person is to pick each sentence of a talk.

Shapes:  S: sentences    C: the sentence encoder's width
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from videograph.data.errors import InputError
from videograph.data.records.speech import SentenceScores, Transcript
from videograph.models.runtime.networks import Runner
from videograph.models.sentences.checkpoint import SHIPPED_TALKS, TalkCheckpoint, TalkConfig
from videograph.models.sentences.encoder import SentenceEncoder
from videograph.models.videograph.inputs import VideoInputs, score_video
from videograph.pipeline.talks import cues
from videograph.pipeline.talks.leaning import find_leaning
from videograph.pipeline.talks.parts import find_parts
from videograph.pipeline.talks.reading import Reading, pauses_before, read_talk

VERSION = 2
_VECTOR_GAIN = 3.0  # of a sentence's vector against its cues, as the network takes them


def talk_features(encoder: SentenceEncoder) -> dict[str, str]:
    return {"sentences": encoder.identity}


def choose_talk_checkpoint(path: str, encoder: SentenceEncoder) -> TalkCheckpoint:
    """An empty `path` means the shipped one."""
    checkpoint = TalkCheckpoint.open(Path(path) if path else SHIPPED_TALKS)
    if checkpoint.features != talk_features(encoder):
        raise InputError(
            f"the checkpoint {str(checkpoint.path)!r} was trained with another sentence encoder; "
            f"train it again with '{checkpoint.command}'"
        )
    return checkpoint


def score_sentences(
    transcript: Transcript,
    title: str,
    query: str,
    checkpoint: TalkCheckpoint,
    encoder: SentenceEncoder,
) -> SentenceScores:
    """With a `query`, a value is the chance that a person picks the sentence as an answer to it."""
    if not len(transcript):
        return SentenceScores(np.zeros(0, np.float32), np.zeros(0, bool), np.zeros(0, int))
    config, regressions = checkpoint.config, checkpoint.regressions
    run = checkpoint.runner(encoder.backend.device) if config.network else None
    reading = read_talk(transcript, encoder)
    guide = encoder.encode([title])[0] if title else reading.subject
    inputs = talk_inputs(transcript, reading, guide)
    logits = pick_logits(inputs, regressions["pick_weights"], run, config)
    if query:
        query_cues = cues.query_cues(reading, query, encoder.encode([query])[0], logits)
        logits = regress(query_cues, regressions["query_weights"])
    return with_values(describe_talk(transcript, reading), logits)


def describe_talk(transcript: Transcript, reading: Reading) -> SentenceScores:
    """All that does not depend on the scorer. The values are 0."""
    leans_back = find_leaning(transcript.sentences, pauses_before(transcript), transcript.language)
    return SentenceScores(
        np.zeros(len(transcript), np.float32),
        leans_back,
        find_parts(transcript, reading.terms_of_sentence, leans_back),
        reading.terms_of_sentence,
        reading.term_weights,
    )


def with_values(scores: SentenceScores, logits: np.ndarray) -> SentenceScores:
    return replace(scores, values=sigmoid(logits).astype(np.float32))


def talk_inputs(transcript: Transcript, reading: Reading, guide: np.ndarray) -> VideoInputs:
    """A talk as VideoGraph takes a video, with a sentence for each sample."""
    return VideoInputs(
        (_VECTOR_GAIN * cues.centred_vectors(reading)[:, None]).astype(np.float16),
        np.arange(len(transcript)),
        np.column_stack([*cues.sentence_cues(transcript, reading, guide).values()]).astype("f4"),
        _VECTOR_GAIN * guide[None],
    )


def linear_inputs(inputs: VideoInputs) -> np.ndarray:
    """(S, cues + C)."""
    return np.hstack([inputs.context, inputs.objects[:, 0]])


def pick_logits(
    inputs: VideoInputs, weights: np.ndarray, run: Runner | None, config: TalkConfig
) -> np.ndarray:
    logits = regress(linear_inputs(inputs), weights)
    if run is None:
        return logits
    chances = score_video(run, inputs, config, 0)[0][:, -1].clip(1e-6, 1 - 1e-6)
    return logits + np.log(chances / (1 - chances))


def regress(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The logits of a logistic regression, whose last weight is its intercept."""
    return rows @ weights[:-1] + weights[-1]


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
