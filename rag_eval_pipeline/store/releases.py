"""Verdicts, promotions and releases in the store."""

from collections.abc import Collection

from rag_eval_pipeline.domain.base import digest, now
from rag_eval_pipeline.domain.runs import Baseline, Run
from rag_eval_pipeline.domain.verdicts import Release, Verdict
from rag_eval_pipeline.store.database import Store, add, utc


def record_verdict(store: Store, verdict: Verdict) -> None:
    row = verdict.run_id, verdict.config, utc(now()), verdict.verdict, verdict.reason
    store.add("verdicts", *row, verdict.model_dump_json())


def verdict_of(store: Store, run_id: str) -> Verdict | None:
    """The last verdict given on a run."""
    query = "SELECT record FROM verdicts WHERE run_id = ? ORDER BY rowid DESC LIMIT 1"
    return store.record(Verdict, query, run_id)


def last_verdicts(store: Store) -> list[Verdict]:
    """Each config's last one, the newest first."""
    query = "SELECT arg_max(record, rowid) FROM verdicts GROUP BY config ORDER BY max(rowid) DESC"
    return [Verdict.model_validate_json(record) for (record,) in store.rows(query)]


def record_comparison(store: Store, run_id: str, baseline: Run) -> None:
    """The baseline that a run was really held against, which `baselines/` may not hold.

    Each is kept once, however many runs are held against it.
    """
    record = baseline.model_dump_json(exclude_none=True)
    key = digest(record)
    with store.transaction() as db:
        query = "SELECT 1 FROM compared_baselines WHERE baseline_id = ?"
        if not db.execute(query, [key]).fetchone():
            add(db, "compared_baselines", key, record)
        db.execute("INSERT OR REPLACE INTO comparisons VALUES (?, ?)", [run_id, key])


def compared_with(store: Store, run_id: str, cases: Collection[str] | None = None) -> Run | None:
    """With the results of all its cases, or of those named."""
    source = "FROM compared_baselines JOIN comparisons USING (baseline_id) WHERE run_id = $1"
    if cases is None:
        return store.record(Run, f"SELECT record {source}", run_id)
    wanted = "list_contains($2, json_extract_string(own, '$.attempt.case_id'))"
    results = f"list_filter(json_extract(record, '$.results[*]'), lambda own: {wanted})"
    query = f"SELECT json_object('info', record->'info', 'results', {results}) {source}"
    return store.record(Run, query, run_id, [*cases])


def record_promotion(store: Store, baseline: Baseline) -> None:
    info, promotion = baseline.run.info, baseline.promotion
    store.add("promotions", info.id, info.config, utc(promotion.at), promotion.by, promotion.reason)


def was_promoted(store: Store, config: str) -> bool:
    return bool(store.rows("SELECT 1 FROM promotions WHERE config = ?", config))


def record_release(store: Store, release: Release) -> None:
    row = release.run_id, release.config, utc(release.deployed_at), release.override
    store.add("releases", *row, release.model_dump_json())


def latest_release(store: Store, config: str | None = None) -> Release | None:
    """Of one config, or of any."""
    query = "SELECT record FROM releases WHERE config = coalesce(?, config) ORDER BY rowid DESC"
    return store.record(Release, f"{query} LIMIT 1", config)
