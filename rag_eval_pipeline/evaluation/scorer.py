"""Scoring replies: every metric on every case."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from rag_eval_pipeline.domain.base import SCHEMA_VERSION, digest
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.protocols import Sample
from rag_eval_pipeline.domain.replies import Reply
from rag_eval_pipeline.domain.runs import (
    CaseResult,
    Identity,
    Run,
    RunInfo,
    Scoring,
    Shown,
    declared,
    gives_answers,
    sources_shown,
)
from rag_eval_pipeline.domain.scores import Score
from rag_eval_pipeline.evaluation.judging import Judging
from rag_eval_pipeline.judges.registry import open_judge
from rag_eval_pipeline.judges.remote import served_model
from rag_eval_pipeline.metrics import scoring
from rag_eval_pipeline.metrics.metric import Metric
from rag_eval_pipeline.metrics.refusals import has_abstained
from rag_eval_pipeline.store.workspace import Workspace


class Scorer:
    """Works from results alone, without the corpus, so a baseline's replies can be scored again."""

    def __init__(self, workspace: Workspace, metrics: Sequence[Metric]) -> None:
        self._workspace = workspace
        self.metrics = {metric.name: metric for metric in metrics}

    @property
    def scoring(self) -> Scoring:
        settings = self._workspace.settings
        rules = digest(SCHEMA_VERSION, settings.refusal_phrases, settings.golden.verified_weight)
        rules = digest(rules, settings.addresses) if settings.addresses else rules
        judged = {name for name, metric in self.metrics.items() if metric.judge_reads}
        own = self._judging.own if judged else {}
        return Scoring(
            judge=self._judging.judge.identity() if judged - own.keys() else {},
            rules=rules,
            version=scoring.VERSION,
            definitions={name: judge.identity() for name, judge in own.items()},
            runtime=self._judging.runtime if judged else {},
        )

    def score(
        self,
        cases: Sequence[Case],
        results: Sequence[CaseResult],
        *,
        fresh: bool = False,
        beside: Sequence[CaseResult] = (),
    ) -> tuple[CaseResult, ...]:
        """`results` with today's weights and scores, whatever they held before.

        With `fresh` the judge is really asked again, and nothing is read from or put in the cache.
        `beside` is the rest of the run, which shows what a missing answer or context means.
        """
        by_id = {case.id: case for case in cases}
        shown = sources_shown([*beside, *results])
        results = [self._read(by_id[result.case_id], result, shown) for result in results]
        results = self._with_refusals(by_id, results, fresh)
        if answers := gives_answers([*beside, *results]):
            results = [_silence_as_refusal(result) for result in results]
        cites = any(m.of_citations for m in self.metrics.values()) and scoring.gives_citations(
            [*beside, *results]
        )
        direct = [self._without_judge(by_id[r.case_id], r, answers, cites) for r in results]
        samples = [
            _sample(by_id[result.case_id], result, missing)
            for result, scores in zip(results, direct, strict=True)
            if (missing := tuple(name for name, score in scores.items() if score is None))
        ]
        judged = self._judge(samples, results, fresh)
        return tuple(
            result.model_copy(update={"scores": scores | judged.get(result.case_id, {})})
            for result, scores in zip(results, direct, strict=True)
        )

    def is_current(self, run: Run) -> bool:
        """Whether a run was scored as it would be today."""
        return self.difference(run) is None

    def difference(self, run: Run) -> str | None:
        """What has changed since a run was scored, as a clause."""
        return self._difference(run.info.scoring, run.info.metrics)

    def _difference(self, then: Scoring, metrics: Sequence[str]) -> str | None:
        now = self.scoring
        if now.judge and not _same(then.judge, now.judge):
            return _how_changed(then.judge, now.judge, "the judge changed")
        if now.judge and then.runtime and then.runtime != (here := self._judging.judge.runtime()):
            return f"the judge ran with {_spelt(then.runtime)}, and here runs with {_spelt(here)}"
        if added := [name for name in self.metrics if name not in metrics]:
            return f"{added[0]} is a new metric"
        for name, identity in now.definitions.items():
            if not _same(old := then.definitions.get(name, {}), identity):
                return _how_changed(old, identity, f"the definition of {name} changed")
        return (
            None
            if (then.rules, then.version) == (now.rules, now.version)
            else "the scoring rules changed"
        )

    def rescore(self, cases: Sequence[Case], run: Run) -> Run:
        if self.awaits_a_reply(run):
            # One case tells which model is served, and may spare the rest.
            verdicts = [r for r in run.results if any(s.claims for s in r.scores.values())]
            self.score(cases, verdicts[:1] or run.results[:1])
            if self.is_current(run):
                return run
        results = self.score(cases, run.results)
        return self._stamped(run.info.model_copy(update={"scoring": self.scoring}), results)

    def awaits_a_reply(self, run: Run) -> bool:
        """The run is current if the same model is still served, which nothing here has yet seen."""
        then, now = run.info.scoring, self.scoring
        unheard = not any(map(served_model, (now.judge, *now.definitions.values())))
        definitions = {name: declared(identity) for name, identity in then.definitions.items()}
        bare = then.model_copy(update={"judge": declared(then.judge), "definitions": definitions})
        return unheard and not self.is_current(run) and not self._difference(bare, run.info.metrics)

    def seal(self, cases: Sequence[Case], run: Run) -> Run:
        """A run that this scorer just scored, under the judge as its replies showed it to be."""
        if any(metric.judge_reads for metric in self.metrics.values()) and self._judging.changed:
            return self.rescore(cases, run)
        return self._stamped(run.info, run.results)

    def _stamped(self, info: RunInfo, results: tuple[CaseResult, ...]) -> Run:
        scoring = self.scoring
        if not scoring.runtime:  # nothing was judged here, as where shards are put together
            scoring = scoring.model_copy(update={"runtime": info.scoring.runtime})
        today = {"scoring": scoring, "metrics": tuple(self.metrics)}
        return Run(info=info.model_copy(update=today), results=results)

    @cached_property
    def _judging(self) -> Judging:
        return Judging(self._workspace, open_judge(self._workspace), self.metrics)

    def _judge(
        self, samples: Sequence[Sample], results: Sequence[CaseResult], fresh: bool
    ) -> dict[str, dict[str, Score]]:
        """A judge that stands in for labels sees an agent's steps as they do: rank by rank."""
        agents = {r.case_id: reply for r in results if (reply := r.attempt.reply) and reply.steps}
        flat, ranked = list[Sample](), list[Sample]()
        for sample in samples:
            reply = agents.get(sample.id)
            own = tuple(n for n in sample.metrics if reply and self.metrics[n].from_labels)
            if reply and own:
                ranked.append(
                    sample.model_copy(update={"metrics": own, "contexts": _by_rank(reply)})
                )
            if rest := tuple(name for name in sample.metrics if name not in own):
                flat.append(sample.model_copy(update={"metrics": rest}))
        judged: dict[str, dict[str, Score]] = {}
        for batch in filter(None, (flat, ranked)):
            for case_id, scores in self._judging.score(batch, fresh=fresh).items():
                judged.setdefault(case_id, {}).update(scores)
        return judged

    def _read(self, case: Case, result: CaseResult, shown: Shown) -> CaseResult:
        settings, reply = self._workspace.settings, result.attempt.reply
        if shown == "links" and any(item.chunk_id for item in case.relevant_evidence):
            shown = "chunk_ids"
        return result.model_copy(
            update={
                "shown": shown,
                "weight": settings.golden.verified_weight if case.human_verified else 1.0,
                "abstained": reply is not None and has_abstained(reply, settings.refusal_phrases),
            }
        )

    def _with_refusals(
        self, cases: Mapping[str, Case], results: Sequence[CaseResult], fresh: bool
    ) -> Sequence[CaseResult]:
        """A judge that reads the answers anyway is asked about those that may be refusals."""
        if not any("answer" in m.judge_reads and not m.definition for m in self.metrics.values()):
            return results
        unsaid = [
            _sample(cases[r.case_id], r, ())
            for r in results
            if r.attempt.reply and r.attempt.reply.abstained is None and not r.abstained
        ]
        found = self._judging.refusals(unsaid, fresh=fresh)
        return [
            r.model_copy(update={"abstained": True}) if r.case_id in found else r for r in results
        ]

    def _without_judge(
        self, case: Case, result: CaseResult, answers: bool, cites: bool
    ) -> dict[str, Score | None]:
        labels = self._workspace.settings.judge.embedded
        return {
            name: scoring.score_without_judge(
                metric,
                case,
                result,
                system_answers=answers,
                system_cites=cites,
                prefer_labels=labels,
            )
            for name, metric in self.metrics.items()
        }


