"""The encoders of a process. Each is made once, so its network is loaded once."""

from functools import cache

from data.errors import InputError
from data.vocabulary import object_names
from models.encoders.backend import DEVICES, PRECISIONS, Backend, choose_backend
from models.encoders.captioner import Captioner
from models.encoders.clip import Clip
from models.encoders.detector import MAX_REGIONS, Detector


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
