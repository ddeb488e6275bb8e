"""The other documents that a guide points to."""

import posixpath
import re
from collections.abc import Container, Iterator
from urllib.parse import unquote

from msgspec import Struct

from kb.text.fences import without_code, without_fences

DOCUMENTS = (".md", ".mdx", ".mdc", ".markdown", ".rst")
_LONGEST_MENTION = 300
_TARGET = re.compile(
    r"""\]\(\s*+(?:<([^<>\n]{1,300})>|([^\s()]{1,300}))     # [text](target)
      | ^\s*+\[[^\]\n]{1,100}\]:\s*+<?([^\s<>]{1,300})      # [label]: target
      | \bhref=["']([^"'\n]{1,300})
      | (?<![\w./:@-])([\w./-]{1,200}\.(?:mdx?|mdc|markdown|rst))(?![\w/-]|\.\w)""",
    re.VERBOSE,
)
_INCLUDE = re.compile(r"(?<![\w`/])@([\w./-]{1,200}\.[A-Za-z]\w*+)|#\[\[file:([^\]\n]{1,200})\]\]")
_HOSTED = re.compile(r"https?://[^/]+/.{1,200}?/blob/[^/]+(/.*)")
_COMMENT = re.compile(r"<!--.{0,5000}?-->", re.DOTALL)


class Link(Struct, frozen=True):
    target: str
    mention: str
    """The line that holds it, which often says when to read the target."""
    is_include: bool = False


def links_in(text: str) -> list[Link]:
    found: dict[tuple[str, bool], Link] = {}
    for line in _COMMENT.sub("", without_fences(text)).split("\n"):
        prose = without_code(line) if "@" in line or "[[" in line else ""
        for pattern, searched in ((_INCLUDE, prose), (_TARGET, line)):
            for match in pattern.finditer(searched):
                start = max(0, match.start() - _LONGEST_MENTION // 2)
                link = Link(match[match.lastindex or 0], line[start:][:_LONGEST_MENTION].strip(), pattern is _INCLUDE)
                found.setdefault((link.target, link.is_include), link)
    return list(found.values())


def resolve(link: Link, origin: str, tracked: Container[str]) -> str | None:
    """The tracked document that a link in `origin` means."""
    endings = (*DOCUMENTS, ".txt") if link.is_include else DOCUMENTS
    return next((name for name in _readings(link.target, origin) if name in tracked and name.endswith(endings)), None)


def _readings(target: str, origin: str) -> Iterator[str]:
    """A site's pages link from the site's root, which may be any folder above, and leave the ending out."""
    target = unquote(re.split(r"[#?]", target.removeprefix("mdc:"))[0])
    if hosted := _HOSTED.match(target):
        yield hosted[1].lstrip("/")
    if not target or ":" in target:
        return
    parts = origin.split("/")[:-1]
    depths = range(len(parts) + 1) if target.startswith("/") else (len(parts), 0)
    for depth in depths:
        name = posixpath.normpath(posixpath.join(*parts[:depth], target.lstrip("/")))
        for ending in ("", ".md", ".mdx", "/index.md", "/index.mdx", "/README.md"):
            yield name + ending
