"""Why a memory was given, or was not, in plain words."""

from collections.abc import Mapping
from typing import Any

from kb.model.status import RETIRED
from kb.recall.candidates import Candidate, best_first
from kb.recall.choosing import Choice
from kb.store.entry import Entry
from kb.store.namespace import SOURCE
from kb.store.withholding import holds_secret
from kb.text.globs import applies_to
from kb.workspace import Workspace

_NEAR_MISSES = 8
_MOST_LEFT_OUT = 50


class Explainer:
    def __init__(self, workspace: Workspace, choice: Choice, given: set[Entry], repeats: Mapping[Entry, str]) -> None:
        self._workspace, self._choice, self._given, self._repeats = workspace, choice, given, repeats
        self._candidates = {c.entry: c for c in sorted(choice.considered, key=lambda candidate: candidate.eligible)}

    def rows(self) -> list[dict[str, Any]]:
        """Those that were given, those that were due, and a few near misses."""
        ranked = best_first(list(self._candidates.values()))
        due = [candidate for candidate in ranked if candidate.eligible and candidate.entry not in self._given]
        misses = [candidate for candidate in ranked if not candidate.eligible][:_NEAR_MISSES]
        given = [candidate for candidate in ranked if candidate.entry in self._given]
        return [self.row(candidate.entry) for candidate in given + (due + misses)[:_MOST_LEFT_OUT]]

    def row(self, entry: Entry) -> dict[str, Any]:
        candidate = self._candidates.get(entry)
        parts = (candidate.match.parts if candidate.match else {}) | candidate.added if candidate else {}
        return {
            "id": entry.id,
            "type": entry.type,
            "title": "(withheld)" if holds_secret(entry) else self._workspace.memory(entry).headline[:200],
            "included": entry in self._given,
            "why": self._why(entry, candidate),
            "score": round(candidate.score, 4) if candidate else 0,
            "parts": {name: round(value, 4) for name, value in parts.items()},
        }

    def _why(self, entry: Entry, candidate: Candidate | None) -> str:
        if candidate and entry in self._given:
            return candidate.why
        if reason := self._barred(entry):
            return reason
        if entry in self._repeats:
            return f"it is a near-copy of {self._repeats[entry]}"
        if candidate:
            return "there was no room in the budget" if candidate.eligible else candidate.why
        situation = self._choice.situation
        if entry.paths and not any(applies_to(entry.paths, file) for file in situation.files):
            return f"it is for {', '.join(entry.paths)[:200]}, and no such file is being worked on"
        if situation.is_opening:
            return "it is not always on, so it waits for a task that it matches"
        if situation.task.complexity == "trivial":
            return "the prompt is small talk, which recalls nothing"
        return "it is not among the closest matches to " + ("the task" if situation.task.queries else "this action")

    def _barred(self, entry: Entry) -> str | None:
        """What would keep it out, however well it matched."""
        workspace, choice = self._workspace, self._choice
        if not entry.usable:
            return f"its file cannot be used: {entry.problems[-1].message}"
        if holds_secret(entry):
            return "it appears to hold a secret"
        if (status := workspace.status_of(entry)) in RETIRED:
            return f"it is {status}"
        if entry.id in workspace.muted():
            return f"you have muted it; `kb unmute {entry.id}` undoes that"
        if choice.accept.scope not in (None, entry.namespace):
            return f"its scope is {entry.namespace}, and only {choice.accept.scope} was asked for"
        if (file := choice.already.file_with(entry)) and choice.situation.agent:
            return f"{choice.situation.agent.title} has it already, from {file}"
        if entry.id in choice.copies.hidden:
            is_rule = entry.namespace == SOURCE
            return "its imported copy stands for it" if is_rule else "it is a copy, and gives way to its source's rule"
        if not choice.accept(entry):
            return "it is a personal memory for another project"
        return "the conversation has it already" if choice.was_given(entry) else None
