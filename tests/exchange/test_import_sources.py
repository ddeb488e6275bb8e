"""Decision records, notes and other tools' stores, through the real command."""

import json
import sqlite3
from contextlib import closing

import pytest


@pytest.fixture(autouse=True)
def in_process(home, monkeypatch):
    monkeypatch.setenv("KB_DAEMON", "off")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def imported(project, source, *options, key="content"):
    """Import twice, and check that the second run changes nothing."""
    result = project.json("import", source, *options)
    head = project.git("rev-parse", "HEAD")
    again = project.json("import", source, *options)
    assert (again["created"], again["merged"], project.git("rev-parse", "HEAD")) == (0, 0, head)
    reasons = [item["reason"] for item in result["items"] if item["outcome"] == "skipped"]
    return {memory[key]: memory for memory in project.json("list")}, reasons


def record(title, status, date="2025-03-04"):
    return f"# {title}\n\nDate: {date}\n\n## Status\n\n{status}\n\n## Decision\n\nWe will do it.\n"


def test_decision_records_keep_status_date_and_supersession(project):
    madr = "# {}\n\n## Considered Options\n\n* SQS\n* Kafka\n\n## Decision Outcome\n\nChosen option: SQS.\n"
    files = {
        "0001-jenkins.md": record("1. CI on Jenkins", "Superceded by [2. Buildkite](0002-buildkite.md)"),
        "0002-buildkite.md": record("2. CI on Buildkite", "Accepted"),
        "0003-queue.md": "---\nstatus: superseded by ADR-0004\ndate: 2024-01-02\n---\n" + madr.format("Old queue"),
        "0004-queue.md": "---\nconsulted: ops\n---\n" + madr.format("New queue"),
        "0005-mongo.md": "# Mongo\n\n* Status: rejected\n* Date: 2023-05-06\n\n## Decision Outcome\n\nMongo.\n",
        "0006-dns.md": record("6. DNS", "Partly superseded by [2](0002-buildkite.md)"),
        "README.md": "The list.\n",
    }
    folder = write(project.root / "doc/adr", files)
    found, reasons = imported(project, folder, key="title")
    assert {title: memory["status"] for title, memory in found.items()} == {
        "CI on Jenkins": "superseded",
        "CI on Buildkite": "active",
        "Old queue": "superseded",
        "New queue": "active",
        "Mongo": "resolved",
        "DNS": "active",
    }
    assert found["CI on Buildkite"]["supersedes"] == [found["CI on Jenkins"]["id"]]
    assert found["New queue"]["supersedes"] == [found["Old queue"]["id"]]
    assert found["New queue"]["structured_data"] == {
        "decision": "Chosen option: SQS.",
        "alternatives": ["SQS", "Kafka"],
    }
    assert found["New queue"]["metadata"] == {"consulted": "ops"}
    dates = [found[title]["created_at"][:10] for title in ("CI on Jenkins", "Old queue", "Mongo")]
    assert dates == ["2025-03-04", "2024-01-02", "2023-05-06"]
    assert len(reasons) == 1

    write(folder, {"0007-actions.md": record("7. CI on Actions", "Accepted\n\nSupersedes [2](0002-buildkite.md)")})
    assert imported(project, folder, key="title")[0]["CI on Buildkite"]["status"] == "superseded"


def test_an_unclear_date_is_named_and_not_guessed(project, tmp_path):
    write(tmp_path, {"0001-a.md": record("1. A", "Accepted", "03/04/2025")})
    assert "'03/04/2025' is not a clear date" in project.kb("import", tmp_path / "0001-a.md").stderr
    assert project.json("list")[0]["structured_data"]["date"] == "03/04/2025"


def test_a_vault_keeps_notes_whole_with_their_properties_and_links(project, tmp_path):
    files = {
        ".obsidian/templates.json": '{"folder": "Templates"}',
        "Templates/Day.md": "{{date}}",
        "Cache.md": "---\ntags: a, b\ntitle: Redis: avoid KEYS\ncreated: 2024-02-03\n---\n- One\n- See [[Queue|it]]\n",
        "ops/Queue.md": "---\nowner: platform\ntype: service\n---\n",
        "Plan.md": "---\ntitle: Plan\ntype: decision\npermalink: plan\n---\n- [tech] Use SQS #aws\n- needs [[Cache]]\n",
        "Empty.md": "",
    }
    found, reasons = imported(project, write(tmp_path / "vault", files), key="path")
    assert not any("source_file" in memory for memory in found.values())
    found = {memory["metadata"]["imported_from"]: memory for memory in found.values()}
    assert found.keys() == {"Cache.md", "ops/Queue.md", "Plan.md"}
    cache = found["Cache.md"]
    assert (cache["content"], cache["tags"]) == ("- One\n- See [[Queue|it]]", ["a", "b"])
    assert (cache["title"], cache["created_at"]) == ("Redis: avoid KEYS", "2024-02-03T00:00:00Z")
    assert found["ops/Queue.md"]["id"] in cache["related"]
    assert found["ops/Queue.md"]["content"] == "# Queue\n\n- owner: platform"
    assert found["Plan.md"]["type"] == "decision"
    assert sorted(reasons) == ["a template of the vault", "empty"]


