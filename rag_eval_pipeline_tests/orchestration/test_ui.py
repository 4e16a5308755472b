"""The lifecycle under a real `dagster dev`, driven from a browser."""

import sys
from contextlib import suppress

import dagster as dg
from playwright.sync_api import expect

from testbed.servers import free_port, serving, wait_until
from testbed.shop import page

SLOW = 120_000


def test_freeze_edit_and_block_from_the_ui(shop, browser_page):
    deploy = {"configs": ["app"], "auto": True}
    shop.configure(configs={"app": {"kind": "builtin"}}, deploy=deploy, settle_seconds=0)
    shop.add_cases(verified_by="a test")  # with no review decision, so no sensor freezes them
    browser_page.set_default_timeout(SLOW)
    port = free_port()
    ui = [sys.executable, "-m", "rag_eval_pipeline", "ui", "--project", shop.root, "--port", port]

    with (
        serving(ui, port) as url,
        dg.DagsterInstance.from_config(str(shop.root / ".rag-eval/dagster")) as instance,
    ):

        def finished(count):
            runs = instance.get_runs()
            return len(runs) >= count and all(run.is_finished for run in runs) and runs[0]

        browser_page.goto(f"{url}/assets/golden_version")
        browser_page.get_by_role("button", name="Materialize").first.click()
        browser_page.get_by_role("button", name="Confirm").click()
        assert wait_until(lambda: finished(1)).is_success
        assert shop.project.status().golden.name == "v1"

        shop.project.promote("app")
        edited = shop.root / "edited"
        edited.mkdir()
        for n in range(shop.size):
            (edited / f"item{n}.md").write_text(page(n) if n >= 10 else f"# Item{n}\n\nWithdrawn.")
        (shop.root / "docs").rename(shop.root / "before")
        edited.rename(shop.root / "docs")
        run = wait_until(lambda: finished(2))
        assert (run.tags["dagster/sensor_name"], run.is_failure) == ("corpus_changed", True)
        browser_page.goto(f"{url}/assets/verdict?view=checks&checkDetail=retrieval_gate")
        expect(browser_page.get_by_text("recall@5 fell from").first).to_be_visible(timeout=SLOW)

        def launch_deployment():
            """A click in this dialog now and then launches nothing, so look for the run."""
            browser_page.goto(f"{url}/assets/deployment")
            browser_page.get_by_role("button", name="Materialize").first.click()
            dialog = browser_page.get_by_role("dialog")
            dialog.get_by_text("All", exact=True).click()
            dialog.get_by_role("button", name="Launch").click(delay=1000)
            with suppress(AssertionError):
                return wait_until(lambda: instance.get_runs_count() > 2, seconds=15)

        wait_until(launch_deployment)
        run = wait_until(lambda: finished(3))
        assert run.asset_selection == {dg.AssetKey("deployment")}
        browser_page.goto(f"{url}/runs/{run.run_id}")
        expect(browser_page.get_by_text("was not deployed").first).to_be_visible(timeout=SLOW)

    assert shop.project.status().configs[0].release is None
