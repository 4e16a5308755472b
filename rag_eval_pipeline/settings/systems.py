"""What every entry of `configs` has. Each kind adds its own keys, in `systems/`."""

from typing import ClassVar

from rag_eval_pipeline.settings.base import Section


class SystemSettings(Section):
    kind: str
    compare_to: str | None = None
    """The config whose baseline this one is gated against. By default, its own."""
    watch: tuple[str, ...] = ()
    """Files and folders that are part of the system. A change to one re-runs the config."""
    answer_model: str | None = None
    """The model that writes your system's answers, so that reports can warn if it is the judge."""

    replayed: ClassVar[bool] = False
    """Its replies were made earlier, so it has no index to bring up to date."""

    @property
    def most_contexts(self) -> int | None:
        """Where the settings limit how many contexts a reply has."""
        return None
