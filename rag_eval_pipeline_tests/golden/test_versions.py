import pytest

from rag_eval_pipeline.domain.errors import UserError
from testbed.shop import case


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("v1.jsonl", "100 euros", "999 euros"),
        ("v1.json", '"provisional": true', '"provisional": false'),
    ],
)
def test_an_edited_version_is_detected(shop, name, old, new):
    shop.add_cases()
    shop.project.freeze(provisional=True)
    path = shop.root / "golden" / name
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(UserError, match="was edited"):
        shop.project.eval("app")


def test_line_ends_are_no_edit(shop):
    for path in (shop.frozen().root / "golden").glob("v1.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert shop.project.status().cases == shop.size


def test_a_second_freeze_does_not_launder_a_provisional_version(shop):
    shop.add_cases()
    shop.project.freeze(provisional=True)
    shop.add_cases([{**case(0), "id": "new"}], verified_by="a test")
    with pytest.raises(UserError, match="review is not finished"):
        shop.project.freeze()


def test_an_empty_or_unchanged_set_is_not_frozen(shop):
    with pytest.raises(UserError, match="no cases"):
        shop.project.freeze(provisional=True)
    with pytest.raises(UserError, match="Nothing has changed"):
        shop.frozen().project.freeze()


def test_the_suite_stops_a_set_that_nothing_could_fail(shop):
    shop.add_cases([{"question": "Why?", "type": "unanswerable"}], verified_by="a test")
    with pytest.raises(UserError, match="some cases are answerable"):
        shop.project.freeze()


def test_a_quote_that_left_the_corpus_is_not_frozen(shop):
    shop.add_cases(verified_by="a test")
    (shop.root / "docs/item3.md").unlink()
    with pytest.raises(UserError, match=r"c3|1 of"):
        shop.project.freeze()
    assert not (shop.root / "golden/v1.json").exists()
