"""What all embedded models share: the `local` extra, the device, and clear failures."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import UserError

_EXTRA = ("torch", "transformers", "sentence_transformers")


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Wrap the imports and calls that load a model."""
    if missing := [package for package in _EXTRA if find_spec(package) is None]:
        raise UserError(
            f"The embedded model {model} needs the `local` extra ({missing[0]} is missing). "
            'In a clone of rag-eval-pipeline, run: pip install ".[local]"'
        )
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError) as error:
        raise UserError(
            f"Cannot load the model {model}: {str(error).splitlines()[0]}\n"
            "Check its name, and that huggingface.co can be reached; or name a folder with it."
        ) from error


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def model_source(model: str, project: Path) -> str:
    """A folder in the project if there is one of that name, else the name on the hub."""
    folder = project / Path(model).expanduser()
    return str(folder) if folder.is_dir() else model


def model_identity(source: str) -> str:
    """A hub name as it is; a folder by its content, wherever it stands."""
    if not Path(source).is_absolute():
        return source
    digests = []
    for path in sorted(file for file in Path(source).iterdir() if file.is_file()):
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return f"{Path(source).name}@{digest(digests)}"
