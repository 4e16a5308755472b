"""Which column of a table is which field of a case.

The user's word comes first, then a known tool's layout, the headings, and last the content.
What a system said or retrieved is never a label, since that system would then look perfect.
"""

import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import get_args

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.cases import GeneratedType
from rag_eval_pipeline.golden.layouts import HEADINGS, LAYOUTS
from rag_eval_pipeline.tables.formats import column_name
from rag_eval_pipeline.tables.mapping import Column, checked, columns_of, mapped
from rag_eval_pipeline.tables.reading import Row


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ASKED = _words("question questions query prompt q instruction utterance request")
_SAID = _words("answer answers response output outputs completion reply prediction result")
_RIGHT = _words(
    "truth truths gt gold golden expected expectations reference references ref ideal correct "
    "right true target relevant supporting positive"
)
_OF_A_SYSTEM = _words(
    "retrieved retrieval predicted prediction pred actual generated model llm system bot rag "
    "response output outputs cited citations top"
)
_WRONG = _words("negative negatives neg distractor distractors wrong incorrect irrelevant")
_SOURCE = _words(
    "context contexts passage passages chunk chunks doc docs document documents source sources "
    "evidence file files filename uri url urls page pages article articles content"
)
_SCORE = _words(
    "faithfulness groundedness relevancy correctness hallucination coherence similarity latency"
)
_FILLERS = _words("ground standard text value")
_TEXT_KEYS = ("answer", "output", "response", "text", "content", "value", "result")
_TYPES = frozenset(get_args(GeneratedType))
_OURS = ("quotes", "golden", "schema_version")
_PASSAGE = 30  # characters; a shorter text that stands in the corpus may be an answer


