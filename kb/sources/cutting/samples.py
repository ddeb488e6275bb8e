"""Telling what only illustrates from what instructs, where no fence or tag does."""

import re

from kb.sources.cutting.wording import binds
from kb.text.fences import without_code
from kb.text.markdown_blocks import LISTS, Block

_ITEM_MARK = r"(?:(?:[-*+]|\d++[.)]) ++(?:\[[ xX]\] )?)?"
_BLANK = r"\[[^\[\]]{2,}+\]|\{\{?[^{}]++\}\}?|<[^<>]++>|\.\.\.|…|TODO|TBD"
_BLANKS_LINE = re.compile(rf"\s*+{_ITEM_MARK}(?:[*_ :,|-]*+(?:{_BLANK}))++[*_ .]*+")
_CONTENTS_LINE = re.compile(rf"\s*+{_ITEM_MARK}[*_]*+\[[^\]]++\]\(#[^()]*+\)[*_ ]*+")
_IMPORT = re.compile(r"""import\s[^"']{0,2000}["'][^"'\n]++["'];?[ \t]*+(?:\n|\Z)|export (?:const|default) .*\n?""")
_CODE_LINE = re.compile(
    r"""\s*+(?:[\[\]{}(),;`]++|from [\w.]++ import .*|import [\w.]++|use [\w\\:]++;"""
    r"""|(?:const|let|var|def|func|fn|function|class|export|return) .*(?:[;{(\[]|= `|\):)|"[^"]*+": .*[,{\["]"""
    r"""|[\w$.:>-]++(?:\(| = ).*[;{()]|//.*)"""
)
_TURN = r"^[>*_ ]{{0,6}}(?:{})[*_]{{0,2}}:"
_ASKS = re.compile(_TURN.format("User|Human"), re.MULTILINE | re.IGNORECASE)
_ANSWERS = re.compile(_TURN.format("Assistant|Claude|AI"), re.MULTILINE | re.IGNORECASE)


def is_contents(block: Block) -> bool:
    return all(map(_CONTENTS_LINE.fullmatch, _lines(block)))


def is_imports(block: Block) -> bool:
    """As an MDX page opens."""
    end = 0
    while found := _IMPORT.match(block.text, end):
        end = found.end()
    return end == len(block.text)


def is_sample(block: Block, before: Block | None, after: Block | None) -> bool:
    """A template's blanks, code with no fence, or a turn of a dialogue."""
    if block.kind not in (*LISTS, "paragraph", "html_block", "blockquote"):
        return False
    lines = _lines(block)
    if all(_BLANKS_LINE.fullmatch(line) and not (re.search(r"[\[\]]\[", line) or binds(line)) for line in lines):
        return True
    if block.kind in LISTS:
        return False
    code = [line for line in lines if _CODE_LINE.fullmatch(line[:300])]
    if 2 * len(code) > len(lines) and not any(line.startswith("//") for line in lines):
        return True
    around = [without_code(other.text[:2000]) if other else "" for other in (before, after)]
    if _ASKS.match(block.text):
        return bool(_ANSWERS.search(block.text) or _ANSWERS.match(around[1]))
    return bool(_ANSWERS.match(block.text) and _ASKS.match(around[0]))


def _lines(block: Block) -> list[str]:
    return [line for line in block.text.split("\n") if line.strip()]
