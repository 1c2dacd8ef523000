"""The value of key frames at a time, by appendix C of the glTF 2.0 specification."""

import math

import numpy as np

from rasterpipe.angles import series
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.models.model import Channel


def sample(channel: Channel, time: float) -> Floats:
    """Before the first key and after the last, the nearest one holds."""
    times, values = channel.times, channel.values
    key = int(np.searchsorted(times, time, side="right")) - 1
    cubic = channel.interpolation == "cubic"
    if channel.interpolation == "step" or not 0 <= key < len(times) - 1:
        held: Floats = values[max(key, 0), 1] if cubic else values[max(key, 0)]
        return held
    span = float(times[key + 1] - times[key])
    t = (time - float(times[key])) / span
    start, end = values[key], values[key + 1]
    if cubic:
        value: Floats = (
            (1 + 2 * t) * (1 - t) * (1 - t) * start[1]
            + t * (1 - t) * (1 - t) * span * start[2]
            + t * t * (3 - 2 * t) * end[1]
            - t * t * (1 - t) * span * end[0]
        )
    elif channel.property == "rotation":
        value = _slerp(unit(start), unit(end), t)
    else:
        value = start + (end - start) * t
    return value


def unit(quaternion: Floats) -> Floats:
    """Normalise. Zero, which some exporters write, is taken as no rotation."""
    length = _length(quaternion)
    return quaternion / length if length > 0 else np.array([0.0, 0.0, 0.0, 1.0])


def _length(quaternion: Floats) -> float:
    x, y, z, w = quaternion.tolist()
    return math.sqrt(x * x + y * y + z * z + w * w)


def _slerp(start: Floats, end: Floats, t: float) -> Floats:
    """Turn the shorter way at a steady rate. The result has any length."""
    apart, together = _length(end - start), _length(end + start)
    if apart > together:
        end, apart, together = -end, together, apart
    if apart < 1e-9:
        return start
    angle = 2 * _arctangent(apart / together)
    (before, _), (after, _) = series((1 - t) * angle), series(t * angle)
    value: Floats = before * start + after * end
    return value


def _arctangent(x: float) -> float:
    """For 0 to 1, without libm: halve the angle three times, then sum the series."""
    for _ in range(3):
        x /= 1 + math.sqrt(1 + x * x)
    total = 0.0
    for n in range(17, 0, -2):
        total = 1 / n - x * x * total
    return 8 * x * total
