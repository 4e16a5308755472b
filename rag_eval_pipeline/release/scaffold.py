"""The GitHub Actions workflow that `init --github` writes."""

import json
import re
import shlex
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from string import Template
from typing import cast
from urllib.parse import urlsplit

from rag_eval_pipeline.corpus.sources import corpus_source
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.gates.policy import Policy
from rag_eval_pipeline.judges.adapter import JudgeAdapter
from rag_eval_pipeline.settings.loading import FILE_NAME
from rag_eval_pipeline.settings.models import NEED_NO_EXTRA
from rag_eval_pipeline.settings.plugins import module_files
from rag_eval_pipeline.store.baselines import baseline_path
from rag_eval_pipeline.store.git import git
from rag_eval_pipeline.store.workspace import STATE, Workspace
from rag_eval_pipeline.systems.adapter import adapter_of

_PACKAGE = "rag-eval-pipeline"
_LOCATION = Path(".github", "workflows", "rag-eval.yml")
_DEPENDENCIES = ("pyproject.toml", "requirements*.txt", "*.lock")
_GLOB_MARK = re.compile(r"([*?+\[\]!\\])")


class _Workflow(Template):
    delimiter = "@@"  # `$` belongs to the shell and to GitHub


def write_workflow(workspace: Workspace) -> Path:
    """It goes to the top of the repository, which may lie above the project."""
    top = Path(git(workspace.root, "rev-parse", "--show-toplevel") or workspace.root).resolve()
    if (path := top / _LOCATION).exists():
        raise UserError(f"{path} already exists. Edit it, or delete it to have it written anew.")
    project, configs = workspace.root.relative_to(top), _gated_configs(workspace)
    filters = [_LOCATION.as_posix(), *_filters(workspace, configs, top)]
    secrets = {name: f"${{{{ secrets.{name} }}}}" for name in _secrets(workspace, configs)}
    parts = Path(__file__).with_suffix(".yml").read_text(encoding="utf-8").split("\n\n")
    template = _Workflow("\n\n".join(part for part in parts if secrets or "@@names" not in part))
    text = template.substitute(
        paths="".join(f"\n      - {_quoted(item)}" for item in dict.fromkeys(filters)),
        configs=_quoted(configs),
        project=_quoted(project.as_posix()),
        install=_install(f"{_PACKAGE}{_extras(workspace, configs)}"),
        cached=_quoted((project / STATE).as_posix()),
        names=" ".join(secrets),
        secrets="env:" + "".join(f"\n          {k}: {v}" for k, v in secrets.items())
        if secrets
        else "# Give keys to this step with `env`.",
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text.replace(": \n", ":\n"), encoding="utf-8")
    return path


def _gated_configs(workspace: Workspace) -> list[str]:
    """Those that ship; failing that, those with a baseline; failing that, the first."""
    settings = workspace.settings
    promoted = [name for name in settings.configs if baseline_path(workspace, name).exists()]
    return list(settings.deploy.configs) or promoted or list(settings.configs)[:1]


def _filters(workspace: Workspace, configs: list[str], top: Path) -> Iterator[str]:
    """A pattern for each path in the repository that could change a verdict."""
    names = [FILE_NAME, "golden/", "baselines/", *corpus_source(workspace).watched]
    for system in (adapter_of(workspace, name) for name in configs):
        names += system.watched(workspace.root)
        if not system.cacheable:
            yield from (f"**/{name}" for name in _DEPENDENCIES)
            if not system.watch:
                yield "**"  # nothing says where the system's code is
    for grader in (workspace.settings.judge, *workspace.settings.custom_metrics.values()):
        if target := getattr(grader, "target", None):
            names += module_files(target, workspace.root)
    for name in names:
        path = workspace.path(name).resolve()
        if path.is_relative_to(top):
            pattern = _GLOB_MARK.sub(r"\\\1", path.relative_to(top).as_posix())
            folder = path.is_dir() or name.endswith("/")
            yield f"{pattern}/**".removeprefix("./") if folder else pattern


def _secrets(workspace: Workspace, configs: list[str]) -> list[str]:
    """The environment variables that the judge and these configs need."""
    judge = cast(JudgeAdapter, workspace.settings.judge)
    named = (key for name in configs for key in adapter_of(workspace, name).secrets)
    return sorted({*judge.secrets, *named})


def _install(package: str) -> str:
    """Only a git address tells where a runner can get this copy; a bare name could be anyone's."""
    origin = json.loads(distribution(_PACKAGE).read_text("direct_url.json") or "{}")
    source, url = origin.get("vcs_info"), urlsplit(origin.get("url", ""))
    if source and url.hostname:
        address = f"{source['vcs']}+{url.geturl()}@{source['commit_id']}"
        return f"pip install {shlex.quote(f'{package} @ {address}')}"
    return (
        f"echo '::error::In {_LOCATION.as_posix()}, say where to install rag-eval from.'; exit 1\n"
        "          # Replace the line above with one of these:\n"
        f"          # pip install '{package} @ git+https://HOST/REPOSITORY.git@COMMIT'\n"
        f"          # pip install 'path/to/WHEEL.whl{package.removeprefix(_PACKAGE)}'"
    )


def _extras(workspace: Workspace, configs: list[str]) -> str:
    metrics = Policy(workspace.settings, workspace.source).metrics
    judges = [m.definition or workspace.settings.judge for m in metrics if m.judge_reads]
    models = {getattr(judge, "model", None) for judge in judges if judge.embedded}
    models.update(*(adapter_of(workspace, name).embedded_models for name in configs))
    return "[local]" if models - NEED_NO_EXTRA else ""


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
