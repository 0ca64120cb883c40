"""Time an NLI checkpoint in transformers, in float32 on one thread, reading whole sources in chunks.

Usage: peer.py MODEL_FOLDER. The input is a JSON list of {"source", "answer", "sentences"}. The output gives
the CPU seconds of reading each sentence against each chunk, and of reading each whole answer against each chunk.
"""

import json
import sys
import time

import torch
import transformers

WINDOW = 512
SPECIAL_TOKENS = 3
LEAST_CHUNK = 128

torch.set_num_threads(1)
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
model = transformers.AutoModelForSequenceClassification.from_pretrained(sys.argv[1]).eval()


def read(source: str, claims: list[str]) -> float:
    """Return the CPU seconds of scoring the claims. Chunks are as long as fit, with no overlap or padding."""
    start = time.process_time()
    source_ids = tokenizer(source, add_special_tokens=False, verbose=False).input_ids
    first, between = [tokenizer.cls_token_id], [tokenizer.sep_token_id]
    for claim in claims:
        claim_ids = tokenizer(claim, add_special_tokens=False).input_ids[: WINDOW - SPECIAL_TOKENS - LEAST_CHUNK]
        size = WINDOW - SPECIAL_TOKENS - len(claim_ids)
        for at in range(0, len(source_ids), size):
            with torch.inference_mode():
                model(torch.tensor([first + source_ids[at : at + size] + between + claim_ids + between]))
    return time.process_time() - start


tasks = json.load(sys.stdin)
read("This warms it up.", ["It is warm."])
by_sentence = sum(read(task["source"], task["sentences"]) for task in tasks)
by_answer = sum(read(task["source"], [task["answer"]]) for task in tasks)
print(json.dumps({"sentences": by_sentence, "answers": by_answer}))
