"""The result of a data-quality suite."""

from rag_eval_pipeline.domain.base import Record


class Expectation(Record):
    """One thing that should hold of a table. A failure that is not `blocking` only warns."""

    name: str
    passed: bool
    blocking: bool = True
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.detail})" if self.detail else self.name
