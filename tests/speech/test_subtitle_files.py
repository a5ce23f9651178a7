"""Which subtitles are a video's transcript."""

from pathlib import Path

import pytest

from tests.support import ffmpeg
from videograph.data.errors import InputError
from videograph.data.languages import parse_language
from videograph.data.sidecars import Sidecars, language_of_sidecar
from videograph.pipeline.speech.subtitle_sources import find_subtitles


def srt(path, text):
    path.write_text(f"1\n00:00:00,500 --> 00:00:01,500\n{text}\n")
    return path


def test_only_the_videos_own_full_subtitles_are_beside_it(tmp_path):
    ours = {"a.b.vtt": "", "a.b.en.srt": "en", "a.b.mp4.SRT": "", "a.b.French.sdh.ass": "fr"}
    ours |= {"a.b.pt-BR.vtt": "pt", "a.b.ger.srt": "de"}
    others = ["a.b.en.forced.srt", "a.b.chapters.vtt", "a.b.part2.srt", "a.srt", "a.b.txt"]
    for name in [*ours, *others, "a.b.mp4", "a.b.it.mp4", "a.b.it.srt"]:
        (tmp_path / name).touch()
    video = tmp_path / "a.b.mp4"
    found = map(Path, Sidecars().paths(str(video)))
    assert {path.name: language_of_sidecar(path, video) for path in found} == ours


def test_languages_are_known_by_any_usual_name():
    assert [parse_language(name) for name in ("", "EN", "fre", "zh-TW")] == ["", "en", "fr", "zh"]
    with pytest.raises(InputError, match="--language 'elvish'"):
        parse_language("elvish")


@pytest.mark.parametrize(("suffix", "codec"), [("mkv", "ass"), ("mp4", "mov_text")])
def test_tracks_are_chosen_by_language_and_a_forced_one_never(tmp_path, sampled, suffix, codec):
    tracks = {"Signs.": "eng", "Hello there.": "eng", "Bonjour.": "fra"}
    video, inputs, options = tmp_path / f"v.{suffix}", [], []
    for number, (text, language) in enumerate(tracks.items()):
        inputs += ["-i", srt(tmp_path / f"{number}.srt", text)]
        options += ["-map", number + 1, f"-metadata:s:s:{number}", f"language={language}"]
    options += ["-disposition:s:0", "forced", "-metadata:s:s:0", "handler_name=Forced"]
    options += ["-c:s", codec, "-output_ts_offset", 5 * (suffix == "mkv")]
    ffmpeg("-f", "lavfi", "-i", "color=s=64x64:r=5:d=2", *inputs, "-map", 0, *options, video)
    info, timeline, _ = sampled(video)

    found = find_subtitles(video, info, timeline, [], "")
    assert (found.texts, found.language) == (["Hello there."], "en")
    assert found.cue_seconds[0] == pytest.approx([0.5, 1.5], abs=0.02)
    files = [(srt(tmp_path / "v.srt", "From the file."), "")]
    assert find_subtitles(video, info, timeline, files, "").texts == ["From the file."]
    assert find_subtitles(video, info, timeline, files, "fr").texts == ["Bonjour."]

    log = srt(tmp_path / "log.srt", "F/2.8, SS 240, ISO 100, GPS (4.8912, 52.3731, 19), H 30.2m")
    (broken := tmp_path / "broken.srt").write_bytes(b"caf\xe9")
    found = find_subtitles(video, info, timeline, [(log, ""), (broken, "")], "")
    assert found.texts == ["Hello there."] and "UTF-8" in found.problems[0]
