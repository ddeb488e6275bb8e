"""`kb sources`: what is read in place, and how it reaches an agent."""

from msgspec import Struct

from kb.sources.finding import Source
from kb.workspace import Workspace


class SourceFile(Struct, kw_only=True):
    file: str
    kind: str = ""
    rules: int = 0
    tokens: int = 0
    applies: str = ""
    """When its rules are given, in words."""
    paths: list[str] = []
    description: str = ""
    loaded_by: list[str] = []
    """The agents that load it by themselves, and are not given it again."""
    skipped: str | None = None
    """Why it is not read."""


def sources(workspace: Workspace) -> list[SourceFile]:
    from kb.text.secrets import redacted

    workspace.catch_up()
    shelf = workspace.shelf
    shelf.read_all()
    rows = [
        SourceFile(
            file=name,
            kind=source.kind.value,
            rules=0 if name in shelf.superseded else sum(entry.usable for entry in cut.entries),
            tokens=len(shelf.pages[name].text.encode()) // 4,
            applies=_when(source),
            paths=list(source.paths),
            description=redacted(source.description),
            loaded_by=sorted(source.loaded_by),
        )
        for name, cut in shelf.cut().items()
        if (source := shelf.sources.get(name)) and name not in shelf.skipped
    ]
    listed = {row.file for row in rows}
    passed_over = {name: cause for name, cause in shelf.passed_over.items() if name not in listed}
    skipped = passed_over | shelf.skipped if workspace.settings.sources else {}
    return rows + [SourceFile(file=name, skipped=cause) for name, cause in sorted(skipped.items())]


def _when(source: Source) -> str:
    where = f" in {', '.join(source.paths)}" if source.paths else ""
    return f"always{where}" if source.is_standing else f"when the work matches{where}"
