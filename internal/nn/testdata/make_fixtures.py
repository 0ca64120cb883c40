"""Record what transformers computes, for package nn's tests.

    python make_fixtures.py tiny   # random checkpoints in tiny/, and tiny.json
    python make_fixtures.py real   # real.json, from checkpoints on the hub

Needs torch and transformers. If a mirror refuses the Python client a model, fetch it first with
`handrail models pull`; the two share a cache.
"""

import json
import math
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file, save_file

HERE = Path(__file__).parent
SAMPLES = 60  # numbers kept of each output, at most


@dataclass
class Tiny:
    """A random checkpoint, and how it is saved."""

    architecture: str
    config: dict[str, Any] = field(default_factory=dict)
    dtype: str = "float32"
    shard_size: str = "1GB"
    legacy_names: bool = False
    pooling: str = "mean"
    pooling_config: dict[str, Any] | None = None
    normalize: bool = False


# Sizes that are no multiple of a vector or a panel reach the kernels' edges.
ENCODER = {
    "vocab_size": 40,
    "hidden_size": 20,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 28,
    "max_position_embeddings": 72,
}
DEBERTA_V3 = ENCODER | {
    "relative_attention": True,
    "position_buckets": 24,
    "norm_rel_ebd": "layer_norm",
    "share_att_key": True,
    "pos_att_type": "p2c|c2p",
    "position_biased_input": False,
    "pooler_hidden_size": 20,
}
DEBERTA_V2 = ENCODER | {
    "relative_attention": True,
    "max_relative_positions": 20,
    "pos_att_type": ["c2p", "p2c"],
    "conv_kernel_size": 3,
    "conv_act": "gelu",
    "type_vocab_size": 2,
    "embedding_size": 12,
}
DISTILBERT = {"vocab_size": 40, "dim": 20, "n_layers": 2, "n_heads": 2, "hidden_dim": 28, "max_position_embeddings": 72}
GPT2 = {"n_embd": 8, "n_layer": 2, "n_head": 2, "n_positions": 72, "bos_token_id": 0, "eos_token_id": 0}
TINY = {
    "bert-embedding": Tiny(
        "BertModel",
        ENCODER,
        pooling_config={"pooling_mode_mean_tokens": True, "pooling_mode_cls_token": False},
        normalize=True,
    ),
    "bert-sequence": Tiny(
        "BertForSequenceClassification",
        ENCODER | {"id2label": {0: "rude", 1: "kind", 2: "odd"}, "problem_type": "multi_label_classification"},
        legacy_names=True,
    ),
    "bert-token": Tiny("BertForTokenClassification", ENCODER | {"num_labels": 5, "hidden_act": "relu"}, "float16"),
    "roberta-sequence": Tiny(
        "RobertaForSequenceClassification", ENCODER | {"type_vocab_size": 1, "num_labels": 1}, shard_size="16KB"
    ),
    "xlm-roberta-embedding": Tiny(
        "XLMRobertaModel",
        ENCODER | {"type_vocab_size": 1, "hidden_act": "gelu_new"},
        "bfloat16",
        pooling="cls",
        pooling_config={"pooling_mode": "cls"},
    ),
    "camembert-token": Tiny(
        "CamembertForTokenClassification",
        ENCODER | {"type_vocab_size": 1},
        "float16",
        pooling="max",
        pooling_config={"pooling_mode_max_tokens": True},
    ),
    "distilbert-sequence": Tiny("DistilBertForSequenceClassification", DISTILBERT, "float16"),
    "deberta-v3-sequence": Tiny("DebertaV2ForSequenceClassification", DEBERTA_V3 | {"num_labels": 3}),
    "deberta-v2-token": Tiny("DebertaV2ForTokenClassification", DEBERTA_V2, "float16"),
    "gpt2": Tiny("GPT2LMHeadModel", GPT2 | {"vocab_size": 1100}, "float16"),
    "gpt2-untied": Tiny(
        "GPT2LMHeadModel",
        GPT2 | {"vocab_size": 40, "tie_word_embeddings": False, "scale_attn_by_inverse_layer_idx": True, "n_inner": 12},
    ),
}

REAL = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "dslim/bert-base-NER",
    "unitary/toxic-bert",
    "cross-encoder/nli-deberta-v3-small",
    "distilbert/distilgpt2",
    "FacebookAI/roberta-base",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
]
STORY = (
    "The ferry from Bergen was late again, so José Müller opened his laptop and wrote to Acme Bank. "
    "His card had been charged twice for a hotel in Lisbon, and nobody would answer the telephone. "
)
TEXTS = [
    ("A man is eating pizza", "A man eats something"),
    ("You useless idiot, where is my refund? Ask Anna in Zürich!", None),
    (STORY * 5, "Was the card charged twice?"),  # longer than DeBERTa's exact distances
]


