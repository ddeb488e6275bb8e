"""Cuts a page of instructions into rules that each make sense alone."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

from kb.sources.cutting import wording
from kb.sources.cutting.labelled_lines import Labels
from kb.sources.cutting.outline import (
    BANNER,
    MARKER,
    MAX_HEADING,
    MAX_LABEL_WORDS,
    ends_in_colon,
    is_label,
    is_strong_label,
    label_text,
    outline,
)
from kb.sources.cutting.pieces import Part
from kb.sources.cutting.rule import Rule
from kb.sources.cutting.tags import CLOSING, OPENING, SAMPLE
from kb.text.markdown_blocks import CODE, LISTS, Block

MAX_LEAD = 120
"""A longer introduction is not repeated before each item, so its list stays whole."""
MAX_DEPTH = 12

_INCLUDE = re.compile(r"(?:[-*] )?@[\w~./-]*[./][\w-]+")
# Not taken from the hosts: a rule's id is made from its headings, and must outlast the arrival of another agent.
_FILE_TITLE = re.compile(r"(?:claude|agents|gemini)(?:\.local)?\.md", re.IGNORECASE)


@dataclass
class Page:
    title: str = ""
    """Its first heading."""
    rules: list[Rule] = field(default_factory=list)
    leftovers: list[tuple[str, str]] = field(default_factory=list)
    """What is no rule: the reason, and the text."""


def split_rules(text: str) -> Page:
    blocks, leftovers = outline(text)
    page = Page(next(iter(_titles(block for block in blocks if block.level)), "")[:MAX_HEADING], [], leftovers)
    trail: list[Block] = []
    outside_tags: list[list[Block]] = []
    section = _Section(page, trail)
    named: set[int] = set()
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        is_minor = bool(trail) and block.level > trail[-1].level > 0
        if block.kind == "heading" and is_minor and _labels_example(block.text, following):
            named.add(id(block))
        elif block.kind in (OPENING, CLOSING) or (block.kind == "heading" and len(block.text) <= MAX_HEADING):
            section.close()
            if block.kind == OPENING:
                outside_tags.append(trail)
                trail = [*trail, *(Block(OPENING, 0, 0, label) for label in section.labels), block][-MAX_DEPTH:]
            elif block.kind == CLOSING:
                trail = outside_tags.pop() if outside_tags else trail
            else:
                trail = [*(heading for heading in trail if heading.level < block.level), block]
            is_bare = following is None or following.kind == CLOSING or 0 < following.level <= block.level
            if block.kind == "heading" and is_bare and _says_something(block.text):
                above = _Section(page, trail[:-1])
                page.rules.append(Rule(above.headings, above.markdown_headings, [_part(block)], block.start + 1))
                named.update(map(id, trail))
            section = _Section(page, trail)
            continue
        before = len(page.rules)
        section.add(block, following)
        if len(page.rules) > before:
            named.update(id(heading) for heading in trail if _titles([heading]))
    section.close()
    for block in blocks:
        is_title = block.kind == OPENING or (block.kind == "heading" and len(block.text) <= MAX_HEADING)
        if is_title and block.text and id(block) not in named:
            page.leftovers.append(("a heading that no rule needs", block.text))
    return page


def _titles(trail: Iterable[Block]) -> tuple[str, ...]:
    titles = (heading.text.strip("*_ ") for heading in trail)
    return tuple(title for title in titles if title and not _FILE_TITLE.fullmatch(title))


class _Section:
    """The blocks under one heading."""

    def __init__(self, page: Page, trail: list[Block]) -> None:
        self.page = page
        self.headings = _titles(trail)
        self.markdown_headings = _titles(block for block in trail if block.kind == "heading")
        self.labels = Labels()
        self.leads: list[Part] = []
        """Lines that introduce the block to come."""
        self.last: Rule | None = None

    def add(self, block: Block, following: Block | None) -> None:
        text = block.text
        if block.kind == "hr":
            self.labels = Labels()
        elif not text.strip():
            return
        elif block.kind == BANNER:
            self.close()
            self.labels, self.last = Labels(), None
            self.labels.strong = text
            self.page.leftovers.append(("a label for the rules under it", text))
        elif block.kind == SAMPLE and not (self.last or self.leads or self._is_guidance(text)):
            self.page.leftovers.append(("a sample that belongs to no rule", text))
        elif not re.search(r"[^\s=*_~#|>-]", text):
            self.page.leftovers.append(("markup", text))
        elif all(_INCLUDE.fullmatch(line.strip()) for line in text.split("\n")):
            self.page.leftovers.append(("includes another file; import that one by name, or the whole project", text))
        else:
            self.labels.before(block)
            self._add_text(block, following)
            self.labels.after(block, following)

    def _add_text(self, block: Block, following: Block | None) -> None:
        text, part = block.text, _part(block)
        if block.kind in LISTS:
            self._add_list(block)
        elif _labels_example(text, following):
            # A bad example and its good twin make sense only together, and with the rule that they illustrate.
            (self.last.parts if self.last and not self.leads else self.leads).append(part)
        elif (
            wording.is_inline_example(text)
            or block.kind not in ("paragraph", "heading", "html_block")
            or self._continues(text)
        ):
            self._attach(part)
        elif _introduces(text, following):
            self.leads.append(part)
        elif not self.leads and _only_labels(text, following):
            self.last = None
            self.page.leftovers.append(("a label for the rules under it", text))
        elif not self.leads and all(wording.is_whole_directive(line) for line in text.split("\n")):
            for number, line in enumerate(text.split("\n"), part.line):
                self._start(Part(line.strip(), number))
        else:
            self._start(part)

    def close(self) -> None:
        if any(_says_something(lead.text) for lead in self.leads):
            self._start(self.leads.pop())
        self.page.leftovers += [("a label with nothing under it", lead.text) for lead in self.leads]
        self.leads = []

    def _is_guidance(self, sample: str) -> bool:
        """Whether a sample is guidance with no rule before it: by what stands over it, or by orders of its own."""
        title = "".join((*self.headings, *self.labels)[-1:])
        if wording.names_examples(title):
            return False
        return wording.is_directive(title) or wording.names_form(title, sample) or wording.holds_orders(sample)

    def _continues(self, text: str) -> bool:
        """Whether a paragraph is the rest of a sentence, or of code that has no fence."""
        if self.last is None or self.leads:
            return False
        previous = self.last.parts[-1].text
        runs_on = (previous.endswith("```") and text[0].islower()) or wording.refers_back(text)
        return runs_on or text[0] in " \t}])" or previous.endswith(("{", "[", "(", ","))

    def _start(self, part: Part, *, steps: bool = False, label: str | None = None, lead: str = "") -> None:
        own = (label,) if label else ()
        plain = (*self.markdown_headings, *own)
        line = (self.leads or [part])[0].line
        parts = _introduce(lead, [*self.leads, part])
        # Under "Don't", the item "Use mocks" means its opposite, so the text says it too.
        negative = next((title for title in reversed(plain[-2:]) if wording.forbids_what_follows(title)), None)
        lead_in = None if wording.is_negative(parts[0].text) or wording.recommends(parts[0].text) else negative
        if lead_in:
            parts = _introduce(lead_in.rstrip(":") + ":", parts)
        text = "\n\n".join(part.text for part in parts)
        said = [label_text(part) for part in (*own, *text[: 10 * MAX_HEADING].split("\n\n"), text.partition("\n")[0])]
        unsaid = [title for title in self.labels if not any(_states(part, title) for part in said)]
        self.last = Rule((*self.headings, *unsaid, *own), plain, parts, line, steps, lead_in, tuple(self.labels))
        self.leads = []
        self.page.rules.append(self.last)

    def _attach(self, part: Part) -> None:
        if self.last is None or self.leads:
            self._start(part)
        else:
            self.last.parts.append(part)

    def _add_list(self, block: Block) -> None:
        lead, whole = "\n\n".join(lead.text for lead in self.leads), _part(block)
        topic = lead or "".join(self.markdown_headings[-1:])
        items = [_item_text(item) for item in block.items]
        if block.kind == "ordered_list" and not wording.names_rules(topic):
            if self.last and self.last.steps and not re.match(r"\s*[01]\D", block.text):
                self.last.parts += [*self.leads, whole]
                self.leads = []
            else:
                self._start(whole, steps=len(items) > 1 or block.text.lstrip().startswith("1"))
        elif self.last and self.last.steps and not lead:
            self.last.parts.append(whole)
        elif wording.names_steps(topic) and len(items) > 1:
            self._start(whole, steps=True)
        elif len(lead) > MAX_LEAD or wording.names_examples(topic) or _are_fragments(items, topic):
            self._start(whole)
        else:
            self.leads = []
            is_title = not ends_in_colon(lead) and "\n" not in lead
            for part in (Part(text, item.start + 1) for text, item in zip(items, block.items, strict=True) if text):
                item = part.text
                if is_label(item) and (ends_in_colon(item) or not wording.is_directive(item)):
                    self.labels.weak = label_text(item)  # Its items are not indented, and follow it.
                if is_title:
                    self._start(part, label=lead.strip("*_ "))
                else:
                    self._start(part, lead=lead)


def _states(part: str, label: str) -> bool:
    """Whether a rule's paragraph is the label, or has it as its lead-in."""
    is_cut = " … " in label and label.rpartition(" … ")[2] in part
    return is_cut or part == label or part.endswith(f". {label}") or f"{label}:" in part or f"{label}：" in part


