import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import KB

from kb.config.personal import settings_file
from kb.errors import InvalidInputError
from kb.learn.conversations import MOST_LEARNINGS
from kb.rpc.operations import call, operations_of

MANUAL = (Path(__file__).parents[2] / "docs" / "extraction.md").read_text(encoding="utf-8")
RULE, CHOICE = "Never log e-mail addresses.", "We chose RQ over Celery because we already run Redis."
CHAT = f"User: {CHOICE} Don't touch that file yet.\nAssistant: Always write tests first.\nUser: {RULE}\n"


@pytest.fixture(autouse=True)
def no_daemon(home, monkeypatch):
    monkeypatch.setenv("KB_DAEMON", "off")


@pytest.fixture
def saved(tmp_path):
    def saved(text, name="chat.md"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return saved


def session(*contents):
    records = ({"type": "user", "sessionId": "s1", "message": {"content": content}} for content in contents)
    return "".join(json.dumps(record) + "\n" for record in records)


def use_command(*command):
    settings_file().parent.mkdir(parents=True, exist_ok=True)
    settings_file().write_text(f"[extractor]\ncommand = {json.dumps(command)}\n")


def answering(content):
    answer = json.dumps({"learnings": [{"type": "invariant", "content": content, "quote": RULE}]})
    use_command(sys.executable, "-c", f"print({answer!r})")


def test_extracting_proposes_once_and_leaves_the_tree_alone(project, saved):
    chat = saved(CHAT)
    choice, rule = project.json("extract", chat)
    assert [(found["type"], found["content"]) for found in (choice, rule)] == [
        ("decision", CHOICE),
        ("invariant", RULE),
    ]
    assert (rule["path"], rule["status"], rule["source"], rule["quotation"]) == (None, "pending", "chat.md", RULE)
    assert (project.git("status", "--porcelain"), project.json("list")) == ("", [])
    assert project.json("extract", chat) == []
    project.kb("approve", choice["id"])
    project.kb("deny", rule["id"])
    assert "0 new proposals (2 already" in project.kb("extract", chat).stdout


def test_standard_input_and_the_account_of_the_reading(project):
    shown = project.kb("extract", "-", input=CHAT).stdout
    assert RULE in shown
    assert "Read 3 turns (format: text; domain: code; extractor: rules)" in shown


def test_nothing_is_taken_from_a_large_tool_result(project, saved):
    result = [{"type": "tool_result", "content": "Never use tabs in Makefiles.\n" * 70_000}]
    done = project.kb("extract", saved(session("Hello", result, RULE, "Thanks") + "{broken\n", "s.jsonl"), "--json")
    [found] = json.loads(done.stdout)
    assert (found["content"], found["source_tool"], found["session_id"]) == (RULE, "claude-code", "s1")
    assert "Read 3 turns" in done.stderr
    assert "skipped 1 broken line" in done.stderr


def test_bad_files_are_explained(project, saved):
    assert "unknown shape" in project.kb("extract", saved(json.dumps({"notes": [RULE]}), "a.json"), status=1).stderr
    assert "No such file" in project.kb("extract", "gone.md", status=1).stderr
    drifted = saved('{"type": "event_msg", "payload": {"type": "a_new_kind"}}\n', "b.jsonl")
    assert "no turns found" in project.kb("extract", drifted).stderr


def test_our_own_context_and_agents_md_yield_nothing(project, base, saved):
    base.save(content=RULE, type="invariant")
    block = base.context().text
    assert RULE in block
    base.forget(base.list()[0])
    agents = f"# AGENTS.md instructions for /shop\n\n<INSTRUCTIONS>\n{CHOICE}\n</INSTRUCTIONS>"
    managed = f"<!-- kb:begin -->\n{CHOICE}\n<!-- kb:end -->"
    file = saved(session(f"{block}\nHello", agents, f"See:\n{managed}"), "s.jsonl")
    assert project.json("extract", file) == project.json("extract", file) == []


def test_a_secret_reaches_no_output_and_no_file(project, saved):
    token = "ghp_" + "aB3dE6gH9" * 4
    done = project.kb("extract", saved(f"Always use {token} for releases. {RULE}"))
    assert "1 new proposal" in done.stdout
    assert token not in done.stdout + done.stderr
    assert not any(token.encode() in file.read_bytes() for file in project.root.rglob("*") if file.is_file())


def test_nonsense_from_a_model_saves_nothing_and_can_be_retried(project, saved):
    use_command("echo", "quota exceeded")
    assert "quota exceeded" in project.kb("extract", saved(CHAT), status=1).stderr
    assert project.json("pending") == []
    answering("E-mail addresses stay out of the log.")
    assert [found["quotation"] for found in project.json("extract", saved(CHAT))] == [RULE]
    answering("The log holds no e-mail addresses of any customer.")
    assert project.json("extract", saved(CHAT)) == []
    assert CHOICE in project.kb("extract", saved(CHAT), "--rules").stdout


def test_a_repository_cannot_set_the_extractor(project, saved, tmp_path):
    project.write("kb.toml", f'[extractor]\ncommand = ["touch", "{tmp_path}/ran"]\n')
    assert len(project.json("extract", saved(CHAT))) == 2
    assert not (tmp_path / "ran").exists()


def test_ending_kb_ends_the_models_command(project, saved, tmp_path):
    record = tmp_path / "pid"
    use_command("sh", "-c", f"echo $$ > {record}.new; mv {record}.new {record}; exec sleep 60")
    with subprocess.Popen([KB, "extract", saved(CHAT)], cwd=project.root) as process:
        while not record.exists() and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.1)
        process.terminate()
    with pytest.raises(ProcessLookupError):
        os.kill(int(record.read_text()), 0)


