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
from videograph.models.detection.owlvit import OwlVitDetector
from videograph.models.detection.patch_detector import PatchDetector
from videograph.models.detection.regions import MAX_REGIONS
from videograph.models.embedding.clip import Clip
from videograph.models.embedding.specs import ENCODER
from videograph.models.runtime.backend import DEVICES, PRECISIONS, Backend, choose_backend

SeparateDetector = OwlVitDetector | BottomUpDetector  # these make their own pass over the pictures
AnyDetector = PatchDetector | SeparateDetector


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
    return Clip(ENCODER, backend)


@cache
def detector_on(backend: Backend) -> PatchDetector:
    return PatchDetector(clip_on(backend), object_names())


@cache
def owlvit_on(backend: Backend) -> OwlVitDetector:
    return OwlVitDetector(backend, object_names())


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
    """Without a checkpoint to choose for it, `auto` is the patch detector."""
    if name in ("auto", "patches", "owlvit") and not (weights or classes or config):
        return owlvit_on(backend) if name == "owlvit" else detector_on(backend)
    if name != "bottom-up":
        raise InputError(
            "--detector is auto, patches, owlvit or bottom-up, "
            "and only bottom-up takes files; check it"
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
    # After its first name, a line lists synonyms.
    names = [line.split(",")[0].strip() for line in read_lines(Path(classes))]
    files = Path(weights), Path(config) if config else None
    return BottomUpDetector(backend, names, *files, proposals, digest)
