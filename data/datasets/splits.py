"""Dividing videos into those that train and those that test."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from videograph.data.datasets.published import dataset_name
from videograph.data.datasets.records import Item
from videograph.data.errors import InputError

SETTINGS = ("standard", "augmented", "transfer")
_FOLD_COUNT = 5


@dataclass(frozen=True)
class Fold:
    """Positions in the list of all items. With no `validation`, training holds some out itself."""

    train: tuple[int, ...]
    test: tuple[int, ...]
    validation: tuple[int, ...] = ()


def make_folds(items: Sequence[Item], setting: str, splits_file: Path | None) -> list[Fold]:
    """The first item's data set is the one tested. The setting says what the others are for."""
    if setting not in SETTINGS:
        raise InputError(f"--setting {setting!r} is unknown; use one of {', '.join(SETTINGS)}")
    tested = tuple(i for i, item in enumerate(items) if item.dataset == items[0].dataset)
    others = tuple(i for i in range(len(items)) if i not in tested)
    if setting != "standard" and not others:
        raise InputError(f"the {setting} setting trains on other data; add it with another --data")
    if splits_file:
        folds = _read_folds(splits_file, items)
    elif setting == "transfer":
        folds = [Fold((), tested)]
    elif items[0].dataset == "qfvs":
        folds = _qfvs_rounds(items, tested)
    else:
        folds = _random_folds(tested)
    if setting == "standard":
        return folds
    # Both other settings train on all the other data sets, and "transfer" on nothing else.
    trainable = set(tested) if setting == "augmented" else set()
    return [
        replace(fold, train=(*(i for i in fold.train if i in trainable), *others)) for fold in folds
    ]


def _random_folds(positions: Sequence[int]) -> list[Fold]:
    if len(positions) < 3:
        raise InputError(
            "cross-validation needs three videos or more; add some, or use --checkpoint"
        )
    order = random.Random(0).sample(positions, len(positions))
    tests = [sorted(order[fold::_FOLD_COUNT]) for fold in range(min(_FOLD_COUNT, len(order)))]
    return [Fold(tuple(i for i in positions if i not in test), tuple(test)) for test in tests]


def _qfvs_rounds(items: Sequence[Item], positions: Sequence[int]) -> list[Fold]:
    """QFVS: each video tests once, the next one validates, and the rest train."""
    names = sorted({items[i].name for i in positions})
    folds = []
    for test, validation in zip(names, names[1:] + names[:1], strict=True):
        roles = (set(names) - {test, validation}, {test}, {validation})
        folds.append(
            Fold(*(tuple(i for i in positions if items[i].name in role) for role in roles))
        )
    return folds


def _read_folds(path: Path, items: Sequence[Item]) -> list[Fold]:
    """Keys are `video_7` for the tested data set, or DSNet's `some/tvsum.h5/video_7` for any."""
    import yaml

    positions = {(item.dataset, item.key): i for i, item in enumerate(items)}

    def position(key: str) -> int:
        parts = PurePosixPath(key)
        if parts.parent.suffix == ".h5":
            wanted = dataset_name(parts.parent.name), parts.name
        else:
            wanted = items[0].dataset, key
        if wanted not in positions:
            raise InputError(
                f"{path.name!r} names {wanted[1]!r} of {wanted[0]!r}, which no --data holds; "
                "add that data, or use another split file"
            )
        return positions[wanted]

    try:
        content = path.read_bytes()
        splits = json.loads(content) if path.suffix.lower() == ".json" else yaml.safe_load(content)
        folds = [
            Fold(*(tuple(map(position, split[name])) for name in ("train_keys", "test_keys")))
            for split in splits
        ]
    except (ValueError, KeyError, TypeError, yaml.YAMLError) as error:
        reason = " ".join(str(error).split())  # YAML's errors have several lines
        raise InputError(
            f"{path.name!r} is not a split file ({reason}); "
            "give a JSON or YAML list of folds, each with train_keys and test_keys"
        ) from error
    if not folds or any(
        not fold.test or not fold.train or set(fold.train) & set(fold.test) for fold in folds
    ):
        raise InputError(
            f"a fold in {path.name!r} is empty or tests a video that it trains on; "
            "give each fold its own training and test videos"
        )
    return folds
