"""What a branch does to the team's memory."""

import os
from collections.abc import Iterator
from contextlib import suppress

from kb.checks.diff.changes import Clash, Diff, describe_change, pair_up, publishable
from kb.config.team import SETTINGS_NAME
from kb.dedup.matching import CONFLICT, DUPLICATE, Effort, as_filed, judge, match_with, overlap_index, worth_comparing
from kb.errors import InvalidInputError
from kb.model.memory import ChangeReason, Memory
from kb.model.status import RETIRED
from kb.store.catalog import Catalog
from kb.store.entry import Entry
from kb.store.format.reader import parse
from kb.store.git.lineage import LOG_OPTIONS, parse_log
from kb.store.git.moves import prefix_at
from kb.store.git.ranges import Span, resolve_range
from kb.store.git.repository import GitError, Repository, literal
from kb.store.snapshot import entries_at
from kb.text.word_diff import Piece, word_diff
from kb.workspace import Workspace

_ORDER = ("added", "changed", "moved", "removed")
Versions = tuple[Entry | None, Entry | None]


def diff(workspace: Workspace, range: str | None = None) -> Diff:

    workspace.catch_up(patient=True)
    if not (repository := workspace.home.repository):
        raise InvalidInputError(f"{workspace.folder} is not in a git repository, so there is nothing to compare")
    span = resolve_range(repository, range)
    known = {(entry.path, entry.version): entry for entry in workspace.home.catalog.entries()}
    old, new, target = (_tree(workspace, repository, commit, known) for commit in (span.start, span.end, span.target))
    for entry in known.values():
        entry.type = workspace.home.catalog.type_of(entry)
    was_retired, is_retired = _superseded(workspace, old), _superseded(workspace, new)
    differing = (old ^ new) | (was_retired ^ is_retired)
    sides = (sorted(side & differing, key=lambda entry: entry.path) for side in (old, new))
    trailers = _trailers(workspace, repository, span)
    changes, edits = [], []
    for before, after in pair_up(*sides):
        was, now = _version(before, was_retired), _version(after, is_retired)
        reason = (_stated_reason(before, after) or trailers.get(after.path)) if after else None
        edits.append((before, after))
        if change := describe_change(was, now, reason, usable=not after or after.usable):
            changes.append(change)
    changes.sort(key=lambda change: (not change.weakened, _ORDER.index(change.change), change.path))
    clashes = list(_new_clashes(workspace, target, edits))
    return Diff(
        range=span.name,
        start=span.start,
        end=span.end,
        changes=changes,
        duplicates=[clash for relation, clash in clashes if relation == DUPLICATE],
        conflicts=[clash for relation, clash in clashes if relation == CONFLICT],
        settings=_settings_change(workspace, repository, span),
    )


def _tree(
    workspace: Workspace, repository: Repository, commit: str | None, known: dict[tuple[str, str], Entry]
) -> set[Entry]:
    """The folder at a commit, or now. Through `known`, a file that two trees share is one entry."""
    prefix = workspace.home.prefix
    if commit is None:
        options = ("-z", "--others", "--ignored", "--exclude-standard")
        ignored = set(os.fsdecode(repository.run("ls-files", *options, "--", literal(prefix))).split("\0"))
        return {entry for entry in workspace.home.catalog.entries() if prefix + entry.path not in ignored}
    return {known.setdefault((path, e.version), e) for path, e in entries_at(workspace.home, commit).items()}


def _superseded(workspace: Workspace, tree: set[Entry]) -> set[Entry]:
    if not any(entry.supersedes for entry in tree):
        return set()
    catalog = Catalog(workspace.home.name)
    catalog.settings = workspace.settings
    catalog.apply({entry.path: entry for entry in tree})
    return set(filter(catalog.supersedes, tree))


def _trailers(workspace: Workspace, repository: Repository, span: Span) -> dict[str, str]:
    """The last reason that a commit gives for each path."""
    prefix = workspace.home.prefix
    revisions = f"{span.start}..{span.end or 'HEAD'}"
    log = parse_log(repository.run("log", *LOG_OPTIONS, "--no-renames", revisions, "--", literal(prefix)), prefix)
    reasoned = ((commit, files) for commit, files in log if commit and commit.reason in tuple(ChangeReason))
    return {file.path: commit.reason for commit, files in reasoned for file in files}


def _new_clashes(workspace: Workspace, target: set[Entry], edits: list[Versions]) -> Iterator[tuple[str, Clash]]:
    """Among the memories as they would be after a merge, leaving out the clashes that were there before."""

    if not (fresh := [(before, after) for before, after in edits if after]):
        return
    replaced = {name for versions in edits for entry in versions if entry for name in (entry.id, entry.path)}
    merged = {entry for entry in target if replaced.isdisjoint((entry.id, entry.path))} | {e for _, e in fresh}
    active = {
        entry for entry in merged - _superseded(workspace, merged) if entry.usable and entry.status not in RETIRED
    }
    index, effort = overlap_index(active), Effort(fetch=False)
    by_path = {entry.path: entry for entry in active}
    earlier = {after: before for before, after in fresh}
    seen = set()
    for before, after in fresh:
        memory = as_filed(after)
        candidates = worth_comparing(workspace, memory, active.__contains__, index) if after in active else {}
        for match in judge(workspace, memory, candidates, effort):
            other, pair = match.memory, frozenset((after.path, match.memory.path))
            if pair in seen or other.id in memory.related or memory.id in other.related:
                continue
            seen.add(pair)
            other_before = earlier.get(by_path[str(other.path)], by_path[str(other.path)])
            if before and other_before and before.status not in RETIRED:
                known = match_with(workspace, other_before, as_filed(before), effort)
                if known and known.relation == match.relation:
                    continue
            texts = publishable(memory.content), publishable(other.content)
            clash = Clash(
                reason=match.reason if texts == (memory.content, other.content) else match.relation,
                id=memory.id,
                path=after.path,
                content=texts[0],
                other_id=other.id,
                other_path=str(other.path),
                other_content=texts[1],
            )
            yield match.relation, clash


def _settings_change(workspace: Workspace, repository: Repository, span: Span) -> list[Piece]:

    def text(commit: str | None) -> str:
        with suppress(GitError, OSError):
            if commit:
                prefix = prefix_at(repository, workspace.home.prefix, commit)
                data = repository.run("cat-file", "blob", f"{commit}:{prefix}{SETTINGS_NAME}")
            else:
                data = (workspace.folder / SETTINGS_NAME).read_bytes()
            return publishable(parse(data, "").text)
        return ""

    old, new = text(span.start), text(span.end)
    return word_diff(old, new) if old != new else []


def _version(entry: Entry | None, superseded: set[Entry]) -> Memory | None:
    memory = as_filed(entry) if entry else None
    if memory and entry in superseded:
        memory.status = "superseded"
    return memory


def _stated_reason(before: Entry | None, after: Entry) -> str | None:
    """A reason that was in the header already explains an earlier change."""
    reason: str | None = after.fields().get("change_reason")
    is_old = before and (before.fields().get("change_reason"), before.updated_at) == (reason, after.updated_at)
    return None if is_old else reason
