"""Which passages suit each type of question."""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from rag_eval_pipeline.corpus.library import Library
from rag_eval_pipeline.corpus.passages import Passage
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.text.folding import SPACE

IDENTIFIER = re.compile(
    r"""(?<![\w-])(?:
        --[a-z][\w-]+                      # a flag
      | [A-Za-z][A-Za-z\d]*(?:_[A-Za-z\d]+)+   # a variable
      | [A-Z]{1,6}-?\d{2,6}\b              # an error or product code
    ) | (?<=`)[a-z][a-z\d]*(?:[.-][a-z][a-z\d]*)+(?=`)   # a setting or file, marked as code
    """,
    re.VERBOSE | re.ASCII,
)
NEGATION = re.compile(
    r"""\b(?:not|cannot|never|\w+n['’]t|nicht|kein\w*|niemals|pas|jamais|nunca|não|non(?!-)|niet
      |geen|inte|ikke|nie|не|нельзя|no\ (?:se|es|puede\w*|admite|permite))\b
      |不能|不可|不会|不支持|无法|没有|ません|ない|없|않""",
    re.IGNORECASE | re.VERBOSE,
)
# "If it is not set, ..." states a condition, and no limit.
_CONDITION = re.compile(r"\b(?:if|when|unless|that|which|whether|even|as|since|or)\b[^,;]*$", re.I)
_LINK = re.compile(r"\]\((?!\w+:)([^)#\s]+)")
_NEIGHBOURS = 8  # chunks
_MOST_COPIES = 3  # a passage that stands in more places is boilerplate
_MOST_MENTIONS = 5  # documents
_CONFUSABLE = (0.3, 0.8)
_RELATED = (0.1, 0.45)
_SECOND_HOPS = 2


class Pick(NamedTuple):
    """A passage to ask about. `others` are its sibling, its second hops, or an earlier answer."""

    passage: Passage
    others: tuple[Passage, ...] = ()


@dataclass(frozen=True)
class Picker:
    library: Library
    seed: int
    is_free: Callable[[Passage], bool]
    is_preferred: Callable[[str, str], bool]
    """Of a type and a passage's text."""

    def picks(self, kind: str, doc_ids: Sequence[str]) -> Iterator[Pick]:
        """Passages that suit the type, one from each document in turn; preferred ones first."""
        for preferred in (True, False):
            turns = deque(self._picks_in(doc_id, kind, preferred) for doc_id in doc_ids)
            while turns:
                if pick := next(turn := turns.popleft(), None):
                    turns.append(turn)
                    yield pick

    def _picks_in(self, doc_id: str, kind: str, preferred: bool) -> Iterator[Pick]:
        suit = {
            "multi_hop": self._linked,
            "adversarial": self._confusable,
            "follow_up": self._introduced,
            "negation": _limit,
            "identifier": self._identifier,
        }.get(kind, Pick)
        passages = self.library.passages(doc_id)
        for passage in sorted(passages, key=lambda p: digest(self.seed, kind, doc_id, p.span)):
            due = self._usable(passage) and self.is_preferred(kind, passage.text) == preferred
            if due and (pick := suit(passage)) and not self._is_stock(passage):
                yield pick

    def _usable(self, passage: Passage) -> bool:
        return passage.stands_alone and self.is_free(passage)

    def _is_stock(self, passage: Passage) -> bool:
        corpus, words = self.library.corpus, passage.source
        places = (
            span
            for doc_id in corpus.holders(words, SPACE)
            for span in corpus.folded(doc_id, SPACE).find(words)
        )
        return any(islice(places, _MOST_COPIES, None))

    def _identifier(self, passage: Passage) -> Pick | None:
        """A passage explains an identifier if that comes early in it, and in few others."""
        found = IDENTIFIER.search(passage.text)
        if found is None or found.start() > len(passage.text) / 4:
            return None
        holders = self.library.corpus.holders(found[0], SPACE)
        return None if any(islice(holders, _MOST_MENTIONS, None)) else Pick(passage)

    def _introduced(self, passage: Passage) -> Pick | None:
        """With another statement under its heading, which an earlier answer can have been."""
        if not self.library.terms(passage.topic) & self.library.terms(passage.text):
            return None
        beside = self.library.passages(passage.document.id)
        others = (p for p in beside if p != passage and p.topic == passage.topic and p.stands_alone)
        return Pick(passage, (first,)) if (first := next(others, None)) else None

    def _confusable(self, passage: Passage) -> Pick | None:
        """With a passage under another heading that says a like thing of something else."""
        near = self.library.near(passage.text, _NEIGHBOURS)
        others = [p for p in near if p.stands_alone and (p.topic != passage.topic or not p.topic)]
        siblings = self._most_like(passage, others, _CONFUSABLE)
        return Pick(passage, siblings[:1]) if siblings else None

    def _linked(self, passage: Passage) -> Pick | None:
        """With related passages in documents that its own links to, or that share an
        identifier with it. Where its own has no links, a rare word in common must do."""
        document, library = passage.document, self.library
        folder = posixpath.dirname(document.id)
        targets = {
            posixpath.normpath(posixpath.join(folder, to)) for to in _LINK.findall(document.text)
        }
        targets &= library.corpus.documents.keys()
        names = set(IDENTIFIER.findall(passage.text))

        def is_linked(other: Passage) -> bool:
            return other.document.id != document.id and (
                not targets
                or other.document.id in targets
                or not names.isdisjoint(IDENTIFIER.findall(other.text))
            )

        near = library.near(passage.text, 2 * _NEIGHBOURS)
        others = [other for other in near if is_linked(other) and self._usable(other)]
        preferred = [other for other in others if self.is_preferred("multi_hop", other.text)]
        hops = self._most_like(passage, preferred or others, _RELATED)
        return Pick(passage, hops[:_SECOND_HOPS]) if hops else None

    def _most_like(
        self, passage: Passage, others: list[Passage], bounds: tuple[float, float]
    ) -> tuple[Passage, ...]:
        likeness = {other: self.library.likeness(passage.text, other.text) for other in others}
        within = [other for other in others if bounds[0] <= likeness[other] <= bounds[1]]
        return tuple(sorted(within, key=likeness.__getitem__, reverse=True))


def _limit(passage: Passage) -> Pick | None:
    found = NEGATION.search(passage.text)
    return (
        Pick(passage) if found and not _CONDITION.search(passage.text, 0, found.start()) else None
    )