@pytest.mark.parametrize("scope", [None, "repo"])
def test_auto_memory_is_personal_unless_told_otherwise(project, home, scope):
    files = {
        "MEMORY.md": "- [Role](role.md) — what I do\n- The staging host is slow on Mondays.\n",
        "role.md": "---\nname: Role\ndescription: What I do\ntype: user\n---\nI work on billing.\n",
        "tests.md": "---\nname: T\nmetadata:\n  type: feedback\nmodified: 2026-05-06T07:08:09Z\n---\nNever mock it.\n",
        "bare.md": "The build takes a minute.\n",
    }
    folder = write(home / ".claude/projects/-shop/memory", files)
    found, _ = imported(project, folder, *(["--scope", scope] if scope else []))
    assert {text: memory["type"] for text, memory in found.items()} == {
        "The staging host is slow on Mondays.": "fact",
        "I work on billing.": "user",
        "Never mock it.": "invariant",
        "The build takes a minute.": "fact",
    }
    assert {memory["namespace_id"] for memory in found.values()} == {scope or "global"}
    assert found["Never mock it."]["updated_at"] == "2026-05-06T07:08:09Z"
    assert bool(list(project.memories.rglob("*.md"))) == bool(scope)


def test_the_memory_servers_graph(project, tmp_path):
    rows = [
        {"type": "entity", "name": "billing", "entityType": "service", "observations": ["Uses cents", "Is old"]},
        {"type": "entity", "name": "default_user", "entityType": "person", "observations": ["Likes vim"]},
        {"type": "relation", "from": "billing", "to": "ledger", "relationType": "writes_to"},
        {"type": "entity", "name": 3},
    ]
    write(tmp_path, {"memory.json": "\n\n".join(map(json.dumps, rows)) + "\n{broken"})
    found, reasons = imported(project, tmp_path / "memory.json")
    assert {text: memory["namespace_id"] for text, memory in found.items()} == {
        "billing: Uses cents": "repo",
        "billing: Is old": "repo",
        "billing writes to ledger": "repo",
        "default_user: Likes vim": "global",
    }
    assert found["billing writes to ledger"]["related"] == [found["billing: Uses cents"]["id"]]
    assert len(reasons) == 2


def test_a_chorum_export(project, tmp_path):
    learning = {
        "invariants": [{"id": "a", "content": "No floats.", "context": "Drift", "metadata": {"severity": "error"}}],
        "goldenPaths": [{"id": "b", "content": "Tag, then ship.", "createdAt": "2026-01-02T03:04:05.000Z"}],
        "decisions": [{"id": "c", "content": "We ship by hand.", "context": None}, {"id": "d"}],
        "links": [
            {"fromId": "b", "toId": "c", "linkType": "supersedes"},
            {"fromId": "a", "toId": "b", "linkType": "protects"},
            {"fromId": "a", "toId": "gone", "linkType": "supports"},
        ],
    }
    write(tmp_path, {"x.json": json.dumps({"metadata": {"exportVersion": "1.0.0"}, "learning": learning}, indent=2)})
    found, reasons = imported(project, tmp_path / "x.json", key="type")
    assert (found["invariant"]["severity"], found["invariant"]["context"]) == ("error", "Drift")
    assert found["invariant"]["related"] == [found["golden_path"]["id"]]
    assert found["golden_path"]["created_at"] == "2026-01-02T03:04:05Z"
    assert found["decision"]["status"] == "superseded"
    assert len(reasons) == 2


