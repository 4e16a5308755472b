"""Episodes: a rule that fires is announced once, to the log and the webhook, until it ends."""

import html
import logging
import os
import re
import time
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from math import floor

from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.figures import when
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.domain.traces import Alert
from rag_eval_pipeline.models.network import DIRECT, reading_environment
from rag_eval_pipeline.production.alert_rules import AlertRule, Floor, reach, rules_on, spell
from rag_eval_pipeline.production.scoring import RECENT, TraceScorer
from rag_eval_pipeline.store.alerts import alerts_lock, load_alerts, record_alerts
from rag_eval_pipeline.store.cursors import read_cursor, write_cursor
from rag_eval_pipeline.store.trace_figures import Timeline, timeline, traces_drawn
from rag_eval_pipeline.store.traces import arrived_after, count_traces, time_span
from rag_eval_pipeline.store.workspace import Workspace

log = logging.getLogger("rag_eval.alerts")

_STEP_SECONDS = 300
_CURSOR = "alerts"
_TIMEOUT_SECONDS = 10
_LONGEST_POST = 3000


class _Checked(Record):
    until: datetime
    """The time of the newest trace so far."""
    received: datetime | None = None
    """When the store took in its last trace so far."""


class Alerts:
    """Each check gives the episodes that it began. `post` sends what the webhook still lacks."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, workspace.store
        self._production = workspace.settings.traffic
        self._settings = self._production.alerts

    def check_quality(self, scorer: TraceScorer) -> list[Alert]:
        """Step through the traces' own time, so that a delay hides nothing.

        It goes on from the last check, or back to the oldest trace that has arrived since.
        """
        if (span := time_span(self._store, now())) is None:
            return []
        checked, newest = read_cursor(self._store, _CURSOR, _Checked), span[1]
        last = checked or _Checked(until=span[0])
        oldest, received = arrived_after(self._store, last.received or last.until)
        scorer.score_due()
        start = max(min(last.until, oldest or last.until), newest - RECENT)
        if start >= newest and not oldest:
            return []
        moments = _steps(start.timestamp(), newest.timestamp())
        rules = rules_on(self._timeline(scorer, start, moments), self._settings)
        with alerts_lock(self._store):
            if read_cursor(self._store, _CURSOR, _Checked) != checked:
                return []  # another process got there first
            known = load_alerts(self._store, ended_after=start)
            episodes = [e for r in rules for e in self._episodes(r, known, moments, last.until)]
            record_alerts(self._store, episodes)
            seen = _Checked(until=newest, received=received or last.received)
            write_cursor(self._store, _CURSOR, seen)
        begun = {(alert.rule, alert.started_at) for alert in known}
        return _logged([e for e in episodes if (e.rule, e.started_at) not in begun])

    def check_silence(self, at: datetime) -> list[Alert]:
        rule, span = self._settings.silence, time_span(self._store, at)
        if rule is None or span is None:
            return []
        (first, last), gap = span, at - span[1]
        if gap < rule.after:
            return self.report({"silence": None}, at)
        # The same hours a week before; with less history, a day before, or just before.
        shifts = (timedelta(days=7), timedelta(days=1))
        shift = next((shift for shift in shifts if last - shift >= first), gap)
        if (expected := count_traces(self._store, last - shift, at - shift)) < rule.min_count:
            return []
        message = (
            f"No trace has arrived for {spell(gap)}, since {when(last)}. "
            f"The same stretch {spell(shift)} earlier held {expected}."
        )
        return self.report({"silence": message}, at)

    def report(self, faults: Mapping[str, str | None], at: datetime) -> list[Alert]:
        """The state of rules that are checked elsewhere: what is wrong, or None if nothing is."""
        with alerts_lock(self._store):
            current, begun, changed = self._open(), [], []
            for rule, message in faults.items():
                if episode := current.get(rule):
                    field = "last_seen_at" if message else "ended_at"
                    changed.append(episode.model_copy(update={field: at}))
                elif message:
                    begun.append(Alert(rule=rule, message=message, started_at=at, last_seen_at=at))
            record_alerts(self._store, [*changed, *begun])
        return _logged(begun)

    def announce(self, rule: str, message: str, at: datetime) -> list[Alert]:
        """Something that happened once, such as a blocked verdict."""
        event = Alert(rule=rule, message=message, started_at=at, last_seen_at=at, ended_at=at)
        record_alerts(self._store, [event])
        return _logged([event])

    def post(self) -> str | None:
        """Give the reason if the webhook took not all of them; the next call tries again."""
        variable, project = self._settings.webhook_env, self._workspace.root.name
        with alerts_lock(self._store):
            for alert in load_alerts(self._store):
                if not alert.posted:
                    text = f"[{alert.rule}] {project}, {when(alert.started_at)}: {alert.message}"
                    if variable and (error := _post(variable, text)):
                        return error
                    record_alerts(self._store, [alert.model_copy(update={"posted": True})])
        return None

    def _open(self) -> dict[str, Alert]:
        return {alert.rule: alert for alert in load_alerts(self._store) if not alert.ended_at}

    def _timeline(self, scorer: TraceScorer, start: datetime, moments: Sequence[float]) -> Timeline:
        """With the further scores that P0 asks for."""
        ongoing = (alert.last_seen_at for alert in self._open().values())
        since = max(min([start, *ongoing]), start - RECENT) - reach(self._settings)
        line = timeline(self._store, self._production, since, scorer.judge_id)
        if self._settings.p0 is None:
            return line
        rule = Floor(line, self._settings.p0, self._settings.allow_for_noise)
        if not (draws := {draw for at in moments for draw in rule.wanted(at).tolist()}):
            return line
        scorer.score(traces_drawn(self._store, sorted(draws)), (FAITHFULNESS,))
        return timeline(self._store, self._production, since, scorer.judge_id)

    def _episodes(
        self, rule: AlertRule, known: Sequence[Alert], moments: Sequence[float], until: datetime
    ) -> list[Alert]:
        """Moments up to `until` were checked before. They add only episodes that were missed."""
        known = [alert for alert in known if alert.rule == rule.name]
        split = bisect_right(moments, until.timestamp())
        again = self._follow(rule, None, moments[:split])
        missed = [episode for episode in again if not any(_overlap(episode, k) for k in known)]
        current = next((e for e in (*known, *missed) if not e.ended_at), None)
        return [*(e for e in missed if e.ended_at), *self._follow(rule, current, moments[split:])]

    def _follow(
        self, rule: AlertRule, episode: Alert | None, moments: Sequence[float]
    ) -> Iterator[Alert]:
        """Every episode of a rule that these moments touch."""
        for seconds in moments:
            at = datetime.fromtimestamp(seconds, UTC)
            if message := rule.breach(seconds):
                begun = Alert(rule=rule.name, message=message, started_at=at, last_seen_at=at)
                episode = episode.model_copy(update={"last_seen_at": at}) if episode else begun
            elif (
                episode
                and at - episode.last_seen_at >= self._settings.resolve_after
                and rule.recovered(episode.last_seen_at.timestamp(), seconds)
            ):
                yield episode.model_copy(update={"ended_at": at})
                episode = None
        if episode:
            yield episode


def _steps(after: float, until: float) -> list[float]:
    first = (floor(after / _STEP_SECONDS) + 1) * _STEP_SECONDS
    return [*range(first, floor(until), _STEP_SECONDS), until]


def _overlap(one: Alert, other: Alert) -> bool:
    begun = max(one.started_at, other.started_at)
    return all(begun <= (episode.ended_at or begun) for episode in (one, other))


def _logged(alerts: list[Alert]) -> list[Alert]:
    for alert in sorted(alerts, key=lambda alert: alert.started_at):
        log.warning("[%s] %s", alert.rule, alert.message)
    return alerts


def _post(variable: str, text: str) -> str | None:
    """Give the reason if the Slack-compatible webhook failed, without its secret address."""
    import httpx2

    if not (address := os.environ.get(variable, "").strip()):
        return f"Set the environment variable {variable} to the webhook's address."
    try:
        with reading_environment():
            client = httpx2.Client(timeout=_TIMEOUT_SECONDS, mounts=DIRECT)
        with client:
            send = partial(client.post, address, json={"text": _plain(text)})
            # Slack takes a message a second, and says how long to wait.
            response = send()
            wait = response.headers.get("Retry-After", "")
            if response.status_code == 429 and wait.isdecimal() and int(wait) <= _TIMEOUT_SECONDS:
                time.sleep(int(wait))
                response = send()
    except UserError as error:
        return str(error)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"The webhook in {variable} could not be reached ({type(error).__name__})."
    if response.is_success:
        return None
    # Slack's body is a word, such as channel_is_archived. Another's may repeat the address.
    word = f" ({response.text})" if re.fullmatch(r"[a-z_]{1,40}", response.text) else ""
    return f"The webhook in {variable} answered {response.status_code}{word}."


def _plain(text: str) -> str:
    """Text that makes no link and calls nobody, in Slack or in Mattermost."""
    return re.sub(r"(?<!\w)@", "@\u200b", html.escape(text[:_LONGEST_POST], quote=False))
