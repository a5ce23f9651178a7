"""The commands, as users run them."""

import shutil

import h5py
import numpy as np
import pytest

from tests.conftest import STORY
from tests.support import (
    BIN,
    LUIGI,
    OURS,
    assert_refused,
    ffmpeg,
    frames_of,
    run,
    snapshot,
    stages_added,
    streams_of,
    summarize,
    summary_of,
)
from videograph.pipeline.media.sample import compose, photograph

COFFEE_THINGS = {"cup", "mug", "coffee", "saucer", "spoon", "plate", "drink", "bowl"}


def test_the_summary_shows_each_subject_once_and_no_black(analysed):
    summary = summary_of(analysed / "summaries", "story.mp4")
    assert summary["format"] == 1 and summary["query"] is None
    assert summary["video"] == {"path": str(analysed / "story.mp4"), "duration": 20, "damage": None}
    # Which of the cup's many fair names leads depends on the precision.
    assert "cat" in summary["keywords"] and set(summary["keywords"]) & COFFEE_THINGS
    assert summary["scores"]["times"] == [n / 2 for n in range(40)]
    assert np.ptp(summary["scores"]["values"]) > 0.05

    edges = np.cumsum([seconds for _, seconds in STORY])
    firsts = [edges.searchsorted(shot["start"] + 1e-3) for shot in summary["shots"]]
    assert firsts == [edges.searchsorted(shot["end"] - 1e-3) for shot in summary["shots"]]
    subjects = [STORY[index][0] for index in firsts]
    assert "black" not in subjects and len(set(subjects)) == len(subjects) >= 3
    for shot in summary["shots"]:
        dominance = [thing["dominance"] for thing in shot["keyframe"]["objects"]]
        assert shot["end"] - shot["start"] >= 1.5 and len(dominance) == 16
        assert min(dominance) < 0.1 and max(dominance) > 0.9

    video = analysed / "summaries" / "story.mp4.summary" / "summary.mp4"
    assert 7.2 <= float(streams_of(video)["video"]["duration"]) <= 8
    source = frames_of(analysed / "story.mp4").astype(int)
    spans = [source[round(25 * s["start"]) : round(25 * s["end"])] for s in summary["shots"]]
    assert np.abs(frames_of(video) - np.concatenate(spans)).mean(axis=(1, 2, 3)).max() < 3


def test_only_what_is_stale_is_redone(folder):
    cache, out = folder / "cache", folder / "summaries"
    before = snapshot(cache)
    first = summarize()
    assert stages_added(cache, before) == {"selection"}
    assert first.stdout.split() == [
        str(out / "story.mp4.summary" / name)
        for name in ("summary.mp4", "summary.json", "report.html")
    ]
    assert "Exporting" in first.stderr

    before = snapshot(cache, out)
    for command in (OURS, LUIGI):
        again = summarize(command=command)
        assert (again.stdout, again.stderr) == (first.stdout, "")
    assert snapshot(out).items() <= before.items() and not stages_added(cache, before)

    for length, seconds in (("6s", 6), ("15%", 3)):  # and back, where the selection is cached
        summarize("--length", length)
        video = streams_of(out / "story.mp4.summary" / "summary.mp4")["video"]
        assert 0.9 * seconds <= float(video["duration"]) <= seconds

    before = snapshot(cache)
    (folder / "story.mp4").rename("-new: 100%.mp4")
    summarize(video="./-new: 100%.mp4")
    assert not stages_added(cache, before)
    assert summary_of(out, "-new: 100%.mp4")["shots"] == summary_of(out, "story.mp4")["shots"]


def test_a_replaced_file_is_redone_and_torch_stays_unloaded(folder, encoders):
    summarize()
    compose(folder / "story.mp4", [("coins", 4)])
    imports = summarize(PYTHONPROFILEIMPORTTIME=1).stderr
    assert summary_of("summaries", "story.mp4")["video"]["duration"] == 4
    assert (" torch\n" in imports) == (encoders[0].backend.device == "cuda")


def test_every_frame_and_regions(folder):
    photograph("chelsea", (320, 180)).save("still.png")
    ffmpeg("-loop", 1, "-i", "still.png", "-t", 2, "-pix_fmt", "yuv420p", "still.mp4")
    before = snapshot("cache")
    summarize("--every-frame", "--regions", 20, "--formats", "summary.json", video="still.mp4")
    (regions,) = (p for p in snapshot("cache/regions") if p not in before)
    with h5py.File(regions) as file:
        assert file["features"].shape == (4, 20, 64)
    assert not (folder / "summaries" / "still.mp4.summary" / "summary.mp4").exists()


def test_a_single_frame_is_a_video_too(folder):
    ffmpeg("-i", "story.mp4", "-ss", 3, "-frames:v", 1, "-an", "blink.mp4")
    summarize(video="blink.mp4")
    assert len(frames_of("summaries/blink.mp4.summary/summary.mp4")) == 1