def _says_something(title: str) -> bool:
    """Whether a heading or a label with nothing under it is a rule by itself."""
    words = len(title.split())
    return words > MAX_LABEL_WORDS or (words > 1 and wording.is_directive(title))


def _only_labels(text: str, following: Block | None) -> bool:
    stands_over_prose = (
        following is not None and following.kind == "paragraph" and not wording.refers_back(following.text)
    )
    return stands_over_prose and is_strong_label(text) and not _says_something(text)


def _labels_example(text: str, following: Block | None) -> bool:
    return following is not None and following.kind in (*CODE, SAMPLE) and wording.is_example_label(text)


def _introduces(text: str, following: Block | None) -> bool:
    is_short = "\n" not in text and len(text.split()) <= MAX_LABEL_WORDS and len(text) <= MAX_LEAD
    if ends_in_colon(text):
        return True
    if following is None or not is_short or text.rstrip("*_ ").endswith((".", "!", "。")):
        return False
    is_rule = wording.is_directive(text) and not wording.forbids_what_follows(text)
    return following.kind in LISTS and not is_rule


def _part(block: Block) -> Part:
    return Part(block.text, block.start + 1)


def _introduce(lead: str, parts: list[Part]) -> list[Part]:
    if not lead:
        return parts
    text, line = parts[0]
    starts_block = text.startswith(("```", "~~~", "|", ">", "- ", "* ", "    ")) or text[0].isdigit()
    return [Part(lead, line), *parts] if starts_block else [Part(f"{lead} {text}", line - lead.count("\n")), *parts[1:]]


def _item_text(item: Block) -> str:
    first, _, rest = item.text.partition("\n")
    return f"{MARKER.sub('', first, count=1)}\n{textwrap.dedent(rest)}".strip()


def _are_fragments(items: list[str], topic: str) -> bool:
    """A list of names, such as libraries or folders, says one thing."""
    # Scripts without spaces have about two characters to a word.
    lengths = [len(item.split()) + sum(character >= "\u2e80" for character in item) // 2 for item in items]
    sentences = sum(wording.is_directive(item) or item.endswith((".", "!", "。")) for item in items)
    are_rules = wording.is_negative(topic) or len(items) == 1 or 2 * sentences >= len(items)
    return not any(items) or (median(lengths) <= 3 and not are_rules)
