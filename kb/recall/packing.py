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
    def __init__(self, allowed: Allowance, eligible: int, may_continue: bool) -> None:
        """`may_continue` says that a later answer can hold what this one cannot."""
        self._may_continue = may_continue
        self.dense, self._with_reasons = allowed.density == "digest", allowed.density == "full"
        self.items: list[Item] = []
        self._wordings: dict[int, str] = {}
        self._shared_lines: set[tuple[str, ...]] = set()
        frame = block.assemble([], eligible if eligible > 1 else 0, self.dense)
        self._room = allowed.budget * 4 - len(frame.encode())

    def add(self, items: Iterable[Item], in_order: bool = False, share: float = 1) -> bool:
        """Take those that fit, and tell whether all did. Their reasons come after most of the group."""
        spared = int(self._room * (1 - share))
        self._room -= spared
        start = len(self.items)
        waiting = self._add_in_order(items) if in_order and self._may_continue else self._add_any(items)
        for item in self.items[start:] if self._with_reasons else ():
            if item.memory.reason:
                self._add_reason(item)
        if not (in_order and self._may_continue):
            waiting = [item for item in waiting if not self._take(item, keep=0)]
        self._room += spared
        return not waiting

    def _add_in_order(self, items: Iterable[Item]) -> list[Item]:
        for item in items:
            # One that would not fit an empty answer is shortened, so that it holds no other up.
            if self._take(item, keep=0, may_shorten=not self.items):
                if self._with_reasons and item.memory.reason:
                    self._add_reason(item)
            elif self.items:
                return [item]
        return []

    def _add_any(self, items: Iterable[Item]) -> list[Item]:
        reserve = int(self._room * _ROOM_FOR_REASONS) * self._with_reasons
        start, waiting = len(self.items), list[Item]()
        for item in items:
            if self._room < _SMALLEST_ITEM or len(waiting) > _TRIES_WHEN_FULL:
                return [*waiting, item]
            # A rule is worth more than the reason for another.
            is_vital = item.is_whole or item.memory.pinned or item.memory.type in RULE_TYPES or not self.items
            wanted = min(reserve, sum(len(taken.memory.reason or "") for taken in self.items[start:]))
            if not self._take(item, keep=0 if is_vital else wanted):
                waiting.append(item)
        return waiting

    def _take(self, item: Item, keep: int, may_shorten: bool = True) -> bool:
        headings = () if self.dense else item.headings()
        shared = {headings[: depth + 1] for depth in range(len(headings))}
        shared |= {(block.pointer(item.file),)} if item.file and item.is_excerpt else set()
        extra = 1 + sum(len(lines[-1].encode()) + 1 for lines in shared - self._shared_lines)
        for wording in item.wordings(self.dense)[: None if may_shorten else 1]:
            item.line = item.render(wording, self.dense, with_reason=False)
            if (size := len(item.line.encode()) + extra) <= self._room - keep:
                self._room -= size
                self._shared_lines |= shared
                self._wordings[id(item)] = wording
                self.items.append(item)
                return True
        return False

    def _add_reason(self, item: Item) -> None:
        line = item.render(self._wordings[id(item)], self.dense, with_reason=True)
        if (growth := len(line.encode()) - len(item.line.encode())) <= self._room:
            self._room -= growth
            item.line = line
