from rag_eval_pipeline import Project
from rag_eval_pipeline.web.pages import first_page
from rag_eval_pipeline_tests.release.test_rulings import reworded, shop  # noqa: F401
from testbed.shop import fact


def test_three_rulings_in_the_browser_lift_a_block_in_any_clone(shop, reviewer, tmp_path):  # noqa: F811
    assert first_page(shop.engine()) == ""
    reviewer.visit("/rulings").sees("h1", "nothing to rule on")
    assert shop.project.gate("app").verdict == "blocked"
    reviewer.visit(first_page(shop.engine()), "Ann")
    assert reviewer.sees(".reply .reference") == [fact(0), reworded(0)["answer"]]
    for left in ("3 rulings", "2 rulings", "1 ruling"):
        reviewer.sees(".outlook", f"{left} could make this a pass")
        reviewer.press("v").write("Only a courtesy <b>word</b>.").press("Enter")
    reviewer.sees("h1", "The verdict is: pass")
    reviewer.press("j").sees(".reply .panel", "full marks. Only a courtesy <b>word</b>.")

    shop.commit()
    shop.git("clone", "--quiet", ".", clone := tmp_path / "clone")
    verdict = Project(clone).gate("app")
    assert (verdict.passed, [ruling.reviewer for ruling in verdict.rulings]) == (True, ["Ann"] * 3)

    replies = clone / "replies.jsonl"
    replies.write_text(replies.read_text().replace("Certainly", "Surely", 1))
    verdict = Project(clone).gate("app")
    assert verdict.verdict == "blocked"
    assert [(c.id, c.values) for c in verdict.worse_cases] == [("c0", {"faithfulness": (1, 0)})]
