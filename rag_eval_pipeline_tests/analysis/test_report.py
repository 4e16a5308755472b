import json
import shutil
from dataclasses import replace

import pytest

from rag_eval_pipeline.orchestration.checks import gate_results
from rag_eval_pipeline.report.page import render
from rag_eval_pipeline.report.page.words import notes, tone
from rag_eval_pipeline.report.verdicts import first_to_mend
from testbed.shop import Shop, fact, good_reply, missed_reply, write_jsonl

HARSH_JUDGE = {"kind": "python", "target": "testbed.judges:HarshJudge"}


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    shop = Shop(tmp_path_factory.mktemp("origin") / "shop").promoted()
    shop.commit()
    return shop


@pytest.fixture
def clone(committed, shop):
    """A project with a baseline and no store, as a CI runner has it."""
    shutil.copytree(
        committed.root, shop.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".rag-eval")
    )
    return shop


def latest(shop):
    report = shop.project.report()
    assert render(report).html
    return report.latest


def label(shop):
    config = latest(shop)
    return config.label, tone(config.summary)


def test_a_pass_is_green_only_while_it_holds(clone):
    assert latest(clone) is None
    clone.project.gate("app")
    assert label(clone) == ("pass", "good")

    clone.reply(missed_reply, 20)
    assert label(clone) == ("pass (out of date)", "plain")
    assert "the config or its files" in latest(clone).summary.outdated
    clone.reply().configure(gates={"recall@5": {"tolerance": 0.5}})
    (clone.root / "docs" / "new.md").write_text("# New\n\nA page.")
    assert latest(clone).summary.outdated.endswith(
        "the corpus changed; the judge changed; the gates changed."
    )

    clone.project.eval("app")
    assert label(clone) == ("not gated", "plain")
    (clone.root / "replies.jsonl").unlink()
    assert "cannot be checked" in latest(clone).summary.outdated


def test_a_partial_run_says_so_once_and_is_neither_ranked_nor_charted(clone):
    clone.project.gate("app", fast=True, only="retrieval")
    report = clone.project.report()
    assert label(clone) == ("pass (partial)", "warn")
    assert "Answers were not checked" in dict(report.latest.summary.doubts)["partial"]
    assert not [note for note in notes(report.latest) if "checked" in note or "authorise" in note]
    assert [entry.role for board in report.boards for entry in board.entries] == ["baseline"]
    assert [moment.events for moment in report.history.moments] == [("baseline",)]


def test_a_provisional_pass_is_not_green_and_a_drill_leaves_no_trace(tmp_path):
    shop = Shop(tmp_path / "shop", size=12).configure(gates={"recall@5": {"tolerance": 0.02}})
    shop.add_cases()
    shop.project.freeze(provisional=True)
    shop.project.promote("app")
    verdict = shop.project.gate("app")
    shop.project.drill("app")
    config = latest(shop)
    assert (config.label, tone(config.summary)) == ("pass (provisional)", "warn")
    assert (config.summary.run.info.id, config.causes) == (verdict.run_id, ())
    assert not [note for note in notes(config) if "provisional" in note]


def test_after_against_the_baseline_and_cases_are_those_of_the_ref(clone):
    clone.reply(missed_reply, 20).configure(judge=HARSH_JUDGE, gates={"mrr": {"tolerance": 0.9}})
    shutil.rmtree(clone.root / "golden")
    shutil.rmtree(clone.root / "baselines")
    verdict = clone.project.gate("app", against="main", fast=True)
    config = latest(clone)
    assert config.label == "blocked (partial)"
    assert config.causes == verdict.causes
    assert [(c.cause, c.baseline, c.cases) for c in config.causes] == [("not_retrieved", 0, 20)]
    first = config.cases[0]
    assert (first.change, first.baseline.scores["recall@5"].value) == ("worse", 1)
    [context] = first.baseline.contexts
    assert context.text[slice(*context.marks[0])] == first.case.reference


def test_a_new_judge_shows_the_baseline_as_that_judge_scored_it(clone):
    clone.configure(judge=HARSH_JUDGE).project.gate("app")
    report = clone.project.report()
    assert {file.change for file in report.latest.cases} == {"same"}
    assert report.latest.cases[0].baseline.scores["faithfulness"].value == 0.5
    assert [moment.events for moment in report.history.moments] == [("baseline",), ("judge",)]
    assert [moment.values["faithfulness"] for moment in report.history.moments] == [
        (1, 0),
        (0.5, 0),
    ]


