"""What is not as it was when the baseline was made."""

import json
from collections.abc import Iterator, Mapping, Sequence

from rag_eval_pipeline.domain.runs import Fingerprint, RunInfo
from rag_eval_pipeline.store.database import Store
from rag_eval_pipeline.store.snapshots import corpus_diff

_NAMED = 5
_LONGEST_VALUE = 60


def differences(store: Store, baseline: RunInfo, run: RunInfo) -> tuple[str, ...]:
    found = list(_system(baseline.fingerprint, run.fingerprint))
    if baseline.snapshot != run.snapshot:
        line = f"corpus: snapshot {baseline.snapshot} is now {run.snapshot}"
        if diff := corpus_diff(store, baseline.snapshot, run.snapshot):
            line = f"corpus: {diff} ({_some([*diff.changed, *diff.removed, *diff.added])})"
        found.insert(0, line)
    return tuple(found)


def changed_keys(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


def _system(old: Fingerprint, new: Fingerprint) -> Iterator[str]:
    keys = changed_keys(old.settings, new.settings)
    # Between two kinds of system, every other setting differs as well.
    if moves := [
        f"{key} from {_value(old.settings.get(key))} to {_value(new.settings.get(key))}"
        for key in (["kind"] if "kind" in keys else keys)
    ]:
        yield f"settings: {', '.join(moves)}"
    if files := changed_keys(old.files, new.files):
        yield f"watched files: {_some(files)}"
    if old.code and new.code and old.code != new.code:
        yield "code: the repository's files"


def _value(value: object) -> str:
    text = "unset" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
