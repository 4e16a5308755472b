import json
import subprocess
import sys


def test_the_demo_deploys_one_config_blocks_another_and_leaves_a_review(tmp_path):
    command = [sys.executable, "-m", "rag_eval_pipeline", "demo", tmp_path / "demo", "--json"]
    status = json.loads(subprocess.check_output(command))
    ends = {c["name"]: (c["verdict"]["verdict"], bool(c["release"])) for c in status["configs"]}
    assert ends == {
        "prod": ("pass", False),
        "hybrid": ("pass", True),
        "small_chunks": ("blocked", False),
    }
    assert status["golden"]["provisional"]
    assert status["candidates"] > 0
    assert '"human_verified": true' not in (tmp_path / "demo/golden/v1.jsonl").read_text()
