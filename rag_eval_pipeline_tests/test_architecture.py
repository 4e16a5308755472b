"""docs/architecture.md describes the code as it is."""

import re
import tomllib
from collections import Counter
from pathlib import Path

import rag_eval_pipeline

REPOSITORY = Path(__file__).parents[1]


def rows_under(heading):
    """The cells of a section's table, each as the names that it sets in code."""
    page = (REPOSITORY / "docs/architecture.md").read_text()
    section = page.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|")]
    return [[re.findall(r"`(.+?)`", cell) for cell in row] for row in rows[2:]]


def test_the_layers_are_those_of_the_import_contract():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())
    (layers,) = (c["layers"] for c in project["tool"]["importlinter"]["contracts"] if "layers" in c)
    assert [" | ".join(names) for names, _ in rows_under("Layers")] == layers


def test_a_gate_run_goes_through_files_that_exist():
    files = [name for _, names in rows_under("One gate run") for name in names]
    assert files
    assert [name for name in files if not (REPOSITORY / "rag_eval_pipeline" / name).exists()] == []


def test_the_public_names_are_the_exported_ones():
    (_, names), _ = rows_under("The public API")
    assert sorted(names) == rag_eval_pipeline.__all__
    assert [getattr(rag_eval_pipeline, name).__name__ for name in names] == names


def sources(folder):
    return {path: path.read_text() for path in (REPOSITORY / folder).rglob("*.py")}


def test_no_class_name_is_used_twice():
    texts = sources("rag_eval_pipeline").values()
    names = Counter(name for text in texts for name in re.findall(r"^class (\w+)", text, re.M))
    assert [name for name, count in names.items() if count > 1] == []


def test_benchmarks_import_no_test():
    texts = sources("benchmarks") | sources("testbed")
    assert [path.name for path, text in texts.items() if "rag_eval_pipeline_tests" in text] == []
