"""The JSON formats: how to recognise each, and where it keeps what was said. None has a published schema."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from kb.learn.transcripts.injected import own_words
from kb.learn.turn import Role, Turn

Record = dict[str, Any]

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "human", "user_message", "usermessage"), "user"),
    **dict.fromkeys(("assistant", "gemini", "model", "agent_message", "agentmessage"), "assistant"),
}
_TEXT_BLOCKS = (None, "text", "Text", "input_text", "output_text")


class Format(NamedTuple):
    name: str
    recognises: Callable[[Record], bool]
    turns: Callable[[Iterable[Record]], Iterator[Turn]]


def _table(value: Any) -> Record:
    return value if isinstance(value, dict) else {}


def _tables(value: Any) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _name(value: Any) -> str:
    return value if isinstance(value, str) else ""


def _text(content: Any) -> str:
    """The spoken part of a string, a block or a list of blocks: no tool call, tool result, thought or image."""
    texts = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict):
            block = block.get("text") if block.get("type") in _TEXT_BLOCKS and not block.get("thought") else None
        if text := own_words(_name(block)):
            texts.append(text)
    return "\n\n".join(texts)


def _turn(speaker: Any, content: Any, conversation: Any) -> Iterator[Turn]:
    role = _ROLES.get(_name(speaker).strip().lower())
    if role and (text := _text(content)):
        yield Turn(role, text, _name(conversation) or None)


def _is_claude_code(record: Record) -> bool:
    if record.get("type") in ("user", "assistant"):
        return isinstance(record.get("message"), dict)
    return "type" in record and not record.keys().isdisjoint(("sessionId", "parentUuid", "leafUuid", "snapshot"))


def _claude_code(records: Iterable[Record]) -> Iterator[Turn]:
    for record in records:
        speaker, content = record.get("type"), _table(record.get("message")).get("content")
        attached = _table(record.get("attachment"))
        if attached.get("type") == "queued_command" and attached.get("commandMode") == "prompt":
            # A prompt that was typed while the agent was busy.
            record, speaker, content = record | attached, "user", attached.get("prompt")
        # In a side chain the "user" is the main agent, briefing another.
        if any(map(record.get, ("isMeta", "isCompactSummary", "isSidechain", "isApiErrorMessage"))):
            continue
        if _table(record.get("origin")).get("kind") in (None, "human", "cli"):
            yield from _turn(speaker, content, record.get("sessionId"))


def _is_codex(record: Record) -> bool:
    kinds = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
    return record.get("type") in kinds and "payload" in record


def _codex(records: Iterable[Record]) -> Iterator[Turn]:
    conversation = None
    unpaired: dict[Role, tuple[str, str]] = {}
    for record in records:
        family, payload = record.get("type"), _table(record.get("payload"))
        if family == "session_meta":
            conversation = payload.get("id")
            continue
        if family == "response_item" and payload.get("type") == "message":
            speaker, content = payload.get("role"), payload.get("content")
        elif family == "event_msg":
            item = _table(payload.get("item")) if payload.get("type") == "item_completed" else payload
            speaker, content = item.get("type"), item.get("message") or item.get("content")
        else:
            continue
        for turn in _turn(speaker, content, conversation):
            # Most versions log a message twice, once in each family of records.
            earlier_family, earlier_text = unpaired.pop(turn.role, (family, ""))
            if earlier_family == family or earlier_text != turn.text:
                unpaired[turn.role] = (family, turn.text)
                yield turn


def _is_gemini(record: Record) -> bool:
    return "projectHash" in record or (record.get("type") in ("user", "gemini") and record.keys() >= {"id", "content"})


def _gemini(records: Iterable[Record]) -> Iterator[Turn]:
    """A later record can replace or take back earlier ones, so their text is held until the end."""
    conversation = None
    messages: dict[str, list[Turn]] = {}
    for record in records:
        conversation = record.get("sessionId", conversation)
        if (target := _name(record.get("$rewindTo"))) in messages:
            while messages.popitem()[0] != target:
                pass
        replacement = _table(record.get("$set", record)).get("messages")
        if replacement is not None:
            messages.clear()
        for message in _tables(replacement) or [record]:
            if "content" in message:
                content = message.get("displayContent") or message["content"]
                key = _name(message.get("id")) or f"#{len(messages)}"
                messages[key] = list(_turn(message.get("type"), content, None))
    for turns in messages.values():
        yield from (turn._replace(conversation=_name(conversation) or None) for turn in turns)


def _is_chatgpt(record: Record) -> bool:
    mapping = record.get("mapping")
    return isinstance(mapping, dict) and (
        "current_node" in record or any("message" in _table(node) for node in mapping.values())
    )


def _chatgpt(records: Iterable[Record]) -> Iterator[Turn]:
    for record in records:
        nodes = _table(record.get("mapping"))
        current = _name(record.get("current_node"))
        key, branch = current if current in nodes else next(reversed(nodes), ""), []
        while key in nodes:
            branch.append(_table(nodes.pop(key)))  # Popping ends a cycle.
            key = _name(branch[-1].get("parent"))
        for node in reversed(branch):
            message = _table(node.get("message"))
            content = _table(message.get("content"))
            if (
                content.get("content_type") in (None, "text", "multimodal_text")
                and message.get("recipient") in (None, "all")
                and not _table(message.get("metadata")).get("is_visually_hidden_from_conversation")
            ):
                speaker, parts = _table(message.get("author")).get("role"), content.get("parts") or content.get("text")
                yield from _turn(speaker, parts, record.get("conversation_id") or record.get("id"))


def _messages(record: Record) -> list[Record]:
    return _tables(record.get("chat_messages") or record.get("messages")) or [record]


def _is_claude_export(record: Record) -> bool:
    return "chat_messages" in record or _messages(record)[0].get("sender") in ("human", "assistant")


def _claude_export(records: Iterable[Record]) -> Iterator[Turn]:
    for record in records:
        for message in _messages(record):
            content = message["content"] if _text(message.get("content")) else message.get("text")
            yield from _turn(message.get("sender"), content, None if message is record else record.get("uuid"))


def _is_chat(record: Record) -> bool:
    message = _messages(record)[0]
    return message.get("role") in ("user", "assistant", "system") and "content" in message


def _chat(records: Iterable[Record]) -> Iterator[Turn]:
    for record in records:
        for message in _messages(record):
            yield from _turn(message.get("role"), message.get("content") or message.get("message"), None)


FORMATS = (
    Format("gemini-cli", _is_gemini, _gemini),
    Format("claude-code", _is_claude_code, _claude_code),
    Format("codex", _is_codex, _codex),
    Format("chatgpt", _is_chatgpt, _chatgpt),
    Format("claude", _is_claude_export, _claude_export),
    Format("chat", _is_chat, _chat),
)
