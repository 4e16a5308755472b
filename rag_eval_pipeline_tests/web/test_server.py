import socket

import pytest

from rag_eval_pipeline.golden.draft import Draft
from rag_eval_pipeline.golden.versions import version_names
from testbed.shop import case, page

VALID = {"case_id": "c0", "decision": "valid", "reviewer": "a test"}


def decisions(shop):
    return Draft.load(shop.engine().workspace).decisions


def test_other_sites_can_link_to_the_page_and_do_nothing_else(shop, client):
    shop.add_cases([case(0)])
    for headers in (
        {"origin": "http://other.invalid"},
        {"origin": "http://127.0.0.1:1"},
        {"origin": "null"},
        {"sec-fetch-site": "same-site"},
        {"host": "other.invalid", "origin": "http://other.invalid"},
    ):
        assert client.post("/api/decisions", json=VALID, headers=headers).status_code == 403
        assert client.get("/api/overview", headers=headers).status_code == 403
    form = client.post("/api/decisions", json=VALID, headers={"content-type": "text/plain"})
    assert (form.status_code, decisions(shop)) == (403, {})
    link = client.get("/", headers={"sec-fetch-site": "same-site", "sec-fetch-dest": "document"})
    assert link.status_code == 200
    assert "frame-ancestors 'none'" in link.headers["content-security-policy"]
    assert client.post("/api/decisions", json=VALID).is_success


def test_a_decision_on_a_case_that_has_since_changed_is_not_saved(shop, client):
    shop.add_cases([case(0)])
    revision = client.get("/api/case", params={"case_id": "c0"}).json()["revision"]
    (shop.root / "docs/item0.md").write_text(page(0).replace("100", "250"))
    refused = client.post("/api/decisions", json=VALID | {"revision": revision})
    assert "changed after it was shown" in refused.json()["error"]
    assert decisions(shop) == {}


def test_undo_takes_back_your_own_decisions_one_by_one(shop, client):
    shop.add_cases([case(0), case(1)])
    client.post("/api/decisions", json=VALID | {"edit": {"question": "How much?"}})
    client.post("/api/decisions", json=VALID | {"edit": {"must_pass": True}})
    client.post("/api/decisions", json=VALID | {"case_id": "c1", "reviewer": "another test"})
    said = []
    for _ in range(2):
        now = shop.engine().draft().history("c0").case
        said.append((now.question, now.must_pass))
        client.post("/api/undo", json={"reviewer": "a test"})
    assert said == [("How much?", True), ("How much?", False)]
    assert client.post("/api/undo", json={"reviewer": "a test"}).status_code == 400
    assert list(decisions(shop)) == ["c1"]


def test_freezing_a_version_that_was_just_frozen_makes_no_other(shop, client):
    shop.frozen([case(0)]).add_cases([case(1)], verified_by="a test")
    assert client.post("/api/freeze", json={"name": "v1"}).json()["cases"] == 1
    assert version_names(shop.engine().workspace) == ["v1"]


@pytest.mark.parametrize("option", [[], ["page"]])
def test_a_port_in_use_is_named(shop, option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = shop.cli("review", *option, "--port", port)
    assert (result.exit_code, f"port {port}" in result.output) == (2, True)


def test_the_judge_is_heard_only_once_the_sample_is_labelled(shop, client):
    shop.promoted([case(n) for n in range(3)])
    drawn = client.post("/api/samples", json={"config": "app"}).json()
    outcomes = []
    for reply in drawn:
        client.post("/api/labels", json=reply | {"faithful": True, "reviewer": "a test"})
        outcomes.append(client.get("/api/outcome", params=reply).json()["corrected"])
    assert outcomes[:2] == [None, None]
    assert "corrected by 3 labels: 100%" in outcomes[2]
