"""What all embedded models share: the `local` extra, the device, and clear failures."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.domain.extras import require_extra
from rag_eval_pipeline.store.tree import signature

Loaded = TypeVar("Loaded")


@contextmanager
def loading(model: str) -> Iterator[None]:
    """Wrap the imports and calls that load a model."""
    require_extra("local", f"The embedded model {model}")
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


def kept_loaded(load: Callable[..., Loaded]) -> Callable[..., Loaded]:
    """`functools.cache` for a model's loader, until the files in the model's folder change."""
    kept = cache(lambda files, *arguments: load(*arguments))

    def loaded(model: str, *options: object) -> Loaded:
        folder = Path(model)
        return kept(folder.is_absolute() and signature([folder], folder), model, *options)

    return loaded


@kept_loaded
def pretrained(model: str, kind: str) -> tuple[Any, Any]:
    """A tokeniser, and its network as the class `kind` of transformers, ready for inference."""
    with loading(model):
        import torch
        import transformers

        tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        network = getattr(transformers, kind).from_pretrained(model, dtype=torch.float32)
    return tokenizer, network.to(device()).eval().requires_grad_(False)


def device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def model_source(model: str, project: Path) -> str:
    """A folder in the project if there is one of that name, else the name on the hub."""
    folder = project / Path(model).expanduser()
    return str(folder) if folder.is_dir() else model


def model_identity(source: str) -> str:
    """A hub name as it is; a folder by its content, wherever it stands."""
    if not (folder := Path(source)).is_absolute():
        return source
    digests = []
    for path in sorted([*folder.glob("*"), *folder.glob("[!.]*/*")]):
        if path.is_file():
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return f"{folder.name}@{digest(digests)}"
