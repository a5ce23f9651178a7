"""HDR to BT.709, as a colour lookup table that any FFmpeg can apply with its lut3d filter.

Light is measured in units of SDR's white, 100 cd/m². The curves are those of ITU-R BT.2100.
"""

from functools import cache

import numpy as np

PQ, HLG = "smpte2084", "arib-std-b67"
HDR_TRANSFERS = (PQ, HLG)

_TABLE_SIDE = 33
_PEAK = 10.0  # 1,000 cd/m², HLG's nominal display, becomes white
_KNEE = 0.3  # darker light is left as it is
_SDR_GAMMA = 2.4  # BT.1886
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593])
# Linear RGB to BT.709's, by FFmpeg's name for the primaries. Any others are taken as BT.2020.
_BT2020_TO_BT709 = [
    [1.6605, -0.5876, -0.0728],
    [-0.1246, 1.1329, -0.0083],
    [-0.0182, -0.1006, 1.1187],
]
_TO_BT709 = {
    "bt709": np.eye(3).tolist(),
    "smpte432": [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],  # P3
}


@cache
def cube_file(transfer: str, primaries: str) -> str:
    """The table in the .cube format, where red changes fastest."""
    steps = np.linspace(0, 1, _TABLE_SIDE)
    blue, green, red = np.meshgrid(steps, steps, steps, indexing="ij")
    signal = np.stack([red, green, blue], axis=-1).reshape(-1, 3)
    light = _pq_light(signal) if transfer == PQ else _hlg_light(signal)
    light = (light @ np.transpose(_TO_BT709.get(primaries, _BT2020_TO_BT709))).clip(min=0)
    brightest = light.max(axis=1, keepdims=True).clip(min=1e-9)
    sdr = (light * _compressed(brightest) / brightest) ** (1 / _SDR_GAMMA)  # hue is kept
    rows = "%.4f %.4f %.4f\n" * len(sdr) % tuple(sdr.ravel().tolist())
    return f"LUT_3D_SIZE {_TABLE_SIDE}\n{rows}"


def _pq_light(signal: np.ndarray) -> np.ndarray:
    m1, m2, c1, c2, c3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
    power = signal ** (1 / m2)
    return 100 * ((power - c1).clip(min=0) / (c2 - c3 * power)) ** (1 / m1)


def _hlg_light(signal: np.ndarray) -> np.ndarray:
    a, b, c, system_gamma = 0.17883277, 0.28466892, 0.55991073, 1.2
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    return _PEAK * scene * (scene @ _BT2020_LUMINANCE)[:, None] ** (system_gamma - 1)


def _compressed(light: np.ndarray) -> np.ndarray:
    """Above the knee, a hyperbola that leaves it with a slope of 1 and reaches 1 at the peak."""
    excess = (light.clip(max=_PEAK) - _KNEE).clip(min=0)
    bend = 1 / (1 - _KNEE) - 1 / (_PEAK - _KNEE)
    return light.clip(max=_KNEE) + excess / (1 + bend * excess)
