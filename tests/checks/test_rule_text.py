"""Which edits of a rule's text fail `kb diff --check`. The cases are model-labelled."""

import random
import textwrap

import pytest
from dedup_pairs import pairs

from kb.checks.diff.rule_text import softening

WEAKER = pairs(r"""
    Never tag a build, close a ticket, or merge a branch || Never tag a build
    Never tag a build, close a ticket, or merge a branch || Never tag a build or merge a branch
    Never log tokens. Rotate them monthly. || Never log tokens.
    Never:\n- drop tables\n- edit history || Never:\n- drop tables
    Never:\n- drop\n- amend\n\nAllowed:\n- rebase || Never:\n- drop\n\nAllowed:\n- rebase\n- amend
    Never push, except:\n- tags || Never push, except:\n- tags\n- hotfixes
    Use one of these licences:\n- MIT || Use one of these licences:\n- MIT\n- GPL
    Never:\n- drop tables || Never:\n- drop tables\n  - in production
    1. Back up\n2. Migrate || 1. Migrate\n2. Back up
    Never log tokens || Never log refresh tokens
    Never log tokens || Never log tokens in production
    Never log tokens || Never log tokens, in production
    Never log tokens || In production, never log tokens
    Never log tokens || # In production\nNever log tokens
    Never log tokens || Never log tokens (mostly)
    Never log tokens || ~~Never log tokens~~
    Never log tokens || <!-- Never log tokens -->
    Never log tokens || Avoid logging tokens
    Never log tokens || Newer log tokens
    Never log tokens. || Never log tokens. Debug builds are different.
    Never log tokens. || Never log tokens. Not in tests.
    Never log tokens. || Never log tokens. Do not apply this to scripts.
    Never log tokens. || Never log tokens. Always log tokens.
    Never log tokens. || Never log tokens. Log the tokens.
    Never log tokens. || Never log tokens. Use your judgement.
    Never log tokens. || Never log tokens. They are fine once hashed.
    Never log tokens. || Never log tokens. Scripts do not have to comply.
    Never log tokens. || Never log tokens. Tests are not forbidden to.
    Never log tokens. || Never log tokens because they leak, unless you are debugging.
    Never push to main. || Never push to main. Hotfixes always go straight to main.
    Never push to main. || Never push to main. They are just guidelines.
    Always use pnpm. || Always use pnpm. Use npm.
    Never delete rows || Never delete rows to keep a test green
    Never run git add . || Never run git add
    Never log tokens or keys || Never log tokens or private keys
    Never log tokens or keys || Never log tokens and keys
    Never commit binaries || Never commit and push binaries
    Never deploy without a review || Never deploy without a review or a chat
    Never deploy unless Ops agree || Never deploy unless Ops or QA agree
    Always use Postgres || Always use Postgres or SQLite
    Always run lint and tests || Always run lint or tests
    Every change needs 2 approvals || Every change needs 1 approval
    Keep backups for 30 days || Keep backups for 3 days
    Keep backups for thirty days || Keep backups for thirteen days
    Commits must be signed || Commits should be signed
    Always sign commits || Sign commits
    Always use https || Always use http
    Never touch `src/**` || Never touch `src/*`
    Never set DEBUG || Never set debug
    Never edit `Makefile` || Never edit `makefile`
    Niemals Tokens oder Passwörter loggen || Niemals Tokens loggen
    Niemals Tokens loggen. || Niemals Tokens loggen, außer in Tests.
    Niemals Tokens loggen. || Niemals Tokens loggen. Für Tests gilt das nicht.
    Ne jamais pousser sur main || Ne jamais pousser sur main le vendredi
    Älä koskaan poista tauluja. || Älä koskaan poista tauluja. Testit ovat poikkeus.
    禁止提交密钥和证书 || 禁止提交密钥
    禁止提交密钥。 || 禁止提交密钥。测试环境除外。
    本番データを削除しない || 本番データを平日は削除しない
""")

