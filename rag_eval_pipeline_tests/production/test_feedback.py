import json
from datetime import timedelta

import pytest

from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.pending import pending_path, read_pending
from rag_eval_pipeline.production.feedback import draw_for_calibration
from rag_eval_pipeline.production.masking import mask
from rag_eval_pipeline.production.questions import KnownQuestions
from rag_eval_pipeline_tests.support.traffic import START, import_traces, trace
from testbed.shop import case


def complaint(number, **fields):
    return trace(number, faithful=False, rating=-1, **fields)


def queued(shop):
    return json.loads(shop.cli("traces", "score", "--json").stdout)["queued"]


def test_only_the_unfaithful_and_rated_down_enter_and_only_once(shop):
    records = [complaint(1), trace(2, rating=-1), trace(3, faithful=False, rating=1)]
    import_traces(shop, [*records, trace(4, faithful=False)])
    assert list(queued(shop)["cases"]) == ["t1"]
    [candidate] = read_pending(shop.engine().workspace)
    assert (candidate.case.origin.kind, candidate.case.origin.name) == ("trace", "t1")
    assert (candidate.seen.answer, candidate.seen.faithfulness) == (records[0]["answer"], 0)
    assert not candidate.case.human_verified

    pending_path(shop.engine().workspace).unlink()  # as after it was found invalid, and a freeze
    import_traces(shop, [{"id": "t4", "rating": -1}])
    assert list(queued(shop)["cases"]) == ["t4"]


def test_near_duplicates_of_the_queue_and_of_cases_stay_out(shop):
    shop.add_cases([case(2)])
    again = complaint(41, question="Hi, what's the fees for ITEM1 please")
    import_traces(shop, [complaint(1), again, complaint(2)])
    found = queued(shop)
    assert list(found["cases"]) == ["t1"]
    assert found["duplicates"] == {"t41": found["cases"]["t1"], "t2": "c2"}


@pytest.mark.parametrize(
    "other",
    [
        "Can I restore a weekly encrypted database backup on the Team plan after 60 days?",
        "Can't I restore a weekly encrypted database backup on the Team plan after 30 days?",
        "Can I restore a weekly encrypted database backup on the Starter plan after 30 days?",
    ],
)
def test_a_small_difference_can_make_another_question(other):
    known = KnownQuestions()
    known.add(
        "Can I restore a weekly encrypted database backup on the Team plan after 30 days?", "a"
    )
    assert known.repeated_by(other) is None
    assert known.repeated_by("restore weekly encrypted datbase backups, team plan, 30 days") == "a"


def test_a_flood_is_held_back_and_not_lost(shop):
    shop.configure(production={"max_waiting": 2})
    import_traces(shop, [complaint(n) for n in range(5)])
    assert queued(shop)["held_back"] == 3
    shop.configure(production={})
    assert len(queued(shop)["cases"]) == 3


def test_nothing_personal_reaches_the_files_that_go_into_git(shop):
    personal = "I am jo.o'neil+x@mail.example.org, +44 20 7946 0958, card 4111 1111 1111 1111."
    fields = dict.fromkeys(("question", "answer", "comment"), personal)
    import_traces(shop, [trace(1, **fields, contexts=[personal[:-1]], session=personal, rating=-1)])
    shop.project.traces.add("t1")
    draw_for_calibration(shop.engine().workspace, START + timedelta(days=31))
    for name, copies in (("golden/pending.jsonl", 4), ("labels.jsonl", 3)):
        text = (shop.root / name).read_text()
        assert text.count("I am [email], [phone], card [card]") == text.count("I am") == copies


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Call (415) 555-2671 or 415.555.2671.", "Call [phone] or [phone]."),
        ("Ring 555-2671 (06 12 34 56 78), 0171/2345678", "Ring [phone] ([phone]), [phone]"),
        ("电话13812345678，邮箱 li@例子.中国", "电话[phone]，邮箱 [email]"),
        ("4111-1111-1111-1111 12/27 and 378282246310005", "[card] 12/27 and [card]"),
        ("mistyped 4111 1111 1111 1112", "mistyped [phone]"),
        ("On 2025-03-01 415-555-2671 rang", "On 2025-03-01 [phone] rang"),
    ],
)
def test_masking(text, masked):
    assert mask(text) == masked


def test_masking_leaves_other_numbers():
    text = (
        "Error E1042 on 2025-03-01 14:30 or 01/03/2025 with 10.0.19045.3803, at 192.168.100.200, "
        "for 1 000 000 files, 1,250,000.50 euros, 2019-2024, ORD1234567890 and numpy@2"
    )
    assert mask(text) == text


def test_add_queues_any_trace(shop):
    import_traces(shop, [trace(1), trace(41)])
    assert shop.cli("traces", "add", "t1", "t41").exit_code == 0
    assert shop.project.traces.add("t1").cases == {}
    assert len(Draft.load(shop.engine().workspace).waiting) == 2
    missing = shop.cli("traces", "add", "t404")
    assert (missing.exit_code, "no trace 't404'" in missing.output) == (2, True)


def test_a_sample_spreads_over_the_topics_that_cases_lack(shop):
    topics = {"refund": 60, "delivery": 12, "invoice": 6, "password": 30}
    questions = [
        f"{topic} policy question {topic}{n % 3}" for topic, k in topics.items() for n in range(k)
    ]
    questions += ["zxcv qwer"]
    shop.add_cases(
        [{**case(n), "question": f"password policy question password{n}"} for n in range(3)]
    )
    import_traces(shop, [trace(n, question=question) for n, question in enumerate(questions)])
    chosen = shop.project.traces.sample(5).cases
    assert {questions[int(id_[1:])].split()[0] for id_ in chosen} == {
        "refund",
        "delivery",
        "invoice",
    }


def test_a_month_is_drawn_for_calibration_once(shop):
    refusal = trace(200, answer="I don't know.")
    import_traces(shop, [*(trace(n) for n in range(80)), refusal, trace(300, minute=50_000)])
    drawn = draw_for_calibration(shop.engine().workspace, START + timedelta(days=31))
    assert len(drawn) == 50
    assert all(int(reply.id[1:]) < 80 for reply in drawn)
    import_traces(shop, [trace(n) for n in range(80, 160)])
    assert draw_for_calibration(shop.engine().workspace, START + timedelta(days=40)) == drawn
