"""Checking code against the team's rules. It needs no model and takes no lock."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kb.base.core import Core, as_list
from kb.base.operations import operation
from kb.base.withholding import holds_secret
from kb.errors import InvalidInputError
from kb.model.status import RETIRED
from kb.model.titles import is_heading_path
from kb.store.entry import Entry

if TYPE_CHECKING:
    from kb.curate.guard import Finding, Rule


class Guarding(Core):
    @operation
    def guard(
        self,
        content: str | None = None,
        path: str | None = None,
        *,
        files: str | Sequence[str] | None = None,
        staged: bool = False,
        range: str | None = None,
    ) -> "list[Finding]":
        """Check `content` as if it were the file at `path`; or else files, the staged lines or a range's added lines.

        Paths are absolute or relative to the repository. With no argument, every file is checked.
        """
        from kb.curate.codebase import Codebase
        from kb.curate.guard import check

        if content is None and path:
            files, path = [*as_list(files), path], None
        if sum([content is not None, bool(files), staged, range is not None]) > 1:
            raise InvalidInputError("guard checks one of a text, files, the staged changes or a range")
        rules = self.rules()
        code = Codebase(self._home.top, self.folder)
        if content is not None:
            return check(rules, code.text(content, path))
        if range is not None:
            return check(rules, code.range(range))
        return check(rules, code.staged() if staged else code.files(as_list(files) or ["."]))

    @operation
    def rules(self) -> "list[Rule]":
        """The memories in force that forbid a pattern. Nothing personal, such as a mute, lifts one of the team's."""
        self._catch_up()
        return [
            self._rule(entry)
            for entry in self._entries()
            if (entry.forbid or (entry.problems and _unreadable_pattern(entry))) and self._in_force(entry)
        ]

    def _in_force(self, entry: Entry) -> bool:
        is_live = entry.status not in RETIRED and not self._namespaces[entry.namespace].catalog.supersedes(entry)
        return is_live and self._here.recalls(entry)

    def _rule(self, entry: Entry) -> "Rule":
        from kb.curate.guard import WITHHELD, Rule

        fields, file = entry.fields(), self._namespaces[entry.namespace].root / entry.path
        context = None if is_heading_path(fields.get("context"), fields.get("metadata", {})) else fields.get("context")
        reason = context or fields.get("structured_data", {}).get("rationale")
        withheld = holds_secret(entry)
        return Rule(
            id=entry.id,
            text=WITHHELD if withheld else fields["content"] or fields.get("summary", ""),
            reason=str(reason) if reason and not withheld else None,
            severity=fields.get("severity", "warning"),
            forbid=(entry.forbid or "").rstrip("\n"),
            paths=entry.paths,
            file=(file.relative_to(self._home.top) if entry.namespace == self._home.name else file).as_posix(),
            fault=_unreadable_pattern(entry) if entry.usable else entry.problems[-1].message,
            withheld=withheld,
        )


def _unreadable_pattern(entry: Entry) -> str | None:
    faults = (problem for problem in entry.problems if problem.code != "duplicate-key")
    return next((problem.message for problem in faults if problem.message.lower().startswith("forbid")), None)
