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
