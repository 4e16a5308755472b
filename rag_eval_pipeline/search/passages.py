"""Which of many texts hold a passage, white space and Markdown marks aside."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from rag_eval_pipeline.search.substrings import SubstringIndex
from rag_eval_pipeline.text.folding import MARKUP, SPACE, fold


class PassageIndex:
    """Each folding of the texts is indexed when it is first needed."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._index = cache(lambda dropped: SubstringIndex(fold(text, dropped) for text in texts))
        # Many cases retrieve the same passage.
        self.holds = cache(lambda passage: next(self.search(passage), None) is not None)

    def search(self, passage: str, *dropped: re.Pattern[str]) -> Iterator[int]:
        """The position of each text that holds it, under each folding in turn."""
        foldings = dropped or (SPACE, MARKUP)
        return chain.from_iterable(self._index(d).holding(fold(passage, d)) for d in foldings)
