"""What a memory's type, age and use add to its relevance. Together they settle near ties, and no more."""

import math

_TYPE_WEIGHT = 0.3
_RECENCY_WEIGHT = 0.05
_USE_WEIGHT = 0.03
_USES_FOR_HALF_WEIGHT = 5
_LARGEST_BOOST = 0.5


def most_added(boost: float) -> float:
    return _TYPE_WEIGHT * min(boost, _LARGEST_BOOST) + _RECENCY_WEIGHT + _USE_WEIGHT


def priors(boost: float, recency: float, uses: int) -> dict[str, float]:
    reinforcement = math.log1p(uses) / (math.log1p(uses) + math.log1p(_USES_FOR_HALF_WEIGHT))
    return {
        "type": _TYPE_WEIGHT * min(boost, _LARGEST_BOOST),
        "recency": _RECENCY_WEIGHT * recency,
        "use": _USE_WEIGHT * reinforcement,
    }