def _same(then: Identity, now: Identity) -> bool:
    """A run that names no served model holds no score of one, so it fits whichever serves now."""
    return then in (now, declared(now))


def _how_changed(then: Identity, now: Identity, otherwise: str) -> str:
    old, new = served_model(then), served_model(now)
    if old and new and old != new and declared(then) == declared(now):
        return f"the judge's endpoint now serves {new} in place of {old}"
    return otherwise


def _spelt(runtime: Identity) -> str:
    return " and ".join(f"{name} {value}".lower() for name, value in runtime.items())


def _silence_as_refusal(result: CaseResult) -> CaseResult:
    """A system that answers some questions cannot escape the hard ones by saying nothing."""
    reply = result.attempt.reply
    silent = reply is not None and reply.answer is None
    return result.model_copy(update={"abstained": True}) if silent else result


def _by_rank(reply: Reply) -> tuple[str, ...]:
    pairs = list(zip(reply.ranks, reply.passages, strict=True))
    ranks = range(1, max(reply.ranks, default=0) + 1)
    return tuple("\n\n".join(text for at, text in pairs if at == rank) for rank in ranks)


def _sample(case: Case, result: CaseResult, metrics: tuple[str, ...]) -> Sample:
    reply = result.attempt.reply
    return Sample(
        id=case.id,
        metrics=metrics,
        question=case.question,
        history=case.history,
        reference=case.reference,
        alternatives=case.alternatives,
        answer=reply.answer if reply else None,
        contexts=reply.passages if reply else (),
    )
