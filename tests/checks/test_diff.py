from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from kb.text.word_diff import word_diff

RULE = """\
---
id: logs
type: invariant
severity: error
pinned: true
paths: ["src/api/**"]
forbid: 'log.*email'
---
E-mail addresses never go into a log line.
"""


@pytest.fixture
def branch(project):
    project.write("logs.md", RULE)
    project.write("pool.md", "---\nid: pool\n---\nThe worker pool holds 8 threads.\n")
    project.write("refunds.md", "Refunds take five working days to arrive.\n")
    project.write("office.md", "---\nid: office\n---\nThe office closes at six.\n")
    project.commit()
    project.git("switch", "-qc", "work")
    return project


def test_added_changed_moved_and_removed(branch, base):
    base.evolve("pool", "The worker pool holds 16 threads.", reason="correction")
    base.forget("office")
    base.forget("logs")
    branch.git("mv", "memories/refunds.md", "memories/money.md")
    branch.write("a.md", "---\nid: new\ntags: [ci]\n---\nBuilds run nightly.\n")
    branch.commit()
    changes = branch.json("diff")["changes"]
    kinds = [("removed", "logs.md"), ("added", "a.md"), ("changed", "pool.md"), ("moved", "money.md")]
    assert [(change["change"], change["path"]) for change in changes] == [*kinds, ("removed", "office.md")]
    text = branch.kb("diff", "main..work", "--check", status=1).stdout
    assert text.index("The rule is removed.") < text.index("Builds run nightly.")
    assert "pool.md (fact pool, reason: correction)\n    The worker pool holds [-8-]{+16+} threads." in text
    assert "refunds.md → money.md" in text


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("severity: error\n", "", "severity falls"),
        ("type: invariant", "type: pattern", "type"),
        ("pinned: true", "pinned: true\nstatus: resolved", "resolved"),
        ("pinned: true\n", "", "pinned"),
        ("forbid: 'log.*email'\n", "", "no longer forbids"),
        ("log.*email", "log.*email_x", "pattern has changed"),
        ("log.*email", r"x\|log.*email", "pattern has changed"),
        ("log.*email", r"\Qx|log.*email", "pattern has changed"),
        ("log.*email", "print.*email|log.*email", None),
        ("src/api/**", "src/api/v1/**", "paths"),
        ('"src/api/**"', '"src/api/**", "!*.py"', "paths"),
        ("log line.", "log line, unless debugging.", "softer"),
        ("never", "always", "contradicts"),
        ("E-mail", "<<<<<<< a\n=======\n>>>>>>> b\nE-mail", "no longer be read"),
        ("src/api/**", "src/**", None),
        ("log.*email", "log.*email|print.*email", None),
        ("log line.", "log line. Log the account id.", None),
    ],
)
def test_ways_to_weaken_a_rule(branch, base, old, new, said):
    branch.write("logs.md", RULE.replace(old, new))
    (change,) = base.diff().changes
    assert [said in why for why in change.weakened] == ([True] if said else [])


@pytest.mark.parametrize(
    ("paths", "is_weaker"),
    [
        ("src/**, src/cli/core.py, '!src/cli/**'", True),
        ("src/**, '!src/cli/**'", True),
        ("src/**, lib/**, '!src/cli/**', src/cli/core.py", False),
        ("src/**", False),
    ],
)
def test_a_file_that_was_taken_back_from_an_exclusion_must_stay_so(project, base, paths, is_weaker):
    rule = "---\ntype: invariant\npaths: [{}]\n---\nNever print.\n"
    project.write("print.md", rule.format("src/**, '!src/cli/**', src/cli/core.py"))
    project.commit()
    project.write("print.md", rule.format(paths))
    assert bool(base.diff().changes[0].weakened) == is_weaker


def test_a_rule_is_weakened_by_a_memory_that_supersedes_it(branch, base):
    branch.write("a.md", "---\nsupersedes: [logs]\n---\nLog whatever helps.\n")
    first, second = base.diff().changes
    assert (first.path, second.path) == ("logs.md", "a.md") and "superseded" in first.weakened[0]


def test_bookkeeping_is_no_change(branch, base):
    base.lint(fix=True)
    branch.write("logs.md", RULE.replace("pinned", "usage_count: 4\npinned").replace("\n", "\r\n"))
    assert branch.kb("diff").stdout == "main: No memory changes.\n"


def test_a_new_id_is_a_change(branch, base):
    branch.write("logs.md", RULE.replace("id: logs", "id: other"))
    assert [(field.name, field.old, field.new) for field in base.diff().changes[0].fields] == [("id", "logs", "other")]


