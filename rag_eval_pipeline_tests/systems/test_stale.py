import shutil
import sys

import pytest

from rag_eval_pipeline.domain.errors import UserError
from testbed.shop import fact, good_reply, outcomes, page


def edit(shop, old, new):
    (shop.root / "docs/item0.md").write_text(page(0).replace(old, new))


def serving_today(shop, heading=""):
    def respond(call):
        text = (shop.root / f"docs/item{call.item}.md").read_text()
        return {"answer": fact(call.item), "contexts": [heading + text]}

    return respond


@pytest.mark.parametrize(
    ("old", "new", "heading", "keeps_store"),
    [
        ("packed by hand", "packed by a robot", "", False),
        ("Delivery", "It is insured. Delivery", "", False),
        ("packed by hand", "packed by a robot", "Shop > Fees\n\n", True),
        ("is 100 euros", "is now 100 euros", "Shop > Fees\n\n", False),
    ],
    ids=["by the baseline", "an insertion", "by the store", "by the golden quote"],
)
def test_old_text_earns_no_pass_until_it_is_reindexed(
    shop, service, old, new, heading, keeps_store
):
    service.respond = lambda call: {
        "answer": fact(call.item),
        "contexts": [heading + page(call.item)],
    }
    shop.configure(configs={"app": service.config()}).promoted()
    edit(shop, old, new)
    if not keeps_store:
        shutil.rmtree(shop.root / ".rag-eval")
    verdict = shop.project.gate("app")
    assert (verdict.verdict, outcomes(verdict)["stale_contexts"]) == ("undecided", "incomplete")
    assert "1 of 40 replies hold text that has left the corpus" in verdict.reason
    service.respond = serving_today(shop, heading)
    assert shop.project.gate("app").passed


def test_text_that_only_moved_is_not_stale_and_a_share_can_be_allowed(shop):
    shop.promoted()
    (shop.root / "docs/item0.md").rename(shop.root / "docs/renamed.md")
    assert shop.project.eval("app").stale == 0
    (shop.root / "docs/item1.md").write_text(page(1).replace("by hand", "by a robot"))
    assert "left the corpus: 1" in shop.cli("eval", "app").output
    assert shop.configure(max_stale="5%").project.gate("app").passed


def test_a_corpus_version_shows_an_index_that_only_lacks_a_new_page(shop, service):
    indexed = shop.commit()
    service.respond = lambda call: {**good_reply(call.item), "corpus_version": indexed}
    shop.configure(configs={"app": service.config()}).promoted()
    (shop.root / "docs/new.md").write_text("A page that no question is about.")
    assert outcomes(shop.project.gate("app"))["corpus_version"] == "incomplete"
    indexed = shop.commit()
    assert shop.project.gate("app").passed


def preparing(shop, service, code):
    config = service.config(prepare=[sys.executable, "-c", code])
    return shop.configure(configs={"app": config}).frozen()


def test_prepare_runs_once_before_any_question_and_is_told_the_version(shop, service):
    code = "import os; open('index', 'a').write(os.environ['RAG_EVAL_CORPUS_VERSION'])"
    index = preparing(shop, service, code).root / "index"
    service.respond = lambda call: {**good_reply(call.item), "corpus_version": index.read_text()}
    shop.commit()
    with shop.engine().evaluator("app") as evaluator:
        info, cases = evaluator.begin(), evaluator.golden.cases
        attempts = evaluator.ask(cases[:10]) + evaluator.ask(cases[10:])
        run = evaluator.finish(info, evaluator.score(cases, attempts))
    assert {attempt.reply.corpus_version for attempt in attempts} == {run.info.snapshot}
    assert run.info.fingerprint.id == shop.engine().evaluator("app").describe().fingerprint.id


def test_a_failed_prepare_evaluates_nothing(shop, service):
    with pytest.raises(UserError, match="ended with status 3"):
        preparing(shop, service, "exit(3)").project.eval("app")
    assert not service.calls


def test_check_warns_of_a_prepare_that_would_keep_a_sensor_busy(shop, service):
    config = service.config(prepare=["touch", "docs/index.bin"], watch=["docs"])
    warnings = shop.configure(configs={"app": config}).project.check("app").warnings
    assert "`prepare` writes docs/index.bin" in warnings[0]
