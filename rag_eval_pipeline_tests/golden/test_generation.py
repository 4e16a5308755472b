import json
import subprocess
import sys
from functools import partial

import pytest

from rag_eval_pipeline.domain.errors import UserError
from rag_eval_pipeline.generation import prompts
from rag_eval_pipeline.generation.filters import Fault
from rag_eval_pipeline.generation.generating import apportion
from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.settings.golden import GoldenSettings
from rag_eval_pipeline_tests.support.authors import BRIDGE, FACTS, author, is_task, write_manual
from testbed.model_server import ModelServer

RETURNS = "Furniture can be returned to any shop within 30 days of its delivery."
ASKED = "How long after delivery can furniture be returned?"


@pytest.fixture
def server(shop):
    write_manual(shop.root / "manual")
    with ModelServer(author) as server:
        shop.configure(corpus="manual", generator=server.settings(kind="openai"))
        yield server


def drafted(shop):
    return list(Draft.load(shop.engine().workspace).candidates.values())


def generate(shop, count, **mix):
    return shop.configure(golden={"mix": mix or {"factual": 1}}).project.generate(count)


def use_pages(shop, pages):
    (shop.root / "pages").mkdir()
    for name, text in pages.items():
        (shop.root / "pages" / name).write_text(text)
    return shop.configure(corpus="pages")


def test_each_type_is_written_from_passages_that_suit_it(shop, server):
    made = generate(shop, 7, **dict.fromkeys(GoldenSettings().mix, 1))
    cases = {case.type: case for case in drafted(shop)}
    assert (made.written, len(cases)) == (7, 7)
    assert "cannot" in cases["negation"].evidence[0].quote
    assert "QB-510" in cases["identifier"].question
    assert cases["multi_hop"].question == BRIDGE
    assert {item.doc_id for item in cases["multi_hop"].evidence} == {"vaults.md", "sites.md"}
    assert [item.grade for item in cases["adversarial"].evidence] == [1, 0]
    assert {item.doc_id for item in cases["adversarial"].evidence} == {"starter.md", "team.md"}
    assert (cases["unanswerable"].evidence, cases["unanswerable"].reference) == ((), None)
    ease = {row.type: row for row in made.ease}
    assert (ease["paraphrase"].overlap, ease["paraphrase"].bm25_hit_at_1) == (0, 0)
    assert ease["identifier"].bm25_hit_at_1 == 1
    assert {(c.origin.name, c.human_verified) for c in cases.values()} == {("test-model", False)}


def test_a_follow_up_leaves_its_subject_to_the_history(shop, server):
    made = generate(shop, 3, follow_up=1)
    cases = {case.history[0].content: case for case in drafted(shop)}
    assert (made.written, sorted(cases)) == (2, ["Starter", "Team"])
    assert {case.question for case in cases.values()} == {"How long does it keep snapshots?"}
    assert "180" in cases["Team"].reference
    assert "180" not in cases["Team"].history[1].content


def test_cases_spread_over_the_documents(shop, server):
    generate(shop, 4)
    assert len({case.evidence[0].doc_id for case in drafted(shop)}) == 4


def test_five_questions_over_three_types_are_exactly_five(shop, server):
    assert apportion(5, {"factual": 1, "negation": 1, "paraphrase": 1}).total() == 5
    made = generate(shop, 5, factual=1, unanswerable=1, negation=1)
    assert made.written == len(drafted(shop)) == 5


@pytest.mark.parametrize(
    ("reply", "written", "fault"),
    [("", 0, Fault.NO_QUESTION), ("When are invoices issued?", 1, Fault.REPEATS)],
)
def test_a_model_that_is_blank_or_repeats_itself_leaves_a_shortfall(
    shop, server, reply, written, fault
):
    server.respond = lambda r: author(r) if is_task(r, prompts.READ) else reply
    made = generate(shop, 5, factual=1, unanswerable=1, negation=1)
    assert made.written == len(drafted(shop)) == written
    assert made.rejected[fault] > 0
    assert all(done.shortfall for done in made.types.values())
    if not written:
        with pytest.raises(UserError, match="no cases"):
            shop.project.freeze(provisional=True)