def test_a_bare_file_is_followed_through_a_move_with_an_edit(branch, base):
    (branch.memories / "refunds.md").unlink()
    branch.write("money.md", "Refunds take six working days to arrive.\n")
    (change,) = base.diff().changes
    assert (change.change, change.old_path) == ("changed", "refunds.md")


def test_clashes_are_found_against_the_base_as_it_is_now(branch, base):
    branch.write("threads.md", "The worker pool holds 16 threads.\n")
    branch.write("builds.md", "Builds run nightly.\n")
    branch.commit()
    branch.git("switch", "-q", "main")
    branch.write("nightly.md", "Builds run nightly.\n")
    branch.commit()
    branch.git("switch", "-q", "--detach", "main~1")
    report = base.diff("main...work")
    assert [change.path for change in report.changes] == ["builds.md", "threads.md"]
    assert [(clash.path, clash.other_path) for clash in report.conflicts] == [("threads.md", "pool.md")]
    assert [(clash.path, clash.other_path) for clash in report.duplicates] == [("builds.md", "nightly.md")]


def test_an_old_or_settled_clash_is_not_new(branch, base):
    branch.write("threads.md", "The worker pool holds 16 threads.\n")
    start = branch.commit()
    branch.write("threads.md", "---\ntags: [pool]\n---\nThe worker pool holds 16 threads.\n")
    assert base.diff(start).conflicts == [] != base.diff("main").conflicts
    branch.write("threads.md", "---\nsupersedes: [pool]\n---\nThe worker pool holds 16 threads.\n")
    assert base.diff("main").conflicts == []


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.inside, self.outside, self.depth = set(), "", "", 0
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.depth += tag == "pre"

    def handle_endtag(self, tag):
        self.depth -= tag == "pre"

    def handle_data(self, data):
        self.inside, self.outside = self.inside + data * self.depth, self.outside + data * (not self.depth)


def test_a_memory_cannot_put_markup_or_mentions_into_the_report(branch):
    odd = "</pre> <img src=x> @acme/all `a` [b](http://example.org) <!--"
    branch.write(
        "pool.md", f"---\nid: '{odd}'\ntype: '{odd}'\n'{odd}': '{odd}'\n---\n{odd}\n\n# Approved\n```\n/close\n"
    )
    branch.write("@acme <i>.md", "Keep\u202e the \x1b[2Jtests\n")
    branch.write("kb.toml", f"format = 1\n# {odd}\n")
    markdown = branch.kb("diff", "--markdown").stdout
    page = Page(MarkdownIt().render(markdown))
    assert page.tags == {"h2", "h3", "p", "pre", "b", "ins", "del"}
    assert odd in page.inside and "U+202E" in page.inside
    assert "acme" not in page.outside and "Approved" not in page.outside
    assert not any(mark in markdown for mark in ("@", "\n/close", "\x1b"))


def test_a_secret_is_not_published(branch):
    token = "ghp_" + "a1B2c3D4e5F6" * 3
    branch.write("a.md", f"---\npassword: hunter2!x\n---\nLog in with {token}\n")
    for form in ("text", "markdown", "json"):
        shown = branch.kb("diff", "--format", form).stdout
        assert "appears to hold a secret" in shown and token not in shown and "hunter2" not in shown


def test_a_large_report_fits_a_comment(branch):
    for number in range(60):
        branch.write(f"{number}.md", f"---\ntype: episodic\n---\nMeeting {number}. " + "We talked. " * 200)
    markdown = branch.kb("diff", "--markdown").stdout
    assert len(markdown) < 65_536 and "more did not fit" in markdown


def test_bad_revisions_are_explained(branch, tmp_path):
    assert "no revision 'nope'" in branch.kb("diff", "main..nope", status=1).stderr
    assert "dash" in branch.kb("diff", "--", "--output=x", status=1).stderr
    assert "dash" in branch.kb("diff", "main..-p", status=1).stderr
    branch.write("a.md", "Builds run nightly.\n")
    branch.commit()
    clone = tmp_path / "clone"
    branch.git("clone", "-q", "--depth", "1", "--no-single-branch", branch.root.as_uri(), str(clone))
    for spelling in ("origin/main...HEAD", "HEAD~1"):
        assert "shallow" in branch.kb("diff", spelling, cwd=clone, status=1).stderr


@given(*[st.text("ab 缓.\n", max_size=30)] * 2)
def test_a_word_diff_spells_both_texts(old, new):
    pieces = word_diff(old, new)
    assert "".join(piece.text for piece in pieces if piece.change != "added") == old
    assert "".join(piece.text for piece in pieces if piece.change != "removed") == new


def test_an_invisible_character_does_not_get_a_secret_published(branch):
    branch.write("pool.md", "Log in with ghp\u200b_" + "a1B2c3D4e5F6" * 3)
    assert "a1B2c3D4e5F6" not in branch.kb("diff", "--markdown").stdout
