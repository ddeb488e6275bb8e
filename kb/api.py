"""The names that `from kb import ...` offers."""

from typing import TYPE_CHECKING

from kb.base.curating import Deduplication, Pair
from kb.base.knowledge_base import KnowledgeBase
from kb.base.matching import Match
from kb.base.proposing import Pending
from kb.base.reading import Hit, Status
from kb.base.recalling import Context
from kb.base.saving import Saved
from kb.base.transactions import Written
from kb.errors import ChangedError, InvalidInputError, KbError, NotFoundError, SecretError
from kb.model.memory import ChangeReason, Memory, Revision
from kb.model.problem import Problem
from kb.model.proposal import Proposal
from kb.model.types import MemoryType, TypeSpec

if TYPE_CHECKING:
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
    from kb.model.versions import Mem, Timeline, Version, VersionedMem
else:

    def __getattr__(name):
        """The typed views wait until they are wanted, because pydantic is slow to import."""
        if name not in __all__:
            raise AttributeError(f"module 'kb' has no attribute {name!r}")
        from kb.model import typed, versions

        return getattr(typed if name.endswith("Data") else versions, name)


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
