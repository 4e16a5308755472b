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
corpus: {corpus}

{models}

golden:
  questions: 200      # written by `rag-eval generate`
  review_rate: 0.15   # of each question type, reviewed by a person before freezing
  verified_weight: 3  # how much more a reviewed case counts

# The systems to evaluate. `prod` works as it is; put your own beside it or in its place.
configs:
  prod: {{kind: builtin, retriever: bm25, chunk_size: 800, top_k: 5, answerer: extractive}}
  # app: {{kind: python, target: "myapp.rag:answer", watch: [myapp/]}}
  # trial: {{kind: recorded, path: replies.jsonl, compare_to: prod}}

metrics: [mrr]  # reported, beside all that are gated

# A number is absolute; a percentage is relative to the baseline.
# For a system that only retrieves, keep the first two.
gates:
  recall@5: {{tolerance: 0.02}}
  context_chars: {{tolerance: 25%}}
  faithfulness: {{floor: 0.82, tolerance: 3%}}
  context_precision: {{floor: 0.78, tolerance: 3%}}
  context_recall: {{floor: 0.72, tolerance: 3%}}
  correctness: {{tolerance: 5%}}

deploy:
  configs: [prod]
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


def write_template(folder: Path, corpus: Path, endpoint: Mapping[str, str | None]) -> Path:
    models = _models({key: value for key, value in endpoint.items() if value is not None})
    path = folder / FILE_NAME
    if path.exists():
        raise UserError(f"{path} already exists. Edit it, or choose a folder with --project.")
    if not corpus.exists():
        raise UserError(f"There is no corpus at {corpus}. Name a folder or a file of documents.")
    location = corpus if corpus.is_absolute() else Path(os.path.relpath(corpus, folder))
    folder.mkdir(parents=True, exist_ok=True)
    quoted = json.dumps(location.as_posix(), ensure_ascii=False)
    path.write_text(_TEMPLATE.format(corpus=quoted, models=models), encoding="utf-8")
    return path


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
