import csv
import json

import pytest

from rag_eval_pipeline.calibration.labels import read_labels, save_label
from rag_eval_pipeline.domain.errors import UserError
from testbed.shop import fact, good_reply, page, write_jsonl

HARSH = '{kind: python, target: "testbed.judges:HarshJudge"}'


def row(n, *, judge_passes, faithful):
    return {
        "id": f"r{n}",
        "question": f"What is the fee for item{n}?",
        "contexts": [page(n)],
        "answer": fact(n) if judge_passes else fact(n).replace("euros", "pesos"),
        "faithful": faithful,
        "group": f"g{n % 10}",
    }


def rows(passed_good=27, failed_good=3, passed_bad=4, failed_bad=16):
    kinds = [(True, True)] * passed_good + [(False, True)] * failed_good
    kinds += [(True, False)] * passed_bad + [(False, False)] * failed_bad
    return [row(n, judge_passes=j, faithful=f) for n, (j, f) in enumerate(kinds)]


def calibrate(shop, records):
    return shop.project.calibrate_judge(write_jsonl(shop.root / "people.jsonl", records))


def test_the_command_gives_the_figures_of_the_confusion_table(shop):
    result = shop.cli("judge", "calibrate", write_jsonl(shop.root / "p.jsonl", rows()), "--json")
    found = json.loads(result.stdout)
    expected = {"n": 50, "auc": 0.85, "balanced_accuracy": 0.85, "missed": 0.2, "false_alarms": 0.1}
    expected |= {"kappa": (0.86 - 0.524) / 0.476, "spearman": 420 / (30 * 20 * 31 * 19) ** 0.5}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["ci"]["auc"][0] < 0.85 < found["ci"]["auc"][1]
    assert [d["faithful"] for d in found["disagreements"]] == [False] * 4 + [True] * 3
    assert not any("too weak" in warning for warning in found["warnings"])


def test_weak_agreement_is_shown_with_the_scores_of_that_judge_only(shop):
    shop.promoted()
    assert "has not been measured" in shop.cli("eval", "app").stdout
    path = write_jsonl(shop.root / "people.jsonl", rows(passed_bad=15, failed_bad=5))
    assert "too weak to gate on: AUC 0.575" in shop.cli("judge", "calibrate", path).stdout
    (shop.root / ".rag-eval" / "store.duckdb").unlink()  # as in a fresh clone
    for command in ("eval", "gate"):
        shown = shop.cli(command, "app").stdout
        assert "passes 75% of unfaithful answers" in shown
        assert "too weak to gate on" in shown
    shop.configure(judge={"kind": "python", "target": HARSH.split('"')[1]})
    assert "has changed since it was measured" in shop.cli("eval", "app").stdout


def test_grades_are_held_to_spearman(shop):
    graded = [
        {**r, "faithful": 4 + n % 2 if r["faithful"] else 1 + n % 2} for n, r in enumerate(rows())
    ]
    found = calibrate(shop, graded)
    assert (found.graded, found.auc) == (True, pytest.approx(0.85))
    assert "too weak to gate on: Spearman" in found.warnings[0]


def test_a_judge_that_passes_long_answers_is_named(shop):
    records = [row(n, judge_passes=n % 4 < 2, faithful=n % 2 == 0) for n in range(60)]
    for record in records:
        record["answer"] *= 1 if "pesos" in record["answer"] else 3
    assert any("favours long answers" in warning for warning in calibrate(shop, records).warnings)


def test_failures_blanks_and_one_sided_labels_are_not_hidden(shop):
    records = rows(10, 0, 0, 0)
    records[0]["answer"], records[1]["faithful"], records[2]["contexts"] = "JUDGE_FAILS", None, []
    found = calibrate(shop, records)
    assert (found.n, found.errors, found.unlabelled, found.auc) == (8, 1, 1, None)
    assert found.false_alarms == 1 / 8
    assert "call 0 of the answers unfaithful" in found.summary
    assert "the judge choked" in found.summary


