"""Readers for moment data: annotations, predictions, published features and captioned clips."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from videograph.data.errors import InputError
from videograph.data.videos import videos_by_stem

RATED_CLIP_SECONDS = 2  # QVHighlights and TVSum rate clips of this length

Row = TypeVar("Row")


@dataclass(frozen=True)
class Annotation:
    qid: int | str
    query: str
    vid: str
    duration_seconds: float | None = None
    # (count, 2) start and end seconds. Empty if the video lacks the moment; None if unlabelled.
    windows: np.ndarray | None = None
    ratings: np.ndarray | None = None  # (clips, people), from 0 to 4
    domain: str = ""


@dataclass(frozen=True)
class Prediction:
    qid: int | str
    windows: np.ndarray  # (count, 3): start, end and score, best first
    saliency: np.ndarray  # one for each 2 s


def read_annotations(path: Path) -> list[Annotation]:
    """QVHighlights' JSON lines, or Charades-STA's `VIDEO START END##sentence` lines."""
    annotations = _parse_lines(path, _parse_annotation, "a JSON object with qid, query and vid")
    if len({annotation.qid for annotation in annotations}) < len(annotations):
        raise InputError(f"{path.name!r} uses a qid twice; give each query its own")
    return annotations


def read_keywords(path: Path) -> list[Annotation]:
    """JSON lines of a video's name and things that it shows. Each becomes a query with no times."""

    def parse(line: str, number: int) -> list[Annotation]:
        row = json.loads(line)
        if not isinstance(row["keywords"], list):
            raise TypeError
        return [Annotation(number, word.strip(), str(row["vid"])) for word in row["keywords"]]

    lines = _parse_lines(path, parse, "a JSON object with vid and a list of keywords")
    return [keyword for line in lines for keyword in line]


def read_predictions(path: Path) -> list[Prediction]:
    def parse(line: str, number: int) -> Prediction:
        row = json.loads(line)
        windows = np.array(row.get("pred_relevant_windows", []), float).reshape(-1, 3)
        return Prediction(
            _query_id(row), windows, np.array(row.get("pred_saliency_scores", []), float)
        )

    return _parse_lines(path, parse, "a JSON object with qid and pred_relevant_windows")


def prediction_line(annotation: Annotation, prediction: Prediction) -> str:
    row = {
        "qid": annotation.qid,
        "query": annotation.query,
        "vid": annotation.vid,
        "pred_relevant_windows": prediction.windows.tolist(),
        "pred_saliency_scores": prediction.saliency.tolist(),
    }
    return json.dumps(row) + "\n"


def read_clip_captions(folder: Path) -> dict[Path, list[str]]:
    """A folder of short videos, with a `captions.json` from each one's stem to its sentences."""
    videos = videos_by_stem(folder)
    try:
        captions = json.loads((folder / "captions.json").read_bytes())
        clips = {
            videos[name]: [text.strip() for text in sentences]
            for name, sentences in captions.items()
        }
    except (OSError, ValueError, KeyError, AttributeError, TypeError) as error:
        raise InputError(
            f"cannot read captioned clips from {str(folder)!r} ({error}); "
            "its captions.json must map each clip's name to a list of sentences"
        ) from error
    if len(clips) < 2 or not all(clips.values()):
        raise InputError(f"splicing needs two clips or more with captions; add some to {folder}")
    return clips


def video_feature_files(folders: Sequence[Path], vid: str) -> list[list[Path]]:
    """For each folder, the files of one stream. I3D comes as a pair, for colour and flow."""
    streams = []
    for folder in folders:
        forms = ([".npz"], [".npy"], ["_rgb.npy", "_opt.npy"])
        found = ([folder / f"{vid}{end}" for end in form] for form in forms)
        if files := next((files for files in found if files[0].exists()), None):
            streams.append(files)
    return streams


def read_video_features(streams: Sequence[Sequence[Path]]) -> np.ndarray:
    """One row for each clip: its unit-length vectors from all the streams, end to end."""
    rows = [
        _unit_length(_side_by_side([_load_array(path, "features") for path in files]))
        for files in streams
    ]
    return _side_by_side(rows)


