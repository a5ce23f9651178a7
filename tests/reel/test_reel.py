"""Reels through the API and both commands, with real FFmpeg and models."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

import videograph
from tests.support import ffmpeg, run, snapshot, streams_of
from videograph.data.cache import content
from videograph.data.videos import video_names
from videograph.pipeline.media.sample import compose

RESULTS = Path("summaries/trip.reel.summary")
NAMES = ["rocket.mp4", "coffee.mp4", "<b>chelsea.mp4"]  # in the order of recording


@pytest.fixture(scope="module")
def analysed_trip(encoders, tmp_path_factory):
    """The last clip has no tag, so its modification time counts."""
    folder = tmp_path_factory.mktemp("reel")
    (folder / "trip").mkdir()
    for day, name in enumerate(NAMES, start=1):
        size = (90, 160) if day == 2 else (160, 90)
        compose(folder / "draft.mp4", [(Path(name).stem.removeprefix("<b>"), 3)], size)
        tag = ["-metadata", f"creation_time=2020-01-0{day}T12:00:00Z"] if day < 3 else ["-an"]
        ffmpeg("-i", folder / "draft.mp4", "-c", "copy", *tag, folder / "trip" / name)
    compose(folder / "astronaut.mp4", [("astronaut", 2)], (160, 90))
    videograph.reel(folder / "trip", cache=folder / "cache", out=folder / "first", formats="json")
    return folder


@pytest.fixture(autouse=True)
def trip(analysed_trip, tmp_path, monkeypatch):
    shutil.copytree(analysed_trip, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def reel(paths="trip", **options):
    return videograph.reel(paths, **{"cache": "cache", "formats": "json", **options})


def spans(result):
    return [(shot.video.name, shot.start_seconds, shot.end_seconds) for shot in result.shots]


def test_a_reel_has_its_clips_in_order_in_every_format():
    result = reel(formats="all", size="48p")
    assert spans(result) == [(name, 0, 3) for name in NAMES] and len(result.files) == 6
    picture, sound = (streams_of(result.files["reel.mp4"])[kind] for kind in ("video", "audio"))
    assert (picture["width"], picture["height"], picture["nb_frames"]) == (86, 48, "225")
    assert float(sound["duration"]) == pytest.approx(9, abs=0.03)
    document = json.loads(result.files["reel.json"].read_text())
    assert document["format"] == 1 and document["duration"] == 9
    assert [Path(shot["video"]).name for shot in document["shots"]] == NAMES
    assert document["videos"][0]["recorded"] == "2020-01-01T12:00:00+00:00"
    for name in ("reel.otio", "reel.edl", "reel.fcpxml"):
        text = result.files[name].read_text()
        assert all(f"{Path.cwd()}/trip/{clip}" in text for clip in NAMES[:2]) and "chelsea" in text
    page = result.files["report.html"].read_text()
    assert f'"../../trip/{NAMES[0]}"' in page and "chelsea" in page and "<b>chelsea" not in page


def test_a_summary_takes_a_size_too():
    Path("settings.toml").write_text('size = "48p"')
    for options, height in (({"config": "settings.toml"}, 48), ({}, 90)):
        made = videograph.summarize("trip/rocket.mp4", cache="cache", formats="mp4", **options)
        assert streams_of(made.files["summary.mp4"])["video"]["height"] == height


def test_corrections_and_edits_outlast_a_new_clip_which_alone_is_analysed():
    before = spans(reel(length="5s", formats="edl,json"))
    after = spans(reel(length="5s", drop=before[0][0]))
    # Each clip is one shot, so the freed time can only lengthen the pieces that stay.
    for (name, start, end), stayed in zip(before[1:], after, strict=True):
        assert stayed[0] == name and stayed[1] <= start and stayed[2] >= end
    kept = (before[1][0], 1, 3)
    reel(length="5s", keep=[kept])
    (RESULTS / "reel.edl").write_text("mine")
    shutil.copy("astronaut.mp4", "trip")
    assert reel(dry_run=True).would_do == ["astronaut.mp4", "reel.json"]

    cached = snapshot("cache")
    result = reel(length="4s")
    added = [path.parts[1] for path, _ in snapshot("cache").items() - cached.items()]
    assert added.count("frames") == added.count("scores") == 1
    assert kept in spans(result) and before[0][0] not in {name for name, _, _ in spans(result)}
    assert (RESULTS / "reel.edl").read_text() == "mine" and len(result.notices) == 3
    assert len(reel(reset=True).shots) == 4


def test_a_reel_of_other_clips_or_another_query_has_its_own_folder():
    first, *others = (Path("trip", name) for name in NAMES)
    folders = [
        reel(paths, **options).files["reel.json"].parent.name
        for paths, options in (
            ([first, others[0]], {}),
            ([first, *others], {}),  # a clip was added
            (others, {}),
            ("trip", {"query": "a cup of coffee"}),
            ("trip", {}),
        )
    ]
    assert folders[0] == folders[1] == folders[4] and len(set(folders)) == 3
    found = json.loads(Path("summaries", folders[3], "reel.json").read_text())
    assert {Path(shot["video"]).name for shot in found["shots"]} == {"coffee.mp4"}

    shutil.rmtree("trip")
    Path("trip").mkdir()
    shutil.copy("draft.mp4", "trip/rocket.mp4")
    assert reel().files["reel.json"].parent.name not in folders


def test_a_reel_is_not_footage_and_is_as_private_as_any_clip():
    reel(out="trip/out", formats="mp4")
    assert video_names(Path("trip")) == sorted(NAMES)
    Path("trip/coffee.mp4").chmod(0o600)
    reel(out="trip/out")
    files = list(Path("trip/out/trip.reel.summary").iterdir())
    assert len(files) == 4 and {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}


def test_asking_whether_it_is_complete_changes_nothing(monkeypatch):
    def is_complete(**options):
        task = videograph.MakeReel(paths=["trip"], cache="cache", formats="json", **options)
        before = snapshot(".")
        with monkeypatch.context() as patch:
            patch.setattr(content, "hash_file", None)
            answer = task.complete()
        assert snapshot(".") == before
        return answer

    assert not is_complete()
    reel()
    shutil.rmtree("cache")
    assert is_complete()
    assert not any(
        is_complete(**o) for o in ({"length": "3s"}, {"drop": NAMES[0]}, {"force": True})
    )
    os.utime("trip/coffee.mp4")
    assert not is_complete()


def test_what_the_cache_dropped_is_made_again():
    shutil.rmtree("cache/pictures")
    next(Path("cache/scores").rglob("*.h5")).write_bytes(b"damaged")
    assert reel(formats="html").files["report.html"].read_text().count("data:image/jpeg") == 6


@pytest.mark.parametrize(
    "command", [("videograph", "reel"), ("luigi", "--module", "tasks", "MakeReel", "--paths")]
)
def test_a_bad_file_is_named_and_the_rest_go_on(command):
    Path("trip/broken.mp4").write_text("not a video")
    flags = "trip", "--cache", "cache", "--formats", "json", "--drop", "rocket.mp4"
    result = run(*command, *flags, check=False)
    assert result.returncode == 1 and "broken.mp4" in result.stderr
    assert "Traceback" not in result.stderr
    document = json.loads(Path(result.stdout.strip()).read_text())
    assert [Path(shot["video"]).name for shot in document["shots"]] == NAMES[1:]
    assert list(reel().failed) == [Path(document["failed"][0]["path"])]


@pytest.mark.parametrize(
    "options",
    [
        {"paths": []},
        {"paths": "absent"},
        {"paths": "cache"},
        {"size": "huge"},
        {"formats": "clips"},
        {"keep": "absent.mp4@1-2"},
        {"keep": "rocket.mp4@50-60"},
        {"keep": [(1, 2)]},
        {"drop": NAMES},
        {"title": "A trip"},
    ],
    ids=str,
)
def test_a_wrong_argument_leaves_nothing(options):
    with pytest.raises(videograph.InputError):
        reel(**options)
    assert not Path("summaries").exists()
