"""Plain text and Markdown. Text under no speaker's name counts as the user's."""

import re
from collections.abc import Iterable, Iterator

from kb.hosts import HOSTS
from kb.hosts.claude import Claude
from kb.learn.transcripts.injected import BlockFilter
from kb.learn.turn import Role, Turn
from kb.text.fences import fence_after

_PIECE_CHARACTERS = 100_000
_SPEAKER = (
    r"(?:(?P<user>user|human|you|me|prompt)|(?P<other>tool(?: (?:result|output|call))?|system)"
    f"|assistant|ai|agent|bot|chatgpt|gpt|response|{'|'.join(host.speaker_pattern for host in HOSTS)})"
)
_LABEL = re.compile(
    # An optional time, decoration such as `## ` or `**`, the name, and a colon or the line's end.
    rf"(?:\[[\d:/. TZapm-]{{4,30}}\] ?)?(?P<decoration>\W{{0,8}}?_{{0,2}}\*{{0,2}}){_SPEAKER}(?: said)?"
    r"(?: ?\([^()]{0,60}\))?[*_\]]{0,3}(?: ?[:：][*_]{0,3}\s*|\s*$)",
    re.IGNORECASE,
)


def text_turns(lines: Iterable[str], blocks: BlockFilter) -> Iterator[Turn]:
    """A very long turn comes in pieces, which end at a blank line where there is one."""
    role: Role | None = "user"
    held: list[str] = []
    size, fence, is_terminal = 0, "", False

    def finished() -> Iterator[Turn]:
        if role and (text := "".join(held).strip()):
            yield Turn(role, text)

    for line in map(blocks.keep, lines):
        speaker: tuple[Role | None, int] | None = None
        if not fence:
            is_terminal = is_terminal or line.startswith(Claude.terminal_reply) or Claude.terminal_banner in line[:40]
            speaker = _speaker(line, is_terminal)
        if speaker or size > _PIECE_CHARACTERS * (1 if line.isspace() else 4):
            yield from finished()
            held, size = [fence + "\n"], 0
        if speaker:
            role, line = speaker[0], line[speaker[1] :]
        fence = fence_after(line, fence)
        held.append(line)
        size += len(line)
    yield from finished()


def _speaker(line: str, is_terminal: bool) -> tuple[Role | None, int] | None:
    """Who begins to speak on this line, and where their words start. Tools and the system have no role."""
    if is_terminal and line.startswith((Claude.terminal_reply, "● ", *Claude.terminal_prompts)):
        return "user" if line.startswith(Claude.terminal_prompts) else "assistant", 1
    label = _LABEL.match(line)
    # A list item or an indented key, such as `- system: Linux`, names no speaker.
    if label is None or label["decoration"].startswith(("- ", "* ", "  ", "\t", '"')):
        return None
    return "user" if label["user"] else None if label["other"] else "assistant", label.end()
