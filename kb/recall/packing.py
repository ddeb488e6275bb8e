"""Fitting memories into a budget, the most important first."""

from collections.abc import Iterable
from typing import NamedTuple

from kb.errors import InvalidInputError
from kb.model.types import RULE_TYPES
from kb.recall import block
from kb.recall.block import Item

MAX_BUDGET = 1_000_000
_SMALLEST_ITEM = 30
_TRIES_WHEN_FULL = 8
_ROOM_FOR_REASONS = 0.2


class Allowance(NamedTuple):
    budget: int
    density: str
    """`digest` is one line a memory, `guide` has sections, and `full` adds the reasons."""


def allowance(default: int, budget: int | None, window: int | None) -> Allowance:
    if budget is not None and not 0 <= budget <= MAX_BUDGET:
        raise InvalidInputError(f"the budget must be from 0 to {MAX_BUDGET:,} tokens")
    if window is not None and window < 1:
        raise InvalidInputError("the window must be 1 token or more")
    wanted = default if budget is None else budget
    if window is not None and window <= 16_384:
        return Allowance(min(wanted, 500, window * 6 // 100), "digest")
    if window is not None and window <= 65_536:
        return Allowance(min(wanted, 2500, window * 8 // 100), "guide")
    return Allowance(wanted, "full")


class Packer:
    def __init__(self, allowed: Allowance, eligible: int) -> None:
        self.dense, self._with_reasons = allowed.density == "digest", allowed.density == "full"
        self.items: list[Item] = []
        self._wordings: dict[int, str] = {}
        self._types: set[str] = set()
        frame = block.assemble([], eligible if eligible > 1 else 0, self.dense)
        self._room = allowed.budget * 4 - len(frame.encode())

    def add(self, items: Iterable[Item]) -> None:
        """Take those that fit. Their reasons come after most of the group, and before any later group."""
        reserve = int(self._room * _ROOM_FOR_REASONS) * self._with_reasons
        start, failures, waiting = len(self.items), 0, []
        for item in items:
            if self._room < _SMALLEST_ITEM or failures > _TRIES_WHEN_FULL:
                break
            # A rule is worth more than the reason for another.
            is_vital = item.memory.pinned or item.memory.type in RULE_TYPES or not self.items
            wanted = min(reserve, sum(len(taken.memory.reason or "") for taken in self.items[start:]))
            if not self._take(item, keep=0 if is_vital else wanted):
                waiting.append(item)
                failures += 1
        for item in self.items[start:] if self._with_reasons else ():
            if item.memory.reason:
                self._add_reason(item)
        for item in waiting:
            self._take(item, keep=0)

    def _take(self, item: Item, keep: int) -> bool:
        kind = item.memory.type
        extra = 1 if self.dense or kind in self._types else len(block.heading(kind).encode()) + 2
        for wording in item.wordings(self.dense):
            item.line = item.render(wording, self.dense, with_reason=False)
            if (size := len(item.line.encode()) + extra) <= self._room - keep:
                self._room -= size
                self._types.add(kind)
                self._wordings[id(item)] = wording
                self.items.append(item)
                return True
        return False

    def _add_reason(self, item: Item) -> None:
        line = item.render(self._wordings[id(item)], self.dense, with_reason=True)
        if (growth := len(line.encode()) - len(item.line.encode())) <= self._room:
            self._room -= growth
            item.line = line
