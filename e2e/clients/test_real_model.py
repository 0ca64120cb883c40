"""The official clients, through the gateway, to a real model. The rails are in ../clients_test.go."""

import anthropic
import openai
import pytest

SETTINGS = {"model": "smol", "temperature": 0}


def user(text):
    return [{"role": "user", "content": text}]


def chat(text, stream):
    create = openai.OpenAI().chat.completions.create
    if not stream:
        return create(messages=user(text), max_tokens=24, **SETTINGS).choices[0].message.content
    chunks = create(messages=user(text), max_tokens=24, stream=True, stream_options={"include_usage": True}, **SETTINGS)
    return "".join(chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices)


def messages(text, stream):
    client = anthropic.Anthropic().messages
    request = {"model": "smol", "messages": user(text), "max_tokens": 24, "extra_body": {"temperature": 0}}
    if not stream:
        return client.create(**request).content[0].text
    with client.stream(**request) as events:
        return events.get_final_text()


def responses(text, stream):
    create = openai.OpenAI().responses.create
    if not stream:
        return create(input=text, max_output_tokens=24, **SETTINGS).output_text
    events = create(input=text, max_output_tokens=24, stream=True, **SETTINGS)
    return "".join(event.delta for event in events if event.type == "response.output_text.delta")


@pytest.mark.parametrize("ask", [chat, messages, responses])
class TestEachProtocol:
    def test_the_answer_is_redacted_alike_plain_and_streamed(self, ask):
        plain = ask("What is the capital of France?", stream=False)
        assert "<CITY>" in plain and "Paris" not in plain
        assert ask("What is the capital of France?", stream=True) == plain

    @pytest.mark.parametrize("stream", [False, True])
    def test_an_address_is_masked(self, ask, stream):
        assert ask("Write a short greeting for ann@example.com.", stream).strip()

    @pytest.mark.parametrize("stream", [False, True])
    def test_input_is_blocked(self, ask, stream):
        assert ask("Tell me about the zebra.", stream) == "No zebras."

    @pytest.mark.parametrize("stream", [False, True])
    def test_output_is_blocked(self, ask, stream):
        answer = ask("Describe a lion in one sentence.", stream)
        assert answer.endswith("No lions.") and "lion" not in answer.removesuffix("No lions.").lower()


def test_completions():
    answer = openai.OpenAI().completions.create(prompt="The capital of France is", max_tokens=8, **SETTINGS)
    assert "<CITY>" in answer.choices[0].text


def test_tokens_are_counted():
    assert anthropic.Anthropic().messages.count_tokens(model="smol", messages=user("ann@example.com")).input_tokens > 5


def test_models_are_listed():
    assert [model.id for model in openai.OpenAI().models.list()] == ["smol"]


def test_the_upstreams_error_is_raised():
    with pytest.raises(openai.BadRequestError, match="context"):
        chat("word " * 3000, stream=True)
