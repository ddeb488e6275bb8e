"""What can be told of a guide's rule without a model: the kind of work that it is about, and how firmly it speaks."""

import re
from enum import StrEnum

from msgspec import Struct

from kb.text.fences import without_code, without_fences
from kb.text.sentences import sentences


class Topic(StrEnum):
    TESTS = "tests"
    DOCS = "documentation"
    SHIPPING = "commits and pull requests"
    DEPENDENCIES = "dependencies"
    CODE = "code"


TASKS = {
    Topic.TESTS: "write and run tests",
    Topic.DOCS: "write documentation",
    Topic.SHIPPING: "commit, push and open a pull request",
    Topic.DEPENDENCIES: "add or update a dependency",
    Topic.CODE: "write code in this project's style",
}
_TOPIC_WORDS = {
    Topic.TESTS: r"tests?|testing|pytest|vitest|jest|rspec|e2e",
    Topic.DOCS: r"docs?|documentation|documenting|(?:technical )?writing (?:style|guide\w*|rules?)|technical writing",
    Topic.SHIPPING: r"commit(?:s|ting)?|push(?:ing)?|prs?|(?:pull|merge) requests?|submit(?:ting)?"
    r"|git workflow|changesets?",
    Topic.DEPENDENCIES: r"(?:add|manag|updat|upgrad|bump|new|install)\w* (?:\w+ )?dependenc\w+|lock ?files?",
    Topic.CODE: r"coding|code (?:style|quality|standards?|conventions?|simplification)|conventions?|(?:api )?design"
    r"|style ?guide|naming|best practices|guidelines|patterns",
}
_FIRM = re.compile(
    r"\b(?:never|always|must|should|don['’]?t|do not|avoid|prefer|required?s?|instead of|rather than|make sure|only)\b",
    re.IGNORECASE,
)
_ILLUSTRATING = re.compile(r"\b(?:examples?|samples?|reference)\W*$", re.IGNORECASE)
_OVERHEAD = 12
"""In tokens: a rule's id and its heading."""
_LABEL = re.compile(r"^\W*(?:\d+[.)]\s+)?(?:[^:\n]{1,60}:\**\s+)?\W*")
_NAMED_FILE = re.compile(r"[\w.*-]{0,80}\w\.[a-z]{1,5}\b")


class Traits(Struct, array_like=True):
    topics: list[Topic]
    """By its headings."""
    spoken_of: list[Topic]
    """By its text."""
    is_directive: bool
    is_illustration: bool
    """Code alone, or under a heading of examples or of reference material."""
    tokens: int
    names: list[str]
    """The identifiers and files that it names."""
    actions: list[str]
    """The commands that it mentions, and the activities on which it gives advice."""


def topics_in(text: str) -> list[Topic]:
    words = re.sub(r"[\W_]+", " ", text.lower())
    return [topic for topic, pattern in _TOPIC_WORDS.items() if re.search(rf"\b(?:{pattern})\b", words)]


def traits_of(text: str, headings: tuple[str, ...]) -> Traits:
    from kb.sources.cutting.wording import is_directive
    from kb.text.identifiers import named_identifiers
    from kb.text.shell.activities import activities_in
    from kb.text.shell.command_names import mentioned_commands

    prose = without_fences(text)
    openings = (opening for sentence in sentences(prose) for opening in (sentence, _LABEL.sub("", sentence)))
    return Traits(
        topics_in(" | ".join(headings)),
        topics_in(without_code(text)),
        bool(_FIRM.search(prose)) or any(map(is_directive, openings)),
        not prose.strip() or any(map(_ILLUSTRATING.search, headings[1:])),
        len(text.encode()) // 4 + _OVERHEAD,
        sorted(named_identifiers(text) | set(_NAMED_FILE.findall(prose))),
        sorted(mentioned_commands(text) | {activity.words for activity in activities_in(text)}),
    )
