"""Finding moments, and summarizing by a query, as users run them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import videograph
from tests.support import (
    LUIGI,
    OURS,
    SHARED,
    assert_refused,
    ffmpeg,
    frames_of,
    needs_shared,
    run,
    snapshot,
    stages_added,
    summarize,
)
from videograph.pipeline.media.sample import compose, photograph

CAT, COFFEE = "a cat looks at the camera", "a cup of coffee on a saucer"
ABSENT = "a football player scores a goal in a stadium"


def find(place, query, *flags, **options):
    return run("videograph", "find", place, query, "--cache", "cache", *flags, **options)


def spans(place, query, *flags):
    moments = json.loads(find(place, query, "--json", *flags).stdout)["moments"]
    return [(own["start"], own["end"]) for own in moments]


def test_each_showing_is_found_to_the_frame_from_the_summarys_cache(folder, encoders):
    before = snapshot(folder / "cache")
    assert sorted(spans("story.mp4", CAT)) == [(2, 6.12), (13.68, 17.8)]
    assert stages_added(folder / "cache", before) == {"passages", "matches"}
    result = find("story.mp4", COFFEE, "--top", 1, PYTHONPROFILEIMPORTTIME=1)
    assert "0:09.5 - 0:13.7" in result.stdout
    assert (" torch\n" in result.stderr) == (encoders[0].backend.device == "cuda")


def test_no_match_is_said_and_is_no_failure(folder):
    assert find("story.mp4", ABSENT).stdout.startswith("No match")
    luigi = ("luigi", "--module", "tasks", "FindMoments", "--video", "story.mp4")
    assert run(*luigi, "--query", ABSENT, "--cache", "cache").stdout.startswith("No match")


def test_a_folder_is_ranked_and_clipped_despite_a_bad_file(folder):
    (folder / "videos" / "deep").mkdir(parents=True)
    shutil.copy("story.mp4", "videos/story.mp4")
    compose(folder / "videos" / "deep" / "story.mp4", [("coins", 3), ("camera", 3)], (320, 180))
    (folder / "videos" / "broken.mp4").write_text("no video")
    (folder / "videos" / "gone.mp4").symlink_to("nowhere")
    before = snapshot(folder / "cache")
    result = find("videos", COFFEE, "--json", "--clips", "videos/found", check=False)
    assert result.returncode == 1 and "broken.mp4" in result.stderr
    assert not {"regions", "embeddings"} & stages_added(folder / "cache", before)
    (moment,) = json.loads(result.stdout)["moments"]
    flags = ("--video", "videos", "--query", COFFEE, "--cache", "cache", "--json")
    same = run("luigi", "--module", "tasks", "FindMoments", *flags, check=False)
    assert same.returncode == 1 and "broken.mp4" in same.stderr and "gone.mp4" in same.stderr
    assert [found["start"] for found in json.loads(same.stdout)["moments"]] == [moment["start"]]
    assert moment["video"] == str(folder / "videos" / "story.mp4")
    shot = frames_of("story.mp4")[237:342].astype(int)
    assert np.abs(frames_of(moment["clip"]) - shot).mean(axis=(1, 2, 3)).max() < 3

    for name in ("broken.mp4", "gone.mp4"):
        (folder / "videos" / name).unlink()
    assert len(spans("videos", COFFEE)) == 1  # our own clip is not searched


def test_a_clip_holds_whole_sentences(folder):
    Path("story.srt").write_text("1\n00:00:08,000 --> 00:00:11,000\nHere is my coffee.\n")
    for flags, seconds in (((), 13.68 - 7.85), (("--ignore-speech",), 4.2)):
        said = find("story.mp4", COFFEE, "--json", "--clips", "found", *flags).stdout
        clip = json.loads(said)["moments"][0]["clip"]
        assert len(frames_of(clip)) / 25 == pytest.approx(seconds, abs=0.05)


def test_a_subject_at_the_frames_edge_is_found(folder):
    plain = photograph("brick", (640, 240))
    with_cat = plain.copy()
    with_cat.paste(photograph("chelsea", (190, 240)), (0, 0))  # outside the middle square
    for number, picture in enumerate([plain, plain, with_cat, plain]):
        picture.save(f"{number}.png")
    ffmpeg("-r", 0.25, "-i", "%d.png", "-vf", "fps=10", "-pix_fmt", "yuv420p", "edge.mp4")
    assert spans("edge.mp4", "a cat") == [(8, 12)]


@pytest.mark.parametrize("start", [6.1, 9.6])
def test_a_one_second_event_in_a_still_scene_is_found(folder, start):
    photograph("brick", (320, 180)).save("wall.png")
    photograph("chelsea", (150, 150)).save("cat.png")
    event = f"overlay=20:15:enable='gte(t,{start})*lt(t,{start + 1})'"
    inputs = ("-loop", 1, "-r", 10, "-i", "wall.png", "-i", "cat.png", "-t", 16)
    ffmpeg(*inputs, "-filter_complex", event, "-pix_fmt", "yuv420p", "blink.mp4")
    assert spans("blink.mp4", "a cat")[0] == pytest.approx((start, start + 1), abs=0.15)


def test_a_search_makes_again_what_the_cache_has_lost(folder):
    expected = spans("story.mp4", COFFEE)
    for stage in ("matches", "frames", "probe"):
        shutil.rmtree(f"cache/{stage}")
    (glances,) = snapshot("cache/glances")
    glances.write_bytes(glances.read_bytes()[:5000])
    assert spans("story.mp4", COFFEE) == expected


def test_the_end_of_a_long_query_is_read(folder):
    opening = "and then, after a while, as you may see, " * 9
    assert spans("story.mp4", f"{opening} {COFFEE}, {COFFEE}")[0] == (9.48, 13.68)


def test_an_empty_query_is_refused(folder):
    assert_refused(find("story.mp4", " ", check=False), "the query is empty")
    for command in (OURS, LUIGI):
        assert_refused(summarize("--query", "", command=command, check=False), "the query is empty")


def by_query(query, *flags):
    """Gives the folder of a query's summary, and what the command printed."""
    said = summarize("--query", query, *flags).stdout
    return Path(said.splitlines()[-1]).parent, said


