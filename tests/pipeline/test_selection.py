import numpy as np
import pytest

from videograph.data.records.cut import Corrections
from videograph.data.records.speech import SentenceScores, Transcript, VoiceActivity
from videograph.data.records.video import Timeline
from videograph.data.records.vision import Shots
from videograph.pipeline.summary.material import Material, Speech
from videograph.pipeline.summary.selection import select_sentences, select_shots

BLANK = -1


def select(shots, budget, rate=25.0, scores=None, speech=None, **options):
    """Each shot is its seconds, its subject and its score. Equal subjects look the same."""
    seconds, subjects, shot_scores = map(np.array, zip(*shots, strict=True))
    edges = np.append(0, np.maximum(1, np.round(seconds * rate)).cumsum()) / rate
    frames = np.arange(round(edges[-1] * rate)) / rate
    shot = edges.searchsorted(np.arange(np.ceil(2 * edges[-1] - 1e-6)) / 2 + 1e-6) - 1
    flatness = np.where(subjects[shot] == BLANK, 1, 0.2)
    timeline = Timeline(edges[-1], 0, frames, 0 * frames, edges[1:-1], shot >= 0, flatness)
    looks = np.eye(subjects.max() + 2)[subjects[shot]]
    values = shot_scores[shot] if scores is None else scores(len(shot))
    material = Material.of(timeline, Shots(edges), looks, values, speech=speech)
    chosen = select_shots(material, budget, **options)
    return chosen, edges, edges.searchsorted(chosen.start_seconds + 1e-6) - 1


@pytest.mark.parametrize("seed", range(100))
def test_any_video_gets_a_full_summary_of_whole_frames(seed):
    random = np.random.default_rng(seed)
    rate = random.choice([1, 3, 10, 23.976, 25, 60])
    scale = random.choice([0.4, 2, 6, 60])
    shots = [
        (random.exponential(scale), random.integers(-1, 8), 0)
        for _ in range(random.integers(1, 30))
    ]
    duration = sum(max(1, round(seconds * rate)) for seconds, _, _ in shots) / rate
    budget = min(duration, max(1.0, duration * random.choice([0.02, 0.15, 0.5, 0.97, 1])))
    chosen, _, _ = select(shots, budget, rate, random.random)

    assert 0.9 * budget - 1e-5 <= chosen.duration_seconds <= budget + 1e-5
    assert (chosen.start_seconds[1:] >= chosen.end_seconds[:-1]).all()
    if rate >= 10:
        frames = np.append(chosen.start_seconds, chosen.end_seconds) * rate
        assert np.allclose(frames, frames.round())


@pytest.mark.parametrize("seed", range(80))
def test_with_enough_good_footage_there_is_no_flash_blank_repeat_or_stray_frame(seed):
    random = np.random.default_rng(seed)
    shots = [(random.uniform(2.8, 9), subject, random.random()) for subject in range(14)]
    shots += [(random.uniform(0.1, 1.3), 14 + n, 1.0) for n in range(4)]
    shots += [(random.uniform(1, 8), BLANK, 1.0) for _ in range(3)]
    shots += [(4.0, subject, 1.0) for subject in range(3)]
    shots = [shots[index] for index in random.permutation(len(shots))]
    budget = random.uniform(1.6, 25)
    chosen, edges, used = select(shots, budget)

    subjects = [shots[index][1] for index in used]
    assert 0.9 * budget <= chosen.duration_seconds <= budget + 1e-6
    assert (chosen.end_seconds - chosen.start_seconds).min() >= 1.5 - 1e-6
    assert (chosen.end_seconds <= edges[used + 1] + 1e-9).all()
    assert BLANK not in subjects and len(set(subjects)) == len(subjects)


def test_important_shots_win():
    shots = [(4, n, 0.9 if n in (2, 5, 9) else 0.2) for n in range(12)]
    assert select(shots, 12)[2].tolist() == [2, 5, 9]


def test_equal_shots_are_drawn_from_the_whole_video():
    starts = select([(4, n, 0.5) for n in range(100)], 60)[0].start_seconds
    assert np.diff([0, *starts, 400]).max() < 70


