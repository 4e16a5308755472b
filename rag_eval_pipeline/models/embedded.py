"""What all embedded models share: their files, the device, and clear failures."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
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
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub.utils.tqdm import disable_progress_bars
    from safetensors import SafetensorError

    disable_progress_bars()
    try:
        yield
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(
            f"Cannot load the model {model}: {str(error).splitlines()[0]}\n"
            "Check its name, and that huggingface.co can be reached; or name a folder with it."
        ) from error


@contextmanager
def loading_with_torch(model: str) -> Iterator[None]:
    require_extra("local", f"The embedded model {model}")
    with loading(model):
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        yield


def model_folder(model: str, *files: str) -> Path:
    """Where a model's files are. Those of `files` that the hub has for it are fetched."""
    if Path(model).is_dir():
        return Path(model)
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(model, allow_patterns=list(files)))


def read_config(path: Path) -> Any:
    return json.loads(path.read_bytes()) if path.exists() else {}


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
    with loading_with_torch(model):
        import torch
        import transformers

        tokenizer = transformers.AutoTokenizer.from_pretrained(model)
        network = getattr(transformers, kind).from_pretrained(model, dtype=torch.float32)
    return tokenizer, network.to(device()).eval().requires_grad_(False)


def device() -> str:
    """PyTorch is slow to import, so it is asked only where NVIDIA's driver is installed."""
    if not (shutil.which("nvidia-smi") and find_spec("torch")):
        return "cpu"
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
