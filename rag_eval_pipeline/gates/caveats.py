"""What a verdict says about its own limits, which the report shows in a place of their own."""

from rag_eval_pipeline.domain.runs import FULL, RETRIEVAL_ONLY


def provisional_note(golden: str) -> str:
    return f"Golden {golden} is provisional: nobody has reviewed its cases."


def scope_notes(scope: str, used: int, total: int) -> list[str]:
    """For a gate run that took `used` of `total` cases."""
    notes = []
    if RETRIEVAL_ONLY in scope.split("+"):
        notes.append("Answers were not checked: this run looked only at retrieval and budgets.")
    if used < total:
        notes.append(f"The verdict was clear after {used:,} of {total:,} cases.")
    if scope != FULL:
        notes.append("Only a full gate run can authorise a deploy or a promotion.")
    return notes
