"""The commented settings file that `init` writes."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from rag_eval_pipeline.domain.base import explain
from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.settings.endpoints import EndpointSettings
from rag_eval_pipeline.settings.loading import FILE_NAME

_TEMPLATE = """\
# Settings for rag-eval. Paths are relative to this file.
{corpus}

{models}

golden:
  questions: 200      # written by `rag-eval generate`
  review_rate: 0.15   # of each question type, reviewed by a person before freezing
  verified_weight: 3  # how much more a reviewed case counts

# The systems to evaluate. `rag-eval connect URL` adds a running service.
configs:
{config}
  # mine: {{kind: python, target: "myapp.rag:answer", watch: [myapp/]}}
  # trial: {{kind: recorded, path: replies.jsonl, compare_to: {name}}}

metrics: [mrr]  # reported, beside all that are gated

# By default, whatever the cases and the baseline can measure is gated; `promote` lists it.
# To choose for yourself (a number is absolute, a percentage relative to the baseline):
# A gate can have a `floor` too. Floors belong to a judge; `promote` suggests some.
# gates:
#   recall@5: {{tolerance: 0.02}}
#   context_chars: {{tolerance: 25%}}
#   faithfulness: {{tolerance: 3%}}
#   context_precision: {{tolerance: 3%}}
#   context_recall: {{tolerance: 3%}}
#   correctness: {{tolerance: 5%}}

deploy:
  configs: [{name}]
  # command: [./deploy.sh]  # runs only after a pass
"""

_EMBEDDED = """\
# Embedded models: no API key, and no text leaves this machine.
generator: {kind: local}
judge: {kind: local}
# With a key, or a server of your own:
# judge: {kind: ragas, model: gpt-4o-mini, api_key_env: OPENAI_API_KEY}"""

_ENDPOINT = """\
judge:
  kind: ragas  # `compact` scores the same metrics in two calls a case
{keys}
  # price: {{input: 0.15, output: 0.60}}  # dollars for a million tokens; --max-cost needs it

# Best another model than the judge, which may not see the faults in what it wrote itself.
generator:
  kind: openai
{keys}"""


_BUILTIN = (
    "  prod: {kind: builtin, retriever: bm25, chunk_size: 800, top_k: 5, answerer: extractive}"
)
_SERVICE = '  prod: {kind: http, url: "http://127.0.0.1:8000/ask"}'


def write_template(folder: Path, corpus: Path | None, endpoint: Mapping[str, str | None]) -> Path:
    text, path = template(folder, corpus, endpoint), folder / FILE_NAME
    if path.exists():
        raise UserError(f"{path} already exists. Edit it, or choose a folder with --project.")
    folder.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def template(
    folder: Path,
    corpus: Path | None,
    endpoint: Mapping[str, str | None],
    name: str = "prod",
    config: str | None = None,
) -> str:
    """`config` is the lines of YAML that stand under `configs`, for the system `name`."""
    return _TEMPLATE.format(
        corpus=_corpus(folder, corpus),
        models=_models({key: value for key, value in endpoint.items() if value is not None}),
        name=json.dumps(name),
        config=config or (_BUILTIN if corpus else _SERVICE),
    )


def _corpus(folder: Path, corpus: Path | None) -> str:
    if corpus is None:
        return "# corpus: docs/  # your documents, for evidence, `generate` and stale indexes"
    if not corpus.exists():
        raise UserError(f"There is no corpus at {corpus}. Name a folder or a file of documents.")
    location = corpus if corpus.is_absolute() else Path(os.path.relpath(corpus, folder))
    return f"corpus: {json.dumps(location.as_posix(), ensure_ascii=False)}"


def _models(endpoint: Mapping[str, str]) -> str:
    if not endpoint:
        return _EMBEDDED
    if "model" not in endpoint:
        raise UserError("Name the endpoint's model with --model.")
    try:
        keys = EndpointSettings.model_validate(endpoint).model_dump(exclude_unset=True)
    except ValidationError as error:
        raise UserError(f"{explain(error)}.") from None
    return _ENDPOINT.format(keys="\n".join(f"  {k}: {json.dumps(v)}" for k, v in keys.items()))
