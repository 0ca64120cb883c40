"""Make the tokenizer's fixtures: tiny vocabularies, and what transformers does with hard strings.

Usage: python make_fixtures.py            (needs transformers and sentencepiece)
       python make_fixtures.py TEXTS OUT  (real vocabularies only, on a JSON list of texts)

Pass OUT to the integration test as TOKENIZER_FIXTURES for a wider comparison.
"""

import io
import itertools
import json
import shutil
import sys
import tempfile
import unicodedata
from pathlib import Path
from typing import Any

import sentencepiece
from huggingface_hub import snapshot_download
from sentencepiece import sentencepiece_model_pb2
from tokenizers import (
    AddedToken,
    BertWordPieceTokenizer,
    ByteLevelBPETokenizer,
    Regex,
    Tokenizer,
    models,
    normalizers,
    pre_tokenizers,
    processors,
)
from transformers import AutoTokenizer

HERE = Path(__file__).parent
REAL = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "dslim/bert-base-NER",
    "unitary/toxic-bert",
    "distilbert/distilgpt2",
    "FacebookAI/roberta-base",
    "cross-encoder/nli-deberta-v3-small",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
]
TEXTS = [
    "",
    " ",
    "A man is eating pizza",
    "José Müller flew from São Paulo to Zürich.",
    "Jose\u0301 Mu\u0308ller, nai\u0308ve, e\u0323\u0301 and \u0301alone",
    "İSTANBUL ẞ Straße ΟΔΟΣ ǅ Ångström",
    "我住在北京。東京タワーへ行く、한국어 문장 𠀀",
    "Привет, мир! مرحبا بالعالم שָׁלוֹם नमस्ते दुनिया สวัสดี",
    "ok 👍🏽 👨\u200d👩\u200d👧 🇩🇪 ❤\ufe0f!😀😀",
    "  two  spaces   three\ttab\n\nlines\r\nend  ",
    " one\u00a0nbsp\u2003em\u3000wide\u2028line\u0085next\x0bv\x0cf ",
    "zero\u200bwidth so\u00adft \ufeffmark \u202eright nul\x00l bel\x07l \ufffd \ue000 end\u200b",
    "ﬁne ½ ™ ② Ｆｕｌｌ ｶﾞ x² … ㍿",
    "I'm sure they've said it's DON'T, we'll 'd ''s don’t",
    "$1,234.56 +44 (0)20-7946 a_b@example.com https://example.com/a?b=c#d",
    "def f(x):\n    return x**2  # `square` <b>|~^</b>\n",
    "“Quoted” — «dash» ¿qué? §3 © 5°",
    "▁marker a▁▁b ##ing Ġ",
    "a" * 100 + " " + "b" * 101 + " " + "é" * 60,
    "The Handrail handrails, <tool> and x<tool>y: ACME acme acmes",
]
# The tiny vocabularies learn from part of the texts, so that the rest has unknown characters.
CORPUS = TEXTS[2:4] * 3 + TEXTS[9:10] + TEXTS[13:16] + ["北京 мир the rain in the station"]
SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]


def save(name: str, config: dict[str, Any], tokenizer: Any = None) -> str:
    folder = HERE / "tiny" / name
    folder.mkdir(parents=True)
    (folder / "tokenizer_config.json").write_text(json.dumps(config) + "\n")
    if tokenizer is not None:
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    return str(folder)


def train_wordpiece() -> None:
    for lowercase in (True, False):
        tokenizer = BertWordPieceTokenizer(lowercase=lowercase)
        tokenizer.train_from_iterator(CORPUS, vocab_size=220, show_progress=False)
        config = {"tokenizer_class": "BertTokenizer", "do_lower_case": lowercase}
        if not lowercase:
            tokenizer.save_model(save("bert-files", config))
            continue
        tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
        tokenizer.add_tokens(
            [
                "Handrail",
                AddedToken("<tool>", normalized=False, lstrip=True, rstrip=True),
                AddedToken("acme", single_word=True),
            ]
        )
        save("bert-added", config, tokenizer)


def train_bpe() -> None:
    def train(specials: list[str], prefix: bool) -> Any:
        tokenizer = ByteLevelBPETokenizer(add_prefix_space=prefix)
        tokenizer.train_from_iterator([*CORPUS, "a" * 20], 340, 1, False, specials)
        return tokenizer

    train(["<|endoftext|>"], False).save_model(save("gpt2-files", {"tokenizer_class": "GPT2Tokenizer"}))
    train([*SPECIALS, "<mask>"], False).save_model(save("roberta-files", {"tokenizer_class": "RobertaTokenizer"}))
    config = {"tokenizer_class": "RobertaTokenizer", "add_prefix_space": True}
    tokenizer = train([*SPECIALS, "<mask>"], True)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    save("roberta-prefix", config, tokenizer)


