"""Run Presidio on a JSON Lines file, and print what it found and the CPU time it took."""

import json
import sys
import time
from pathlib import Path

import spacy  # type: ignore[import-not-found, unused-ignore]
import tldextract  # type: ignore[import-not-found, unused-ignore]
from presidio_analyzer import AnalyzerEngine  # type: ignore[import-not-found, unused-ignore]


def main() -> None:
    if not spacy.util.is_package("en_core_web_lg"):
        sys.exit("spaCy's en_core_web_lg is not installed")
    # The e-mail recogniser would otherwise download a list of domains.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=())
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    engine = AnalyzerEngine()
    for text in texts[:20]:
        engine.analyze(text, language="en")
    start = time.process_time()
    results = [engine.analyze(text, language="en") for text in texts]
    seconds = time.process_time() - start
    found = [[{"start": r.start, "end": r.end} for r in row] for row in results]
    json.dump([{"name": "Presidio, default", "found": found, "seconds": seconds}], sys.stdout)


main()
