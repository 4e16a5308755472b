"""Where other tools keep each field of a case, and the headings that people give them."""

from dataclasses import dataclass

NAMES = {
    "id": "id case_id question_id query_id _id qid",
    "question": "question user_input input query questions messages inputs prompt",
    "history": "history chat_history conversation_history",
    "reference": "reference references ground_truth ground_truths expected_output "
    "reference_answer expected_answer reference_outputs",
    "alternatives": "alternatives",
    "evidence": "evidence",
    "quote": "quote",
    "passages": "reference_contexts ground_truth_context reference_context",
    "doc_id": "doc_id doc_ids",
    "chunk_id": "reference_context_ids chunk_ids chunk_id",
    "type": "type question_type evolution_type synthesizer_name",
    "tags": "tags tag",
    "vars": "vars variables metadata",
    "must_pass": "must_pass",
    "split": "split",
    "origin": "origin",
    "answer": "response actual_output",
    "contexts": "retrieved_contexts retrieval_context",
}
"""Every field, with its usual headings. The last two are a system's reply."""
HEADINGS = {field: tuple(names.split()) for field, names in NAMES.items()}


@dataclass(frozen=True)
class Layout:
    tool: str
    marks: tuple[str, ...]
    """The paths that tell a file of this tool."""
    fields: dict[str, str]
    """What its headings do not say. An empty path leaves a field out."""


_TURN = "conversationTurns[-1]"
LAYOUTS = (
    Layout(
        "Giskard",
        ("reference_answer", "metadata.question_type"),
        {"type": "metadata.question_type", "tags": "metadata.topic", "vars": "", "doc_id": ""},
    ),
    Layout("AutoRAG", ("retrieval_gt",), {"doc_id": "retrieval_gt", "reference": "generation_gt"}),
    Layout("DeepEval", ("input", "actual_output"), {"passages": "context"}),
    Layout("Langfuse", ("input", "expected_output", "dataset_id"), {"vars": ""}),
    Layout(
        "LangSmith experiment",
        ("inputs", "outputs", "reference_outputs"),
        {"reference": "reference_outputs", "answer": "outputs", "vars": ""},
    ),
    Layout("LangSmith", ("inputs", "outputs"), {"reference": "outputs", "vars": ""}),
    Layout("LlamaIndex", ("query", "query_by"), {"passages": "reference_contexts"}),
    Layout(
        "promptfoo",
        ("vars", "assert[].type"),
        {
            "reference": "assert[?contains(['factuality', 'model-graded-factuality', 'equals', "
            "'similar', 'context-recall'], type)].value[]"
        },
    ),
    Layout(
        "Bedrock",
        ("conversation_turns[].prompt",),
        {
            "question": f"{_TURN}.prompt.content[0].text",
            "history": "conversationTurns[:-1].[{role: 'user', content: prompt.content[0].text}, "
            "{role: 'assistant', content: referenceResponses[0].content[0].text}][] | [?content]",
            "reference": f"{_TURN}.referenceResponses[].content[].text",
            "passages": f"{_TURN}.referenceContexts[].content[].text",
            "answer": f"{_TURN}.output.text",
            "contexts": f"{_TURN}.output.retrievedPassages.retrievalResults[].content.text "
            f"|| {_TURN}.output.retrievedResults.retrievalResults[].content.text",
        },
    ),
    Layout("Azure AI Foundry", ("query", "response", "context"), {"contexts": "context"}),
    Layout(
        "SQuAD",
        ("context", "answers.answer_start"),
        {
            "reference": "answers.text",
            "passages": "answers.text && context",
            "type": "answers.text && 'factual' || 'unanswerable'",
        },
    ),
)
