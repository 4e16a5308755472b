"""One run in parts: planned beside the store, evaluated anywhere, and committed as a whole."""

from collections.abc import Sequence

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import CaseResult, Run, RunInfo
from rag_eval_pipeline.evaluation.evaluator import Evaluator
from rag_eval_pipeline.evaluation.scorer import gives_answers


class Shard(Record):
    """Every `of`-th case of a run, from `number` on, so that slow types are spread evenly."""

    schema_version: int = SCHEMA_VERSION
    info: RunInfo
    """Once evaluated, it names the worker's machine, its spending, and the judge served there."""
    number: int
    of: int
    results: tuple[CaseResult, ...] = ()


def plan_shards(evaluator: Evaluator, count: int) -> list[Shard]:
    """Begins the run, which is where `prepare` runs: once, however many workers there are."""
    info, count = evaluator.begin(), min(count, len(evaluator.golden.cases))
    return [Shard(info=info, number=number, of=count) for number in range(count)]


def evaluate_shard(evaluator: Evaluator, shard: Shard) -> Shard:
    """It writes nothing but caches and never opens the store, so it is safe to run twice."""
    here = evaluator.describe()
    if difference := _difference(evaluator, shard.info, here):
        raise UserError(
            f"This worker does not have the {difference} that the run began with. Give every "
            "worker the same copy of the project, and leave it unchanged during a run."
        )
    cases = evaluator.golden.cases[shard.number :: shard.of]
    results = evaluator.score(cases, evaluator.ask(cases))
    run = evaluator.scorer.seal(cases, Run(info=shard.info, results=results))
    local = {"machine": here.machine, "spending": dict(evaluator.workspace.meter.spent)}
    return shard.model_copy(
        update={"info": run.info.model_copy(update=local), "results": run.results}
    )


def commit_shards(evaluator: Evaluator, shards: Sequence[Shard]) -> Run:
    """Store the run that one process would have made, or nothing."""
    scorer, cases, info = evaluator.scorer, evaluator.golden.cases, shards[0].info
    found = [result.case_id for shard in shards for result in shard.results]
    if sorted(found) != sorted(case.id for case in cases) or len({s.info.id for s in shards}) > 1:
        raise UserError("The shards do not hold each case of one run exactly once. Run it again.")
    for role, spending in (item for shard in shards for item in shard.info.spending.items()):
        evaluator.workspace.meter.record(role, spending)
    by_id: dict[str, CaseResult] = {}
    for shard in shards:
        part = Run(info=shard.info, results=shard.results)
        # The endpoint may have served this worker another model than it serves now.
        part = part if scorer.is_current(part) else scorer.rescore(cases, part)
        by_id |= {result.case_id: result for result in part.results}
    results = tuple(by_id[case.id] for case in cases)
    # Whether no answer is a refusal depends on all the replies, which no shard could see.
    if any(gives_answers(shard.results) != gives_answers(results) for shard in shards):
        results = scorer.score(cases, results)
    machine = "+".join(sorted({shard.info.machine for shard in shards}))
    return evaluator.finish(info.model_copy(update={"machine": machine}), results)


def _difference(evaluator: Evaluator, planned: RunInfo, here: RunInfo) -> str | None:
    config = evaluator.workspace.config(planned.config)
    same = {
        "settings or watched files": (planned.fingerprint.settings, planned.fingerprint.files)
        == (here.fingerprint.settings, here.fingerprint.files),
        # Only a Python system's code runs on the worker.
        "code": config.kind != "python" or planned.fingerprint.code == here.fingerprint.code,
        "judge or metrics": (planned.scoring.id, planned.metrics)
        == (here.scoring.id, here.metrics),
    }
    return next((what for what, holds in same.items() if not holds), None)
