"""How good the objects are: keywords against what each video shows, and boxes against OWL-ViT's.

python -m benchmarks.objects LABELS.jsonl VIDEOS_FOLDER [--detector owlvit] [--boxes]

Each line of the labels has a video's `vid` and its `keywords`.
"""

import argparse
import json
from collections.abc import Collection, Sequence
from pathlib import Path

import luigi
import numpy as np
import torch
from torchvision.ops import box_iou

from videograph.data.cache.content import content_hash
from videograph.data.cache.pictures import read_pictures
from videograph.data.videos import videos_by_stem
from videograph.pipeline.options import DEFAULT_CACHE
from videograph.pipeline.vision.encoders import owlvit_on
from videograph.pipeline.vision.keywords import PEOPLE, shown_keywords
from videograph.tasks.stages.guides import FindKeywords
from videograph.tasks.stages.vision import DetectRegions, SampleFrames

_SURE = 0.15  # OWL-ViT's confidence, for a box to be worth finding
_SAME_BOX = 0.5  # IoU
_ROWS_APART = 10  # between the frames whose boxes are compared


def keywords_right(keywords: Sequence[str], shown: Collection[str]) -> list[bool]:
    return [word in shown for word in keywords if word not in PEOPLE]  # people are too easy


def boxes_found(task: FindKeywords) -> list[tuple[bool, bool]]:
    """For each sure box of OWL-ViT's: whether the task has it too, and has it under that name."""
    regions, teacher = task.clone(DetectRegions).load(), owlvit_on(task.backend)
    rows, samples = (a[::_ROWS_APART] for a in np.unique(regions.row_of_sample, return_index=True))
    pictures = read_pictures(task.clone(SampleFrames).entry, samples, teacher.side)
    found = []
    for row, picture in zip(rows, pictures, strict=True):
        theirs = teacher.encode(np.stack([picture]))
        sure = theirs["confidences"] > _SURE
        boxes = torch.tensor(theirs["boxes"][sure]), torch.tensor(regions.boxes[row])
        same_box = box_iou(*boxes).numpy() > _SAME_BOX
        same_name = theirs["labels"][sure][:, None] == regions.labels[row]
        found += list(zip(same_box.any(axis=1), (same_box & same_name).any(axis=1), strict=True))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", type=Path)
    parser.add_argument("videos", type=Path)
    parser.add_argument("--detector", default="auto")
    parser.add_argument("--boxes", action="store_true", help="run OWL-ViT, and compare boxes")
    parser.add_argument("--cache", default=DEFAULT_CACHE)
    flags = parser.parse_args()
    videos, right, found = videos_by_stem(flags.videos), [], []
    for labels in map(json.loads, flags.labels.read_text("utf-8").splitlines()):
        video = videos[labels["vid"]]
        content = content_hash(video, Path(flags.cache))
        task = FindKeywords(
            video=str(video), content=content, cache=flags.cache, detector=flags.detector
        )
        if not luigi.build([task], local_scheduler=True, log_level="ERROR"):
            raise SystemExit(1)
        right += keywords_right(
            shown_keywords(task.clone(DetectRegions).load(), task.load().presence),
            labels["keywords"],
        )
        found += boxes_found(task) if flags.boxes else []
    print(f"{np.mean(right):.1%} of {len(right)} keywords are on their video's list")
    if found:
        boxed, named = np.mean(found, axis=0)
        print(f"Of OWL-ViT's {len(found)} sure boxes, {boxed:.1%} are found, {named:.1%} by name")


if __name__ == "__main__":
    main()
