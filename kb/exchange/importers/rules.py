"""Instructions for agents: CLAUDE.md, AGENTS.md and their like, Cursor rules and Copilot instructions."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

from kb.exchange.importers.globs import split_globs
from kb.exchange.importers.reading import Found, Source
from kb.exchange.importers.splitting import split_rules
from kb.exchange.importers.wording import type_of
from kb.exchange.managed import is_generated, managed_lines
from kb.model.memory import Memory, stable_id
from kb.model.titles import HEADINGS_KEY
from kb.store.header import split_file

TOOLS = {
    "claude.md": "claude-code",
    "claude.local.md": "claude-code",
    "agents.md": "agents-md",
    "agents.override.md": "agents-md",
    "gemini.md": "gemini",
    "copilot-instructions.md": "copilot",
    ".cursorrules": "cursor",
}
AGENT_FOLDERS = (".claude", ".codex", ".copilot", ".cursor", ".gemini", ".github")
PATTERN_KEYS = ("globs", "applyto", "paths")
_KEY = re.compile(r"([A-Za-z][\w -]{0,40}):(.*)")


def tool_of(path: Path) -> str | None:
    """The agent that reads a file of this name, if any does."""
    name = path.name.lower()
    if name.endswith(".mdc"):
        return "cursor"
    if name.endswith(".instructions.md"):
        return "copilot"
    if name.endswith(".md") and "/.claude/rules/" in path.as_posix():
        return "claude-code"
    return TOOLS.get(name)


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
    tool = tool_of(source.path)
    if tool == "copilot":
        # There `*.py` means the top folder only.
        paths = [path if "/" in path or "**" in path else f"/{path}" for path in paths]
    always = fields.pop("alwaysapply", "").partition("#")[0].strip("\"' \n").lower() in ("true", "yes")
    personal = _is_personal(source)
    metadata = {key: value.strip().strip("\"'") for key, value in fields.items() if value.strip()}
    yield from rules_in(
        source,
        body if body.strip() else metadata.get("description", ""),
        paths=paths or ([] if personal else _subfolder(source)),
        pinned=always,
        namespace_id="global" if personal else "repo",
        source_tool=tool,
        metadata=metadata,
    )


def rules_in(source: Source, text: str, metadata: dict[str, Any] | None = None, **fields: Any) -> Found:
    page = split_rules(text)
    for rule in page.rules:
        context = " > ".join(title for title in rule.headings if title != rule.lead_in)
        yield Memory(
            id=stable_id("rule", source.id, " > ".join(rule.headings), " ".join(rule.text.split())),
            content=rule.text,
            type=type_of(rule.text, "".join(rule.headings[-1:]), steps=rule.steps),
            context=context or None,
            metadata=(metadata or {}) | ({HEADINGS_KEY: context} if context else {}),
            source_file=source.name,
            **fields,
        )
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


def _is_personal(source: Source) -> bool:
    in_home_settings = any(source.path.is_relative_to(Path.home().resolve() / name) for name in AGENT_FOLDERS)
    in_own_project = source.in_project and source.into.root != Path.home().resolve()
    return source.path.name.lower().endswith(".local.md") or (in_home_settings and not in_own_project)


def _subfolder(source: Source) -> list[str]:
    """An AGENTS.md in a subfolder speaks of that folder."""
    folders = PurePosixPath(source.name).parent.parts
    if source.path.name.lower() not in TOOLS:
        return []
    if folders and folders[-1] in AGENT_FOLDERS:
        folders = folders[:-1]
    return [re.sub(r"[\[\]*?\\]|^[!#]", r"\\\g<0>", "/".join(folders)) + "/**"] if folders else []
