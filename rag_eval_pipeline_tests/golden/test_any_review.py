"""Two reviewers with a clone each do anything in any order, and no decision is lost.

The model knows only who had been shown what. A change is due in the draft, and in any version
frozen from it, until someone who had seen it changes that field or its author undoes it.
"""

import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import count

import dagster as dg
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)

from rag_eval_pipeline import Project, UserError, engine
from rag_eval_pipeline.golden import draft, freezing
from rag_eval_pipeline.golden.reviewing import View
from rag_eval_pipeline.orchestration.last_good import LastingEngine
from rag_eval_pipeline.orchestration.sensors import review_complete
from rag_eval_pipeline.web import views
from rag_eval_pipeline_tests.support import reviewers
from testbed.shop import Shop, case, write_jsonl

CASES = {f"c{n}": case(n) for n in range(2)}
FIELDS = ("question", "reference")
people, case_ids = st.sampled_from(["Ann", "Bob"]), st.sampled_from(list(CASES))
choices = st.sampled_from([*FIELDS, "valid", "invalid"])


@cache
def sensor_context():
    return dg.build_sensor_context(instance=dg.DagsterInstance.ephemeral())


@dataclass(eq=False)
class Act:
    case_id: str
    values: dict
    saw: frozenset = frozenset()
    by: str = "a file"
    at: object = None


@dataclass
class Clone:
    shop: Shop
    acts: set
    undone: set = field(default_factory=set)
    file: dict = field(default_factory=lambda: dict(CASES))
    tabs: dict = field(default_factory=dict)
    sheets: list = field(default_factory=list)
    imported: list = field(default_factory=list)

    def due(self, case_id, name):
        said = [a for a in self.acts - self.undone if a.case_id == case_id and name in a.values]
        return {act.values[name] for act in said if not any(act in other.saw for other in said)}

    def look(self, case_id):
        draft = self.shop.engine().draft()
        return views.shown(draft, View.at(draft, case_id)), frozenset(self.acts - self.undone)


def copy_of(template, root):
    shutil.rmtree(root.parent, ignore_errors=True)
    shutil.copytree(template.root, root)
    shop = Shop.__new__(Shop)
    shop.root, shop.project = root, Project(root)
    return shop


