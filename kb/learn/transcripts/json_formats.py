"""The JSON formats: how to recognise each, and where it keeps what was said. A coding agent's is in its host."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from kb.hosts import HOSTS
from kb.hosts.host import as_table, as_tables, as_text
from kb.learn.transcripts.injected import own_words
from kb.learn.turn import Role, Turn

Record = dict[str, Any]

_ROLES: dict[str, Role] = {"user": "user", "human": "user", "assistant": "assistant"}
_ROLES |= {word: _ROLES[role] for host in HOSTS for role, words in host.roles.items() for word in words}
_TEXT_BLOCKS = (None, "text", "Text", "input_text", "output_text")


class Format(NamedTuple):
    name: str
    recognises: Callable[[Record], bool]
    turns: Callable[[Iterable[Record]], Iterable[Turn]]


def _text(content: Any) -> str:
    """The spoken part of a string, a block or a list of blocks: no tool call, tool result, thought or image."""
    texts = []
    for block in content if isinstance(content, list) else [content]:
        if isinstance(block, dict):
            block = block.get("text") if block.get("type") in _TEXT_BLOCKS and not block.get("thought") else None
        if text := own_words(as_text(block)):
            texts.append(text)
    return "\n\n".join(texts)


def _turn(speaker: Any, content: Any, conversation: Any) -> Iterator[Turn]:
    role = _ROLES.get(as_text(speaker).strip().lower())
    if role and (text := _text(content)):
        yield Turn(role, text, as_text(conversation) or None)


def _is_chatgpt(record: Record) -> bool:
    mapping = record.get("mapping")
    return isinstance(mapping, dict) and (
        "current_node" in record or any("message" in as_table(node) for node in mapping.values())
    )


def _chatgpt(records: Iterable[Record]) -> Iterator[Turn]:
    for record in records:
        nodes = as_table(record.get("mapping"))
        current = as_text(record.get("current_node"))
        key, branch = current if current in nodes else next(reversed(nodes), ""), []
        while key in nodes:
            branch.append(as_table(nodes.pop(key)))  # Popping ends a cycle.
            key = as_text(branch[-1].get("parent"))
        for node in reversed(branch):
            message = as_table(node.get("message"))
            content = as_table(message.get("content"))
            if (
                content.get("content_type") in (None, "text", "multimodal_text")
                and message.get("recipient") in (None, "all")
                and not as_table(message.get("metadata")).get("is_visually_hidden_from_conversation")
            ):
                speaker = as_table(message.get("author")).get("role")
                parts = content.get("parts") or content.get("text")
                yield from _turn(speaker, parts, record.get("conversation_id") or record.get("id"))


def _messages(record: Record) -> list[Record]:
    return as_tables(record.get("chat_messages") or record.get("messages")) or [record]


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
    *(Format(host.transcript_format, host.wrote, partial(host.turns, say=_turn)) for host in reversed(HOSTS)),
    Format("chatgpt", _is_chatgpt, _chatgpt),
    Format("claude", _is_claude_export, _claude_export),
    Format("chat", _is_chat, _chat),
)
