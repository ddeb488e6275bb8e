import re
import subprocess
import sys

import pytest
from conftest import KB, Project
from hypothesis import given
from hypothesis import strategies as st

from kb.checks.guard.forbidden import Excerpt, Rule, check
from kb.errors import InvalidInputError


def rule(project, name="print", forbid=r"\bprint\(", **keys):
    header = {
        "id": name,
        "type": "invariant",
        "severity": "error",
        "paths": "['src/**']",
        "forbid": f"'{forbid}'",
    } | keys
    lines = "".join(f"{key}: {value}\n" for key, value in header.items() if value)
    project.write(f"{name}.md", f"---\n{lines}context: Output is the protocol\n---\nLog, and never call print().\n")


def code(project, path, content):
    file = project.root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())


def places(project, *arguments, status=1, **options):
    return [(found["path"], found["line"]) for found in project.json("guard", *arguments, status=status, **options)]


@pytest.fixture
def ruled(project):
    rule(project)
    code(project, "src/old.py", "print('older than the rule')\nx = 1\n")
    project.commit()
    return project


def test_a_finding_quotes_the_rule_and_its_reason(ruled):
    code(ruled, "scripts/a.py", "print(1)\n")
    said = 'old.py:1: error forbidden "print: Log, and never call print()." Why: Output is the protocol (rule print)\n'
    assert ruled.kb("guard", status=1, cwd=ruled.root / "src").stdout == said
    assert places(ruled, "old.py", cwd=ruled.root / "src") == [("src/old.py", 1)]
    assert places(ruled, "scripts", status=0) == []
    annotated = ruled.kb("guard", "--format", "github", status=1).stdout
    assert annotated.startswith("::error file=src/old.py,line=1,title=kb forbidden::")


def test_a_warning_reports_and_passes_and_memories_are_not_checked(project):
    rule(project, severity=None, paths=None)
    code(project, "a.py", "print(1)\n")
    assert [(f["path"], f["level"]) for f in project.json("guard")] == [("a.py", "warning")]


def test_a_text_is_checked_as_if_it_were_a_file(ruled, base):
    (finding,) = base.guard("a\nprint(1)", str(ruled.root / "src/new.py"))
    assert (finding.path, finding.line, finding.rule.id, finding.rule.severity) == ("src/new.py", 2, "print", "error")
    for elsewhere in ("docs/a.py", "src/../a.py", "../src/a.py", "memories/src/a.md"):
        assert base.guard("print(1)", elsewhere) == []
    assert base.guard("", "src/old.py") == []
    with pytest.raises(InvalidInputError, match="one of"):
        base.guard("x", staged=True)


def test_standard_input(ruled):
    assert places(ruled, "-", input="\nprint(1)") == [("-", 2)]
    assert places(ruled, "--path", "docs/a.py", input="print(1)", status=0) == []
    code(ruled, "src/old.py", "print('older than the rule')\nx = 1\nprint(2)\n")
    assert places(ruled, "-", input=ruled.git("diff")) == [("src/old.py", 3)]


def test_only_the_team_retires_a_rule(ruled, base):
    base.mute("print")
    base.save("I may print while I debug", scope="global", supersedes=["print"])
    assert len(base.guard()) == 1
    ruled.write("new.md", "---\nsupersedes: [print]\n---\nPrinting is fine now.\n")
    assert base.guard() == []
    ruled.write("new.md", "Nothing.\n")
    rule(ruled, status="resolved")
    assert base.guard() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_way_of_saving_a_file(project, base, encoding, line_end):
    rule(project, forbid="^debugger;$")
    project.commit()
    code(project, "src/a.js", "debugger;\n// café\ndebugger;\n".replace("\n", line_end).encode(encoding))
    project.git("add", "-A")
    assert [f.line for f in base.guard()] == [f.line for f in base.guard(staged=True)] == [1, 3]


def test_odd_names_and_odd_lines_in_a_diff(ruled, base):
    names = ["src/a b.py", 'src/q"uote.py', "src/größe.py", "src/tab\t.py", "src/new\nline.py", "src/b/[x].py"]
    for name in names:
        code(ruled, name, "++ b/docs/a.py\n@@ -1 +1 @@\n\fprint(1)")
    for setting in (("diff.noprefix", "true"), ("color.ui", "always"), ("diff.external", "false")):
        ruled.git("config", *setting)
    ruled.git("add", "-A")
    assert [(f.path, f.line) for f in base.guard(staged=True)] == [(name, 3) for name in sorted(names)]


def test_a_move_counts_only_if_it_brings_the_file_under_the_rule(ruled, base):
    code(ruled, "scripts/tool.py", "import os\nprint(os.sep)\n")
    ruled.commit()
    ruled.git("mv", "scripts/tool.py", "src/tool.py")
    ruled.git("mv", "src/old.py", "src/older.py")
    assert [(f.path, f.line) for f in base.guard(staged=True)] == [("src/tool.py", 2)]


def test_a_merge_is_not_blamed_for_the_other_side(ruled, base):
    ruled.git("switch", "-qc", "side")
    code(ruled, "src/side.py", "print(1)\n")
    ruled.commit()
    ruled.git("switch", "-q", "main")
    ruled.git("merge", "--no-ff", "--no-commit", "side")
    assert base.guard(staged=True) == []
    code(ruled, "src/side.py", "print(1)\nprint(2)\n")
    ruled.git("add", "-A")
    assert [f.line for f in base.guard(staged=True)] == [2]


