"""One project as a command sees it: its settings and the places where its state is kept."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from time import time

from filelock import FileLock

from rag_eval_pipeline.domain.errors import UserError, suggest
from rag_eval_pipeline.domain.progress import Progress, silent
from rag_eval_pipeline.domain.spending import Meter
from rag_eval_pipeline.settings.loading import FILE_NAME, SettingsFile
from rag_eval_pipeline.settings.project import Settings
from rag_eval_pipeline.settings.schema import SCHEMA_FILE
from rag_eval_pipeline.settings.systems import SystemSettings
from rag_eval_pipeline.store.cache import Cache
from rag_eval_pipeline.store.database import Store
from rag_eval_pipeline.store.files import drafts_in

_LONGEST_WRITE = 600  # seconds
STATE = ".rag-eval"
OWN_FILES = (
    FILE_NAME,
    STATE,
    "golden",
    "baselines",
    "labels.jsonl",
    "calibrations.jsonl",
    SCHEMA_FILE,
)


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: Settings
    source: SettingsFile
    records: Path
    """Holds `golden/` and `baselines/`: what people decided, which wins over the store."""
    progress: Progress = silent
    meter: Meter = field(default_factory=Meter)
    """Counts, and may cap, what this command spends on model endpoints."""

    @cached_property
    def state(self) -> Path:
        """The folder for all that git should not keep."""
        folder = self.root / STATE
        folder.mkdir(exist_ok=True)
        if not (ignore := folder / ".gitignore").exists():
            ignore.write_text("*\n")
        return folder

    @cached_property
    def store(self) -> Store:
        return Store(self.state / "store.duckdb")

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.state / "cache")

    @cached_property
    def records_lock(self) -> FileLock:
        """Held while a file in `golden/` or `baselines/` is read in order to be rewritten."""
        return FileLock(self.state / "records.lock")

    @cached_property
    def deploy_lock(self) -> FileLock:
        """Held from the last look at a verdict until its release is recorded."""
        return FileLock(self.state / "deploy.lock")

    def clear_drafts(self) -> None:
        """Remove the `.tmp` files of killed commands. A live writer of records holds their lock."""
        drafts = [*drafts_in(self.root / "golden"), *drafts_in(self.root / "baselines")]
        for name in ("labels.jsonl", "calibrations.jsonl"):
            drafts += drafts_in(self.root, name)
        # `Timeout` is an `OSError`. Other files are written without a lock, but within moments.
        with suppress(OSError):
            old = [d for d in drafts_in(self.root) if time() - d.stat().st_mtime > _LONGEST_WRITE]
            if drafts or old:
                with self.records_lock.acquire(blocking=False):
                    for draft in drafts + old:
                        draft.unlink(missing_ok=True)

    def path(self, setting: str) -> Path:
        return self.root / Path(setting).expanduser()

    def config(self, name: str) -> SystemSettings:
        if name not in self.settings.configs:
            raise UserError(f"There is no config '{name}'. {suggest(name, self.settings.configs)}")
        return self.settings.configs[name]