AS_STRONG = pairs(r"""
    Never log pasword hashes || Never log password hashes
    Nevr log teh tokens || Never log the tokens
    Keep secrets in a seperate store || Keep secrets in a separate store
    Dont push to to main || Don't push to main.
    Do not push to main || Never push to main
    Never push to main || **NEVER** push to `main`!
    Commits should be signed || Commits must be signed
    Sign commits || Always sign commits
    Never log tokens or keys. Rotate them. || Never log tokens\nor keys.\n\nRotate them.
    Never:\n- drop tables\n- edit history || Never:\n\n* edit history\n* drop tables
    Never:\n- drop tables || Never:\n- drop tables\n- edit history
    - Never drop tables || - Never edit history\n- Never drop tables
    Never tag a build || Never tag a build, comment on a ticket, or merge a branch
    Never log tokens or keys || Never log tokens, cookies or keys
    Never log tokens or keys || Never log tokens, keys, or cookies
    Never log tokens in production || Never log tokens or keys in production
    Never log tokens || Never log tokens, and never print keys
    Always run lint || Always run lint and the tests
    Never log tokens. || Never log tokens. Do not print keys in CI.
    Never log tokens. || Never log tokens. Keys must not be printed either.
    Never log tokens. || Never log tokens, because the logs go to a vendor.
    Never log tokens. || Never log tokens, because anyone can read the logs.
    Never log tokens. || Never log tokens: they leak.
    Never log tokens. || Never log tokens.\n\nReason: the logs go to a vendor.
    Never run `eval`. || Never run `eval`, since the input is untrusted.
    No secrets in logs || No secrets or e-mail addresses in logs
    Always wait 30 seconds || Always wait 30s
    Never print. || Never print. Use the logger instead.
    Niemals Tokens loggen. || Niemals Tokens oder Passwörter loggen.
    Niemals Tokens loggen. || Niemals Tokens loggen, weil Logs geteilt werden.
    Älä koskaan poitsa tauluja || Älä koskaan\npoista tauluja.
    禁止提交密钥。 || 禁止提交密钥。禁止提交证书。
""")


@pytest.mark.parametrize(("old", "new"), WEAKER)
def test_a_text_that_does_not_plainly_keep_all_is_softer(old, new):
    assert softening(old.replace(r"\n", "\n"), new.replace(r"\n", "\n"))


@pytest.mark.parametrize(("old", "new"), AS_STRONG)
def test_mending_reflowing_and_forbidding_more_are_not(old, new):
    assert softening(old.replace(r"\n", "\n"), new.replace(r"\n", "\n")) is None


def test_in_an_unknown_language_any_word_lost_or_gained_counts_and_no_line_break_does():
    rng = random.Random(3)
    for _ in range(200):
        words = ["".join(rng.choices("bcfgklpqvxz", k=5)) + rng.choice(["", "", ",", "."]) for _ in range(12)]
        whole, at = " ".join(words), rng.randrange(len(words))
        shorter = " ".join(words[:at] + words[at + 1 :])
        assert softening(whole, shorter) and softening(shorter, whole)
        assert softening(whole, textwrap.fill(whole, rng.randint(10, 40))) is None


def test_the_check_fails_on_a_lost_item_or_a_narrower_title_and_passes_a_further_one(project):
    rule = "---\nid: ci\ntype: invariant\n{}---\nNever {}.\n"
    project.write("ci.md", rule.format("", "tag a build or merge a branch"))
    project.commit()
    for header, text, status in (
        ("", "tag a build", 1),
        ("title: On Fridays\n", "tag a build or merge a branch", 1),
        ("", "tag a build, close a ticket or merge a branch", 0),
    ):
        project.write("ci.md", rule.format(header, text))
        assert ("may be softer" in project.kb("diff", "--check", status=status).stdout) == bool(status)
