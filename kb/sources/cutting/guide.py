"""What a file of guidance says, and when it applies."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from kb.hosts import HOSTS, reader_of
from kb.hosts.cursor import Cursor
from kb.model.status import NEVER_ADOPTED, RETIRED, flagged_status, read_status
from kb.sources.cutting.decision_record import Record, is_record, links_among, read_record
from kb.sources.cutting.glob_lists import means_all, split_globs, within
from kb.sources.cutting.pieces import Part
from kb.sources.cutting.rule import Rule
from kb.sources.cutting.splitting import split_rules
from kb.store.format.properties import with_yaml_header
from kb.store.format.reader import normalise
from kb.store.format.yaml_header import read_header, split_file
from kb.text.own_marks import is_generated, managed_lines

PATTERN_KEYS = ("globs", "applyto", "paths", "filematchpattern")
EXPORTED = "written by kb export"

_AGENT_FOLDERS = {folder for host in HOSTS for folder in host.folders}
_RULE_FOLDERS = "|".join(re.escape(host.rule_folder) for host in HOSTS if host.rule_folder)
_RULE_FOLDER = re.compile(f"(?:^|/)(?:{_RULE_FOLDERS})/")
_CALLED_BY_NAME = re.compile(
    r"(?:^|/)(?:SKILL\.md$|\.(?!github/workflows)[\w-]+/(?:skills|workflows|commands)/)", re.IGNORECASE
)
_TEMPLATE = re.compile(r"\d[-_. ](?:(?:adr|madr|decision|record)[-_ ])*template\.\w+$", re.IGNORECASE)
_KEY = re.compile(r"([A-Za-z][\w -]{0,40}):(.*)")


@dataclass
class Guide:
    paths: list[str] = field(default_factory=list)
    always: bool = False
    """Its header says so. In a subfolder that means all of that folder, which `paths` has instead."""
    on_request: bool = False
    """It applies only by its description, or when someone calls it."""
    title: str = ""
    description: str = ""
    rules: list[Rule] = field(default_factory=list)
    """Those in force, in their author's order."""
    withdrawn: list[Rule] = field(default_factory=list)
    leftovers: list[tuple[str, str]] = field(default_factory=list)
    """What is no rule: the reason, and the text."""
    other_keys: dict[str, str] = field(default_factory=dict)
    """The header, apart from its patterns and `alwaysApply`."""
    is_record: bool = False
    relations: str = ""
    """What a decision record that was adopted says of others, for `superseded_among`."""


def read_guide(name: str, text: str, *, as_rules: bool = False) -> Guide:
    """`name` is the path from the top of the repository. With `as_rules`, no file is taken for a decision record."""
    text = normalise(text).removeprefix("\ufeff")
    if is_generated(text):
        return Guide(leftovers=[(EXPORTED, "")])
    lines = text.split("\n")
    if span := managed_lines(text):
        lines[span.start : span.stop] = [""] * len(span)
    header, body = split_file(with_yaml_header("\n".join(lines)))
    body = "\n" * (len(lines) - 1 - body.count("\n")) + body
    values = {key.lower(): value for key, value in read_header(header or "")[0].items() if value not in (None, "", [])}
    if not (as_rules or reader_of(name)) and is_record(name, values, body):
        if _TEMPLATE.search(name):
            return Guide(is_record=True, leftovers=[("a template", "")])
        return _decision(read_record(name, values, body))
    guide = _scope(name, _header_fields(header or ""))
    guide.description = _phrase(values.get("description"))
    page = split_rules(body if body.strip() else guide.other_keys.get("description", ""))
    guide.title = _phrase(values.get("title")) or _phrase(values.get("name")) or page.title
    is_retired = (read_status(str(values.get("status", ""))) or flagged_status(values)) in RETIRED
    for rule in page.rules:
        (guide.withdrawn if is_retired or rule.withdrawn_by else guide.rules).append(rule)
    guide.leftovers = [(EXPORTED, "")] * bool(span) + page.leftovers
    return guide


def superseded_among(relations: Mapping[str, str]) -> set[str]:
    """Given the guides' `relations` by their names, the records that another says it replaces."""
    return {old for _, relation, old in links_among(relations) if relation == "supersedes"}


def _decision(record: Record) -> Guide:
    guide = Guide(title=record.title, is_record=True)
    guide.relations = "" if record.state in NEVER_ADOPTED else record.relations
    said = [block for block in record.decided if not block.text.startswith("<!--")]
    parts = [Part(block.text, block.start + 1) for block in said] or [Part(record.title, 1)]
    headings = (record.title,) if said else ()
    is_live = record.state in ("active", None)
    (guide.rules if is_live else guide.withdrawn).append(Rule(headings, headings, parts, parts[0].line))
    return guide


def _scope(name: str, fields: dict[str, str]) -> Guide:
    host = reader_of(name)
    paths = [pattern for key in PATTERN_KEYS for pattern in split_globs(fields.pop(key, ""))]
    if host and host.anchors_globs:
        paths = [path if "/" in path or "**" in path else f"/{path}" for path in paths]
    mode = _word(fields.get("trigger") or fields.get("inclusion", ""))
    always = _word(fields.pop("alwaysapply", "")) in ("true", "yes") or mode in ("always", "always_on")
    is_unbound = name.lower().endswith(Cursor.rule_suffix) and not paths
    is_called = mode in ("manual", "model_decision", "auto") or bool(_CALLED_BY_NAME.search(name))
    on_request = not always and (is_unbound or is_called)
    if means_all(paths) and not is_called:
        paths, always = [], True
    if folder := _subfolder(name):
        paths, always = within(folder, [] if always else paths), False
    other_keys = {key: value.strip().strip("\"'") for key, value in fields.items() if value.strip()}
    return Guide(paths, always, on_request, other_keys=other_keys)


def _word(value: str) -> str:
    return value.partition("#")[0].strip("\"' \n").lower()


def _phrase(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""


def _header_fields(header: str) -> dict[str, str]:
    """Line by line, as Cursor does: to YAML, `**/*.sql` is a broken alias and `{a,b}/x` a broken mapping."""
    fields: dict[str, list[str]] = {}
    key = "header"
    for line in header.split("\n"):
        if entry := _KEY.match(line):
            key, line = re.sub(r"[ _-]", "", entry[1].lower()), entry[2]
        fields.setdefault(key, []).append(line)
    return {key: "\n".join(lines) for key, lines in fields.items()}


def _subfolder(name: str) -> str:
    """An AGENTS.md in a subfolder speaks of that folder, and so do the rules in its `.claude` or `.cursor`."""
    if rule_folder := _RULE_FOLDER.search(name):
        return name[: rule_folder.start()]
    file = PurePosixPath(name)
    if not (host := reader_of(name)) or file.name.lower() not in host.rule_files:
        return ""
    return "/".join(file.parent.parts[:-1] if file.parent.name in _AGENT_FOLDERS else file.parent.parts)
