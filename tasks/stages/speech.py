"""The stages that hear a video: where there is a voice, its subtitles, and what is said."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import luigi

from videograph.data.cache.content import SourceFile
from videograph.data.cache.entries import EntryWriter
from videograph.data.languages import parse_language
from videograph.data.records.speech import Subtitles, Transcript, VoiceActivity
from videograph.data.sidecars import language_of_sidecar
from videograph.models.speech.whisper import Whisper
from videograph.pipeline.options import SpeechOptions
from videograph.pipeline.progress import Progress
from videograph.pipeline.speech import subtitle_sources, transcription, voice
from videograph.pipeline.speech.sentences import no_transcript
from videograph.pipeline.speech.subtitles import transcript_of_cues
from videograph.tasks.parameters import with_options
from videograph.tasks.stages.base import Record, Stage
from videograph.tasks.stages.vision import Probe, SampleFrames


@with_options(SpeechOptions)
class SpeechStage(Stage[Record]):
    """A stage that builds on the transcript. It has all the parameters that `Transcribe` needs."""

    audio_track = luigi.IntParameter(default=0)
    sidecars = luigi.ListParameter(default=(), description="the path and hash of each")
    timed_captions = luigi.ListParameter(default=(), description="the same, from --captions")

    @property
    def language_code(self) -> str:
        return parse_language(self.language)


class DetectSpeech(Stage[VoiceActivity]):
    audio_track = luigi.IntParameter(default=0)

    stage, version = "voice", voice.VERSION
    activity, cost = "Listening for speech", 2

    @staticmethod
    def compute(
        source: SourceFile,
        info: Probe,
        frames: SampleFrames,
        audio_track: int,
        writer: EntryWriter,
        progress: Progress,
    ) -> VoiceActivity:
        heard = info.load().with_audio_track(audio_track)
        blocks = voice.decoded_blocks(source.path, heard, frames.load(), writer.scratch, progress)
        with writer.entry.beside(voice.SOUND).writing() as sound:
            found = voice.detect_voice(blocks, sound)
            source.check_unchanged()
        return found


@dataclass(frozen=True)
class SubtitleFile:
    file: SourceFile
    language: str


class FindSubtitles(SpeechStage[Subtitles]):
    stage, version = "subtitles", subtitle_sources.VERSION

    @cached_property
    def files(self) -> list[SubtitleFile]:
        return [
            SubtitleFile(
                SourceFile(Path(path), content, Path(self.cache)),
                "" if self.timed_captions else language_of_sidecar(Path(path), Path(self.video)),
            )
            for path, content in self.timed_captions or self.sidecars
        ]

    @property
    def only_files(self) -> bool:
        return bool(self.timed_captions)

    @staticmethod
    def compute(
        source: SourceFile,
        info: Probe,
        frames: SampleFrames,
        files: list[SubtitleFile],
        language_code: str,
        only_files: bool,
    ) -> Subtitles:
        named = [(subtitles.file.path, subtitles.language) for subtitles in files]
        found = subtitle_sources.find_subtitles(
            source.path, info.load(), frames.load(), named, language_code, only_files
        )
        for read in (source, *(subtitles.file for subtitles in files)):
            read.check_unchanged()
        return found


@dataclass(frozen=True)
class Hearing:
    """What a transcript is made from."""

    frames: SampleFrames
    voice: DetectSpeech
    subtitles: FindSubtitles
    whisper: Whisper
    language: str


class Transcribe(SpeechStage[Transcript]):
    """It is empty with no speech and no subtitles, and under --ignore-speech."""

    stage, version = "transcript", transcription.VERSION
    activity, cost = "Transcribing", 15

    @property
    def hearing(self) -> Hearing | None:
        if self.ignore_speech:
            return None
        whisper = Whisper(self.speech_model, "float32" if self.precision == "fp32" else "int8")
        stages = self.clone(SampleFrames), self.clone(DetectSpeech), self.clone(FindSubtitles)
        return Hearing(*stages, whisper, self.language_code)

    @staticmethod
    def compute(hearing: Hearing | None, progress: Progress) -> Transcript:
        if hearing is None:
            return no_transcript()
        heard, subtitles, language = (
            hearing.voice.load(),
            hearing.subtitles.load(),
            hearing.language,
        )
        is_translation = language and subtitles.language not in ("", language)
        if not len(heard.start_seconds) or (subtitles.texts and not is_translation):
            cues = subtitle_sources.cues_of(subtitles)
            transcript = transcript_of_cues(cues, heard, subtitles.language or language)
        else:
            sound = voice.VoicedSound(hearing.voice.entry.beside(voice.SOUND))
            recognizer = hearing.whisper.load()
            transcript = transcription.transcribe(
                heard, sound.between, recognizer, language, progress
            )
        return transcript.until(hearing.frames.load().duration_seconds)
