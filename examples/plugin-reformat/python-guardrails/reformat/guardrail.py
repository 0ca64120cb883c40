from typing import Any

import dataiku
from dataiku.llm.guardrails import BaseGuardrail


class Reformat(BaseGuardrail):
    def process(self, input: dict[str, Any], trace: Any) -> dict[str, Any]:
        if "completionResponse" not in input:
            instruction = {"role": "system", "content": self.config["instruction"]}
            input["completionQuery"]["messages"].insert(0, instruction)
            return input

        response, style = input["completionResponse"], self.config["style"]
        with trace.subspan("reformat") as span:
            span.attributes["style"] = style
            llm = dataiku.api_client().get_default_project().get_llm(self.config["llm"])
            order = f"Rewrite the user's text as {style}. Add nothing, and reply with that alone."
            completion = llm.new_completion().with_message(order, "system")
            response["text"] = completion.with_message(response["text"]).execute().text
        return input
