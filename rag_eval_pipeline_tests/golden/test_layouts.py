"""Tables of cases in other tools' layouts, and in layouts that nobody listed."""

import csv
import json
import shlex

import pytest
import yaml

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.golden.draft import Draft
from testbed.shop import fact, write_jsonl

Q, R, A = "When does it ship?", "Within a week.", "Tomorrow, I think."
ONE, TWO, OTHER = fact(0), fact(1), fact(2)
DOCS = ["item0.md", "item1.md"]


def said(text):
    return {"content": [{"text": text}]}


def saved(shop, rows, ending="jsonl"):
    path = shop.root / f"theirs.{ending}"
    if ending == "jsonl":
        return write_jsonl(path, rows)
    with path.open("w", newline="") as file:
        if ending == "yaml":
            yaml.safe_dump({"providers": ["echo"], "tests": rows}, file)
        else:
            cells = ([v if isinstance(v, str) else json.dumps(v) for v in r.values()] for r in rows)
            csv.writer(file, delimiter=";").writerows([["Our cases"], [], rows[0].keys(), *cells])
    return path


def drafted(shop):
    return list(Draft.load(shop.engine().workspace).cases.values())


def labels(case):
    return case.question, case.reference, [item.quote or item.doc_id for item in case.evidence]


CASES = {
    "Giskard": (
        {
            "question": Q,
            "reference_answer": R,
            "reference_context": f"Document 4: {ONE}\n\nDocument 9: {TWO}",
            "conversation_history": [],
            "metadata": {"question_type": "complex", "seed_document_id": 4, "topic": "Post"},
        },
        [ONE, TWO],
    ),
    "AutoRAG": (
        {"qid": "a", "query": Q, "retrieval_gt": [DOCS[:1], DOCS[1:]], "generation_gt": [R]},
        DOCS,
    ),
    "Langfuse": ({"input": {"text": Q}, "expectedOutput": {"answer": R, "sources": DOCS}}, DOCS),
    "LangSmith": (
        {"inputs": {"question": Q}, "outputs": {"response": R, "contexts": [ONE]}},
        [ONE],
    ),
    "LangSmith's columns": ({"input_question": Q, "output_answer": R}, []),
    "LlamaIndex": (
        {
            "query": Q,
            "query_by": {"model_name": "some model", "type": "ai"},
            "reference_contexts": [ONE],
            "reference_answer": R,
        },
        [ONE],
    ),
    "promptfoo": (
        {
            "vars": {"inquiry": Q},
            "assert": [
                {"type": "llm-rubric", "value": "Is polite"},
                {"type": "similar", "value": R},
            ],
        },
        [],
    ),
    "Bedrock": (
        {"id": "b", "conversationTurns": [{"prompt": said(Q), "referenceResponses": [said(R)]}]},
        [],
    ),
    "Azure AI Foundry": ({"query": Q, "context": ONE, "ground_truth": R}, [ONE]),
    "SQuAD": (
        {"question": Q, "context": ONE, "answers": {"text": [R], "answer_start": [3]}},
        [ONE],
    ),
    "headings of its own": ({"Ask": Q, "Ideal answer": R, "Where": DOCS, "Level": 1}, DOCS),
    "a passage under any heading": ({"q": Q, "gold": R, "Beleg": ONE, "hard_negative": TWO}, [ONE]),
}


@pytest.mark.parametrize("ending", ["jsonl", "csv", "yaml"])
@pytest.mark.parametrize("layout", CASES)
def test_a_set_of_cases_comes_in_whole(shop, layout, ending):
    row, evidence = CASES[layout]
    done = shop.project.import_cases(saved(shop, [row], ending))
    (case,) = drafted(shop)
    assert (labels(case), case.vars) == ((Q, R, evidence), {})
    assert (done.notes, done.config) == ((), None)


RETRIEVED = {"retrievedPassages": {"retrievalResults": [{"content": {"text": OTHER}}]}}
RESULTS = {
    "typed": {"question": Q, "truth": R, "answer": A, "context": OTHER},
    "RAGAS": {"user_input": Q, "reference": R, "response": A, "retrieved_contexts": [OTHER]},
    "Azure AI Foundry": {"query": Q, "ground_truth": R, "response": A, "context": OTHER},
    "Azure's results": {
        "inputs.query": Q,
        "inputs.ground_truth": R,
        "outputs.response": A,
        "outputs.context": OTHER,
        "outputs.groundedness.groundedness": 4,
    },
    "LangSmith": {
        "inputs": {"question": Q},
        "outputs": {"answer": A, "contexts": [OTHER]},
        "reference_outputs": {"answer": R},
    },
    "Bedrock": {
        "conversationTurns": [
            {"prompt": said(Q), "referenceResponses": [said(R)], "output": {"text": A, **RETRIEVED}}
        ]
    },
    "headings of its own": {"ask": Q, "expected": R, "bot_reply": A, "top_chunks": [OTHER]},
}


@pytest.mark.parametrize("layout", RESULTS)
def test_what_a_system_said_and_retrieved_is_a_config_and_no_label(shop, layout):
    path = saved(shop, [RESULTS[layout]])
    assert shop.project.import_cases(path).config == "theirs"
    assert shop.project.import_cases(path, verified_by="a test").config == "theirs"
    assert labels(drafted(shop)[0]) == (Q, R, [])
    (reply,) = map(json.loads, (shop.root / "theirs.replies.jsonl").read_text().splitlines())
    assert (reply["answer"], reply["contexts"]) == (A, [OTHER])


