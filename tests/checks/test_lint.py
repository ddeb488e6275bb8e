import os
from pathlib import Path

import pytest

from kb.errors import NotFoundError

TEXT = "The export queue holds twenty jobs.\n"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def found(base, *files):
    return [(problem.line, problem.level, problem.code) for problem in base.lint(files)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"---\ntags: [a]\ntitle: Redis: avoid KEYS\n---\n{TEXT}", (3, "error", "bad-header")),
        ("Jobs:\n<<<<<<< HEAD\n20\n=======\n30\n>>>>>>> side\n", (2, "error", "conflict-markers")),
        (f"---\nid: a\ntype: invarient\n---\n{TEXT}", (3, "error", "unknown-type")),
        (f"---\ntype: recipe\n---\n{TEXT}", (2, "warning", "unknown-type")),
        (f"---\nseverty: error\n---\n{TEXT}", (2, "warning", "unknown-key")),
        (f"---\ncreated: 01/02/2027\n---\n{TEXT}", (2, "error", "bad-date")),
        (f"---\nstructured_data:\n  valid_until: soon\n---\n{TEXT}", (2, "error", "bad-date")),
        (f"---\ntype: procedural\nstructured_data:\n  title: x\n---\n{TEXT}", (3, "error", "bad-data")),
        (f"---\ntags: a\nsupersedes: [gone]\n---\n{TEXT}", (3, "warning", "dangling-link")),
        (f"{TEXT}\n`[[code]]` and [[Nowhere|there]]\n", (3, "warning", "dangling-link")),
        (f"{TEXT}Log in with {TOKEN}\n", (2, "error", "secret")),
        (f"{TEXT}Run the tests\U000e0064\U000e006f.\n", (2, "error", "invisible-text")),
        (f"{TEXT}Keep \u202ethe tests\n", (2, "error", "invisible-text")),
        (f"{TEXT}Keep the te\u200bsts\n", (2, "error", "invisible-text")),
        (f"{TEXT}Done 😀\U000e0101\U000e0102\n", (2, "error", "invisible-text")),
        (f'---\nsummary: "Jobs\\U000E0064"\n---\n{TEXT}', (2, "error", "invisible-text")),
        (b"\x89PNG\0\0", (1, "error", "encoding")),
        ("---\ntags: a\n---\n", (1, "warning", "empty")),
        ("---\ntype: decision\n---\n\nWe use Valkey.\n", (5, "advice", "no-reason")),
        ("Do it the other way.\n", (1, "advice", "vague")),
        ("This fixes the bug.\n", (1, "advice", "vague")),
        (TEXT * 60, (1, "advice", "no-summary")),
        (f"---\ntags: [queue, misc]\n---\n{TEXT}", (2, "advice", "general-tag")),
    ],
)
def test_each_fault_is_found_at_its_line(project, base, content, expected):
    project.write("a.md", content)
    assert found(base) == [expected]


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        f"---\nType: Golden Path\ntags: a, b\ncreated: 2027-01-02\nowner: ops\n---\n{TEXT}",
        f"---\nallow_secret: true\n---\nThe fixture's token is {TOKEN}\n",
        "Read the token from `$API_TOKEN`.\n",
        "Marks: 👨‍👩‍👧 ❤️ 1️⃣ 🏳️‍🌈 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f, and می\u200cخواهم.\n",
        "部署前先清理redis缓存\n",
        "It is safe to rerun the importer.\n",
        "Use pnpm.\n",
        "---\ntype: decision\n---\nWe use Valkey because its licence is open.\n",
        "---\ntype: decision\ncontext: Its licence is open\n---\nWe use Valkey.\n",
        "---\nrelated: [other1]\n---\nSee [[Other Note]], [[deep/other note#Part]], [[Nick]] and ![[chart.png]].\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_sound_files_pass(project, base, content, encoding):
    project.write("deep/Other Note.md", "---\nid: other1\naliases: [Nick]\n---\nRefunds take five days.\n")
    project.write("a.md", content.replace("\n", "\r\n").encode(encoding))
    assert base.lint() == []


