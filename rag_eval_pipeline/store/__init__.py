"""Where state is kept: DuckDB, the cache, and the files that belong in git."""
