"""What the selection knows of each step of a video: how much it appeals, and what it belongs to."""

from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import pairwise

import numpy as np

from videograph.data.records.speech import SentenceScores, Transcript, VoiceActivity
from videograph.data.records.video import Timeline
from videograph.data.records.vision import Shots
from videograph.pipeline.spans import Span, marks_of, runs_of
from videograph.pipeline.summary import actions
from videograph.pipeline.summary.footage import BLANK_FLATNESS, Footage
from videograph.pipeline.summary.parts import distinct_parts
from videograph.pipeline.summary.sentences import spoken_spans
from videograph.pipeline.summary.visits import empty_samples

MIN_SHOT_SECONDS = 1.5
_SHOT_MEAN_SHARE = 0.5  # of a step's score that is its shot's mean
_FLAT_PICTURE = 0.8  # a picture with more than this share in one colour has little to show

# In units of appeal, which runs from about 0 to 1 within a video.
_IDLE_PENALTY = 0.3  # for a picture that does not change
_EDGE_OF_VISIT_PENALTY = 1.0  # where the visitor is still mostly out of the picture
_ACTION_BONUS = 0.75  # for its run-up, and twice for its climax
_SPOKEN_SLATE_PENALTY = 0.3
_LEANING_PENALTY = 0.5  # for opening a piece on a sentence that needs the one before it
# For a visit, or a part of a talk, that has had its fair share of the length.
_VISIT_PENALTY = 2.0
_PART_PENALTY = 0.15

# Words count for nothing up to the first share of speech, and in full from the second.
_SPEECH_SHARES = (0.15, 0.6)
# They count for less in a picture that is lively: a commentary matters less than the sport.
_LIVELY_SHARES = (0.1, 0.5)
_LIVELY_MOVEMENT = 100
_WORDS_WHEN_LIVELY = 0.3
_MOST_WORD_WEIGHT = 0.95
FOLLOWS_WORDS = 0.5  # from this weight on, what is said is used whatever the picture shows


class Grade(IntEnum):
    """Footage is used only when none of a better grade is left."""

    FRESH = 0
    RAPID = 1  # shots too short to follow
    REPEAT = 2
    LIKE_DROPPED = 3
    EMPTY = 4  # a fixed camera's scene between visits
    SLATE = 5  # logos, title cards, credits and an opening montage
    BLANK = 6


@dataclass(frozen=True)
class Speech:
    transcript: Transcript
    scores: SentenceScores

    def with_wordless(self, voice: VoiceActivity) -> "Speech":
        """A voice that the transcript lacks is not cut either: it is a sentence of no worth."""
        said, scores = self.transcript, self.scores
        next_said = said.end_seconds.searchsorted(voice.start_seconds, "right")
        is_missed = np.append(said.start_seconds, np.inf)[next_said] >= voice.end_seconds
        at, count = next_said[is_missed], np.count_nonzero(is_missed)
        transcript = Transcript(
            np.insert(np.array(said.sentences, object), at, [""] * count).tolist(),
            np.insert(said.start_seconds, at, voice.start_seconds[is_missed]),
            np.insert(said.end_seconds, at, voice.end_seconds[is_missed]),
            said.pause_seconds,
        )
        parts = np.maximum.accumulate(np.insert(scores.part_of_sentence, at, 0))
        values, leans_back = (
            np.insert(column, at, 0) for column in (scores.values, scores.leans_back)
        )
        return Speech(transcript, SentenceScores(values, leans_back, parts))


