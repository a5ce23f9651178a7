"""How often the first spoken hit is right, and how often an unrelated query matches.

python -m benchmarks.spoken_search TALKS... [--unrelated QUERIES.jsonl] [--fit WEIGHTS.json]

Each folder of talks is one data set, whose queries count as unrelated to the others' talks. A
talk's subtitles are read as `find` reads them, and its hits are those that `find` would list.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from videograph.data.cache.entries import Entry, make_key
from videograph.data.captions import read_cues
from videograph.data.datasets.moments import read_annotations
from videograph.data.datasets.talks import read_talks
from videograph.data.records.passages import Passages
from videograph.data.records.search import MATCH_THRESHOLD
from videograph.models.sentences.encoder import SentenceEncoder, sentence_encoder_on
from videograph.pipeline.research.talks.search_fitting import fit_spoken_model
from videograph.pipeline.research.talks.search_trials import Trial, make_trials, on_excerpts
from videograph.pipeline.search.spoken import passages
from videograph.pipeline.search.spoken.hits import said_in
from videograph.pipeline.search.spoken.model import SpokenModel, shipped_model
from videograph.pipeline.search.spoken.spelling import terms_of
from videograph.pipeline.speech.subtitles import transcript_of_cues
from videograph.pipeline.vision.encoders import backend_for

_BM25_SATURATION, _BM25_LENGTH_SHARE = 1.2, 0.75  # its k1 and b


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("talks", type=Path, nargs="+")
    parser.add_argument("--unrelated", type=Path, action="append", default=[])
    parser.add_argument("--fit", type=Path, help="fit the weights on these talks, and write them")
    parser.add_argument("--cache", type=Path, default=Path("build/spoken_search"))
    flags = parser.parse_args()
    encoder = sentence_encoder_on(backend_for("auto", "auto"))
    talks = [
        (talk, _passages(folder / f"{talk.name}.vtt", encoder, flags.cache))
        for folder in flags.talks
        for talk in read_talks(folder)
    ]
    unrelated = {p.name: [row.query for row in read_annotations(p)] for p in flags.unrelated}
    trials = make_trials(talks, unrelated, encoder)
    model = fit_spoken_model(trials) if flags.fit else shipped_model()
    if flags.fit:
        flags.fit.write_text(model.as_json(), "utf-8")
    _report([*trials, *on_excerpts([trial for trial in trials if not trial.answer])], model)


def _passages(subtitles: Path, encoder: SentenceEncoder, cache: Path) -> Passages:
    key = make_key(passages.VERSION, encoder.identity, subtitles.read_text("utf-8"))
    entry = Entry(cache, "passages", key)
    if not entry.exists():
        transcript = transcript_of_cues(read_cues(subtitles) or [])
        entry.save(passages.prepare_passages(transcript, encoder))
    return entry.load(Passages)


def _report(trials: Sequence[Trial], model: SpokenModel) -> None:
    rows = defaultdict(list)
    for trial in trials:
        hits = said_in(trial.passages, trial.query, model)
        spans = np.reshape([(hit.start_seconds, hit.end_seconds) for hit in hits], (-1, 2))
        is_right, shown = trial.is_touched(*spans.T), sum(h.score >= MATCH_THRESHOLD for h in hits)
        row: dict[str, Any] = {"matches": 100 * (shown > 0)}
        if trial.answer:
            row["first is right"] = 100 * is_right[:shown][:1].any()
            row["one of three is"] = 100 * is_right[:shown][:3].any()
            row["first, at any score"] = 100 * is_right[:1].any()
            row["BM25"] = 100 * trial.is_touched(*_best_by_bm25(trial))[0]
            row["seconds"] = np.ptp(spans[0]) if shown else np.nan
            row["score"] = hits[0].score if shown else np.nan
        rows[trial.kind].append(row)
    names = max((list(found[0]) for found in rows.values()), key=len)
    print(f"| queries | count | {' | '.join(names)} |\n|" + "---|" * (len(names) + 2))
    for kind, found in sorted(rows.items()):
        means = np.nanmean([list(row.values()) for row in found], axis=0)
        print(f"| {kind} | {len(found)} | " + " | ".join(f"{mean:.3g}" for mean in means) + " |")


def _best_by_bm25(trial: Trial) -> np.ndarray:
    """(2, 1) the start and end of the best 30 s that start with a sentence."""
    talk = trial.passages
    stops = talk.end_seconds.searchsorted(
        talk.start_seconds + passages.LONGEST_HIT_SECONDS, "right"
    )
    wanted = list(dict.fromkeys(terms_of(trial.text, talk.language)))
    edges = np.append(talk.term_offsets, len(talk.terms))
    sentences = [Counter(talk.terms[a:b].split()) for a, b in pairwise(edges)]
    counts = np.array([[*(said[term] for term in wanted), said.total()] for said in sentences])
    totals = np.vstack([0 * counts[:1], counts.cumsum(axis=0)])
    uses, lengths = np.hsplit(totals[stops] - totals[:-1], [-1])
    having = np.count_nonzero(uses, axis=0)
    rarity = np.log1p((len(uses) - having + 0.5) / (having + 0.5))
    damping = _BM25_SATURATION * (1 + _BM25_LENGTH_SHARE * (lengths / lengths.mean() - 1))
    best = (uses / (uses + damping) @ rarity).argmax()
    return np.array([[talk.start_seconds[best]], [talk.end_seconds[stops[best] - 1]]])


if __name__ == "__main__":
    main()
