"""Codex."""

from kb.hosts.host import Hook, Host, Json, Records, Say, Turns, as_table, as_text


class Codex(Host):
    name, title, source_tool = "codex", "Codex", "codex"
    client_names = ("codex",)
    mark_variable = session_variable = "CODEX_THREAD_ID"
    folders = (".codex",)
    reads_agents_md = "at the top"
    override_file = "AGENTS.override.md"

    server_file, hook_file = ".codex/config.toml", ".codex/hooks.json"
    hooks = (
        Hook("SessionStart", "session-start"),
        Hook("UserPromptSubmit", "prompt"),
        Hook("PreToolUse", "tool", "Bash|apply_patch|Edit|Write"),  # It reads files through its shell.
        Hook("PostToolUse", "tool", "Bash"),  # It has no event for a failure.
        Hook("SessionEnd", "session-end", seconds=3),
    )
    steps = (
        "Start Codex here and trust the project: until then it ignores .codex/.",
        "Trust kb's hooks in /hooks: Codex skips a new or changed hook until you do.",
    )

    transcript_format = speaker_pattern = "codex"
    roles = {"user": ("user_message", "usermessage"), "assistant": ("agent_message", "agentmessage")}
    injected_tags = (
        "INSTRUCTIONS|(?:user|skills|apps|plugins)_instructions|skill|environment_context",
        "user_shell_command|turn_aborted|subagent_notification",
    )
    own_messages = ("# AGENTS.md instructions", "<permissions instructions>")
    preambles = {"# Context from my IDE setup": "## My request for Codex:"}

    def sent(self, event: Json) -> bool:
        log = event.get("transcript_path", "")
        name = as_text(log).replace("\\", "/").rpartition("/")[2]
        return "turn_id" in event or name.startswith("rollout-") or (log is None and "model" in event)

    def wrote(self, record: Json) -> bool:
        kinds = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
        return record.get("type") in kinds and "payload" in record

    def turns(self, records: Records, say: Say) -> Turns:
        conversation = None
        unpaired: dict[str, tuple[str, str]] = {}
        for record in records:
            family, payload = record.get("type"), as_table(record.get("payload"))
            if family == "session_meta":
                conversation = payload.get("id")
                continue
            if family == "response_item" and payload.get("type") == "message":
                speaker, content = payload.get("role"), payload.get("content")
            elif family == "event_msg":
                item = as_table(payload.get("item")) if payload.get("type") == "item_completed" else payload
                speaker, content = item.get("type"), item.get("message") or item.get("content")
            else:
                continue
            for turn in say(speaker, content, conversation):
                # Most versions log a message twice, once in each family of records.
                earlier_family, earlier_text = unpaired.pop(turn.role, (family, ""))
                if earlier_family == family or earlier_text != turn.text:
                    unpaired[turn.role] = (family, turn.text)
                    yield turn