def test_a_title_or_captions_steer_the_scores(folder):
    def cat_against_coffee(*flags):
        summarize("--formats", "summary.json", *flags)
        values = np.array(summary_of("summaries", "story.mp4")["scores"]["values"])
        return values[5:12].mean() - values[20:27].mean()

    assert cat_against_coffee("--title", "My cat") > cat_against_coffee("--title", "Coffee") + 0.02
    (folder / "captions.txt").write_text("a cat\n")
    first = cat_against_coffee("--captions", "captions.txt")
    (folder / "captions.txt").write_text("a cup of coffee\n")
    assert (
        len(
            {
                first,
                cat_against_coffee("--captions", "captions.txt"),
                cat_against_coffee("--guide", "none"),
            }
        )
        == 3
    )


def test_the_captioner_guides_and_is_cached(folder):
    photograph("chelsea", (320, 180)).save("cat.png")
    ffmpeg("-loop", 1, "-i", "cat.png", "-t", 3, "-pix_fmt", "yuv420p", "cat.mp4")
    summarize("--guide", "sentences", video="cat.mp4")
    (captions,) = snapshot("cache/captions")
    with h5py.File(captions) as file:
        assert "cat" in file.attrs["sentences"]
    before = snapshot(folder / "cache")
    summarize("--guide", "sentences", "--length", "2s", video="cat.mp4")
    assert stages_added(folder / "cache", before) == {"selection"}


@pytest.mark.parametrize("command", [OURS, LUIGI], ids=["videograph", "luigi"])
@pytest.mark.parametrize(
    ("video", "flags", "words"),
    [
        ("absent.mp4", [], "does not exist; check the path"),
        ("notes.txt", [], "is not a video"),
        ("empty.mp4", [], "is not a video"),
        ("song.wav", [], "not an audio file"),
        ("story.mp4", ["--length", "soon"], "such as 30s"),
        ("story.mp4", ["--formats", "gif"], "use summary.mp4"),
        ("story.mp4", ["--out", "notes.txt"], "give --out a folder"),
        ("story.mp4", ["--regions", "many"], "'many'"),
        ("story.mp4", ["--detector", "bottom-up"], "conda-forge detectron2"),
        ("story.mp4", ["--guide", "title"], "give it with --title"),
        ("story.mp4", ["--checkpoint", "notes.txt"], "not a VideoGraph checkpoint"),
    ],
)
def test_bad_input_gives_one_line_and_no_output(folder, command, video, flags, words):
    (folder / "notes.txt").write_text("Some notes.\n" * 500)
    (folder / "empty.mp4").touch()
    ffmpeg("-i", "story.mp4", "-t", 1, "song.wav")
    assert_refused(summarize(*flags, video=video, command=command, check=False), words)


def test_without_ffmpeg_or_the_network(folder, free_port):
    assert_refused(summarize(check=False, PATH=BIN), "install FFmpeg")
    shutil.rmtree("cache")
    assert_refused(summarize(command=LUIGI, check=False, PATH=BIN), "install FFmpeg")
    first_use = {"HF_HUB_CACHE": folder / "hub", "VIDEOGRAPH_MODELS": folder / "models"}
    offline = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port}", "NO_PROXY": "127.0.0.1"}
    result = summarize(command=LUIGI, check=False, **first_use, **offline)
    assert_refused(result, "needs the network")


def test_the_source_is_never_the_target(folder):
    source = folder / "summary.mp4.summary" / "summary.mp4"
    source.parent.mkdir()
    shutil.copy("story.mp4", source)
    assert_refused(summarize("--out", ".", video=source, check=False), "replace the video itself")
    assert source.read_bytes() == (folder / "story.mp4").read_bytes()


def test_a_scheduler_named_in_flags_or_config_is_used(folder, luigid):
    def calls():
        return (folder / "luigid.log").read_text().count("add_task")

    flags = ("--scheduler-host", "127.0.0.1", "--scheduler-port", luigid, "--workers", 2)
    flags += ("--worker-ping-interval", 0.05)  # so that the forked task pings, however quick it is
    summarize(*flags, command=LUIGI, NO_PROXY="127.0.0.1")
    from_flags = calls()
    (folder / "luigi.cfg").write_text(f"[core]\nscheduler_url=http://127.0.0.1:{luigid}/\n")
    summarize("--length", "5s", NO_PROXY="127.0.0.1")
    assert 0 < from_flags < calls()


def test_importing_us_changes_no_luigi_setting():
    program = (
        "import luigi, tasks; tasks.SummarizeVideo;"
        "print(luigi.configuration.get_config().sections())"
    )
    assert run("python", "-c", program).stdout == "[]\n"
