"""Which of many texts hold a string, without reading them all for each string."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.store.arrays import Arrays
from rag_eval_pipeline.store.layers import Layer, Layers
from rag_eval_pipeline.text.folding import MARKUP, SPACE, Folding, fold

_STRIDE = 16  # bytes from one sample to the next
_SAMPLE = 8  # bytes, read as one integer
_TRIED = 4  # of a string's samples, for each way in which it can lie against the stride
_SEPARATOR = b"\xff"  # is in no UTF-8 text
_BLOCK = 2**22  # bytes that a scan reads at a time
_MIXER, _PLACE = np.uint64(0x9E3779B97F4A7C15), np.uint64(2**32 - 1)


class PassageIndex:
    """Finds text as a reader sees it. Each folding is indexed when it is first needed."""

    def __init__(self, text_at: Callable[[int], str], layers: Layers) -> None:
        @cache
        def indexes(folding: Folding) -> list[SubstringIndex]:
            def make(positions: Sequence[int]) -> Arrays:
                return sampled(fold(text_at(at), folding) for at in positions)

            return [SubstringIndex(layer) for layer in layers.of(folding.name, make)]

        self._indexes = indexes
        # Many cases retrieve the same passage.
        self.holds = cache(self._holds)

    def search(self, passage: str, *foldings: Folding) -> Iterator[int]:
        """The position of each text that holds it, under each folding in turn."""
        for folding in foldings or (SPACE, MARKUP):
            needle = _encoded(fold(passage, folding))
            yield from sorted(at for own in self._indexes(folding) for at in own.holding(needle))

    def _holds(self, passage: str) -> bool:
        for folding in (SPACE, MARKUP):
            needle = _encoded(fold(passage, folding))
            if any(next(own.holding(needle), -1) >= 0 for own in self._indexes(folding)):
                return True
        return False


def sampled(texts: Iterable[str]) -> Arrays:
    """The texts end to end, and their samples in order, each as its hash and its place."""
    joined, starts = bytearray(), [0]
    for text in texts:
        joined += _encoded(text) + _SEPARATOR
        starts.append(len(joined))
    samples = _hashes(joined, _STRIDE)
    samples |= np.arange(len(samples), dtype=np.uint32)
    samples.sort()
    return {"joined": joined, "starts": np.array(starts), "samples": samples}


class SubstringIndex:
    """Texts that were sampled at a fixed stride.

    Wherever a string stands, some of its own bytes were sampled. So for each way in which it can
    lie against the stride, only the places of one rare sample need to be compared with it.
    """

    def __init__(self, layer: Layer) -> None:
        self._joined, self._samples = layer.arrays["joined"], layer.arrays["samples"]
        self._starts: list[int] = layer.arrays["starts"].tolist()
        self._rows: list[int] = layer.rows.tolist()

    def holding(self, needle: bytes) -> Iterator[int]:
        """The position of each text that holds it."""
        long = len(needle) >= _STRIDE + _SAMPLE - 1 and len(self._samples)
        found = self._look_up(needle) if long else self._scan(needle) if needle else ()
        return (self._rows[number] for number in found if self._rows[number] >= 0)

    def _scan(self, needle: bytes) -> Iterator[int]:
        starts = self._starts
        edges = {0, *(bisect_right(starts, at) for at in range(_BLOCK, starts[-1], _BLOCK))}
        for first, last in pairwise(sorted({*edges, len(starts) - 1})):
            block, at = self._joined[starts[first] : starts[last]], 0
            while (at := block.find(needle, at)) >= 0:
                following = bisect_right(starts, starts[first] + at)
                yield following - 1
                at = starts[following] - starts[first]

    def _look_up(self, needle: bytes) -> Iterator[int]:
        tried = _tried(len(needle))
        hashes = _hashes(needle, stride=1).take(tried)
        first = self._samples.searchsorted(hashes)
        present = (self._samples.take(first, mode="clip") ^ hashes) <= _PLACE
        candidates = []
        for shift in present.all(axis=1).nonzero()[0].tolist():
            last = self._samples.searchsorted(hashes[shift] | _PLACE, "right")
            rarest = (last - first[shift]).argmin()
            places = self._samples[first[shift, rarest] : last[rarest]] & _PLACE
            candidates += (places.astype(np.int64) * _STRIDE - tried[shift, rarest]).tolist()
        following = 0
        for at in sorted(candidates):
            if at >= self._starts[following] and self._joined[at : at + len(needle)] == needle:
                following = bisect_right(self._starts, at)
                yield following - 1


@lru_cache(1024)
def _tried(size: int) -> NDArray[np.intp]:
    """Where samples may begin in a string, spread over it: a row for each way that it can lie."""
    runs = (size - _SAMPLE + 1) // _STRIDE
    return np.arange(_STRIDE)[:, None] + np.arange(0, runs, -(-runs // _TRIED)) * _STRIDE


def _hashes(data: bytes | bytearray, stride: int) -> NDArray[np.uint64]:
    """Of each sample, in the upper half of an integer."""
    count = max(0, (len(data) - _SAMPLE) // stride + 1)
    hashes: NDArray[np.uint64] = np.ndarray(count, np.uint64, data, strides=(stride,)) * _MIXER
    hashes &= ~_PLACE
    return hashes


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
