"""The kind of work that an agent is at, in the terms by which a guide's rules are known."""

import re
from dataclasses import dataclass

from kb.recall.follow_ups import continues, last_subject, queries_for
from kb.recall.situation import Situation
from kb.sources.links import DOCUMENTS
from kb.sources.traits import TASKS, Topic, topics_in
from kb.text.identifiers import held_identifiers
from kb.text.shell.activities import activities_of
from kb.text.shell.command_line import simple_commands
from kb.text.shell.command_names import names_of

_TEST_FILE = re.compile(
    r"(?:^|/)(?:_*tests?_*|spec|e2e|\w+Test)/|(?:^|/)(?:test_|conftest\.)|[._-](?:test|spec)\.\w+$|Tests?\.\w+$"
)
_MANIFEST = re.compile(
    r"(?:^|/)(?:pyproject\.toml|package\.json|Cargo\.toml|go\.mod|Gemfile|pom\.xml|composer\.json|requirements[^/]*\.txt"
    r"|build\.gradle(?:\.kts)?|libs\.versions\.toml)$"
)
_SETTINGS = (".json", ".yml", ".yaml", ".toml", ".lock", ".txt", ".ini", ".cfg", ".xml", ".csv", "/")
_TOPIC_OF_ACTIVITY = {
    "commit message": Topic.SHIPPING,
    "pull request": Topic.SHIPPING,
    "push a branch": Topic.SHIPPING,
    "add a dependency": Topic.DEPENDENCIES,
}
_REQUEST = re.compile(
    r"\b(?:add|write|update|fix|open|create|make|bump|upgrade|document)\b(?: \S+){0,4}|\b(?:commit|push|PR)\b",
    re.IGNORECASE,
)
"""A prompt that only mentions the docs or a test is not asking for work on them."""
_SUBJECT, _EXCERPT = 160, 200
"""In characters. A hook waits for the encoder, whose time grows with the text."""


@dataclass(frozen=True)
class Doing:
    query: str
    """Empty where nothing calls for a search."""
    topics: frozenset[Topic]
    names: frozenset[str]
    actions: frozenset[str]
    is_about_task: bool
    """Whether the query says what the job is, and not only which step of it has come."""
    is_new_request: bool


def doing_in(situation: Situation) -> Doing:
    files, asked = situation.files, queries_for(situation)
    commands = simple_commands(situation.command) if situation.command else []
    activities = [activity.words for activity in activities_of(commands)]
    topics = {_TOPIC_OF_ACTIVITY[words] for words in activities if words in _TOPIC_OF_ACTIVITY}
    topics |= {topic for file in files if (topic := _topic_of(file)) and (situation.written or topic == Topic.TESTS)}
    requests = (request[0] for query in situation.task.queries for request in _REQUEST.finditer(query))
    topics |= {topic for request in requests for topic in topics_in(request) if topic != Topic.CODE}
    names = held_identifiers(" ".join((situation.written, situation.error, *situation.task.queries)))
    names |= {file.rpartition("/")[2] for file in files if situation.written or asked}
    is_new_request = bool(situation.error) or not continues(situation)
    is_about_task = is_new_request or not (commands or Topic.SHIPPING in topics)
    query = asked[-1] if asked else situation.error[-2 * _EXCERPT :]
    if not is_about_task:
        query = " ".join((*situation.task.queries, *activities, *(TASKS[topic] for topic in sorted(topics))))
    elif not query and (topics or situation.written):
        subject = last_subject(situation)
        parts = subject[:_SUBJECT], *(file[-_EXCERPT:] for file in files[:2]), situation.written[:_EXCERPT]
        query = " ".join(" ".join(parts).split())
    actions = frozenset({*activities, *names_of(commands)})
    return Doing(query, frozenset(topics), frozenset(names), actions, is_about_task, is_new_request)


def _topic_of(file: str) -> Topic | None:
    if _TEST_FILE.search(file):
        return Topic.TESTS
    if _MANIFEST.search(file):
        return Topic.DEPENDENCIES
    return Topic.DOCS if file.endswith(DOCUMENTS) else None if file.endswith(_SETTINGS) else Topic.CODE
