"""Taking traces, spans and ratings into the store, in batches of a bounded size."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta

from pydantic import ValidationError

from rag_eval_pipeline.domain.base import Record, explain, now
from rag_eval_pipeline.domain.traces import Rating, Step, Trace
from rag_eval_pipeline.metrics.refusals import has_abstained
from rag_eval_pipeline.production.assembly import assemble
from rag_eval_pipeline.store import traces as stored
from rag_eval_pipeline.store.workspace import Workspace

BATCH_ITEMS = 4000
BATCH_BYTES = 8_000_000
MAX_TRACE_BYTES = 2_000_000
_STEPS_KEPT = timedelta(days=1)
_FAULTS_SHOWN = 5
# What reading JSON of another shape than the expected one can raise.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


class Received(Record):
    """What an import or a pull changed."""

    added: int
    updated: int
    """Traces that were known, and now have other content, such as a span that came late."""
    ratings: int
    incomplete: int
    """Traces whose spans still lack a question, retrieved documents or an answer."""
    malformed: int
    faults: tuple[str, ...]
    """Where the first few malformed records are, and what is wrong with each."""
    unmatched: tuple[str, ...]
    """The patterns of `production.files` that match no file."""


class Intake:
    """One import or pull. What was flushed stays, and taking it in again adds nothing."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.taken = 0
        self.unmatched: list[str] = []
        self._settings = workspace.settings.traffic
        self._started = now()
        self._batch: list[Trace | Step | Rating] = []
        self._bytes = 0
        self._malformed = 0
        self._faults: list[str] = []

    @contextmanager
    def reading(self, where: str) -> Iterator[None]:
        """The block for one record. A malformed one is counted and skipped."""
        try:
            yield
        except _MALFORMED as error:
            self._malformed += 1
            if len(self._faults) < _FAULTS_SHOWN:
                self._faults.append(f"{where}: {_describe(error)}")
        if len(self._batch) >= BATCH_ITEMS or self._bytes >= BATCH_BYTES:
            self.flush()

    def take(self, *items: Trace | Step | Rating) -> None:
        self._bytes += sum(map(_checked_size, items))
        self._batch += [self._priced(item) if isinstance(item, Trace) else item for item in items]
        self.taken += len(items)

    def flush(self) -> None:
        store, batch = self.workspace.store, self._batch
        self._batch, self._bytes = [], 0
        traces = [item for item in batch if isinstance(item, Trace)]
        if steps := [item for item in batch if isinstance(item, Step)]:
            for own in stored.add_steps(store, steps):
                with self.reading(f"trace {own[0].trace_id}"):
                    if trace := assemble(own):
                        _checked_size(trace)
                        traces.append(self._priced(trace))
        if traces:
            stored.add_traces(store, traces, [self._refused(trace) for trace in traces])
        if ratings := [item for item in batch if isinstance(item, Rating)]:
            stored.add_ratings(store, ratings)

    def finish(self) -> Received:
        self.flush()
        store, keep = self.workspace.store, self._settings.keep
        oldest = self._started - keep if keep else None
        stored.forget(store, steps_before=self._started - _STEPS_KEPT, traces_before=oldest)
        return Received(
            **asdict(stored.arrivals(store, self._started)),
            malformed=self._malformed,
            faults=tuple(self._faults),
            unmatched=tuple(self.unmatched),
        )

    def _refused(self, trace: Trace) -> bool | None:
        if not trace.answers:
            return None
        return has_abstained(trace, self.workspace.settings.refusal_phrases)

    def _priced(self, trace: Trace) -> Trace:
        price, usage = self._settings.price, trace.usage
        if trace.cost_usd is not None or price is None or usage is None:
            return trace
        cost = price.of(usage.input_tokens, usage.output_tokens)
        return Trace.model_validate({**dict(trace), "cost_usd": cost})


def _checked_size(item: Record) -> int:
    if (size := len(item.model_dump_json().encode())) > MAX_TRACE_BYTES:
        raise ValueError(f"over the limit of {MAX_TRACE_BYTES:,} bytes for one trace")
    return size


def _describe(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return explain(error)
    if isinstance(error, KeyError):
        return f"it has no {error}"
    return str(error)[:200] if isinstance(error, ValueError) else "not the shape of a trace"