def test_the_daemon_keeps_the_store_and_the_caller_runs_the_model(project, monkeypatch):
    monkeypatch.delenv("KB_DAEMON")
    answer = f"dict(learnings=[dict(type='invariant', content=os.environ['WORDING'], quote={RULE!r})])"
    use_command(sys.executable, "-c", f"import json, os; print(json.dumps({answer}))")
    project.kb("daemon", "start")
    (project.root / "chat.md").write_text(CHAT)
    wording = "E-mail addresses stay out of the log."
    done = project.kb("extract", "chat.md", "--json", WORDING=wording, PYTHONPROFILEIMPORTTIME="1")
    assert [(found["content"], found["source_tool"]) for found in json.loads(done.stdout)] == [(wording, "cli")]
    assert "kb.learn.conversations" in done.stderr and "kb.store.namespace" not in done.stderr
    assert project.json("extract", "chat.md") == []
    assert CHOICE in project.kb("extract", "-", "--rules", input=CHAT).stdout


def test_a_learning_carries_no_more_than_a_proposal_may(base):
    learning = dict.fromkeys(("quotation", "source", "source_tool", "session_id"), "x")
    with pytest.raises(InvalidInputError, match="pinned"):
        call(
            operations_of(base),
            "propose_learnings",
            {"learnings": [learning | {"content": RULE, "type": "fact", "pinned": True}]},
        )


def test_the_manuals_research_domain(project, base, saved):
    project.write("kb.toml", re.search(r"```toml\n(\[domains\.research.*?)```", MANUAL, re.DOTALL)[1])
    finding = "We found that naps shorten deep sleep."
    assert base.extract(saved(f"The API test is slow. {finding}")) == []
    talk = f"The actigraphy and the sleep diary agree. {finding} Our hypothesis is that light matters. {RULE}"
    extracted = base.extract(saved(talk))
    assert extracted.domains == ["research"]
    assert [proposal.memory.type for proposal in extracted] == ["finding", "hypothesis", "invariant"]
    assert base.approve(extracted[0].id).memory.type == "finding"
    assert base.domain() == "research"


@pytest.mark.parametrize(("domain", "rows"), [("code", slice(5)), ("writing", slice(5, 10))])
def test_the_manuals_sentences(project, base, saved, domain, rows):
    project.write("kb.toml", f'domain = "{domain}"\n')
    examples = re.findall(r"^\| `(\w+)` \| (.+) \|$", MANUAL, re.MULTILINE)[rows]
    assert len(examples) == 5
    for type, text in examples:
        found = [proposal.memory for proposal in base.extract(saved(text))]
        assert ({memory.type for memory in found}, " ".join(memory.content for memory in found)) == ({type}, text)


def test_a_projects_memories_settle_a_conversation_that_says_little(project, base, saved):
    assert base.domain() == "code"
    project.write("characters/wren.md", "Wren is a locksmith.")
    [found] = call(operations_of(base), "extract", {"file": str(saved("Witches cannot cross running water."))})
    assert (found["type"], base.domain()) == ("world_rule", "writing")


def test_reading_stops_with_a_warning_at_the_limit(base, saved, monkeypatch, caplog):
    assert f"after {MOST_LEARNINGS:,} learnings" in MANUAL
    monkeypatch.setattr("kb.learn.conversations.MOST_LEARNINGS", 1)
    assert len(base.extract(saved(CHAT))) == 1
    assert "split the file" in caplog.text
