"""The `rag-eval` command."""