def test_a_query_fences_the_summary_and_no_match_gives_no_video(folder):
    for length, least, most in (("15s", 4.1, 4.3), ("2s", 1.8, 2)):
        results, _ = by_query(COFFEE, "--length", length)
        summary = json.loads((results / "summary.json").read_text())
        assert summary["query"] == COFFEE
        assert least <= len(frames_of(results / "summary.mp4")) / 25 <= most
        assert all(9.47 < shot["start"] < shot["end"] < 13.69 for shot in summary["shots"])
    results, said = by_query(ABSENT)
    assert said.startswith("No match") and not (results / "summary.mp4").exists()
    assert json.loads((results / "summary.json").read_text())["shots"] == []


def test_eviction_forgets_neither_a_match_nor_its_absence(folder):
    by_query(COFFEE, "--formats", "summary.json")
    by_query(ABSENT)
    shutil.rmtree("cache/selection")
    assert "summary.mp4" in by_query(COFFEE)[1] and by_query(ABSENT)[1].startswith("No match")
    assert not (folder / "cache" / "selection").exists()


@pytest.fixture
def features(tmp_path, monkeypatch):
    """Two streams of features, in which a query's moment is where they resemble its tokens."""
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    for name in ("picture", "sound", "text"):
        (tmp_path / name).mkdir()
    rows = []
    for qid in range(160):
        first, topic = int(random.integers(9)), qid % 2
        picture = random.normal(size=(12, 6)) / 8 + np.eye(6)[5]
        picture[first : first + 4, topic] += 2
        np.savez(f"picture/v{qid}.npz", features=picture)
        np.save(f"sound/v{qid}.npy", random.normal(size=(12, 4)) / 8 + 1)
        np.savez(f"text/qid{qid}.npz", last_hidden_state=np.eye(8)[[7, topic]])
        row = {"qid": qid, "query": "x", "vid": f"v{qid}", "duration": 24}
        rows.append(row | {"relevant_windows": [[2 * first, 2 * first + 8]]})
    unlabelled = [
        {key: row[key] for key in ("qid", "query", "vid", "duration")} for row in rows[:3]
    ]
    for name, own in (("train", rows[:130]), ("val", rows[130:]), ("test", unlabelled)):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, own)))
    return (
        "--features",
        "picture",
        "--features",
        "sound",
        "--query-features",
        "text",
        "--cache",
        "c",
    )


def test_the_papers_network_trains_and_predicts_from_feature_folders(features, tmp_path, story):
    small = "width=32 feedforward_width=32 heads=2 queries=2 epochs=16 learning_rate=0.004"
    small += " batch_size=16 input_dropout=0 dropout=0 negative_pairs=false"
    train = ("train", "moments", "--annotations", "train.jsonl", "--preset", "qvhighlights")
    run("videograph", *train, *features, *(f"--set={change}" for change in small.split()))
    evaluate = (
        "videograph",
        "evaluate",
        "moments",
        "--checkpoint",
        "moments.safetensors",
        *features,
    )
    run(*evaluate, "--annotations", "val.jsonl", "--predictions", "val.out", "--report", "report")
    report = json.loads((tmp_path / "report").read_text())
    assert report["brief"]["MR-full-R1@0.5"] > 75
    judged = run(*evaluate, "--annotations", "val.jsonl", "--submission", "val.out").stdout
    assert f"{report['brief']['MR-full-mAP']}\n" in judged

    said = run(*evaluate, "--annotations", "test.jsonl", "--predictions", "test.out").stdout
    rows = list(map(json.loads, (tmp_path / "test.out").read_text().splitlines()))
    assert "only predictions" in said and [row["qid"] for row in rows] == [0, 1, 2]
    assert all(
        row["pred_relevant_windows"] and len(row["pred_saliency_scores"]) == 12 for row in rows
    )
    refused = find(story, CAT, "--checkpoint", "moments.safetensors", check=False)
    assert_refused(refused, "videograph train moments")


