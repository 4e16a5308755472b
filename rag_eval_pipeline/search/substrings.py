"""Which of many texts hold a string, without reading them all for each string."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import compress, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from rag_eval_pipeline.store.arrays import Arrays
from rag_eval_pipeline.store.layers import Layer, Layers
from rag_eval_pipeline.text.folding import MARKUP, SPACE, Folding, fold

_STRIDE = 16  # bytes from one sample to the next
_SAMPLE = 8  # bytes, read as one integer
_SHORTEST = _STRIDE + _SAMPLE - 1  # bytes; a shorter string may lie between two samples
_BATCH = 1024  # strings
_TRIED = 4  # of a string's samples, for each way in which it can lie against the stride
_SEPARATOR = b"\xff"  # is in no UTF-8 text
_BLOCK = 2**22  # bytes that a scan reads at a time
_MIXER = np.uint64(0x9E3779B97F4A7C15)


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

    def held(self, passages: Iterable[str]) -> Iterator[str]:
        """Those that it `holds`, perhaps twice. Far quicker where most are not held."""
        waiting = iter(passages)
        while batch := list(islice(waiting, _BATCH)):
            for folding in (SPACE, MARKUP):
                needles = [_encoded(fold(passage, folding)) for passage in batch]
                for index in self._indexes(folding):
                    yield from filter(self.holds, compress(batch, index.may_hold(needles)))

    def _holds(self, passage: str) -> bool:
        for folding in (SPACE, MARKUP):
            needle = _encoded(fold(passage, folding))
            if any(next(own.holding(needle), -1) >= 0 for own in self._indexes(folding)):
                return True
        return False


def sampled(texts: Iterable[str]) -> Arrays:
    """The texts end to end, the hashes of their samples in order, and the place of each.

    `bits` rules most hashes out in one step, where a binary search takes twenty slow ones.
    """
    joined, starts = bytearray(), [0]
    for text in texts:
        joined += _encoded(text) + _SEPARATOR
        starts.append(len(joined))
    hashes = _hashes(joined, _STRIDE)
    seen = np.zeros(max(8, 2 ** (4 * len(hashes)).bit_length()), bool)
    seen[hashes % len(seen)] = True
    # Sorting both as one integer is several times as fast as `argsort`.
    pairs = np.column_stack([np.arange(len(hashes), dtype="<u4"), hashes])
    pairs.view("<u8").sort(axis=0)
    return {
        "joined": joined,
        "starts": np.array(starts),
        "hashes": pairs[:, 1].copy(),
        "places": pairs[:, 0].tobytes(),
        "bits": np.packbits(seen, bitorder="little"),
    }


class SubstringIndex:
    """Texts that were sampled at a fixed stride.

    Wherever a string stands, some of its own bytes were sampled. So for each way in which it can
    lie against the stride, only the places of one rare sample need to be compared with it.
    """

    def __init__(self, layer: Layer) -> None:
        arrays = layer.arrays
        self._joined, self._places = arrays["joined"], arrays["places"]
        self._hashes, self._bits = arrays["hashes"], arrays["bits"]
        self._starts: Sequence[int] = arrays["starts"].data
        self._rows: Sequence[int] = layer.rows.data

    def holding(self, needle: bytes) -> Iterator[int]:
        """The position of each text that holds it."""
        long = len(needle) >= _SHORTEST
        found = self._look_up(needle) if long else self._scan(needle) if needle else ()
        return (self._rows[number] for number in found if self._rows[number] >= 0)

    def may_hold(self, needles: Sequence[bytes]) -> list[bool]:
        sizes = np.array([len(needle) for needle in needles])
        tried = np.array([_tried(max(size, _SHORTEST)) for size in sizes.tolist()])
        hashes = _hashes(b"".join(needles) + bytes(_SHORTEST), stride=1)
        shifts = self._shifts(hashes.take(tried + (sizes.cumsum() - sizes)[:, None, None]))
        return list(shifts.any(axis=1) | (sizes < _SHORTEST))

    def _shifts(self, hashes: NDArray[np.uint32]) -> NDArray[np.bool_]:
        """For each way in which a string can lie, whether its samples may all be here."""
        seen = self._bits.take((hashes >> 3) % len(self._bits)) >> (hashes & 7) & 1
        return np.asarray(seen.all(axis=-1))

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
        candidates = []
        for shift in self._shifts(hashes).nonzero()[0].tolist():
            first = self._hashes.searchsorted(hashes[shift])
            last = self._hashes.searchsorted(hashes[shift], "right")
            rarest = (last - first).argmin()
            if places := self._places[4 * first[rarest] : 4 * last[rarest]]:
                found = np.frombuffer(places, "<u4").astype(np.int64)
                candidates += (found * _STRIDE - tried[shift, rarest]).tolist()
        following = 0
        for at in sorted(candidates):
            if at >= self._starts[following] and self._joined[at : at + len(needle)] == needle:
                following = bisect_right(self._starts, at)
                yield following - 1


@lru_cache(1024)
def _tried(size: int) -> NDArray[np.intp]:
    """Where samples may begin in a string, spread over it: a row for each way that it can lie."""
    runs = (size - _SAMPLE + 1) // _STRIDE
    return np.arange(_STRIDE)[:, None] + np.arange(_TRIED) * runs // _TRIED * _STRIDE


def _hashes(data: bytes | bytearray, stride: int) -> NDArray[np.uint32]:
    count = max(0, (len(data) - _SAMPLE) // stride + 1)
    mixed = np.ndarray(count, "<u8", data, strides=(stride,)) * _MIXER
    mixed >>= 32
    return np.asarray(mixed, np.uint32)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
