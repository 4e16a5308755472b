"""Which of many texts hold a string, without reading them all for each string."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.text.folding import MARKUP, SPACE, Folding, fold

_STRIDE = 16  # bytes from one sample to the next
_SAMPLE = 8  # bytes, read as one integer
_SEPARATOR = b"\xff"  # is in no UTF-8 text


class PassageIndex:
    """Finds text as a reader sees it. Each folding is indexed when it is first needed."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._index = cache(lambda folding: SubstringIndex(fold(text, folding) for text in texts))
        # Many cases retrieve the same passage.
        self.holds = cache(lambda passage: next(self.search(passage), None) is not None)

    def search(self, passage: str, *foldings: Folding) -> Iterator[int]:
        """The position of each text that holds it, under each folding in turn."""
        foldings = foldings or (SPACE, MARKUP)
        return chain.from_iterable(self._index(d).holding(fold(passage, d)) for d in foldings)


class SubstringIndex:
    """Samples the texts at a fixed stride, and sorts the samples.

    Wherever a string stands, some of its own bytes were sampled. So for each way in which it can
    lie against the stride, only the places of its rarest sample need to be compared with it.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        self._joined, self._starts = bytearray(), [0]
        for text in texts:
            self._joined += _encoded(text) + _SEPARATOR
            self._starts.append(len(self._joined))

    def holding(self, string: str) -> Iterator[int]:
        """The position of each text that holds `string`, in order."""
        needle = _encoded(string)
        if len(needle) >= _STRIDE + _SAMPLE - 1:
            return self._look_up(needle)
        return self._scan(needle)

    def _scan(self, needle: bytes) -> Iterator[int]:
        at = self._joined.find(needle) if needle else -1
        while at >= 0:
            following = bisect_right(self._starts, at)
            yield following - 1
            at = self._joined.find(needle, self._starts[following])

    def _look_up(self, needle: bytes) -> Iterator[int]:
        (samples, places), own = self._sorted, _samples(needle, stride=1)
        first, last = samples.searchsorted(own, "left"), samples.searchsorted(own, "right")
        counts = last - first
        rarest = (shift + _STRIDE * counts[shift::_STRIDE].argmin() for shift in range(_STRIDE))
        candidates = np.concatenate([places[first[at] : last[at]] - at for at in rarest])
        following = 0
        for at in map(int, np.sort(candidates)):
            if at >= self._starts[following] and self._joined.startswith(needle, at):
                following = bisect_right(self._starts, at)
                yield following - 1

    @cached_property
    def _sorted(self) -> tuple[NDArray[np.uint64], NDArray[np.intp]]:
        samples = _samples(self._joined, _STRIDE)
        order = samples.argsort()
        return samples[order], order * _STRIDE


def _samples(data: bytes | bytearray, stride: int) -> NDArray[np.uint64]:
    count = max(0, (len(data) - _SAMPLE) // stride + 1)
    return np.ndarray(count, np.uint64, data, strides=(stride,)).copy()


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
