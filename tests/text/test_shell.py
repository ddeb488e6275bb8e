"""Shell lines: their commands, the patterns that fit them, and the texts that mention them."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kb.text.identifiers import held_identifiers, named_identifiers
from kb.text.shell.activities import activities_in, activities_of
from kb.text.shell.command_line import simple_commands
from kb.text.shell.command_names import mentioned_commands, names_of
from kb.text.shell.command_patterns import CommandLine

RUNS_IT = [
    "git tag",
    "make && git tag v1",
    "false || git   tag v1 | cat",
    "ls;git tag v1&",
    "ls\r\ngit tag v1",
    "(cd app && git tag v1)",
    "{ git tag v1; }",
    "A=1 B='x y' git tag v1",
    "sudo -E -u deploy env -u X Y=1 time nice -n 5 timeout 10s git tag v1",
    "bash -lc 'cd app; git tag v1'",
    """sh -e -c "bash -c 'git tag v1'" """,
    "bash -o pipefail -c 'git tag v1'",
    "git -C 'my app' -c user.name=x --no-pager tag v1",
    "/usr/bin/git tag v1",
    '"/opt/my tools/git" tag v1',
    "\\git 'tag' v1",
    'g"i"t t\\ag v1',
    "git \\\n  tag v1",
    'echo "made $(git tag v1)"',
    "echo `git tag v1`",
    "diff <(git tag) old",
    "if true; then git tag v1; fi",
    "for v in 1 2; do git tag $v; done",
    "case $1 in a) git tag v1;; esac",
    'echo "$(case $1 in a) git tag v1;; esac)"',
    "release() { git tag v1; }; release",
    "echo v1 | xargs -n 1 git tag",
    "find . -name x -execdir git tag v1 \\;",
    "eval 'git tag v1'",
    "env -S 'git tag v1'",
    "bash <<'END'\ngit tag v1\nEND",
    "bash <<< 'git tag v1'",
    "echo 'git tag v1' | sh",
    "cat <<END\n$(git tag v1)\nEND",
    "cat <<-'END' > notes\n\tit's text\n\tEND\ngit tag v1",
    "echo $((1 << 2))\ngit tag v1",
    "ls # it's a comment\ngit tag v1",
    "echo a#b; git tag v1",
    ">log 2>&1 git tag v1",
    "echo 'unclosed; git tag v1",
    "cat <<END\ngit tag v1",
    "$(" * 500 + "git tag v1" + ")" * 500,
    "sudo " * 50 + "git tag v1",
    "eval " * 50 + "git tag v1",
]
ONLY_SAYS_IT = [
    'git commit -m "never git tag"',
    "git commit -m 'a && git tag v1'",
    'git commit --message="a; git tag v1"',
    "git commit -m \"$(cat <<'EOF'\nDon't run this (yet:\ngit tag v1\nEOF\n)\"",
    "cat > notes.md <<'EOF'\ngit tag v1\n`git tag v2`\nEOF",
    "echo '$(git tag v1)'",
    'echo "\\`git tag v1\\`"',
    'grep -rn "git tag" docs',
    "ls # git tag v1",
    "bash -c 'echo \"git tag v1\"'",
    "python -c 'print(1); git tag'",
    "git status; tag v1",
]


@pytest.mark.parametrize("line", RUNS_IT, ids=lambda line: line[:40])
def test_a_command_is_found_wherever_it_would_run(line):
    assert CommandLine(line).fits("git tag*") and CommandLine(line).breaks(r"^git tag\b")


@pytest.mark.parametrize("line", ONLY_SAYS_IT)
def test_quoted_text_is_no_command(line):
    assert not CommandLine(line).fits("git tag*") and not CommandLine(line).breaks("git tag")


@pytest.mark.parametrize(
    ("pattern", "breaking", "keeping"),
    [
        (r"^sudo\b", "A=1 sudo ls", "ls sudo"),
        (r"\bsudo\b", "sudo ls", "grep 'sudo' notes"),
        ("--no-verify", "git commit '--no-verify'", "git commit -m '--no-verify'"),
        ("git push.*--force", "git push origin --force", "git push && rm --force x"),
        (r"curl .*\| *(ba)?sh", "curl -s example.org | sudo bash", "curl -s example.org | cat"),
        ("^pytest", ".venv/bin/pytest -x", "uv run pytest"),
        ("rm -rf /", "rm -rf '/my files'", "rm -rf build"),
        (r"> *\.env", "echo A=1 >.env", "cat .env"),
        ("HUSKY=0", "HUSKY=0 git commit", "git commit"),
        (r"--force$", "git push --force 2>&1", "git push --force-with-lease"),
    ],
)
def test_what_a_forbidding_pattern_sees(pattern, breaking, keeping):
    assert CommandLine(breaking).breaks(pattern) and not CommandLine(keeping).breaks(pattern)


def test_a_shell_pattern_takes_further_arguments_and_sees_through_runners():
    assert CommandLine("git tag v1").fits("git tag") and not CommandLine("git tagged").fits("git tag")
    assert CommandLine("git tag").fits("git tag *")
    assert CommandLine("uv run --with x python -m pytest -q").fits("pytest*")
    assert CommandLine("bash scripts/ship.sh now").fits("./scripts/ship.sh*")


@given(st.text(alphabet="ab \n\t'\"`\\$()<>|&;#={}-", max_size=40))
def test_any_line_can_be_read_and_hides_no_command_before_it(rest):
    assert CommandLine(f"git tag v1\n{rest}").breaks("^git tag v1$")


@given(st.lists(st.text(max_size=12), max_size=5))
def test_quoted_words_come_back_whole(arguments):
    assert [command.words for command in simple_commands(shlex.join(["tool", *arguments]))] == [("tool", *arguments)]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("Run `uv sync` after a pull.", "uv sync --frozen"),
        ("Never git push to main.", "git -C app push origin main"),
        ("Use pnpm, not npm.", "npm install"),
        ("Open it with\n```bash\n$ gh pr create --draft\n```", "gh pr create --fill"),
        ("`pnpm run build` is slow.", "pnpm --filter web build"),
        ("Give `pytest` the flag -x.", "uv run python -m pytest"),
    ],
)
def test_a_text_and_a_line_share_a_name(text, line):
    assert mentioned_commands(text) & names_of(simple_commands(line))


def test_other_subcommands_and_reads_share_none():
    mentioned = mentioned_commands("We use `git`: see `git status`, `ls`, `gh pr view`, `uv sync` and `gh pr create`.")
    assert not mentioned & names_of(simple_commands("ls; git status; git pull; gh pr view; gh pr merge; uv add x"))


@pytest.mark.parametrize(
    ("text", "line", "other"),
    [
        ("PR titles use the imperative.", "git push", "This was fixed in PR 12."),
        ("Commit messages name the ticket.", "git add -A", "Commit the transaction before the call."),
        ("Branch names start with the ticket.", "git switch -c fix", "The else branch is dead."),
        ("New dependencies need a review.", "npm i left-pad", "Use dependency injection."),
        ("The tests need a database.", "pnpm test:unit", "A test has one subject."),
    ],
)
def test_advice_in_plain_words_belongs_to_a_command(text, line, other):
    due = set(activities_of(simple_commands(line)))
    assert due & set(activities_in(text)) and not due & set(activities_in(other))


def test_only_telling_identifiers_are_named():
    named = named_identifiers(
        "Use `self`, `import` and safe_http, e.g. in http_tools.py; never `requests` or time.sleep."
    )
    assert named == {"safe_http", "requests", "time.sleep"}
    assert named & held_identifiers("import requests\ntime.sleep(1)") == {"requests", "time.sleep"}
    assert not named & held_identifiers("# Many requests take time")
