"""The lifecycle under a real `dagster dev`, driven from a browser."""

import dagster as dg
from playwright.sync_api import expect

from testbed.live_ui import LiveUi
from testbed.servers import wait_until

SLOW = 120_000
PROMPT_QUEUE = "run_queue: {dequeue_interval_seconds: 1}"


def test_a_sensor_blocks_an_edit_and_a_click_cannot_deploy_it(shop, browser_page, tmp_path):
    deploy = {"configs": ["app"], "auto": True}
    shop.configure(configs={"app": {"kind": "builtin"}}, deploy=deploy, settle_seconds=0).promoted()
    for n in range(10):
        (shop.root / f"docs/item{n}.md").write_text(f"# Item{n}\n\nWithdrawn.")
    (home := shop.root / ".rag-eval/dagster").mkdir()
    (home / "dagster.yaml").write_text(PROMPT_QUEUE)
    page = browser_page
    page.set_default_timeout(SLOW)

    def finished(count):
        page.wait_for_timeout(200)  # the page's requests are routed only while we wait in it
        runs = ui.instance.get_runs()
        return len(runs) == count and runs[0].is_finished and runs[0]

    with LiveUi(shop.project, tmp_path / "ui.log") as ui:
        ui.wait()
        run = wait_until(lambda: finished(1))
        assert (run.tags["dagster/sensor_name"], run.is_failure) == ("corpus_changed", True)

        page.goto(f"{ui.url}/assets/deployment")
        page.get_by_role("button", name="Materialize").first.click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_text("All", exact=True).click()
        dialog.get_by_role("button", name="Launch").click()
        dialog.wait_for(state="hidden")

        page.goto(f"{ui.url}/assets/verdict?view=checks&checkDetail=retrieval_gate")
        expect(page.get_by_text("recall@5 fell from").first).to_be_visible(timeout=SLOW)

        run = wait_until(lambda: finished(2))
        assert run.asset_selection == {dg.AssetKey("deployment")}
        page.goto(f"{ui.url}/runs/{run.run_id}")
        expect(page.get_by_text("was not deployed").first).to_be_visible(timeout=SLOW)
        ui.interrupt()
        assert ui.process.returncode == 0

    assert shop.project.status().configs[0].release is None
