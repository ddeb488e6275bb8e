"""What an import did, or would do."""

from typing import Any, Literal

from msgspec import Struct, structs, to_builtins

from kb.store.git.commits import Receipt


class Item(Struct, omit_defaults=True):
    outcome: Literal["created", "merged", "skipped"]
    source: str
    reason: str | None = None
    id: str | None = None
    """The memory that holds it."""
    type: str | None = None
    scope: str | None = None
    text: str | None = None
    """A memory's title, or the whole of a text that became no memory."""
    recalled_in: str | None = None
    """The one project that a personal memory is for."""


class Imported(Struct, kw_only=True):
    dry_run: bool
    files: dict[str, int]
    """How many of each format were read."""
    items: list[Item] = []
    commits: dict[str, Receipt] = {}
    """By scope: the project and the global memories are separate repositories."""

    @property
    def created(self) -> int:
        return sum(item.outcome == "created" for item in self.items)

    @property
    def merged(self) -> int:
        return sum(item.outcome == "merged" for item in self.items)

    @property
    def skipped(self) -> int:
        return sum(item.outcome == "skipped" for item in self.items)

    @property
    def committed(self) -> bool:
        return any(receipt.committed for receipt in self.commits.values())

    def to_json(self) -> dict[str, Any]:
        totals = {name: getattr(self, name) for name in ("created", "merged", "skipped", "committed")}
        commits = {scope: structs.asdict(receipt) for scope, receipt in self.commits.items()}
        return {**totals, **to_builtins(self), "commits": commits}
