"""SummarizeVideo: checks what the user asked for, and exports the results."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import luigi

from videograph.data.cache.content import check_unchanged, content_hash
from videograph.data.cache.entries import make_key
from videograph.data.captions import read_captions
from videograph.data.errors import InputError
from videograph.data.files import check_writable, sweep
from videograph.data.length import DEFAULT_LENGTH, Length
from videograph.data.records.search import Moments
from videograph.data.records.summary import Scores, Selection
from videograph.data.records.video import Timeline, VideoInfo
from videograph.data.records.vision import Keywords, Regions, Shots
from videograph.data.videos import RESULT_SUFFIX
from videograph.models.videograph.config import USER_GUIDES
from videograph.pipeline.exports import document, stills
from videograph.pipeline.exports.folder import ResultFolder, read_receipt
from videograph.pipeline.exports.formats import FORMATS, parse_formats
from videograph.pipeline.exports.matches import no_match
from videograph.pipeline.exports.summary import Summary
from videograph.pipeline.media.probe import check_readable
from videograph.pipeline.search.clips import clean_query
from videograph.pipeline.summary.compatibility import choose_checkpoint, video_features
from videograph.pipeline.summary.corrections import Corrections
from videograph.tasks.stages.base import Request
from videograph.tasks.stages.guides import FindKeywords
from videograph.tasks.stages.matching import MatchQuery, match_settings
from videograph.tasks.stages.parameters import CountParameter, PathParameter
from videograph.tasks.stages.scoring import FindShots, ScoreFrames, SelectShots
from videograph.tasks.stages.vision import DetectRegions, Probe, SampleFrames

_SOURCES = (Probe, SampleFrames, DetectRegions, FindKeywords, ScoreFrames, FindShots)


class Summarize(Request):
    """The settings that one video and a folder share."""

    query = luigi.Parameter(default="", description="summarize only what this describes")
    length = luigi.Parameter(default=DEFAULT_LENGTH, description="15%%, 30s, 2m or 1:30")
    formats = luigi.Parameter(default="", description="files to write, with commas, or all")
    out = PathParameter(default="summaries", description="folder for the results")
    guide = luigi.Parameter(default="", description="none, words or sentences")
    title = luigi.Parameter(default="", description="the video's title, as the guide")
    captions = PathParameter(default="", description="a text, SRT or VTT file, as the guide")
    checkpoint = PathParameter(default="", description="weights from 'videograph train summary'")
    moment_checkpoint = PathParameter(default="", description="the QD-DETR for --query")
    keep = luigi.Parameter(default="", description="time ranges that must be in, as 1:05-1:20,...")
    drop = luigi.Parameter(default="", description="time ranges that must be left out")
    audio_track = CountParameter(default=0, description="which sound to use, counting from 1")
    json = luigi.BoolParameter(description="print the result as JSON")
    force = luigi.BoolParameter(description="redo every stage, even if it is cached")
    dry_run = luigi.BoolParameter(description="say what would be done, and do nothing")

    def check_settings(self) -> None:
        Length.parse(self.length)
        Corrections.parse(self.keep, self.drop)
        super().check_settings()
        check_writable(Path(self.out), "--out")
        sweep(Path(self.out))

    def selection_for(self, video: str, content: str) -> SelectShots:
        guide, texts = self._guide()
        checkpoint = choose_checkpoint(
            self.checkpoint, guide, video_features(self.backend, self.region_detector)
        )
        if (kind := checkpoint.config.guide) in USER_GUIDES and not texts:
            raise InputError(f"the {kind} guide needs its text; give it with --{kind}")
        return self.clone(
            SelectShots,
            video=video,
            content=content,
            checkpoint=str(checkpoint.path),
            weights=checkpoint.digest,
            texts=texts,
            regions=max(self.regions, checkpoint.config.objects),
            **(match_settings(self, self.query, self.moment_checkpoint) if self.query else {}),
        )

    def export_keys(self, selection: SelectShots) -> dict[str, str]:
        names, keywords = parse_formats(self.formats), selection.clone(FindKeywords).entry.key
        inputs = [selection.entry.key, keywords, selection.video, self.audio_track]
        # A report has a player only if there is a video to play.
        extras = {"report.html": "summary.mp4" in names}
        return {name: make_key(FORMATS[name].version, inputs, extras.get(name)) for name in names}

    def _guide(self) -> tuple[str, list[str]]:
        """The kind of guide that the flags ask for, if any, and the user's own text for it."""
        title = " ".join(self.title.split())
        asked = {title and "title", self.captions and "sentences", self.query and "query"} - {""}
        if len(asked) > 1:
            raise InputError("--query, --title and --captions each guide the summary; give one")
        text = clean_query(self.query) if self.query else title.encode(errors="replace").decode()
        texts = read_captions(Path(self.captions)) if self.captions else [text] if text else []
        return next(iter(asked), self.guide), texts


