"""Serve a folder of configs with NeMo Guardrails, at its fastest: usage is peer.py FOLDER PORT.

Its own command logs every event of every request. This turns that off, and usage reports too. It
also gives threads a store, so that it can record conformance cases.
"""

import logging
import os
import sys
from typing import Any

os.environ.update(NEMO_GUARDRAILS_NO_USAGE_STATS="1", DO_NOT_TRACK="1", NEMO_GUARDRAILS_DISABLE_CHAT_UI="true")

import uvicorn
from nemoguardrails import LLMRails
from nemoguardrails.embeddings.providers.fastembed import FastEmbedEmbeddingModel
from nemoguardrails.server import api
from nemoguardrails.server.datastore.memory_store import MemoryStore


def embed_from(repository: str) -> None:
    """Take the default embedder's ONNX file from another repository of the hub."""
    load = FastEmbedEmbeddingModel.__init__

    def load_other(self: Any, embedding_model: str, **more: Any) -> None:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType

        if all(known["model"] != repository for known in TextEmbedding.list_supported_models()):
            source = ModelSource(hf=repository)
            TextEmbedding.add_custom_model(repository, PoolingType.MEAN, True, source, dim=384)
        load(self, repository, **more)

    FastEmbedEmbeddingModel.__init__ = load_other


if __name__ == "__main__":
    if other := os.environ.get("PEER_EMBEDDER"):
        embed_from(other)
    logging.getLogger().setLevel(logging.WARNING)
    api.LLMRails = lambda config, verbose: LLMRails(config)
    api.register_datastore(MemoryStore())
    api.app.rails_config_path = sys.argv[1]
    uvicorn.run(api.app, host="127.0.0.1", port=int(sys.argv[2]), log_level="warning")
