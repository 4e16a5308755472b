from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pytest

from rag_eval_pipeline.orchestration import build_definitions
from rag_eval_pipeline_tests.support.reviewers import frozen_cases
from testbed.shop import case


@pytest.mark.usefixtures("unchecked_freezes")
def test_the_sensor_freezes_while_an_edit_is_open_in_the_page(shop, reviewer):
    shop.configure(golden={"review_rate": 1}, settle_seconds=0).add_cases([case(0), case(1)])
    definitions = build_definitions(shop.project)

    def tick():
        with dg.DagsterInstance.ephemeral() as instance:
            resources = definitions.resources
            context = dg.build_sensor_context(
                instance, resources=resources, definitions=definitions
            )
            requests = definitions.resolve_sensor_def("review_complete").evaluate_tick(context)
            for _ in requests.run_requests:
                assert (
                    definitions.resolve_job_def("freeze")
                    .execute_in_process(instance=instance)
                    .success
                )
            return len(requests.run_requests)

    with ThreadPoolExecutor(1) as daemon:  # Playwright keeps this thread's event loop
        reviewer.visit("/#c0").press("v")
        assert daemon.submit(tick).result() == 0
        reviewer.press("v", "g").write("item0").press("Enter", "e").write("How much?")
        assert daemon.submit(tick).result() == 1
        reviewer.sees("#notice", "Golden v1 was frozen")
        assert frozen_cases(shop)["c0"].question == case(0)["question"]
        reviewer.press("Control+Enter").sees("button", "Freeze v2")
        assert daemon.submit(tick).result() == 1
    reviewer.sees("h1", "Golden v2 is frozen")
    assert frozen_cases(shop)["c0"].question == "How much?"
