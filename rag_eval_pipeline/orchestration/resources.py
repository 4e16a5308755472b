"""How a step reaches the project."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic

import dagster as dg

from rag_eval_pipeline.domain.errors import Refused, UserError
from rag_eval_pipeline.domain.progress import Advance, Progress
from rag_eval_pipeline.release.bench import Bench
from rag_eval_pipeline.store.workspace import Workspace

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
    def __init__(self, root: Path, progress: Progress = log_progress) -> None:
        self.root = root
        self._progress = progress

    @contextmanager
    def open(self) -> Iterator[Bench]:
        """The project as it stands now. A mistake or a refusal fails the step with its message."""
        try:
            yield Bench(Workspace.open(self.root, self._progress))
        except (UserError, Refused) as error:
            raise dg.Failure(str(error), allow_retries=False) from None


RagEval = dg.ResourceParam[ProjectResource]
