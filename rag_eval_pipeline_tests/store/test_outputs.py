import json

from rag_eval_pipeline.store.outputs import format_of


def test_saved_output_is_recognised_and_code_that_mentions_it_is_not(shop):
    shop.frozen().project.promote("app")
    saved = shop.root / "saved"
    for command in (("eval", "app"), ("eval", "app", "--dry-run"), ("drill", "app"), ("report",)):
        saved.write_text(shop.cli(*command, "--json").stdout)
        assert format_of(saved) == json.loads(saved.read_text())["format"]
    for option in ("--out", "--junit", "--markdown"):
        shop.cli("gate", "app", option, str(saved))
        assert format_of(saved) == "rag-eval/verdict"

    saved.write_text('REPORT = ".rag-eval/report.html"')
    assert format_of(saved) is None
