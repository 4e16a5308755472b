"""Whether the gate stops, on the local judge's scores, what it stops on people's labels.

Each ordered pair of real systems is a baseline and a candidate, on the held-out groups.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations

from benchmarks.labelled_sets import column, judge, load, workspace
from rag_eval_pipeline.calibration.measuring import passes
from rag_eval_pipeline.domain.replies import Attempt
from rag_eval_pipeline.domain.runs import CaseResult
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.domain.verdicts import Check
from rag_eval_pipeline.gates.comparison import compare
from rag_eval_pipeline.gates.policy import Rule
from rag_eval_pipeline.metrics.table import MetricTable
from rag_eval_pipeline.settings.gates import GateSettings

_LIMITS = GateSettings.model_validate({"tolerance": 0.05})


def check(rule: Rule, scores: Mapping[str, Score], cases: Sequence[str], *systems: str) -> Check:
    metric = rule.metric
    baseline, candidate = (
        [
            CaseResult(
                attempt=Attempt(case_id=c), type="factual", scores={metric.name: scores[c + system]}
            )
            for c in cases
        ]
        for system in systems
    )
    return compare(rule, baseline, candidate)


def tally(name: str) -> dict[str, Counter[tuple[str, str]]]:
    """People's verdicts with the gate's, and with those of the mean score alone."""
    replies, system_of = load(name), column(name, "system")
    judged = dict(zip((r.name for r in replies), judge([r.sample for r in replies]), strict=True))
    labels = {reply.name: Score(value=reply.label) for reply in replies}
    whole = {reply: Score(value=passes(score)) for reply, score in judged.items()}
    cases = sorted({reply.removesuffix(system_of[reply]) for reply in labels})
    metric = MetricTable(workspace().settings)[replies[0].sample.metrics[0]]
    rule = Rule(metric, _LIMITS, workspace().settings.judge.sensitivity(metric.name))
    mean = Rule(replace(metric, dilutes=False), _LIMITS)
    found: dict[str, Counter[tuple[str, str]]] = {
        "the gate": Counter(),
        "the mean alone": Counter(),
    }
    drops = []
    for pair in permutations(sorted(set(system_of.values())), 2):
        shared = [case for case in cases if all(case + system in labels for system in pair)]
        people, alone = check(mean, labels, shared, *pair), check(mean, judged, shared, *pair)
        found["the gate"][people.decision, check(rule, judged, shared, *pair).decision] += 1
        found["the mean alone"][people.decision, alone.decision] += 1
        if people.decision == "blocked":
            drops.append([c.delta or 0 for c in (people, check(mean, whole, shared, *pair), alone)])
    true, noisy, diluted = map(sum, zip(*drops, strict=True))
    print(
        f"{name}: of the drops that people block, "
        f"whole answers show {noisy / true:.0%}, the mean {diluted / true:.0%}"
    )
    return found


def main() -> None:
    for name in ("EVOUNA", "RAGTruth QA", "MTRAG"):
        for title, counts in tally(name).items():
            agree = sum(n for (a, b), n in counts.items() if (a == "pass") == (b == "pass"))
            print(f"  {title}: agrees on stopping in {agree} of {counts.total()}")
            print(
                "   ",
                "; ".join(f"people {a}, gate {b}: {n}" for (a, b), n in sorted(counts.items())),
            )


if __name__ == "__main__":
    main()
