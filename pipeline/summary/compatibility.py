"""Choosing a checkpoint, and refusing one that does not fit the features or the guide."""

from pathlib import Path

from videograph.data.errors import InputError
from videograph.models.runtime.backend import Backend
from videograph.models.videograph.checkpoint import SummaryCheckpoint, shipped_path
from videograph.models.videograph.config import GUIDES
from videograph.pipeline.vision.encoders import AnyDetector, clip_on, owlvit_on


def video_features(backend: Backend, detector: AnyDetector) -> dict[str, str]:
    return {"detector": detector.identity, "clip": clip_on(backend).identity}


def stored_features(width: int) -> dict[str, str]:
    return {"stored": f"{width} values a frame from an HDF5 file"}


def open_checkpoint(path: str, guide: str, detector: str) -> SummaryCheckpoint:
    """An empty `path` means the shipped one for that guide and `--detector`."""
    if guide and guide not in GUIDES:
        raise InputError(f"--guide {guide!r} is unknown; use one of {', '.join(GUIDES)}")
    return SummaryCheckpoint.open(Path(path) if path else shipped_path(guide or "words", detector))


def detector_for(checkpoint: SummaryCheckpoint, asked: str, backend: Backend) -> str:
    """The value of `--detector`, with `auto` replaced by the one that the checkpoint learnt on."""
    if asked != "auto":
        return asked
    is_owlvit = checkpoint.features.get("detector") == owlvit_on(backend).identity
    return "owlvit" if is_owlvit else "patches"


def check_fits(checkpoint: SummaryCheckpoint, guide: str, features: dict[str, str]) -> None:
    """An empty `guide` means the checkpoint's own."""
    guide = guide or checkpoint.config.guide
    if checkpoint.features != features:
        ours, theirs = (" and ".join(f.values()) for f in (features, checkpoint.features))
        problem = f"was trained on {theirs}, not on {ours}"
    elif checkpoint.config.guide != guide:
        problem = f"was trained with --guide {checkpoint.config.guide}, not {guide}"
    else:
        return
    raise InputError(
        f"the checkpoint {str(checkpoint.path)!r} {problem}; train one that fits with "
        f"'videograph train summary --data DATA --guide {guide} --out model.safetensors', "
        "adding any --detector flags"
    )
