# The example project: the manual of Quillback, a fictional backup service.
corpus: docs/

generator: {kind: local}
judge: {kind: local}

golden:
  # Model-labelled: no person has checked these cases.
  starter_cases: starter-cases.jsonl
  questions: 8
  # Two types keep the embedded model quick. Without `mix`, all seven are written.
  mix: {factual: 3, negation: 1}

configs:
  # What is in production today.
  prod: {kind: builtin, retriever: bm25, chunk_size: 400, top_k: 5, answerer: extractive}
  # Adds embeddings, to find pages that say the same thing in other words.
  hybrid:
    kind: builtin
    retriever: hybrid
    chunk_size: 400
    top_k: 5
    answerer: extractive
    compare_to: prod
  # Cuts the prompt's size with small chunks, which split the facts that answers need.
  small_chunks:
    kind: builtin
    retriever: bm25
    chunk_size: 80
    top_k: 5
    answerer: extractive
    compare_to: prod

metrics: [mrr]

gates:
  recall@5: {tolerance: 0.02}
  context_chars: {tolerance: 25%}
  faithfulness: {floor: 0.82, tolerance: 3%}
  context_precision: {floor: 0.78, tolerance: 3%}
  context_recall: {floor: 0.72, tolerance: 3%}
  correctness: {tolerance: 5%}

settle_seconds: 10

deploy:
  configs: [hybrid, small_chunks]
  # A real project reviews its cases, and leaves this out.
  allow_provisional: true
