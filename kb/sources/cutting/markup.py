"""What a page holds for its renderer: comments, badges, link definitions, and the callouts of documentation sites."""

import re
from dataclasses import dataclass

from kb.text.encoding import unix_lines
from kb.text.fences import fence_after, without_fences

_BREAK = "\r"
"""A line break that the page does not have, and so does not count."""
_COMMENT_ENDS = {"<!--": "-->", "{/*": "*/}"}
_INLINE_COMMENT = re.compile(r"(`++[^`]*+`++)|(?<![ \t])[ \t]*+(<!--[^<>]{0,400}?-->|\{/\*[^{}]{0,400}?\*/\})")
_SUMMARY = re.compile(r"<details\b[^<>]{0,100}>\s*+<summary\b[^<>]{0,100}>(.{0,400}?)</summary>", re.DOTALL)
_LONG_TAG = re.compile(r"""^[ \t]*+<[A-Z][\w.]*+(?:\s++[\w-]++(?:=(?:"[^"]*+"|\{[^<>\n]*+))?){1,20}+\s*+/?>$""", re.M)
_CALLOUTS = "Note|Tip|Warning|Info|Check|Danger|Caution|Callout|Important|Aside|Alert|Step|Card|Accordion"
_OPENS_INLINE = re.compile(rf"^( *+)(<(?:{_CALLOUTS})\b[^<>]{{0,200}}>) *+(?=\S)")
_CLOSES_INLINE = re.compile(rf"(?<=\S) *+(</(?:{_CALLOUTS})>) *+$")
_INDENTED_CALLOUT = re.compile(r"""(?:!!!|\?\?\?\+?) ([a-z]++)[ a-z]*+(?:"(.*)")? *+|===\+? ()"(.*)" *+""")
_FENCED_CALLOUT = re.compile(r":{3,}+ *+([a-z-]*+)[ \[]*+([^\]]*+)\]? *+")
_FENCE = re.compile(r"```(\w*+)[^`]*+")
_IMAGE = r"!\[[^\[\]]*+\](?:\([^()]*+\)|\[[^\[\]]*+\])"
_LAYOUT_TAG = r"</?(?:div|p|a|center|picture|source|img|br|hr|details|[A-Z][a-z][\w.]*+)(?:\s[^<>]*+)?/?>"
_MARKUP = re.compile(
    rf"(?:\s*+(?:\[{_IMAGE}\](?:\([^()]*+\)|\[[^\[\]]*+\])|{_IMAGE}|{_LAYOUT_TAG}|</[\w.:-]++>|&nbsp;))++\s*+"
    r"""|\[(?!\^)[^\[\]]++\]: *+(?:<[^<>]*+>|(?=\S*[/#.])\S++)(?: ++["'(].*)? *+"""
    r"|\[\[?_?(?i:toc)_?\]\]? *+|\{[%:][^{}]*+\} *+"
    r"""|;?-++8<-++(?: ++["'][^"']*+["'])? *+"""
    r"|[═─━—+]{5,}+ *+|// *+[═─━=*-]{5,}+ *+"
)
ANY_TAG = re.compile(r"</?[A-Za-z][^<>]{0,200}>")


@dataclass
class Lines:
    written: list[str]
    prose: list[str]
    """The same lines, with fenced code blank."""
    origins: list[int]
    """Each one's number in the page, from 0."""
    nested_fences: list[range]
    comments: list[str]


def read_lines(text: str) -> Lines:
    """Without comments, and with every callout between tags that have lines of their own."""
    text = unix_lines(text)
    if "<" in text:
        text = _replace_in_prose(_LONG_TAG, _replace_in_prose(_SUMMARY, text))
    lines = text.split("\n")
    comments = _take_comments(lines, _prose(lines)[0])
    _tag_callouts(lines, _prose(lines)[0])
    written = [part for line in lines for part in line.split(_BREAK)]
    prose, nested_fences = _prose(written)
    origins = [number for number, line in enumerate(lines) for _ in line.split(_BREAK)]
    return Lines(written, prose, origins, nested_fences, comments)


def is_markup(line: str) -> bool:
    return bool(_MARKUP.fullmatch(line))