class Reviews(RuleBasedStateMachine):
    def __init__(self, template, met):
        super().__init__()
        first = [
            Act(id_, {"included": True} | {n: row[n] for n in FIELDS}) for id_, row in CASES.items()
        ]
        self.clones = {
            name: Clone(copy_of(template, template.root.parent / name / "shop"), set(first))
            for name in ("Ann", "Bob")
        }
        self.texts, self.met = (f"Text {n}" for n in count()), met

    def edit(self, choice):
        return {choice: next(self.texts)} if choice in FIELDS else {}

    @rule(who=people, case_id=case_ids)
    def open_a_tab(self, who, case_id):
        self.clones[who].tabs[case_id] = self.clones[who].look(case_id)

    @rule(who=people, case_id=case_ids, choice=choices, side=st.sampled_from([0, -1]))
    def decide_in_the_page(self, who, case_id, choice, side):
        clone = self.clones[who]
        shown, saw = clone.tabs.pop(case_id, None) or clone.look(case_id)
        edit = {n: sides[side].value for n, sides in shown.conflicts.items() if n in FIELDS}
        edit = {} if choice == "invalid" else edit | self.edit(choice)
        decide = reviewers.reject if choice == "invalid" else reviewers.accept
        made = decide(clone.shop, case_id, who, shown.revision, **edit)
        clone.acts.add(Act(case_id, edit | {"included": choice != "invalid"}, saw, who, made.at))

    @rule(who=people)
    def undo(self, who):
        clone = self.clones[who]
        with suppress(UserError):
            at = reviewers.undo(clone.shop, who).at
            (act,) = (act for act in clone.acts - clone.undone if (act.by, act.at) == (who, at))
            clone.undone.add(act)
            self.met.add("undo")

    @rule(who=people)
    def export_a_sheet(self, who):
        clone = self.clones[who]
        if clone.shop.engine().draft().waiting:
            rows = reviewers.export_sheet(clone.shop)
            clone.sheets.append((rows, {id_: clone.look(id_) for id_ in rows.keys() & CASES}))

    @rule(who=people, filled=st.fixed_dictionaries(dict.fromkeys(CASES, choices)))
    def import_a_sheet(self, who, filled):
        clone = self.clones[who]
        if not clone.sheets:
            self.export_a_sheet(who)
            return
        rows, looks = clone.sheets.pop(0)
        for id_, (shown, saw) in looks.items():
            edit, kept = self.edit(filled[id_]), filled[id_] != "invalid"
            chosen = {name: rows[id_][name] for name in FIELDS if kept and name in shown.conflicts}
            rows[id_] |= edit | {"decision": "needs-edit" if edit else filled[id_]}
            clone.acts.add(Act(id_, chosen | edit | {"included": kept}, saw, "a sheet"))
        if looks:
            clone.imported.append((rows, f"{next(self.texts)} by {who}", "sheet.csv"))
            reviewers.import_sheet(clone.shop, *clone.imported[-1])
            self.met.add("sheet")

    @rule(who=people, case_id=case_ids, name=st.sampled_from(FIELDS))
    def change_a_file_and_import_it(self, who, case_id, name):
        clone, edit = self.clones[who], self.edit(name)
        clone.file[case_id] = clone.file[case_id] | edit
        path = write_jsonl(clone.shop.root.parent / f"{who}.jsonl", clone.file.values())
        clone.shop.project.import_cases(path)
        files = frozenset(act for act in clone.acts if act.by == "a file")
        clone.acts.add(Act(case_id, edit | {"included": True}, files))

    @rule(who=people)
    def import_everything_again(self, who):
        shop = self.clones[who].shop
        for path in (shop.root / "cases.jsonl", *shop.root.parent.glob(f"{who}.jsonl")):
            done = shop.project.import_cases(path)
            assert (done.added, done.replaced) == (0, 0)
        for sheet in self.clones[who].imported:
            assert reviewers.import_sheet(shop, *sheet) == 0

    @rule(who=people)
    def merge(self, who):
        clone, other = self.clones[who], self.clones["Ann" if who == "Bob" else "Bob"]
        other.shop.commit()
        clone.acts |= other.acts
        clone.undone |= other.undone
        if not reviewers.merge(clone.shop, other.shop.root):
            with suppress(UserError):
                clone.shop.project.freeze()
            clone.shop.commit()
            self.met.add("twin versions")

    @rule(who=people)
    def finish_the_review(self, who):
        self.clones[who].tabs.clear()
        for waiting in self.clones[who].shop.engine().draft().waiting:
            self.decide_in_the_page(who, waiting.id, "valid", 0)
        self.let_the_sensor_freeze(who)

    @rule(who=people)
    def let_the_sensor_freeze(self, who):
        shop = self.clones[who].shop
        if isinstance(
            review_complete(sensor_context(), rag_eval=lambda _: LastingEngine.open(shop.root)),
            dg.RunRequest,
        ):
            shop.project.freeze()
            self.check_frozen(who)

    def check_frozen(self, who):
        clone = self.clones[who]
        frozen = reviewers.frozen_cases(clone.shop)
        for case_id in CASES:
            assert clone.due(case_id, "included") == {case_id in frozen}
            for name in FIELDS if case_id in frozen else ():
                assert clone.due(case_id, name) == {getattr(frozen[case_id], name)}

    @invariant()
    def all_that_is_due_is_shown_and_nothing_else(self):
        for clone in self.clones.values():
            draft = clone.shop.engine().draft()
            for case_id in CASES:
                shown = views.shown(draft, View.at(draft, case_id))
                values = dict(shown.case) | {"included": shown.state != "invalid"}
                for name in ("included", *FIELDS):
                    sides = {side.value for side in shown.conflicts.get(name, ())}
                    assert (sides or {values[name]}) == clone.due(case_id, name)
                if shown.conflicts and shown.state != "invalid":
                    assert draft.tasks[case_id].blocks
                    self.met.add("conflict")

    def teardown(self):
        self.merge("Ann")
        self.finish_the_review("Ann")
        if (shop := self.clones["Ann"].shop).engine().draft().changed:
            shop.project.freeze()
        self.check_frozen("Ann")


@pytest.mark.usefixtures("unchecked_freezes")
def test_every_decision_is_frozen_or_shown_or_replaced_by_one_who_saw_it(tmp_path, monkeypatch):
    # The corpus never changes here, and nothing reads the store. Both take most of the time.
    corpus = Shop(tmp_path / "corpus", size=3).engine().corpus
    for module in (engine, draft):
        monkeypatch.setattr(module, "take_snapshot", lambda workspace, **how: corpus)
    monkeypatch.setattr(freezing, "record_golden", lambda store, golden: None)
    template, met = Shop(tmp_path / "shop", size=3), set()
    template.configure(golden={"review_rate": 1}, settle_seconds=0)
    template.add_cases([case(2)], verified_by="a test")  # so that the set is never empty
    template.add_cases(CASES.values())
    template.commit()
    limits = settings(
        max_examples=10,
        stateful_step_count=25,
        phases=[Phase.generate],
        suppress_health_check=[*HealthCheck],
    )
    run_state_machine_as_test(lambda: Reviews(template, met), settings=limits)
    assert met == {"undo", "sheet", "conflict", "twin versions"}
