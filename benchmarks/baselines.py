"""What VideoGraph is timed against. Each takes a video or a folder, and loads its models once."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from videograph.data.videos import find_videos

_seconds: dict[str, float] = defaultdict(float)


@contextmanager
def stage(name: str, is_last: bool = True) -> Iterator[None]:
    start = time.perf_counter()
    yield
    _seconds[name] += time.perf_counter() - start
    if is_last:
        print(f"{name}: {_seconds[name]:.1f} s", file=sys.stderr, flush=True)


def googlenet(videos: list[Path], out: Path) -> None:
    """DSNet's and CSTA's recipe. The weights are random, and the small scorer is left out."""
    with stage("Loading"):
        import cv2
        import torch
        from PIL import Image
        from torchvision import models, transforms

        from videograph.pipeline.research.summaries.metrics import knapsack
        from videograph.pipeline.vision.shots import change_points

        torch.set_grad_enabled(False)
        network = models.googlenet(aux_logits=False, init_weights=False).eval()
        network.fc = torch.nn.Identity()
        prepare = transforms.Compose(
            [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
        )
    for video in videos:
        with stage("Decoding and GoogLeNet", video == videos[-1]):
            reader, features, count = cv2.VideoCapture(str(video)), [], 0
            while (frame := reader.read()[1]) is not None:
                if count % 15 == 0:
                    picture = Image.fromarray(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
                    features.append(network(prepare(picture)[None])[0].numpy())
                count, size = count + 1, frame.shape[1::-1]
        with stage("Decoding again and writing", video == videos[-1]):
            change_points(np.stack(features), 1)
            # Random features give no usable shots, so these are even ones of two seconds.
            lengths = np.diff([*range(0, count, 60), count])
            values = np.random.default_rng(0).random(len(lengths))
            chosen = np.repeat(knapsack(values, lengths, int(0.15 * count)), lengths)
            reader = cv2.VideoCapture(str(video))
            codec, rate = cv2.VideoWriter.fourcc(*"mp4v"), reader.get(cv2.CAP_PROP_FPS)
            writer = cv2.VideoWriter(str(out / "summary.mp4"), codec, rate, size)
            for keep in chosen:
                frame = reader.read()[1]
                if keep:
                    writer.write(frame)
            writer.release()


def plain(videos: list[Path], out: Path) -> None:
    """The analysis done plainly: decord, then CLIP and OWL-ViT in fp32 torch on every sample.

    It stops before scoring and export, so its time is a lower bound.
    """
    with stage("Loading"):
        from PIL import Image

        from videograph.models.runtime.backend import Backend
        from videograph.models.runtime.torch_runner import TorchRunner
        from videograph.pipeline.vision.encoders import clip_on, owlvit_on

        backend = Backend("cpu", "fp32")
        clip, detector = clip_on(backend), owlvit_on(backend)
        encoders = [
            (clip.spec.side, clip.picture_tower(clip.source.download())),
            (detector.side, detector.build(detector.source.download())),
        ]
        import decord
    for video in videos:
        with stage("Decoding with decord", video == videos[-1]):
            reader = decord.VideoReader(str(video), width=384, height=384)
            indices = np.arange(0, len(reader), reader.get_avg_fps() / 2).astype(int)
            frames = reader.get_batch(indices).asnumpy()
        for name, (side, module) in zip(("CLIP", "Detector"), encoders, strict=True):
            with stage(name, video == videos[-1]):
                pictures = np.stack(
                    [np.asarray(Image.fromarray(frame).resize((side, side))) for frame in frames]
                )
                for start in range(0, len(pictures), 16):
                    TorchRunner(module, backend)(pictures[start : start + 16])


def lighthouse(videos: list[Path], out: Path) -> None:
    """FFmpeg at 0.5 fps, then open_clip in fp32. Its small moment network is left out."""
    with stage("Loading"):
        import open_clip
        import torch

        from videograph.models.embedding.specs import CLIP_VIT_B32

        torch.set_grad_enabled(False)
        model = open_clip.create_model(f"local-dir:{CLIP_VIT_B32.source.download()}").eval()
    for video in videos:
        with stage("Decoding", video == videos[-1]):
            crop = "fps=0.5,scale=224:224:force_original_aspect_ratio=increase,crop=224:224"
            raw = ["-vf", crop, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
            data = subprocess.check_output(["ffmpeg", "-nostdin", "-v", "error", "-i", video, *raw])
            frames = torch.tensor(np.frombuffer(data, np.uint8).reshape(-1, 224, 224, 3))
        with stage("CLIP", video == videos[-1]):
            for batch in frames.permute(0, 3, 1, 2).split(60):
                model.encode_image(batch / 255)
            model.encode_text(open_clip.tokenize(["a query"]))


if __name__ == "__main__":
    place = Path(sys.argv[2])
    recipe = {"googlenet": googlenet, "plain": plain, "lighthouse": lighthouse}[sys.argv[1]]
    recipe(find_videos(place) if place.is_dir() else [place], Path(sys.argv[3]))
