"""Instructions for agents: CLAUDE.md, AGENTS.md and their like, Cursor rules and Copilot instructions."""

import re
from pathlib import PurePosixPath
from typing import Any

from kb.exchange.importers.reading import AGENT_FOLDERS, NO_TIMES, Alias, Found, Notice, Source
from kb.hosts import HOSTS, reader_of
from kb.model.memory import Memory, stable_id
from kb.model.titles import HEADINGS_KEY
from kb.sources.cutting.glob_lists import split_globs, within
from kb.sources.cutting.splitting import split_rules
from kb.sources.cutting.wording import type_of
from kb.store.format.yaml_header import split_file
from kb.text.own_marks import is_generated, managed_lines

PATTERN_KEYS = ("globs", "applyto", "paths")
_RULE_FOLDERS = "|".join(re.escape(host.rule_folder) for host in HOSTS if host.rule_folder)
_RULE_FOLDER = re.compile(f"(?:^|/)(?:{_RULE_FOLDERS})/")
_KEY = re.compile(r"([A-Za-z][\w -]{0,40}):(.*)")


def has_rule_header(source: Source) -> bool:
    return not source.parts()[0].keys().isdisjoint(("globs", "applyto", "alwaysapply"))


def read_rules(source: Source) -> Found:
    if is_generated(source.text):
        yield source.skip("written by kb export")
        return
    lines = source.parsed.text.split("\n")
    if span := managed_lines(source.parsed.text):
        lines[span.start : span.stop] = [""]
        yield source.skip("written by kb export", line=span.start + 1)
    header, body = split_file("\n".join(lines))
    fields = _header_fields(header or "")
    paths = [pattern for key in PATTERN_KEYS for pattern in split_globs(fields.pop(key, ""))]
    host = reader_of(source.path.as_posix())
    if host and host.anchors_globs:
        paths = [path if "/" in path or "**" in path else f"/{path}" for path in paths]
    always = fields.pop("alwaysapply", "").partition("#")[0].strip("\"' \n").lower() in ("true", "yes")
    if folder := "" if source.in_home_settings else _subfolder(source):
        paths, always = within(folder, [] if always else paths), False
    metadata = {key: value.strip().strip("\"'") for key, value in fields.items() if value.strip()}
    yield from rules_in(
        source,
        body if body.strip() else metadata.get("description", ""),
        paths=paths,
        pinned=always,
        source_tool=host.source_tool if host else None,
        metadata=metadata,
    )


def rules_in(source: Source, text: str, metadata: dict[str, Any] | None = None, **fields: Any) -> Found:
    page = split_rules(text)
    retired: set[str] = set()
    for rule in page.rules:
        context = " > ".join(title for title in rule.headings if title != rule.lead_in)
        id, earlier = (
            stable_id("rule", source.id, " > ".join(headings), " ".join(rule.text.split()))
            for headings in (rule.headings, rule.markdown_headings)
        )
        retired.update(retiring := rule.withdrawn_by)
        yield Memory(
            id=id,
            content=rule.text,
            type=type_of(rule.text, "".join(rule.markdown_headings[-1:] or rule.headings[-1:]), steps=rule.steps),
            context=context or None,
            status="resolved" if retiring else "active",
            metadata=(metadata or {}) | ({HEADINGS_KEY: context} if context else {}),
            source_file=source.name,
            **NO_TIMES,
            **fields,
        )
        if earlier != id:
            yield Alias(id, earlier)
    for title in sorted(retired):
        yield Notice(source.name, f"what stands under {title!r} is kept as resolved, and is not recalled")
    for reason, leftover in page.leftovers:
        yield source.skip(reason, leftover)
    if not page.rules and metadata:
        yield source.skip("a header with no rule under it", " ".join(metadata.values()))
    elif not text.strip():
        yield source.skip("holds no rules of its own")


def _header_fields(header: str) -> dict[str, str]:
    """Line by line, as Cursor does: to YAML, `**/*.sql` is a broken alias and `{a,b}/x` a broken mapping."""
    fields: dict[str, list[str]] = {}
    key = "header"
    for line in header.split("\n"):
        if entry := _KEY.match(line):
            key, line = re.sub(r"[ _-]", "", entry[1].lower()), entry[2]
        fields.setdefault(key, []).append(line)
    return {key: "\n".join(lines) for key, lines in fields.items()}


def _subfolder(source: Source) -> str:
    """An AGENTS.md in a subfolder speaks of that folder, and so do the rules in its `.claude` or `.cursor`."""
    if rule_folder := _RULE_FOLDER.search(source.name):
        return source.name[: rule_folder.start()]
    file = PurePosixPath(source.name)
    if not (host := reader_of(file.name)) or file.name.lower() not in host.rule_files:
        return ""
    return "/".join(file.parent.parts[:-1] if file.parent.name in AGENT_FOLDERS else file.parent.parts)
