"""Removes what kb and the agents' hosts put into a conversation, so that nothing is learnt from its own echo."""

import re

from kb.text.own_marks import BEGIN, END

_TAGS = (
    "kb-memories|system-reminder|session-start-hook|user-prompt-submit-hook|task-notification|teammate-message"
    "|command-(?:name|message|args|contents)|local-command-(?:stdout|stderr|caveat)|bash-(?:input|stdout|stderr)"
    "|ide_(?:opened_file|selection|diagnostics)|INSTRUCTIONS|(?:user|skills|apps|plugins)_instructions|skill"
    "|(?:environment|session|hook|loaded)_context|user_shell_command|turn_aborted|subagent_notification"
    "|tool_(?:use|call|result|output)|tool-use|function_(?:calls|results)|think|thinking"
)
_MARKERS = {
    BEGIN: END,
    "--- Content from referenced files ---": "--- End of content ---",
    "--- Context from:": "--- End of Context from:",
}
_OPENING = re.compile(rf"<({_TAGS})(?:\s[^<>]{{0,1000}})?>|" + "|".join(map(re.escape, _MARKERS)))
_HOST_MESSAGE = re.compile(
    r"\s*(?:\[Request interrupted by user|Caveat: The messages below were generated"
    r"|This session is being continued from a previous conversation|This is the Gemini CLI\. We are setting up"
    r"|# AGENTS\.md instructions|<permissions instructions>)"
)
_TERMINAL_CODES = re.compile(r"[\x00-\x08\x0e-\x1f\x7f](?:(?<=\x1b)\[[0-9;?]{0,40}[A-Za-z])?")
_EDITOR_PREAMBLE, _REQUEST = "# Context from my IDE setup", "## My request for Codex:"


class BlockFilter:
    """Drops injected blocks, and the colour codes of a terminal, from a text that may arrive in pieces."""

    def __init__(self) -> None:
        self.awaited: str | None = None
        """The mark that ends the block that is open."""

    def keep(self, text: str) -> str:
        text = _TERMINAL_CODES.sub("", text)
        kept: list[str] = []
        position = 0
        while True:
            if self.awaited:
                end = text.find(self.awaited, position)
                if end < 0:
                    return "".join(kept)
                position, self.awaited = end + len(self.awaited), None
            opening = _OPENING.search(text, position)
            if opening is None:
                return "".join(kept) + text[position:]
            start, end = opening.span()
            if text[start - 1 : start] == text[end : end + 1] == "`" or opening[0].endswith("/>"):
                kept.append(text[position:end])  # Only a mention of the tag.
            else:
                kept.append(text[position:start] + "\n")
                self.awaited = f"</{opening[1]}>" if opening[1] else _MARKERS[opening[0]]
            position = end


def own_words(message: str) -> str:
    """What the speaker wrote. A block that is never closed was cut short, so it runs to the message's end."""
    if message.lstrip().startswith(_EDITOR_PREAMBLE):
        message = message.partition(_REQUEST)[2]
    message = BlockFilter().keep(message)
    return "" if _HOST_MESSAGE.match(message) else message.strip()