def query_feature_file(folder: Path, qid: int | str) -> Path:
    for path in (folder / f"qid{qid}.npz", folder / f"{qid}.npz"):
        if path.exists():
            return path
    raise InputError(f"{str(folder)!r} has no features for query {qid!r}; check --query-features")


def read_query_features(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """The sentence's vector and its tokens' states, from Moment-DETR's files or UMT's."""
    tokens = _unit_length(_load_array(path, "last_hidden_state", "token"))
    pooled = _load_array(path, "pooler_output", "text", "last_hidden_state", "token")
    return _unit_length(pooled)[-1], tokens


def _load_array(path: Path, *names: str) -> np.ndarray:
    """A .npy file's array, or the first of `names` that an .npz file holds."""
    try:
        content = np.load(path)
        if not isinstance(content, np.ndarray):
            content = content[next((name for name in names if name in content), names[0])]
        return np.atleast_2d(content).astype(np.float32)
    except (KeyError, ValueError, EOFError) as error:
        raise InputError(
            f"cannot read {str(path)!r} ({error}); give NumPy files with a row for each clip"
        ) from error


def _side_by_side(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Joins the arrays' columns, keeping as many rows as the shortest has."""
    return np.hstack([array[: min(map(len, arrays))] for array in arrays])


def _unit_length(rows: np.ndarray) -> np.ndarray:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-5)


def _parse_lines(path: Path, parse: Callable[[str, int], Row], form: str) -> list[Row]:
    """Parses each line that is not blank. `form` describes a good line, for the error."""
    if not path.is_file():
        raise InputError(f"there is no file {str(path)!r}; check the path")
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise InputError(f"{path.name!r} is not UTF-8 text; save it as UTF-8") from None
    rows = []
    for number, line in enumerate(lines, start=1):
        try:
            if line.strip():
                rows.append(parse(line.strip(), number))
        except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            reason = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"{path.name!r}, line {number}: cannot read it ({reason}); each line is {form}"
            ) from error
    if not rows:
        raise InputError(f"{path.name!r} is empty; each line is {form}")
    return rows


def _query_id(row: dict[str, Any]) -> int | str:
    """pandas can write 7 as 7.0, which would not match the name of the query's feature file."""
    qid = row["qid"]
    return int(qid) if isinstance(qid, float) and qid.is_integer() else qid


def _parse_annotation(line: str, number: int) -> Annotation:
    row: dict[str, Any]
    if not line.startswith("{") and "##" in line:
        place, query = line.split("##", 1)
        vid, *window = place.split()
        row = {"qid": number - 1, "query": query, "vid": vid, "relevant_windows": [window]}
    else:
        row = json.loads(line)
    if not (row["query"] or "").strip():
        raise ValueError("the query is empty")
    duration = float(row["duration"]) if row.get("duration") else None
    if duration is not None and not 0 < duration < np.inf:
        raise ValueError(f"the duration {duration} is not a number of seconds")
    windows = ratings = None
    if row.get("relevant_windows") is not None:
        windows = np.array(row["relevant_windows"], float).reshape(len(row["relevant_windows"]), 2)
        if not np.isfinite(windows).all():
            raise ValueError("a window is not a pair of numbers")
    if "label" in row:  # TVSum, whose "duration" counts clips
        ratings = np.array(row["label"], float) - 1
        duration = RATED_CLIP_SECONDS * len(ratings)
    elif row.get("saliency_scores") and duration:
        ratings = np.zeros((int(duration / RATED_CLIP_SECONDS), len(row["saliency_scores"][0])))
        ratings[row["relevant_clip_ids"]] = row["saliency_scores"]
    domain = row.get("domain", "")
    return Annotation(
        _query_id(row),
        " ".join(row["query"].split()),
        str(row["vid"]),
        duration,
        windows,
        ratings,
        domain,
    )