@pytest.mark.parametrize(
    ("writes", "reads", "verifies", "fault"),
    [
        (f"{ASKED}\nAnswer: 14 days.", "30 days", "YES", Fault.REFERENCE),
        (f"{ASKED}\nAnswer: Never.", "30 days", "NO", Fault.REFERENCE),
        (f"{ASKED}\nAnswer: 30 days.", "30 days", "", Fault.REFERENCE),
        (ASKED, "within a month", "YES", Fault.QUOTE),
        (ASKED, "NONE", "YES", Fault.UNANSWERED),
        ("According to the text, when is furniture returned?", "30 days", "YES", Fault.LEANS),
        ("What does the passage say about furniture?", "30 days", "YES", Fault.LEANS),
        ("Can these be returned to a shop?", "30 days", "YES", Fault.VAGUE),
        ("Within 30 days, when is furniture returned?", "30 days", "YES", Fault.GIVES_AWAY),
    ],
)
def test_a_filter_counts_what_it_throws_away(shop, server, writes, reads, verifies, fault):
    replies = {prompts.ASK: writes, prompts.READ: reads, prompts.VERIFY: verifies}
    server.respond = lambda r: next(said for task, said in replies.items() if is_task(r, task))
    made = generate(use_pages(shop, {"returns.md": RETURNS}), 1)
    assert (made.written, made.rejected) == (0, {fault: 1})


@pytest.mark.parametrize(
    "reply",
    [
        f"**Question:** {ASKED}\n\n**Answer:** 30 days.",
        f'Here you are.\n"{ASKED}"\nAnswer: 30 days.\nAnything else?',
        f"Q: {ASKED} A: 30 days.",
    ],
)
def test_a_reply_is_read_however_it_is_dressed(shop, server, reply):
    knows = partial(author, facts={RETURNS: (ASKED, "30 days")})
    server.respond = lambda r: reply if is_task(r, prompts.ASK) else knows(r)
    generate(use_pages(shop, {"returns.md": RETURNS}), 1)
    assert [(c.question, c.reference) for c in drafted(shop)] == [(ASKED, "30 days.")]


@pytest.mark.parametrize("days", ["30 days", "14 days"])
def test_a_passage_that_agrees_is_an_alternative_and_one_that_differs_is_a_fault(
    shop, server, days
):
    other = f"After delivery, furniture may be returned for {days} at no cost."
    server.respond = partial(author, facts={RETURNS: (ASKED, "30 days"), other: (ASKED, days)})
    made = generate(use_pages(shop, {"a.md": RETURNS, "b.md": other}), 1)
    quotes = [
        {e.quote, *(o.quote for o in e.alternatives)} for c in drafted(shop) for e in c.evidence
    ]
    if days == "30 days":
        assert quotes == [{RETURNS, other}]
    else:
        assert (quotes, made.rejected) == ([], {Fault.AMBIGUOUS: 2})


def test_a_passage_on_a_longer_command_is_no_alternative(shop, server):
    asked = ("What does `cache clean` remove?", "all entries")
    pages = {
        "a.md": "Running `cache clean` removes all entries from the disk.",
        "b.md": "Running `cache clean logs` removes all entries of the logs.",
    }
    knows = partial(author, facts=dict.fromkeys(pages.values(), asked))
    server.respond = lambda r: "-" if is_task(r, prompts.ASK) and "logs" in r.prompt else knows(r)
    generate(use_pages(shop, pages), 1)
    assert [(e.doc_id, e.alternatives) for c in drafted(shop) for e in c.evidence] == [("a.md", ())]


def test_an_unanswerable_question_is_checked_against_the_whole_corpus(shop, server):
    asked = "Which shop takes furniture back without a receipt?"
    table = "| shop | furniture without a receipt |\n|---|---|\n| Leeds | taken back |"
    server.respond = lambda r: (
        ("Leeds" if "Leeds" in r.prompt else "NONE") if is_task(r, prompts.READ) else asked
    )
    made = generate(use_pages(shop, {"a.md": RETURNS, "b.md": table}), 1, unanswerable=1)
    assert (made.written, made.rejected) == (0, {Fault.ANSWERED: 1})