def sample(output: torch.Tensor) -> dict[str, Any]:
    """Keep evenly spaced numbers, with a step that visits different columns."""
    flat = output.flatten()
    step = max(1, math.ceil(len(flat) / SAMPLES))
    while step > 1 and math.gcd(step, output.shape[-1]) > 1:
        step += 1
    return {"size": len(flat), "step": step, "values": [round(v, 5) for v in flat[::step].tolist()]}


def record(model: Any, ids: list[int], types: list[int] | None, pooling: str, normalize: bool) -> dict[str, Any]:
    """Run one input, and name each output after the Go method that should give it."""
    inputs = {"input_ids": torch.tensor([ids])}
    if types and getattr(model.config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = torch.tensor([types])
    hidden = model.base_model(**inputs).last_hidden_state[0]
    vector = {"mean": hidden.mean(0), "cls": hidden[0], "max": hidden.amax(0)}[pooling]
    outputs = {"Hidden": hidden, "Embed": vector / vector.norm() if normalize else vector}
    architecture = type(model).__name__
    if architecture.endswith("ForSequenceClassification"):
        outputs["SequenceLogits"] = model(**inputs).logits[0]
    elif architecture.endswith("ForTokenClassification"):
        outputs["TokenLogits"] = model(**inputs).logits[0]
    elif architecture.endswith("LMHeadModel"):
        outputs["LogProbs"] = model(**inputs).logits[0].log_softmax(-1)[range(len(ids) - 1), ids[1:]]
    return {"ids": ids, "types": types, "outputs": {name: sample(output) for name, output in outputs.items()}}


def load(name: str) -> Any:
    architecture = transformers.AutoConfig.from_pretrained(name).architectures[0]
    return getattr(transformers, architecture).from_pretrained(name, dtype=torch.float32).eval()


def save(tiny: Tiny, folder: Path) -> None:
    kind = getattr(transformers, tiny.architecture)
    model = kind(kind.config_class(**tiny.config))
    # The usual start, with zero biases and unit gains, would hide a part that is left out.
    for name, parameter in model.named_parameters():
        is_gain = parameter.dim() == 1 and name.endswith("weight")
        parameter.normal_(1 if is_gain else 0, 0.3)
    model.to(getattr(torch, tiny.dtype)).save_pretrained(folder, max_shard_size=tiny.shard_size)
    (folder / "generation_config.json").unlink(missing_ok=True)
    if tiny.legacy_names:
        path = folder / "model.safetensors"
        tensors = {
            name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"): t.clone()
            for name, t in load_file(path).items()
        }
        save_file(tensors | {"bert.embeddings.position_ids": torch.arange(72)}, path, {"format": "pt"})
    if tiny.pooling_config:
        modules = {"Transformer": "", "Pooling": "1_Pooling"} | ({"Normalize": "2_Normalize"} if tiny.normalize else {})
        files = {
            "modules.json": [{"path": p, "type": f"sentence_transformers.models.{m}"} for m, p in modules.items()],
            "1_Pooling/config.json": tiny.pooling_config,
            "sentence_bert_config.json": {"max_seq_length": 70},
        }
        (folder / "1_Pooling").mkdir()
        for name, content in files.items():
            (folder / name).write_text(json.dumps(content) + "\n")


def tiny_fixtures() -> list[dict[str, Any]]:
    shutil.rmtree(HERE / "tiny", ignore_errors=True)
    fixtures = []
    for name, tiny in TINY.items():
        torch.manual_seed(0)
        folder = HERE / "tiny" / name
        save(tiny, folder)
        model = load(str(folder))
        cases = []
        for length in (1, 7, 70):
            ids = torch.randint(model.config.vocab_size, (length,)).tolist()
            if length > 1:
                ids[3:5] = [1, model.config.vocab_size - 1]  # RoBERTa's padding token, and the last
            types = [2 * i // length for i in range(length)] if length > 1 else None
            cases.append(record(model, ids, types, tiny.pooling, tiny.normalize))
        fixtures.append({"model": name, "cases": cases})
    return fixtures


def real_fixtures() -> list[dict[str, Any]]:
    fixtures = []
    for name in REAL:
        model, tokenizer = load(name), transformers.AutoTokenizer.from_pretrained(name)
        normalize = name.startswith("sentence-transformers/")
        encoded = [tokenizer(first, second) for first, second in TEXTS]
        cases = [record(model, e["input_ids"], e.get("token_type_ids"), "mean", normalize) for e in encoded]
        fixtures.append({"model": name, "cases": cases})
    return fixtures


def main() -> None:
    makers = {"tiny": tiny_fixtures, "real": real_fixtures}
    if len(sys.argv) != 2 or sys.argv[1] not in makers:
        sys.exit(__doc__)
    torch.set_grad_enabled(False)
    lines = [json.dumps(fixture, separators=(",", ":")) for fixture in makers[sys.argv[1]]()]
    (HERE / f"{sys.argv[1]}.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
