import pytest

from rag_eval_pipeline.domain.errors import UserError
from testbed.model_server import ModelServer, failure
from testbed.shop import case, fact, page

CASES = [case(n) for n in range(6)]


def obeys(request):
    """Quotes the first passage's fee, and embellishes when it is told to."""
    fee = next(fact(n) for n in range(40) if f"[1] {page(n).strip()}" in request.prompt)
    return f"{fee} Shipping is free." if "Be generous" in request.text else fee


@pytest.fixture
def model():
    with ModelServer(obeys) as server:
        yield server


def builtin(model, **settings):
    return {"kind": "builtin", "top_k": 1, "answerer": model.settings(kind="openai", **settings)}


@pytest.fixture(autouse=True)
def _gates(shop):
    shop.configure(gates={"faithfulness": {"tolerance": "3%"}}, metrics=["cost_per_query_usd"])


def test_a_worse_prompt_is_blocked(shop, model):
    (shop.root / "prompt.txt").write_text('Be generous. {"json": true} {{question}} {context}\n')
    trial = {**builtin(model, prompt_file="prompt.txt"), "compare_to": "app"}
    shop.configure(configs={"app": builtin(model), "trial": trial}).promoted(CASES)
    assert shop.project.gate("trial").verdict == "blocked"
    assert model.take()[-1].prompt.startswith('Be generous. {"json": true} What is the fee')
    (shop.root / "prompt.txt").write_text("Be exact. {question} {contexts}")
    assert shop.project.gate("trial").passed


def test_only_changed_prompts_are_paid_for_and_the_cost_stays_the_systems(shop, model):
    price = {"input": 1.0, "output": 2.0}
    shop.configure(configs={"app": builtin(model, price=price)}).frozen(CASES)
    cost = shop.project.eval("app").metrics["cost_per_query_usd"].value
    read = [len(request.text) // 4 for request in model.take()]
    assert cost == pytest.approx((sum(read) / 6 + 2 * (len(fact(0)) // 4)) / 1e6)
    assert shop.project.eval("app").metrics["cost_per_query_usd"].value == cost
    (shop.root / "docs/item0.md").write_text(page(0) + "It is insured.")
    shop.project.eval("app")
    assert len(model.take()) == 1
    (attempt,) = (evaluator := shop.engine().evaluator("app")).ask(
        evaluator.golden.cases[:1], fresh=True
    )
    assert (len(model.take()), attempt.cached, attempt.model) == (1, False, model.served)


def test_a_refused_request_costs_one_case(shop, model):
    model.respond = lambda r: failure(400, "content_filter") if "item0?" in r.prompt else obeys(r)
    overview = shop.configure(configs={"app": builtin(model)}).frozen(CASES).project.eval("app")
    assert (overview.metrics["faithfulness"].scored, list(overview.errors.values())) == (5, [1])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prompt": "Answer: {question}"}, r"answerer.prompt\): a prompt must hold {contexts}"),
        ({"promt": "x"}, "Did you mean 'prompt'"),
        ({"prompt_file": "replies.jsonl"}, "replies.jsonl: a prompt must hold {question}"),
    ],
)
def test_a_faulty_prompt_is_refused(shop, model, settings, message):
    with pytest.raises(UserError, match=message):
        shop.configure(configs={"app": builtin(model, **settings)}).project.check("app")
