"""The optional parts of an installation."""

from collections.abc import Iterator
from contextlib import contextmanager

from rag_eval_pipeline.domain.errors import UserError


@contextmanager
def needs_extra(extra: str, setting: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise UserError(
            f"`{setting}` needs the `{extra}` extra, but {error.name} is not installed. "
            f'In a clone of rag-eval-pipeline, run: pip install ".[{extra}]"'
        ) from None