def test_both_models_train_on_spliced_clips(folder):
    captions = {"chelsea": [CAT], "coffee": [COFFEE], "rocket": ["a rocket"]}
    for name in captions:
        compose(folder / "clips" / f"{name}.mp4", [(name, 3)], (160, 90))
    (folder / "clips" / "captions.json").write_text(json.dumps(captions))
    quick = (
        "--set",
        "epochs=3",
        "--set",
        "splices=320",
        "--set",
        "averaging=0",
        "--cache",
        "cache",
    )
    run("videograph", "train", "moments", "--clips", "clips", *quick)
    start, end = spans("story.mp4", COFFEE, "--checkpoint", "moments.safetensors")[0]
    assert 8 < start < end < 15

    quick = ("--guide", "query", "--set", "epochs=1", "--cache", "cache")
    run("videograph", "train", "summary", "--data", "clips", *quick)
    said = summarize("--query", COFFEE, "--checkpoint", "summary.safetensors", "--json").stdout
    assert 19 <= np.argmax(json.loads(said)["scores"]["values"]) <= 27


def test_a_list_says_when_it_was_cut_short_and_the_threshold_can_move(folder):
    result = find("story.mp4", CAT, "--top", 1)
    assert len(result.stdout.splitlines()) == 1 and "a larger --top" in result.stderr
    cat = videograph.find("story.mp4", CAT, cache="cache")
    assert len(cat) == 2 and all(m.start_seconds < m.best_seconds < m.end_seconds for m in cat)
    document = json.loads(find("story.mp4", ABSENT, "--min-score", 0, "--top", 1, "--json").stdout)
    assert document["has_more"] and document["moments"][0]["score"] < 0.1
    assert videograph.find("story.mp4", "cat", cache="cache")[0].start_seconds in (2, 13.68)
    with pytest.raises(videograph.InputError, match="from 0 to 1"):
        videograph.find("story.mp4", CAT, min_score=50)


def test_seen_and_said_share_one_list_and_either_can_be_left_out(folder):
    Path("story.srt").write_text("1\n00:00:00,200 --> 00:00:01,800\nI want a cup of coffee.\n")
    before = snapshot(folder / "cache")

    def kinds(**options):
        found = videograph.find("story.mp4", "a cup of coffee", cache="cache", **options)
        return sorted((match.kind, match.words) for match in found)

    seen, said = ("picture", ""), ("speech", "I want a cup of coffee.")
    assert kinds(in_="picture", clips="found") == [seen]
    assert not {"subtitles", "voice", "passages"} & stages_added(folder / "cache", before)
    assert kinds(in_="speech") == [said] and kinds() == [seen, said]
    assert kinds(ignore_speech=True) == [seen]
    quoted = videograph.find("story.mp4", '"a cup of coffee"', cache="cache")
    assert [match.kind for match in quoted] == ["speech", "picture"]
    with pytest.raises(videograph.InputError, match="picture or speech"):
        kinds(in_="sound")


def test_a_score_does_not_depend_on_the_other_videos(folder):
    compose(folder / "videos" / "other.mp4", [("chelsea", 3), ("coins", 3)], (160, 90))
    shutil.copy("story.mp4", "videos")
    together = videograph.find("videos", CAT, cache="cache")
    alone = videograph.find("videos", CAT, cache="cache", exclude="other*")
    assert alone == [match for match in together if match.video.name == "story.mp4"] != together


def test_an_empty_room_is_the_one_with_nobody_in_it(folder):
    room = Image.new("RGB", (320, 180), "ivory")
    draw = ImageDraw.Draw(room)
    draw.polygon([(0, 180), (60, 125), (260, 125), (320, 180)], "peru")
    draw.line([(60, 0), (60, 125), (260, 125), (260, 0)], "grey")
    draw.rectangle([180, 30, 235, 85], "lightblue", "grey")
    room.save("0.png"), room.save("2.png")
    room.paste(photograph("astronaut", (70, 90)), (90, 60))
    room.save("1.png")
    ffmpeg("-r", 0.2, "-i", "%d.png", "-vf", "fps=10", "-pix_fmt", "yuv420p", "room.mp4")
    found = videograph.find("room.mp4", "an empty room", cache="cache")
    assert sorted(round(match.start_seconds) for match in found) == [0, 10]
    assert all(match.end_seconds - match.start_seconds < 5.5 for match in found)


@needs_shared
def test_on_a_fixed_camera_people_and_their_absence_are_told_apart(tmp_path):
    def middles(query):
        found = videograph.find(SHARED / "videos/fixed-camera.mp4", query, cache=tmp_path)
        return np.sort([(match.start_seconds + match.end_seconds) / 2 for match in found])

    assert middles("a person") == pytest.approx([12, 33, 59, 80, 105, 129], abs=2)
    assert middles("an empty room") == pytest.approx([3, 21, 47, 71, 89, 121, 137], abs=2)
