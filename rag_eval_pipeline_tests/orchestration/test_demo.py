import json
import subprocess
import sys


def test_the_demo_deploys_one_config_and_blocks_another_without_pytorch(tmp_path):
    script = (
        "import atexit, sys; from rag_eval_pipeline.domain import extras;"
        "extras.find_spec = lambda module: None;"
        "atexit.register(lambda: 'torch' in sys.modules and print('PyTorch was imported'));"
        "from rag_eval_pipeline.cli.app import app; app()"
    )
    command = [sys.executable, "-c", script, "demo", tmp_path / "demo", "--json"]
    status = json.loads(subprocess.check_output(command))
    ends = {c["name"]: (c["verdict"]["verdict"], bool(c["release"])) for c in status["configs"]}
    assert ends == {
        "prod": ("pass", False),
        "hybrid": ("pass", True),
        "small_chunks": ("blocked", False),
    }
    assert status["golden"]["provisional"]
    assert status["waiting_for_review"] > 0
    assert '"human_verified": true' not in (tmp_path / "demo/golden/v1.jsonl").read_text()
