import pytest

from rag_eval_pipeline.domain.errors import UserError
from testbed.shop import case, good_reply


def test_a_reply_is_matched_by_its_question(shop):
    shop.frozen().reply(
        lambda n: {**good_reply(n), "id": None, "question": case(n)["question"]}, 40
    )
    assert shop.project.eval("app").metrics["recall@5"].value == 1


def test_two_replies_for_one_case_name_both_lines(shop):
    shop.frozen().reply(extra=[{"question": case(2)["question"], "contexts": []}])
    with pytest.raises(UserError, match=r"line 41: a second reply for case 'c2'.*line 3"):
        shop.project.eval("app")


def test_false_or_zero_is_no_error(shop):
    flags = [False, 0, 0.0, "FALSE", "", None, True, "timed out"]
    shop.frozen().reply(lambda n: good_reply(n) | {"error": flags[n]}, len(flags))
    assert shop.project.eval("app").errors == {"True": 1, "timed out": 1}


def test_cases_that_share_a_question_are_told_apart(shop):
    told = [{"vars": {"tenantId": 0}}, {"vars": {"tenantId": 1}}, {"history": [["user", "Item2?"]]}]
    shop.size, question = 3, {"question": "What is its fee?"}
    shop.frozen([case(n) | question | told[n] for n in range(3)])
    shop.reply(lambda n: good_reply(n) | question | told[n] | {"id": None}, 3)
    assert shop.project.eval("app").metrics["recall@5"].value == 1
    shop.reply(lambda n: good_reply(n) | question | {"id": None}, 1)
    with pytest.raises(UserError, match=r"line 1: the cases c0, c1.* share this question"):
        shop.project.eval("app")
