import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import videograph
from tests.library.archive import CAT, FLAGS, ROCKET, SAID, SUBTITLES, find, index, library
from tests.support import run, streams_of
from videograph.data.filters import Filters
from videograph.pipeline.library.search import Searcher
from videograph.pipeline.media.sample import photograph
from videograph.pipeline.vision.encoders import backend_for


def names(found):
    return sorted({match.video.name for match in found})


def test_it_agrees_with_a_folders_search_which_adds_nothing(archive):
    direct = {
        q: videograph.find("videos", q, cache="cache", library="library") for q in (CAT, SAID)
    }
    assert not Path("library").exists()
    with pytest.raises(videograph.InputError, match="no library"):
        find(CAT)
    index(ignore_speech=False)
    for query, expected in direct.items():
        assert expected
        for ours, theirs in zip(find(query), expected, strict=True):
            assert (ours.video, ours.kind, ours.words) == (theirs.video, theirs.kind, theirs.words)
            assert ours.score == pytest.approx(theirs.score, abs=0.01)
            assert ours.start_seconds == pytest.approx(theirs.start_seconds, abs=0.1)


def test_it_answers_with_the_drive_and_the_cache_gone(archive):
    index(ignore_speech=False)
    shutil.rmtree("cache")
    Path("videos").rename("away")
    flags = *FLAGS, "--page", "page.html", "--clips", "clips", "--json"
    result = run("videograph", "find", CAT, *flags, PYTHONPROFILEIMPORTTIME=1)
    (moment,) = json.loads(result.stdout)["moments"]
    assert moment["offline"] and moment["drive"] and "clip" not in moment
    assert moment["places"][0]["path"] == moment["video"] == str(archive / "videos/pets.mp4")
    assert "data:image/jpeg" in Path("page.html").read_text() and " torch\n" not in result.stderr
    assert find("xylophone budget", in_="speech")[0].words == SAID
    assert find(like="videos/pets.mp4@4.5")[0].start_seconds == pytest.approx(3, abs=0.05)

    def pixels(picture):
        return np.asarray(picture.convert("RGB").resize((8, 4)), float)

    still = Image.open(io.BytesIO(library().still(moment["content"], moment["best_frame"])))
    gaps = [
        np.abs(pixels(still) - pixels(photograph(n, (400, 180)))) for n in ("chelsea", "coffee")
    ]
    assert still.width / still.height == pytest.approx(16 / 9, abs=0.02)
    assert gaps[0].mean() < gaps[1].mean() / 1.5


def test_a_clip_keeps_whole_sentences_with_no_transcribing(archive):
    index(ignore_speech=False)
    shutil.rmtree("cache/transcript")
    Path("videos/pets.vtt").write_text(SUBTITLES.replace("03.000", "04.500"))
    assert index(ignore_speech=False)["pets.mp4"] == "done"
    shutil.rmtree("cache/subtitles")
    find(CAT, clips="clips", top=1)
    (clip,) = Path("clips").glob("*.mp4")
    assert float(streams_of(clip)["video"]["duration"]) > 5.4  # the cat is there for 3 s
    assert not Path("cache/subtitles").exists()


@pytest.mark.parametrize("path", [None, "videos"], ids=["library", "folder"])
def test_filters_and_examples(archive, path):
    index()
    photograph("chelsea", (500, 300)).save("cat.jpg")

    def found(**options):
        return videograph.find(path, library="library", cache="cache", **options)

    def chosen(**filters):
        return names(found(like="cat.jpg", min_score=0, **filters))

    (cat,) = found(like="cat.jpg")
    assert (cat.start_seconds, cat.end_seconds) == pytest.approx((3, 6), abs=0.05)
    assert names(found(like="videos/trips/launch.mp4@0:01")) == ["launch.mp4"]
    assert chosen() == chosen(since="2019-07", until="2021") == ["launch.mp4", "pets.mp4"]
    assert chosen(until="2019") == chosen(exclude=["trips"]) == ["pets.mp4"]
    assert chosen(since="2019-08") == chosen(include=["trips/*.MP4"]) == ["launch.mp4"]
    for options, words in [
        ({"like": "videos/pets.mp4"}, "a video and a time"),
        ({"like": "videos/pets.mp4@1:00"}, "ends at 0:06"),
        ({"like": "absent.jpg"}, "does not exist"),
        ({"like": "cat.jpg", "query": CAT}, "only one"),
        ({"query": CAT, "since": "July"}, "not a date"),
        ({"query": CAT, "since": "2020", "until": "2019"}, "swap"),
    ]:
        with pytest.raises(videograph.InputError, match=words):
            found(**options)


def test_quotes_and_operators_stay_text(archive):
    index(ignore_speech=False)
    for query in ["xylophone NOT budget", "'; DROP TABLE videos; -- xylophone budget", 'budget"']:
        assert find(query, in_="speech", min_score=0)[0].words == SAID
    assert find('"budget OR Zanzibar"', in_="speech") == []
    with library().reading() as contents:
        assert contents.uses_of("budget", 3).max() == pytest.approx(1 / 2.2)  # it is said once
        for text in ["budg*", 'none" OR "budget', "none OR budget", "text:budget", "NEAR(", "\0"]:
            assert not contents.uses_of(text, 3).any()


def test_a_process_that_stays_up_sees_each_change_from_any_thread(archive):
    searcher = Searcher(library(), backend_for("auto", "auto"))
    assert searcher.find(CAT).matches == [] and not Path("library").exists()
    index("videos/trips")
    assert names(searcher.find(ROCKET).matches) == ["launch.mp4"]
    index(ignore_speech=False)
    with ThreadPoolExecutor(3) as pool:
        found = [names(one.matches) for one in pool.map(searcher.find, [CAT, SAID, ROCKET] * 2)]
    assert found == [["pets.mp4"], ["pets.mp4"], ["launch.mp4"]] * 2
    page, total = searcher.library.videos(1, 5)
    assert total == 2 and [video.path.name for video in page] == ["launch.mp4"]
    assert searcher.library.videos(0, 5, Filters.parse(until="2019"))[1] == 1

    shutil.rmtree("library")  # a new one numbers its rows from the start again
    index("videos/pets.mp4")
    assert names(searcher.find(CAT).matches) == ["pets.mp4"] and not searcher.find(ROCKET).matches


def test_the_commands(archive, monkeypatch):
    def output(*arguments, status=0):
        result = run("videograph", *arguments, check=False)
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    Path("settings.toml").write_text('library = "library"\ncache = "cache"\nignore-speech = true')
    monkeypatch.setenv("VIDEOGRAPH_CONFIG", "settings.toml")
    assert output("index", "videos", "--quiet") == "2 done, 0 unchanged, 0 failed\n"
    assert output("index", "videos") == ""  # so that cron sends no mail
    assert "pets.mp4" in output("find", "videos", "--top", 1, CAT)
    assert "say after it what to find" in output("find", "videos/", status=1)
    Path("videos").rename("away")
    assert "pets.mp4 [offline, on " in output("find", CAT)
    assert "does not exist" in output("index", "videos", status=1)
    *_, row = output("library").splitlines()
    assert row.split()[:2] == ["0.00", "2"] and "videos [offline, on " in row
    assert output("library", "forget", "videos") == "Forgot 2 files.\n"