class ColumnChoice:
    def __init__(self, rows: Sequence[Row], corpus: Corpus, given: Mapping[str, str]) -> None:
        self._rows, self._corpus, self._columns = rows, corpus, columns_of(rows)
        self.fields = dict(checked(given, HEADINGS, rows))
        self.tool: str | None = None
        self._replied = False
        if not corpus.documents:  # nothing to find evidence in
            self.fields = dict.fromkeys(("quote", "passages", "doc_id"), ()) | self.fields
        self._by_layout()
        self._by_usual_headings()
        self._by_words()
        self._labels_or_reply()
        self._by_content()

    @property
    def paths(self) -> dict[str, str]:
        return {name: " || ".join(self.fields[name]) for name in HEADINGS if self.fields.get(name)}

    @property
    def ignored(self) -> tuple[str, ...]:
        read = {word for path in self.paths.values() for word in _roots(path)}
        names = dict.fromkeys(name for row in self._rows for name in row.cells)
        whole = {*_OURS, *read, *self._used}
        return tuple(
            name
            for name in names
            if name in self._columns and name not in whole and not name.startswith("vars.")
        )

    def doubts(self) -> Iterator[str]:
        """Each column that was left out and looks like a label, with the option that reads it."""
        labelled = any(map(self.fields.get, ("evidence", "quote", "passages", "doc_id")))
        referenced = "reference" in self.fields
        for column in self._left():
            if not column.texts or column.words & (_WRONG | _SCORE) or self._of_a_system(column):
                continue
            sourced = column.words & _SOURCE or self._are_ids(column) or self._are_passages(column)
            if _TYPES.intersection(map(column_name, column.texts)) and "type" not in self.fields:
                yield _doubt(column, "type")
            elif sourced and not labelled and self._corpus.documents:
                yield _doubt(column, "evidence")
            elif _is_prose(column) and not (sourced or referenced or "[]" in column.path):
                yield _doubt(column, "reference")

    def _by_layout(self) -> None:
        layout = next((x for x in LAYOUTS if self._columns.keys() >= set(x.marks)), None)
        if layout is None:
            return
        self.tool = layout.tool
        for name, path in layout.fields.items():
            there = any(mapped(row, {name: [path]}).cells for row in self._rows)
            if name not in self.fields and path not in self._used and (there or not path):
                self.fields[name] = (path,) if path else ()

    def _by_usual_headings(self) -> None:
        for name, headings in HEADINGS.items():
            found = [c for h in headings for c in self._left() if c.keys == (h,)]
            if name == "vars":
                found = [c for c in found if c.path == "vars" or isinstance(c.values[0], Mapping)]
            self._take(name, found, every=True)
        for name in ("question", "reference", "answer"):
            if name in self.fields:
                self.fields[name] = [
                    p for path in self.fields[name] for p in self._into(name, path)
                ]
        for name in ("question", "history", "reference", "passages", "contexts"):
            inner = (c for h in HEADINGS[name] for c in self._left() if c.keys[1:] == (h,))
            self._take(name, [c for c in inner if "[]" not in c.path][:1])

    def _into(self, name: str, path: str) -> list[str]:
        """Where a column holds objects: the key that has the text, and then the column itself."""
        if (column := self._columns.get(path)) is None or "schema_version" in self._columns:
            return [path]
        inner = {c.keys[-1]: c for c in self._columns.values() if c.path == f"{path}.{c.keys[-1]}"}
        usual = [inner[key] for key in (*HEADINGS[name], *_TEXT_KEYS) if key in inner]
        objects = all(isinstance(value, Mapping) for value in column.values)
        texts = [c for c in inner.values() if c.texts and objects]
        found = usual[:1] or (texts if len(texts) == 1 else [])
        return [c.path for c in found] + ([] if found and objects else [path])

    def _by_words(self) -> None:
        prose = [c for c in self._left() if _is_prose(c) and not c.words & {"id", "ids", "type"}]
        asking = [c for c in prose if _most(c.texts, lambda text: text.endswith(("?", "？", "؟")))]
        named = [c for c in prose if c.words & _ASKED and not c.words & _SAID]
        self._take("question", [c for c in named if c in asking][:1] or named or asking)
        right = [c for c in self._left() if c.texts and c.words & _RIGHT and not _is_flag(c)]
        right = [c for c in right if _heading(c) <= _RIGHT | _SAID | _FILLERS]
        bare = [c for c in right if not (self._are_ids(c) or self._are_passages(c))]
        self._take("reference", [c for c in right if _is_answer(c)] or bare)
        given = [c for c in self._left() if self._of_a_system(c) and c.length]
        self._take("contexts", [c for c in given if c.words & _SOURCE and c.length >= _PASSAGE])

    def _labels_or_reply(self) -> None:
        """`answer` is the reference in a set of cases, and a system's in a file of results."""
        left = [c for c in self._left() if "[]" not in c.path]
        context = [c for c in left if c.keys[-1] in ("context", "contexts") and len(c.keys) < 3]
        said = [c for c in self._left() if _is_prose(c) and _is_answer(c)]
        plain = [c for c in said if c.path in ("answer", "answers", "output_answer")]
        results = (
            self.fields.get("contexts")
            or "contexts" in self._columns
            or any(c.words & _SCORE or (c.words & _RIGHT and c in said) for c in left)
        )
        if not results:
            self._take("reference", plain)
        said = [c for c in said if c.path not in self._used and not c.words & (_RIGHT | _WRONG)]
        replies = [c for c in said if c in plain or self._of_a_system(c)]
        self._take("answer", replies)
        labels = [c for c in context if c.words & _RIGHT]
        if self.fields.get("answer"):
            self._take("contexts", [c for c in context if c not in labels][-1:])
        self._replied = bool(replies or self.fields.get("answer") or self.fields.get("contexts"))
        if self.fields.get("contexts") or not self._replied:
            labels = labels or [c for c in context if len(c.keys) == 1 and c.path not in self._used]
        self._take("passages", labels, every=True)

    def _by_content(self) -> None:
        """Beside a system's answers, only a heading can say that its sources are the right ones."""
        if self.fields.get("evidence"):
            return
        unclaimed = [c for c in self._left() if not (self._of_a_system(c) or c.words & _WRONG)]
        if self._replied:
            unclaimed = [c for c in unclaimed if c.words & _RIGHT]
        if not self.fields.get("quote"):
            self._take("passages", _likeliest(list(filter(self._are_passages, unclaimed))))
        ids = [c for c in unclaimed if self._are_ids(c) and self._pairs_with_passages(c)]
        self._take("doc_id", _likeliest(ids))

    def _of_a_system(self, column: Column) -> bool:
        """Where `outputs` holds the reference, its name says nothing of its other keys."""
        beside = any(p.startswith(f"{column.keys[0]}.") for p in self.fields.get("reference", ()))
        words = _heading(column) if beside else column.words
        return bool(words & _OF_A_SYSTEM) and not words & _RIGHT

    def _are_passages(self, column: Column) -> bool:
        return column.length >= _PASSAGE and _most(column.texts, self._corpus.holds)

    def _are_ids(self, column: Column) -> bool:
        """Small numbers are as likely to be grades or row numbers, so they need a heading."""
        numbers = all(text.isdigit() for text in column.texts)
        told = column.words & _SOURCE or (column.words & _RIGHT and column.words & {"id", "ids"})
        return bool(told or not numbers) and _most(column.texts, self._corpus.resolve)

    def _pairs_with_passages(self, column: Column) -> bool:
        fields = {"texts": self.fields.get("passages", ()), "ids": [column.path]}
        rows = (mapped(row, fields) for row in self._rows)
        sizes = [(len(row.items("texts")), len(row.items("ids"))) for row in rows]
        return all(texts in (0, ids) or ids < 2 for texts, ids in sizes)

    def _take(self, name: str, found: Sequence[Column], *, every: bool = False) -> None:
        """Between two columns that might be a field, the choice is the user's."""
        if name not in self.fields and found and (every or len(found) == 1):
            self.fields[name] = [column.path for column in found]

    @property
    def _used(self) -> set[str]:
        return {column_name(path) for paths in self.fields.values() for path in paths}

    def _left(self) -> list[Column]:
        """The columns that no field reads. A key in the variables may still be a field."""
        used = self._used - set(self.fields.get("vars", ()))
        whole = {root for path in used - self._columns.keys() for root in _roots(path)}
        inside = tuple(f"{path}{mark}" for path in used for mark in (".", "[]"))
        return [
            column
            for path, column in self._columns.items()
            if path not in self._used and column.keys[0] not in (*whole, *_OURS)
            if not path.startswith(inside)
        ]


