"""A stand-in judge that names claims, and a service whose replies a test can script."""

import json
import re

SERVICE = """
import json
from pathlib import Path

def answer(question):
    script = Path(__file__).with_name("script.json")
    waiting = json.loads(script.read_text())
    reply = waiting[question].pop(0) if len(waiting[question]) > 1 else waiting[question][0]
    script.write_text(json.dumps(waiting))
    if reply is None:
        raise RuntimeError("down")
    return reply
"""


class ClaimJudge:
    """Each sentence is a claim, which holds if it is a copy."""

    def identity(self):
        return {"model": "<u>copies</u>"}

    def score(self, samples):
        for sample in samples:
            scores = {name: self.score_one(name, sample) for name in sample.metrics}
            yield {"id": sample.id, "scores": scores}

    def score_one(self, metric, sample):
        said, source = sample.answer, " ".join(sample.contexts)
        if metric != "faithfulness":
            said, source = sample.reference, sample.answer if metric == "correctness" else source
        claims = [
            {"text": text, "supported": text in source, "passage": source}
            for text in re.split(r"(?<=\.)\s+", re.sub(r" \[\d+\]", "", said))
        ]
        return {"value": sum(c["supported"] for c in claims) / len(claims), "claims": claims}


CLAIM_JUDGE = {"kind": "python", "target": f"{__name__}:ClaimJudge"}
SCRIPTED = {"kind": "python", "target": "scripted:answer"}


def script(shop, replies):
    """By question, the replies that the config `SCRIPTED` gives in turn. The last one stays."""
    (shop.root / "scripted.py").write_text(SERVICE)
    (shop.root / "script.json").write_text(json.dumps(replies))
