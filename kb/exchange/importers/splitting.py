"""Cuts a page of instructions into rules that each make sense alone."""

import re
import textwrap
from dataclasses import dataclass, field
from statistics import median

from kb.exchange.importers import wording
from kb.exchange.markdown import Block, blocks_of

MAX_LEAD = 120
"""A longer introduction is not repeated before each item, so its list stays whole."""
MAX_HEADING = 200
MAX_LABEL_WORDS = 6

_MARKER = re.compile(r"\s*(?:[-*+•·▪–]|\d+[.)])\s*")
_INCLUDE = re.compile(r"(?:[-*] )?@[\w~./-]*[./][\w-]+")
_COMMENT = re.compile(r"<!--(?:(?!-->).)*-->", re.DOTALL)
_FILE_TITLE = re.compile(r"(?:claude|agents|gemini)(?:\.local)?\.md", re.IGNORECASE)
_LISTS = ("bullet_list", "ordered_list")


@dataclass
class Rule:
    headings: tuple[str, ...]
    parts: list[str]
    steps: bool = False
    lead_in: str | None = None
    """The heading that the text repeats."""

    @property
    def text(self) -> str:
        return "\n\n".join(self.parts)


@dataclass
class Page:
    rules: list[Rule] = field(default_factory=list)
    leftovers: list[tuple[str, str]] = field(default_factory=list)
    """What is no rule: the reason, and the text."""


def split_rules(text: str) -> Page:
    page = Page()
    trail: list[Block] = []
    section = _Section(page, ())
    blocks = blocks_of(text)
    named: set[int] = set()
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        is_minor = bool(trail) and block.level > trail[-1].level
        if block.kind == "heading" and is_minor and _labels_example(block.text, following):
            named.add(block.start)
        elif block.kind == "heading" and len(block.text) <= MAX_HEADING:
            section.close()
            trail = [*(heading for heading in trail if heading.level < block.level), block]
            titles = (heading.text.strip("*_ ") for heading in trail)
            section = _Section(page, tuple(title for title in titles if title and not _FILE_TITLE.fullmatch(title)))
            is_bare = following is None or (following.kind == "heading" and following.level <= block.level)
            if is_bare and _says_something(block.text):
                page.rules.append(Rule(section.headings[:-1], [block.text]))
                named.update(heading.start for heading in trail)
            continue
        before = len(page.rules)
        section.add(block, following)
        if len(page.rules) > before:
            named.update(heading.start for heading in trail if not _FILE_TITLE.fullmatch(heading.text.strip("*_ ")))
    section.close()
    for block in blocks:
        if block.kind == "heading" and block.text and len(block.text) <= MAX_HEADING and block.start not in named:
            page.leftovers.append(("a heading that no rule needs", block.text))
    return page


