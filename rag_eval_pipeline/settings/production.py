"""The `production` section."""

from datetime import timedelta
from typing import Annotated

from pydantic import AfterValidator, Field, HttpUrl

from rag_eval_pipeline.domain.base import Text
from rag_eval_pipeline.settings.base import Duration, Section, Share
from rag_eval_pipeline.settings.endpoints import Price, Variable
from rag_eval_pipeline.settings.models import PluginSettings


def _address(url: HttpUrl) -> HttpUrl:
    if url.username or url.password or url.query:
        raise ValueError("keep credentials out of the address; they come from the environment")
    return url


def _cron(line: str) -> str:
    if len(line.split()) != 5:
        raise ValueError('write a cron line of five fields, such as "0 3 * * 1"')
    return line


_Address = Annotated[HttpUrl, AfterValidator(_address)]
_Cron = Annotated[str, AfterValidator(_cron)]
_Period = Annotated[Duration, Field(ge=timedelta(minutes=5), le=timedelta(days=3650))]


class LangfuseSettings(Section):
    """A Langfuse project to pull traces and ratings from, and to push scores to."""

    base_url: _Address
    """The server's address. There is no default, so nothing goes to a cloud unasked."""
    public_key_env: Variable = "LANGFUSE_PUBLIC_KEY"
    """The environment variable that holds the public key."""
    secret_key_env: Variable = "LANGFUSE_SECRET_KEY"
    """The environment variable that holds the secret key."""
    environment: Text | None = None
    """Pull only this Langfuse environment, and file scores under it."""
    rating_name: Text = "user-feedback"
    """The name of the score under which your app stores users' ratings."""
    neutral_rating: float = 0.5
    """A numeric rating below this is bad. The default suits 0/1 and -1/+1; for five stars, 3."""
    history: _Period = timedelta(days=14)
    """How far back the first pull reaches."""
    overlap: _Period = timedelta(minutes=30)
    """How much of the last pull is read again, for what reached Langfuse late."""


class OtlpSettings(Section):
    """Where scores go as OpenTelemetry `gen_ai.evaluation.result` events."""

    logs_url: _Address
    """An OTLP/HTTP receiver of logs, such as http://localhost:4318/v1/logs."""
    headers_env: Variable | None = None
    """An environment variable with headers to send, as `name=value,name=value`."""


class FloorAlert(Section):
    """P0: faithfulness is under a floor."""

    floor: Share = 0.65
    """The lowest acceptable mean."""
    window: _Period = timedelta(minutes=30)
    """The time over which the mean is taken."""
    min_count: int = Field(default=20, ge=1)
    """Scores that the window must hold. One that looks bad is sampled up to this many."""


class DropAlert(Section):
    """P1: faithfulness is under its recent level."""

    drop: Share = Field(default=0.15, gt=0)
    """How far under, as a share of that level."""
    window: _Period = timedelta(days=1)
    """The time over which the present mean is taken."""
    baseline: _Period = timedelta(days=7)
    """The time before the window that sets the level."""
    min_count: int = Field(default=30, ge=1)
    """Scores that the window and the baseline must each hold."""


class CostAlert(Section):
    """P2: the cost per query is over its recent level."""

    rise: Share = Field(default=0.20, gt=0)
    """How far over, as a share of that level."""
    window: _Period = timedelta(days=1)
    """The time over which the present mean is taken."""
    baseline: _Period = timedelta(days=7)
    """The time before the window that sets the level."""
    min_count: int = Field(default=30, ge=1)
    """Traces with a cost that the window and the baseline must each hold."""


class SilenceAlert(Section):
    """Traces have stopped arriving."""

    after: _Period = timedelta(hours=1)
    """How long without a trace."""
    min_count: int = Field(default=20, ge=1)
    """Traces that the same hours must have held a week before, so that a quiet night is none."""


class UnscoredAlert(Section):
    """So much of the sample has no score that P0 and P1 may be blind."""

    share: Share = 0.20
    """The largest acceptable share of sampled answers without a score."""
    window: _Period = timedelta(days=1)
    """The time over which the share is taken."""
    min_count: int = Field(default=20, ge=1)
    """Sampled answers that the window must hold."""


class AlertSettings(Section):
    """Set a rule to null to turn it off."""

    webhook_env: Variable | None = None
    """An environment variable with the address of a Slack-compatible webhook."""
    resolve_after: _Period = timedelta(hours=2)
    """How long a rule must stay clear for its episode to end."""
    allow_for_noise: bool = True
    """P0, P1 and P2 also need a gap that chance alone would rarely make."""
    p0: FloorAlert | None = FloorAlert()
    """Faithfulness under a floor."""
    p1: DropAlert | None = DropAlert()
    """Faithfulness under its recent level."""
    p2: CostAlert | None = CostAlert()
    """Cost per query over its recent level."""
    silence: SilenceAlert | None = SilenceAlert()
    """Traces that stop arriving."""
    unscored: UnscoredAlert | None = UnscoredAlert()
    """A sample that cannot be scored."""


class ScheduleSettings(Section):
    """Cron lines for Dagster, in UTC. Set one to null to turn it off."""

    traces: _Cron | None = "*/5 * * * *"
    """Pull, score, queue, alert and push."""
    trends: _Cron | None = "0 * * * *"
    """Work out the trends."""
    evaluation: _Cron | None = "0 3 * * 1"
    """Gate every config on its whole golden version."""
    calibration: _Cron | None = "0 4 1 * *"
    """Draw live replies for people to label."""


class ProductionSettings(Section):
    """Live traffic: where it comes from, how much is scored, and when to raise an alert."""

    files: tuple[Text, ...] = ()
    """Patterns of JSONL or OTLP JSON files that `traces pull` follows as they grow."""
    langfuse: LangfuseSettings | None = None
    """Pull from, and push to, a Langfuse project."""
    sources: tuple[PluginSettings, ...] = ()
    """Functions of your own to pull from. Each takes `since`, and yields traces and ratings."""
    otlp: OtlpSettings | None = None
    """Push scores as OpenTelemetry events."""
    sample_rate: Share = 0.02
    """The share of answers that the judge scores, beside all that were rated down."""
    min_per_day: int = Field(default=50, ge=0)
    """On a day when the rate would give fewer scores than this, the sample grows to it."""
    queue_below: Share = 0.75
    """A trace that was rated down enters review if its faithfulness is under this."""
    max_waiting: int = Field(default=100, ge=1)
    """While this many traces wait for review, further ones are held back until there is room."""
    calibration_size: int = Field(default=50, ge=1)
    """Live replies in the monthly sample for calibration."""
    price: Price | None = None
    """Of your own model; it gives a cost to traces that report only tokens."""
    keep: _Period | None = None
    """Delete traces older than this, with their ratings and scores. By default all are kept."""
    alerts: AlertSettings = AlertSettings()
    """When to raise an alert, and where."""
    schedules: ScheduleSettings = ScheduleSettings()
    """When Dagster does the recurring work."""
