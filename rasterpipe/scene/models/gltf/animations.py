"""Animations, checked against the nodes that they move."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.models.gltf import schema
from rasterpipe.scene.models.gltf.buffers import NUMBERS, Buffers
from rasterpipe.scene.models.gltf.schema import pick
from rasterpipe.scene.models.model import Animation, Channel, Node
from rasterpipe.scene.models.source import within

_TYPES = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3", "weights": "SCALAR"}
_INTERPOLATIONS: dict[str, Any] = {"STEP": "step", "LINEAR": "linear", "CUBICSPLINE": "cubic"}


def read_animation(
    animation: schema.Animation, nodes: Sequence[Node], buffers: Buffers
) -> Animation:
    channels = []
    for number, channel in enumerate(animation.channels):
        node, path = channel.target.node, channel.target.path
        if node is None or path not in _TYPES:  # An extension's.
            continue
        with within(f"channels[{number}]"):
            keys = pick(animation.samplers, channel.sampler, "samplers")
            if path != "weights" and pick(nodes, node, "nodes").matrix is not None:
                raise InputError(f"it moves nodes[{node}], which has a matrix")
            if width := len(getattr(pick(nodes, node, "nodes"), path)):
                channels.append(_channel(node, path, width, keys, buffers))
    length = max((float(channel.times[-1]) for channel in channels), default=0.0)
    return Animation(animation.name or "", tuple(channels), max(length, 0.0))


def _channel(node: int, path: Any, width: int, keys: schema.KeyFrames, buffers: Buffers) -> Channel:
    times = buffers.doubles(keys.input, "SCALAR")[:, 0]
    values = buffers.doubles(keys.output, _TYPES[path])
    buffers.source.spend(times.size + values.size, NUMBERS)
    if not len(times):
        raise InputError("it has no key frames")
    if (times[1:] < times[:-1]).any():
        raise InputError("the times of its key frames go backwards")
    shape = (len(times), 3, width) if keys.interpolation == "CUBICSPLINE" else (len(times), width)
    if values.size != np.prod(shape):
        raise InputError(
            f"{len(times):,} key frames need {np.prod(shape):,} numbers, not {values.size:,}"
        )
    return Channel(node, path, _INTERPOLATIONS[keys.interpolation], times, values.reshape(shape))
