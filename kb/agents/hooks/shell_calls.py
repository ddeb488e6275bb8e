"""The shell command of a tool call, and what it failed with."""

import re

from kb.agents.hooks.events import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_OUTPUT_KEYS = ("output", "stdout", "stderr", "llmContent")
_STATUS = r"(?im)^(?:exit code:?|process exited with code) (-?\d+)$"
_COMPLAINT = (
    r"(?m)^(?:Traceback \(|FAILED |npm (?:ERR!|error) |E {3}|panic: |[\w.]*(?:Error|Exception)\b(?: \[\w+\])?: "
    r"|(?i:error|fatal)(?:\[\w+\])?: )|: (?:command not found|Permission denied|error\b)|^make.{0,9}: \*\*\* "
)
_LAST_CHARACTERS = 3_000


def command_in(arguments: "dict[str, Any]") -> str:
    """Empty for a call that runs none. A patch is an edit, although Codex sends it as a command."""
    command = arguments.get("command", arguments.get("cmd"))
    if isinstance(command, list):
        import shlex

        command = shlex.join(map(str, command))
    return command if isinstance(command, str) and not command.lstrip().startswith("*** Begin Patch") else ""


def failure_of(event: Event, command: str) -> str:
    """Empty for a call that went well, or that the user stopped."""
    if event.fields.get("is_interrupt"):
        return ""
    if stated := event.text("error") or event.text("error_message"):
        return stated
    if not command:
        return ""
    result = event.table("tool_response", "output") or event.table("tool_output", "output")
    output = "\n".join(result[key] for key in _OUTPUT_KEYS if isinstance(result.get(key), str))
    status = result.get("exitCode", result.get("exit_code"))
    if status is None and (found := re.search(_STATUS, f"{output[:300]}\n{output[-300:]}")):
        status = int(found[1])
    if status is None:  # Codex tells none, so the output has to speak for itself.
        status = result.get("error") or re.search(_COMPLAINT, output[-_LAST_CHARACTERS:])
    return output if status else ""
