"""Readers for the published summarization benchmarks, in their authors' formats."""

import json
import re
from pathlib import Path

import h5py
import numpy as np
import scipy

from videograph.data.datasets.records import Item, Labels, StoredFeatures
from videograph.data.videos import videos_by_stem

KNOWN_NAMES = ("tvsum", "summe", "ovp", "youtube")
QFVS_SHOT_SECONDS = 5


def dataset_name(path: str | Path) -> str:
    """The benchmark that a file's name mentions, or else that name."""
    stem = Path(path).stem
    return next((name for name in KNOWN_NAMES if name in stem.lower()), stem)


def read_tvsum(labels_file: Path, folder: Path) -> list[Item]:
    """`ydata-tvsum50.mat`, with the standard shots of `shot_TVSum.mat` if that is beside it."""
    videos = videos_by_stem(folder)
    shots_file = labels_file.with_name("shot_TVSum.mat")
    shots = scipy.io.loadmat(shots_file)["shot_boundaries"].ravel() if shots_file.exists() else None
    items = []
    with h5py.File(labels_file, "r", locking=False) as file:
        table = file["tvsum50"]
        for row in range(len(table["video"])):
            name, title, ratings, seconds = (
                file[table[column][row, 0]][()]
                for column in ("video", "title", "user_anno", "length")
            )
            # MATLAB stores text as arrays of UTF-16 code units.
            name, title = (
                text.astype("<u2").tobytes().decode("utf-16-le") for text in (name, title)
            )
            steps = ratings.shape[1]
            edges = None if shots is None else _segment_edges(shots[row].ravel()[:-1], steps)
            labels = Labels(
                steps_per_second=steps / seconds.item(),
                importance=(ratings.mean(axis=0) - 1) / 4,  # ratings run from 1 to 5
                user_scores=ratings.astype(np.uint8),
                segment_edges=edges,
            )
            items.append(
                Item("tvsum", f"video_{row + 1}", name, videos.get(name), None, labels, title)
            )
    return items


def read_summe(folder: Path) -> list[Item]:
    """`GT/*.mat`, with the standard shots of `segmentations.json` if that is beside them."""
    videos = videos_by_stem(folder)
    shots_file = folder / "segmentations.json"
    shots = json.loads(shots_file.read_bytes()) if shots_file.exists() else {}
    items = []
    # The field numbers the videos in the byte order of their names.
    for number, path in enumerate(sorted(folder.glob("GT/*.mat"), key=lambda p: p.name), start=1):
        truth, key = scipy.io.loadmat(path), f"video_{number}"
        summaries = truth["user_score"].T > 0
        starts = [segment["start"] for segment in shots.get(key, {}).get("segments", [])]
        labels = Labels(
            steps_per_second=truth["FPS"].item(),
            importance=summaries.mean(axis=0),
            user_scores=summaries,
            user_summaries=summaries,
            segment_edges=_segment_edges(np.array(starts), summaries.shape[1]) if starts else None,
            best_user=True,
        )
        title = path.stem.replace("_", " ")
        items.append(Item("summe", key, path.stem, videos.get(path.stem), None, labels, title))
    return items


def read_keyframes(summaries: Path, folder: Path) -> list[Item]:
    """OVP and YouTube as VSUMM publishes them: `UserSummary/v21/user1/Frame120.jpeg`.

    The labels count frames, so their rate is left for the video to give.
    """
    videos = videos_by_stem(folder)
    folders = sorted(summaries.glob("v[0-9]*"), key=lambda path: int(path.name[1:]))
    # VSUMM numbers its OVP videos from 21 to 70.
    dataset = "ovp" if all(21 <= int(path.name[1:]) <= 70 for path in folders) else "youtube"
    items = []
    for number, path in enumerate(folders, start=1):
        users = [_keyframe_numbers(user) for user in sorted(path.glob("user*"))]
        marks = np.zeros((len(users), 1 + max(max(frames) for frames in users)), bool)
        for row, frames in zip(marks, users, strict=True):
            row[frames] = True
        labels = Labels(0.0, marks.mean(axis=0), marks, open_ended=True)
        items.append(
            Item(dataset, f"video_{number}", path.name, videos.get(path.name), None, labels)
        )
    return items


def _keyframe_numbers(folder: Path) -> list[int]:
    matches = (re.fullmatch(r"(?i)frame(\d+)\.\w+", path.name) for path in folder.iterdir())
    return [int(match[1]) for match in matches if match]


def read_qfvs(folder: Path, query_focused: bool) -> list[Item]:
    """An item for each video and query, or else one for each video.

    QFVS has one reference summary (an "oracle") for each query. Without queries, all of a video's
    oracles stand in for the summaries of different people.
    """
    videos = videos_by_stem(folder)
    tags_folder = folder / "Dense_per_shot_tags"
    concepts = re.findall(r"\w+", (tags_folder / "Dictionary.txt").read_text("utf-8-sig"))
    items = []
    for path in sorted(folder.glob("Oracle_[sS]ummaries/P0*")):
        lines = (tags_folder / path.name / f"{path.name}.txt").read_text("utf-8-sig").splitlines()
        tags = np.array([np.isin(concepts, line.strip().split(",")) for line in lines])
        oracles = {}
        for oracle in sorted(path.glob("*_oracle.txt")):
            shots = np.array(oracle.read_text("utf-8-sig").split(), int) - 1
            oracles[oracle.stem.removesuffix("_oracle")] = np.isin(np.arange(len(tags)), shots)
        groups = {query: [query] for query in oracles} if query_focused else {"": list(oracles)}
        for query, members in groups.items():
            summaries = np.stack([oracles[member] for member in members])
            labels = Labels(
                1 / QFVS_SHOT_SECONDS,
                summaries.mean(axis=0),
                summaries,
                summaries,
                np.arange(len(tags) + 1),
                shot_tags=tags,
            )
            key, title = f"{path.name} {query}".strip(), query.replace("_", " and ").lower()
            video = videos.get(path.name)
            items.append(Item("qfvs", key, path.name, video, None, labels, title or None))
    return items


def read_hdf5(path: Path) -> list[Item]:
    """The layout of `eccv16_dataset_*_google_pool5.h5`: features and labels, and no pixels."""
    dataset = dataset_name(path)
    items = []
    with h5py.File(path, "r", locking=False) as file:
        for key, group in file.items():
            vectors, scores = group["features"][()], group["gtscore"][()].ravel()
            # The OVP and YouTube files, made for training alone, have only those two.
            picks = group["picks"][()] if "picks" in group else np.arange(len(vectors))
            steps = int(group["n_frames"][()]) if "n_frames" in group else len(vectors)
            scaled = (scores - scores.min()) / (np.ptp(scores) or 1)
            importance = scaled[(picks.searchsorted(np.arange(steps), "right") - 1).clip(min=0)]
            summaries = group["user_summary"][()] > 0 if "user_summary" in group else None
            ratings = group["user_scores"][()] if "user_scores" in group else summaries
            starts = group["change_points"][:, 0] if "change_points" in group else picks
            labels = Labels(
                steps_per_second=2 * steps / len(vectors),  # the files hold two vectors a second
                importance=importance,
                user_scores=importance[None] if ratings is None else ratings,
                user_summaries=summaries,
                segment_edges=_segment_edges(starts, steps),
                best_user=dataset == "summe",
            )
            items.append(Item(dataset, key, key, None, StoredFeatures(vectors, picks), labels))
    return items


def _segment_edges(starts: np.ndarray, steps: int) -> np.ndarray:
    """The shots' starts, with the video's two ends."""
    return np.unique([0, *starts.astype(int).clip(max=steps), steps])
