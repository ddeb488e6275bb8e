"""How a memory's weight falls with time."""

from datetime import datetime

from kb.model.types import MemoryType, TypeTable

PROMOTION_USES = 10


def recency(types: TypeTable, type_name: str, updated_at: datetime, uses: int, now: datetime) -> float:
    """1 for a new memory, halving with each half-life of its type, down to the type's floor."""
    promoted = type_name == MemoryType.GOLDEN_PATH and uses >= PROMOTION_USES
    spec = types[MemoryType.DECISION if promoted else type_name]
    if spec.half_life is None:
        return 1.0
    days = max(0.0, (now - updated_at).total_seconds() / 86_400)
    return max(spec.floor, float(0.5 ** (days / spec.half_life)))
