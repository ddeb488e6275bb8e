"""Finding the models on this machine, and having them fetched when they are not."""

import hashlib
import json
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from indexer.heap import trim_heap
from indexer.models.encoder import Encoder
from indexer.models.static import StaticModel

FETCH_SECONDS = 900


class ModelError(Exception):
    """The models are neither here nor to be had."""


@dataclass(frozen=True)
class ModelChoice:
    """Each model is a hub name or a folder."""

    encoder: str
    encoder_file: str
    static: str | None = None

    def folder(self, home: Path) -> Path:
        digest = hashlib.sha256(repr(self).encode()).hexdigest()[:8]
        return home / f"{Path(self.encoder).name}-{digest}"


@dataclass(frozen=True)
class Models:
    encoder: Encoder
    static: StaticModel
    fingerprint: str
    """Differs between encoders, whose vectors must not be mixed."""


def load(choice: ModelChoice, home: Path) -> Models | None:
    """The models, or None if they are absent or damaged."""
    folder = choice.folder(home)
    try:
        fingerprint = (folder / "fingerprint").read_text()
        static = StaticModel(folder / "static")
        trim_heap()
        encoder = Encoder(folder / "encoder.onnx", folder / "tokenizer.json")
        trim_heap()
        return Models(encoder, static, fingerprint)
    except Exception:  # onnxruntime and tokenizers report a damaged file with a bare Exception.
        return None


def fetch(choice: ModelChoice, home: Path) -> Models:
    """Download and distil in a child process, whose imports and working memory then go away."""
    command = [sys.executable, "-P", "-m", "indexer.models.prepare", json.dumps(asdict(choice)), str(home)]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=FETCH_SECONDS)
    except subprocess.TimeoutExpired:
        raise ModelError(f"fetching {choice.encoder} timed out") from None
    if models := load(choice, home):
        return models
    cause = (done.stdout.strip() or done.stderr.strip() or "it does not load").splitlines()[-1]
    raise ModelError(f"the model {choice.encoder} is missing ({cause[:200]})")
