"""The encoders of a process. Each is made once, so its network is loaded once."""

from functools import cache
from pathlib import Path

from videograph.data.cache.content import content_hash
from videograph.data.cache.entries import make_key
from videograph.data.captions import read_lines
from videograph.data.errors import InputError
from videograph.data.vocabulary import object_names
from videograph.models.captioning.captioner import Captioner
from videograph.models.detection.bottom_up import BottomUpDetector, require_detectron2
from videograph.models.detection.detector import MAX_REGIONS, Detector
from videograph.models.embedding.clip import Clip
from videograph.models.runtime.backend import DEVICES, PRECISIONS, Backend, choose_backend

AnyDetector = Detector | BottomUpDetector


def backend_for(device: str, precision: str) -> Backend:
    for flag, value, choices in (("device", device, DEVICES), ("precision", precision, PRECISIONS)):
        if value not in choices:
            raise InputError(f"--{flag} {value!r} is unknown; use one of {', '.join(choices)}")
    return choose_backend(device, precision)


def check_region_count(count: int) -> None:
    if not 1 <= count <= MAX_REGIONS:
        raise InputError(f"--regions {count} is out of range; use 1 to {MAX_REGIONS}")


@cache
def clip_on(backend: Backend) -> Clip:
    return Clip(backend, object_names())


@cache
def detector_on(backend: Backend) -> Detector:
    return Detector(backend, object_names())


@cache
def captioner_on(backend: Backend) -> Captioner:
    return Captioner(backend)


def choose_detector(
    backend: Backend,
    name: str,
    weights: str,
    classes: str,
    config: str,
    proposals: int,
    cache_folder: Path,
) -> AnyDetector:
    if name == "owlvit" and not (weights or classes or config):
        return detector_on(backend)
    if name != "bottom-up":
        raise InputError(
            "--detector is owlvit or bottom-up, and only bottom-up takes files; check it"
        )
    require_detectron2()
    files = {"--detector-weights": weights, "--detector-classes": classes}
    for flag, path in (files | ({"--detector-config": config} if config else {})).items():
        if not Path(path).is_file():
            raise InputError(f"--detector bottom-up needs {flag}; give it the path of that file")
    if not proposals:
        raise InputError("--detector-proposals is 0; give 1 or more")
    digest = make_key(
        [content_hash(Path(path), cache_folder) for path in (weights, classes, config) if path]
    )
    return _bottom_up(backend, weights, classes, config, proposals, digest)


@cache
def _bottom_up(
    backend: Backend, weights: str, classes: str, config: str, proposals: int, digest: str
) -> BottomUpDetector:
    names = [
        line.split(",")[0].strip() for line in read_lines(Path(classes))
    ]  # others are synonyms
    files = Path(weights), Path(config) if config else None
    return BottomUpDetector(backend, names, *files, proposals, digest)
