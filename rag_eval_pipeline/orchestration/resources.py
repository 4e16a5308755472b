"""How a step reaches the project."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

import dagster as dg

from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline.domain.progress import Advance, Progress
from rag_eval_pipeline.domain.spending import Meter
from rag_eval_pipeline.engine import Engine
from rag_eval_pipeline.store.workspace import Workspace

MAX_COST_TAG = "rag-eval/max_cost"
"""On a run: the US dollars that it may spend. Sensors set it, and so can a person."""

_LOG_EVERY_SECONDS = 10


@contextmanager
def log_progress(label: str, total: int) -> Iterator[Advance]:
    done, logged = 0, monotonic()

    def advance(amount: int) -> None:
        nonlocal done, logged
        done += amount
        if monotonic() - logged > _LOG_EVERY_SECONDS:
            logged = monotonic()
            dg.get_dagster_logger().info(f"{label}: {done} of {total}")

    yield advance


class ProjectResource:
    def __init__(
        self, root: Path, progress: Progress = log_progress, meter: Meter | None = None
    ) -> None:
        self.root = root
        self._progress = progress
        self._meter = meter

    @contextmanager
    def open(self) -> Iterator[Engine]:
        """The project as it stands now. A mistake or a refusal fails the step with its message."""
        try:
            yield Engine(Workspace.open(self.root, self._progress, self._meter))
        except (UserError, Refused) as error:
            raise dg.Failure(str(error), allow_retries=False) from None


def project_resource(root: Path) -> dg.ResourceDefinition:
    @dg.resource(description="The rag-eval project, with one spending cap for the whole run.")
    def rag_eval(context: dg.InitResourceContext) -> ProjectResource:
        cap = context.run.tags.get(MAX_COST_TAG) if context.run else None
        return ProjectResource(root, meter=Meter(None if cap is None else float(cap)))

    return rag_eval


RagEval = dg.ResourceParam[ProjectResource]
