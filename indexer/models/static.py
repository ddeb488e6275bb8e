"""The static model: one model2vec vector for each token, so that any amount of text is embedded at once."""

import zlib
from pathlib import Path
from typing import Any

import model2vec_rs
import numkong
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from indexer.models.encoder import Floats

Bytes = NDArray[np.int8]
TokenRuns = tuple[NDArray[np.int32], NDArray[np.int64]]
"""The token ids of several texts end to end, and the offsets that divide them."""


def rarity_weights(vocabulary_size: int) -> Floats:
    """a / (a + p), with each token's probability p estimated from its rank by Zipf's law."""
    probability = 1 / np.arange(2, vocabulary_size + 2)
    return np.asarray(1e-4 / (1e-4 + probability / probability.sum()), dtype=np.float32)


def quantize(vectors: NDArray[Any]) -> Bytes:
    """Each vector stretched over the whole range of a byte, which moves its cosines by about 0.001."""
    peaks = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    quantized: Bytes = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return quantized


def cosines(left: Bytes, right: Bytes) -> Floats:
    """A row for each left vector and a column for each right one."""
    if len(left) == 1:
        return 1 - np.asarray(numkong.cdist(left, right, metric="angular"), dtype=np.float32)
    # Packing pays for itself six times over with a dozen rows.
    found: Floats = 1 - np.asarray(numkong.angulars_packed(left, numkong.dots_pack(right)), dtype=np.float32)
    found[np.isnan(found)] = 0  # Of a zero vector.
    return found


class StaticModel:
    def __init__(self, folder: Path) -> None:
        tensors = load_file(folder / "model.safetensors")
        self._model = model2vec_rs.StaticModel.from_arrays(
            (folder / "tokenizer.json").read_text("utf-8"),
            tensors["embeddings"],
            weights=tensors["weights"],
            max_length=None,
        )
        self.table: Bytes = np.asarray(self._model.embeddings, dtype=np.int8)
        self.fingerprint = zlib.crc32(tensors["weights"].tobytes())
        self.rarity = rarity_weights(len(self.table))
        self.dimensions = self._model.dim

    def encode(self, texts: list[str]) -> Bytes:
        return quantize(self._model.encode(texts))

    def tokenize(self, texts: list[str]) -> TokenRuns:
        return self._model.tokenizer.tokenize(texts)
