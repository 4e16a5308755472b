import json

import pytest

COIN = """
import random
from testbed.judges import WordJudge

class Judge(WordJudge):
    coin = random.Random(0)

    def score_one(self, metric, sample):
        return {"value": self.coin.randrange(2)}
"""


def test_repeats_bypass_the_cache_and_find_the_judges_noise(shop):
    (shop.root / "coin.py").write_text(COIN)
    shop.configure(judge={"kind": "python", "target": "coin:Judge"}).frozen().project.eval("app")
    found = json.loads(shop.cli("eval", "app", "--repeat", 4, "--json").stdout)
    noisy, steady = found["spread"]["faithfulness"], found["spread"]["recall@5"]
    assert noisy["judge"] == pytest.approx(0.5 / 40**0.5, rel=0.4)
    assert noisy["suggested_tolerance"] == pytest.approx(2.33 * 2**0.5 * noisy["total"], abs=0.01)
    assert (noisy["system"], steady["total"], len(set(found["run_ids"]))) == (0, 0, 4)
