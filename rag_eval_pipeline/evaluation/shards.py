"""One run in parts: planned beside the store, evaluated anywhere, and committed as a whole."""

from collections.abc import Sequence
from datetime import timedelta

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, Record
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.runs import CaseResult, Run, RunInfo, gives_answers, sources_shown
from rag_eval_pipeline.evaluation.evaluator import Evaluator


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
    here, planned = evaluator.describe(code=evaluator.adapter.runs_here), shard.info
    if not evaluator.adapter.runs_here:
        planned = planned.model_copy(update={"fingerprint": planned.fingerprint.without_code})
    if changes := here.provenance.changes_since(planned.provenance, timedelta.max):
        raise UserError(
            f"This worker does not have what the run began with: {'; '.join(changes)}. Give every "
            "worker the same copy of the project, and leave it unchanged during a run."
        )
    cases = evaluator.golden.cases[shard.number :: shard.of]
    results = evaluator.evaluate(cases)
    run = evaluator.scorer.seal(cases, Run(info=shard.info, results=results))
    spent = dict(evaluator.workspace.meter.spent)
    local = {"machine": here.machine, "spending": spent, "imports": evaluator.imports}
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
        evaluator.imports |= shard.info.imports
        by_id |= {result.case_id: result for result in part.results}
    results = tuple(by_id[case.id] for case in cases)
    # What a missing answer or context means depends on all the replies, which no shard could see.
    if len({(gives_answers(shard.results), sources_shown(shard.results)) for shard in shards}) > 1:
        results = scorer.score(cases, results)
    machine = "+".join(sorted({shard.info.machine for shard in shards}))
    return evaluator.finish(info.model_copy(update={"machine": machine}), results)
