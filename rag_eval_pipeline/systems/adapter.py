"""What a kind of system has to say about itself. Nothing else knows one kind from another."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple, cast

from pydantic import Field

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.corpus.sources import corpus_source
from rag_eval_pipeline.domain.base import digest
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.domain.documents import Document, Snapshot
from rag_eval_pipeline.domain.protocols import System
from rag_eval_pipeline.domain.provenance import Fingerprint
from rag_eval_pipeline.settings.base import Command
from rag_eval_pipeline.settings.plugins import module_files
from rag_eval_pipeline.settings.systems import SystemSettings
from rag_eval_pipeline.store.cache import Cache
from rag_eval_pipeline.store.git import GitError
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.asking import FunctionRespondent, Respondent
from rag_eval_pipeline.systems.commands import run_command
from rag_eval_pipeline.systems.fingerprints import code_hash, file_hashes

_NOT_THE_SYSTEM = {"compare_to", "answer_model"}


class Setup(NamedTuple):
    workspace: Workspace
    config: str
    corpus: Corpus
    cases: Sequence[Case]
    """Every case that the system may be asked, in one batch or in several."""


class SystemAdapter(SystemSettings):
    """A kind of system. A subclass's fields are its settings.

    `connect`, `watched` and `cacheable` are for yours to override. The rest is private.
    """

    cacheable: ClassVar[bool] = False
    """Its replies follow from its settings, its watched files and the corpus. Otherwise it is
    asked in every run, and the project's code counts as part of it."""
    runs_here: ClassVar[bool] = True
    """Its code runs on the machine that evaluates."""

    def connect(self, root: Path, documents: Mapping[str, Document]) -> System:
        """The function that answers, for the project in `root` and its corpus."""
        raise NotImplementedError(f"{type(self).__name__} needs a `connect` method")

    def watched(self, root: Path) -> list[str]:
        """The files and folders whose content is part of the system, from `root`."""
        return [*self.watch, *(module_files(self.kind, root) if ":" in self.kind else ())]

    def open(self, setup: Setup) -> Respondent:
        root, documents = setup.workspace.root, setup.corpus.documents
        return FunctionRespondent(lambda: self.connect(root, documents), self.reply_cache(setup))

    def reply_cache(self, setup: Setup, version: int = 0) -> Cache | None:
        if not self.cacheable:
            return None
        key = digest(version, self.fingerprint(setup.workspace).id, setup.corpus.snapshot.id)
        return setup.workspace.cache.section("replies").section(key)

    def fingerprint(self, workspace: Workspace, *, code: bool = True) -> Fingerprint:
        """Without `code`, only what the settings name."""
        settings = self.model_dump(mode="json", exclude=_NOT_THE_SYSTEM, exclude_none=True)
        files = file_hashes(workspace, self.watched(workspace.root))
        try:
            found = code_hash(workspace, files) if code and not self.cacheable else None
        except GitError as error:
            return Fingerprint(settings=settings, files=files, unread=str(error))
        return Fingerprint(settings=settings, files=files, code=found)

    def rebuild(self, workspace: Workspace, name: str, snapshot: Snapshot) -> bool:
        """Bring its index up to date, and say whether it has a way to."""
        return False

    @property
    def answer_models(self) -> list[str]:
        return list(filter(None, [self.answer_model]))

    @property
    def secrets(self) -> list[str]:
        """The environment variables that it needs."""
        return []

    @property
    def embedded_models(self) -> list[str]:
        return []

    @property
    def promises_answers(self) -> bool:
        return False

    def mistakes(self, cases: Sequence[Case]) -> list[str]:
        """What is wrong with its settings for these cases, although it can be asked."""
        return []

    def setting_for(self, part: str) -> str:
        """Where to look when the `question`, `contexts` or `answer` goes astray."""
        return "that it reads the question" if part == "question" else f"the reply's `{part}`"


class LiveConfig(SystemAdapter):
    """A system of your own, which is asked afresh in every run."""

    prepare: Command = ()
    """Run once before a run's first question, without a shell, to rebuild your index."""
    timeout_seconds: float = Field(default=60, gt=0)
    """For one question."""

    def rebuild(self, workspace: Workspace, name: str, snapshot: Snapshot) -> bool:
        if not self.prepare:
            return False
        told = {
            "RAG_EVAL_CONFIG": name,
            "RAG_EVAL_CORPUS": str(corpus_source(workspace).path or ""),
            "RAG_EVAL_CORPUS_VERSION": snapshot.id,
        }
        what = f"The `prepare` of '{name}'"
        run_command(
            self.prepare, workspace.root, told, what=what, otherwise="nothing was evaluated"
        )
        return True


def adapter_of(workspace: Workspace, config: str) -> SystemAdapter:
    return cast(SystemAdapter, workspace.config(config))
