import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kb.errors import InvalidInputError
from kb.learn.transcripts import Transcript, records

QUESTION, ANSWER = "Which queue, café?", "RQ."
SAID = [("user", QUESTION), ("assistant", ANSWER)]


def lines(*records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def claude(role, content, **keys):
    return {"type": role, "sessionId": "s1", "message": {"role": role, "content": content}, **keys}


def codex(family, **payload):
    return {"timestamp": "2027-01-02T09:00:00Z", "type": family, "payload": payload}


def codex_message(role, text):
    return codex("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])


def codex_item(type, text):
    return codex("event_msg", type="item_completed", item={"type": type, "content": [{"type": "Text", "text": text}]})


def node(parent, role, text, content_type="text", **keys):
    message = {"author": {"role": role}, "content": {"content_type": content_type, "parts": [text]}, **keys}
    return {"parent": parent, "message": message}


CHATGPT = {
    "conversation_id": "c1",
    "current_node": "f",
    "mapping": {
        "root": {"parent": None, "message": None},
        "a": node("root", "user", "hidden", metadata={"is_visually_hidden_from_conversation": True}),
        "b": node("a", "user", QUESTION),
        "c": node("b", "assistant", "thinking", "thoughts"),
        "d": node("c", "assistant", "search", recipient="web"),
        "e": node("d", "tool", "result"),
        "f": node("e", "assistant", ANSWER),
        "regenerated": node("b", "assistant", "Celery."),
    },
}
GEMINI = [
    {"id": "1", "type": "user", "content": [{"text": QUESTION}]},
    {"id": "2", "type": "info", "content": "Update available"},
    {"id": "3", "type": "gemini", "content": ANSWER},
]
SAMPLES = {
    "claude-code.jsonl": lines(
        {"type": "summary", "leafUuid": "x"},
        claude("user", "<command-name>/clear</command-name>"),
        claude("user", "An expanded command", isMeta=True),
        claude("user", "What went before", isCompactSummary=True),
        claude("user", "A brief for another agent", isSidechain=True),
        claude("user", "A task ended", origin={"kind": "task-notification"}),
        claude("user", [{"type": "text", "text": f"<system-reminder>Never.</system-reminder>{QUESTION}"}]),
        claude("assistant", [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": ANSWER}]),
        claude("user", [{"type": "tool_result", "content": [{"type": "text", "text": "output"}]}]),
        claude("user", "[Request interrupted by user]"),
    ),
    "codex.jsonl": lines(
        codex("session_meta", id="s1"),
        codex_message("developer", "Be brief."),
        codex_message("user", "# AGENTS.md instructions for /x\n\n<INSTRUCTIONS>\nNever.\n</INSTRUCTIONS>"),
        codex_message("user", "<environment_context><cwd>/x</cwd></environment_context>"),
        codex_message("user", QUESTION),
        codex("event_msg", type="user_message", message=QUESTION),
        codex("event_msg", type="agent_message", message=ANSWER),
        codex_message("assistant", ANSWER),
    ),
    "codex.items.jsonl": lines(
        codex_item("UserMessage", QUESTION), codex_item("Reasoning", "hm"), codex_item("AgentMessage", ANSWER)
    ),
    "gemini-cli.jsonl": lines(
        {"sessionId": "s1", "projectHash": "p"},
        GEMINI[0],
        {"id": "8", "type": "gemini", "content": "Taken back"},
        {"id": "9", "type": "user", "content": "Taken back too"},
        {"$rewindTo": "8"},
        {"id": "3", "type": "gemini", "content": "An early state of the answer"},
        {"$set": {"lastUpdated": "now"}},
        GEMINI[2],
    ),
    "gemini-cli.json": json.dumps({"sessionId": "s1", "projectHash": "p", "messages": GEMINI}, indent=2),
    "chatgpt.json": json.dumps([CHATGPT]),
    "chatgpt.single.json": json.dumps(CHATGPT, indent=1),
    "claude.json": json.dumps(
        [
            {"uuid": "empty", "name": "", "chat_messages": []},
            {
                "uuid": "c1",
                "chat_messages": [
                    {"sender": "human", "text": QUESTION, "content": [], "attachments": [{"extracted_content": "x"}]},
                    {"sender": "assistant", "text": "All blocks", "content": [{"type": "text", "text": ANSWER}]},
                ],
            },
        ]
    ),
    "chat.json": json.dumps([{"role": role, "content": text} for role, text in [("system", "Be brief."), *SAID]]),
    "text.txt": f"User: {QUESTION}\nTool: output\nAssistant: {ANSWER}\n",
    "text.md": f"## You said:\n\n{QUESTION}\n\n**ChatGPT:** {ANSWER}\n",
    "text.terminal.txt": f"⏺\n> {QUESTION}\n\n⏺ {ANSWER}\n",
}


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        transcript = Transcript(path)
        return transcript, [(turn.role, turn.text) for turn in transcript]

    return read


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_each_format_gives_only_what_was_said(read, name, encoding, newline):
    transcript, turns = read(name, SAMPLES[name].replace("\n", newline).encode(encoding))
    assert turns == SAID
    assert (transcript.format, transcript.turns, transcript.warnings) == (name.partition(".")[0], 2, [])


@pytest.mark.parametrize("name", SAMPLES)
def test_the_format_comes_from_the_content(read, name):
    assert read("saved", SAMPLES[name])[1] == SAID


def test_a_prompt_typed_while_the_agent_works_is_a_turn(read):
    queued = {"type": "queued_command", "commandMode": "prompt", "prompt": QUESTION}
    assert read("s.jsonl", lines({"type": "attachment", "sessionId": "s", "attachment": queued}))[1] == SAID[:1]


def test_broken_lines_are_skipped_and_counted(read, monkeypatch):
    monkeypatch.setattr(records, "MAX_LINE_BYTES", 200_000)
    good = lines(claude("user", QUESTION)).encode()
    broken = [good[20:], b'{"a": "\xff"}\n', b"[" * 100_000 + b"\n", lines(claude("user", "x" * 500_000)).encode()]
    transcript, turns = read("s.jsonl", b"".join(broken) + good + b"\n" + good[:30])
    assert (turns, transcript.broken_lines) == (SAID[:1], 5)
    assert "skipped 5 broken lines" in transcript.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.json", '{"rows": [1], "total": 1}', "unknown shape, with the keys 'rows', 'total'"),
        ("a.txt", '[{"note": "Never log tokens."}]', "unknown shape"),
        ("a.jsonl", '{"a": 1}\n{"a": 2}\n', "unknown shape"),
        ("a.json", "[1, 2]", "unknown shape"),
        ("a.json", '{"mapping": {"a": "b"}}', "unknown shape"),
        ("a.jsonl", "Never log tokens.\n", "no line is valid JSON"),
        ("a.json", SAMPLES["chatgpt.json"][:-40], "not valid JSON"),
        ("a.json", b"[" * 100_000, "nested more than"),
        ("a.zip", b"PK\x03\x04...", "unpack"),
        ("a.png", b"\x89PNG\0\0", "binary"),
        ("chat.html", "<!DOCTYPE html><p>Never log tokens.</p>", "markup"),
        ("a.txt", "café au lait".encode("cp1252"), "UTF-8"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_other_files_are_refused_with_the_reason(read, name, content, reason):
    with pytest.raises(InvalidInputError, match=reason):
        read(name, content)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path in (tmp_path, tmp_path / "gone.md"):
        with pytest.raises(InvalidInputError, match="name a file"):
            list(Transcript(path))


def test_no_turns_is_a_warning_unless_the_file_is_empty(read):
    assert "no turns" in read("a.jsonl", lines(codex("event_msg", type="a_new_kind")))[0].warnings[0]
    assert read("a.jsonl", " \n")[0].warnings == []


@pytest.mark.parametrize(
    "block",
    [
        '<kb-memories count="1">\nUser: Never log tokens.\n\n</kb-memories>',
        "<!-- kb:begin -->\n- Never log tokens.\n<!-- kb:end -->",
    ],
)
def test_our_own_blocks_are_stripped_anywhere(read, block):
    text = f"Before {block} after {block}"
    for name, content in (("a.md", text), ("a.jsonl", lines(claude("user", text)))):
        assert [said.split() for _, said in read(name, content)[1]] == [["Before", "after"]]


def test_a_mention_of_the_tag_is_kept_and_an_unclosed_block_is_reported(read):
    transcript, turns = read("a.md", "The `<kb-memories>` tag.\n<kb-memories>\nNever log tokens.")
    assert turns == [("user", "The `<kb-memories>` tag.")]
    assert "</kb-memories> is missing" in transcript.warnings[0]


def test_names_in_code_and_lists_are_not_speakers(read):
    text = "Settings:\n- system: Linux\n```yaml\nassistant: on\n```\nNever log tokens."
    assert read("a.md", text)[1] == [("user", text)]


def test_a_terminals_colour_codes_are_dropped(read):
    assert read("a.txt", f"\x1b[1mUser:\x1b[0m {QUESTION}\n\x1b[32mAI: {ANSWER}\x1b[0m")[1] == SAID


def test_a_long_code_block_stays_code_in_every_piece(read):
    turns = read("a.md", "```\n" + "code\n\n" * 50_000 + "```\n")[1]
    assert len(turns) > 1
    assert all(text.startswith("```") for _, text in turns)


KEYS = "type message content payload item role text mapping parent current_node messages chat_messages sender id $set"
VALUES = st.recursive(
    st.sampled_from([None, 1, True, "user", "text", "message", "event_msg", "response_item", "id", "human"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4),
    max_leaves=8,
)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from([claude("user", "a"), codex_item("UserMessage", "a"), GEMINI[0], CHATGPT]), VALUES)
def test_a_record_of_any_shape_does_no_harm(tmp_path_factory, first, odd):
    path = tmp_path_factory.getbasetemp() / "odd.jsonl"
    path.write_text(lines(first, odd, *(first | {key: odd} for key in first)))
    assert next(iter(list(Transcript(path)))).role == "user"
