"""Programs keep working, and stored data opens. `record.py` adds a release to these tests."""

import json
import shutil
from pathlib import Path

import pytest

from rag_eval_pipeline import Project, Refused
from rag_eval_pipeline_tests.released.record import surface

HERE = Path(__file__).parent


def test_every_released_name_is_still_there(tmp_path):
    released = {line for file in HERE.glob("*.txt") for line in file.read_text().splitlines()}
    assert len(released) > 1000
    assert sorted(released - surface(tmp_path / "project")) == []


@pytest.fixture(params=sorted(HERE.glob("*.tar.xz")), ids=lambda path: path.name)
def project(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return Project(tmp_path)


def test_a_stored_project_opens_whole(project):
    status = project.status()
    assert (status.golden.name, status.cases, status.candidates) == ("v1", 10, 2)
    assert [(c.verdict.verdict, c.verdict_is_current) for c in status.configs] == [
        ("pass", True),
        ("blocked", True),
    ]
    assert status.configs[0].release.run_id == status.configs[0].verdict.run_id
    assert project.show("c0", config="worse").result.change == "worse"
    assert "Against 12 labels" in project.report().configs[0].on_judge[0]
    assert [trace.faithfulness.value for trace in project.traces.find()] == [1] * 12
    labels = [json.loads(line) for line in (project.root / "labels.jsonl").open()]
    assert [reply.id for reply in project.sample_answers("app", size=3)] == [
        x["id"] for x in labels
    ]
    assert project.freeze(provisional=True).golden.manifest.diff.added == ("c11",)


def test_a_stored_pass_and_baseline_still_count(project):
    baseline = (project.root / "baselines/app.jsonl").read_bytes()
    project.deploy("app")
    project.deploy("app", verdict=project.root / "verdict.json")
    with pytest.raises(Refused, match="blocked"):
        project.deploy("worse")
    assert [project.gate(name).verdict for name in ("app", "worse")] == ["pass", "blocked"]
    assert (project.root / "baselines/app.jsonl").read_bytes() == baseline
