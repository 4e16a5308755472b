"""The assets from the corpus to a golden version, and their Great Expectations checks."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import dagster as dg

from rag_eval_pipeline.corpus.sources import corpus_source
from rag_eval_pipeline.data_checks.corpus import check_snapshot
from rag_eval_pipeline.data_checks.golden import check_golden
from rag_eval_pipeline.domain.addresses import review_url
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.expectations import Expectation
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.generation.generating import generate
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.freezing import freeze
from rag_eval_pipeline.golden.importing import import_cases
from rag_eval_pipeline.golden.versions import golden_folder, latest_version
from rag_eval_pipeline.orchestration import jobs
from rag_eval_pipeline.orchestration.backfills import skip
from rag_eval_pipeline.orchestration.resources import with_engine
from rag_eval_pipeline.report.status import expectations_table
from rag_eval_pipeline.report.table import Table

_GROUP = "golden_set"
_ROWS_SHOWN = 25

Result = dg.MaterializeResult[None]


class CandidatesConfig(dg.Config):
    """`generate` writes cases though the project has some. The `new_golden_version` job does."""

    generate: bool | None = None
    count: int | None = None


class FreezeConfig(dg.Config):
    """`provisional` freezes without waiting for the review."""

    provisional: bool = False


@dg.asset(group_name=_GROUP, kinds={"duckdb"})
@with_engine
def corpus_snapshot(engine: Engine) -> Result:
    """The corpus at one moment. One row is a document, stored once for all snapshots."""
    snapshot, workspace = engine.corpus.snapshot, engine.workspace
    changes = [(name, kind) for kind, names in snapshot.diff for name in names]
    changes += [(name, f"skipped: {why}") for name, why in snapshot.skipped.items()]
    return dg.MaterializeResult(
        data_version=dg.DataVersion(snapshot.id),
        metadata={
            "dagster/row_count": snapshot.documents,
            "snapshot": snapshot.id,
            "git commit": snapshot.git_commit or "none",
            "since the last snapshot": str(snapshot.diff),
            "changes": dg.MetadataValue.md(Table(("document", "change"), changes[:100]).markdown()),
            "corpus": dg.MetadataValue.path(corpus_source(workspace).path or workspace.root),
        },
    )


@dg.asset(group_name=_GROUP, deps=[corpus_snapshot])
@with_engine
def candidates(
    context: dg.AssetExecutionContext, config: CandidatesConfig, engine: Engine
) -> Result:
    """Cases on their way to the next golden version. One row is a question with its evidence.

    It makes cases only while the project has none; the `new_golden_version` job makes more.
    """
    workspace, did = engine.workspace, "nothing: the project has cases"
    empty, starter = not Draft.load(workspace).cases, workspace.settings.golden.starter_cases
    if empty and starter:
        did = f"imported {import_cases(workspace, engine.corpus, workspace.path(starter)).added}"
    # By the job's name, since a config from the launchpad replaces the job's own.
    by_default = context.job_name == jobs.new_golden_version.name or config.count is not None
    if (by_default if config.generate is None else config.generate) or (empty and not starter):
        made = generate(workspace, engine.corpus, config.count)
        did = f"{made.model} wrote {made.written} of {made.wanted}"
    cases = list(Draft.load(workspace).candidates.values())
    return dg.MaterializeResult(
        data_version=dg.DataVersion(digest([case.id for case in cases])),
        metadata={"this run": did, **_describe(cases)},
    )


@dg.asset(group_name=_GROUP, deps=[candidates])
@with_engine
def review_sample(engine: Engine) -> Result:
    """The share of each question type that a person must check. One row is a sampled case."""
    draft = Draft.load(engine.workspace)
    return dg.MaterializeResult(
        data_version=dg.DataVersion(digest([case.id for case in draft.waiting])),
        metadata={
            "waiting": len(draft.waiting),
            "status": _waits_for(draft),
            "review page": dg.MetadataValue.url(review_url()),
            **_describe(draft.sample),
        },
    )


@dg.asset(group_name=_GROUP, deps=[review_sample], output_required=False)
@with_engine
def golden_version(
    context: dg.AssetExecutionContext, config: FreezeConfig, engine: Engine
) -> Iterator[Result]:
    """The newest frozen set of cases. One row is a case, and none ever changes.

    It freezes a new version once the review is complete, and until then stays as it is.
    """
    workspace = engine.workspace
    with workspace.records_lock:
        draft = Draft.load(workspace)
        golden = draft.parent
        if draft.ready or (draft.changed and config.provisional):
            golden = freeze(workspace, engine.corpus, provisional=config.provisional).golden
        elif draft.changed and golden:
            context.log.info(_waits_for(draft))
    if golden is None:
        skip(context, engine, _waits_for(draft))
    else:
        manifest = golden.manifest
        yield dg.MaterializeResult(
            data_version=dg.DataVersion(manifest.hash),
            metadata={
                "version": manifest.label,
                "verified by people": sum(case.human_verified for case in golden.cases),
                "file": dg.MetadataValue.path(golden_folder(workspace) / f"{manifest.name}.jsonl"),
                **_describe(golden.cases),
            },
        )


@dg.asset_check(asset=corpus_snapshot, blocking=True)
@with_engine
def corpus_expectations(engine: Engine) -> dg.AssetCheckResult:
    """Great Expectations: row count, unique ids, no blanks, no twins."""
    return _check_result(check_snapshot(engine.corpus))


@dg.asset_check(asset=golden_version, blocking=True)
@with_engine
def golden_expectations(engine: Engine) -> dg.AssetCheckResult:
    """Great Expectations: rows, unique ids, no blanks, quotes found, type mix, review share."""
    golden = latest_version(engine.workspace)
    none = Expectation(name="a golden version exists", passed=False)
    return _check_result(check_golden(golden, engine.corpus) if golden else [none])


def _check_result(expectations: Sequence[Expectation]) -> dg.AssetCheckResult:
    failed = [expectation for expectation in expectations if not expectation.passed]
    blocks = not failed or any(expectation.blocking for expectation in failed)
    return dg.AssetCheckResult(
        passed=not failed,
        severity=dg.AssetCheckSeverity.ERROR if blocks else dg.AssetCheckSeverity.WARN,
        description=f"Does not hold: {'; '.join(map(str, failed))}." if failed else "All hold.",
        metadata={"expectations": dg.MetadataValue.md(expectations_table(expectations).markdown())},
    )


def _waits_for(draft: Draft) -> str:
    if not draft.waiting:
        return "No case is waiting for review."
    return (
        f"Waiting for a review of {len(draft.waiting)} cases: run `rag-eval review`. "
        "A sensor freezes the next version once it is complete."
    )


def _describe(cases: Iterable[Case]) -> dict[str, dg.MetadataValue[str] | int]:
    cases = list(cases)
    types = sorted(Counter(case.type for case in cases).items())
    shown = [case for case in cases if case.split != "test"][:_ROWS_SHOWN]
    rows = [(case.id, case.type, case.question, case.reference or "-") for case in shown]
    return {
        "dagster/row_count": len(cases),
        "by type": dg.MetadataValue.text(", ".join(f"{count} {name}" for name, count in types)),
        "cases": dg.MetadataValue.md(
            Table(("id", "type", "question", "reference"), rows).markdown()
        ),
    }
