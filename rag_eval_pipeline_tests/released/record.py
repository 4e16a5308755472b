"""Records a release's surface, and a project that it stored, for `test_promises.py`.

With a checkout of the release first on the path: `PYTHONPATH=CHECKOUT python record.py NAME`.
It uses only what every release has.
"""

import inspect
import json
import os
import re
import shutil
import sys
import typing
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
from typer.main import get_command
from typer.testing import CliRunner

import rag_eval_pipeline
from rag_eval_pipeline import Project, orchestration
from rag_eval_pipeline.cli.app import app
from rag_eval_pipeline.web.app import build_app

HERE = Path(__file__).parent
JUDGE = """
class Judge:
    def identity(self):
        return {"model": "substring"}

    def score(self, samples):
        for sample in samples:
            value = float((sample.answer or sample.reference) in " ".join(sample.contexts))
            yield {"id": sample.id, "scores": {name: {"value": value} for name in sample.metrics}}
"""
SETTINGS = {
    "corpus": "docs",
    "judge": {"kind": "python", "target": "released_judge:Judge"},
    "configs": {
        "app": {"kind": "recorded", "path": "good.jsonl"},
        "worse": {"kind": "recorded", "path": "bad.jsonl", "compare_to": "app"},
    },
    "deploy": {"configs": ["app", "worse"], "max_age": "36500d"},
    "production": {"files": ["traces.jsonl"]},
}
LIFECYCLE = """
snapshot
import cases.jsonl --verified-by a-test
freeze
check app
eval app --repeat 2
eval app --dry-run
promote app
rescore app
drill app
eval app
gate worse
deploy worse
gate app --out verdict.json
deploy app
show c0 --config worse
report
export out.csv
import new.jsonl
review export sheet.csv
review import decisions.csv --reviewer a-test
judge calibrate labelled.jsonl
traces pull
traces score
traces list
traces trends
traces alerts
status
schema
"""


def write_inputs(root):
    facts = [f"The fee for item{n} is {100 + n} euros." for n in range(12)]
    (root / "docs").mkdir(parents=True)
    for n, fact in enumerate(facts):
        (root / f"docs/item{n}.md").write_text(f"# Item{n}\n\n{fact}\n")
    asked = [{"id": f"c{n}", "question": f"What does item{n} cost?"} for n in range(12)]
    cases = [
        {**a, "reference": f, "evidence": [{"quote": f}]} for a, f in zip(asked, facts, strict=True)
    ]
    good = [{**a, "answer": f, "contexts": [f]} for a, f in zip(asked, facts, strict=True)]
    tables = {
        "cases": cases[:10],
        "new": cases[10:],
        "good": good,
        "bad": [{**reply, "contexts": facts[-1:]} for reply in good],
        "labelled": [{**reply, "faithful": n % 4 > 0} for n, reply in enumerate(good)],
        "traces": [{**reply, "time": datetime.now(UTC).isoformat()} for reply in good],
    }
    for name, rows in tables.items():
        (root / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (root / "decisions.csv").write_text("id,decision\nc10,invalid\n")
    (root / "released_judge.py").write_text(JUDGE)
    (root / "rag-eval.yaml").write_text(yaml.safe_dump(SETTINGS))


def lifecycle(root):
    """Run the commands in a new project, and yield their exit codes and JSON keys."""
    write_inputs(root)
    for line in LIFECYCLE.strip().splitlines():
        words = [str(root / w) if re.search(r"\.(csv|jsonl?)$", w) else w for w in line.split()]
        result = CliRunner().invoke(app, [*words, "--project", str(root), "--json"])
        yield f"exit {line}: {result.exit_code}"
        keys = _keys(list(map(json.loads, result.stdout.splitlines())))
        yield from (f"json {line.split(' --')[0]}: {key}" for key in keys)
    Project(root).sample_answers("app", size=3)
    yield from _settings(json.loads((root / "rag-eval.schema.json").read_text()))


def _keys(value, path=""):
    """Below the third level, they repeat those of another command."""
    if isinstance(value, list):
        yield from (key for item in value for key in _keys(item, path))
    elif isinstance(value, dict) and path.count(".") < 3:
        for key, item in value.items():
            yield f"{path}.{key}"
            yield from _keys(item, f"{path}.{key}")


def _settings(schema, node=None, path="setting "):
    node = schema if node is None else node
    if "$ref" in node:
        node = schema["$defs"][node["$ref"].rpartition("/")[2]]
    fields = node.get("properties", {})
    kind = fields.get("kind", {})
    for name in kind.get("enum") or [kind.get("const", "")]:
        for key, field in fields.items():
            yield f"{path}{name and f'[{name}]'}.{key}"
            yield from _settings(schema, field, f"{path}{name and f'[{name}]'}.{key}")
    inner = [*node.get("anyOf", ()), *node.get("oneOf", ())]
    inner += [node.get("items"), node.get("additionalProperties")]
    for option in (*inner, *node.get("patternProperties", {}).values()):
        if isinstance(option, dict):
            yield from _settings(schema, option, path)


def python_names(root):
    for module in (rag_eval_pipeline, orchestration):
        yield from (f"export {module.__name__}.{name}" for name in module.__all__)
    for name in rag_eval_pipeline.__all__:
        yield from _members(getattr(rag_eval_pipeline, name), name)
    yield from _members(type(Project(root).traces), "Project.traces")


def _members(owner, path, depth=1):
    fields = getattr(owner, "model_fields", {})
    yield from (f"field {path}.{name}" for name in fields)
    own = (vars(base) for base in owner.__mro__ if base.__module__.startswith("rag_eval_pipeline"))
    for name, member in (item for members in own for item in members.items()):
        if isinstance(member, property):
            yield f"field {path}.{name}"
        elif depth and inspect.isfunction(member) and not name.startswith(("_", "model_")):
            parameters = inspect.signature(member).parameters.values()
            yield from (f"argument {path}.{name}: {n} {p.name}" for n, p in enumerate(parameters))
            result = typing.get_type_hints(member).get("return")
            if hasattr(result, "model_fields"):
                yield from _members(result, f"{path}.{name}()", depth - 1)


def commands(command=None, path="command"):
    command = command or get_command(app)
    yield from (f"{path} {spelling}" for option in command.params for spelling in option.opts)
    for name, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{path} {name}")


def served_names(root):
    found = orchestration.build_definitions(Project(root))
    graph = found.resolve_asset_graph()
    yield from (f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys())
    yield from (f"check {key.to_user_string()}" for key in graph.asset_check_keys)
    for item in (*found.jobs, *found.sensors, *found.schedules):
        yield f"dagster {item.name}"
    yield from (f"resource {name}" for name in found.resources)
    for path, methods in build_app(root).openapi()["paths"].items():
        yield from (f"route {method} {path}" for method in methods)


def surface(root):
    """Every name that a user's program can depend on. It leaves a project in `root`."""
    return {*lifecycle(root), *python_names(root), *commands(), *served_names(root)}


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, LOGNAME="a-test")
        names = surface(project := Path(folder, "project"))
        (HERE / f"{sys.argv[1]}.txt").write_text("".join(f"{name}\n" for name in sorted(names)))
        for litter in ("__pycache__", ".rag-eval/cache"):
            shutil.rmtree(project / litter, ignore_errors=True)
        (project / ".rag-eval/report.html").unlink()
        shutil.make_archive(str(HERE / sys.argv[1]), "xztar", project)
