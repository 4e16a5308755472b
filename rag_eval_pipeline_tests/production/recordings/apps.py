"""Small RAG apps, as each framework's manual would have them written. They share one shop."""

from types import SimpleNamespace

QUESTION = "How long do I have to return a kettle?"
EARLIER = [("user", "Do you sell kettles?"), ("assistant", "Yes, in three colours.")]
SEARCH = "kettle return period"
ANSWER = "You can return a kettle within 30 days."
PAGES = {
    "returns.md": "A kettle can be returned within 30 days of its delivery, in its box or not. "
    "Start a return on the page of your order, print the label that we send you, and hand the "
    "parcel in at any post office. We pay for the postage.",
    "refunds.md": "The refund for a returned kettle is paid to the card that was used for it. It "
    "takes five working days from the day on which the parcel reaches our store, and your bank "
    "may need two more to show it. Gift cards are refunded as credit.",
}
MODEL = "gpt-4o-mini"


def search(query: str):
    """Search the shop's help pages."""
    return "\n\n".join(PAGES.values())


def _langchain(callbacks):
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from langchain_openai import ChatOpenAI

    class Pages(BaseRetriever):
        def _get_relevant_documents(self, query, *, run_manager):
            return documents

    documents = [Document(text, metadata={"source": name}) for name, text in PAGES.items()]
    return SimpleNamespace(
        documents=documents,
        retriever=Pages(),
        model=ChatOpenAI(model=MODEL),
        config={"callbacks": callbacks},
    )


def _joined(documents):
    return "\n\n".join(document.page_content for document in documents)


def langchain_chain(callbacks):
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.runnables import RunnablePassthrough

    app = _langchain(callbacks)
    prompt = ChatPromptTemplate([("system", "Be brief."), ("user", "{context}\n\n{question}")])
    found = {"context": app.retriever | _joined, "question": RunnablePassthrough()}
    (found | prompt | app.model | StrOutputParser()).invoke(QUESTION, app.config)


def langchain_agent(callbacks):
    """Its tool searches by itself, so no span is a retriever's."""
    from langchain.agents import create_agent
    from langchain_core.tools import tool

    app = _langchain(callbacks)

    @tool(response_format="content_and_artifact")
    def search(query: str):
        """Search the shop's help pages."""
        return _joined(app.documents), app.documents

    messages = [{"role": role, "content": text} for role, text in [*EARLIER, ("user", QUESTION)]]
    agent = create_agent(app.model, [search], system_prompt="Be brief.")
    agent.invoke({"messages": messages}, app.config)


def langchain_memory(callbacks):
    """Its tool gives plain text, and the earlier turns come from a checkpoint."""
    from langchain.agents import create_agent
    from langgraph.checkpoint.memory import InMemorySaver

    app, thread = _langchain(callbacks), {"configurable": {"thread_id": "s1"}}
    agent = create_agent(app.model, [search], checkpointer=InMemorySaver())
    agent.update_state(thread, {"messages": EARLIER})
    agent.invoke({"messages": QUESTION}, app.config | thread)


def langgraph_graph(callbacks):
    from langgraph.graph import START, MessagesState, StateGraph

    app = _langchain(callbacks)

    class State(MessagesState):
        pages: str

    def retrieve(state):
        return {"pages": _joined(app.retriever.invoke(SEARCH))}

    def generate(state):
        return {"messages": [app.model.invoke([("system", state["pages"]), *state["messages"]])]}

    graph = StateGraph(State).add_sequence([retrieve, generate]).add_edge(START, "retrieve")
    graph.compile().invoke({"messages": [*EARLIER, ("user", QUESTION)]}, app.config)


