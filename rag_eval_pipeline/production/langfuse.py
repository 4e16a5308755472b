"""Langfuse, through its SDK's API client: observations and ratings in, scores out.

The SDK's tracing client is not used. It starts threads, keeps one instance for each key, and
drops a batch of scores that fails.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, Any

from rag_eval_pipeline.domain.base import Record, digest, now
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.extras import require_extra
from rag_eval_pipeline.domain.traces import Rating, Source, Step, TraceScore
from rag_eval_pipeline.models.network import DIRECT, reading_environment, remedy
from rag_eval_pipeline.production import payloads
from rag_eval_pipeline.production.conventions import TEXTS, read_attributes
from rag_eval_pipeline.production.intake import Intake
from rag_eval_pipeline.production.pushing import UnavailableError, explanation
from rag_eval_pipeline.settings.production import LangfuseSettings
from rag_eval_pipeline.store.cursors import read_cursor, write_cursor

if TYPE_CHECKING:
    from langfuse.api import ObservationV2, ScoreV3
    from langfuse.api.core import RequestOptions

_METADATA_CUT = 200
"""The characters that are given of a value whose key was not asked for."""
_MOST_KEYS = 120
"""As many as fit in an address."""
_OPTIONS: "RequestOptions" = {"max_retries": 4, "timeout_in_seconds": 60}
_WIDEST, _NARROWEST = timedelta(days=1), timedelta(minutes=1)


class _Pulled(Record):
    until: datetime


class _TooWideError(UnavailableError):
    """The server ran out of time on a query, and may manage a shorter stretch."""


class Langfuse:
    name = "Langfuse"
    source: Source | None = "langfuse"
    idempotent = True

    def __init__(self, settings: LangfuseSettings) -> None:
        require_extra("langfuse", "`production.langfuse`")
        import httpx
        from langfuse.api import LangfuseAPI

        public, secret = map(_credential, (settings.public_key_env, settings.secret_key_env))
        self._settings, self._address = settings, str(settings.base_url).rstrip("/")
        self.key = f"langfuse {digest(self._address, public, settings.environment)}"
        self._whole = ["attributes"]
        with reading_environment():
            client = httpx.Client(mounts=DIRECT)
        self._api = LangfuseAPI(
            base_url=self._address, username=public, password=secret, httpx_client=client
        )

    def pull(self, intake: Intake, since: datetime | None = None) -> None:
        """A stretch of time at a time, the oldest first, so that a failure keeps what came."""
        store, settings, until, width = intake.workspace.store, self._settings, now(), _WIDEST
        name = f"{self.key} {settings.rating_name}"
        last = read_cursor(store, name, _Pulled)
        resume = last.until - settings.overlap if last else until - settings.history
        start = min(since, resume) if since and last else since or resume
        while start < until:
            end = min(start + width, until)
            try:
                self._pull_between(intake, start, end)
            except UnavailableError as error:
                if isinstance(error, _TooWideError) and (width := (end - start) / 2) >= _NARROWEST:
                    continue
                raise UserError(f"{error} What came before is kept; pull again to go on.") from None
            intake.flush()
            write_cursor(store, name, _Pulled(until=max(end, last.until) if last else end))
            start = end

    def send(self, scores: Sequence[TraceScore]) -> list[str | None]:
        from langfuse.api import CreateScoreRequest, ScoreDataType

        requests = [
            CreateScoreRequest(
                # Langfuse replaces a score with the same id, name and date.
                id=f"rag-eval-{digest(item.trace_id, item.metric)}",
                timestamp=item.time,
                trace_id=item.trace_id,
                name=item.metric,
                value=item.value,
                data_type=ScoreDataType("NUMERIC"),
                comment=explanation(item.score),
                environment=self._settings.environment,
                metadata={"judge": item.judge},
            )
            for item in scores
        ]
        with self._calling():
            result: Any = self._api.scores.create(request=requests, request_options=_OPTIONS)
        if not getattr(result, "rejected", 0):
            return [None] * len(scores)
        if not result.accepted or len(scores) == 1:
            reason = result.errors[0].message[:200] if result.errors else "no reason given"
            return [f"Langfuse rejected it: {reason}"] * len(scores)
        # The answer counts the rejected ones without naming them. Halving finds them.
        half = len(scores) // 2
        return self.send(scores[:half]) + self.send(scores[half:])

    def _pull_between(self, intake: Intake, start: datetime, end: datetime) -> None:
        settings = self._settings
        observations = partial(
            self._observations,
            fields="core,basic,io,metadata,usage",
            from_start_time=start,
            to_start_time=end,
            limit=500,
        )
        for observation in self._all(observations):
            with intake.reading(f"observation {observation.id}"):
                if set(_shortened(observation)).difference(self._whole):
                    raise ValueError("it has more documents than Langfuse can be asked for whole")
                intake.take(_step(observation))
        ratings = partial(
            self._api.scores.get_many,
            fields="details,subject",
            name=settings.rating_name,
            from_timestamp=start,
            to_timestamp=end,
            limit=100,
        )
        for score in self._all(ratings):
            with intake.reading(f"score {score.id}"):
                intake.take(*_ratings(score, settings.neutral_rating))

    def _observations(self, **query: Any) -> Any:
        """A page. It is read again if it shows that more keys must be asked for whole."""
        while True:
            asked = self._whole
            page = self._api.observations.get_many(**query, expand_metadata=",".join(asked))
            cut = (key for observation in page.data for key in _shortened(observation))
            self._whole = list(dict.fromkeys((*asked, *cut)))[:_MOST_KEYS]
            if self._whole == asked:
                return page

    def _all(self, get_page: Callable[..., Any]) -> Iterator[Any]:
        """A page may be empty with more to come. Only one without a cursor is the last."""
        cursor, environment = None, self._settings.environment
        while True:
            with self._calling():
                page = get_page(cursor=cursor, environment=environment, request_options=_OPTIONS)
            yield from page.data
            if not (cursor := page.meta.cursor):
                return

    @contextmanager
    def _calling(self) -> Iterator[None]:
        import httpx
        from langfuse.api.core import ApiError

        settings, server = self._settings, f"Langfuse at {self._address}"
        keys = f"Check {settings.public_key_env} and {settings.secret_key_env}."
        address = "Check `production.langfuse.base_url`; the server must be 4.59 or newer."
        try:
            yield
        except ApiError as error:
            status = error.status_code or 0
            advice = {
                400: f"It said: {str(error.body)[:200]}",
                401: keys,
                403: keys,
                422: "Its query ran out of time.",
                429: "Its rate limit held through five attempts.",
            }.get(status, "It may be down." if status >= 500 else address)
            failure = _TooWideError if status == 422 else UnavailableError
            raise failure(f"{server} answered {status}. {advice}") from None
        except httpx.HTTPError as error:
            cause, fix = type(error).__name__, remedy(error, self._address) or address
            raise UnavailableError(f"{server} could not be reached ({cause}). {fix}") from None
        except ValueError:
            raise UnavailableError(f"{server} gave an unreadable answer. {address}") from None


def _credential(variable: str) -> str:
    if not (value := os.environ.get(variable, "").strip()):
        raise UserError(f"Set the environment variable {variable} to your Langfuse project's key.")
    return value


def _step(observation: "ObservationV2") -> Step:
    """Langfuse moves a span's input and output to fields, and the rest to its metadata."""
    own = {name.removeprefix("attributes."): v for name, v in _metadata(observation).items()}
    fields = {
        "type": observation.type.lower(),
        "input": observation.input,
        "output": observation.output,
        "usage_details": observation.usage_details,
        "cost": observation.total_cost or None,  # a model that it has no price for costs 0
    }
    own |= {f"langfuse.observation.{name}": value for name, value in fields.items()}
    own |= {"name": observation.name, "session.id": observation.session_id or None}
    return Step(
        trace_id=observation.trace_id or "",
        id=observation.id,
        parent=observation.parent_observation_id,
        source="langfuse",
        start=observation.start_time,
        end=observation.end_time or observation.start_time,
        **read_attributes(own, {}),
    )


def _metadata(observation: "ObservationV2") -> dict[str, Any]:
    """With the span's attributes as `attributes.NAME`, whether or not the server nests them."""
    metadata = observation.metadata if isinstance(observation.metadata, dict) else {}
    nested = payloads.structured(metadata.get("attributes"))
    inner = nested.items() if isinstance(nested, dict) else ()
    return metadata | {f"attributes.{name}": value for name, value in inner}


def _shortened(observation: "ObservationV2") -> list[str]:
    """The keys of texts that may have been cut."""
    return [
        key
        for key, value in _metadata(observation).items()
        if len(str(value)) == _METADATA_CUT and key.removeprefix("attributes.").startswith(TEXTS)
    ]


def _ratings(score: "ScoreV3", neutral: float) -> list[Rating]:
    """None for a score on a whole session, which says nothing of one answer."""
    subject = score.subject
    if subject is None or subject.kind not in ("trace", "observation"):
        return []
    if (trace_id := subject.trace_id if subject.kind == "observation" else subject.id) is None:
        raise ValueError("it names no trace")
    value = payloads.rating_in(score.value, neutral)
    return [Rating(trace_id=trace_id, value=value, time=score.updated_at, comment=score.comment)]
