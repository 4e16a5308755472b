"""Episodes: a rule that fires is announced once, to the log and the webhook, until it ends."""

import html
import logging
import os
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from math import floor

from rag_eval_pipeline.domain.base import Record, now
from rag_eval_pipeline.domain.figures import when
from rag_eval_pipeline.domain.scores import FAITHFULNESS
from rag_eval_pipeline.domain.traces import Alert
from rag_eval_pipeline.production.alert_rules import AlertRule, Floor, reach, rules_on, spell
from rag_eval_pipeline.production.scoring import RECENT, TraceScorer
from rag_eval_pipeline.store.alerts import alerts_lock, load_alerts, record_alerts
from rag_eval_pipeline.store.cursors import read_cursor, write_cursor
from rag_eval_pipeline.store.trace_figures import Timeline, timeline, traces_drawn
from rag_eval_pipeline.store.traces import count_traces, time_span
from rag_eval_pipeline.store.workspace import Workspace

log = logging.getLogger("rag_eval.alerts")

_STEP_SECONDS = 300
_CURSOR = "alerts"
_TIMEOUT_SECONDS = 10
_LONGEST_POST = 3000


class _Checked(Record):
    until: datetime


class Alerts:
    """Each check gives the episodes that it began. `post` sends what the webhook still lacks."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._store = workspace, workspace.store
        self._production = workspace.settings.traffic
        self._settings = self._production.alerts

    def check_quality(self, scorer: TraceScorer) -> list[Alert]:
        """Step through the traces' own time since the last check, so that a delay hides nothing."""
        if (span := time_span(self._store, now())) is None:
            return []
        scorer.score_due()
        checked, newest = read_cursor(self._store, _CURSOR, _Checked), span[1]
        start = max(checked.until if checked else span[0], newest - RECENT)
        if start >= newest:
            return []
        moments = _steps(start.timestamp(), newest.timestamp())
        rules = rules_on(self._timeline(scorer, start, moments), self._settings)
        with alerts_lock(self._store):
            if read_cursor(self._store, _CURSOR, _Checked) != checked:
                return []  # another process got there first
            current = self._open()
            episodes = [e for r in rules for e in self._follow(r, current.get(r.name), moments)]
            record_alerts(self._store, episodes)
            write_cursor(self._store, _CURSOR, _Checked(until=newest))
        return _logged([episode for episode in episodes if episode.started_at > start])

    def check_silence(self, at: datetime) -> list[Alert]:
        rule, span = self._settings.silence, time_span(self._store, at)
        if rule is None or span is None:
            return []
        (first, last), gap = span, at - span[1]
        if gap < rule.after:
            return self.report("silence", None, at)
        # The same hours a week before; with less history, a day before, or just before.
        shifts = (timedelta(days=7), timedelta(days=1))
        shift = next((shift for shift in shifts if last - shift >= first), gap)
        if (expected := count_traces(self._store, last - shift, at - shift)) < rule.min_count:
            return []
        message = (
            f"No trace has arrived for {spell(gap)}, since {when(last)}. "
            f"The same stretch {spell(shift)} earlier held {expected}."
        )
        return self.report("silence", message, at)

    def report(self, rule: str, message: str | None, at: datetime) -> list[Alert]:
        """The state of a rule that is checked elsewhere: what is wrong, or None if nothing is."""
        with alerts_lock(self._store):
            if episode := self._open().get(rule):
                change = {"ended_at": at} if message is None else {"last_seen_at": at}
                record_alerts(self._store, [episode.model_copy(update=change)])
            if episode or message is None:
                return []
            begun = [Alert(rule=rule, message=message, started_at=at, last_seen_at=at)]
            record_alerts(self._store, begun)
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
        response = httpx2.post(address, json={"text": _plain(text)}, timeout=_TIMEOUT_SECONDS)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        return f"The webhook in {variable} could not be reached ({type(error).__name__})."
    if not response.is_success:
        return f"The webhook in {variable} answered {response.status_code}."
    return None


def _plain(text: str) -> str:
    """Text that makes no link and calls nobody, in Slack or in Mattermost."""
    return re.sub(r"(?<!\w)@", "@\u200b", html.escape(text[:_LONGEST_POST], quote=False))
