"""The examples of docs/extending.md, run as a user would run them."""

import re
import sqlite3
import sys
import time
from pathlib import Path

import pytest

from rag_eval_pipeline import Project, Refused, UserError
from rag_eval_pipeline.engine import Engine
from testbed.shop import case, fact, write_jsonl

MANUAL = (Path(__file__).parents[1] / "docs/extending.md").read_text()
MODULES = dict(re.findall(r"```python\n# (\w+)\.py\n(.*?)```", MANUAL, re.DOTALL))


def execute(path, statement, rows=((),)):
    with sqlite3.connect(path) as database:
        database.executemany(statement, rows) if "?" in statement else database.execute(statement)
    database.close()


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.fixture
def project(tmp_path):
    for name, source in MODULES.items():
        (tmp_path / f"{name}.py").write_text(source)
    settings = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]
    (tmp_path / "rag-eval.yaml").write_text(f"{settings}deploy: {{configs: [app]}}\n")
    execute(tmp_path / "articles.db", "CREATE TABLE articles (slug, title, body)")
    articles = [(f"item{n}.md", f"Item {n}", fact(n)) for n in range(12)]
    execute(tmp_path / "articles.db", "INSERT INTO articles VALUES (?, ?, ?)", articles)
    project = Project(tmp_path)
    cases = write_jsonl(tmp_path / "cases.jsonl", map(case, range(12)))
    project.import_cases(cases, verified_by="a test")
    project.freeze()
    yield project
    for name in MODULES:
        sys.modules.pop(name, None)


def test_a_kind_of_system_in_one_file_goes_through_the_lifecycle(project):
    assert project.check("app").problems == ()
    project.promote("app")
    assert project.gate("app").passed
    project.deploy("app")
    edit(project.root / "keyword_search.py", "-len(words", "len(words")
    with pytest.raises(Refused, match=r"watched files: keyword_search\.py"):
        project.deploy("app")
    assert project.gate("app").verdict == "blocked"


def test_its_settings_are_validated_and_compared(project):
    project.promote("app")
    edit(project.root / "rag-eval.yaml", "depth: 2", "depth: 1")
    assert project.gate("app").differences == ("settings: depth from 2 to 1",)
    edit(project.root / "rag-eval.yaml", "depth: 1", "depth: deep")
    with pytest.raises(UserError, match=r"line 4 \(configs\.app\.depth\)"):
        project.status()
    edit(project.root / "rag-eval.yaml", "depth: deep", "dept: 1")
    with pytest.raises(UserError, match="Did you mean 'depth'"):
        project.status()
    edit(project.root / "rag-eval.yaml", ":KeywordSearch", ":Reply")
    with pytest.raises(UserError, match="not a subclass of"):
        project.status()


@pytest.mark.parametrize(("cacheable", "cached"), [("True", True), ("False", False)])
def test_it_says_whether_its_replies_may_be_cached(project, cacheable, cached):
    edit(project.root / "keyword_search.py", "cacheable = True", f"cacheable = {cacheable}")
    project.eval("app")
    results = Engine.open(project.root).evaluator("app").run().results
    assert {result.attempt.cached for result in results} == {cached}


def test_a_judge_gives_scores_with_their_claims(project):
    (result, *_) = project.promote("app").run.results
    assert [(c.text, c.supported) for c in result.scores["correctness"].claims] == [(fact(0), True)]


def test_a_corpus_from_a_function_is_versioned(project):
    execute(project.root / "articles.db", "DELETE FROM articles WHERE slug = 'item3.md'")
    assert project.snapshot().diff.removed == ("item3.md",)
    execute(project.root / "articles.db", "INSERT INTO articles SELECT * FROM articles")
    with pytest.raises(UserError, match="comes twice"):
        project.snapshot()


def test_traces_from_a_function_are_pulled_once(project):
    log = project.root / "requests.db"
    with pytest.raises(UserError, match="no such table"):
        project.traces.pull()
    execute(log, "CREATE TABLE requests (id, time, question, answer, passage)")
    added = []
    for n in range(2):
        row = (f"r{n}", time.time(), "What is the fee?", fact(n), fact(0))
        execute(log, "INSERT INTO requests VALUES (?, ?, ?, ?, ?)", [row])
        added.append(project.traces.pull().added)
    project.traces.score()
    assert added == [1, 1]
    assert {t.id: t.faithfulness.value for t in project.traces.find()} == {"r0": 1, "r1": 0}
