"""Stand-in judges, which come in by the same door as a user's."""

import re


def words(text):
    return set(re.findall(r"\w+", text.lower()))


def holds(whole, part):
    return float(words(part) <= words(whole))


class WordJudge:
    """A text is supported where all its words are. It fails on an answer that holds JUDGE_FAILS."""

    def identity(self):
        return {"model": type(self).__name__}

    def score(self, samples):
        for sample in samples:
            scores = {name: self.score_one(name, sample) for name in sample.metrics}
            yield {"id": sample.id, "scores": scores}

    def score_one(self, metric, sample):
        contexts = " ".join(sample.contexts)
        if "JUDGE_FAILS" in (sample.answer or ""):
            return {"status": "judge_error", "reason": "the judge choked"}
        if metric == "faithfulness":
            return {"value": holds(contexts, sample.answer)}
        if metric == "correctness":
            return {"value": holds(sample.answer, sample.reference)}
        return {"value": holds(contexts, sample.reference)}


class HarshJudge(WordJudge):
    def score_one(self, metric, sample):
        return {"value": super().score_one(metric, sample)["value"] / 2}


class WildJudge(WordJudge):
    def score_one(self, metric, sample):
        wild = [{"value": 5}, {"value": -1}, {"value": float("nan")}, {"status": "not_applicable"}]
        return wild[int(sample.id[1:]) % len(wild)]


class LongWindedJudge(WordJudge):
    """As if each answer had 25 claims, of which one at most could be unsupported."""

    def score_one(self, metric, sample):
        return {"value": (24 + super().score_one(metric, sample)["value"]) / 25}
