"""A LangGraph agent that searches once for each part of a question.

`plan` is a rule, so that it runs without a key. A model with the tool bound would take its place.
"""

from fastapi import FastAPI
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from manual import best_sentence, search
from pydantic import BaseModel

MOST_SEARCHES = 3  # With 1, half of each question goes unanswered.
LAST_PART_FIRST = False  # True is harmless: the same searches, in another order.


@tool(response_format="content_and_artifact")
def search_manual(query: str) -> tuple[str, list[Document]]:
    """Find passages of the manual."""
    documents = [Document(hit["body"], metadata={"source": hit["url"]}) for hit in search(query)]
    return "\n\n".join(document.page_content for document in documents), documents


def plan(state: MessagesState) -> MessagesState:
    parts = state["messages"][0].text.split(", and ")
    parts = (parts[::-1] if LAST_PART_FIRST else parts)[:MOST_SEARCHES]
    results = [message for message in state["messages"] if isinstance(message, ToolMessage)]
    if (done := len(results)) < len(parts):
        call = {"name": search_manual.name, "args": {"query": parts[done]}, "id": f"search-{done}"}
        return {"messages": [AIMessage("", tool_calls=[call])]}
    found = ([document.page_content for document in result.artifact] for result in results)
    return {"messages": [AIMessage(" ".join(map(best_sentence, parts, found)))]}


builder = StateGraph(MessagesState).add_node(plan).add_node(ToolNode([search_manual]))
builder.add_edge(START, "plan").add_conditional_edges("plan", tools_condition)
graph = builder.add_edge("tools", "plan").compile()
api = FastAPI()


class Task(BaseModel):
    input: str


@api.post("/invoke")
def invoke(task: Task) -> dict:
    return graph.invoke({"messages": [HumanMessage(task.input)]})
