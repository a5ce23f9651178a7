"""Whisper: the words in up to 30 s of sound, each with its time.

It runs on the CPU, and its libraries are imported only when there is something to hear.
"""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from videograph.models.errors import ModelError
from videograph.models.runtime.cores import usable_cores
from videograph.models.runtime.onnx_runner import import_onnxruntime, input_name
from videograph.models.runtime.store import HubModel, artifact_folder, make_once
from videograph.models.speech.voice import SAMPLE_RATE

WINDOW_SECONDS = 30
_FILES = (
    *("config.json", "generation_config.json", "model.safetensors"),
    *("tokenizer.json", "tokenizer_config.json"),
)
MODELS = {
    "tiny": HubModel("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af", _FILES),
    "base": HubModel("openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb", _FILES),
    "small": HubModel("openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d", _FILES),
}
ENCODER_FILE = "encoder.onnx"
_CONVERSION_VERSION = "2"  # raise it when a converted model would differ
_MOST_LANES = 4  # threads that each take a batch of windows
# A window takes 18, 37 or 111 MB while it is decoded.
_WINDOWS_AT_ONCE = {"tiny": 12, "base": 8, "small": 2}
_HOP_SAMPLES = 160  # between the columns of a spectrogram
_ALIGNMENT_STEP_SECONDS = 0.02
_MOST_TOKENS = 224  # that Whisper writes for one window


@dataclass(frozen=True)
class Reading:
    """What Whisper heard in one window."""

    text: str
    tokens: list[int]
    log_probability: float  # the mean over its tokens
    no_speech_probability: float
    is_cut_short: bool  # it ran into the limit of tokens


@dataclass(frozen=True)
class Whisper:
    size: str
    number_type: str = "int8"  # or float32

    def __post_init__(self) -> None:
        if self.size not in MODELS:
            raise ModelError(
                f"--speech-model {self.size!r:.40} is unknown; use {', '.join(MODELS)}"
            )

    @property
    def identity(self) -> str:
        return MODELS[self.size].identity

    def prepare(self) -> Path:
        """The converted model's folder. The first call downloads and converts it."""
        folder = artifact_folder("whisper", self.identity, self.number_type, _CONVERSION_VERSION)
        return make_once(folder, self._convert)

    def load(self) -> "Recognizer":
        return _recognizer(self, usable_cores())

    def _convert(self, folder: Path) -> None:
        command = [sys.executable, "-P", "-m", "videograph.models.speech.conversion"]
        command += [str(MODELS[self.size].download()), str(folder), self.number_type]
        ended = subprocess.run(command, capture_output=True, errors="replace", check=False)
        if ended.returncode:
            reason = ended.stderr.strip().rpartition("\n")[2] or "it was stopped"
            raise ModelError(
                f"cannot convert whisper-{self.size} ({reason:.200}); "
                "check the disk and memory, then run again"
            )


class Recognizer:
    """Up to `lanes` threads may call it at once, each with up to `batch_size` windows."""

    def __init__(self, whisper: Whisper, cores: int) -> None:
        import ctranslate2
        from faster_whisper.feature_extractor import FeatureExtractor
        from tokenizers import Tokenizer

        folder, windows_at_once = whisper.prepare(), _WINDOWS_AT_ONCE[whisper.size]
        self.lanes = min(cores, _MOST_LANES, windows_at_once)
        self.batch_size = windows_at_once // self.lanes
        self._encoder = _open_encoder(folder / ENCODER_FILE, cores - self.lanes + 1)
        self._model = ctranslate2.models.Whisper(
            str(folder), inter_threads=self.lanes, intra_threads=cores // self.lanes
        )
        self._as_tensor = ctranslate2.StorageView.from_array
        self._spectrogram = FeatureExtractor()
        self._vocabulary = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def encode(self, samples: np.ndarray) -> np.ndarray:
        """The encoder's view of one window, (1500, width). All the other methods take these."""
        padded = np.pad(samples, (0, WINDOW_SECONDS * SAMPLE_RATE - len(samples)))
        columns = self._spectrogram(padded, padding=0)
        return self._encoder.run(None, {input_name(0): columns[None]})[0][0]

    def languages(self, encoded: np.ndarray) -> dict[str, float]:
        """The probability of each language, by its code."""
        found = self._model.detect_language(self._as_tensor(encoded[None]))[0]
        return {token.strip("<|>"): probability for token, probability in found}

    def read(
        self, encoded: Sequence[np.ndarray], language: str, most_tokens: int = _MOST_TOKENS
    ) -> list[Reading]:
        """Decodes windows as one batch, which takes half the time of one by one."""
        tokenizer = self._tokenizer(language)
        results = self._model.generate(
            self._as_tensor(np.stack(encoded)),
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps]] * len(encoded),
            beam_size=1,
            max_length=2 * most_tokens,  # CTranslate2 keeps half of it for a prompt
            return_scores=True,
            return_no_speech_prob=True,
        )
        readings = []
        for result in results:
            tokens = [token for token in result.sequences_ids[0] if token < tokenizer.eot]
            is_cut_short = len(result.sequences_ids[0]) >= most_tokens - 1
            scores = result.scores[0], result.no_speech_prob
            readings.append(Reading(tokenizer.decode(tokens), tokens, *scores, is_cut_short))
        return readings

    def time_words(
        self, encoded: np.ndarray, seconds: float, reading: Reading, language: str
    ) -> tuple[list[str], np.ndarray]:
        """The words, each with the space before it, and the edges between them in seconds.

        Times come from where the decoder attends, within the `seconds` of the window that are
        sound. Punctuation marks count as words.
        """
        tokenizer, tokens = self._tokenizer(language), reading.tokens
        columns = round(seconds * SAMPLE_RATE / _HOP_SAMPLES)
        [found] = self._model.align(
            self._as_tensor(encoded[None]), tokenizer.sot_sequence, [tokens], columns
        )
        token_numbers, steps = np.array(found.alignments).T
        words, word_tokens = tokenizer.split_to_word_tokens(tokens)
        first_tokens = np.cumsum([0, *map(len, word_tokens)])
        places = np.searchsorted(token_numbers, first_tokens).clip(max=len(steps) - 1)
        return words, steps[places] * _ALIGNMENT_STEP_SECONDS

    def _tokenizer(self, language: str) -> Any:
        from faster_whisper.tokenizer import Tokenizer

        return Tokenizer(self._vocabulary, True, "transcribe", language)


def _open_encoder(path: Path, threads: int) -> Any:
    """A caller's own thread counts as one of `threads`, and all callers share the rest."""
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_cpu_mem_arena = False  # the decoder needs the memory between calls
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


@lru_cache(maxsize=1)
def _recognizer(whisper: Whisper, cores: int) -> Recognizer:
    return Recognizer(whisper, cores)