@pytest.mark.parametrize(
    ("language", "sentence", "question", "answer"),
    [
        (
            "German",
            "Möbel können innerhalb von 30 Tagen zurückgegeben werden.",
            "Wie lange können Möbel zurückgegeben werden?",
            "30 Tagen",
        ),
        (
            "Chinese",
            "家具可以在送达后三十天内退回任何一家门店。",
            "家具的退货期限是多久？",
            "三十天",
        ),
    ],
)
def test_questions_are_in_the_language_of_the_corpus(
    shop, server, language, sentence, question, answer
):
    use_pages(shop, {"a.md": sentence})
    server.respond = partial(author, facts={sentence: (ASKED, answer)})
    assert generate(shop, 1).rejected == {Fault.LANGUAGE: 1}
    assert f"Write in {language}." in server.take()[0].text
    server.respond = partial(author, facts={sentence: (question, answer)})
    shop.configure(generator=server.settings(kind="openai", model="abler")).project.generate(1)
    assert [case.question for case in drafted(shop)] == [question]


def test_short_entries_and_a_long_plain_file_give_questions_and_the_rest_is_listed(shop, server):
    def fact(n):
        return f"The fee for item{n} is {100 + n} euros."

    facts = {fact(n): (f"What is the fee for item{n}?", f"{100 + n} euros") for n in range(330)}
    server.respond = partial(author, facts=facts)
    pages = {f"faq{n}.md": f"{fact(n)} Ask us for more." for n in range(30)}
    pages["long.txt"] = " ".join(map(fact, range(30, 330)))
    pages |= {"empty.md": "", "code.md": "```\nThe only sentence here is inside some code.\n```"}
    made = generate(use_pages(shop, pages), 33)
    assert made.written == 33
    assert len({case.evidence[0].doc_id for case in drafted(shop)}) == 31
    assert made.skipped == {"empty.md": "empty", "code.md": "no statement that stands alone"}


def test_a_second_run_finishes_the_first_and_adds_no_more(shop, server):
    generate(shop, 2)
    shop.configure(golden={"questions": 3, "mix": {"factual": 1}})
    assert [shop.project.generate().written for _ in range(2)] == [1, 0]


def test_the_next_version_gets_questions_only_for_new_text(shop, server):
    generate(shop, 2)
    shop.configure(golden={"questions": 9, "mix": {"factual": 1}}).project.freeze(provisional=True)
    assert shop.project.generate().wanted == 0
    page = shop.root / "manual/sites.md"
    page.write_text(f"{page.read_text()}\n{RETURNS}\n")
    (shop.root / "manual/team.md").rename(shop.root / "manual/renamed.md")
    server.respond = partial(author, facts=FACTS | {RETURNS: (ASKED, "30 days")})
    assert shop.project.generate().wanted == 1
    assert shop.project.generate(3).written == 0
    assert [case.question for case in drafted(shop)] == [ASKED]


def test_an_endpoint_needs_no_embedded_model(shop, server):
    script = (
        "import sys; sys.modules.update(torch=None, transformers=None, sentence_transformers=None);"
        "from rag_eval_pipeline.cli.app import app; app()"
    )
    command = [sys.executable, "-c", script, "generate", "--count", "2", "--json"]
    done = subprocess.run(command, cwd=shop.root, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["written"] == 2


def test_the_embedded_model_writes_cases_that_carry_their_quote_and_its_name(shop):
    sentences = [
        "The courier keeps undelivered parcels at the depot for 14 days.",
        "A replacement key for the bicycle lock costs 12 euros.",
        "The repair workshop opens at 9 o'clock on Saturdays.",
    ]
    made = generate(use_pages(shop, {"a.md": "\n\n".join(sentences)}), 1)
    assert made.written == 1, made.rejected
    (case,) = drafted(shop)
    assert case.origin.name == "HuggingFaceTB/SmolLM2-360M-Instruct"
    assert case.question.endswith("?")
    assert case.reference == case.evidence[0].quote in sentences
