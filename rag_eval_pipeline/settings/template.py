"""The commented settings file that `init` writes."""

import json
import os
from pathlib import Path

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.settings.loading import FILE_NAME

_TEMPLATE = """\
# Settings for rag-eval. Paths are relative to this file.
corpus: {corpus}

# Embedded models: no API key, and no text leaves this machine.
generator: {{kind: local}}
judge: {{kind: local}}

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


def write_template(folder: Path, corpus: Path) -> Path:
    path = folder / FILE_NAME
    if path.exists():
        raise UserError(f"{path} already exists. Edit it, or choose a folder with --project.")
    if not corpus.exists():
        raise UserError(f"There is no corpus at {corpus}. Name a folder or a file of documents.")
    location = corpus if corpus.is_absolute() else Path(os.path.relpath(corpus, folder))
    folder.mkdir(parents=True, exist_ok=True)
    quoted = json.dumps(location.as_posix(), ensure_ascii=False)
    path.write_text(_TEMPLATE.format(corpus=quoted), encoding="utf-8")
    return path
