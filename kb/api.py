"""The names that `from kb import ...` offers. Each is loaded when it is asked for, since few programs need them all."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kb.dedup.matching import Match
    from kb.dedup.pairs import Pair
    from kb.errors import ChangedError, InvalidInputError, KbError, NotFoundError, SecretError
    from kb.knowledge_base import KnowledgeBase
    from kb.model.memory import ChangeReason, Memory, Revision
    from kb.model.problem import Problem
    from kb.model.proposal import Proposal
    from kb.model.typed import (
        CodeData,
        DecisionData,
        EpisodicData,
        ErrorData,
        FactData,
        ProceduralData,
        TypedData,
        UserData,
    )
    from kb.model.types import MemoryType, TypeSpec
    from kb.model.versions import Mem, Timeline, Version, VersionedMem
    from kb.recall.context import Context
    from kb.recall.search import Hit
    from kb.workspace.health import Status
    from kb.write.merging import Deduplication
    from kb.write.proposing import Pending
    from kb.write.saving import Saved
    from kb.write.transactions import Written
else:

    def __getattr__(name):
        modules = map(import_module, _MODULES if name in __all__ else ())
        if module := next((module for module in modules if name in vars(module)), None):
            return getattr(module, name)
        raise AttributeError(f"module 'kb' has no attribute {name!r}")


_MODULES = (
    *("kb.errors", "kb.model.memory", "kb.knowledge_base", "kb.recall.search", "kb.recall.context"),
    *("kb.write.merging", "kb.write.proposing", "kb.model.typed", "kb.model.versions"),
)
"""The quickest to import come first."""

__all__ = [
    "ChangeReason",
    "ChangedError",
    "CodeData",
    "Context",
    "DecisionData",
    "Deduplication",
    "EpisodicData",
    "ErrorData",
    "FactData",
    "Hit",
    "InvalidInputError",
    "KbError",
    "KnowledgeBase",
    "Match",
    "Mem",
    "Memory",
    "MemoryType",
    "NotFoundError",
    "Pair",
    "Pending",
    "Problem",
    "ProceduralData",
    "Proposal",
    "Revision",
    "Saved",
    "SecretError",
    "Status",
    "Timeline",
    "TypeSpec",
    "TypedData",
    "UserData",
    "Version",
    "VersionedMem",
    "Written",
]