class _Section:
    """The blocks under one heading."""

    def __init__(self, page: Page, headings: tuple[str, ...]) -> None:
        self.page = page
        self.headings = headings
        self.leads: list[str] = []
        """Lines that introduce the block to come."""
        self.last: Rule | None = None

    def add(self, block: Block, following: Block | None) -> None:
        text = block.text
        if block.kind == "hr" or not text.strip():
            return
        if block.kind == "html_block" and _COMMENT.fullmatch(text.strip()):
            self.page.leftovers.append(("a comment", text))
        elif all(_INCLUDE.fullmatch(line.strip()) for line in text.split("\n")):
            self.page.leftovers.append(("includes another file; import that one by name", text))
        elif block.kind in _LISTS:
            self._add_list(block)
        elif _labels_example(text, following):
            # A bad example and its good twin make sense only together, and with the rule that they illustrate.
            (self.last.parts if self.last and not self.leads else self.leads).append(text)
        elif (
            wording.is_inline_example(text)
            or block.kind not in ("paragraph", "heading", "html_block")
            or self._continues(text)
        ):
            self._attach(text)
        elif _introduces(text, following):
            self.leads.append(text)
        elif not self.leads and all(wording.is_whole_directive(line) for line in text.split("\n")):
            for line in text.split("\n"):
                self._start(line.strip())
        else:
            self._start(text)

    def close(self) -> None:
        if any(map(_says_something, self.leads)):
            self._start(self.leads.pop())
        self.page.leftovers += [("a label with nothing under it", lead) for lead in self.leads]

    def _continues(self, text: str) -> bool:
        """Whether a paragraph is the rest of a sentence, or of code that has no fence."""
        if self.last is None or self.leads:
            return False
        previous = self.last.parts[-1]
        runs_on = (previous.endswith("```") and text[0].islower()) or wording.refers_back(text)
        return runs_on or text[0] in " \t}])" or previous.endswith(("{", "[", "(", ","))

    def _start(self, text: str, *, steps: bool = False, label: str | None = None) -> None:
        headings = (*self.headings, label) if label else self.headings
        text = "\n\n".join([*self.leads, text])
        # Under "Don't", the item "Use mocks" means its opposite, and a memory's context is not always shown.
        negative = next((title for title in reversed(headings[-2:]) if wording.forbids_what_follows(title)), None)
        lead_in = None if wording.is_negative(text) else negative
        if lead_in:
            text = _introduce(lead_in.rstrip(":") + ":", text)
        self.last = Rule(headings, [text], steps, lead_in)
        self.leads = []
        self.page.rules.append(self.last)

    def _attach(self, text: str) -> None:
        if self.last is None or self.leads:
            self._start(text)
        else:
            self.last.parts.append(text)

    def _add_list(self, block: Block) -> None:
        lead = "\n\n".join(self.leads)
        topic = lead or "".join(self.headings[-1:])
        items = [_item_text(item) for item in block.items]
        if block.kind == "ordered_list" and not wording.names_rules(topic):
            if self.last and self.last.steps and not re.match(r"\s*[01]\D", block.text):
                self.last.parts += [*self.leads, block.text]
                self.leads = []
            else:
                self._start(block.text, steps=len(items) > 1 or block.text.lstrip().startswith("1"))
        elif self.last and self.last.steps and not lead:
            self.last.parts.append(block.text)
        elif wording.names_steps(topic) and len(items) > 1:
            self._start(block.text, steps=True)
        elif len(lead) > MAX_LEAD or wording.names_examples(topic) or _are_fragments(items, topic):
            self._start(block.text)
        else:
            self.leads = []
            is_label = not lead.rstrip("*_ ").endswith((":", "：")) and "\n" not in lead
            for item in filter(None, items):
                if is_label:
                    self._start(item, label=lead.strip("*_ "))
                else:
                    self._start(_introduce(lead, item))


def _says_something(title: str) -> bool:
    """Whether a heading or a label with nothing under it is a rule by itself."""
    words = len(title.split())
    return words > MAX_LABEL_WORDS or (words > 1 and wording.is_directive(title))


def _labels_example(text: str, following: Block | None) -> bool:
    return following is not None and following.kind in ("fence", "code_block") and wording.is_example_label(text)


def _introduces(text: str, following: Block | None) -> bool:
    is_short = "\n" not in text and len(text.split()) <= MAX_LABEL_WORDS and len(text) <= MAX_LEAD
    if text.rstrip("*_ ").endswith((":", "：")):
        return True
    if following is None or not is_short or text.rstrip("*_ ").endswith((".", "!", "。")):
        return False
    is_rule = wording.is_directive(text) and not wording.forbids_what_follows(text)
    return following.kind in _LISTS and not is_rule


def _introduce(lead: str, text: str) -> str:
    starts_block = text.startswith(("```", "~~~", "|", ">", "- ", "* ", "    ")) or text[0].isdigit()
    return lead + ("\n\n" if starts_block else " ") + text


def _item_text(item: Block) -> str:
    first, _, rest = item.text.partition("\n")
    return f"{_MARKER.sub('', first, count=1)}\n{textwrap.dedent(rest)}".strip()


def _are_fragments(items: list[str], topic: str) -> bool:
    """A list of names, such as libraries or folders, says one thing."""
    # Scripts without spaces have about two characters to a word.
    lengths = [len(item.split()) + sum(character >= "\u2e80" for character in item) // 2 for item in items]
    sentences = sum(wording.is_directive(item) or item.endswith((".", "!", "。")) for item in items)
    are_rules = wording.is_negative(topic) or len(items) == 1 or 2 * sentences >= len(items)
    return not any(items) or (median(lengths) <= 3 and not are_rules)
