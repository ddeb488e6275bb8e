"""Instructions for agents: CLAUDE.md, AGENTS.md and their like, and the files of the agents' rule folders."""

from kb.exchange.importers.reading import NO_TIMES, Alias, Found, Notice, Source
from kb.model.memory import Memory, stable_id
from kb.model.titles import HEADINGS_KEY, INCLUDER_KEY, LINE_KEY
from kb.sources.cutting.guide import read_guide
from kb.sources.cutting.wording import type_of
from kb.sources.links import links_in, resolve

_OWN_KEYS = ("globs", "applyto", "alwaysapply", "filematchpattern")


def has_rule_header(source: Source) -> bool:
    return not source.parts()[0].keys().isdisjoint(_OWN_KEYS)


def read_rules(source: Source) -> Found:
    # The user's own rules hold for no particular folder.
    name = source.path.name if source.in_home_settings else source.name
    return rules_in(source, source.parsed.text, source.reader.source_tool if source.reader else None, name)


def included_by(rule_files: list[Source], documents: list[Source]) -> dict[str, Source]:
    """By the name of each document that is loaded with a rule file, through any chain of `@` lines, that file."""
    by_name = {document.name: document for document in documents}
    found: dict[str, Source] = {}
    pending = [(file, file) for file in sorted(rule_files, key=lambda file: -file.name.count("/"))]
    while pending and by_name:
        source, first = pending.pop()
        for link in links_in(source.parsed.text):
            if link.is_include and (name := resolve(link, source.name, by_name)):
                found[name] = first
                pending.append((by_name.pop(name), first))
    return found


def read_included(source: Source, includer: Source) -> Found:
    paths = read_guide(includer.name, includer.parsed.text, as_rules=True).paths
    for item in rules_in(source, source.parsed.text, includer.reader.source_tool if includer.reader else None):
        if isinstance(item, Memory):
            item.paths, item.metadata[INCLUDER_KEY] = item.paths or list(paths), includer.name
        yield item


def rules_in(source: Source, text: str, source_tool: str | None, name: str = "") -> Found:
    guide = read_guide(name, text, as_rules=True)
    rules = [(rule, False) for rule in guide.rules] + [(rule, True) for rule in guide.withdrawn]
    retired: set[str] = set()
    for rule, is_withdrawn in sorted(rules, key=lambda pair: pair[0].line):
        context = " > ".join(rule.unsaid_headings)
        id, earlier = (
            stable_id("rule", source.id, " > ".join(headings), " ".join(rule.text.split()))
            for headings in (rule.headings, rule.markdown_headings)
        )
        retired.update(rule.withdrawn_by or ["its header"] * is_withdrawn)
        yield Memory(
            id=id,
            content=rule.text,
            type=type_of(rule.text, "".join(rule.markdown_headings[-1:] or rule.headings[-1:]), steps=rule.steps),
            context=context or None,
            status="resolved" if is_withdrawn else "active",
            paths=list(guide.paths),
            pinned=guide.always,
            metadata=guide.other_keys | ({HEADINGS_KEY: context} if context else {}) | {LINE_KEY: rule.line},
            source_file=source.name,
            source_tool=source_tool,
            **NO_TIMES,
        )
        if earlier != id:
            yield Alias(id, earlier)
    for title in sorted(retired):
        yield Notice(source.name, f"what stands under {title!r} is kept as resolved, and is not recalled")
    for reason, leftover in guide.leftovers:
        yield source.skip(reason, leftover or None)
    if not rules and guide.other_keys:
        yield source.skip("a header with no rule under it", " ".join(guide.other_keys.values()))
    elif not (rules or guide.leftovers):
        yield source.skip("holds no rules of its own")
