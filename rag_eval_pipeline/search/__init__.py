"""Finding text: chunks, BM25 and substrings."""
