"""Whether one model plays two parts, and so marks its own work."""

import re
from collections.abc import Iterable
from itertools import combinations

from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.judges.remote import served_model
from rag_eval_pipeline.models.endpoint import Endpoint
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.adapter import adapter_of

_JUDGE, _WRITER, _ANSWERER = "judge", "question writer", "answerer"
_RISKS = {
    (_JUDGE, _WRITER): "it may not see the faults in references that it wrote",
    (_JUDGE, _ANSWERER): "a model tends to favour its own answers",
    (_WRITER, _ANSWERER): "its own questions may be easier for it than users' are",
}
_VERSION_SUFFIX = re.compile(r"(-\d{4}-?\d\d-?\d\d|[:-]latest|\.gguf)$")


def same_model_warnings(workspace: Workspace, run: Run, cases: Iterable[Case]) -> tuple[str, ...]:
    """A sentence for each two parts that one model plays, by its name or by what was served."""
    identities = [run.info.scoring.judge, *run.info.scoring.definitions.values()]
    judges = [str(run.info.scoring.judge.get("model", "")), *map(served_model, identities)]
    named = adapter_of(workspace, run.info.config).answer_models
    parts = {
        _JUDGE: _by_family(judges),
        _WRITER: _by_family(_writers(workspace, cases)),
        _ANSWERER: _by_family([*named, *(result.attempt.model for result in run.results)]),
    }
    return tuple(
        f"The {one} and the {other} are the same model, {parts[one][min(shared)]}: "
        f"{_RISKS[one, other]}. Scores may be too high; use another model for one of them."
        for one, other in combinations(parts, 2)
        if (shared := parts[one].keys() & parts[other].keys())
    )


def _writers(workspace: Workspace, cases: Iterable[Case]) -> set[str]:
    names = {case.origin.name for case in cases if case.origin and case.origin.kind == "model"}
    generator = workspace.settings.generator
    if generator.kind == "openai" and generator.model in names:
        served = Endpoint(generator, workspace, "generator").served
        names |= {served.model} if served else set()
    return names


def _by_family(names: Iterable[str | None]) -> dict[str, str]:
    """`openai/GPT-4o` and `gpt-4o-2024-08-06` are one model."""
    return {
        _VERSION_SUFFIX.sub("", name.casefold().rpartition("/")[2]): name
        for name in sorted(filter(None, names), reverse=True)
    }
