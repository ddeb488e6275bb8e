"""Following which labels stand over the blocks of a section."""

from collections.abc import Iterator

from kb.sources.cutting import wording
from kb.sources.cutting.outline import (
    MAX_LABEL_WORDS,
    ends_in_colon,
    is_label,
    is_strong_label,
    label_text,
    shortened,
)
from kb.text.markdown_blocks import CODE, LISTS, Block
from kb.text.sentences import sentences


class Labels:
    """The lines that act as headings within a section."""

    def __init__(self) -> None:
        self.outer = ""
        """A label that has only further labels right below it."""
        self.strong = ""
        """In bold or capitals. It holds until the next one."""
        self.weak = ""
        """With a colon, or the sentence before a list. It holds for blocks of the kind that it introduces."""
        self._weak_is_for_lists = False
        self._last_was_label = False

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(filter(None, (self.outer, self.strong, self.weak))))

    def before(self, block: Block) -> None:
        """Take in a block that is about to be read."""
        first = block.text.partition("\n")[0]
        is_alone = first == block.text
        if block.kind == "heading":  # One that starts no section: it labels an example, or is very long.
            self.strong, self.weak = shortened(block.text), ""
        elif block.kind == "paragraph" and is_label(first) and (is_alone or _is_short(first)):
            if self._last_was_label and (self.weak or is_strong_label(first)):
                self.outer = self.weak or self.strong
            self.strong, self.weak = (
                (label_text(first), "") if is_strong_label(first) else (self.strong, label_text(first))
            )
            self._weak_is_for_lists, self._last_was_label = False, is_alone
            return
        elif block.kind == "paragraph" and (self._weak_is_for_lists or is_label(first)):
            self.weak = ""
        self._last_was_label = False

    def after(self, block: Block, following: Block | None) -> None:
        """Take in what a block that has been read says about the next."""
        if following is None or block.kind not in ("paragraph", "blockquote", "html_block"):
            return
        if following.kind in LISTS and not is_strong_label(block.text):
            self.weak = _introduction(block.text)
        if following.kind in LISTS or (following.kind != "paragraph" and is_label(block.text)):
            self._weak_is_for_lists = True
        if following.kind in CODE and wording.is_example_label(block.text) and is_strong_label(block.text):
            self.strong = ""


def _is_short(line: str) -> bool:
    return len(line.split()) <= MAX_LABEL_WORDS and not line.startswith("//")


def _introduction(paragraph: str) -> str:
    """The last sentence before a list. Lines that run on without an end are code or a diagram."""
    last_line = paragraph.rpartition("\n")[2]
    sentence = last_line if is_strong_label(last_line) else sentences(paragraph, at_every_stop=True)[-1]
    is_prose = "\n" not in sentence or ends_in_colon(sentence) or sentence.endswith((".", "!", "。"))
    return shortened(sentence) if is_prose else ""
