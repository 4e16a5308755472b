"""A pull request cannot grade itself."""

import shutil
import subprocess
import sys

import pytest

from rag_eval_pipeline import Project
from rag_eval_pipeline.domain.errors import UserError
from testbed.shop import Shop, case, good_reply, missed_reply

JUDGE = """
from testbed.judges import WordJudge

class Judge(WordJudge):
    pass
"""
LENIENT = JUDGE.replace("pass", "def score_one(self, metric, sample): return {'value': 1}")


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """A repository whose project lies in a subfolder, promoted and committed on main."""
    shop = Shop(tmp_path_factory.mktemp("origin") / "rag")
    (shop.root / "own_judge.py").write_text(JUDGE)
    shop.configure(judge={"kind": "python", "target": "own_judge:Judge"}).promoted()
    shop.git("init", "--quiet", "--initial-branch", "main", "..")
    shop.git("add", "--all")
    shop.git("commit", "--quiet", "--message", "baseline")
    return shop


@pytest.fixture
def branch(origin, tmp_path):
    subprocess.run(["git", "clone", "--quiet", origin.root.parent, tmp_path / "clone"], check=True)
    shop = Shop.__new__(Shop)
    root = tmp_path / "clone" / "rag"
    vars(shop).update(root=root, size=40, project=Project(root), settings=dict(origin.settings))
    return shop


def test_a_fresh_clone_gives_the_verdict_of_the_machine_that_promoted(origin, branch):
    assert not (branch.root / ".rag-eval").exists()
    here, there = (shop.reply(missed_reply, 7).project.gate("app") for shop in (origin, branch))
    assert (there.verdict, there.checks, there.basis) == ("blocked", here.checks, here.basis)


def test_a_fresh_clone_moves_to_a_new_judge_without_the_old_one(branch):
    (branch.root / "own_judge.py").unlink()
    target = "testbed.judges:HarshJudge"
    verdict = branch.configure(judge={"kind": "python", "target": target}).project.gate("app")
    assert (verdict.verdict, "scored again" in verdict.notes[0]) == ("pass", True)


def loosen_the_tolerance(shop):
    shop.reply(missed_reply, 10).configure(gates={"recall@5": {"tolerance": 0.5}})


def promote_afresh_on_easier_cases(shop):
    for folder in ("golden", "baselines"):
        shutil.rmtree(shop.root / folder)
    shop.reply(missed_reply, 10).frozen([case(n) for n in range(10, 40)])
    shop.project.promote("app", reason="a fresh start")


def compare_with_a_worse_config(shop):
    app = shop.settings["configs"]["app"]
    shop.configure(configs={"app": {**app, "compare_to": "weak"}, "weak": app})
    shop.reply(missed_reply, 10).project.promote("weak", reason="an easy mark")


def allow_errors(shop):
    shop.reply(lambda n: {**good_reply(n), "answer": "JUDGE_FAILS"}, 8).configure(max_error_rate=1)


def count_refusals_as_answers(shop):
    shop.reply(lambda n: {**good_reply(n), "answer": "I don't know."}, 10)
    shop.configure(refusal_phrases=["never said"], gates={"answer_rate": {"tolerance": 0.03}})


@pytest.mark.parametrize(
    ("change", "decision"),
    [
        (loosen_the_tolerance, "blocked"),
        (promote_afresh_on_easier_cases, "blocked"),
        (compare_with_a_worse_config, "blocked"),
        (allow_errors, "undecided"),
        (count_refusals_as_answers, "blocked"),
    ],
)
def test_a_branch_cannot_loosen_what_grades_it(branch, change, decision):
    change(branch)
    assert branch.project.gate("app").passed
    assert branch.project.gate("app", against="main").verdict == decision


def test_a_branch_cannot_edit_its_judge(branch):
    (branch.root / "own_judge.py").write_text(LENIENT)
    branch.reply(lambda n: {**good_reply(n), "answer": "It is free."}, 10)
    sys.modules.pop("own_judge", None)
    assert branch.project.gate("app").passed  # and its lenient scores are now in the cache
    assert branch.project.gate("app", against="main").verdict == "blocked"
    assert branch.git("status", "--porcelain", "--untracked-files=no", ":!*.pyc").count("\n") == 1


def test_a_newer_baseline_with_a_reason_is_honoured_and_shown_first(branch):
    branch.reply(missed_reply, 10).project.promote("app", reason="a smaller index")
    result = branch.cli("gate", "app", "--against", "main")
    assert (result.exit_code, "a smaller index" in result.stdout.splitlines()[0]) == (0, True)
    branch.git("commit", "--quiet", "--all", "--message", "accept the drop")
    assert branch.reply(missed_reply, 20).project.gate("app", against="main").accepted is None


@pytest.mark.parametrize("ref", ["mian", "--help", ""])
def test_an_unknown_ref_is_a_mistake(branch, ref):
    with pytest.raises(UserError, match="git knows no commit"):
        branch.project.gate("app", against=ref)


def move_main_to_v2(shop):
    """With c0 as a case that must pass. The branch `old` is left where main was."""
    shop.git("branch", "old")
    shop.frozen([{**case(0), "must_pass": True}]).project.promote("app", golden="v2")
    shop.git("add", "--all")
    shop.git("commit", "--quiet", "--message", "v2")
    shop.git("checkout", "--quiet", "old")


@pytest.mark.parametrize("own_version", [None, "v2"])
def test_a_reason_does_not_take_the_cases_back_behind_the_refs(branch, own_version):
    move_main_to_v2(branch)
    if own_version:
        branch.frozen([{**case(1), "id": "c1", "question": "How much is item1?"}])
    branch.reply(missed_reply, 1).project.promote("app", reason="smaller", golden=own_version)
    verdict = branch.project.gate("app", against="main")
    assert (verdict.verdict, verdict.golden, verdict.accepted) == ("blocked", "v2", None)
    assert any("newer baseline was not used" in note for note in verdict.notes)


def test_a_reason_moves_the_cases_on_from_the_refs(branch):
    branch.frozen([{**case(0), "must_pass": True}]).project.promote(
        "app", golden="v2", reason="new"
    )
    verdict = branch.project.gate("app", against="main")
    assert (verdict.golden, "to golden v2" in verdict.accepted) == ("v2", True)
    assert not any("baseline, cases, judge and gates are those" in n for n in verdict.notes)


def test_a_must_pass_case_of_a_newer_version_is_mentioned(branch):
    verdict = branch.frozen([{**case(7), "must_pass": True}]).project.gate("app")
    assert any("v2" in note and "c7" in note for note in verdict.notes)
