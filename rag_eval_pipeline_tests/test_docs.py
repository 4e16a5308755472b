"""The manual says what the code does."""

import json
import re
import runpy
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft202012Validator

from rag_eval_pipeline import Project
from rag_eval_pipeline.engine import ProjectSettings
from rag_eval_pipeline.settings.schema import settings_schema

REPOSITORY = Path(__file__).parents[1]
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
LEAST = {"corpus": "docs", "configs": {"app": {"kind": "builtin"}}}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def faults(settings):
    return [
        error.message
        for error in Draft202012Validator(settings_schema(ProjectSettings)).iter_errors(settings)
    ]


def test_the_reference_pages_are_current():
    pages = runpy.run_path(str(REPOSITORY / "docs/generate.py"))["pages"]()
    stale = [
        n for n, text in pages.items() if (REPOSITORY / "docs/reference" / n).read_text() != text
    ]
    assert not stale, "run `make docs`"


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@each_page
def test_settings_in_the_manual_are_valid_to_us_and_to_an_editor(page):
    for block in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL):
        settings = yaml.safe_load(block)
        if settings.keys() & ProjectSettings.model_fields.keys():
            if page.name != "extending.md":  # its own test has the modules that it names
                ProjectSettings.model_validate(LEAST | settings)
            assert faults(LEAST | settings) == []


def test_the_schema_accepts_what_init_writes(tmp_path):
    assert faults(yaml.safe_load(Project(tmp_path).init(tmp_path).read_text())) == []


@pytest.mark.parametrize(
    "mistake",
    [
        {"gatez": {}},
        {"gates": {"mrr": {"tolerance": "some"}}},
        {"deploy": {"max_age": 24}},
        {"deploy": {"command": "make deploy"}},
        {"max_outdated": 10},
    ],
)
def test_the_schema_finds_mistakes(shop, mistake):
    assert shop.cli("schema").exit_code == 0
    schema = json.loads((shop.root / "rag-eval.schema.json").read_text())
    assert not Draft202012Validator(schema).is_valid(LEAST | mistake)
