"""The report on 5,000 of SQuAD's questions: how long it takes to write, to open and to use."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from playwright.sync_api import sync_playwright

from benchmarks.arguments import data_folder
from benchmarks.squad_runs import BASELINE, SQUAD
from rag_eval_pipeline import Project
from rag_eval_pipeline.golden.formats import read_published
from rag_eval_pipeline.report.page import write_page
from rag_eval_pipeline.settings.loading import FILE_NAME

CASES = 5000
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def main() -> None:
    data = data_folder()
    with TemporaryDirectory() as folder:
        project, path = gated_project(Path(folder), data), Path(folder, "report.html")
        started, cpu = perf_counter(), process_time()
        report = write_page(path, project.report)
        print(f"write: {perf_counter() - started:.1f} s ({process_time() - cpu:.1f} s of CPU)")
        listed = len(report.configs[-1].cases)
        print(f"size: {path.stat().st_size / 1e6:.1f} MB, listing {listed:,} of {CASES:,} cases")
        use(path)


def gated_project(root: Path, data: Path) -> Project:
    """A baseline, and a candidate with chunks a quarter the size, on which most cases fail."""
    source = (data / SQUAD).resolve()
    cases = [case for _, case in read_published(source)][:CASES]
    lines = (case.model_dump_json(exclude_none=True) for case in cases)
    (root / "cases.jsonl").write_text("\n".join(lines), encoding="utf-8")
    prod = BASELINE | {"answerer": "extractive"}
    settings = {
        "corpus": str(source),
        "configs": {"prod": prod, "small": prod | {"chunk_size": 200, "compare_to": "prod"}},
        "gates": {name: {"tolerance": 0.02} for name in ("recall@5", "mrr", "answer_rate")},
    }
    (root / FILE_NAME).write_text(json.dumps(settings))
    project = Project(root)
    project.import_cases(root / "cases.jsonl")
    project.freeze(provisional=True)
    project.promote("prod")
    project.gate("small")
    return project


def use(path: Path) -> None:
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        page = playwright.chromium.launch(executable_path=chromium, args=_QUIET).new_page()
        config = page.locator("#small")
        steps: dict[str, Callable[[], object]] = {
            "open": lambda: page.goto(path.as_uri()),
            "list all that fail": lambda: config.locator("select").select_option("failed"),
            "search": lambda: config.get_by_label("Search cases").fill("what year"),
            "open a case": lambda: config.locator(".list button").nth(5).dispatch_event("click"),
        }
        for name, step in steps.items():
            started = perf_counter()
            step()
            page.evaluate(_PAINTED)
            print(f"{name}: {(perf_counter() - started) * 1000:,.0f} ms")


if __name__ == "__main__":
    main()
