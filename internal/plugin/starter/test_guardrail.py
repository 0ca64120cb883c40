"""Tests the guardrail through the handrail command, which must be on the PATH or in $HANDRAIL."""

import json
import os
import subprocess
import unittest
from pathlib import Path
from typing import Any


def check(stage: str, text: str) -> Any:
    command = [os.environ.get("HANDRAIL", "handrail"), "check", "--format", "jsonl"]
    command += ["--config", str(Path(__file__).parent), "--stage", stage]
    done = subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=False)
    return json.loads(done.stdout)


class GuardrailTest(unittest.TestCase):
    def test_a_harmless_question_passes(self) -> None:
        self.assertEqual(check("input", "What is a horse?")["status"], "passed")

    def test_a_question_with_the_word_is_rejected(self) -> None:
        self.assertEqual(check("input", "What is a Zebra?")["status"], "blocked")

    def test_the_word_is_taken_out_of_an_answer(self) -> None:
        self.assertEqual(check("output", "It is a zebra.")["text"], "It is a ***.")


if __name__ == "__main__":
    unittest.main()
