"""kb's own parsers either understand an input or explain why not. FUZZ_EXAMPLES=20000 makes a long, unseeded run."""

import json
import os
import subprocess
from contextlib import suppress

from hypothesis import example, given, settings
from hypothesis import strategies as st

from kb import KnowledgeBase
from kb.agents.hooks.edits import touches
from kb.agents.hooks.events import ANSWERS, Event
from kb.config.team import TeamSettings
from kb.errors import InvalidInputError
from kb.learn.extractors import RuleExtractor
from kb.learn.transcripts import Transcript
from kb.recall.task import read_task
from kb.store.format.reader import parse
from kb.store.format.writer import rewrite
from kb.store.git.lineage import LOG_OPTIONS, parse_log

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
fuzzed = settings(max_examples=EXAMPLES or 60, derandomize=not EXAMPLES)

MARKS = [
    *"\n\r\t :-#*_`~[]{}()<>|&!?%@,.'\"\\/=0\0\x01\x02\x85\xa0\u2028\ufeffé缓",
    "  ",
    "\n\n",
    "\r\n",
    "---",
    "...",
    "```",
]
VALUES = [
    *("a", "null", "true", "1.10", "0x1f", "1e999", "=", "<<", "[]", "{}", "[a, b]", "{a: b}", "[[a]]", "&a b", "*a"),
    *("!!int x", "!!set {a}", "!!binary a", "|\n  a", ">-\n  a\n\n  b", "\n  - a\n  - b", "\n- a # c", "\n  k: v"),
    *("2027-01-02", "2027-13-45", "0001-01-01T00:00+14:00", "9999-12-31T23:59-14:00", "'a' # c", '"\\ud800"', "# c"),
    *("decision", "user", "superseded by 1", "src/**", "../x", "9" * 30),
]
KEYS = ["id", "type", "tags", "Tags", "summary", "created", "updated_at", "paths", "related", "metadata", "verbatim"]
KEYS += ["usage_count", "status", "date", "title", "globs", "description", "alwaysApply", "aliases", "modified", "? x"]
PROSE = [
    *("# ", "## Status\n", "## Decision\n", "## Considered options\n", "- ", "1. ", "> ", "| a | b |\n|-|-|\n", "<!--"),
    *("-->", "Never use the cache", "We decided to use Redis because ", "Always ", "Supersedes ", "[a](0001-a.md)"),
    *("[[a]]", "User: ", "Assistant: ", "<system-reminder>", "First, ", "then ", "The fix was to ", "not ", "a/b.py"),
    *("<<<<<<< a\n", ">>>>>>> b\n", 'File "a", line 1', "Date: ", "*** Begin Patch\n", "*** Add File: ", "\n+"),
]


def jumble(*fragments, size=12):
    return st.lists(st.sampled_from(fragments), max_size=size).map("".join)


values = st.sampled_from(VALUES) | jumble(*VALUES, *MARKS, size=4)
header_lines = st.builds("{}: {}".format, st.sampled_from(KEYS), values) | jumble(*KEYS, *MARKS, size=3)
prose = jumble(*PROSE * 2, *MARKS, "\n", "\n", size=25)
markdown = prose | st.builds("---\n{}\n---\n{}".format, st.lists(header_lines, max_size=5).map("\n".join), prose)
leaves = values | prose | st.sampled_from([None, True, 0, -1, 1.5, 1e308, 2**70, "\ud800"])


def records(*keys, **fixed):
    """Objects with the keys that a format looks for, holding anything at all."""
    names = st.sampled_from(keys)
    anything = st.recursive(
        leaves | names,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner, max_size=3),
        max_leaves=4,
    )
    return st.builds(lambda a, b: a | b, st.fixed_dictionaries(fixed), st.dictionaries(names, anything, max_size=3))


def lines_of(rows):
    return st.lists(rows, min_size=1, max_size=3).map(lambda rows: "\n".join(map(json.dumps, rows)))


CHANGES = [
    *({"tags": ["a", "new"]}, {"tags": []}, {"summary": "New: text"}, {"usage_count": 3}, {"id": "abc"}),
    *({"metadata": {"k": [1, {"a": None}]}}, {"content": "New text"}, {"paths": ["a", "**/b"]}, {"pinned": True}),
]