def train_unigram() -> None:
    # A small table of replacements, since the standard one takes 240 KB.
    rules = {c: unicodedata.normalize("NFKC", c) for c in "ﬁ½™②Ｆｕｌ²…\u00a0\u2003\u3000"}
    rules |= {"e\u0301": "é", "u\u0308": "ü", "\x07": ""} | dict.fromkeys("\t\n\r\u200b", " ")
    trained = io.BytesIO()
    with tempfile.NamedTemporaryFile("w", suffix=".tsv") as table:
        for pair in rules.items():
            print(*(" ".join(f"{ord(c):X}" for c in side) for side in pair), sep="\t", file=table, flush=True)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(CORPUS),
            model_writer=trained,
            vocab_size=150,
            hard_vocab_limit=False,
            normalization_rule_tsv=table.name,
            minloglevel=2,
        )
    proto = sentencepiece_model_pb2.ModelProto.FromString(trained.getvalue())
    pieces = [(name, 0.0) for name in SPECIALS] + [(p.piece, p.score) for p in proto.pieces[3:]]
    table_step = normalizers.Precompiled(proto.normalizer_spec.precompiled_charsmap)
    squeeze = normalizers.Replace(Regex(r"\s{2,}|[\n\r\t]"), " ")
    generic = {"tokenizer_class": "PreTrainedTokenizerFast"}
    deberta = {"tokenizer_class": "DebertaV2Tokenizer", "do_lower_case": True}
    deberta |= dict(zip(["cls_token", "pad_token", "sep_token", "unk_token"], SPECIALS, strict=True))
    deberta |= {"bos_token": "<s>", "eos_token": "</s>", "mask_token": "<pad>"}
    variants: list[tuple[str, dict[str, Any], list[Any], list[Any]]] = [
        ("unigram", generic, [table_step], [pre_tokenizers.WhitespaceSplit()]),
        ("unigram-nfc", generic, [squeeze, normalizers.NFC(), normalizers.Strip()], [pre_tokenizers.Punctuation()]),
        ("unigram-nfkd", generic, [normalizers.NFKD(), normalizers.StripAccents(), normalizers.Lowercase()], []),
        ("deberta", deberta, [normalizers.Strip(), table_step], []),
    ]
    for name, config, steps, splitters in variants:
        tokenizer = Tokenizer(models.Unigram(pieces, 3, False))
        tokenizer.add_special_tokens(SPECIALS)
        tokenizer.normalizer = normalizers.Sequence(steps)
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*splitters, pre_tokenizers.Metaspace()])
        tokenizer.post_processor = processors.TemplateProcessing(
            "<s> $A </s>", "<s> $A </s> $B:1 </s>:1", [("<s>", 0), ("</s>", 2)]
        )
        save(name, config, tokenizer)


def record(folder: str, texts: list[str]) -> dict[str, Any]:
    """Each token is written id:start:end:word, with offsets in bytes."""
    tokenizer = AutoTokenizer.from_pretrained(folder)
    rows = []
    for text in texts:
        offsets = [0, *itertools.accumulate(len(c.encode()) for c in text)]
        found = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        tokens = zip(found["input_ids"], found["offset_mapping"], found.word_ids(), strict=True)
        rows.append(" ".join(f"{i}:{offsets[start]}:{offsets[end]}:{word}" for i, (start, end), word in tokens))
    pair = tokenizer("a man", "the rain", return_token_type_ids=True)
    single = tokenizer("a man")["input_ids"]
    return {"tokens": rows, "single": str(single), "pair": str(pair["input_ids"]), "types": str(pair["token_type_ids"])}


def write(path: Path, folders: dict[str, str], texts: list[str]) -> None:
    tokenizers = {name: record(folder, texts) for name, folder in folders.items()}
    path.write_text(json.dumps({"texts": texts, "tokenizers": tokenizers}, indent=1) + "\n")


def main() -> None:
    real = {
        name: snapshot_download(name, allow_patterns=["config.json", "*token*.json", "vocab.*", "merges.txt"])
        for name in REAL
    }
    if len(sys.argv) == 3:
        write(Path(sys.argv[2]), real, json.loads(Path(sys.argv[1]).read_text()))
        return
    shutil.rmtree(HERE / "tiny", ignore_errors=True)
    train_wordpiece()
    train_bpe()
    train_unigram()
    write(HERE / "tiny.json", {f.name: str(f) for f in sorted((HERE / "tiny").iterdir())}, TEXTS)
    write(HERE / "real.json", real, TEXTS)


if __name__ == "__main__":
    main()
