"""A pass holds only while the code, files and models that it rests on are seen to be the same."""

import os
import shutil
import sys

import pytest

from rag_eval_pipeline import Refused
from testbed.service import Service
from testbed.shop import Shop, case

APP = """
from helper import find

def answer(question):
    return {"contexts": [find(question)]}
"""
HELPER = """
from pathlib import Path

def find(question):
    return Path("docs", question.split()[-1][:-1] + ".md").read_text()
"""


@pytest.fixture
def shop(tmp_path):
    shop = Shop(tmp_path / "shop", size=4)
    (shop.root / "app.py").write_text(APP)
    (shop.root / "helper.py").write_text(HELPER)
    return with_app(shop).frozen()


def with_app(shop, **settings):
    return shop.configure(configs={"app": {"kind": "python", "target": "app:answer", **settings}})


def passes(shop):
    shop.project.promote("app")
    assert shop.project.gate("app").passed
    shop.project.deploy("app")


def edit(path):
    path.write_text(path.read_text() + "# edited\n")


def assert_outdated(shop, why="changed"):
    with pytest.raises(Refused, match=why):
        shop.project.deploy("app")
    assert not shop.project.status().configs[0].verdict_is_current
    assert why in shop.project.show("c0").run.doubts["out of date"]


@pytest.mark.parametrize("fault", ["another owner", "not installed"])
def test_code_that_git_cannot_read_is_gated_but_never_deployed(shop, monkeypatch, fault):
    shop.commit()
    if fault == "not installed":
        monkeypatch.setenv("PATH", str(shop.root / "docs"))
    else:
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    shop.project.promote("app")
    verdict = shop.project.gate("app")
    edit(shop.root / "helper.py")
    assert_outdated(shop, "git")
    assert (verdict.passed, any("git" in note for note in verdict.notes)) == (True, True)


def test_a_submodule_that_was_already_dirty(shop, tmp_path):
    library = Shop(tmp_path / "library", size=1)
    library.commit()
    shop.commit()
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", library.root, "vendor")
    shop.commit()
    edit(shop.root / "vendor/docs/item0.md")
    passes(shop)
    edit(shop.root / "vendor/docs/item0.md")
    assert_outdated(shop)


def test_a_file_that_git_was_told_not_to_look_at(shop):
    (shop.root / "prompt.txt").write_text("Be brief.\n")
    shop.commit()
    shop.git("update-index", "--assume-unchanged", "prompt.txt")
    passes(shop)
    edit(shop.root / "prompt.txt")
    assert_outdated(shop)


@pytest.mark.parametrize("name", [".env", ".prompts/system.txt"])
def test_an_ignored_file_under_watch(shop, name):
    (file := shop.root / "settings" / name).parent.mkdir(parents=True)
    file.write_text("TOP_K=5\n")
    (shop.root / ".gitignore").write_text("settings/\n")
    with_app(shop, watch=["settings/"]).commit()
    passes(shop)
    edit(file)
    assert_outdated(shop, name)


@pytest.mark.parametrize("place", ["beside it", "elsewhere", "ignored by git"])
def test_a_module_that_the_target_imports(shop, tmp_path, place):
    helper = shop.root / "helper.py"
    if place == "elsewhere":
        helper = helper.rename(tmp_path / "helper.py")
        (shop.root / "app.py").write_text(f"import sys\nsys.path.append('..')\n{APP}")
    if place == "ignored by git":
        (shop.root / ".gitignore").write_text("helper.py\n")
        shop.commit()
    passes(shop)
    file = tmp_path / "verdict.json"
    assert shop.cli("gate", "app", "--out", file).exit_code == 0
    edit(helper)
    assert_outdated(shop)
    shutil.rmtree(shop.root / ".rag-eval")
    with pytest.raises(Refused, match="changed"):
        shop.project.deploy("app", verdict=file)


@pytest.mark.parametrize("edited_meanwhile", [False, True])
def test_imports_are_known_to_a_resumed_run(shop, tmp_path, caplog, edited_meanwhile):
    helper = (shop.root / "helper.py").rename(tmp_path / "helper.py")
    (shop.root / "app.py").write_text(f"import sys\nsys.path.append('..')\n{APP}")
    shop.project.promote("app")
    interrupted = shop.engine().evaluator("app")
    interrupted.begin()
    interrupted.ask(interrupted.golden.cases)
    if edited_meanwhile:
        edit(helper)
    assert shop.project.gate("app", resume=True).passed
    assert ("helper.py changed" in caplog.text) == edited_meanwhile
    edit(helper)
    assert_outdated(shop)


def test_the_source_of_a_service_outside_git(shop):
    (shop.root / "server.ts").write_text("const topK = 5\n")
    with Service() as service:
        passes(shop.configure(configs={"app": service.config()}))
    (shop.root / "server.log").write_text("stopped")
    shop.project.deploy("app")
    edit(shop.root / "server.ts")
    assert_outdated(shop)


@pytest.mark.parametrize("watch", [[], ["."]])
def test_what_our_own_commands_wrote_is_no_change(shop, watch):
    with_app(shop, watch=watch).add_cases([{**case(0), "id": "waits"}])
    shop.commit()
    passes(shop)
    for name in ("cases.csv", "cases.parquet", "golden.jsonl", "dataset"):
        shop.project.export(shop.root / name)
    shop.project.export(shop.root / "results.csv", results="app")
    shop.project.export_review(shop.root / "review.xlsx")
    assert shop.cli("report", "--out", shop.root / "report.html").exit_code == 0
    shop.project.deploy("app")
    edit(shop.root / "cases.csv")
    assert_outdated(shop)


def test_an_edited_judge_is_seen_by_a_process_that_has_loaded_it(shop):
    judge = "from testbed.judges import WordJudge as Judge\n"
    (shop.root / "edited_judge.py").write_text(judge)
    passes(shop.configure(judge={"kind": "python", "target": "edited_judge:Judge"}))
    (shop.root / "edited_judge.py").write_text(judge.replace("WordJudge", "HarshJudge"))
    assert_outdated(shop, "judge")
    assert shop.project.eval("app").metrics["context_recall"].value == 0.5
    sys.modules.pop("edited_judge")


@pytest.mark.parametrize(
    ("setting", "model"),
    [
        ("embedding_model", "sentence-transformers/all-MiniLM-L6-v2"),
        ("reranker", "cross-encoder/ms-marco-MiniLM-L6-v2"),
    ],
)
def test_other_weights_in_a_model_folder(tmp_path, setting, model):
    from sentence_transformers import CrossEncoder, SentenceTransformer

    shop = Shop(tmp_path / "shop", size=12)
    network = (CrossEncoder if setting == "reranker" else SentenceTransformer)(model)
    network.save(str(shop.root / "model"))
    config = {"kind": "builtin", "retriever": "dense", "top_k": 1, setting: "model"}
    shop.configure(configs={"app": config}, gates={"recall@1": {"tolerance": 0.02}})
    passes(shop.frozen())
    for name, weights in network.named_parameters():
        # The reranker turns its order round; the embedder gives every text the same vector.
        weights.data *= (-1 if "classifier" in name else 1) if setting == "reranker" else 0
    network.save(str(shop.root / "model"))
    assert_outdated(shop)
    assert shop.project.gate("app").verdict == "blocked"
