"""The contents of `rag-eval.yaml`, validated once."""
