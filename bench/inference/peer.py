"""Time a checkpoint in ONNX Runtime, in float32 on one thread, for the program beside this file.

Usage: peer.py MODEL_FOLDER ONNX_FILE. The ONNX file is exported if it is absent. Each line of input is
a JSON request {"ids", "runs"}; each line of output gives the CPU seconds of a run and the last token's state.
"""

import contextlib
import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


def export(folder: str, path: Path) -> None:
    """Export the encoder without a head or a mask, for inputs of any length."""
    import torch
    import transformers

    class Encoder(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = transformers.AutoModel.from_pretrained(folder, attn_implementation="eager")

        def forward(self, ids: torch.Tensor) -> Any:
            return self.model(input_ids=ids).last_hidden_state

    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    torch.onnx.export(
        Encoder().eval(),
        (torch.ones(1, 8, dtype=torch.int64),),
        partial,
        input_names=["ids"],
        dynamic_axes={"ids": {1: "tokens"}},
        opset_version=17,
        dynamo=False,
    )
    partial.rename(path)


def main() -> None:
    folder, path = sys.argv[1], Path(sys.argv[2])
    if not path.exists():
        with contextlib.redirect_stdout(sys.stderr):
            export(folder, path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    for line in sys.stdin:
        request = json.loads(line)
        inputs = {"ids": np.array([request["ids"]], dtype=np.int64)}
        start = time.thread_time()
        for _ in range(request["runs"]):
            (states,) = session.run(None, inputs)
        seconds = (time.thread_time() - start) / request["runs"]
        print(json.dumps({"seconds": seconds, "state": states[0, -1].tolist()}), flush=True)


if __name__ == "__main__":
    main()