def _replace_in_prose(pattern: re.Pattern[str], text: str) -> str:
    """A tag of several lines gets one. A `<summary>` becomes the title of its `<details>`."""

    def on_one_line(found: re.Match[str]) -> str:
        if found[0] not in prose:
            return found[0]
        tag = f"<details {_bare(found[1])} >{_BREAK}" if pattern is _SUMMARY else re.sub(r"\n\s*", " ", found[0])
        return tag + "\n" * found[0].count("\n")

    prose = {found[0] for found in pattern.finditer(without_fences(text))}
    return pattern.sub(on_one_line, text) if prose else text


def _bare(title: str) -> str:
    return " ".join(re.sub(r"[<>]|\*\*", " ", ANY_TAG.sub("", title)).split()).strip("*_").rstrip(":： ")[:180]


def _prose(lines: list[str]) -> tuple[list[str], list[range]]:
    nested, shown = _nested_fences(lines), list(lines)
    for span in nested:
        shown[span.start : span.stop] = [""] * len(span)
    return without_fences("\n".join(shown)).split("\n"), nested


def _nested_fences(lines: list[str]) -> list[range]:
    """Markdown ends a fenced template where the code in it ends, which its author did not mean."""
    spans: list[range] = []
    start, depth, is_template, holds_code = 0, 0, False, False
    for number, line in enumerate(lines):
        if line.startswith(("````", "~~~")) and not depth:
            return spans  # This author knows how to nest them.
        if not (fence := _FENCE.fullmatch(line)):
            continue
        if not depth:
            start, depth, is_template, holds_code = number, 1, fence[1] in ("", "markdown", "md", "mdx"), False
        elif not fence[1]:
            depth -= 1
            spans += [range(start, number + 1)] if holds_code and not depth else []
        elif is_template:
            depth, holds_code = depth + 1, True
    return spans


def _take_comments(lines: list[str], prose: list[str]) -> list[str]:
    comments: list[str] = []
    last = {end: max((n for n, line in enumerate(lines) if end in line), default=-1) for end in _COMMENT_ENDS.values()}

    def take(found: re.Match[str]) -> str:
        comments.extend(filter(None, [found[2]]))
        return found[1] or ""

    for number, seen in enumerate(prose):
        opening = next((mark for mark in _COMMENT_ENDS if mark in seen and mark in lines[number]), None)
        if not opening:
            continue
        end = _COMMENT_ENDS[opening]
        if lines[number].lstrip().startswith(opening) and last[end] >= number:
            stop = next(n for n in range(number, len(lines)) if end in lines[n]) + 1
            comment, _, rest = "\n".join(lines[number:stop]).partition(end)
            comments.append(comment.strip() + " " * comment.endswith(" ") + end)
            indent = comment[: len(comment) - len(comment.lstrip())]
            lines[number:stop] = [""] * (stop - number - 1) + [indent + rest.lstrip() if rest.strip() else ""]
        lines[number] = _INLINE_COMMENT.sub(take, lines[number])
    return comments


def _tag_callouts(lines: list[str], prose: list[str]) -> None:
    """MkDocs indents a callout under `!!! note`, and Docusaurus sets it between `:::note` and `:::`."""
    closing = fence = ""
    for number, line in enumerate(lines):
        before = ""
        if closing and line[:1].strip() and not fence:
            before, closing = closing + _BREAK, ""
        fence = fence_after(line, fence)
        if not prose[number].strip():
            pass
        elif found := _INDENTED_CALLOUT.fullmatch(line):
            line, closing = _callout(found[1] or "", found[2] or found[4] or ""), "</Callout>"
        elif found := _FENCED_CALLOUT.fullmatch(line):
            line = _callout(found[1], found[2]) if found[1] or found[2] else "</Callout>"
        elif "<" in line:
            indent = " " * (len(line) - len(line.lstrip(" ")))
            line = _CLOSES_INLINE.sub(rf"{_BREAK}{indent}\1", _OPENS_INLINE.sub(rf"\1\2{_BREAK}\1", line))
        lines[number] = before + line
    lines[-1] += _BREAK + closing if closing and not fence else ""


def _callout(kind: str, title: str) -> str:
    return f'<Callout title="{_bare(title).replace(chr(34), chr(39)) or kind.capitalize()}">'