def contextfs(path, rows, edges=()):
    columns = {"id": None, "content": None, "type": "fact", "tags": None, "metadata": None, "source_tool": None}
    columns |= {"namespace_id": "repo-1", "source_repo": "shop", "deleted_at": None}
    columns |= {"created_at": "2026-01-01T10:00:00+02:00", "updated_at": "2026-02-01T10:00:00"}
    database = sqlite3.connect(path, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute(f"CREATE TABLE memories ({', '.join(columns)})")
    for row in rows:
        database.execute(f"INSERT INTO memories VALUES (:{', :'.join(columns)})", columns | row)
    if edges:
        database.execute("CREATE TABLE memory_edges (from_id, to_id, relation)")
        database.executemany("INSERT INTO memory_edges VALUES (?, ?, ?)", edges)
    return database


def test_a_contextfs_database_in_use_gives_one_repositorys_rows(project, tmp_path):
    rows = [
        {"id": "aaaa1", "content": "The pool holds 8."},
        {
            "id": "bbbb1",
            "content": "The pool holds 16.",
            "metadata": '{"evolved_from": "aaaa", "change_reason": "decay"}',
        },
        {"id": "cccc1", "content": "GET /orders lists them.", "type": "api", "tags": '["http"]', "source_repo": None},
        {"id": "dddd1", "content": "Deleted.", "deleted_at": "2026-03-01"},
        {"id": "eeee1", "content": "def f(): ...", "source_tool": "auto-index"},
        {"id": "ffff1", "content": "Another client's plan.", "source_repo": "bank", "namespace_id": "repo-2"},
        {"id": "gggg1", "content": "I like vim.", "source_repo": None, "namespace_id": "global"},
    ]
    edges = [("cccc", "bbbb1", "contradicts"), ("cccc1", "gggg1", "related_to"), ("cccc1", "zzzz", "references")]
    (folder := tmp_path / "contextfs").mkdir()
    with closing(contextfs(folder / "context.db", rows, edges)):
        before = {file.name: file.read_bytes() for file in folder.iterdir()}
        found, reasons = imported(project, folder / "context.db")
        assert {file.name: file.read_bytes() for file in folder.iterdir()} == before
    assert found.keys() == {"The pool holds 16.", "GET /orders lists them.", "I like vim."}
    pool, api = found["The pool holds 16."], found["GET /orders lists them."]
    assert pool["metadata"]["earlier_versions"][0]["content"] == "The pool holds 8."
    assert (pool["created_at"], pool["change_reason"]) == ("2026-01-01T08:00:00Z", "decay")
    assert (api["type"], api["tags"], api["contradicts"]) == ("api", ["http"], [pool["id"]])
    assert found["I like vim."]["namespace_id"] == "global"
    assert found["I like vim."]["id"] not in project.git("log", "-p")
    assert len(reasons) == 4


def test_contextfs_asks_which_repository(project, tmp_path):
    rows = [{"id": name, "content": f"About {name}.", "source_repo": name} for name in ("bank", "blog")]
    contextfs(tmp_path / "context.db", rows).close()
    assert "--repo (it holds: bank, blog)" in project.kb("import", tmp_path / "context.db", status=1).stderr
    assert list(imported(project, tmp_path / "context.db", "--repo", "blog")[0]) == ["About blog."]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("x.json", '{"items": [{"text": "Use tabs"}]}', "unknown shape"),
        ("x.json", '[\n{"content": "Use tabs"}\n]', "unknown shape"),
        ("x.jsonl", '{"role": "user", "content": "hi"}\n{"role": "assistant", "content": "hi"}', "kb extract"),
        ("x.json", '{"a": ', "not valid JSON"),
        ("x.json", "[" * 100_000, "not valid JSON"),
        ("x.json", '{"_encrypted": true, "data": "AAAA"}', "encrypted"),
        ("x.db", "SQLite format 3\0 and no more", "not a readable ContextFS database"),
        ("x.txt", "Use tabs.", "--format rules"),
    ],
    ids=["object", "list", "transcript", "cut", "deep", "encrypted", "database", "text"],
)
def test_what_is_not_recognised_is_refused(project, tmp_path, name, text, cause):
    write(tmp_path, {name: text})
    assert cause in project.kb("import", tmp_path / name, status=1).stderr
    assert project.git("status", "--porcelain") == ""


def test_nothing_to_import(project):
    assert "no such file" in project.kb("import", "missing.md", status=1).stderr
    assert "found nothing to import" in project.kb("import", status=1).stderr
    assert "in the memory folder" in project.kb("import", "memories", status=1).stderr


def test_an_imported_path_cannot_leave_the_folder_or_replace_a_file(project, tmp_path):
    mine = project.write("mine.md", "Mine.\n")
    (project.memories / "out").symlink_to(tmp_path)
    paths = ["../a.md", str(tmp_path / "b.md"), "out/c.md", ".git/d.md", "kb.toml", "mine.md", "mine.md/x/e.md"]
    write(tmp_path, {"x.jsonl": "\n".join(json.dumps({"content": f"At {n}.", "path": p}) for n, p in enumerate(paths))})
    found, _ = imported(project, tmp_path / "x.jsonl")
    assert [memory["path"].split("/")[0] for memory in found.values()].count("fact") == len(paths)
    assert mine.read_text() == "Mine.\n"
    assert not [*tmp_path.glob("*.md"), *project.root.glob("*.md")]
