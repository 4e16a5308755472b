"""Imported by a worker, it makes any attempt to open DuckDB fail the step."""

import duckdb


def _refuse(*arguments, **options):
    raise AssertionError("a worker opened DuckDB")


duckdb.connect = _refuse
