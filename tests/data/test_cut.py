import json
import random

import numpy as np
import pytest

from videograph.data.errors import InputError
from videograph.data.records.cut import Corrections, Cut, Piece
from videograph.data.results.cuts import CUT_FILE, StoredCut, read_cut
from videograph.data.results.naming import ResultNames, query_tag


def seconds_in(ranges):
    return {second for start, end in ranges for second in range(int(start), int(end))}


@pytest.mark.parametrize("seed", range(20))
def test_the_last_decision_about_each_second_holds(seed):
    draw, corrections, decisions = random.Random(seed), Corrections(), {}
    for _ in range(12):
        start, end = sorted(draw.sample(range(40), 2))
        verb = draw.choice(["keep", "drop"])
        later = Corrections.parse(**{"keep": "", "drop": "", verb: f"{start}-{end}"})
        corrections = corrections.updated(later)
        decisions |= dict.fromkeys(range(start, end), verb)
        assert corrections.updated(later) == corrections
        for verb, ranges in (("keep", corrections.keep), ("drop", corrections.drop)):
            assert seconds_in(ranges) == {s for s, decided in decisions.items() if decided == verb}
            assert (np.diff(np.ravel(ranges)) > 0).all()


def test_a_cut_is_stored_whole_and_never_silently_lost(tmp_path):
    cut = Cut((Piece("a1", 0.04, 2.5, 0.7),), {"a1": Corrections.parse("0-1,2-2.5", "9-10", 2)})
    (tmp_path / CUT_FILE).write_text(StoredCut(cut, "key").as_text())
    assert read_cut(tmp_path) == StoredCut(cut, "key")
    for text, cause in (("{", "damaged"), (json.dumps({"format": 3}), "later release")):
        (tmp_path / CUT_FILE).write_text(text)
        with pytest.raises(InputError, match=cause):
            read_cut(tmp_path)


def test_any_name_and_query_give_a_folder_of_their_own(tmp_path):
    queries = ["", "a cat", "A cat", "a cat!", "../../x", "кошка", "собака", "very " * 300]
    for name in ("a.mp4", "é" * 125 + ".mp4"):
        for query in queries:
            folder = tmp_path / ResultNames(tmp_path, query_tag(query)).usual(name)
            folder.mkdir()
            assert folder.parent == tmp_path
