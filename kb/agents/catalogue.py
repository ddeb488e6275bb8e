"""Where each agent keeps a project's settings, and which of its events kb answers."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Hook(NamedTuple):
    event: str
    """The agent's name for it."""
    answer: str
    """The argument of `kb hook`."""
    matcher: str | None = None
    seconds: int = 5


@dataclass(frozen=True)
class Agent:
    title: str
    server_file: str
    hook_file: str
    hooks: tuple[Hook, ...]
    steps: tuple[str, ...]
    """What only the user can do."""
    server_options: dict[str, Any] = field(default_factory=dict)
    file_header: dict[str, Any] = field(default_factory=dict)
    """What the hook file needs besides hooks."""
    groups_handlers: bool = True
    timeout_units_a_second: int = 1
    allows_comments: bool = False


AGENTS = {
    "claude": Agent(
        "Claude Code",
        ".mcp.json",
        ".claude/settings.json",
        (
            Hook("SessionStart", "session-start"),
            Hook("UserPromptSubmit", "prompt"),
            Hook("PreToolUse", "tool", "Read|Edit|MultiEdit|Write|NotebookEdit"),
            Hook("SessionEnd", "session-end", seconds=3),
        ),
        ("Start a new Claude Code session here, and approve the kb server when it asks.",),
        server_options={"type": "stdio"},
    ),
    "codex": Agent(
        "Codex",
        ".codex/config.toml",
        ".codex/hooks.json",
        (
            Hook("SessionStart", "session-start"),
            Hook("UserPromptSubmit", "prompt"),
            Hook("PreToolUse", "tool", "Bash|apply_patch|Edit|Write"),  # Codex reads files through its shell.
            Hook("SessionEnd", "session-end", seconds=3),
        ),
        (
            "Start Codex here and trust the project: until then it ignores .codex/.",
            "Trust kb's hooks in /hooks: Codex skips a new or changed hook until you do.",
        ),
    ),
    "cursor": Agent(
        "Cursor",
        ".cursor/mcp.json",
        ".cursor/hooks.json",
        (
            Hook("sessionStart", "session-start"),
            Hook("beforeSubmitPrompt", "prompt"),
            Hook("preToolUse", "tool", "Write"),
            Hook("postToolUse", "tool", "Read|Write"),
            Hook("preCompact", "compact"),
            Hook("sessionEnd", "session-end"),
        ),
        ("Open this folder in Cursor as a trusted workspace, and enable the kb server in its MCP settings.",),
        # Cursor does not promise to start a server in the project.
        server_options={"type": "stdio", "env": {"KB_PROJECT_DIR": "${workspaceFolder}"}},
        file_header={"version": 1},
        groups_handlers=False,
    ),
    "gemini": Agent(
        "Gemini CLI",
        ".gemini/settings.json",
        ".gemini/settings.json",
        (
            Hook("SessionStart", "session-start"),
            Hook("BeforeAgent", "prompt"),
            Hook("BeforeTool", "tool", "^(write_file|replace)$"),
            Hook("AfterTool", "tool", "^(read_file|write_file|replace)$"),
            # The automatic trigger fires on every turn, whether or not anything is then compressed.
            Hook("PreCompress", "compact", "manual"),
            Hook("SessionEnd", "session-end"),
        ),
        ("Start Gemini CLI here and trust the folder: until then it runs neither the hooks nor the server.",),
        timeout_units_a_second=1000,
        allows_comments=True,
    ),
}
