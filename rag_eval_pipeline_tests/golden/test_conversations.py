"""A case may have a history, variables and tags."""

import json

import pytest

from rag_eval_pipeline import UserError
from testbed.shop import case, fact, missed_reply

HISTORY = [
    {"role": "user", "content": "Tell me of item0."},
    {"role": "assistant", "content": "Yes?"},
]
FOLLOW_UP = {"question": "And its fee?", "reference": fact(0)}


def imported(shop, text, name="cases.csv"):
    (path := shop.root / name).write_text(text)
    done = shop.project.import_cases(path)
    return list(shop.engine().draft().cases.values()), done


@pytest.mark.parametrize(
    "row",
    [
        {**FOLLOW_UP, "history": HISTORY},
        {**FOLLOW_UP, "Chat History": json.dumps(HISTORY)},
        {**FOLLOW_UP, "history": [["Human", "Tell me of item0."], ["AI", "Yes?"]]},
        {"messages": [*HISTORY, {"role": "user", "content": [{"text": "And its fee?"}]}]},
        {
            "user_input": [
                *({"type": m["role"], **m} for m in HISTORY),
                {"type": "human", "content": "And its fee?"},
            ]
        },
    ],
)
def test_a_history_is_read_however_it_is_written(shop, row):
    (found,), done = imported(shop, json.dumps(row), "cases.jsonl")
    assert found.messages == [*HISTORY, {"role": "user", "content": "And its fee?"}]
    assert done.ignored_columns == ()


def test_one_question_for_two_tenants_or_after_two_histories_is_two_cases(shop):
    rows = [{"metadata": {"tenantId": 1}}, {"vars": {"tenantId": 2}}, {"history": HISTORY}, {}]
    assert shop.add_cases([FOLLOW_UP | row for row in rows]).added == 4
    assert shop.add_cases([FOLLOW_UP | rows[1]]).unchanged == 1
    assert [c.vars for c in shop.engine().draft().cases.values()][:2] == [
        {"tenantId": n} for n in (1, 2)
    ]


def test_a_sheet_gives_vars_and_tags_in_plain_columns(shop):
    (found,), done = imported(
        shop, 'Question,vars.tenant,Tags\nWhat is it?,007,"billing; eu, eu"\n'
    )
    assert (found.vars, found.tags, done.ignored_columns) == (
        {"tenant": "007"},
        ("billing", "eu"),
        (),
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"history": "User: hello"}, "line 2.*each turn with its `role`"),
        ({"history": [{"role": "narrator", "content": "x"}]}, "line 2.*history.0.role"),
        ({"vars": "acme"}, "line 2.*must be a mapping"),
        ({"question": HISTORY}, "line 2.*last message is not the user's"),
    ],
)
def test_a_bad_one_is_named_and_nothing_is_imported(shop, row, message):
    with pytest.raises(UserError, match=message):
        shop.add_cases([case(1), FOLLOW_UP | row])
    assert not shop.engine().draft().cases


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.parquet"])
def test_they_survive_an_export(shop, name):
    rich = {**case(1), "history": HISTORY, "vars": {"tenantId": 7, "at": ["eu"]}, "tags": ["a b"]}
    shop.frozen([case(0), rich]).project.export(shop.root / name)
    assert shop.project.import_cases(shop.root / name).unchanged == 2


def test_a_collapse_of_one_tag_blocks(shop):
    shop.configure(gates={"recall@5": {"tolerance": 0.3}})
    shop.promoted([{**case(n), "tags": ["all", "billing"][: 1 + (n < 8)]} for n in range(40)])
    verdict = shop.reply(missed_reply, 8).project.gate("app")
    assert [(c.slice, c.outcome) for c in verdict.checks if c.metric == "recall@5"] == [
        ("all", "marginal"),
        ("tag:billing", "regression"),
    ]
    assert [row.name for row in shop.project.report().latest.types] == ["factual", "tag:billing"]


def test_show_and_the_report_give_the_conversation(shop):
    shop.promoted([{**case(0), "history": HISTORY, "vars": {"tenant": "acme"}}, case(1)])
    shop.reply(missed_reply, 1).project.gate("app")
    shop.cli("report")
    for text in (shop.cli("show", "c0").stdout, (shop.root / ".rag-eval/report.html").read_text()):
        assert ("Tell me of item0." in text, "acme" in text) == (True, True)
