"""One score from the signals of a passage. Scores are on an absolute scale, so they can say that nothing fits."""

import numpy as np
from numpy.typing import NDArray

from indexer.encoder import Floats

Signals = dict[str, Floats]

WEIGHTS = {
    "refined": {"similarity": 1.0, "keywords": 0.3, "token_match": 0.45, "length": 0.02, "crowding": -0.5},
    "fast": {"static_similarity": 0.25, "keywords": 0.4, "token_match": 1.0, "length": 0.03},
    "keywords": {"keywords": 1.0},
}


def weigh(signals: Signals, tier: str) -> Floats:
    scores: Floats = np.sum([signals[name] * weight for name, weight in WEIGHTS[tier].items()], axis=0)
    return scores


def fill_in(refined_scores: Floats, fast_scores: Floats, refined: NDArray[np.bool_]) -> Floats:
    """Give each passage that still awaits the encoder the score that its fast score predicts among the others."""
    known_fast, known = fast_scores[refined], refined_scores[refined]
    if len(known) < 2 or known_fast.std() < 1e-6:
        return fast_scores
    predicted = known.mean() + (fast_scores - known_fast.mean()) * known.std() / known_fast.std()
    return np.where(refined, refined_scores, predicted)