def test_one_still_take_is_not_chopped_into_jumps():
    chosen = select([(200, 0, 0.5)], 30)[0]
    assert len(chosen.start_seconds) == 1 and chosen.duration_seconds == pytest.approx(30)


def test_blank_footage_is_only_a_last_resort():
    chosen = select([(20, BLANK, 1), (3, 0, 0), (20, BLANK, 1)], 6)[0]
    overlap = np.minimum(chosen.end_seconds, 23) - np.maximum(chosen.start_seconds, 20)
    assert (
        overlap.clip(min=0).sum() == pytest.approx(3, abs=0.05) and chosen.duration_seconds >= 5.4
    )
    assert select([(20, BLANK, 1)], 3)[0].duration_seconds >= 2.7


def test_a_budget_under_one_frame_still_gives_a_frame():
    assert select([(5, 0, 1)], 0.001)[0].duration_seconds == pytest.approx(0.04)


@pytest.mark.parametrize("seed", range(30))
def test_kept_ranges_are_in_and_dropped_ones_out(seed):
    random = np.random.default_rng(seed)
    shots = [(random.uniform(4, 9), subject, random.random()) for subject in range(15)]
    ranges = random.permutation(np.sort(random.choice(60, 6, replace=False)).reshape(3, 2)).tolist()
    budget = random.uniform(5, 30)
    chosen = select(shots, budget, corrections=Corrections(ranges[:1], ranges[1:]))[0]
    inside = [
        (chosen.end_seconds.clip(*times) - chosen.start_seconds.clip(*times)).sum()
        for times in ranges
    ]
    kept = ranges[0][1] - ranges[0][0]
    assert inside == pytest.approx([kept, 0, 0])
    assert chosen.duration_seconds <= max(budget, kept + 2) + 1e-6  # it may be widened


def pieces_of(chosen):
    return set(zip(chosen.start_seconds.round(3), chosen.end_seconds.round(3), strict=True))


def test_a_kept_range_is_widened_so_that_it_leaves_no_flash():
    shots = [(30.16, 0, 0), (2.68, 1, 0), (0.4, 2, 0), (20, 3, 0)]
    assert pieces_of(select(shots, 1, corrections=Corrections(((30, 33),)))[0]) == {(29.16, 33.24)}
    assert pieces_of(select(shots, 1, corrections=Corrections(((10, 12),)))[0]) == {(10, 12)}
    to_the_end = Corrections.parse("0:50-", "")
    assert pieces_of(select(shots, 1, corrections=to_the_end)[0]) == {(50, 53.24)}


