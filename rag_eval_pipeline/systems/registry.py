"""From a config's settings to something that can be asked."""

from collections.abc import Sequence

from rag_eval_pipeline.corpus.corpus import Corpus
from rag_eval_pipeline.domain.cases import Case
from rag_eval_pipeline.store.workspace import Workspace
from rag_eval_pipeline.systems.answering import AnsweringRespondent
from rag_eval_pipeline.systems.asking import Respondent
from rag_eval_pipeline.systems.builtin import BuiltinRespondent
from rag_eval_pipeline.systems.python import PythonRespondent
from rag_eval_pipeline.systems.recorded import RecordedRespondent


def open_system(
    workspace: Workspace, name: str, corpus: Corpus, golden: Sequence[Case]
) -> Respondent:
    """`golden` is every case that it may be asked, in one batch or in several."""
    config = workspace.config(name)
    match config.kind:
        case "builtin" if config.endpoint:
            alone = config.model_copy(update={"answerer": None})
            retriever = BuiltinRespondent(alone, corpus, workspace)
            return AnsweringRespondent(retriever, config.endpoint, workspace, name)
        case "builtin":
            return BuiltinRespondent(config, corpus, workspace)
        case "python":
            return PythonRespondent(config, workspace.root)
        case "http":
            from rag_eval_pipeline.systems.http import HttpRespondent

            return HttpRespondent(config)
        case "recorded":
            return RecordedRespondent(workspace.path(config.path), golden)
