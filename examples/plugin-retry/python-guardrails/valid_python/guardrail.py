import ast
import re
from typing import Any

from dataiku.llm.guardrails import BaseGuardrail

CODE = re.compile(r"^```python\n(.*?)(?:^```|\Z)", re.DOTALL | re.MULTILINE)


class ValidPython(BaseGuardrail):
    def process(self, input: dict[str, Any], trace: Any) -> dict[str, Any]:
        answer = input["completionResponse"]["text"]
        try:
            for code in CODE.findall(answer):
                ast.parse(code)
        except SyntaxError as fault:
            complaint = f"Line {fault.lineno} of that code is wrong: {fault.msg}. Answer again."
            input["responseGuardrailResponse"] = {
                "action": "RETRY",
                "updatedMessagesForRetry": [
                    *input["completionQuery"]["messages"],
                    {"role": "assistant", "content": answer},
                    {"role": "user", "content": complaint},
                ],
            }
        return input
