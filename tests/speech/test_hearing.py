"""Videos with speech, from end to end. The voice is FFmpeg's flite."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import videograph
from tests.browser import browser_path
from tests.support import ffmpeg, snapshot, stages_added, streams_of, summary_of
from videograph.data.cache.entries import Entry
from videograph.data.captions import read_cues
from videograph.data.errors import InputError
from videograph.models.errors import ModelError
from videograph.pipeline.progress import no_progress
from videograph.pipeline.speech import voice

SAID = [
    "The weather is very cold in the winter.",
    "We should open the window and look at the garden.",
    "My brother has a small yellow house.",
]
EVERY_SECONDS = 4  # a sentence starts
SPOKEN_FILES = ["summary.vtt", "transcript.vtt", "notes.md"]
MARKUP = r"Use &lt;b&gt; &amp; --&gt; *stars* {b} \alpha &lt;/script&gt; here."
PLAIN = r"Use <b> & --> *stars* {b} \alpha </script> here."


@pytest.fixture(scope="module")
def studio(tmp_path_factory, encoders):
    """talk.mkv has the speech on track 1, and noise with a chord on track 2."""
    if b" flite " not in ffmpeg("-filters"):
        pytest.skip("this FFmpeg has no flite")
    folder = tmp_path_factory.mktemp("studio")
    padded = f"voice=slt,adelay=500,apad=whole_dur={EVERY_SECONDS}"
    speech = "".join(f"flite=text='{text}':{padded}[s{n}];" for n, text in enumerate(SAID))
    graph = f"{speech}[s0][s1][s2]concat=3:0:1[speech];color=teal:64x64:10:12[picture];"
    graph += "anoisesrc=d=12:c=pink:seed=1[n];sine=330:d=12[t];[n][t]amix[noise]"
    maps = "-map", "[picture]", "-map", "[speech]", "-map", "[noise]"
    codecs = "-c:a:0", "flac", "-c:a:1", "aac"
    ffmpeg("-filter_complex", graph, *maps, *codecs, folder / "talk.mkv")
    ffmpeg("-i", folder / "talk.mkv", "-an", "-c", "copy", folder / "mute.mp4")
    return folder


@pytest.fixture
def summarize(studio, tmp_path, monkeypatch):
    """Works on copies, with one cache for all tests."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    shutil.copy(studio / "talk.mkv", tmp_path)
    shutil.copy(studio / "mute.mp4", "in")
    usual = {"cache": studio / "cache", "speech_model": "tiny", "length": "40%"}
    return lambda video, **options: videograph.summarize(video, **usual | options)


def write_vtt(path, *texts):
    cues = [f"00:0{4 * n}.400 --> 00:{4 * n + 3:02}.600\n{t}\n" for n, t in enumerate(texts)]
    Path(path).write_text("\n".join(["WEBVTT\n", *cues]))


def sentences_of(name):
    speech = summary_of("summaries", name)["speech"]
    return speech and [sentence["text"] for sentence in speech["sentences"]]