def test_a_spreadsheet_gives_the_same_figures(shop):
    with (shop.root / "people.csv").open("w", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["Labels"], [], ["Question", "Contexts", "Answer", "Faithful", "Group"]])
        for r in rows():
            label = "Yes" if r["faithful"] else "NO "
            writer.writerow([r["question"], r["contexts"], r["answer"], label, r["group"]])
    found = shop.project.calibrate_judge(shop.root / "people.csv")
    assert (found.n, found.ci) == (50, calibrate(shop, rows()).ci)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"faithful": "maybe"}, "line 1: `faithful` is 'maybe'"),
        ({"faithful": "NaN"}, "line 1: `faithful` is 'NaN'"),
        ({"faithful": None}, "No reply in .* has a label"),
        ({"contexts": None}, "needs `contexts`"),
        ({"contexts": [7]}, "must be text"),
        ({"answer": "JUDGE_FAILS"}, "failed on every reply: the judge choked"),
    ],
)
def test_a_faulty_file_is_refused_and_nothing_is_saved(shop, change, message):
    with pytest.raises(UserError, match=message):
        calibrate(shop, [record | change for record in rows()])
    assert not (shop.root / "calibrations.jsonl").exists()


def test_compare_pairs_two_judges_with_or_without_labels(shop):
    path = write_jsonl(shop.root / "people.jsonl", rows())
    found = shop.project.compare_judges(HARSH, path)
    assert [judge.passed for judge in found.judges] == [31 / 50, 0]
    assert found.differences["auc"].ci == (0, 0)
    assert found.differences["balanced_accuracy"].value == pytest.approx(-0.35)
    assert found.between["same_verdict"].value == 19 / 50
    write_jsonl(path, [record | {"faithful": None} for record in rows()])
    (other := shop.root / "other.yaml").write_text(f"judge: {HARSH}")
    shown = shop.cli("judge", "compare", path, "--with", other).stdout
    assert ("same verdict" in shown, "cost in USD" in shown, "AUC" in shown) == (True, True, False)
    assert shop.cli("judge", "compare", path, "--with", "{kind: lokal}").exit_code == 2


def test_a_sample_is_blind_stable_and_holds_no_refusal(shop):
    shop.reply(lambda n: good_reply(n) | {"answer": "I don't know."}, 10).frozen()
    shop.project.eval("app")
    first = shop.project.sample_answers("app", size=12)
    shop.project.eval("app")
    assert shop.project.sample_answers("app", size=20)[:12] == first
    assert [reply.id for reply in first] != sorted(reply.id for reply in first)
    assert {reply.id for reply in shop.project.sample_answers("app")} == {
        f"c{n}" for n in range(10, 40)
    }
    line = json.loads((shop.root / "labels.jsonl").read_text().splitlines()[0])
    assert set(line) == {
        "schema_version",
        "sample",
        "source",
        "id",
        "question",
        "answer",
        "contexts",
        "references",
    }


def test_labels_calibrate_the_judge_and_correct_only_the_run_that_they_came_from(shop):
    shop.frozen().project.eval("app")
    workspace = shop.engine().workspace
    for n, reply in enumerate(shop.project.sample_answers("app", size=20)):
        save_label(workspace, reply.sample, reply.id, faithful=n >= 5, reviewer="a test")
    assert sum(line.faithful for line in read_labels(workspace)) == 15
    assert (shop.project.calibrate_judge().n, shop.project.calibrate_judge().missed) == (20, 1)
    _, corrected = shop.project.eval("app").judge_notes
    assert "corrected by 20 labels: 75%" in corrected
    assert "judge alone says 100%" in corrected
    shop.reply(lambda n: good_reply(n) | {"answer": "It is free."}, 1)
    assert len(shop.project.eval("app").judge_notes) == 1


def test_labels_under_other_headings_are_read_through_a_map(shop):
    rows = [
        {"question": f"{n}?", "answer": fact(n), "contexts": fact(0), "review": {"ok": n == 0}}
        for n in range(4)
    ]
    path = write_jsonl(shop.root / "theirs.jsonl", rows)
    assert shop.project.calibrate_judge(path, map={"faithful": "review.ok"}).n == 4