def langgraph_tools(callbacks):
    """Its tool wraps a retriever, and its input is LangChain's message objects."""
    from langchain_core.messages import convert_to_messages
    from langchain_core.tools import create_retriever_tool
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode, tools_condition

    app = _langchain(callbacks)
    tools = [create_retriever_tool(app.retriever, "search", "Search the shop's help pages.")]

    def think(state):
        return {"messages": [app.model.bind_tools(tools).invoke(state["messages"])]}

    graph = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think").add_conditional_edges("think", tools_condition)
    messages = convert_to_messages([*EARLIER, ("user", QUESTION)])
    graph.add_edge("tools", "think").compile().invoke({"messages": messages}, app.config)


def _index():
    from llama_index.core import MockEmbedding, Settings, VectorStoreIndex
    from llama_index.core.schema import TextNode
    from llama_index.llms.openai import OpenAI

    Settings.llm, Settings.embed_model = OpenAI(MODEL), MockEmbedding(embed_dim=2)
    Settings.tokenizer = str.split
    nodes = [TextNode(text=text, metadata={"file_name": name}) for name, text in PAGES.items()]
    return VectorStoreIndex(nodes)


def llamaindex_query(callbacks):
    _index().as_query_engine().query(QUESTION)


def llamaindex_chat(callbacks):
    from llama_index.core.llms import ChatMessage

    earlier = [ChatMessage(text, role=role) for role, text in EARLIER]
    _index().as_chat_engine("context").chat(QUESTION, chat_history=earlier)


def llamaindex_agent(callbacks):
    """Its tool is a query engine, which has a model of its own."""
    import asyncio

    from llama_index.core.agent.workflow import FunctionAgent
    from llama_index.core.tools import FunctionTool

    engine = _index().as_query_engine()
    tool = FunctionTool.from_defaults(lambda query: str(engine.query(query)), name="search")

    async def ask():
        await FunctionAgent(tools=[tool], streaming=False).run(QUESTION)

    asyncio.run(ask())


def _haystack():
    """A store of the pages, and a pipeline that lacks only its retriever."""
    from haystack import Document, Pipeline
    from haystack.components.builders import ChatPromptBuilder
    from haystack.components.generators.chat import OpenAIChatGenerator
    from haystack.dataclasses import ChatMessage
    from haystack.document_stores.in_memory import InMemoryDocumentStore

    store = InMemoryDocumentStore()
    for name, text in PAGES.items():
        store.write_documents([Document(content=text, meta={"file_path": name}, embedding=[1.0])])
    template = "{% for d in documents %}{{ d.content }}\n{% endfor %}\n{{ question }}"
    prompt = ChatPromptBuilder([ChatMessage.from_user(template)], required_variables="*")
    pipeline = Pipeline()
    pipeline.add_component("builder", prompt)
    pipeline.add_component("llm", OpenAIChatGenerator(model=MODEL))
    pipeline.connect("builder.prompt", "llm.messages")
    return store, pipeline


def haystack_pipeline(callbacks):
    from haystack.components.retrievers.in_memory import InMemoryBM25Retriever

    store, pipeline = _haystack()
    pipeline.add_component("retriever", InMemoryBM25Retriever(store))
    pipeline.connect("retriever", "builder.documents")
    asked = {"retriever": {"query": QUESTION}, "builder": {"question": QUESTION}}
    pipeline.run(asked, include_outputs_from={"retriever"})


def haystack_ranked(callbacks):
    """Its retriever never sees the question's words."""
    from haystack.components.builders import AnswerBuilder
    from haystack.components.rankers import LostInTheMiddleRanker
    from haystack.components.retrievers.in_memory import InMemoryEmbeddingRetriever

    store, pipeline = _haystack()
    pipeline.add_component("retriever", InMemoryEmbeddingRetriever(store))
    pipeline.add_component("ranker", LostInTheMiddleRanker())
    pipeline.add_component("result", AnswerBuilder())
    pipeline.connect("retriever", "ranker")
    pipeline.connect("ranker", "builder.documents")
    pipeline.connect("ranker", "result.documents")
    pipeline.connect("llm.replies", "result.replies")
    asked = {"builder": {"question": QUESTION}, "result": {"query": QUESTION}}
    pipeline.run({"retriever": {"query_embedding": [1.0]}, **asked})
