"""What is worked out from each document, kept so that an edit redoes only that document."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.store.arrays import Arrays, FileBytes, kept_arrays
from rag_eval_pipeline.store.cache import Cache, code_id

_MOST_EDITS = 0.1  # of the documents; past it, the base is made again

Make = Callable[[Sequence[int]], Arrays]
"""Arrays for the documents at some positions. `sizes` says how many rows each has, if not one."""


@dataclass(frozen=True)
class Layer:
    arrays: Arrays
    documents: NDArray[np.intp]
    """The position of each row's document among today's."""
    rows: NDArray[np.intp]
    """The position of each row among all of today's, or -1 if its document changed or left."""


class Layers:
    """A base, made from the corpus as it once stood, and the edits: the documents that it lacks.

    Each of `keys` identifies one of today's documents by its content.
    """

    def __init__(self, keys: Sequence[str], cache: Cache | None = None) -> None:
        self._keys, self._cache = keys, cache

    def of(self, name: object, make: Make) -> list[Layer]:
        """`name` holds all that `make` depends on, besides the documents and our own code."""
        every = range(len(self._keys))
        if self._cache is None:
            return _placed([(make(every), np.array(every, np.intp))], len(every))

        def near(places: NDArray[np.intp]) -> bool:
            edits = max(len(every), len(places)) - np.count_nonzero(places >= 0)
            return bool(edits <= _MOST_EDITS * len(every))

        layer = partial(self._layer, self._cache, make)
        layers = [layer(digest(name, "base"), every, near)]
        if len(lacking := np.setdiff1d(every, layers[0][1])):
            same = partial(np.array_equal, lacking)
            layers.append(layer(digest(name, "edits"), lacking.tolist(), same))
        return _placed(layers, len(every))

    def _layer(
        self,
        kept: Cache,
        make: Make,
        key: str,
        wanted: Sequence[int],
        serves: Callable[[NDArray[np.intp]], bool],
    ) -> tuple[Arrays, NDArray[np.intp]]:
        """Arrays, with today's position of each document that they were made from."""

        def places(label: FileBytes) -> NDArray[np.intp]:
            code, keys = json.loads(label[:])
            today = self._positions if code == code_id() else {}
            return np.array([today.get(key, -1) for key in keys], np.intp)

        def labelled() -> Arrays:
            label = json.dumps([code_id(), [self._keys[at] for at in wanted]])
            return make(wanted) | {"label": label.encode()}

        arrays = kept_arrays(kept, key, lambda old: serves(places(old["label"])), labelled)
        return arrays, places(arrays["label"])

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {key: position for position, key in enumerate(self._keys)}


def _placed(layers: list[tuple[Arrays, NDArray[np.intp]]], documents: int) -> list[Layer]:
    sizes = [arrays.get("sizes", np.ones_like(places)) for arrays, places in layers]
    today = np.zeros(documents + 1, np.intp)  # the last takes what is written to -1
    for own, (_, places) in zip(sizes, layers, strict=True):
        today[places] = own
    firsts, placed = today.cumsum() - today, []
    for own, (arrays, places) in zip(sizes, layers, strict=True):
        rows = np.repeat(firsts[places] - (own.cumsum() - own), own) + np.arange(own.sum())
        owners = np.repeat(places, own)
        placed.append(Layer(arrays, owners, np.where(owners < 0, -1, rows)))
    return placed


def gathered(layers: Sequence[Layer], name: str | None = None) -> NDArray[np.int64]:
    """An array with an integer for each row, in today's order. By default, the row's document."""
    rows = np.concatenate([layer.rows for layer in layers])
    values = np.concatenate([layer.arrays[name] if name else layer.documents for layer in layers])
    ordered = np.empty(np.count_nonzero(rows >= 0), np.int64)
    ordered[rows[rows >= 0]] = values[rows >= 0]
    return ordered
