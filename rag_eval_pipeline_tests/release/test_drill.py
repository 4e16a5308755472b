import json

from rag_eval_pipeline.store.runs import latest_full_run
from testbed.shop import case, good_reply, page

TRAPS = [{"id": f"u{n}", "question": f"Who is {n}?", "type": "unanswerable"} for n in range(8)]


def with_two_contexts(shop):
    def reply(n):
        other = (n + 1) % 40
        return {**good_reply(n), "contexts": [page(n), page(other)]}

    refusals = [{**reply(0), "id": trap["id"], "answer": "I don't know."} for trap in TRAPS]
    return shop.reply(reply, 40, refusals)


def test_a_drill_finds_the_least_damage_that_blocks_and_leaves_no_run(shop):
    gates = {
        name: {"tolerance": "3%"} for name in ("recall@5", "mrr", "faithfulness", "correctness")
    }
    shop.configure(gates=gates | {"context_chars": {"tolerance": "25%"}})
    with_two_contexts(shop).promoted([*map(case, range(40)), *TRAPS])
    real = shop.project.gate("app").run_id
    result = shop.cli("drill", "app", "--json")
    least = {
        damage["kind"]: damage["blocked_at"] for damage in json.loads(result.stdout)["damages"]
    }
    # Six flips are the fewest that an exact test finds significant.
    assert least["drop_context"] == least["refusal"] == least["answered_unanswerable"] == 6
    assert (result.exit_code, len(least), all(least.values())) == (0, 8, True)
    assert latest_full_run(shop.engine().workspace.store, "app").id == real


def test_a_drill_fails_on_a_blind_gate_even_under_a_floor_that_always_blocks(shop):
    shop.configure(gates={"recall@5": {"tolerance": 0.02}, "context_chars": {"ceiling": 1}})
    result = with_two_contexts(shop).frozen().cli("drill", "app")
    missed = [line.split()[1] for line in result.stdout.splitlines() if line.startswith("MISSED")]
    assert missed == [
        "bury_context:",
        "pad_with_noise:",
        "unsupported_sentence:",
        "changed_number:",
        "irrelevant_answer:",
        "refusal:",
    ]
    assert (result.exit_code, "does not apply" in result.stdout) == (1, True)
