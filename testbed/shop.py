"""A small project for tests: a page and a question for each of a shop's fees."""

import json
import subprocess
from pathlib import Path

import yaml
from typer.testing import CliRunner

from rag_eval_pipeline import Project
from rag_eval_pipeline.cli.app import app
from rag_eval_pipeline.engine import Engine

WORD_JUDGE = {"kind": "python", "target": "testbed.judges:WordJudge"}


def fact(n):
    return f"The fee for item{n} is {100 + n} euros."


def page(n):
    return f"# Item{n}\n\nEvery item{n} is packed by hand. {fact(n)} Delivery takes a week.\n"


def case(n):
    return {
        "id": f"c{n}",
        "question": f"What is the fee for item{n}?",
        "reference": fact(n),
        "evidence": [{"doc_id": f"item{n}.md", "quote": fact(n)}],
    }


def good_reply(n):
    return {
        "id": f"c{n}",
        "answer": fact(n),
        "contexts": [{"text": page(n), "doc_id": f"item{n}.md"}],
    }


def missed_reply(n):
    """Right in its answer, but from a context that is not the evidence."""
    return {
        **good_reply(n),
        "contexts": [fact(n).replace("The fee", "The listed fee").ljust(len(page(n)))],
    }


def write_jsonl(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


class Shop:
    """Its config `app` replays `replies.jsonl`, which starts with a good reply to every case."""

    def __init__(self, root: Path, size=40):
        self.root, self.size = root, size
        self.project = Project(root)
        (root / "docs").mkdir(parents=True)
        for n in range(size):
            (root / "docs" / f"item{n}.md").write_text(page(n))
        self.settings = {}
        self.configure(
            corpus="docs",
            judge=WORD_JUDGE,
            configs={"app": {"kind": "recorded", "path": "replies.jsonl"}},
            deploy={"configs": ["app"]},
        )
        self.reply()

    def configure(self, **settings):
        self.settings |= settings
        (self.root / "rag-eval.yaml").write_text(yaml.safe_dump(self.settings, sort_keys=False))
        return self

    def reply(self, bad=None, count=0, extra=()):
        """Record `bad(n)` for the first `count` cases (None leaves one out), then good ones."""
        replies = (bad(n) if n < count else good_reply(n) for n in range(self.size))
        write_jsonl(self.root / "replies.jsonl", [*filter(None, replies), *extra])
        return self

    def add_cases(self, cases=None, **options):
        cases = [case(n) for n in range(self.size)] if cases is None else cases
        return self.project.import_cases(write_jsonl(self.root / "cases.jsonl", cases), **options)

    def frozen(self, cases=None):
        self.add_cases(cases, verified_by="a test")
        self.project.freeze()
        return self

    def promoted(self, cases=None):
        self.frozen(cases).project.promote("app")
        return self

    def engine(self):
        return Engine.open(self.root)

    def cli(self, *arguments):
        return CliRunner().invoke(app, [*map(str, arguments), "--project", str(self.root)])

    def git(self, *arguments):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        command = ["git", *who, "-C", self.root, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self):
        self.git("init", "--quiet", "--initial-branch", "main")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "change")
        return self.git("rev-parse", "HEAD")


def outcomes(verdict):
    """The outcome of each overall check, by metric."""
    return {check.metric: check.outcome.value for check in verdict.checks if check.slice == "all"}
