"""A case that enters or leaves a metric, or a context that loses its text, counts somewhere."""

import platform

import pytest

from testbed.shop import Shop, case, fact, good_reply, outcomes, page

RECALL = {"recall@5": {"tolerance": 0.02}}


def saying(answer):
    return lambda n: {**good_reply(n), "answer": answer}


def check_of(verdict, metric):
    return next(c for c in verdict.checks if (c.metric, c.slice) == (metric, "all"))


def test_invented_answers_to_what_the_baseline_refused_are_blocked(shop):
    shop.reply(saying("I don't know."), 16).promoted().reply(saying("It costs a goat."), 16)
    verdict = shop.project.gate("app")
    faithfulness = check_of(verdict, "faithfulness")
    assert (verdict.verdict, faithfulness.outcome) == ("blocked", "regression")
    assert (faithfulness.baseline, faithfulness.candidate) == pytest.approx((1, 24 / 40))
    assert "16 cases had no value in the baseline" in verdict.reason
    assert shop.project.show("c0").result.change == "worse"


def test_answering_more_as_well_as_before_passes(shop):
    """A quarter of the answers are unfaithful, among the old ones and the new alike."""

    def usual(n):
        return good_reply(n) if n % 4 else saying(f"{fact(n)} Goats are accepted.")(n)

    shop.reply(lambda n: saying("I don't know.")(n) if n < 16 else usual(n), 40).promoted()
    verdict = shop.reply(usual, 40).project.gate("app")
    assert (verdict.verdict, check_of(verdict, "faithfulness").delta) == ("pass", pytest.approx(0))


def test_trading_sound_answers_for_invented_ones_is_blocked(shop):
    shop.configure(gates={"faithfulness": {"tolerance": "3%"}})
    shop.reply(saying("I don't know."), 10).promoted()
    shop.reply(lambda n: saying("It costs a goat." if n < 10 else "I don't know.")(n), 20)
    found = outcomes(shop.project.gate("app"))
    assert (found["answer_rate"], found["faithfulness"]) == ("unchanged", "regression")


@pytest.mark.parametrize(
    ("latency", "decision", "outcome"),
    [(50_019, "blocked", "above_ceiling"), (800, "pass", "regression"), (None, "undecided", None)],
)
def test_only_the_comparison_of_latency_softens_on_another_machine(
    shop, monkeypatch, latency, decision, outcome
):
    shop.configure(gates={"latency_p50_ms": {"tolerance": 50, "ceiling": 900}})
    shop.reply(lambda n: {**good_reply(n), "latency_ms": 100 + n}, 40).promoted()
    monkeypatch.setattr(platform, "node", lambda: "a runner")
    shop.reply(lambda n: {**good_reply(n), "latency_ms": latency and latency + n}, 40)
    verdict = shop.project.gate("app")
    assert verdict.verdict == decision
    assert outcomes(verdict)["latency_p50_ms"] == (outcome or "incomplete")


def retrieving(**context):
    return lambda n: {**good_reply(n), "contexts": [{"doc_id": f"item{n}.md", **context}]}


def whole_documents(shop):
    return [{**case(n), "evidence": [{"doc_id": f"item{n}.md"}]} for n in range(shop.size)]


@pytest.mark.parametrize("context", [{"text": None}, {"body": "renamed"}])
def test_contexts_that_lose_their_text_are_stopped(shop, context):
    verdict = shop.promoted().reply(retrieving(**context), 40).project.gate("app")
    assert (verdict.verdict, outcomes(verdict)["context_text"]) == ("undecided", "incomplete")


@pytest.mark.parametrize("text", ["[object Object]", "<Document object at 0x7f3a>", "undefined"])
def test_contexts_whose_text_is_not_their_documents_are_stopped(shop, text):
    shop.configure(gates=RECALL).promoted(whole_documents(shop))
    assert shop.reply(retrieving(text=text), 40).project.gate("app").verdict == "undecided"


def test_labelled_chunks_that_lose_their_text_are_stopped(shop):
    def chunk(n, text):
        return {**good_reply(n), "contexts": [{"id": f"chunk-{n}", "text": text}]}

    shop.configure(gates=RECALL).reply(lambda n: chunk(n, page(n)), 40)
    shop.promoted([{**case(n), "evidence": [{"chunk_id": f"chunk-{n}"}]} for n in range(40)])
    assert shop.reply(lambda n: chunk(n, f"Shop > {page(n)}"), 40).project.gate("app").passed
    assert not shop.reply(lambda n: chunk(n, "[object Object]"), 40).project.gate("app").passed


def test_text_that_is_headed_or_reworded_is_still_text(shop):
    shop.configure(gates=RECALL).promoted(whole_documents(shop))
    for told in ("Shop > Fees\n{page}", "Item{n}: packed by hand, and delivery takes a week."):
        shop.reply(lambda n, told=told: retrieving(text=told.format(n=n, page=page(n)))(n), 40)
        assert shop.project.gate("app").passed


def test_a_system_that_always_gave_ids_alone_passes(shop):
    assert shop.reply(retrieving(), 40).promoted().project.gate("app").passed


@pytest.fixture
def reworded(tmp_path):
    """Six of 60 pages, which is as many outdated cases as the default allows."""
    shop = Shop(tmp_path, size=60).configure(gates=RECALL | {"mrr": {"tolerance": 0.02}}).promoted()
    for n in range(6):
        (shop.root / f"docs/item{n}.md").write_text(new_page(n))
    return shop


def new_page(n):
    return page(n).replace("The fee for", "The charge for")


@pytest.mark.parametrize("contexts", [[], [page(59)]])
def test_missing_a_reworded_passage_is_a_miss(reworded, contexts):
    verdict = reworded.reply(lambda n: {"id": f"c{n}", "contexts": contexts}, 6).project.gate("app")
    assert (verdict.verdict, check_of(verdict, "recall@5").candidate) == ("blocked", 0.9)
    assert [(count.cause, count.cases) for count in verdict.causes] == [("not_retrieved", 6)]


def test_burying_a_reworded_passage_costs_marks(reworded):
    reworded.reply(lambda n: {**good_reply(n), "contexts": [page(59), new_page(n)]}, 6)
    assert check_of(reworded.project.gate("app"), "mrr").candidate == pytest.approx(57 / 60)


def test_finding_a_reworded_passage_passes(reworded):
    reworded.reply(lambda n: {**good_reply(n), "contexts": [new_page(n)]}, 6)
    assert reworded.project.gate("app").passed
    assert reworded.project.eval("app").metrics["recall@5"].outdated == 6