def test_output_and_exit_status(project):
    project.write("a.md", f"---\ntype: desicion\n---\nLog in with {TOKEN}\n")
    project.write("b,c.md", "Do it the other way.\n")
    done = project.kb("lint", status=1)
    assert "memories/a.md:2: error unknown-type there is no type 'desicion'; did you mean decision?\n" in done.stdout
    assert TOKEN not in done.stdout + done.stderr
    assert project.kb("lint", "b,c.md", cwd=project.memories).stdout.startswith("b,c.md:1: advice vague ")
    assert project.kb("lint", "b,c.md", "--no-advice").stdout == ""
    annotated = project.kb("lint", "memories/b,c.md", "--format", "github").stdout
    assert annotated.startswith("::notice file=memories/b%2Cc.md,line=1,title=kb vague::")
    assert [list(p) for p in project.json("lint", ".", status=1)] == [["path", "line", "level", "code", "message"]] * 3
    assert "gone.md is not a file" in project.kb("lint", "gone.md", status=1).stderr
    assert "only Markdown" in project.kb("lint", project.write("chart.png", b"\x89PNG\0")).stderr


def test_a_file_outside_the_folder_is_refused(project, base):
    (project.root / "README.md").write_text(TEXT)
    with pytest.raises(NotFoundError):
        base.lint("../README.md")


def test_a_shared_id_is_reported_in_whichever_file_is_asked_about(project, base):
    project.write("a.md", f"---\nid: same\n---\n{TEXT}")
    project.write("b.md", "---\ntags: a\nid: same\n---\nRefunds take five days.\n")
    assert found(base) == found(base, "b.md") == [(3, "error", "duplicate-id")]
    assert found(base, "a.md") == [(2, "error", "duplicate-id")]


def test_duplicates_and_contradictions_need_no_model_and_no_daemon(project, tmp_path):
    project.write("a.md", "The worker pool holds 8 threads.\n")
    project.write("b.md", "The worker pool holds 16 threads.\n")
    project.write("c.md", "Never log customer tokens.\n")
    project.write("d.md", "Customer tokens must never be logged.\n")
    no_models = tmp_path / "models"
    assert sorted(p["code"] for p in project.json("lint", KB_MODEL_DIR=str(no_models))) == [
        "contradiction",
        "duplicate",
    ]
    (problem,) = project.json("lint", "memories/a.md", KB_MODEL_DIR=str(no_models))
    assert problem["path"] == "a.md" and "b.md" in problem["message"]
    assert not no_models.exists()
    assert not list(Path(os.environ["XDG_RUNTIME_DIR"]).glob("kb/*.json"))


def test_a_declared_contradiction_stands_until_one_side_is_retired(project, base):
    project.write("a.md", "---\nid: a\n---\nReleases go out on Fridays.\n")
    project.write("b.md", "---\ncontradicts: [a]\n---\nNothing ships before a weekend.\n")
    assert found(base) == [(2, "warning", "contradiction")]
    base.resolve("a")
    assert found(base) == []


def test_a_tag_on_nearly_everything_is_mentioned_once(project, base):
    for number in range(20):
        project.write(f"{number}.md", f"---\ntags: [shop]\ntype: episodic\n---\nWe met about order {number}.\n")
    assert found(base) == [(2, "advice", "general-tag")]


def test_fix_only_adds_lines_and_changes_nothing_about_a_memory(project, base):
    typed = project.write("a.md", f"---\r\n# ours\r\ntags:   [a,b]\r\ncreated: 2020-03-04\r\n---\r\n{TEXT[:-1]}\r\n")
    project.write("decision/bare.md", "We use Valkey, because its licence is open.\n")
    untouched = {"broken.md": f"---\ntags: [a]\n{TEXT}", "secret.md": f"Log in with {TOKEN}\n"}
    for name, text in untouched.items():
        project.write(name, text)
    start = project.commit(date="2021-05-06T07:08:09Z")
    before = {memory.path: (memory.id, memory.type, memory.created_at, memory.updated_at) for memory in base.list()}

    assert "filled in 2 memories; committed" in project.kb("lint", "--fix", status=1).stderr
    assert project.git("diff", "--numstat", start).splitlines() == [
        "2\t0\tmemories/a.md",
        "5\t0\tmemories/decision/bare.md",
    ]
    assert typed.read_bytes().count(b"\n") == typed.read_bytes().count(b"\r\n")
    assert {m.path: (m.id, m.type, m.created_at, m.updated_at) for m in base.list()} == before
    project.kb("lint", "--fix", status=1)
    assert project.git("rev-list", "--count", f"{start}..") == "1"
    assert project.git("status", "--porcelain") == ""


def test_fix_invents_no_dates_in_a_shallow_clone(project, tmp_path):
    project.write("a.md", TEXT)
    project.commit()
    clone = tmp_path / "clone"
    project.git("clone", "-q", "--depth", "1", project.root.as_uri(), str(clone))
    assert "shallow" in project.kb("lint", "--fix", "--no-commit", cwd=clone).stderr
    text = (clone / "memories/a.md").read_text()
    assert "id: " in text and "created_at" not in text
