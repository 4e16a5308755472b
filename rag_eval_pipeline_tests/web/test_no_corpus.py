from testbed.shop import case


def test_cases_are_reviewed_and_frozen_without_a_corpus(shop, client):
    del shop.settings["corpus"]
    shop.configure().add_cases([case(0) | {"evidence": []}])
    assert client.get("/api/overview").is_success
    assert client.get("/api/case", params={"case_id": "c0"}).is_success
    assert client.get("/api/search", params={"query": "fee"}).json() == []
    decision = {"case_id": "c0", "decision": "valid", "reviewer": "a test"}
    assert client.post("/api/decisions", json=decision).is_success
    assert [case.human_verified for case in shop.project.freeze().golden.cases] == [True]
