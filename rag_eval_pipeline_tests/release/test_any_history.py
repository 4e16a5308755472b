"""Whatever is edited between gates, and by whichever front, only an unchanged full pass deploys."""

from random import Random

import dagster as dg
import pytest

from rag_eval_pipeline import Refused
from rag_eval_pipeline.orchestration import DEPLOYMENT, build_definitions
from testbed.shop import Shop, case, write_jsonl

APP = "from helper import find\n\ndef answer(question):\n    return find(question)\n"
HELPER = """
from pathlib import Path

def find(question):
    return [Path("docs", question.split()[-1][:-1] + ".md").read_text()]
"""
FILES = {
    "corpus": "docs/spare.md",
    "watched file": "prompts/.system",
    "code": "helper.py",
    "model folder": "model/README.md",
}
SHARED = {"corpus", "config", "judge", "gates", "baseline", "golden version"}
RESTS_ON = {"app": SHARED | {"watched file", "code"}, "dense": SHARED | {"model folder"}}
EDITS = sorted(RESTS_ON["app"] | RESTS_ON["dense"])


class History:
    """A project, beside a model of it. Most edits are undone by the next of their kind."""

    def __init__(self, root, random):
        from sentence_transformers import SentenceTransformer
        from sentence_transformers.sentence_transformer.modules import BoW

        self.shop, self.random = Shop(root, size=3), random
        self.state, self.passed, self.outcomes = dict.fromkeys(EDITS, 0), {}, set()
        words = BoW(vocab=["item0", "item1", "item2", "spare"])
        SentenceTransformer(modules=[words]).save(str(root / "model"), create_model_card=False)
        (root / "prompts").mkdir()
        for name in FILES.values():
            (root / name).write_text(HELPER if name == "helper.py" else "A spare line.\n")
        (root / "app.py").write_text(APP)
        self.configure().promoted()

    def configure(self):
        watch = ["docs/item0.md"] if self.state["config"] else []
        app = {"kind": "python", "target": "app:answer", "watch": ["prompts/", *watch]}
        dense = {
            "kind": "builtin",
            "retriever": "dense",
            "embedding_model": "model",
            "watch": watch,
        }
        judge = ["WordJudge", "HarshJudge"][self.state["judge"]]
        return self.shop.configure(
            configs={"app": app, "dense": {**dense, "compare_to": "app"}},
            judge={"kind": "python", "target": f"testbed.judges:{judge}"},
            gates={"context_recall": {"tolerance": [0.02, 0.03][self.state["gates"]]}},
            deploy={"configs": list(RESTS_ON)},
        )

    def edit(self, what):
        root, project, state = self.shop.root, self.shop.project, self.state
        state[what] = state[what] + 1 if what in ("baseline", "golden version") else 1 - state[what]
        if file := FILES.get(what):
            text = (root / file).read_text()
            (root / file).write_text(f"{text}# edited\n" if state[what] else text[:-9])
        elif what == "baseline":
            project.promote("app", reason="a test")
        elif what == "golden version":
            new = {**case(0), "id": f"n{state[what]}", "question": f"{state[what]}: and item0?"}
            project.import_cases(
                write_jsonl(root.parent / "new.jsonl", [new]), verified_by="a test"
            )
            project.promote("app", golden=project.freeze().golden.manifest.name)
        else:
            self.configure()

    def gate(self, config):
        in_dagster = self.random.random() < 0.3
        assert (
            self.launch("evaluate", config) if in_dagster else self.shop.project.gate(config).passed
        )
        self.passed[config] = self.basis(config)

    def deploy(self, config):
        try:
            if in_dagster := self.random.random() < 0.3:
                deployed = self.launch("release", config, asset_selection=[DEPLOYMENT])
            else:
                deployed = bool(self.shop.project.deploy(config))
        except Refused:
            deployed = False
        assert deployed == (self.passed.get(config) == self.basis(config)), (config, self.state)
        self.outcomes.add((in_dagster, deployed))

    def basis(self, config):
        return {part: self.state[part] for part in RESTS_ON[config]}

    def launch(self, job, config, **options):
        chosen = build_definitions(self.shop.project).resolve_job_def(job)
        with dg.DagsterInstance.ephemeral() as instance:
            options |= {"instance": instance, "partition_key": config, "raise_on_error": False}
            return chosen.execute_in_process(**options).success


@pytest.mark.parametrize(("seed", "in_git"), [(1, False), (2, True)])
def test_deploy_succeeds_exactly_when_nothing_changed_since_a_full_pass(tmp_path, seed, in_git):
    history = History(tmp_path / "shop", random := Random(seed))
    if in_git:
        history.shop.commit()
    for what in random.sample(EDITS, len(EDITS)):
        # Each kind of edit meets a pass that holds, so that no other can hide it.
        config = random.choice([name for name, parts in RESTS_ON.items() if what in parts])
        if history.passed.get(config) != history.basis(config):
            history.gate(config)
        history.edit(what)
        history.deploy(config)
        match random.choice(["undo", "undo", "another edit", "part of a gate"]):
            case "undo":
                history.edit(what)
            case "another edit":
                history.edit(random.choice(EDITS))
            case _:
                assert history.shop.project.gate(config, fast=True).passed
        for name in RESTS_ON:
            history.deploy(name)
    assert len(history.outcomes) == 4