def test_a_file_of_results_is_scored_against_its_own_labels(shop):
    rows = [
        {"question": f"{n}?", "gold_docs": f"item{n}.md", "answer": A, "context": ONE}
        | {"expected": R, "retrieved_ids": "item0.md"}
        for n in range(2)
    ]
    shop.project.import_cases(saved(shop, rows), verified_by="a test")
    shop.project.freeze()
    shop.project.eval("theirs")
    shop.project.export(shop.root / "out.jsonl", results="theirs")
    lines = (shop.root / "out.jsonl").read_text().splitlines()
    assert {r["question"]: r["recall@5"] for r in map(json.loads, lines)} == {"0?": 1, "1?": 0}


def test_any_one_of_an_inner_list_will_do(shop):
    shop.project.import_cases(saved(shop, [{"query": Q, "retrieval_gt": [DOCS]}]))
    (item,) = drafted(shop)[0].evidence
    assert [label.doc_id for label in (item, *item.alternatives)] == DOCS


def test_a_doubt_comes_first_with_the_map_that_settles_it(shop):
    path = saved(shop, [{"Frage": Q, "Richtige Antwort": R}], "csv")
    before = shop.cli("import", path, "--dry-run").output
    assert before.startswith("`richtige_antwort` was not read")
    assert drafted(shop) == []
    assert f"frage: {Q}" in before
    (note,) = shop.project.import_cases(path, dry_run=True).notes
    assert shop.cli("import", path, *shlex.split(note.partition("add ")[2])).exit_code == 0
    assert labels(drafted(shop)[0]) == (Q, R, [])


def test_a_path_reaches_into_a_cell_and_a_wrong_one_is_refused(shop):
    path = saved(shop, [{"input": Q, "Grading Notes": {"keyFacts": [R, A], "by": "me"}}], "csv")
    for given, message in [
        ({"reference": "grading_notes.facts"}, "No row has anything.*grading_notes.key_facts"),
        ({"truth": "input"}, "no field 'truth'"),
        ({"question": "Grading Notes"}, "--map question=PATH"),
    ]:
        with pytest.raises(UserError, match=message):
            shop.project.import_cases(path, map=given)
    shop.project.import_cases(path, map={"reference": '"Grading Notes".keyFacts[0]'})
    assert drafted(shop)[0].references == (R,)


def test_a_slip_is_no_new_type(shop):
    typed = ["Unanswerable.", "unanswerble", "single_hop_specifc_query_synthesizer", "billing"]
    typed += ["billing", "biling", "tier1", "tier1", "tier2"]
    rows = [{"question": f"{n}?", "synthesizer_name": kind} for n, kind in enumerate(typed)]
    done = shop.project.import_cases(saved(shop, rows))
    assert done.types == {"unanswerable": 2, "factual": 1, "billing": 3, "tier1": 2, "tier2": 1}
    assert "The type 'biling' was read as 'billing'." in done.notes


@pytest.mark.parametrize(("encoding", "asked"), [("cp1251", "Где заказ?"), ("gbk", "订单在哪里?")])
def test_another_encoding_is_named_and_can_be_given(shop, encoding, asked):
    (path := shop.root / "c.csv").write_bytes(f"question\n{asked}".encode(encoding))
    assert "--encoding" in shop.project.import_cases(path, dry_run=True).notes[0]
    with pytest.raises(UserError, match="as utf-8"):
        shop.project.import_cases(path, encoding="utf-8")
    assert shop.project.import_cases(path, encoding=encoding).notes == ()
    assert drafted(shop)[0].question == asked


def test_yaml_keeps_what_was_typed_and_refuses_a_flood_of_aliases(shop):
    (path := shop.root / "c.yml").write_text("- {id: 007, question: Free, reference: no}")
    shop.project.import_cases(path)
    assert [(case.id, case.reference) for case in drafted(shop)] == [("007", "no")]
    path.write_text(
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    )
    with pytest.raises(UserError, match="aliases"):
        shop.project.import_cases(path)


def test_a_review_sheet_without_its_ids_says_so(shop):
    (path := shop.root / "sheet.csv").write_text("question,decision\nWhy?,valid")
    with pytest.raises(UserError, match="row 2: it has no `id`"):
        shop.project.import_review(path, reviewer="a test")


@pytest.mark.parametrize("replies", [{"output": A}, {"old_response": A, "new_response": A}])
def test_a_context_beside_any_systems_answer_is_no_evidence(shop, replies):
    shop.project.import_cases(saved(shop, [{"question": Q, "context": ONE, **replies}]))
    assert labels(drafted(shop)[0]) == (Q, None, [])


def test_a_column_about_the_answer_is_neither_a_reference_nor_a_reply(shop):
    asides = {"target_audience": "New buyers", "output_format": "One line", "correct": "yes"}
    done = shop.project.import_cases(saved(shop, [{"question": Q, "answer": R, **asides}]))
    assert (labels(drafted(shop)[0]), done.config) == ((Q, R, []), None)
    assert done.ignored_columns == tuple(asides)
