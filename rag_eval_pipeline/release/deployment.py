"""Deploying. It checks for itself: Dagster's checks hold only within one run."""

from pathlib import Path

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline.domain.provenance import SYSTEM
from rag_eval_pipeline.domain.runs import FULL
from rag_eval_pipeline.domain.verdicts import Release, Verdict
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.release.verdict_files import read_verdict
from rag_eval_pipeline.store.git import current_user
from rag_eval_pipeline.store.releases import latest_release, record_release, verdict_of
from rag_eval_pipeline.systems.adapter import adapter_of
from rag_eval_pipeline.systems.commands import run_command


def deploy(
    engine: Engine,
    config: str,
    *,
    override: str | None = None,
    verdict_file: Path | None = None,
    unless_live: bool = False,
) -> tuple[Release, bool]:
    """Run the deploy command and record the release, if the config may ship or is overridden.

    With `unless_live`, the command is not run if the last release was of this very system and
    corpus. It gives the release that is live, and whether the command ran.
    """
    if override is not None and not override.strip():
        raise UserError("--override needs a reason, which is kept with the release.")
    given = read_verdict(verdict_file) if verdict_file else None
    with engine.workspace.deploy_lock:
        engine = engine.reopened()  # the wait for another deploy may have been long
        workspace, adapter = engine.workspace, adapter_of(engine.workspace, config)
        if config not in engine.settings.deploy.configs:
            raise Refused(f"'{config}' is not in `deploy.configs`. Add it there to deploy it.")
        if override:
            verdict = given if given and given.config == config else latest_verdict(engine, config)
        else:
            verdict = _authorise(engine, config, given)
        release = Release(
            config=config,
            deployed_at=now(),
            by=current_user(workspace.root),
            run_id=verdict.run_id if verdict else None,
            fingerprint=adapter.fingerprint(workspace).id,
            snapshot=engine.corpus.snapshot.id,
            provisional=bool(verdict and verdict.provisional),
            override=override,
        )
        # While this file exists, nobody knows what is live: a deploy began and did not end.
        unsettled, live = workspace.state / "deploying", latest_release(engine.store)
        if unless_live and live and _subject(live) == _subject(release) and not unsettled.exists():
            return live, False
        unsettled.touch()
        _ship(engine, release)
        record_release(engine.store, release)
        unsettled.unlink()
    return release, True


def latest_verdict(engine: Engine, config: str) -> Verdict | None:
    """The verdict on the config's latest full run. An earlier pass does not count."""
    run = engine.latest_run(config)
    return verdict_of(engine.store, run.id) if run else None


def _authorise(engine: Engine, config: str, given: Verdict | None) -> Verdict:
    """A verdict `given` from elsewhere yields to a later full run in the store."""
    run, refused = engine.latest_run(config), f"'{config}' was not deployed"
    if given and (objection := _objection_to(engine, config, given)):
        raise Refused(f"{refused}: {objection}")
    if given and not (run and run.created_at > given.evaluated_at):
        return given
    if (verdict := latest_verdict(engine, config)) is None:
        latest = f"its latest run, {run.id}" if run else "its latest run"
        raise Refused(f"{refused}: it has no verdict on {latest}. Run `rag-eval gate {config}`.")
    if objection := _objection_to(engine, config, verdict):
        raise Refused(f"{refused}: {objection}")
    return verdict


def _objection_to(engine: Engine, config: str, verdict: Verdict) -> str | None:
    again = f"Run `rag-eval gate {config}`."
    if verdict.config != config or verdict.scope != FULL:
        return f"that verdict is not of a full run of it. {again}"
    if not verdict.passed:
        return f"its verdict is {verdict.verdict}, on run {verdict.run_id}. {verdict.reason}"
    if changes := engine.outdates(verdict):
        has_code = not adapter_of(engine.workspace, config).cacheable
        if has_code and changes[0].startswith(f"{SYSTEM} changed"):
            again += " In a repository, any file that git does not ignore counts: see `git status`."
        return f"its pass no longer holds, as {'; '.join(changes)}. {again}"
    if verdict.provisional and not engine.settings.deploy.allow_provisional:
        return (
            f"golden {verdict.golden} is provisional. Run `rag-eval review`, freeze, and "
            "promote to the new version; or set `deploy.allow_provisional`."
        )
    return None


def _subject(release: Release) -> tuple[str, str, str]:
    return release.config, release.fingerprint, release.snapshot


def _ship(engine: Engine, release: Release) -> None:
    if not (command := engine.settings.deploy.command):
        return
    names = {"RAG_EVAL_CONFIG": release.config, "RAG_EVAL_RUN_ID": release.run_id or ""}
    run_command(
        command,
        engine.workspace.root,
        names,
        what="The deploy command",
        otherwise="no release was recorded",
        may_ask=True,
    )