@pytest.mark.parametrize("seed", range(20))
def test_a_drop_changes_only_its_piece_and_brings_in_no_lookalike(seed):
    random = np.random.default_rng(seed)
    shots = [(random.uniform(2, 6), number // 2, random.random()) for number in range(40)]
    shots = [shots[index] for index in random.permutation(40)]
    chosen, edges, _ = select(shots, 20)
    corrections, earlier, dropped_subjects = Corrections(), [], set()
    for _ in range(3):
        pieces = sorted(zip(chosen.start_seconds, chosen.end_seconds, strict=True))
        victim = pieces[random.integers(len(pieces))]
        dropped_subjects.add(shots[edges.searchsorted(victim[0] + 1e-6) - 1][1])
        corrections = corrections.updated(Corrections(drop=(victim,)))
        before = pieces_of(chosen)
        chosen, _, used = select(shots, 20, corrections=corrections, earlier_pieces=earlier)
        earlier = sorted(zip(chosen.start_seconds, chosen.end_seconds, strict=True))
        assert before - pieces_of(chosen) == {tuple(np.round(victim, 3))}
        assert not dropped_subjects & {shots[index][1] for index in used}
        assert 18 <= chosen.duration_seconds <= 20 + 1e-6


def talk(random, duration, parts=1):
    """Sentences of 1 to 12 s, with a pause in the middle of the longer ones."""
    lengths, gaps = random.uniform(1, 12, 400), random.choice([0.2, 0.5, 1, 4], 400)
    ends = np.cumsum(lengths + gaps)
    starts, ends = (times[ends < duration] for times in (ends - lengths, ends))
    middles = ((starts + ends) / 2)[ends - starts > 3]
    transcript = Transcript(["Words."] * len(ends), starts, ends, middles[:, None] + [-0.2, 0.2])
    part = (starts * parts // duration).astype(int)
    return Speech(transcript, SentenceScores(random.random(len(ends)), part < 0, part))


def cuts_inside_speech(chosen, transcript):
    cuts = np.append(chosen.start_seconds, chosen.end_seconds)[:, None]
    inside = (cuts > transcript.start_seconds + 0.03) & (cuts < transcript.end_seconds - 0.03)
    return cuts[inside.any(axis=1), 0]


@pytest.mark.parametrize("seed", range(40))
def test_no_cut_falls_inside_a_sentence(seed):
    random = np.random.default_rng(seed)
    shots = [(random.exponential(8), random.integers(-1, 8), random.random()) for _ in range(30)]
    duration = sum(seconds for seconds, _, _ in shots) - 1
    speech = talk(random, duration * random.choice([0.3, 1]))
    budget = random.choice([random.uniform(14, 60), None])
    keep, drop = ((start, start + 3) for start in (duration / 4, duration / 2))
    corrections = Corrections((keep,), (drop,)) if seed % 2 else Corrections()
    chosen = select(shots, budget, speech=speech, corrections=corrections)[0]
    assert not len(cuts_inside_speech(chosen, speech.transcript))
    assert (chosen.start_seconds[1:] >= chosen.end_seconds[:-1]).all()
    if budget:
        assert budget / 2 <= chosen.duration_seconds <= max(budget, 28 * (seed % 2)) + 1e-6


def test_a_voice_that_the_transcript_missed_is_not_cut_either():
    whole = talk(np.random.default_rng(0), 200)
    starts, ends = whole.transcript.start_seconds, whole.transcript.end_seconds
    said = Transcript(["Words."] * len(ends[::3]), starts[::3], ends[::3], np.zeros((0, 2)))
    scores = SentenceScores(np.ones(len(said)), np.zeros(len(said), bool), np.arange(len(said)))
    speech = Speech(said, scores).with_wordless(VoiceActivity(starts, ends))
    chosen = select([(4, n, n % 7) for n in range(50)], 90, speech=speech)[0]
    assert len(speech.transcript) == len(starts) and not len(
        cuts_inside_speech(chosen, whole.transcript)
    )


def test_a_talk_follows_its_words_over_all_its_parts():
    speech = talk(np.random.default_rng(0), 900, parts=5)
    transcript, scores = speech.transcript, speech.scores
    scores.values[scores.part_of_sentence == 4] *= 0.8
    best = int(scores.values.argmax())
    scores.leans_back[best] = True
    chosen = select_sentences(transcript, scores, 135)
    middles = (transcript.start_seconds + transcript.end_seconds)[:, None] / 2
    is_in = ((middles > chosen.start_seconds) & (middles < chosen.end_seconds)).any(axis=1)
    assert scores.values[is_in].mean() > 0.75 and len(set(scores.part_of_sentence[is_in])) == 5
    assert is_in[best - 1] or not is_in[best]
    room = transcript.start_seconds[transcript.start_seconds.searchsorted(chosen.start_seconds)]
    assert (room - chosen.start_seconds).min() > 0.07 and chosen.duration_seconds > 120


def test_a_sentence_too_long_for_the_length_is_cut_at_its_longest_pause():
    pauses = np.array([[5, 5.2], [8, 8.6], [14, 14.3]])
    transcript = Transcript(["Long."], np.array([1.0]), np.array([20.0]), pauses)
    scores = SentenceScores(np.ones(1), np.zeros(1, bool), np.zeros(1, int))
    chosen = select_sentences(transcript, scores, 12)
    assert cuts_inside_speech(chosen, transcript) == pytest.approx([8.3], abs=0.3)


def test_auto_drops_only_a_talks_long_silences():
    starts, ends = np.array([[1.0, 9], [10, 19], [27, 40]]).T
    transcript = Transcript(["Words."] * 3, starts, ends, np.zeros((0, 2)))
    speech = Speech(transcript, SentenceScores(np.ones(3), starts < 0, np.zeros(3, int)))
    chosen = select([(41, 0, 0.5)], None, speech=speech)[0]
    assert np.ravel(sorted(pieces_of(chosen))) == pytest.approx([0, 19.5, 26.5, 41], abs=0.1)
