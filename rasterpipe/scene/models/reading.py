"""Choosing a model file's reader."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.models.model import Model
from rasterpipe.scene.models.source import Source, within
from rasterpipe.scene.options import MODEL_SUFFIXES

# Each reader is a module that is named after its ending.
_READERS = {suffix: suffix[1:] for suffix in sorted(MODEL_SUFFIXES)} | {".glb": "gltf"}


def read_model(path: Path, roots: Iterable[Path] = ()) -> Model:
    """Read and check a model and all that it refers to. `roots` are more folders it may reach."""
    if path.suffix.lower() not in _READERS:
        raise InputError(f"{path}: a model's name ends in one of {', '.join(_READERS)}")
    reader = import_module(f"{__package__}.{_READERS[path.suffix.lower()]}")
    source = Source(path, roots)
    data = source.read(path)
    with within(str(path)), np.errstate(all="ignore"):  # Readers check what they compute.
        model: Model = reader.read(data, source)
    return replace(model, files=tuple(source.references.files), warnings=tuple(source.warnings))
