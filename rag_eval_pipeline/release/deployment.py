"""Deploying. It checks for itself: Dagster's checks hold only within one run."""

import subprocess
from pathlib import Path

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline.domain.runs import FULL, RunInfo
from rag_eval_pipeline.domain.verdicts import Release, Verdict
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.release.verdict_files import read_verdict
from rag_eval_pipeline.settings.systems import LiveConfig
from rag_eval_pipeline.store.git import current_user
from rag_eval_pipeline.store.releases import (
    blocked_since,
    latest_release,
    record_release,
    verdict_of,
)
from rag_eval_pipeline.store.runs import latest_full_run
from rag_eval_pipeline.systems.commands import run_command

_BASIS_WORDS = {
    "fingerprint": "the config or its files",
    "corpus": "the corpus",
    "golden": "the golden version",
    "judge": "the judge",
    "baseline": "the baseline",
    "gates": "the gates",
}


def deploy(
    engine: Engine, config: str, *, override: str | None = None, verdict_file: Path | None = None
) -> Release:
    """Run the deploy command and record the release, if the config may ship or is overridden."""
    workspace = engine.workspace
    workspace.config(config)
    if config not in workspace.settings.deploy.configs:
        raise Refused(f"'{config}' is not in `deploy.configs`. Add it there to let it be deployed.")
    if override is not None and not override.strip():
        raise UserError("--override needs a reason, which is kept with the release.")
    given = read_verdict(verdict_file) if verdict_file else None
    if override:
        verdict = given if given and given.config == config else latest_verdict(engine, config)
    else:
        verdict = authorise(engine, config, given)
    release = Release(
        config=config,
        deployed_at=now(),
        by=current_user(workspace.root),
        run_id=verdict.run_id if verdict else None,
        fingerprint=engine.fingerprint(config),
        snapshot=engine.corpus.snapshot.id,
        provisional=bool(verdict and verdict.provisional),
        override=override,
    )
    _ship(engine, release)
    record_release(workspace.store, release)
    return release


def authorise(engine: Engine, config: str, given: Verdict | None = None) -> Verdict:
    """The verdict that lets a config ship today, or `Refused`.

    A verdict `given` from elsewhere yields to a later full run in the store.
    """
    run = _latest_run(engine, config)
    if given and (objection := objection_to(engine, config, given)):
        raise Refused(f"'{config}' was not deployed: {objection}")
    if given and not (run and run.created_at > given.evaluated_at):
        return given
    verdict = latest_verdict(engine, config)
    again = f"Run `rag-eval gate {config}`."
    if verdict is None:
        raise Refused(f"'{config}' was not deployed: it has no verdict on its latest run. {again}")
    if objection := objection_to(engine, config, verdict):
        raise Refused(f"'{config}' was not deployed: {objection}")
    return verdict


def latest_verdict(engine: Engine, config: str) -> Verdict | None:
    """The verdict on the config's latest full run. An earlier pass does not count."""
    run = _latest_run(engine, config)
    return verdict_of(engine.workspace.store, run.id) if run else None


def _latest_run(engine: Engine, config: str) -> RunInfo | None:
    if (pinned := engine.reference_if_any(config)) is None:
        return None
    return latest_full_run(engine.workspace.store, config, pinned.run.info.golden.hash)


def objection_to(engine: Engine, config: str, verdict: Verdict) -> str | None:
    """Why a verdict does not let a config ship today."""
    settings, again = engine.workspace.settings.deploy, f"Run `rag-eval gate {config}`."
    if verdict.config != config or verdict.scope != FULL:
        return f"that verdict is not of a full run of it. {again}"
    if not verdict.passed:
        return f"its verdict is {verdict.verdict}. {verdict.reason}"
    today = dict(engine.basis(config))
    if changed := [_BASIS_WORDS[name] for name, value in verdict.basis if value != today[name]]:
        why = f"{' and '.join(changed)} changed since it passed."
        live = isinstance(engine.workspace.config(config), LiveConfig)
        if live and verdict.basis.fingerprint != today["fingerprint"]:
            why += " In a repository, any file that git does not ignore counts: see `git status`."
        return f"{why} {again}"
    # A service can change without any sign of it here, and then only a later run knows.
    if block := blocked_since(engine.workspace.store, verdict):
        return f"a gate run since its pass was blocked. {block.reason} {again}"
    if now() - verdict.evaluated_at >= settings.max_age:
        return f"its pass is older than `deploy.max_age`. {again}"
    if verdict.provisional and not settings.allow_provisional:
        return (
            f"golden {verdict.golden} is provisional. Run `rag-eval review`, freeze, and "
            "promote to the new version; or set `deploy.allow_provisional`."
        )
    return None


def current_release(engine: Engine, config: str) -> Release | None:
    """The config's last release, if it was of today's system and corpus."""
    release = latest_release(engine.workspace.store, config)
    today = engine.fingerprint(config), engine.corpus.snapshot.id
    return release if release and (release.fingerprint, release.snapshot) == today else None


def _ship(engine: Engine, release: Release) -> None:
    if not (command := engine.workspace.settings.deploy.command):
        return
    names = {"RAG_EVAL_CONFIG": release.config, "RAG_EVAL_RUN_ID": release.run_id or ""}
    try:
        run_command(command, engine.workspace.root, names, may_ask=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise UserError(
            f"The deploy command failed, and no release was recorded: {error}"
        ) from None
