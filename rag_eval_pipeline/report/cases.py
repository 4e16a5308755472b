"""One case, for a terminal, with its marked text cut down to what a reader needs."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise

from rich.padding import Padding
from rich.text import Text

from rag_eval_pipeline.analysis.cases import CaseFile, ShownContext, Side
from rag_eval_pipeline.analysis.lookup import ShownCase
from rag_eval_pipeline.domain.cases import Case, Evidence
from rag_eval_pipeline.domain.documents import Span
from rag_eval_pipeline.domain.figures import move, some, when
from rag_eval_pipeline.domain.scores import Claim
from rag_eval_pipeline.report.table import Table, printable

_CONTEXT_ROOM, _PASSAGE_ROOM, _ANSWER_ROOM = 200, 600, 4000
_FIRST_CONTEXTS = 10
_CUT = " […] "

Part = tuple[object, str]


def case_parts(shown: ShownCase) -> Iterator[Part]:
    """What `show` prints, each part with its style."""
    yield from _question(shown.case)
    if not (run := shown.run) or not (file := shown.result):
        yield "\nThe latest run did not ask this case.", "yellow"
        return
    if file.baseline:
        yield f"\nBaseline of {run.compared_to}", "bold"
        yield from _reply(file.baseline)
    yield (
        f"\n{run.config}, run {run.run_id} of {when(run.evaluated_at)}, on golden {run.golden}",
        "bold",
    )
    yield from _reply(file.candidate)
    yield Table(("metric", *["baseline"] * bool(file.baseline), "now"), score_rows(file)), ""
    yield "« » is evidence in a context, and an unsupported claim in an answer.", "dim"
    for name, why in run.doubts.items():
        yield f"{name.capitalize()}: {why}", "yellow"
    if file.stops:
        yield f"It counts against: {', '.join(file.stops)}.", ""
    if found := file.candidate.diagnosis:
        yield f"{found.cause.label}. {found.detail}", "bold red"
        yield f"Usual remedy: {found.cause.remedy}", ""
    else:
        yield "No fault on the gated metrics.", "green"


def score_rows(file: CaseFile) -> list[list[str]]:
    """Each metric with its baseline's value, if there is a baseline, and the candidate's."""
    rows = []
    for name, values in file.values.items():
        sides = zip((file.baseline, file.candidate), values, move(*values), strict=True)
        rows.append([name, *(_score(side, name, x, text) for side, x, text in sides if side)])
    return rows


def claims_of(side: Side) -> list[tuple[str, Claim]]:
    """Those that failed, each with its label."""
    kinds = {"Unsupported": side.unsupported, "Not stated": side.unstated}
    told = {claim.text for claim in side.unsupported}
    kinds["Wrong citation"] = tuple(claim for claim in side.miscited if claim.text not in told)
    return [(label, claim) for label, claims in kinds.items() for claim in claims]


def step_lines(side: Side) -> list[str]:
    found = ([f"[{number}]" for number in step.contexts] for step in side.steps)
    return [
        f"{step.name or 'A search'} found {some(own, _FIRST_CONTEXTS) or 'nothing'}"
        for step, own in zip(side.steps, found, strict=True)
    ]


def traits_of(context: ShownContext) -> list[str]:
    traits = {"evidence": context.holds_evidence, "cited": context.cited, "stale": context.stale}
    return [name for name, holds in traits.items() if holds]


def place_of(evidence: Evidence) -> str:
    return f"chunk {evidence.chunk_id}" if evidence.chunk_id else evidence.doc_id or ""


def _score(side: Side, name: str, value: float | None, text: str) -> str:
    score = side.scores.get(name)
    if value is None:
        return score.status.replace("_", " ") if score else text
    return text if score and score.value is not None else f"{text} (mean of its other cases)"


def _question(case: Case) -> Iterator[Part]:
    traits = [
        case.type,
        *case.tags,
        *["must pass"] * case.must_pass,
        *["verified"] * case.human_verified,
    ]
    yield f"{case.id} ({', '.join(traits)})", "dim"
    yield from ((_line(f"{label}: ", text), "") for label, text in setting_of(case))
    yield case.question, "bold"
    if case.reference:
        yield _line("Reference: ", case.reference), ""
    for item in case.relevant_evidence:
        yield _line(f"Evidence in {place_of(item)}: ", item.quote or "all of it"), ""


def setting_of(case: Case) -> list[tuple[str, str]]:
    """What the system was given before the question, each with its label."""
    given = [
        (name, value if isinstance(value, str) else json.dumps(value))
        for name, value in case.vars.items()
    ]
    return given + [(turn.role.title(), _cut(turn.content, 600, 200)) for turn in case.history]


def _reply(side: Side) -> Iterator[Part]:
    if side.error:
        yield _line("Error: ", side.error), ""
    elif side.answer is not None:
        label = "Refusal: " if side.refused else "Answer: "
        yield _line(label, side.answer, side.marks, "red"), ""
    for label, claim in claims_of(side):
        yield _line(f"{label}: ", claim.text + (f" ({claim.reason})" if claim.reason else "")), ""
        if claim.passage:
            yield _line("   Held against: ", claim.passage, room=_PASSAGE_ROOM), ""
    yield from ((_line("Ruling: ", str(ruling)), "") for ruling in side.rulings)
    yield from ((_line(f"Step {n}: ", line), "") for n, line in enumerate(step_lines(side), 1))
    contexts = worth_showing(side.contexts)
    for context in contexts:
        notes = ", ".join([context.source or "no source", *traits_of(context)])
        label = f"{context.number}. [{notes}] "
        yield _line(label, context.text, context.marks, "yellow", _CONTEXT_ROOM), ""
        if context.left:
            yield _line("   No longer in the corpus: ", context.left, room=_CONTEXT_ROOM), ""
    if more := len(side.contexts) - len(contexts):
        yield f"  and {more:,} more contexts", "dim"


def _line(
    label: str, text: str, marks: Sequence[Span] = (), style: str = "", room: int = _ANSWER_ROOM
) -> Padding:
    """Marks are spelt out as well as coloured, since a CI log has no colour."""
    line = Text.assemble((printable(label), "dim"))
    for at, piece in enumerate(excerpt(text, marks, room)):
        plain = printable(piece.replace("\n", " "))
        line.append(f"«{plain}»" if at % 2 else plain, style if at % 2 else "")
    return Padding(line, (0, 0, 0, 2), expand=False)


def excerpt(text: str, marks: Sequence[Span], room: int) -> list[str]:
    """Unmarked and marked pieces by turns. Each keeps about `room` characters at most."""
    edges = [0, *(edge for span in marks for edge in span), len(text)]
    pieces = [text[start:end] for start, end in pairwise(edges)]
    if not marks:
        return [_cut(text, room, 0)]
    half, last = room // 2, len(pieces) - 1
    return [
        _cut(piece, room, room) if at % 2 else _cut(piece, half * (at > 0), half * (at < last))
        for at, piece in enumerate(pieces)
    ]


def worth_showing(contexts: Sequence[ShownContext]) -> list[ShownContext]:
    """The first contexts, and any later one that holds evidence, is cited or is stale."""
    return [c for c in contexts if c.rank <= _FIRST_CONTEXTS or traits_of(c)]


def _cut(text: str, head: int, tail: int) -> str:
    if len(text) <= head + tail + 4 * len(_CUT):
        return text
    return f"{text[:head]}{_CUT}{text[len(text) - tail :]}"
