"""A video that tells the time: each frame shows its number, and the sound is seeded noise."""

import numpy as np

from tests.support import every_frame, ffmpeg, frames_of, sound_of
from videograph.pipeline.media.toolchain import h264_encoder

BITS = 10
RATE = 25
SECONDS = 12
SAMPLE_RATE = 48_000


def noise(seed=0):
    """Smooth enough to come through any codec and sample rate."""
    white = np.random.default_rng(seed).normal(size=SECONDS * SAMPLE_RATE)
    smooth = np.convolve(white, np.hanning(48), "same")
    return (0.1 * smooth / smooth.std()).astype("<f4")


def write_clock(folder):
    numbers = np.arange(SECONDS * RATE)
    bars = (numbers[:, None] >> np.arange(BITS) & 1).astype(np.uint8) * 255
    picture = np.full((len(numbers), 96, BITS * 16), 128, np.uint8)
    picture[:, :48] = bars.repeat(16, axis=1)[:, None]  # the lower half stays grey
    picture.tofile(folder / "clock.gray")
    noise().tofile(folder / "clock.pcm")
    ffmpeg(
        *("-f", "rawvideo", "-pix_fmt", "gray", "-s", "160x96", "-r", RATE),
        *("-i", folder / "clock.gray", "-f", "f32le", "-ar", SAMPLE_RATE),
        *("-i", folder / "clock.pcm", "-vf", "scale=out_range=tv,format=yuv420p,setsar=1"),
        *("-c:v", "rawvideo", "-c:a", "pcm_s16le", folder / "clock.nut"),
    )
    return folder / "clock.nut"


def words(options):
    """Splits options. H264 is whichever encoder there is, and VFR keeps frames' own times."""
    h264 = f"-c:v {h264_encoder()} -b:v 400k -g 40 -sc_threshold 0"
    return options.replace("H264", h264).replace("VFR", " ".join(every_frame())).split()


def numbers_in(frames):
    """Takes (count, height, width, 3) frames of any size."""
    _, height, width, _ = frames.shape
    bars = frames[:, height // 4, ((np.arange(BITS) + 0.5) * width / BITS).astype(int), 1]
    return ((bars > 100) @ (1 << np.arange(BITS))).tolist()


def numbers_shown(path):
    return numbers_in(frames_of(path, 160, 96))


def frames_in(spans):
    return [frame for span in spans for frame in range(*span)]


def assert_in_sync(sound, frames, slack_seconds=0.003, skip=()):
    """Every fifth of a second in which the frames run on must have the clock's sound for them."""
    original, step, slack = noise(), SAMPLE_RATE // RATE, round(slack_seconds * SAMPLE_RATE)
    padded, checked = np.pad(original, slack), 0
    assert abs(len(sound) - len(frames) * step) <= 1024  # AAC's last packet is padded
    for at in range(0, len(frames) - 4, 5):
        first = frames[at]
        if frames[at + 4] == first + 4 and first not in skip:
            heard = sound[at * step : (at + 5) * step]
            around = padded[first * step : (first + 5) * step + 2 * slack]
            likeness = np.correlate(around, heard).max() / np.linalg.norm(heard).clip(1e-9)
            assert likeness > 0.7 * np.linalg.norm(around[slack:-slack]), f"at frame {first}"
            assert heard.std() > 0.02, f"too quiet at frame {first}"
            checked += 1
    assert checked


def assert_shows(path, frames, **options):
    assert numbers_shown(path) == frames
    assert_in_sync(sound_of(path), frames, **options)
