"""Downloads the encoder and builds the static model. Run once a machine, as a program, by `models.fetch`."""

import hashlib
import json
import os
import shutil
import sys
from pathlib import Path

os.environ |= {"HF_HUB_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}

import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError
from model2vec import StaticModel
from tokenizers import Tokenizer

from indexer.models.encoder import Encoder, Floats
from indexer.models.loading import ModelChoice, load
from indexer.models.static import quantize, rarity_weights

STATIC_DIMENSIONS = 256
_BATCH = 256


def prepare(choice: ModelChoice, home: Path) -> None:
    folder = choice.folder(home)
    draft = folder.with_name(folder.name + ".partial")
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(folder.name + ".lock")):
        if load(choice, home):
            return
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        _obtain(choice.encoder, choice.encoder_file, draft / "encoder.onnx")
        _obtain(choice.encoder, "tokenizer.json", draft / "tokenizer.json")
        vectors, tokenizer = _adopt(choice.static) if choice.static else _distil(draft)
        # One byte a value, with each row's length moved into its weight.
        lengths = (np.abs(vectors).max(axis=1) / 127).astype(np.float32)
        static = StaticModel(quantize(vectors), tokenizer, weights=lengths, normalize=True, max_length=None)
        static.save_pretrained(draft / "static")
        (draft / "fingerprint").write_text(hashlib.sha256((draft / "encoder.onnx").read_bytes()).hexdigest()[:16])
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)


def _is_folder(source: str) -> bool:
    return Path(source).is_absolute()


def _obtain(source: str, name: str, target: Path) -> None:
    if _is_folder(source):
        shutil.copyfile(Path(source, name), target)
    else:
        downloads = target.parent / "downloads"
        Path(hf_hub_download(source, name, local_dir=downloads)).rename(target)
        shutil.rmtree(downloads)


def _distil(folder: Path) -> tuple[Floats, Tokenizer]:
    """Run each token through the encoder alone, then centre, reduce by PCA and weight by rarity."""
    encoder = Encoder(folder / "encoder.onnx", folder / "tokenizer.json", threads=min(os.cpu_count() or 1, 4))
    first, *_, last = encoder.tokenizer.encode("").ids
    size = encoder.tokenizer.get_vocab_size()
    framed = np.array([[first, token, last] for token in range(size)], dtype=np.int64)
    vectors = np.concatenate(
        [encoder.token_states(framed[start : start + _BATCH]).mean(axis=1) for start in range(0, size, _BATCH)]
    )
    vectors -= vectors.mean(axis=0)
    components = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1][:, :STATIC_DIMENSIONS]
    encoder.tokenizer.no_truncation()
    return vectors @ components * rarity_weights(size)[:, None], encoder.tokenizer


def _adopt(source: str) -> tuple[Floats, Tokenizer]:
    if _is_folder(source) and not Path(source).is_dir():
        raise FileNotFoundError(f"no folder {source}")
    model = StaticModel.from_pretrained(source, force_download=False)
    rows = model.embedding if model.token_mapping is None else model.embedding[model.token_mapping]
    weights = 1 if model.weights is None else model.weights[:, None]
    return rows.astype(np.float32) * weights, model.tokenizer


if __name__ == "__main__":
    try:
        prepare(ModelChoice(**json.loads(sys.argv[1])), Path(sys.argv[2]))
    except LocalEntryNotFoundError:
        print("it could not be downloaded from huggingface.co")
    except Exception as error:
        print(" ".join(str(error).split()) or type(error).__name__)