@pytest.mark.parametrize("how", [["-a"], ["--only", "src/old.py"]])
def test_a_git_hook_sees_the_index_of_its_commit(ruled, how):
    hook = ruled.root / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\n{KB} lint && exec {KB} guard --staged\n")
    hook.chmod(0o755)
    assert ruled.json("save", "The queue holds 20 jobs")["committed"]
    head = ruled.git("rev-parse", "HEAD")
    code(ruled, "src/old.py", "print('older than the rule')\nprint(2)\n")
    done = subprocess.run(["git", "commit", "-m", "Debug", *how], cwd=ruled.root, capture_output=True, text=True)
    assert "src/old.py:2: error" in done.stderr and "src/old.py:1:" not in done.stderr
    assert ruled.git("rev-parse", "HEAD") == head


def test_a_range_holds_only_what_the_branch_adds(ruled):
    ruled.git("switch", "-qc", "work")
    code(ruled, "src/new.py", "x = 1\nprint(x)\n")
    ruled.commit()
    code(ruled, "src/draft.py", "print(3)\n")
    assert places(ruled, "--range", "main...HEAD") == places(ruled, "main..work") == [("src/new.py", 2)]
    assert places(ruled, "--range", "main") == [("src/draft.py", 1), ("src/new.py", 2)]


def test_bad_input_is_explained(ruled):
    assert "no revision 'nope'" in ruled.kb("guard", "--range", "nope..HEAD", status=1).stderr
    assert "dash" in ruled.kb("guard", "--range=--output=x", status=1).stderr
    assert "no file" in ruled.kb("guard", "gone.py", status=1).stderr
    assert "outside" in ruled.kb("guard", "..", status=1).stderr
    ruled.kb("guard", "--staged", "src", status=2)
    code(ruled, "src/logo.png", b"\x89PNG\0print(")
    ruled.git("add", "-A")
    for how in ("src/logo.png", "--staged"):
        assert "src/logo.png was not checked: it is a binary file" in ruled.kb("guard", how).stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("'print('", "not a valid RE2"),
        ("'(?<!log)print'", "not a valid RE2"),
        ('"\\bprint"', "single quotes"),
        ('"print\\("', "not valid YAML"),
        ("[a-z]", "put it in quotes"),
        ("'print|'", "every line"),
    ],
)
def test_a_bad_pattern_is_reported_and_stops_no_other_rule(ruled, base, line, cause):
    ruled.write("bad.md", f"---\ntype: invariant\nseverity: error\nforbid: {line}\n---\nKeep quiet in the server.\n")
    bad, broken = base.guard()
    assert (bad.path, bad.level, bad.code, broken.code) == ("memories/bad.md", "error", "bad-pattern", "forbidden")
    assert cause in bad.message
    assert [(p.line, p.level) for p in base.lint("bad.md")] == [(4, "error")]


def test_a_pattern_keeps_to_one_line_unless_it_names_a_line_end(project, base):
    rule(project, "one", r"except:\s*pass")
    rule(project, "two", r"except:\n\s*pass")
    found = base.guard("except: pass\nexcept:\n  pass\n", "src/a.py")
    assert [(f.rule.id, f.line) for f in found] == [("one", 1), ("two", 2)]


def test_without_git(tmp_path):
    project = Project(tmp_path / "plain", git=False)
    rule(project)
    code(project, "src/a.py", "print(1)\n")
    assert places(project) == [("src/a.py", 1)]
    assert "not a git repository" in project.kb("guard", "--staged", status=1).stderr


def test_it_loads_no_model(ruled):
    script = "import sys, kb; assert kb.KnowledgeBase().guard('print(1)'); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], cwd=ruled.root, check=True)


@given(
    st.lists(st.lists(st.text("ab é", min_size=1, max_size=5), min_size=1, max_size=4), max_size=4),
    st.sampled_from(["a", "^a", "b$", r"a\s*b", "a[^b]*é", "^ +$", "(?i)A|bb"]),
)
def test_it_finds_what_a_search_of_each_line_finds(files, pattern):
    excerpts = [Excerpt(f"{n}.py", 1, "\n".join(lines) + "\n") for n, lines in enumerate(files)]
    found = check([Rule("r", "text", None, "error", pattern, ("!1.py",), "r.md")], excerpts)
    numbered = ((f"{n}.py", number, line) for n, lines in enumerate(files) for number, line in enumerate(lines, 1))
    expected = [(path, number) for path, number, line in numbered if path != "1.py" and re.search(pattern, line)]
    assert [(finding.path, finding.line) for finding in found] == expected


def test_a_rule_that_is_superseded_by_its_file_name_is_lifted_and_diff_and_lint_agree(project, base):
    rule(project, id="k7m2")
    project.commit()
    project.write("new.md", "---\nsupersedes: '[[print]]'\n---\nPrinting is fine now.\n")
    assert base.get("k7m2").status == "superseded"
    assert base.guard("print(1)", "src/a.py") == []
    assert "superseded" in base.diff("HEAD").changes[0].weakened[0]
    assert "dangling-link" not in [problem.code for problem in base.lint()]
