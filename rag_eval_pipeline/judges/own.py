"""A judge that the user wrote."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.util import decode_source
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import JsonValue

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.protocols import Judge, Judgement, Sample
from rag_eval_pipeline.models.plugins import load_plugin


class OwnJudge:
    """An edit to its module makes it another judge, whatever its own `identity` says."""

    def __init__(self, target: str, project: Path) -> None:
        self._judge: Judge = load_plugin(target, project)()
        self._source = _source_of(sys.modules[target.partition(":")[0]])

    def identity(self) -> dict[str, JsonValue]:
        return {**self._judge.identity(), "module_source": self._source}

    def score(self, samples: Sequence[Sample]) -> Iterable[Judgement | Mapping[str, Any]]:
        return self._judge.score(samples)


@cache
def _source_of(module: ModuleType) -> str | None:
    """Read once, since a long-lived process goes on running the code that it imported."""
    path = Path(getattr(module, "__file__", None) or "")
    return digest(decode_source(path.read_bytes())) if path.suffix == ".py" else None
