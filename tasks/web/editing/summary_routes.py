"""The routes that open, edit and export a video's summary, by the video's id."""

import io
import threading
from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from videograph.data.records.video import SAMPLES_PER_SECOND
from videograph.pipeline.exports.stills import stills
from videograph.tasks.requests.edit_summary import OpenSummary, loaded_analysis
from videograph.tasks.requests.summarize_video import SummarizeVideo
from videograph.tasks.running import fresh_tasks
from videograph.tasks.web.editing import children
from videograph.tasks.web.editing.common import (
    Fields,
    apply_edit,
    as_seen,
    described,
    download,
    task_values,
)
from videograph.tasks.web.errors import ConflictError, NotFoundError
from videograph.tasks.web.routing import Call, route

_FORMATS = ("summary.mp4", "summary.fcpxml", "summary.otio", "summary.edl")
_CURVE_POINTS = 400  # of the importance that the page draws
_EDGES = ("start", "end")

_tasks_lock = threading.Lock()  # Luigi's register of tasks belongs to the whole process

_ACTIONS: dict[str, Callable[[OpenSummary, Fields], None]] = {
    "keep": lambda summary, given: summary.edit(summary.editor.keep, *given.span()),
    "drop": lambda summary, given: summary.edit(summary.editor.drop, *given.span()),
    "release": lambda summary, given: summary.edit(summary.editor.release, *given.span()),
    "add": lambda summary, given: summary.edit(summary.editor.add, given.seconds("seconds")),
    "trim": lambda summary, given: summary.edit(
        summary.editor.trim,
        given.of_type("piece", int),
        given.one_of("edge", _EDGES),
        given.seconds("seconds"),
    ),
    "nudge": lambda summary, given: summary.edit(
        summary.editor.nudge,
        given.of_type("piece", int),
        given.one_of("edge", _EDGES),
        given.of_type("later", bool),
        given.of_type("by_frame", bool),
    ),
    "fit": lambda summary, given: summary.edit(summary.editor.fit, given.of_type("length", str)),
    "reset": lambda summary, _: summary.start_over(),
}


def open_summary(call: Call) -> Any:
    """Gives the summary with all that is known of its video, or else a job that prepares them."""
    name = call.site.videos.path(call.path["id"]).name
    if summary := _open_if_ready(call):
        return {"name": name, "source": _source(summary), "cut": _cut(summary)}
    values = _task_values(call)
    title, key = f"Summarizing {name}", f"prepare {call.path['id']}"
    job = call.site.jobs.start(title, key, children.prepare_summary, **values)
    return {"name": name, "job": job.as_document()}


def show_cut(call: Call) -> Any:
    return _cut(_open(call))


def edit_cut(call: Call) -> Any:
    apply_edit(call, summary := _open(call), _ACTIONS)
    return _cut(summary)


def export_cut(call: Call) -> Any:
    summary, given = _open(call), Fields(call)
    values = _task_values(call, given.one_of("format", _FORMATS))
    with as_seen(summary, given.of_type("revision", str)):
        summary.approve()
    title = f"Exporting the summary of {call.site.videos.path(summary.content).name}"
    job = call.site.jobs.start(title, _export_key(summary), children.export_summary, **values)
    return {"job": job.as_document(), "cut": _cut(summary)}


def send_export(call: Call) -> Response:
    return download(call, _open(call), _FORMATS, call.site.videos.path(call.path["id"]).stem)


def send_still(call: Call) -> Response:
    """The sample nearest to a time. There are two a second, so even a short piece has its own."""
    if (analysis := loaded_analysis(call.path["key"])) is None:
        raise NotFoundError("that summary is not open; reload the page")
    last = analysis.editor.sample_count - 1
    sample = min(round(SAMPLES_PER_SECOND * call.number("at")), last)
    (picture,) = stills(analysis.frames, [sample], analysis.aspect_ratio)
    picture.save(stream := io.BytesIO(), "JPEG", quality=80)
    headers = {"Cache-Control": "private, max-age=3600"}
    return Response(stream.getvalue(), media_type="image/jpeg", headers=headers)


def _task_values(call: Call, format_name: str = "summary.json") -> dict[str, Any]:
    site, video = call.site, call.site.videos.path(call.path["id"])
    return task_values(
        SummarizeVideo, video=video, out=site.out, cache=site.cache, formats=format_name
    )


def _open_if_ready(call: Call) -> OpenSummary | None:
    with _tasks_lock, fresh_tasks():
        summary = OpenSummary.of(SummarizeVideo(**_task_values(call)), call.site.history)
    if summary and summary.content != call.path["id"]:
        raise ConflictError("that file has changed since it was indexed; index it again")
    return summary


def _open(call: Call) -> OpenSummary:
    if summary := _open_if_ready(call):
        return summary
    raise NotFoundError("that summary, or its analysis, is gone; reload the page to make it again")


def _export_key(summary: OpenSummary) -> str:
    return f"export {summary.content}"


def _source(summary: OpenSummary) -> dict[str, Any]:
    editor = summary.editor
    return {
        "duration": editor.duration_seconds,
        "shape": summary.analysis.aspect_ratio,
        "importance": [round(score, 3) for score in editor.importance(_CURVE_POINTS)],
        "cuts": editor.cut_seconds,
        "pauses": editor.pause_seconds,
        "sentences": [{"start": a, "end": b, "text": text} for a, b, text in editor.sentences],
    }


def _cut(summary: OpenSummary) -> dict[str, Any]:
    corrections, spans = summary.corrections, summary.stored.cut.spans_of(summary.content)
    return described(summary, _FORMATS) | {
        "analysis": summary.analysis.key,
        "export_key": _export_key(summary),
        "pieces": [{"start": start, "end": end} for start, end in spans],
        "keep": corrections.keep,
        "drop": corrections.drop,
        "audio_track": corrections.audio_track,
        "is_corrected": bool(corrections),
        "length": summary.length,
        "budget": summary.budget_seconds,
    }


ROUTES = [
    route("POST", "/api/summaries/{id}/open", open_summary),
    route("GET", "/api/summaries/{id}", show_cut),
    route("POST", "/api/summaries/{id}/edit", edit_cut),
    route("POST", "/api/summaries/{id}/export", export_cut),
    route("GET", "/api/summaries/{id}/exports/{format}", send_export),
    route("GET", "/api/analyses/{key}/still", send_still),
]