def test_whisper_hears_each_sentence_between_its_pauses(summarize, studio):
    result = summarize("talk.mkv", formats=["summary.json", *SPOKEN_FILES])
    cues = read_cues(result.files["transcript.vtt"])
    assert [cue.text.lower() for cue in cues] == [text.lower() for text in SAID]
    assert summary_of("summaries", "talk.mkv")["speech"]["language"] == "en"
    assert {"weather", "garden", "winter"} & set(result.keywords)

    raw = ffmpeg("-i", "talk.mkv", "-map", "0:a:0", "-ar", 8000, "-f", "f32le", "-")
    loud = np.flatnonzero(np.abs(np.frombuffer(raw, "<f4")) > 0.03) / 8000
    for number, cue in enumerate(cues):
        voiced = loud[loud // EVERY_SECONDS == number]
        assert (cue.start_seconds, cue.end_seconds) == pytest.approx(voiced[[0, -1]], abs=0.25)

    # The stored sound is made again if it was evicted, and a later run needs no torch.
    shutil.rmtree(studio / "cache" / "sound")
    assert "torch" not in modules_after(studio, language="en")
    assert len(sentences_of("talk.mkv")) == len(SAID)


def modules_after(studio, **options):
    options |= {"cache": str(studio / "cache"), "speech_model": "tiny"}
    options |= {"formats": ["summary.json", *SPOKEN_FILES]}
    call = f"videograph.summarize('talk.mkv', **{options!r})"
    program = f"import sys, json, videograph; {call}; print(json.dumps(list(sys.modules)))"
    return set(json.loads(subprocess.check_output([sys.executable, "-c", program])))


def test_a_track_of_noise_gives_no_text_and_never_loads_whisper(summarize, studio):
    assert not modules_after(studio, audio_track=2) & {"ctranslate2", "faster_whisper"}
    assert sentences_of("talk.mkv") is None
    assert not set(SPOKEN_FILES) & {path.name for path in Path("summaries").glob("*/*")}


def test_subtitles_take_whispers_place_and_move_to_the_voice(summarize):
    write_vtt("talk.en.vtt", "One is here.", "Two is here.", "Three is here.")
    write_vtt("talk.fr.vtt", "Un.", "Deux.", "Trois.")
    summarize("talk.mkv", formats=["summary.json"], language="fr")
    assert sentences_of("talk.mkv") == ["Un.", "Deux.", "Trois."]
    first = summary_of("summaries", "talk.mkv")["speech"]["sentences"][0]
    assert first["start"] > 0.5 and first["end"] < 3.4

    write_vtt("given.vtt", "Given.")
    summarize("talk.mkv", formats=["summary.json"], captions="given.vtt", title="A talk")
    assert sentences_of("talk.mkv") == ["Given."]
    summarize("talk.mkv", formats=["summary.json"], ignore_speech=True)
    assert sentences_of("talk.mkv") is None


def test_a_folder_run_follows_a_subtitle_file_and_its_privacy(summarize, studio):
    def run():
        return summarize("in", formats=["summary.json", "transcript.vtt"]).videos[0].status

    transcript = Path("summaries/mute.mp4.summary/transcript.vtt")
    assert [run(), run()] == ["done", "unchanged"] and not transcript.exists()
    before = snapshot(studio / "cache")
    write_vtt("in/mute.vtt", "A secret plan.")
    Path("in/mute.vtt").chmod(0o600)
    assert [run(), run()] == ["done", "unchanged"] and "A secret plan." in transcript.read_text()
    added = stages_added(studio / "cache", before)
    assert "transcript" in added and not added & {"frames", "voice", "regions"}
    made = [path for path in snapshot(studio / "cache").keys() - before if path.suffix == ".h5"]
    made += [*transcript.parent.iterdir(), Path("summaries/index.html")]
    assert not [path for path in made if path.stat().st_mode & 0o077]

    write_vtt("in/mute.vtt", "A second plan.")
    assert run() == "done" and sentences_of("mute.mp4") == ["A second plan."]
    Path("in/mute.vtt").unlink()
    assert run() == "done" and not transcript.exists()


def test_speech_stays_text_in_every_output_and_a_click_plays_it(summarize):
    write_vtt("in/mute.vtt", "The first thing.", "The second thing.", MARKUP)
    formats = ["summary.mp4", "report.html", *SPOKEN_FILES]
    corrections = {"keep": [(0.3, 3.7), (8.3, 11.7)], "drop": [(4, 8)]}
    files = summarize("in/mute.mp4", formats=formats, length="7s", **corrections).files
    lines = read_cues(files["summary.vtt"])
    assert [line.text for line in lines] == ["The first thing.", PLAIN]
    assert 3.3 < lines[1].start_seconds < 4
    track = ffmpeg("-i", files["summary.mp4"], "-f", "srt", "-").decode()
    assert "The first thing." in track and "alpha </script> here." in track
    assert streams_of(files["summary.mp4"])["subtitle"]["codec_name"] == "mov_text"
    assert r"&lt;b&gt; &amp; --&gt; \*stars\* {b} \\alpha" in files["notes.md"].read_text()

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser_path()).new_page()
        errors = []
        page.on("pageerror", errors.append)
        page.goto(files["report.html"].as_uri())
        expect(page.locator("mark")).to_have_text(["The first thing.", PLAIN])
        page.evaluate("video.playbackRate = 0.1")
        page.locator("mark").last.click()
        assert page.evaluate("!video.paused && video.currentTime") == pytest.approx(3.6, abs=0.5)
        page.check("#only-kept")
        expect(page.get_by_text("The second thing.")).to_be_hidden()
        assert not errors


def test_bad_options_are_refused_before_any_work(summarize):
    with pytest.raises(InputError, match="--language 'xx'"):
        summarize("talk.mkv", language="xx")
    with pytest.raises(ModelError, match="use tiny, base, small"):
        summarize("talk.mkv", speech_model="huge")
    assert not Path("summaries").exists()


def test_sound_that_is_decoded_in_blocks_is_heard_as_one(studio, sampled, tmp_path, monkeypatch):
    video = studio / "talk.mkv"
    info, timeline, _ = sampled(video)

    def listen(name):
        entry = Entry(tmp_path, voice.SOUND, name)
        with entry.writing() as writer:
            blocks = voice.decoded_blocks(video, info, timeline, tmp_path, no_progress)
            found = voice.detect_voice(blocks, writer)
        return found, voice.VoicedSound(entry).between(4.6, 6.5)

    whole, samples = listen("whole")
    monkeypatch.setattr(voice, "_BLOCK_FRAMES", 160)  # the first block ends inside a sentence
    in_blocks, joined_samples = listen("blocks")
    assert in_blocks.start_seconds == pytest.approx(whole.start_seconds, abs=0.07)
    assert np.corrcoef(samples, joined_samples)[0, 1] > 0.9
