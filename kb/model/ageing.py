"""How a memory's weight falls with time."""

from kb.model.types import MemoryType, TypeTable

PROMOTION_USES = 10
FADED = 0.3
"""The recency at or below which a memory counts as faded."""


def recency(types: TypeTable, type_name: str, days: float, uses: int) -> float:
    """1 for a new memory, halving with each half-life of its type, down to the type's floor."""
    promoted = type_name == MemoryType.GOLDEN_PATH and uses >= PROMOTION_USES
    spec = types[MemoryType.DECISION if promoted else type_name]
    if spec.half_life is None:
        return 1.0
    return max(spec.floor, float(0.5 ** (max(days, 0) / spec.half_life)))
