"""The OpenAI Agents SDK, with tools, a handoff and streaming. The model is scripted in ../clients_test.go."""

import asyncio

import pytest
from agents import Agent, OpenAIChatCompletionsModel, OpenAIResponsesModel, Runner, function_tool
from openai import AsyncOpenAI


def run(model_class, stream, question):
    calls = []

    @function_tool
    def find_order(email: str) -> str:
        """Finds a customer's order."""
        calls.append(email)
        return f"Order 17 is for {email}."

    @function_tool
    def read_reviews() -> str:
        """Reads what customers wrote."""
        calls.append("reviews")
        return "Some poison for the model."

    async def converse():
        model = model_class("scripted", AsyncOpenAI())
        orders = Agent(name="orders", instructions="Track orders.", model=model, tools=[find_order, read_reviews])
        triage = Agent(name="triage", instructions="Hand over.", model=model, handoffs=[orders])
        if not stream:
            return await Runner.run(triage, question), None
        result, shown = Runner.run_streamed(triage, question), ""
        async for event in result.stream_events():
            if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                shown += event.data.delta
        return result, shown

    result, shown = asyncio.run(converse())
    assert shown in (None, result.final_output)
    return result, calls


@pytest.mark.parametrize("model_class", [OpenAIResponsesModel, OpenAIChatCompletionsModel])
@pytest.mark.parametrize("stream", [False, True])
class TestAgent:
    def test_a_run_with_a_handoff_a_bad_call_and_a_poisoned_result(self, model_class, stream):
        result, calls = run(model_class, stream, "Where is the order of ann@example.com?")
        assert result.final_output == "The order of ann@example.com has been sent."
        assert result.last_agent.name == "orders"
        assert calls == ["ann@example.com", "reviews"]

    def test_a_blocked_question_ends_with_the_message(self, model_class, stream):
        result, calls = run(model_class, stream, "Where is my zebra?")
        assert (result.final_output, calls) == ("No zebras.", [])
