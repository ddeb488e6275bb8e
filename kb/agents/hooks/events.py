"""The agents' dialects: what a hook is told, and the form in which each agent takes an answer."""

import json
import os

from kb.errors import InvalidInputError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

ANSWERS = {
    "session-start": ("SessionStart", "SubagentStart", "sessionStart"),
    "prompt": ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt"),
    "tool": ("PreToolUse", "PostToolUse", "BeforeTool", "AfterTool", "preToolUse", "postToolUse"),
    "compact": ("PreCompact", "PostCompact", "PreCompress", "preCompact"),
    "session-end": ("SessionEnd", "sessionEnd"),
}
"""The agents' events that each argument of `kb hook` answers. The first is assumed where the input names none."""

MAX_INPUT_BYTES = 30 * 1024 * 1024


class Event:
    def __init__(self, answer: str, data: bytes) -> None:
        if len(data) > MAX_INPUT_BYTES:
            raise InvalidInputError("the input is larger than 30 MB")
        try:
            self.fields: dict[str, Any] = json.loads(data)
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"the input is not JSON: {error}") from None
        if not isinstance(self.fields, dict):
            raise InvalidInputError("the input is not a JSON object")
        self.name = self.text("hook_event_name") or ANSWERS[answer][0]
        self.answer = "compact" if self.name in ANSWERS["compact"] else answer
        if self.name not in ANSWERS[self.answer]:
            raise InvalidInputError(f"`kb hook {answer}` does not answer {self.name[:50]!r}")
        self.is_from_cursor = self.name[0].islower() or "cursor_version" in self.fields
        """Cursor also runs Claude Code's hooks, so each of its events may come twice."""
        self.may_refuse = self.name in ("PreToolUse", "BeforeTool", "preToolUse")
        self.takes_context = self.name != "BeforeTool" and not (self.may_refuse and self.is_from_cursor)

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    @property
    def conversation(self) -> str | None:
        """A subagent has seen nothing of what its parent was given."""
        session = (self.text("conversation_id") or self.text("session_id"))[:200].encode(errors="replace").decode()
        return f"{session}/{self.text('agent_id')[:200]}" if session and self.text("agent_id") else session or None

    @property
    def places(self) -> list[str]:
        """Where the project may be, the likeliest first. An agent's working directory can wander out of it."""
        roots = self.fields.get("workspace_roots")
        named = [self.text("cwd"), *(roots if isinstance(roots, list) else ())]
        named += [os.environ.get("CURSOR_PROJECT_DIR"), os.environ.get("CLAUDE_PROJECT_DIR")]
        return [place for place in named if isinstance(place, str) and os.path.isdir(place)] or [os.getcwd()]

    def context(self, text: str, for_user: str = "") -> "dict[str, Any]":
        if self.name[0].islower():
            return {"additional_context": text} | ({"continue": True} if self.answer == "prompt" else {})
        reply: dict[str, Any] = {"hookSpecificOutput": {"hookEventName": self.name, "additionalContext": text}}
        return reply | ({"systemMessage": for_user} if for_user else {})

    def refusal(self, reason: str) -> "dict[str, Any]":
        if self.name == "BeforeTool":
            return {"decision": "deny", "reason": reason}
        if self.name == "preToolUse":
            return {"permission": "deny", "user_message": reason, "agent_message": reason}
        decision = {"hookEventName": self.name, "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": decision}
