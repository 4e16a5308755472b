"""Each command that loads no model, on 10,000 cases and 100,000 pages, beside a tenth of each.

There is a trace for each case. Every command is a whole process, run once, in the order of a
project's life.
"""

import json
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl

from benchmarks.processes import Timed, rag_eval
from benchmarks.synthetic import Synthetic

CASES, PAGES = 10_000, 100_000
CONFIGS: dict[str, dict[str, object]] = {
    "app": {"kind": "recorded", "path": "replies.jsonl"},
    "bm25": {"kind": "builtin", "compare_to": "app"},
}
GATES = {"recall@5": {"tolerance": 0.02}, "context_chars": {"tolerance": "25%"}}
MISSED, UNDECIDED = 1, 3


def life(made: Synthetic) -> Iterator[tuple[str, Timed]]:
    def run(command: str, note: str = "", exit_code: int = 0) -> tuple[str, Timed]:
        words = [made.root / word if "." in word else word for word in command.split()]
        return command + note, rag_eval(*words, "--project", made.root, exit_code=exit_code)

    made.write(CONFIGS, gates=GATES, deploy={"configs": ["app"]})
    yield run("snapshot")
    yield run("import cases.jsonl")
    yield run("review export sheet.xlsx")
    accept_all(made.root / "sheet.xlsx")
    yield run("review import sheet.xlsx --reviewer me")
    yield run("import cases.jsonl --verified-by me")
    yield run("freeze")
    yield run("check app")
    yield run("eval app --dry-run")
    yield run("eval app")
    yield run("promote app")
    yield run("gate app --fast")
    yield run("gate app --only retrieval")
    yield run("gate app")
    yield run("deploy app")
    yield run("rescore app")
    yield run("drill app", exit_code=MISSED)  # with no judge, some damage goes unseen
    yield run("eval bm25")
    yield run("show case-1 --config app")
    yield run("report --out report.html")
    yield run("export golden.csv")
    yield run("export results.parquet --results app")
    yield run("judge sample app")
    yield run("traces import traces.jsonl")
    yield run("traces list")
    yield run("traces trends")
    yield run("status")
    made.reword(range(0, made.cases, 25))
    yield (status := run("status --json", ", after edits"))
    assert json.loads(status[1].output)["evidence"]["changed"] == made.cases // 25
    yield run("gate app", ", after edits", UNDECIDED)
    yield run("review export edits.xlsx")
    accept_all(made.root / "edits.xlsx")
    yield run("review import edits.xlsx --reviewer me")
    yield run("freeze", ", after edits")
    yield run("traces add trace-1")
    yield run("traces sample")


def accept_all(path: Path) -> None:
    book = openpyxl.load_workbook(path)
    for heading, *cells in book.worksheets[0].columns:
        if heading.value == "decision":
            for cell in cells:
                cell.value = "valid"
    book.save(path)


def main() -> None:
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        print(f"{'':40}{'seconds':>24}{'seconds of CPU':>24}{'MB':>24}")
        print(f"{'':40}{' a tenth     all   times' * 3}")
        lives = (
            life(Synthetic(Path(small), PAGES // 10, CASES // 10)),
            life(Synthetic(Path(large), PAGES, CASES)),
        )
        for (command, tenth), (_, whole) in zip(*lives, strict=True):
            pairs = zip(astuple(tenth)[:3], astuple(whole)[:3], strict=True)
            print(f"{command:40}" + "".join(f"{a:8.1f}{b:8.1f}{b / a:8.1f}" for a, b in pairs))


if __name__ == "__main__":
    main()