@dataclass(frozen=True)
class Material:
    """Arrays have a value for each step of the footage, except `looks`, which is by sample."""

    footage: Footage
    hard_cuts: np.ndarray  # indices of ticks
    looks: np.ndarray  # unit vectors
    scores: np.ndarray  # the models' importance, 0 to 1, which a summary reports
    appeal: np.ndarray
    grade: np.ndarray
    is_changing: np.ndarray
    follows_words: np.ndarray  # it is spoken, in a video that is mostly about what is said
    opening_penalty: np.ndarray  # for a piece that starts here
    group: np.ndarray  # the visit, or the part of the talk; a summary is spread over them
    coverage_penalty: float
    climaxes: list[Span]
    spoken: list[Span] = field(default_factory=list)  # the sentences
    transcript: Transcript | None = None
    word_weight: float = 0
    part: np.ndarray | None = None  # its distinct part, unless words or a query lead the summary

    @classmethod
    def of(
        cls,
        timeline: Timeline,
        shots: Shots,
        looks: np.ndarray,
        scores: np.ndarray,
        slates: np.ndarray | None = None,
        speech: Speech | None = None,
    ) -> "Material":
        """`looks`, `scores` and `slates` have a row for each sample."""
        footage = Footage.of(timeline, shots)
        samples, step_count = footage.sample_of_step, len(footage.usable)
        hard_cuts = footage.ticks.searchsorted(timeline.cut_seconds - 1e-7)
        empty = empty_samples(timeline, looks)
        is_empty, is_at_edge_of_visit = (
            empty[samples],
            np.convolve(empty, [1, 1, 1], "full")[samples + 1] > 0,
        )
        is_slate = np.zeros(step_count, bool) if slates is None else slates[samples]
        grade = np.select(
            [footage.flatness_of_step >= BLANK_FLATNESS, is_slate, is_empty],
            [Grade.BLANK, Grade.SLATE, Grade.EMPTY],
        )
        footage = footage.divided_at(grade)
        takes = list(pairwise(np.unique([0, *hard_cuts, step_count]).tolist()))
        rapid = [take for take in takes if footage.seconds(*take) < MIN_SHOT_SECONDS - 1e-6]
        grade = np.maximum(grade, Grade.RAPID * marks_of(rapid, step_count))

        found = actions.find_actions(timeline)
        climaxes = [footage.steps_between(action.climax, action.end) for action in found]
        movements = [footage.steps_between(action.start, action.rest) for action in found]
        flatness = (footage.flatness_of_step - _FLAT_PICTURE).clip(min=0) / (1 - _FLAT_PICTURE)
        appeal = (
            _with_shot_means(_spread(scores[samples].astype(float)), footage)
            - flatness
            - _IDLE_PENALTY * ~timeline.changed[samples]
            - _EDGE_OF_VISIT_PENALTY * is_at_edge_of_visit
            + _ACTION_BONUS * marks_of(movements, step_count) * (1 + marks_of(climaxes, step_count))
        )
        longest_take = max(takes, key=lambda take: take[1] - take[0])
        is_fixed_camera = (
            is_empty[slice(*longest_take)].any() and 2 * np.diff(longest_take)[0] > step_count
        )
        visit = np.cumsum(np.diff(is_empty.astype(int), prepend=1) < 0) * is_fixed_camera
        material = cls(
            footage=footage,
            hard_cuts=hard_cuts,
            looks=looks,
            scores=scores[samples].astype(float),
            appeal=appeal,
            grade=grade,
            is_changing=timeline.changed[samples],
            follows_words=np.zeros(step_count, bool),
            opening_penalty=np.zeros(step_count),
            group=visit,
            coverage_penalty=_VISIT_PENALTY * is_fixed_camera,
            climaxes=climaxes,
            part=distinct_parts(footage, looks, grade < Grade.EMPTY),
        )
        if speech is None or not len(speech.transcript):
            return material
        return material.with_speech(speech, _word_weight(timeline, speech.transcript))

    def with_speech(self, speech: Speech, weight: float) -> "Material":
        """Weighs the sentences' scores against the picture's."""
        step_count, scores = len(self.appeal), speech.scores
        sentence_of_step = np.full(step_count, -1)
        opening_penalty, earlier_stop = np.zeros(step_count), 0
        parts = spoken_spans(self.footage, speech.transcript)
        for part in parts:
            first, stop = part.span
            sentence_of_step[first:stop] = part.sentence
            if scores.leans_back[part.sentence]:
                opening_penalty[earlier_stop : first + 1] = _LEANING_PENALTY * weight
            earlier_stop = stop
        is_spoken = sentence_of_step >= 0
        if not is_spoken.any():
            return self
        values = scores.values[sentence_of_step].astype(float)
        words = values / max(np.quantile(values[is_spoken], 0.9), 1e-6)
        # Where no one speaks, what is shown still counts, and the more so the less words do.
        appeal = np.where(
            is_spoken,
            (1 - weight) * self.appeal + weight * words,
            np.sqrt(1 - weight) * self.appeal,
        )
        heard = replace(
            self,
            scores=np.where(is_spoken, (1 - weight) * self.scores + weight * values, self.scores),
            appeal=appeal,
            opening_penalty=opening_penalty,
            spoken=[part.span for part in parts],
            transcript=speech.transcript,
            word_weight=weight,
        )
        if weight < FOLLOWS_WORDS:
            return heard
        return replace(
            heard,
            appeal=appeal - _SPOKEN_SLATE_PENALTY * (is_spoken & (self.grade == Grade.SLATE)),
            grade=np.where(_with_short_gaps(is_spoken, self.footage), Grade.FRESH, self.grade),
            follows_words=is_spoken,
            group=scores.part_of_sentence[np.maximum.accumulate(sentence_of_step).clip(min=0)],
            coverage_penalty=_PART_PENALTY,
            climaxes=[],
            part=None,
        )


def _spread(values: np.ndarray) -> np.ndarray:
    """Brings a video's scores to a scale of about 0 to 1."""
    low, high = np.quantile(values, [0.05, 0.98])
    return ((values - low) / max(high - low, 0.01)).clip(-0.5, 1.5)


def _with_shot_means(values: np.ndarray, footage: Footage) -> np.ndarray:
    """The scores are smoothed across cuts, while people judge a shot as a whole."""
    lengths = np.diff(footage.shot_edges)
    means = np.add.reduceat(values, footage.shot_edges[:-1]) / lengths
    return (1 - _SHOT_MEAN_SHARE) * values + _SHOT_MEAN_SHARE * np.repeat(means, lengths)


def _word_weight(timeline: Timeline, transcript: Transcript) -> float:
    seconds = (transcript.end_seconds - transcript.start_seconds)[
        list(map(bool, transcript.sentences))
    ]
    spoken_share = seconds.sum() / timeline.duration_seconds
    lively_share = (actions.movement_of(timeline) > _LIVELY_MOVEMENT).mean()
    by_speech = np.interp(spoken_share, _SPEECH_SHARES, (0, _MOST_WORD_WEIGHT))
    return float(by_speech * np.interp(lively_share, _LIVELY_SHARES, (1, _WORDS_WHEN_LIVELY)))


def _with_short_gaps(is_spoken: np.ndarray, footage: Footage, seconds: float = 2) -> np.ndarray:
    gaps = (gap for gap in runs_of(~is_spoken) if footage.seconds(*gap) < seconds)
    return is_spoken | marks_of(gaps, len(is_spoken))
