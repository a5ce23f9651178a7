"""Edits by hand beside the commands: each sees the other's, and neither overwrites it."""

import json
import shutil
from pathlib import Path

import pytest

import tasks
from tests.media.clock import assert_shows
from tests.support import LUIGI, run, snapshot
from tests.web.editing_footage import VIDEO, analysed_clock, footage, frames_in  # noqa: F401
from videograph.data.errors import InputError
from videograph.data.results.cuts import CUT_FILE, CutChangedError, read_cut
from videograph.data.results.history import History
from videograph.pipeline.exports import document
from videograph.tasks.requests import edit_summary
from videograph.tasks.requests.edit_summary import OpenSummary, PrepareSummary
from videograph.tasks.requests.open_cut import exported_file
from videograph.tasks.requests.summarize_video import SummarizeVideo
from videograph.tasks.running import build_here, fresh_tasks

pytestmark = pytest.mark.usefixtures("footage")


def summarize(path=VIDEO, **options):
    return tasks.summarize(path, **{"cache": "cache", "formats": "json"} | options)


def shots(**options):
    return [(shot.start_seconds, shot.end_seconds) for shot in summarize(**options).shots]


@fresh_tasks()
def opened(history=None):
    return OpenSummary.of(SummarizeVideo(video=VIDEO, cache="cache"), history or History())


@fresh_tasks()
def prepare():
    build_here([PrepareSummary(video=VIDEO, cache="cache", formats="json")])


def spans(summary=None):
    summary = summary or opened()
    return summary.stored.cut.spans_of(summary.content)


def edited():
    """At 5 s, with a piece that starts in the middle of a sentence."""
    prepare()
    summary = opened()
    summary.edit(summary.editor.fit, "5s")
    summary.edit(summary.editor.add, 1)
    summary.edit(summary.editor.trim, 0, "start", 1)
    return summary


def test_the_page_opens_the_commands_summary_whatever_its_options():
    assert opened() is None
    made, before = shots(length="7s", guide="none"), snapshot("summaries")
    shutil.rmtree("cache/shots")
    edit_summary._analyses.clear()
    assert opened() is None
    prepare()
    assert (spans(), opened().length) == (made, "7s") and snapshot("summaries") == before

    (summary := opened()).edit(summary.editor.fit, "5s")
    assert spans() == shots(length="5s", out="elsewhere") != made


def test_edits_outlast_a_folder_run_at_any_length():
    pieces = spans(edited())
    Path("settings.toml").write_text('length = "2s"')
    for options in ({}, {"length": "9s", "guide": "none"}, {"config": "settings.toml"}):
        (video,) = summarize("videos", formats="mp4", **options).videos
        assert video.results == Path("summaries/day 1/clock.mp4.summary").absolute()
        assert spans() == pieces and opened().folder == video.results
    assert_shows(video.results / "summary.mp4", frames_in(pieces))
    assert not Path("summaries/clock.mp4.summary").exists()

    before = snapshot("summaries/day 1")
    summarize("videos", formats="mp4", config="settings.toml")
    assert snapshot("summaries/day 1") == before

    (summary := opened()).edit(summary.editor.add, 10)
    summary.edit(summary.editor.trim, 0, "end", pieces[0][1] - 0.4)
    with pytest.raises(InputError, match="not up to date"):
        exported_file(summary.folder, "summary.mp4")
    summarize("videos", formats="mp4", config="settings.toml")
    assert_shows(exported_file(summary.folder, "summary.mp4"), frames_in(spans(summary)))


def test_only_a_length_given_for_this_video_replaces_the_pages():
    pieces = spans(edited())
    Path("settings.toml").write_text('length = "9s"')
    assert shots() == shots(config="settings.toml") == shots(length="0:05") == pieces
    flags = ["--cache", "cache", "--formats", "json", "--config", "settings.toml"]
    said = run("videograph", "summarize", VIDEO, *flags).stderr
    assert spans() == pieces and "your corrections: length 5s; keep" in said

    run(*LUIGI, VIDEO, *flags[:4], "--length", "9s")
    longer = spans()
    assert set(frames_in(pieces)) < set(frames_in(longer)) and opened().length == "9s"
    assert round(25 * pieces[0][0]) - 1 not in frames_in(longer)
    summarize("videos", length="2s")
    assert spans() == longer
    assert shots(reset=True) == shots(out="elsewhere") and not opened().corrections


def test_a_commands_drop_disturbs_no_other_edit_and_cannot_be_undone_unseen():
    summary = edited()
    pieces, history = spans(summary), summary._history
    assert opened(history).possible_steps()["undo"]
    after = shots(drop=[pieces[-1]])
    assert pieces[0] in after and pieces[-1] not in after and spans() == after
    for stale in (summary.undo, lambda: summary.edit(summary.editor.drop, *pieces[0])):
        with pytest.raises(CutChangedError):
            stale()
    assert spans() == after and not opened(history).possible_steps()["undo"]


def test_a_command_starts_again_from_an_edit_that_is_made_while_it_exports(monkeypatch):
    summary, as_document, seen = edited(), document.as_document, []

    def edit_meanwhile(exported):
        if not seen:
            summary.edit(summary.editor.keep, 0, 0.2)
        seen.append(exported.spans)
        return as_document(exported)

    monkeypatch.setattr(document, "as_document", edit_meanwhile)
    result = summarize(keep=[(11.6, 12)])
    listed = json.loads(result.files["summary.json"].read_text())["shots"]
    assert len(seen) == 2 and (listed[0]["start"], listed[-1]["end"]) == (0, 12)


def test_forgotten_edits_leave_the_cut_that_the_files_hold():
    made = shots(length="7s")
    edited()
    assert shots(length="7s", reset=True) == made == spans()
    edited().start_over()
    assert spans() != made and shots(length="7s") == made == spans()
    Path("summaries/clock.mp4.summary", CUT_FILE).unlink()
    prepare()
    assert spans() == shots()


def test_undo_and_redo_go_through_every_stored_cut():
    prepare()
    summary = opened()
    states = [read_cut(summary.folder)]
    for edit in (lambda: summary.edit(summary.editor.fit, "9s"), summary.start_over):
        edit()
        states.append(read_cut(summary.folder))
    assert states[2].cut == states[0].cut != states[1].cut
    for step, index in ((summary.undo, 1), (summary.undo, 0), (summary.redo, 1)):
        step()
        assert read_cut(summary.folder) == states[index]
    summary.edit(summary.editor.fit, "5s")
    assert summary.possible_steps() == {"undo": True, "redo": False}


def test_a_cut_of_format_1_opens_and_is_edited():
    made = shots(length="5s", keep=[(9.2, 11.2)])
    path = Path("summaries/clock.mp4.summary", CUT_FILE)
    stored = json.loads(path.read_text())
    fields = "source", "start_seconds", "end_seconds", "score"
    pieces = [{name: piece[name] for name in fields} for piece in stored["pieces"]]
    del stored["length"]
    path.write_text(json.dumps(stored | {"format": 1, "pieces": pieces}))
    assert spans() == made and opened().corrections.keep == ((9.2, 11.2),)
    (summary := opened()).edit(summary.editor.drop, *made[0])
    assert shots() == made[1:] and json.loads(path.read_text())["format"] == 2
