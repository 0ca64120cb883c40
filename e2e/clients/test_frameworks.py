"""LlamaIndex and LangChain, with their own prompts. The model, in ../clients_test.go, repeats what it is sent."""

import os

import openai
import pytest
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.llms.openai_like import OpenAILike

MODEL = OpenAILike(model="scripted", api_base=os.environ["OPENAI_BASE_URL"], is_chat_model=True, context_window=99_000)


@pytest.fixture(scope="module")
def index():
    documents = [Document(text="Returns are free."), Document(text="Here is some poison.")]
    return VectorStoreIndex.from_documents(documents, embed_model=MockEmbedding(embed_dim=2))


@pytest.mark.parametrize("mode", ["context", "condense_plus_context"])
@pytest.mark.parametrize("stream", [False, True])
def test_llamaindex_chat_outlives_a_poisoned_document_and_a_blocked_turn(index, mode, stream):
    engine = index.as_chat_engine(chat_mode=mode, llm=MODEL)

    def say(text):
        return "".join(engine.stream_chat(text).response_gen) if stream else engine.chat(text).response

    first = say("I am ann@example.com. Are returns free?")
    assert "Returns are free." in first and "ann@example.com" in first and "poison" not in first
    assert say("And for a zebra?").strip() == "No zebras."
    last = say("And how long do they take?")
    assert "Are returns free?" in last and "how long do they take?" in last


def test_llamaindex_query(index):
    engine = index.as_query_engine(llm=MODEL)
    answer = engine.query("Are returns free?").response
    assert "Returns are free." in answer and "poison" not in answer
    assert engine.query("And for a zebra?").response == "No zebras."


@pytest.mark.parametrize("use_responses_api", [False, True])
def test_langchain_chat(use_responses_api):
    model = ChatOpenAI(model="scripted", use_responses_api=use_responses_api)
    assert model.invoke("I am ann@example.com").text == "I am ann@example.com"
    assert "".join(chunk.text for chunk in model.stream("I am ann@example.com")) == "I am ann@example.com"
    assert model.invoke("a zebra").text == "No zebras."
    assert "".join(chunk.text for chunk in model.stream("There is a lion here")).endswith("No lions.")


def test_langchain_embeddings():
    embeddings = OpenAIEmbeddings(model="scripted", check_embedding_ctx_length=False)
    assert embeddings.embed_documents(["to ann@example.com now", "one"]) == [[3, 1], [1, 1]]
    with pytest.raises(openai.BadRequestError, match="check_embedding_ctx_length=False"):
        openai.OpenAI().embeddings.create(model="scripted", input=[[1, 2, 3]])
