"""SummarizeVideo: checks what the user asked for, and exports the results."""

from pathlib import Path
from typing import Any

import luigi

from data.cache import make_key
from data.captions import read_captions
from data.content import check_unchanged, content_hash
from data.errors import InputError
from data.files import check_writable
from data.length import DEFAULT_LENGTH, Length
from data.records import Keywords, Regions, Scores, Selection, Timeline, VideoInfo
from data.videos import RESULT_SUFFIX
from models.videograph.config import USER_GUIDES
from pipeline.exports import document, video
from pipeline.exports.folder import ResultFolder, parse_formats
from pipeline.exports.matches import no_match
from pipeline.media.probe import check_readable
from pipeline.moments.clips import clean_query
from pipeline.summary.compatibility import choose_checkpoint, video_features
from tasks.analysis import DetectRegions, Probe, SampleFrames
from tasks.base import PathParameter, Request
from tasks.guides import FindKeywords
from tasks.matching import match_settings
from tasks.scoring import ScoreFrames, SelectShots


class SummarizeVideo(Request):
    video = PathParameter(description="the video to summarize")
    query = luigi.Parameter(default="", description="summarize only what this describes")
    length = luigi.Parameter(default=DEFAULT_LENGTH, description="15%%, 30s, 2m or 1:30")
    formats = luigi.Parameter(default="", description="files to write, with commas, or all")
    out = PathParameter(default="summaries", description="folder for the results")
    guide = luigi.Parameter(default="", description="none, words or sentences")
    title = luigi.Parameter(default="", description="the video's title, as the guide")
    captions = PathParameter(default="", description="a text, SRT or VTT file, as the guide")
    checkpoint = PathParameter(default="", description="weights from 'videograph train summary'")
    moment_checkpoint = PathParameter(default="", description="the QD-DETR for --query")

    activity, cost = "Exporting", 20

    @property
    def folder(self) -> Path:
        return Path(self.out, Path(self.video).name + RESULT_SUFFIX)

    def plan(self) -> list[Any]:
        Length.parse(self.length)
        check_readable(Path(self.video))
        self.check_settings()
        check_writable(self.folder, "--out")
        self._results().check_spares(Path(self.video))
        selection = self.selection()
        return [selection, *map(selection.clone, (Probe, SampleFrames, ScoreFrames, FindKeywords))]

    def is_done(self) -> bool:
        results = self._results()
        return self.selection().complete() and not results.stale_names() and not results.leftovers()

    def finish(self) -> None:
        source, stage, results = Path(self.video), self.selection(), self._results()
        stale = results.stale_names()
        timeline = stage.clone(SampleFrames).entry.load(Timeline)
        selection = stage.entry.load(Selection)
        with results.publishing() as drafts:
            if video.NAME in stale:
                info = stage.clone(Probe).entry.load(VideoInfo)
                target = drafts / video.NAME
                video.export_video(source, info, timeline, selection, target, self.report)
            if document.NAME in stale:
                document.export_document(
                    source,
                    stage.query or None,
                    timeline,
                    stage.clone(DetectRegions).entry.load(Regions),
                    stage.clone(FindKeywords).entry.load(Keywords),
                    stage.clone(ScoreFrames).entry.load(Scores),
                    selection,
                    drafts / document.NAME,
                )
            check_unchanged(source, Path(self.cache), stage.content)

    def outcome(self) -> str:
        lines = [str(self.folder / name) for name in self._results().keys]
        return "\n".join([no_match(self.query), *lines] if self._has_no_match() else lines)

    def _has_no_match(self) -> bool:
        entry = self.selection().entry
        return bool(self.query) and entry.exists() and not len(entry.load(Selection).scores)

    def _results(self) -> ResultFolder:
        selection = self.selection()
        keywords = selection.clone(FindKeywords).entry.key
        keys = {
            video.NAME: make_key(video.VERSION, selection.entry.key),
            document.NAME: make_key(document.VERSION, selection.entry.key, keywords, self.video),
        }
        # With no match, an earlier query's video must not pass for this one's.
        unmade = [video.NAME] if self._has_no_match() else []
        names = [name for name in parse_formats(self.formats) if name not in unmade]
        return ResultFolder(self.folder, {name: keys[name] for name in names}, unmade)

    def selection(self) -> SelectShots:
        guide, texts = self._guide()
        checkpoint = choose_checkpoint(self.checkpoint, guide, video_features(self.backend))
        if checkpoint.config.guide in USER_GUIDES and not texts:
            kind = checkpoint.config.guide
            raise InputError(f"the {kind} guide needs its text; give it with --{kind}")
        return self.clone(
            SelectShots,
            content=content_hash(Path(self.video), Path(self.cache)),
            checkpoint=str(checkpoint.path),
            weights=checkpoint.digest,
            texts=texts,
            regions=max(self.regions, checkpoint.config.objects),
            **(match_settings(self, self.query, self.moment_checkpoint) if self.query else {}),
        )

    def _guide(self) -> tuple[str, list[str]]:
        """The kind of guide that the flags ask for, if any, and the user's own text for it."""
        title = " ".join(self.title.split())
        asked = {
            self.guide,
            title and "title",
            self.captions and "sentences",
            self.query and "query",
        } - {""}
        if len(asked) > 1:
            raise InputError(
                "--query, --guide, --title and --captions each choose the guide; give only one"
            )
        text = clean_query(self.query) if self.query else title
        texts = read_captions(Path(self.captions)) if self.captions else [text] if text else []
        return next(iter(asked), ""), texts
