import json
import os
import shutil
import subprocess
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import yaml

from rag_eval_pipeline.domain.errors import Refused
from testbed.shop import case, missed_reply


def test_reports_for_ci_keep_users_text_as_text(shop, tmp_path, monkeypatch):
    odd = {**case(0), "question": "Is <b>it</b> | @everyone\x1b[2J?", "type": "a<&>"}
    shop.promoted([odd, *map(case, range(1, 40))]).reply(missed_reply, 10)
    summary, comment, junit = (tmp_path / name for name in ("summary", "new/c.md", "j.xml"))
    summary.write_text("An earlier step.\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    assert shop.cli("gate", "app", "--markdown", comment, "--junit", junit).exit_code == 1
    text = comment.read_text()
    assert text.startswith("<!-- rag-eval/verdict app -->\n\n### BLOCKED")
    assert "| recall@5 | 1.000 | 0.750 | -0.250 |" in text
    assert r"| c0 | Is \<b\>it\</b\> \| `@everyone[2J?` |" in text
    assert summary.read_text() == f"An earlier step.\n{text}\n"
    suite = ElementTree.parse(junit).find("testsuite")
    assert [test.get("name") for test in suite.findall("testcase[failure]")] == [
        "recall@5",
        "recall@5 (factual)",
    ]

    shop.configure(corpus="nowhere")
    assert (shop.cli("gate", "app", "--junit", junit).exit_code, junit.exists()) == (2, False)


def test_a_verdict_file_deploys_from_another_job(shop, tmp_path):
    file = tmp_path / "verdict.json"
    shop.promoted().cli("gate", "app", "--out", file)
    shutil.rmtree(shop.root / ".rag-eval")
    assert shop.cli("deploy", "app", "--verdict", file).exit_code == 0

    shop.reply(missed_reply, 10)
    with pytest.raises(Refused, match="config or its files changed"):
        shop.project.deploy("app", verdict=file)
    blocked = json.loads(shop.cli("gate", "app", "--json").stdout)
    file.write_text(json.dumps(blocked))
    with pytest.raises(Refused, match="verdict is blocked"):
        shop.project.deploy("app", verdict=file)
    file.write_text(json.dumps({**blocked, "verdict": "pass"}))
    with pytest.raises(Refused, match="was edited"):
        shop.project.deploy("app", verdict=file)


@pytest.fixture
def workflow(shop):
    """Written for a project in a subfolder of its repository."""
    shop.git("init", "--quiet", "..")
    (shop.root / "prompts [v2]").mkdir()
    app = {
        "kind": "http",
        "url": "http://127.0.0.1:8000/ask",
        "headers": {"Authorization": "Bearer ${APP_TOKEN}"},
        "watch": ["prompts [v2]"],
    }
    shop.configure(configs={"app": app}, judge={"kind": "compact", "model": "any"})
    assert shop.cli("init", "--github").exit_code == 0
    return shop.root.parent / ".github/workflows/rag-eval.yml"


def test_the_workflow_fits_the_project(shop, workflow):
    found = yaml.safe_load(workflow.read_text())
    paths = found[True]["pull_request"]["paths"]  # YAML 1.1 reads `on` as true
    assert {"shop/docs/**", "shop/baselines/**", r"shop/prompts \[v2\]/**"} <= set(paths)
    step = next(s for s in found["jobs"]["gate"]["steps"] if "--against" in s.get("run", ""))
    assert list(step["env"]) == ["APP_TOKEN", "OPENAI_API_KEY"]
    assert "already exists" in shop.cli("init", "--github").stderr


def run_step(workflow, name, folder, **variables):
    """As a runner would. It gives the log, and what was written to the summary or the outputs."""
    steps = yaml.safe_load(workflow.read_text())["jobs"]["gate"]["steps"]
    script = next(step["run"] for step in steps if step.get("name") == name)
    (written := folder / "written").write_text("")
    runner = dict.fromkeys(("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"), written)
    runner |= {"HOME": folder, "RUNNER_TEMP": folder, "CONFIG": "app", "PATH": os.environ["PATH"]}
    log = subprocess.check_output(["bash", "-ec", script], env=runner | variables, text=True)
    return log, written.read_text()


def test_a_run_without_secrets_says_why(workflow, tmp_path):
    def said(**variables):
        return run_step(workflow, "Say which secrets are missing", tmp_path, **variables)

    log, summary = said(FORK="true", APP_TOKEN="sesame")
    assert log.startswith("::error::")
    assert "secrets: OPENAI_API_KEY. GitHub gives a fork's pull request none" in summary
    assert (tmp_path / "gate/comment.md").read_text() == summary
    assert "> Dependabot." in said(GITHUB_ACTOR="dependabot[bot]")[0]
    assert "> Actions." in said(FORK="false")[0]
    assert said(APP_TOKEN="sesame", OPENAI_API_KEY="sesame") == ("", "")
    (tmp_path / "gate/junit.xml").touch()
    assert said(FORK="true") == ("", "")


def test_models_get_a_new_cache_key_only_when_they_change(workflow, tmp_path):
    def key(*models):
        for model in models:
            (tmp_path / ".cache/huggingface/hub" / model / "snapshots/4f2a").mkdir(parents=True)
        return run_step(workflow, "List the models", tmp_path)[1]

    assert key() == ""
    assert key("models--a") == key() != key("models--b")


@pytest.mark.services
@pytest.mark.skipif(not shutil.which("actionlint"), reason="run `make test-services`")
@pytest.mark.parametrize("secrets", [True, False])
def test_the_workflow_passes_actionlint(shop, request, secrets):
    workflow = request.getfixturevalue("workflow") if secrets else shop.project.init_github()
    result = subprocess.run(["actionlint", workflow], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize(
    ("origin", "command"),
    [
        (
            {"url": "https://git.invalid/r.git", "vcs_info": {"vcs": "git", "commit_id": "4f2a"}},
            "pip install 'rag-eval-pipeline @ git+https://git.invalid/r.git@4f2a'",
        ),
        ({"url": "file:///home/me/r.whl", "archive_info": {}}, "say where to install"),
    ],
)
def test_the_workflow_installs_this_copy_or_asks_where_it_is(shop, monkeypatch, origin, command):
    installed = SimpleNamespace(read_text=lambda name: json.dumps(origin))
    monkeypatch.setattr("rag_eval_pipeline.release.scaffold.distribution", lambda name: installed)
    steps = yaml.safe_load(shop.project.init_github().read_text())["jobs"]["gate"]["steps"]
    assert command in next(step["run"] for step in steps if step.get("name") == "Install")
