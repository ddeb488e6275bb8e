"""The wording of kb's commits, in the form that a team's `commit_subject` asks for."""

import re
from collections.abc import Iterable

from kb.errors import InvalidInputError

PLAIN = "{subject}"
CONVENTIONAL = "docs(kb): {subject}"

_LONGEST_TEMPLATE = 70
_LONGEST_LINE = 100
_TYPED = re.compile(r"\w+(?:\([^()]*\))?!?: ")
_CONVENTIONAL = re.compile(r"(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^()]*\))?!?: \S")
_EXEMPT = re.compile(r"(?:Merge|Revert|fixup!|squash!|Initial commit|first commit|v?\d+\.\d+\S*)(?: |$)")


def check_template(template: str) -> str:
    if not template.isprintable() or len(template) > _LONGEST_TEMPLATE:
        fault = f"be one line of at most {_LONGEST_TEMPLATE} visible characters"
    elif PLAIN not in template or re.search("[{}]", template.replace(PLAIN, "", 1)):
        fault = f"hold {PLAIN} once, and no other braces"
    else:
        return template.strip()
    raise InvalidInputError(f'commit_subject must {fault}, as "{CONVENTIONAL}" does')


def follows_convention(subjects: Iterable[str]) -> bool:
    """Whether at least half of these are Conventional Commits, apart from those that tools word themselves."""
    verdicts = [bool(_CONVENTIONAL.match(subject)) for subject in subjects if not _EXEMPT.match(subject)]
    return any(verdicts) and 2 * sum(verdicts) >= len(verdicts)


def worded(template: str, message: str) -> str:
    """After a `type: ` prefix, the case, the ending and the lengths are those that commitlint wants by default."""
    subject, *body = message.strip().split("\n")
    if _TYPED.match(template):
        from textwrap import wrap

        verb, space, rest = subject.partition(" ")
        whole = f"{verb.lower()}{space}{rest}".rstrip(". ")
        subject = _cut(whole, _LONGEST_LINE - _length(template) + len(PLAIN))
        body = body if subject == whole else ["", whole, *body]
        body = [
            part for line in body for part in wrap(line, _LONGEST_LINE * len(line) // (_length(line) or 1) or 1) or [""]
        ]
        body = [_cut(line, _LONGEST_LINE) for line in body]
    return "\n".join([template.replace(PLAIN, subject), *body])


def _length(text: str) -> int:
    """As JavaScript counts it."""
    return len(text.encode("utf-16-le", "replace")) // 2


def _cut(text: str, length: int) -> str:
    if _length(text) <= length:
        return text
    return text.encode("utf-16-le", "replace")[: 2 * length - 2].decode("utf-16-le", "ignore") + "…"
