"""The Anthropic SDK, with signed thinking and tools over three turns. The model is scripted in ../clients_test.go."""

import anthropic
import pytest

TOOLS = [{"name": "find_order", "input_schema": {"type": "object", "required": ["email"]}}]


@pytest.mark.parametrize("stream", [False, True])
def test_three_turns(stream):
    client, history = anthropic.Anthropic().messages, []

    def say(content):
        history.append({"role": "user", "content": content})
        request = {"model": "scripted", "max_tokens": 4000, "messages": history, "tools": TOOLS}
        request["thinking"] = {"type": "enabled", "budget_tokens": 2000}
        if stream:
            with client.stream(**request) as events:
                answer = events.get_final_message()
        else:
            answer = client.create(**request)
        history.append({"role": "assistant", "content": answer.content})
        return answer

    for question in ["I am ann@example.com. Where is my order?", "And the second?", "And the third?"]:
        thinking, call = say(question).content
        assert thinking.signature and "<EMAIL_ADDRESS_" in thinking.thinking
        assert call.input == {"email": "ann@example.com"}
        answer = say([{"type": "tool_result", "tool_use_id": call.id, "content": "Sent to ann@example.com"}])
        assert (answer.content[1].text, answer.stop_reason) == ("Sent to ann@example.com.", "end_turn")

    assert say("And my zebra?").stop_reason == "refusal"
    assert say("Never mind. And the fourth?").stop_reason == "tool_use"
