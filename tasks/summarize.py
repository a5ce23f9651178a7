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
from pipeline.exports import document, video
from pipeline.exports.folder import ResultFolder, parse_formats
from pipeline.media.probe import check_readable
from pipeline.summary.compatibility import choose_checkpoint, video_features
from tasks.analysis import DetectRegions, Probe, SampleFrames
from tasks.base import PathParameter, Request
from tasks.guides import FindKeywords
from tasks.scoring import ScoreFrames, SelectShots


class SummarizeVideo(Request):
    video = PathParameter(description="the video to summarize")
    length = luigi.Parameter(default=DEFAULT_LENGTH, description="15%%, 30s, 2m or 1:30")
    formats = luigi.Parameter(default="", description="files to write, with commas, or all")
    out = PathParameter(default="summaries", description="folder for the results")
    guide = luigi.Parameter(default="", description="none, words or sentences")
    title = luigi.Parameter(default="", description="the video's title, as the guide")
    captions = PathParameter(default="", description="a text, SRT or VTT file, as the guide")
    checkpoint = PathParameter(default="", description="weights from 'videograph train summary'")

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
        selection = self._selection()
        return [selection, *map(selection.clone, (Probe, SampleFrames, ScoreFrames, FindKeywords))]

    def is_done(self) -> bool:
        return not self._results().stale_names()

    def finish(self) -> None:
        source, stage, results = Path(self.video), self._selection(), self._results()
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
                    timeline,
                    stage.clone(DetectRegions).entry.load(Regions),
                    stage.clone(FindKeywords).entry.load(Keywords),
                    stage.clone(ScoreFrames).entry.load(Scores),
                    selection,
                    drafts / document.NAME,
                )
            check_unchanged(source, Path(self.cache), stage.content)

    def outcome(self) -> str:
        return "\n".join(str(self.folder / name) for name in parse_formats(self.formats))

    def _results(self) -> ResultFolder:
        selection = self._selection()
        keywords = selection.clone(FindKeywords).entry.key
        keys = {
            video.NAME: make_key(video.VERSION, selection.entry.key),
            document.NAME: make_key(document.VERSION, selection.entry.key, keywords, self.video),
        }
        return ResultFolder(self.folder, {name: keys[name] for name in parse_formats(self.formats)})

    def _selection(self) -> SelectShots:
        guide, texts = self._guide()
        checkpoint = choose_checkpoint(self.checkpoint, guide, video_features(self.backend))
        if checkpoint.config.guide == "title" and not texts:
            raise InputError("the title guide needs the video's title; give it with --title")
        return self.clone(
            SelectShots,
            content=content_hash(Path(self.video), Path(self.cache)),
            checkpoint=str(checkpoint.path),
            weights=checkpoint.digest,
            texts=texts,
            regions=max(self.regions, checkpoint.config.objects),
        )

    def _guide(self) -> tuple[str, list[str]]:
        """The kind of guide that the flags ask for, if any, and the user's own text for it."""
        title = " ".join(self.title.split())
        asked = {self.guide, title and "title", self.captions and "sentences"} - {""}
        if len(asked) > 1:
            raise InputError("--guide, --title and --captions each choose the guide; give only one")
        texts = read_captions(Path(self.captions)) if self.captions else [title] if title else []
        return next(iter(asked), ""), texts
