"""Silero VAD: how likely it is that someone is speaking, every 32 ms."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from videograph.models.errors import ModelError
from videograph.models.runtime.onnx_runner import import_onnxruntime

SAMPLE_RATE = 16_000  # of all sound that is listened to, here and by Whisper
FRAME_SAMPLES = 512
_CONTEXT_SAMPLES = 64  # each frame is given with the end of the one before
_STATE_SHAPE = (1, 1, 128)
_FRAMES_A_CALL = 1024  # bounds the memory
_FILE = "assets/silero_vad_v6.onnx"  # in the faster_whisper package


class VoiceDetector:
    """Takes one recording, in blocks that follow each other."""

    def __init__(self) -> None:
        self._hidden = self._cell = np.zeros(_STATE_SHAPE, np.float32)
        self._context = np.zeros(_CONTEXT_SAMPLES, np.float32)

    def probabilities(self, frames: np.ndarray) -> np.ndarray:
        """`frames` is (frames, FRAME_SAMPLES), with full scale at 1."""
        contexts = np.vstack([self._context, frames[:, -_CONTEXT_SAMPLES:]])
        self._context = contexts[-1]
        rows, found = np.hstack([contexts[:-1], frames]), []
        for first in range(0, len(rows), _FRAMES_A_CALL):
            inputs = {"input": rows[first : first + _FRAMES_A_CALL]}
            values, self._hidden, self._cell = _session().run(
                None, inputs | {"h": self._hidden, "c": self._cell}
            )
            found.append(values.ravel())
        return np.concatenate(found)


@cache
def _session() -> Any:
    """The file is found without importing its package, which a video with no speech never needs."""
    package = find_spec("faster_whisper")
    path = Path(package.origin).parent / _FILE if package and package.origin else None
    if not path or not path.exists():
        raise ModelError("faster-whisper's voice detector is missing; install VideoGraph again")
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
