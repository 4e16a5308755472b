"""What each file of a corpus held when it was last read, so that only changed ones are parsed."""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from time import time_ns

from rag_eval_pipeline.corpus.conversion import converter_version
from rag_eval_pipeline.corpus.readers import Skipped, bytes_of, page_of
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.documents import Document
from rag_eval_pipeline.store.cache import code_id
from rag_eval_pipeline.store.snapshots import holds_snapshot
from rag_eval_pipeline.store.tree import walk
from rag_eval_pipeline.store.workspace import Workspace

# A file system's clock may tick as seldom as every 2 s, and a second write in one tick leaves no
# trace. So the times of a file that was written this lately are not relied on.
_SETTLING_NS = 3 * 10**9
_KEY, _UNKNOWN = "files", ":::"


@dataclass
class Reading:
    digests: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    documents: dict[str, Document] = field(default_factory=dict)
    """Those that were parsed. The store has the others."""
    remember: Callable[[str], None] = lambda snapshot_id: None
    """Called once the store has them all."""

    @classmethod
    def of(cls, items: Iterable[Document | Skipped]) -> "Reading":
        reading = cls()
        for item in items:
            reading.add(item)
        return reading

    def add(self, item: Document | Skipped) -> None:
        if isinstance(item, Skipped):
            self.skipped[item.name] = item.reason
        else:
            self.documents[item.id], self.digests[item.id] = item, item.digest


def look_at(workspace: Workspace, path: Path, quick: bool) -> Reading:
    """The listing has `stamp:hash of the bytes:digest:why it was skipped` for each file."""
    cache, code = workspace.cache.section("documents"), digest(code_id(), converter_version())
    before, after, found = _listing(workspace, code), {}, Reading()
    settled = time_ns() - _SETTLING_NS
    for name, file in walk(path, workspace.root):
        stat = os.stat(file)  # before the bytes, so that a write between the two is seen next time
        stamp = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
        old_stamp, content, held, reason = before.get(name, _UNKNOWN).split(":", 3)
        if not (quick and stamp == old_stamp):
            data, old_content = bytes_of(name, file), content
            content = sha256(data).hexdigest()[:32] if isinstance(data, bytes) else ""
            if content != old_content or not content:
                found.add(page_of(name, data, cache))
                held, reason = found.digests.get(name, ""), found.skipped.get(name, "")
        (found.digests if held else found.skipped)[name] = held or reason
        stamp = stamp if max(stat.st_mtime_ns, stat.st_ctime_ns) < settled else ""
        after[name] = f"{stamp}:{content}:{held}:{reason}"
    if after != before:
        found.remember = lambda id_: cache.put_bytes(_KEY, json.dumps([code, id_, after]).encode())
    return found


def _listing(workspace: Workspace, code: str) -> dict[str, str]:
    """Of no use without the store that has its documents."""
    with suppress(ValueError):
        kept = workspace.cache.section("documents").get_bytes(_KEY)
        made_by, snapshot_id, files = json.loads(kept or b"")
        if made_by == code and holds_snapshot(workspace.store, snapshot_id):
            return dict(files)
    return {}
