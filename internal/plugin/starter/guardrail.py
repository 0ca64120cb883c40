import re
from typing import Any

from dataiku.llm.guardrails import BaseGuardrail


class Guardrail(BaseGuardrail):
    """Each request gets a new instance, which sees its query and then its response."""

    def set_config(self, config: dict[str, Any], plugin_config: dict[str, Any]) -> None:
        self.word = re.compile(re.escape(config["word"]), re.IGNORECASE)

    def process(self, input: dict[str, Any], trace: Any) -> dict[str, Any]:
        if "completionResponse" in input:
            response = input["completionResponse"]
            response["text"] = self.word.sub("***", response["text"])
            return input

        messages = input["completionQuery"]["messages"]
        if any(m["role"] == "user" and self.word.search(m["content"]) for m in messages):
            input["queryGuardrailResponse"] = {
                "action": "FAIL",
                "error": {"message": "I can't discuss that."},
            }
        return input
