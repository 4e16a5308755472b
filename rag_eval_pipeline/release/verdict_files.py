"""A verdict that travels, from the job that gates to the job that deploys."""

from pathlib import Path

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline.domain.text import read_text
from rag_eval_pipeline.domain.verdicts import Verdict
from rag_eval_pipeline.store.files import parse_json, validate


def sealed(verdict: Verdict) -> Verdict:
    seal = digest(_plain(verdict.model_dump(mode="json", exclude={"seal"})))
    return verdict.model_copy(update={"seal": seal})


def read_verdict(path: Path) -> Verdict:
    """What `gate --out` wrote, or `gate --json` printed, unless it was edited since."""
    if not (path.is_file() and path.stat().st_size):
        raise UserError(f"There is no verdict at {path}. Write one with `rag-eval gate --out`.")
    record = parse_json(read_text(path), str(path))
    if record.get("format") != Verdict.model_fields["format"].default:
        raise UserError(f"{path} is not a verdict. Write one with `rag-eval gate --out`.")
    verdict = validate(Verdict, record, path)
    if record.pop("seal", None) != digest(_plain(record)):
        raise Refused(f"{path} was edited after the gate wrote it. Run the gate again.")
    return verdict


def _plain(value: object) -> object:
    """Tools such as jq write 1.0 as 1, which is no edit."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
