"""The optional parts of an installation."""

from importlib.util import find_spec

from rag_eval_pipeline.domain.errors import UserError

_MODULES = {
    "local": ("torch", "transformers", "sentence_transformers"),
    "cluster": ("dagster_celery",),
    "langfuse": ("langfuse",),
    "otel": ("opentelemetry", "opentelemetry.proto"),
}


def lacking(extra: str) -> str | None:
    """A module of the extra that is not installed."""
    return next((module for module in _MODULES[extra] if find_spec(module) is None), None)


def require_extra(extra: str, subject: str) -> None:
    """Unless the extra is installed, say that `subject` needs it, and how to get it."""
    if module := lacking(extra):
        raise UserError(
            f"{subject} needs the `{extra}` extra, but {module} is not installed. "
            f'In a clone of rag-eval-pipeline, run: pip install ".[{extra}]"'
        )
