"""Prepares a transcript for searching, so that a query costs little.

Shapes:  S: sentences    C: the sentence encoder's width
"""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from videograph.data.records.passages import Passages
from videograph.data.records.speech import Transcript
from videograph.models.sentences.encoder import SentenceEncoder
from videograph.pipeline.search.spoken.numbers import number_language
from videograph.pipeline.search.spoken.spelling import terms_of, words_of
from videograph.pipeline.talks.terms import UNSPACED
from videograph.pipeline.talks.wording import fluent

VERSION = 2
LONGEST_HIT_SECONDS = 30.0
_CLAUSE_MERIT_SECONDS = 0.3  # in choosing where to divide a sentence, a comma is worth this pause
_EVENNESS_MERIT_SECONDS = 1.0  # and so is dividing it in the middle, against at one end


def prepare_passages(transcript: Transcript, encoder: SentenceEncoder) -> Passages:
    """With no speech, the encoder is not loaded."""
    parts = list(_short_sentences(transcript))
    sentences = [text for text, _, _ in parts]
    starts, ends = np.array([times for _, *times in parts]).reshape(-1, 2).T
    vectors = encoder.encode(list(map(fluent, sentences)))
    scales = (np.abs(vectors).max(axis=1) / 127).astype(np.float32)
    language = number_language(" ".join(sentences), transcript.language)
    words = list(map(words_of, sentences))
    return Passages(
        sentences,
        starts,
        ends,
        np.round(vectors / scales[:, None]).astype(np.int8),
        scales,
        np.log1p(list(map(len, words))).astype(np.float32),
        language,
        *_joined(words),
        *_joined([terms_of(sentence, language) for sentence in sentences]),
    )


def _joined(rows: Sequence[Sequence[str]]) -> tuple[str, np.ndarray]:
    """One string of all the words, and where each row starts in it."""
    texts = ["".join(f" {word}" for word in row) for row in rows]
    return "".join(texts) + " ", np.cumsum([0, *map(len, texts)], dtype=np.int32)[:-1]


def _short_sentences(transcript: Transcript) -> Iterator[tuple[str, float, float]]:
    for number, text in enumerate(transcript.sentences):
        start, end = transcript.start_seconds[number], transcript.end_seconds[number]
        if end - start <= LONGEST_HIT_SECONDS:
            yield text, start, end
        else:
            yield from _divided(*_timed_words(transcript, number))


def _timed_words(transcript: Transcript, sentence: int) -> tuple[list[str], np.ndarray]:
    """If the transcript does not time its words, they share the sentence's time by their length."""
    first, stop = np.searchsorted(transcript.sentence_of_word, [sentence, sentence + 1])
    if first < stop:
        return transcript.words[first:stop], transcript.word_seconds[first:stop]
    text = transcript.sentences[sentence]
    words = list(text) if UNSPACED.match(text) else re.findall(r"\s*\S+", text)
    shares = np.cumsum([0, *map(len, words)]) / len(text)
    start, end = transcript.start_seconds[sentence], transcript.end_seconds[sentence]
    edges = start + shares * (end - start)
    return words, np.column_stack([edges[:-1], edges[1:]])


def _divided(words: list[str], times: np.ndarray) -> Iterator[tuple[str, float, float]]:
    """Halves a sentence, at a pause or a comma near its middle, until each part fits in a hit."""
    start, end = times[0, 0], times[-1, 1]
    if end - start <= LONGEST_HIT_SECONDS or len(words) == 1:
        yield "".join(words).strip(), start, min(end, start + LONGEST_HIT_SECONDS)
        return
    pauses = times[1:, 0] - times[:-1, 1]
    ends_clause = np.array([not word[-1].isalnum() for word in words[:-1]])
    evenness = 1 - (2 * (times[:-1, 1] - start) / (end - start) - 1) ** 2
    merits = pauses + _CLAUSE_MERIT_SECONDS * ends_clause + _EVENNESS_MERIT_SECONDS * evenness
    count = int(merits.argmax()) + 1
    yield from _divided(words[:count], times[:count])
    yield from _divided(words[count:], times[count:])