class SummarizeVideo(Summarize):
    video = PathParameter(description="the video to summarize")
    name = luigi.Parameter(default="", description="its path under --out (default: its file name)")

    activity, cost = "Exporting", 20

    def selection(self) -> SelectShots:
        return self.selection_for(self.video, content_hash(Path(self.video), Path(self.cache)))

    def results(self) -> ResultFolder:
        keys, path = self.export_keys(selection := self.selection()), self._folder
        if self.name:  # it has a place in a folder's index
            keys[stills.THUMBNAIL] = make_key(
                stills.VERSION, selection.clone(ScoreFrames).entry.key
            )
        has_no_match = self._has_no_match()
        # With no match, an earlier query's video must not pass for this one's.
        unmade = [name for name, own in FORMATS.items() if own.needs_shots and has_no_match]
        wanted = {name: key for name, key in keys.items() if name not in unmade}
        empty_key = selection.entry.key if has_no_match else ""
        return ResultFolder(Path(self.out), path, wanted, unmade, empty_key)

    def plan(self) -> list[Any]:
        check_readable(Path(self.video))
        self.check_settings()
        self.results().check_spares(Path(self.video))
        selection = self.selection()
        return [selection, *map(selection.clone, _SOURCES)]

    def is_done(self) -> bool:
        return self.dry_run or (self._forced and not self._stale_names())

    def finish(self) -> None:
        results, summary = self.results(), self.summary()
        stale = results.stale_names()
        with results.publishing() as drafts:
            for name in stale:
                FORMATS[name].write(summary, drafts / name, self.report)
            check_unchanged(summary.source, Path(self.cache), self.selection().content)

    def summary(self) -> Summary:
        stage = self.selection()
        info, frames, regions, keywords, scores, shots = (
            stage.clone(kind).entry for kind in _SOURCES
        )
        return Summary(
            Path(self.video),
            stage.query or None,
            info.load(VideoInfo).with_audio_track(self.audio_track),
            frames.load(Timeline),
            regions.load(Regions),
            keywords.load(Keywords),
            scores.load(Scores),
            stage.entry.load(Selection),
            shots.load(Shots).edge_seconds,
            frames,
            stage.clone(MatchQuery).entry.load(Moments) if self.query else None,
            parse_formats(self.formats),
        )

    def repaired_summary(self) -> Summary:
        """Also when the cache has dropped what the results were made from."""
        return self.with_repairs(self.summary)

    def files(self) -> dict[str, Path]:
        results = self.results()
        return {name: results.path / name for name in results.keys}

    def details(self) -> dict[str, Any]:
        """What a folder's index says of this video."""
        # Publishing clears the note, so one that is there describes these very files.
        if kept := read_receipt(self._folder)["note"].get("details"):
            return dict(kept)
        summary = self.repaired_summary()
        return {
            "duration": summary.timeline.duration_seconds,
            "summary_duration": round(summary.selection.duration_seconds, 3),
            "keywords": summary.keywords,
            "damage": summary.timeline.damage or None,
        }

    def outcome(self) -> str:
        results = self.results()
        if self.dry_run:
            stale = list(results.keys) if self.force else self._stale_names()
            stages = [task.stage for task in self.upstream() if self.force or not task.complete()]
            return f"Would make: {', '.join(sorted(stages) + stale)}" if stale else "Nothing to do."
        files = {name: str(path) for name, path in self.files().items()}
        if self.json:
            return json.dumps(document.as_document(self.repaired_summary()) | {"files": files})
        lines = list(files.values())
        return "\n".join([no_match(self.query), *lines] if self._has_no_match() else lines)

    @property
    def _folder(self) -> Path:
        return Path(self.out, (self.name or Path(self.video).name) + RESULT_SUFFIX)

    def _stale_names(self) -> list[str]:
        results = self.results()
        return results.stale_names() + results.leftovers()

    def _has_no_match(self) -> bool:
        if not self.query:
            return False
        selection = self.selection()
        if selection.complete():
            return not len(selection.entry.load(Selection).scores)
        return read_receipt(self._folder)["no_match"] == selection.entry.key  # it was evicted

    @cached_property
    def _forced(self) -> bool:
        """Drops the video's results, once, if asked to."""
        if self.force:
            self.results().disown()
            for task in self.upstream():
                task.entry.path.unlink(missing_ok=True)
        return True