def _roots(path: str) -> list[str]:
    """The names in a path that may be columns."""
    return [column_name(name) for name in re.findall(r"(?<![.'\w])\w+", path)]


def _most(texts: Sequence[str], test: Callable[[str], object]) -> bool:
    return 2 * sum(bool(test(text)) for text in texts) > len(texts)


def _heading(column: Column) -> set[str]:
    return set(column.keys[-1].split("_"))


def _is_answer(column: Column) -> bool:
    """`bot_answer` and `answer_2` hold one; `answer_format` is about one."""
    name = re.sub(r"(_(text|.|\w*\d))+$", "", column.keys[-1])
    return name.rpartition("_")[2] in _SAID


def _is_flag(column: Column) -> bool:
    return {text.lower() for text in column.texts} <= _words("true false yes no 0 1")


def _is_prose(column: Column) -> bool:
    """Or whatever its heading calls an answer, which may be a single word or a number."""
    if column.words & _SAID and not column.words & {"id", "type", "time", "by", "score", "start"}:
        return not _is_flag(column) or column.path == "answer"
    return _most(column.texts, lambda text: " " in text or not text.isascii())


def _likeliest(found: list[Column]) -> list[Column]:
    return [column for column in found if column.words & _RIGHT] or found


def _doubt(column: Column, name: str) -> str:
    option = shlex.quote(f"{name}={column.path}")
    return f"`{column.path}` was not read. If it is the {name}, add --map {option}"
