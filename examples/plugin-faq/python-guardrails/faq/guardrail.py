import re
from typing import Any

from dataiku.llm.guardrails import BaseGuardrail


def words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


class FAQ(BaseGuardrail):
    def process(self, input: dict[str, Any], trace: Any) -> dict[str, Any]:
        last = input["completionQuery"]["messages"][-1]
        asked = words(last["content"]) if last["role"] == "user" else set()
        for entry in self.config["entries"]:
            known = words(entry["question"])
            if asked and len(asked & known) / len(asked | known) >= self.config["likeness"]:
                input["completionResponse"] = {"text": entry["answer"]}
                input["queryGuardrailResponse"] = {
                    "action": "RESPOND",
                    "auditData": [{"faq": entry["question"]}],
                }
                break
        return input
