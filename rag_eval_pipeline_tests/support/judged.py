"""A shop whose judge is behind a server. It can skip the store, which is most of a run's time."""

from rag_eval_pipeline.domain.base import now
from rag_eval_pipeline.domain.cases import Case, GoldenSet, Manifest
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.runs import Run
from rag_eval_pipeline.evaluation.evaluator import Evaluator
from rag_eval_pipeline.evaluation.judging import Judging
from rag_eval_pipeline.gates.rule import decide, run_gate
from rag_eval_pipeline.judges.registry import open_judge
from rag_eval_pipeline_tests.support.corpora import corpus_of
from testbed.shop import Shop, case, fact, page

CORE = ("faithfulness", "correctness", "context_precision", "context_recall")
HALF_SUPPORTED = {
    "question": "What is the fee for item0?",
    "answer": f"{fact(0)} {fact(1)}",
    "contexts": [page(2), page(0)],
    "reference": fact(0),
}
_MANIFEST = Manifest(name="v1", hash="-", frozen_at=now(), snapshot="test", review_rate=0)


class Judged(Shop):
    def __init__(self, root, server, kind="compact", size=6):
        super().__init__(root, size)
        self.server, self.kind = server, kind
        self.cases = [case(n) for n in range(size)]
        self.judge()

    def judge(self, **settings):
        return self.configure(judge=self.server.settings(kind=self.kind, **settings))

    def scores(self, *metrics, **sample):
        """Of one reply; by default `HALF_SUPPORTED`."""
        engine = self.engine()
        rows = {name: engine.policy.table[name] for name in metrics}
        judging = Judging(engine.workspace, open_judge(engine.workspace), rows)
        return judging.score([Sample(id="s", metrics=metrics, **HALF_SUPPORTED | sample)])["s"]

    def score(self, metric="faithfulness", **sample):
        return self.scores(metric, **sample)[metric]

    def run(self, engine=None):
        """A run of `cases` that is not stored."""
        engine = engine or self.engine()
        golden = GoldenSet(manifest=_MANIFEST, cases=list(map(Case.model_validate, self.cases)))
        corpus = corpus_of({f"item{n}.md": page(n) for n in range(self.size)})
        evaluator = Evaluator(engine.workspace, "app", corpus, golden, engine.scorer, engine.policy)
        info = evaluator.begin()
        results = evaluator.score(golden.cases, evaluator.ask(golden.cases))
        return engine.scorer.seal(golden.cases, Run(info=info, results=results))

    def gate_against(self, baseline):
        """The verdict on today's replies, and the overall checks by metric."""
        checks = run_gate(self.engine().policy, baseline, self.run())
        return decide(checks)[0], {check.metric: check for check in checks if check.slice == "all"}


def values(run, metric):
    """Each case's value, or its status where it has none."""
    scores = (result.scores[metric] for result in run.results)
    return [score.status.value if score.value is None else score.value for score in scores]
