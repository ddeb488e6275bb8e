"""The memories that an action calls for: opening or editing a file, running a command, or meeting an error.

What a header asks for is all given. Of what is only inferred from a text, an action gets the best few.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator

from kb.model.types import RULE_TYPES, MemoryType
from kb.recall.by_meaning import error_codes, for_error, for_written
from kb.recall.candidates import Candidate, best_first
from kb.recall.cues import Cues, activity_key
from kb.recall.search import priors_of
from kb.recall.situation import Situation
from kb.store.entry import Entry
from kb.text.globs import applies_to
from kb.text.identifiers import held_identifiers
from kb.text.patterns import pattern_faults, patterns_of
from kb.text.shell.activities import activities_of
from kb.text.shell.command_names import names_of
from kb.text.shell.command_patterns import CommandLine
from kb.workspace import Workspace
from kb.workspace.filters import Filter

_MOST_FOR_COMMAND = 4
_MOST_FOR_IDENTIFIERS = 3
_MOST_BY_MEANING = 2
_RARE = 4
"""A name that more memories hold than this points at none of them, unless it is a rule."""
_MOST_RANKED = 200
_LONG_BYTES = 1_000
_ADVICE = {*RULE_TYPES, MemoryType.PATTERN, MemoryType.ANTIPATTERN, MemoryType.GOLDEN_PATH, MemoryType.PROCEDURAL}


def for_action(
    workspace: Workspace, situation: Situation, accept: Filter, is_new: Callable[[Entry], bool] = lambda entry: True
) -> list[Candidate]:
    """What the agent has already makes way for a few more, but repeating a command does not bring ever more."""
    found = list(_by_paths(workspace, situation.files, accept))

    def add(candidates: Iterable[Candidate], most: int, files: tuple[str, ...]) -> None:
        known = {candidate.entry for candidate in found}
        fresh = [c for c in candidates if c.entry not in known and _is_in_scope(c.entry, files)]
        best = best_first(fresh)[: 2 * most]
        surplus = {candidate.entry for candidate in [c for c in best if is_new(c.entry)][most:]}
        found.extend(candidate for candidate in best if candidate.entry not in surplus)

    files_so_far = (*situation.files, *situation.earlier_files)
    line = CommandLine(situation.command)
    # What `cat` or `grep` prints may look like an error, and not every agent tells whether it was one.
    if situation.error and not line.only_looks:
        add(_by_names(workspace, error_codes(situation.error), "the error", accept), _MOST_BY_MEANING, ())
        add(for_error(workspace, situation.error, accept), _MOST_BY_MEANING, ())
    if situation.command:
        add(_by_patterns(workspace, line, accept), _MOST_RANKED, ())
        add(_by_mention(workspace, line, accept), _MOST_FOR_COMMAND, files_so_far)
    if situation.written:
        names = held_identifiers(situation.written)
        add(_by_names(workspace, names, "the written text", accept), _MOST_FOR_IDENTIFIERS, situation.files)
        add(for_written(workspace, situation.written, accept), _MOST_BY_MEANING, situation.files)
    return found


def _is_in_scope(entry: Entry, files: tuple[str, ...]) -> bool:
    return not (entry.paths and files) or any(applies_to(entry.paths, file) for file in files)


def _by_paths(workspace: Workspace, paths: tuple[str, ...], accept: Filter) -> Iterator[Candidate]:
    for namespace in workspace.namespaces.values() if paths else ():
        for entry in filter(accept, list(namespace.catalog.with_paths)):
            if path := next((path for path in paths if applies_to(entry.paths, path)), None):
                yield Candidate(entry, f"its paths match {path}", priors_of(workspace, entry))


def _by_patterns(workspace: Workspace, line: CommandLine, accept: Filter) -> Iterator[Candidate]:
    for entry in filter(accept, list(workspace.kept(Cues).with_commands)):
        forbidden = patterns_of(entry).get("forbid_command")
        if pattern := next(filter(line.fits, entry.commands), None):
            why = f"the command fits its pattern {pattern}"
        elif forbidden and not pattern_faults(entry) and line.breaks(forbidden):
            why = "it forbids the command"
        else:
            continue
        yield Candidate(entry, why, priors_of(workspace, entry) | {"command": 3.0})


def _by_mention(workspace: Workspace, line: CommandLine, accept: Filter) -> Iterator[Candidate]:
    """An author who gives `commands` has said at which the memory is due."""
    names = names_of(line.commands)
    programs = {name.partition(" ")[0] for name in names if " " in name}
    cues = {name: (0.4 if name in programs else 0.8, f"it mentions `{name}`") for name in names}
    for activity in activities_of(line.commands):
        cues[activity_key(activity.words)] = 1.0, f"it speaks of this kind of work: {activity.words}"
        if name := activity.usual_command:
            cues.setdefault(name, (0.8, f"it mentions `{name}`, which comes next"))
    holders = workspace.kept(Cues).by_command.holders(cues)
    return (c for c in _weighed(workspace, holders, cues, accept, "command") if not c.entry.commands)


def _by_names(workspace: Workspace, names: set[str], place: str, accept: Filter) -> Iterator[Candidate]:
    holders = workspace.kept(Cues).by_identifier.holders(names)
    rare = {name: entries for name, entries in holders.items() if len(entries) <= 3 * _RARE}
    cues = {name: (1.0, f"it names `{name}`, which {place} holds") for name in rare}
    return _weighed(workspace, rare, cues, accept, "identifier")


def _weighed(
    workspace: Workspace, holders: dict[str, set[Entry]], cues: dict[str, tuple[float, str]], accept: Filter, part: str
) -> Iterator[Candidate]:
    """`cues` has a weight and a reason for each key. A long text mentions much in passing, so it counts for less."""
    weights: dict[Entry, float] = {}
    reasons: dict[Entry, str] = {}
    for key in sorted(holders, key=lambda key: (-cues[key][0], key)):
        (weight, why), entries = cues[key], holders[key]
        is_common = len(entries) > (_RARE if weight < 1 or part == "identifier" else 3 * _RARE)
        for entry in entries:
            if entry.type != MemoryType.EPISODIC and (not is_common or entry.type in _ADVICE or entry.severity):
                weights[entry] = weights.get(entry, 0) + weight / (1 + len(entry.packed) / _LONG_BYTES)
                reasons.setdefault(entry, why)
    for entry in heapq.nlargest(_MOST_RANKED, filter(accept, weights), key=lambda entry: (weights[entry], entry.path)):
        yield Candidate(entry, reasons[entry], priors_of(workspace, entry) | {part: weights[entry]})