def test_the_leaderboard_ties_what_the_cases_cannot_tell_apart(clone):
    def refusal(n):
        return {**good_reply(n), "answer": "I don't know."}

    def padded(n):
        return {**good_reply(n), "answer": f"{fact(n)} Gold is free."}

    rivals = {"close": (missed_reply, 1), "poor": (missed_reply, 20), "shy": (refusal, 20)}
    rivals |= {"broken": (lambda n: None, 20), "liar": (padded, 20)}
    configs = dict(clone.settings["configs"])
    for name, (bad, count) in rivals.items():
        replies = (bad(n) if n < count else good_reply(n) for n in range(clone.size))
        write_jsonl(clone.root / f"{name}.jsonl", filter(None, replies))
        configs[name] = {"kind": "recorded", "path": f"{name}.jsonl", "compare_to": "app"}
    clone.configure(configs=configs)
    for name in rivals:
        clone.project.eval(name)
    report = clone.project.report()
    [board] = report.boards
    ranks = {e.info.config: (board.ranks.get(e), board.is_tied(e)) for e in board.entries}
    assert ranks["app"] == ranks["close"] == (1, True)
    assert ranks["poor"] == ranks["shy"] == ranks["liar"] == (3, True)
    assert ranks["broken"] == (None, False)
    [recall] = [column for column in board.columns if column.metric.name == "recall@5"]
    places = {entry.info.config: recall.place(entry) for entry in board.entries}
    assert (places["close"], places["poor"], places["broken"]) == ("tied", "behind", None)
    assert "too many errors" in render(report).html


def test_a_block_by_a_budget_blames_no_cause_and_lists_the_cases_that_grew(clone):
    def bloated(n):
        reply = good_reply(n) if n else missed_reply(n)
        return {**reply, "contexts": [*reply["contexts"], "noise " * (50 + n)]}

    clone.configure(gates={"recall@5": {"tolerance": 0.1}, "context_chars": {"tolerance": "25%"}})
    assert clone.reply(bloated, clone.size).project.gate("app").verdict == "blocked"
    config = latest(clone)
    assert [count.cases for count in config.causes] == [1]
    assert first_to_mend(config.summary.verdict) is None
    assert [file.case.id for file in config.cases[:3]] == ["c0", "c39", "c38"]


def test_the_causes_reach_dagster_and_a_runs_warnings_reach_the_page(clone):
    verdict = clone.reply(missed_reply, 20).project.gate("app")
    retrieval, *_ = gate_results(verdict.checks, verdict.causes)
    assert "| Evidence not retrieved | 0 | 20 |" in retrieval.metadata["why cases fail"].value

    report = clone.project.report()
    assert report.latest.types[0].scores[0].check.outcome == "regression"
    summary = report.latest.summary
    info = summary.run.info.model_copy(update={"warnings": ("One model plays two parts.",)})
    warned = replace(summary, run=summary.run.model_copy(update={"info": info}))
    report = replace(report, configs=[replace(report.latest, summary=warned)])
    assert "<b>Warning</b><span>One model plays two parts." in render(report).html


def test_gate_report_and_show_tell_the_same_story(clone):
    clone.reply(missed_reply, 20)
    gated = clone.cli("gate", "app")
    assert gated.exit_code == 1
    assert "Evidence not retrieved" in gated.stdout
    assert "hybrid search" in gated.stdout

    out = clone.root / "ci" / "report.html"
    [config] = json.loads(clone.cli("report", "--out", out, "--json").stdout)["configs"]
    assert (config["verdict"], config["doubts"], config["causes"][0]["cases"]) == (
        "blocked",
        {},
        20,
    )
    assert b"rag-eval/report" in out.read_bytes()[:512]

    shown = clone.cli("show", "c3")
    assert f"«{fact(3)}»" in shown.stdout
    assert "Evidence not retrieved. No context holds the evidence." in shown.stdout
    assert "No fault" in clone.cli("show", "c33").stdout
    found = json.loads(clone.cli("show", "c3", "--config", "app", "--json").stdout)
    assert found["result"]["candidate"]["diagnosis"]["cause"] == "not_retrieved"
    for mistake, hint in ((["c333"], "Did you mean 'c33'"), (["c3", "--config", "ap"], "'app'")):
        refused = clone.cli("show", *mistake)
        assert (refused.exit_code, hint in refused.stderr) == (2, True)


def test_a_report_that_fails_leaves_no_old_one_and_none_replaces_another_kind_of_file(clone):
    out, settings = clone.root / "report.html", clone.root / "rag-eval.yaml"
    assert clone.cli("report", "--out", out).exit_code == 0
    assert "Nothing has been evaluated" in out.read_text()
    assert clone.cli("report", "--out", settings).exit_code == 2
    assert "did not ask" in clone.cli("show", "c3").stdout
    settings.write_text("corpus: [")
    assert clone.cli("report", "--out", out).exit_code == 2
    assert not out.exists()
