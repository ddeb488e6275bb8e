"""From the entries of one namespace to the rules that are enforced."""

from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from kb.checks.guard.damage import damage, is_meant_as_rule, never_rules, recovered
from kb.checks.guard.forbidden import WITHHELD, Rule
from kb.checks.guard.skimming import may_be_rule
from kb.config.team import SETTINGS_NAME
from kb.model.problem import Problem
from kb.model.status import RETIRED
from kb.model.titles import is_heading_path, titled
from kb.store.catalog import Catalog
from kb.store.entry import Entry
from kb.store.namespace import REPO, Namespace
from kb.store.withholding import holds_secret
from kb.text.patterns import pattern_faults, patterns_of

_known: WeakKeyDictionary[Catalog, tuple[int, list[Entry]]] = WeakKeyDictionary()


def _possible_rules(catalog: Catalog) -> list[Entry]:
    """Sought once for each state of the catalog, since every shell command asks."""
    generation, entries = _known.get(catalog, (-1, []))
    if generation != catalog.generation:
        generation = catalog.generation
        entries = sorted(filter(may_be_rule, catalog.entries()), key=lambda entry: entry.path)
        _known[catalog] = generation, entries
    return entries


class Rulebook:
    def __init__(self, namespace: Namespace, catalog: Catalog, applies_here: Callable[[Entry], bool]) -> None:
        self._namespace, self._catalog, self._applies_here = namespace, catalog, applies_here

    def __iter__(self) -> Iterator[Rule]:
        if error := self._catalog.settings_error:
            fault = str(error).removeprefix(f"{self._namespace.root / SETTINGS_NAME}: ")
            yield Rule(SETTINGS_NAME, "", None, "error", "", (), self._file(SETTINGS_NAME), fault)
        candidates = _possible_rules(self._catalog)
        others = never_rules(candidates, self._namespace.root, self._namespace.repository)
        for entry in (entry for entry in candidates if entry not in others):
            if problem := damage(entry, self._namespace.root):
                yield from (self._rule(version, problem) for version in self._stand_ins(entry, problem))
            elif patterns_of(entry) and self._is_in_force(entry):
                yield self._rule(entry)

    def _is_in_force(self, entry: Entry) -> bool:
        return entry.status not in RETIRED and not self._catalog.supersedes(entry) and self._applies_here(entry)

    def _stand_ins(self, entry: Entry, problem: Problem) -> list[Entry]:
        """What is enforced for a damaged file. Nothing if it is no rule, or has been retired."""
        if entry.usable and not self._is_in_force(entry):
            return []
        committed, readings = recovered(entry, self._namespace.root, self._namespace.repository)
        known = [committed] if committed and patterns_of(committed) else []
        # Each side of a conflict is someone's whole rule, while other damage leaves only a guess.
        if problem.code == "conflict-markers" or not any(map(self._is_in_force, known)):
            known += readings
        if not known and is_meant_as_rule(entry, self._namespace.root):
            known = [entry]
        distinct: dict[object, Entry] = {}
        for version in filter(self._is_in_force, known):
            distinct.setdefault((version.forbid, version.forbid_command, version.paths, version.severity), version)
        return list(distinct.values())

    def _rule(self, entry: Entry, problem: Problem | None = None) -> Rule:
        fields, faulty = entry.fields(), pattern_faults(entry) if problem else {}
        patterns = {key: pattern for key, pattern in patterns_of(entry).items() if key not in faulty}
        context = None if is_heading_path(fields.get("context"), fields.get("metadata", {})) else fields.get("context")
        reason = context or fields.get("structured_data", {}).get("rationale")
        withheld = holds_secret(entry)
        return Rule(
            id=entry.id,
            text=WITHHELD if withheld else titled(fields.get("title"), fields["content"] or fields.get("summary", "")),
            reason=str(reason) if reason and not withheld else None,
            severity=fields.get("severity", "warning"),
            forbid=patterns.get("forbid", ""),
            forbid_command=patterns.get("forbid_command", ""),
            paths=entry.paths,
            file=self._file(entry.path),
            fault=problem.message if problem else None,
            fault_line=problem.line if problem else 1,
            withheld=withheld,
        )

    def _file(self, path: str) -> str:
        file = self._namespace.root / path
        return (file.relative_to(self._namespace.top) if self._namespace.name == REPO else file).as_posix()
