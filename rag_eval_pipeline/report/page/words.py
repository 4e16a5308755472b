"""How a result is named, so that it never appears without what qualifies it."""

from collections.abc import Iterator

from markupsafe import Markup, escape

from rag_eval_pipeline.analysis.leaderboard import Board, Entry
from rag_eval_pipeline.analysis.report import ConfigReport
from rag_eval_pipeline.analysis.run_summary import RunSummary
from rag_eval_pipeline.domain.verdicts import ALL_CASES, Check, Outcome, Verdict
from rag_eval_pipeline.report.verdicts import differences_line, remarks

_TONES = {"pass": "good", "undecided": "warn", "blocked": "bad"}


def tone(summary: RunSummary) -> str:
    """Only a pass without any doubt is green, and a verdict that is out of date has no colour."""
    if summary.verdict is None or summary.outdated:
        return "plain"
    return "warn" if summary.verdict.passed and summary.doubts else _TONES[summary.verdict.verdict]


def check_tone(check: Check) -> str:
    if check.warns:
        return "warn"
    return "plain" if check.outcome is Outcome.UNCHANGED else _TONES[check.decision]


def split_checks(verdict: Verdict) -> tuple[list[Check], list[Check]]:
    """Those to show at once, and those to fold away: a type's check, unless it stops a release."""
    main = [
        c for c in verdict.checks if c.notable and (c.slice == ALL_CASES or c.decision != "pass")
    ]
    return main, [check for check in verdict.checks if check not in main]


def standing(board: Board, entry: Entry) -> Iterator[str]:
    """Why it has its rank: who is ahead of it, and with whom it trades one quality for another."""
    for other in board.entries:
        wins, losses = ", ".join(board.wins(entry, other)), ", ".join(board.wins(other, entry))
        if wins and losses:
            yield f"A trade-off with {other.name}: better on {wins}, worse on {losses}."
    behind: dict[str, list[str]] = {}
    for other in (other for other in board.entries if board.is_ahead(other, entry)):
        behind.setdefault(", ".join(board.wins(other, entry)), []).append(other.name)
    yield from (f"Behind {', '.join(names)} on {metrics}." for metrics, names in behind.items())


def needs_words(check: Check) -> bool:
    """Whether its reason says something that its row of figures does not."""
    told = (Outcome.BELOW_FLOOR, Outcome.ABOVE_CEILING, Outcome.INCOMPLETE, Outcome.INCONCLUSIVE)
    unfigured = check.delta is None or check.severity == "warn"
    return check.slice == ALL_CASES and (
        check.outcome in told or (unfigured and check.outcome is not Outcome.UNCHANGED)
    )


def notes(config: ConfigReport) -> list[str]:
    """What the gate said beside its verdict, less what the page shows in a place of its own."""
    summary, verdict = config.summary, config.summary.verdict
    if verdict is None:
        return []
    shown = {*(c.reason for c in verdict.checks), *summary.run.info.warnings, *config.on_judge}
    shown |= {*summary.caveats, differences_line(verdict)}
    return [line for line in remarks(verdict) if line not in shown]


def prose(sentence: str) -> Markup:
    """One of our own sentences, with what it has in backticks set as code."""
    parts = sentence.split("`")
    if len(parts) % 2 == 0:
        return escape(sentence)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if at % 2 else part for at, part in enumerate(parts))