@fuzzed
@given(markdown, st.sampled_from(CHANGES), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_a_rewrite_changes_what_was_asked_and_nothing_else(text, changes, encoding):
    before = parse(data := text.encode(encoding), "a.md")
    json.dumps(before.fields, default=str, ensure_ascii=False).encode()
    with suppress(InvalidInputError):
        after = parse(rewrite(data, changes), "a.md")
        assert {name: after.fields.get(name, []) for name in changes} == changes
        kept = before.fields.keys() - changes.keys() - {"extra", "related"}
        assert all((after.fields.get(name) or None) == (before.fields[name] or None) for name in kept)


rows = records(
    *("id", "type", "path", "tags", "created_at", "updated_at", "usage_count", "supersedes", "metadata", "extra"),
    *("namespace_id", "status", "severity", "forbid", "paths", "structured_data", "change_reason", "source_file"),
    content=prose,
)
graph = records("name", "observations", "entityType", type=st.just("entity"), name=values) | records(
    "to", **{"type": st.just("relation"), "from": values, "to": values, "relationType": values}
)
learnings = st.lists(records("id", "metadata", "createdAt", "severity", "fromId", content=prose), max_size=2)
chorum = st.builds(lambda rows: {"metadata": {"exportVersion": 1}, "learning": {"patterns": rows}}, learnings)
sources = st.one_of(
    st.tuples(st.sampled_from(["AGENTS.md", "a.mdc", "0001-a.md", "note.md", "MEMORY.md"]), markdown),
    st.tuples(st.just("a.jsonl"), lines_of(rows) | lines_of(graph)),
    st.tuples(st.just("a.json"), chorum.map(json.dumps)),
)


@fuzzed
@given(sources)
def test_whatever_is_imported_can_be_read_back(tmp_path_factory, source):
    folder = tmp_path_factory.mktemp("import")
    (file := folder / source[0]).write_bytes(source[1].encode())
    with KnowledgeBase(folder / "memories") as base, suppress(InvalidInputError):
        base.import_(file, scope="repo")
        assert not [problem for problem in base.status().problem_list if problem.level == "error"]
        json.dumps([memory.to_json() for memory in base.list()], ensure_ascii=False, allow_nan=False).encode()


speakers = st.sampled_from(["user", "assistant", "human"])
said = ("content", "text", "type", "message", "role", "id", "parts", "parent", "author", "$set", "$rewindTo", "item")
turns = st.one_of(
    records(*said, type=speakers, message=records(*said, content=prose)),
    records(*said, type=st.just("event_msg"), payload=records(*said, type=st.just("user_message"), message=prose)),
    records(*said, "messages", projectHash=values, type=speakers, content=prose),
    records(*said, current_node=st.just("id"), mapping=records(*said, id=records(*said))),
    records(*said, "chat_messages", sender=speakers, text=prose),
    records(*said, "messages", role=speakers, content=prose),
)


@fuzzed
@given(prose | lines_of(turns), st.sampled_from([".txt", ".json", ".jsonl"]), st.none() | st.integers(0, 200))
def test_a_transcript_cut_anywhere_gives_learnings_or_a_reason(tmp_path, text, suffix, length):
    (file := tmp_path / f"talk{suffix}").write_bytes(text.encode()[:length])
    with suppress(InvalidInputError):
        for memory, quotation in RuleExtractor(TeamSettings(), None).extract(Transcript(file)):
            assert memory.content.strip().encode() and quotation.encode()


tool_keys = ("file_path", "content", "edits", "old_string", "new_string", "command", "patch", "replace_all")
hook_input = records(
    *("hook_event_name", "session_id", "agent_id", "cwd", "workspace_roots"),
    tool_input=records(*tool_keys) | records(*tool_keys).map(json.dumps) | leaves,
)


@fuzzed
@given(hook_input, st.sampled_from(list(ANSWERS)), st.booleans())
@example({"tool_input": "{ make; } > log"}, "tool", False)
def test_hook_input_of_any_shape_is_read_or_refused(fields, answer, is_done):
    with suppress(InvalidInputError):
        event = Event(answer, json.dumps(fields).encode())
        (event.conversation or "").encode()
        arguments = event.table("tool_input", "command")
        assert all(os.path.isabs(touch.path) for touch in touches(arguments, event.places[0], is_done))


@fuzzed
@given(prose | st.text())
def test_any_task_gives_bounded_queries(text):
    task = read_task(text)
    assert all(0 < len(query) <= 700 for query in task.queries)
    assert bool(task.queries) == (task.complexity != "trivial")


odd = jumble(*(mark for mark in MARKS if mark != "\0"), "a", "R100", size=4)


@settings(fuzzed, max_examples=EXAMPLES // 10 or 15)
@given(odd, odd, odd)
@example("\x01", "", "\x02")
def test_no_name_or_message_confuses_the_reader_of_gits_log(project, name, author, reason):
    path = f"{name.replace('/', '')}x.md"
    quoted = "".join(f"\\{byte:03o}" for byte in path.encode())
    who = f"x{author.translate(dict.fromkeys(b'<>' + bytes([10])))}x"
    message = f"Subject\n\nChange-Reason: {reason}\nChanged-At: {reason}\n".encode()
    stream = f"commit refs/heads/odd\ncommitter {who} <a@example.com> 1700000000 +0000\ndata {len(message)}\n".encode()
    stream += message + f'M 644 inline "{quoted}"\ndata 1\na\n'.encode()
    subprocess.run(["git", "fast-import", "--quiet", "--force"], cwd=project.root, input=stream, check=True)
    log = subprocess.run(["git", "log", *LOG_OPTIONS, "odd"], cwd=project.root, capture_output=True, check=True)
    ((commit, changes),) = parse_log(log.stdout, "")
    assert (commit.author, commit.time, [change.path for change in changes]) == (who, 1700000000, [path])
